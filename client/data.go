package client

import (
	"cmp"
	"context"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http/httptrace"
	"net/textproto"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

// A Document is one file of an upload.
type Document struct {
	// Name stands for it in errors. If it ends in .gz, .bz2 or .zst, the server decompresses it.
	Name      string
	MediaType string
	// Base is its base IRI.
	Base string
	// Write writes its bytes. If it fails, the upload is broken off and changes nothing.
	Write func(io.Writer) error
}

// WriteBytes is the size of the writes in which a document is sent fastest.
const WriteBytes = 256 << 10

func (d *Document) checkBase() error {
	if d.Base != "" && !rdf.IsValidIRI(d.Base) {
		return fault.New(fault.InvalidArguments, "the base %q is not an absolute IRI", d.Base)
	}
	return nil
}

// Bytes returns a Write function for content that is at hand.
func Bytes(content []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}
}

// Load is a set of documents to add in one commit.
type Load struct {
	Documents []Document
	// Graph is the IRI of the graph that takes their triples, by default the default graph.
	Graph string
	// Replace removes the other triples of each graph that the documents put a triple in, and refuses
	// an empty document.
	Replace bool
	// DryRun answers as the load would, and changes nothing.
	DryRun bool
	// MaxErrors, unless zero, is the number of syntax errors at which the server stops reading.
	MaxErrors int
	// Progress, if set, is told how far the server has come once it has read the documents.
	Progress func(wire.LoadProgress)
}

// Load streams documents to the server, which adds all or none. With an administrator's token it
// creates the dataset if needed.
func (d *Dataset) Load(ctx context.Context, l Load) (wire.Result, error) {
	query := params{"graph": l.Graph, "replace": flag(l.Replace), "dry-run": flag(l.DryRun), "max-errors": number(l.MaxErrors)}
	r := request{params: query, header: map[string]string{}}
	if l.Progress != nil {
		r.header[wire.ProgressHeader] = "true"
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{Got1xxResponse: wire.OnProgress(l.Progress)})
	}
	if len(l.Documents) != 1 {
		return upload(ctx, d.client, routes.Load, r, l.Documents)
	}
	// The server reads a bare document faster, as it need not look for a boundary.
	only := l.Documents[0]
	if err := only.checkBase(); err != nil {
		return wire.Result{}, err
	}
	query["base"], r.contentType = only.Base, only.MediaType
	r.header["Content-Disposition"] = mime.FormatMediaType("attachment", map[string]string{"filename": only.Name})
	return sendWritten(ctx, d.client, routes.Load, r, only.Write)
}

// Export says what to read of a dataset.
type Export struct {
	// Graph is the IRI of one graph, and Default asks for the default graph. Without either the
	// export is all graphs but the ontology and the inferred triples.
	Graph   string
	Default bool
	Accept  string
	AsOf    string
}

// Export returns RDF, which the caller must close.
func (d *Dataset) Export(ctx context.Context, e Export) (io.ReadCloser, error) {
	return d.client.stream(ctx, routes.GetData.Operation, request{
		accept: e.Accept,
		params: params{"graph": e.Graph, "default": flag(e.Default), "as-of": e.AsOf},
	})
}

// upload sends documents as a multipart body, without holding them, and decodes the answer.
func upload[Out any](ctx context.Context, c *Client, route routes.Route[routes.None, Out], r request, documents []Document) (Out, error) {
	if len(documents) == 0 {
		return fetch(ctx, c, route, r)
	}
	framing := multipart.NewWriter(nil)
	r.contentType = framing.FormDataContentType()
	return sendWritten(ctx, c, route, r, func(sink io.Writer) error {
		parts := multipart.NewWriter(sink)
		return cmp.Or(parts.SetBoundary(framing.Boundary()), writeParts(parts, documents))
	})
}

// A pipedBody is sent in larger pieces than net/http would choose, which saves calls to the system.
type pipedBody struct{ *io.PipeReader }

func (b pipedBody) WriteTo(w io.Writer) (int64, error) {
	return io.CopyBuffer(struct{ io.Writer }{w}, b.PipeReader, make([]byte, WriteBytes))
}

// sendWritten sends as the body what a function writes, and decodes the answer.
func sendWritten[Out any](ctx context.Context, c *Client, route routes.Route[routes.None, Out], r request, write func(io.Writer) error) (Out, error) {
	body, sink := io.Pipe()
	defer body.Close()
	written := make(chan error, 1)
	go func() {
		err := write(sink)
		written <- err
		sink.CloseWithError(err)
	}()
	r.body = pipedBody{body}
	answer, err := fetch(ctx, c, route, r)
	select {
	case cause := <-written:
		if cause != nil && !errors.Is(cause, io.ErrClosedPipe) {
			err = cause
		}
	default: // the server has answered early, and closing the body stops the writer
	}
	return answer, err
}

func writeParts(parts *multipart.Writer, documents []Document) error {
	for _, document := range documents {
		header := textproto.MIMEHeader{}
		header.Set("Content-Disposition", mime.FormatMediaType("form-data", map[string]string{"name": "file", "filename": document.Name}))
		header.Set("Content-Type", document.MediaType)
		if err := document.checkBase(); err != nil {
			return err
		}
		if document.Base != "" {
			header.Set("Content-Location", document.Base)
		}
		part, err := parts.CreatePart(header)
		if err != nil {
			return err
		}
		if err := document.Write(part); err != nil {
			return err
		}
	}
	return parts.Close()
}
