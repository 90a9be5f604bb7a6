package client

import (
	"context"
	"encoding/base64"
	"errors"
	"io"
	"mime"
	"mime/multipart"

	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

// Annotations returns an object's tags, notes and counters.
func (d *Dataset) Annotations(ctx context.Context, target wire.AnnotationTarget) (wire.Annotations, error) {
	return fetch(ctx, d.client, routes.GetAnnotations, request{path: []string{target.Type, target.ID}})
}

// Annotate edits an object's tags, notes and counters.
func (d *Dataset) Annotate(ctx context.Context, target wire.AnnotationTarget, edit wire.Annotate) (wire.Annotations, error) {
	return exchange(ctx, d.client, routes.Annotate, request{path: []string{target.Type, target.ID}}, edit)
}

// Brief gives add the parts that the core contributes to a bundle.
func (d *Dataset) Brief(ctx context.Context, b wire.Briefing, add func(path string, content io.Reader) error) error {
	query := params{"enclave": b.Enclave, "ontology": b.Ontology, "no-data": flag(b.NoData)}
	return d.client.parts(ctx, routes.Briefing.Operation, request{params: query}, add)
}

// EnclaveStatus says which bundle an enclave runs, and which of its actions are not settled.
func (d *Dataset) EnclaveStatus(ctx context.Context) (wire.EnclaveStatus, error) {
	return fetch(ctx, d.client, routes.EnclaveStatus, request{})
}

// InstallBundle sends a bundle to an enclave.
func (d *Dataset) InstallBundle(ctx context.Context, archive io.Reader, signature []byte) (wire.InstalledBundle, error) {
	return fetch(ctx, d.client, routes.InstallBundle, signed(archive, signature))
}

// ExportDelta gives add the parts of an enclave's delta, for the caller to sign.
func (d *Dataset) ExportDelta(ctx context.Context, add func(path string, content io.Reader) error) error {
	return d.client.parts(ctx, routes.ExportDelta.Operation, request{}, add)
}

// ImportDelta sends an enclave's delta to the core.
func (d *Dataset) ImportDelta(ctx context.Context, archive io.Reader, signature []byte) (wire.ImportReport, error) {
	return fetch(ctx, d.client, routes.ImportDelta, signed(archive, signature))
}

// PreviewDelta answers as [Dataset.ImportDelta] would, and changes nothing.
func (d *Dataset) PreviewDelta(ctx context.Context, archive io.Reader, signature []byte) (wire.ImportReport, error) {
	r := signed(archive, signature)
	r.params = params{"dry-run": flag(true)}
	return fetch(ctx, d.client, routes.ImportDelta, r)
}

// DirectWrites returns, at an enclave, a page of the copies of the writes that were not actions.
func (d *Dataset) DirectWrites(ctx context.Context, after string) (wire.DirectWritePage, error) {
	return fetch(ctx, d.client, routes.ListDirectWrites, request{params: params{"after": after}})
}

// ForgetDirectWrites deletes those copies up to a commit, as far as a bundle has replaced their changes.
func (d *Dataset) ForgetDirectWrites(ctx context.Context, through string) (wire.ForgottenWrites, error) {
	return fetch(ctx, d.client, routes.ForgetDirectWrites, request{params: params{"through": through}})
}

// Imports returns, at the core, the fates of each enclave's latest actions.
func (d *Dataset) Imports(ctx context.Context) (wire.ImportList, error) {
	return fetch(ctx, d.client, routes.ListImports, request{})
}

func signed(archive io.Reader, signature []byte) request {
	header := map[string]string{wire.SignatureHeader: base64.StdEncoding.EncodeToString(signature)}
	return request{contentType: wire.ArchiveType, body: archive, header: header}
}

func (c *Client) parts(ctx context.Context, op routes.Operation, r request, add func(path string, content io.Reader) error) error {
	response, err := c.do(ctx, op, r)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, parameters, err := mime.ParseMediaType(response.Header.Get("Content-Type"))
	if err != nil {
		return err
	}
	for parts := multipart.NewReader(response.Body, parameters["boundary"]); ; {
		part, err := parts.NextRawPart()
		if err == io.EOF { // A wrapped EOF is an answer that was cut short.
			return nil
		} else if err != nil {
			return err
		}
		if err := errors.Join(add(part.FormName(), part), part.Close()); err != nil {
			return err
		}
	}
}
