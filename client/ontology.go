package client

import (
	"context"
	"encoding"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/onticdb/ontic/api"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/validation/report"
	"github.com/onticdb/ontic/wire"
)

// Apply says how to install an ontology.
type Apply struct {
	// AcceptExisting installs shapes that the data already violates.
	AcceptExisting bool
	// RemovePolicy lets a version without a policy follow one that has one.
	RemovePolicy bool
	// DryRun changes nothing, and answers with what would happen.
	DryRun bool
	// Migration is a SPARQL update that runs in the same commit.
	Migration string
}

func (a Apply) params() params {
	return params{"accept-existing": flag(a.AcceptExisting), "remove-policy": flag(a.RemovePolicy), "dry-run": flag(a.DryRun)}
}

func (a Apply) documents() []Document {
	if a.Migration == "" {
		return nil
	}
	return []Document{{Name: "migration", MediaType: api.UpdateType, Write: Bytes([]byte(a.Migration))}}
}

// Apply installs a package, which is an *ontology.Package, as the next ontology version. It creates the
// dataset if needed.
func (d *Dataset) Apply(ctx context.Context, pkg encoding.BinaryMarshaler, a Apply) (wire.Applied, error) {
	encoded, err := pkg.MarshalBinary()
	if err != nil {
		return wire.Applied{}, err
	}
	documents := append(a.documents(), Document{Name: "package", MediaType: api.PackageType, Write: Bytes(encoded)})
	return upload[wire.Applied](ctx, d.client, request{method: http.MethodPut, path: d.path + "/ontology", params: a.params()}, documents)
}

// RollBack installs an earlier version's package again, as the next version.
func (d *Dataset) RollBack(ctx context.Context, version int, a Apply) (wire.Applied, error) {
	r := request{method: http.MethodPost, path: d.path + "/ontology/rollback", params: a.params()}
	r.params["version"] = number(version)
	return upload[wire.Applied](ctx, d.client, r, a.documents())
}

// Ontology describes the installed ontology and lists all versions.
func (d *Dataset) Ontology(ctx context.Context) (api.Ontology, error) {
	return fetch[api.Ontology](ctx, d.client, request{method: http.MethodGet, path: d.path + "/ontology"})
}

// OntologyRDF returns the triples of a version, 0 being the installed one. The caller must close them.
func (d *Dataset) OntologyRDF(ctx context.Context, version int, accept string) (io.ReadCloser, error) {
	return d.client.stream(ctx, request{method: http.MethodGet, path: d.path + "/ontology", accept: accept, params: params{"version": number(version)}})
}

// CompareOntologies compares two versions. A to of 0 is the installed one.
func (d *Dataset) CompareOntologies(ctx context.Context, from, to int) (*wire.OntologyDiff, error) {
	r := request{method: http.MethodGet, path: d.path + "/ontology/diff", params: params{"from": number(from), "to": number(to)}}
	return fetch[*wire.OntologyDiff](ctx, d.client, r)
}

// Validate validates the dataset in full, against the shapes given or else the installed ones.
func (d *Dataset) Validate(ctx context.Context, shapes ...Document) (*report.Report, error) {
	return upload[*report.Report](ctx, d.client, request{method: http.MethodPost, path: d.path + "/validate"}, shapes)
}

// Violations returns the dataset's current validation results, without validating again.
func (d *Dataset) Violations(ctx context.Context) (*report.Report, error) {
	return fetch[*report.Report](ctx, d.client, request{method: http.MethodGet, path: d.path + "/violations"})
}

// Report returns the validation report of a write that the ontology refused.
func Report(err error) (*report.Report, bool) {
	refusal, ok := errors.AsType[*Error](err)
	if !ok || refusal.Code != fault.ShapeViolation {
		return nil, false
	}
	found := new(report.Report)
	return found, json.Unmarshal(refusal.Details, found) == nil
}
