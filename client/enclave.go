package client

import (
	"context"
	"encoding/base64"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"

	"github.com/onticdb/ontic/api"
	"github.com/onticdb/ontic/wire"
)

func (d *Dataset) annotationsPath(target wire.AnnotationTarget) string {
	return d.objectPath("objects", target.Type, target.ID, "annotations")
}

// Annotations returns an object's tags, notes and counters.
func (d *Dataset) Annotations(ctx context.Context, target wire.AnnotationTarget) (wire.Annotations, error) {
	return fetch[wire.Annotations](ctx, d.client, request{method: http.MethodGet, path: d.annotationsPath(target)})
}

// Annotate edits an object's tags, notes and counters.
func (d *Dataset) Annotate(ctx context.Context, target wire.AnnotationTarget, edit wire.Annotate) (wire.Annotations, error) {
	return exchange[wire.Annotations](ctx, d.client, request{method: http.MethodPost, path: d.annotationsPath(target)}, edit)
}

// Brief gives add the parts that the core contributes to a bundle.
func (d *Dataset) Brief(ctx context.Context, b wire.Briefing, add func(path string, content io.Reader) error) error {
	query := params{"enclave": b.Enclave, "ontology": b.Ontology, "no-data": flag(b.NoData)}
	return d.client.parts(ctx, request{method: http.MethodGet, path: d.path + "/enclave/briefing", params: query}, add)
}

// EnclaveStatus says which bundle an enclave runs, and which of its actions are not settled.
func (d *Dataset) EnclaveStatus(ctx context.Context) (wire.EnclaveStatus, error) {
	return fetch[wire.EnclaveStatus](ctx, d.client, request{method: http.MethodGet, path: d.path + "/enclave"})
}

// InstallBundle sends a bundle to an enclave.
func (d *Dataset) InstallBundle(ctx context.Context, archive io.Reader, signature []byte) (wire.InstalledBundle, error) {
	return fetch[wire.InstalledBundle](ctx, d.client, signed(http.MethodPut, d.path+"/enclave/bundle", archive, signature))
}

// ExportDelta gives add the parts of an enclave's delta, for the caller to sign.
func (d *Dataset) ExportDelta(ctx context.Context, add func(path string, content io.Reader) error) error {
	return d.client.parts(ctx, request{method: http.MethodGet, path: d.path + "/enclave/delta"}, add)
}

// ImportDelta sends an enclave's delta to the core.
func (d *Dataset) ImportDelta(ctx context.Context, archive io.Reader, signature []byte) (wire.ImportReport, error) {
	return fetch[wire.ImportReport](ctx, d.client, signed(http.MethodPost, d.path+"/enclave/delta", archive, signature))
}

// Imports returns, at the core, the fates of each enclave's latest actions.
func (d *Dataset) Imports(ctx context.Context) (api.ImportList, error) {
	return fetch[api.ImportList](ctx, d.client, request{method: http.MethodGet, path: d.path + "/enclave/imports"})
}

func signed(method, path string, archive io.Reader, signature []byte) request {
	header := map[string]string{api.SignatureHeader: base64.StdEncoding.EncodeToString(signature)}
	return request{method: method, path: path, contentType: api.ArchiveType, body: archive, header: header}
}

func (c *Client) parts(ctx context.Context, r request, add func(path string, content io.Reader) error) error {
	response, err := c.do(ctx, r)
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
