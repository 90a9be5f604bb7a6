package client

import (
	"context"
	"encoding"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/validation/report"
	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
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
	// Wait is how long to wait for the executing requests that the version affects: by default 30 seconds.
	Wait time.Duration
}

func (a Apply) params() params {
	return params{
		"accept-existing": flag(a.AcceptExisting), "remove-policy": flag(a.RemovePolicy), "dry-run": flag(a.DryRun),
		"wait": number(int((a.Wait + time.Second - 1) / time.Second)),
	}
}

func (a Apply) documents() []Document {
	if a.Migration == "" {
		return nil
	}
	return []Document{{Name: "migration", MediaType: wire.UpdateType, Write: Bytes([]byte(a.Migration))}}
}

// Apply installs a package, which is an *ontology.Package, as the next ontology version. It creates the
// dataset if needed.
func (d *Dataset) Apply(ctx context.Context, pkg encoding.BinaryMarshaler, a Apply) (wire.Applied, error) {
	encoded, err := pkg.MarshalBinary()
	if err != nil {
		return wire.Applied{}, err
	}
	documents := append(a.documents(), Document{Name: "package", MediaType: wire.PackageType, Write: Bytes(encoded)})
	return upload(ctx, d.client, routes.PutOntology, request{params: a.params()}, documents)
}

// RollBack installs an earlier version's package again, as the next version.
func (d *Dataset) RollBack(ctx context.Context, version int, a Apply) (wire.Applied, error) {
	r := request{params: a.params()}
	r.params["version"] = number(version)
	return upload(ctx, d.client, routes.RollBack, r, a.documents())
}

// Ontology describes the installed ontology and lists all versions.
func (d *Dataset) Ontology(ctx context.Context) (wire.Ontology, error) {
	return fetch(ctx, d.client, routes.GetOntology, request{})
}

// OntologyRDF returns the triples of a version, 0 being the installed one. The caller must close them.
func (d *Dataset) OntologyRDF(ctx context.Context, version int, accept string) (io.ReadCloser, error) {
	return d.client.stream(ctx, routes.GetOntology.Operation, request{accept: accept, params: params{"version": number(version)}})
}

// Context returns the installed package's copy of a JSON-LD context.
func (d *Dataset) Context(ctx context.Context, url string) (json.RawMessage, error) {
	return fetch(ctx, d.client, routes.Context, request{params: params{"url": url}})
}

// CompareOntologies compares two versions. A to of 0 is the installed one.
func (d *Dataset) CompareOntologies(ctx context.Context, from, to int) (*wire.OntologyDiff, error) {
	r := request{params: params{"from": number(from), "to": number(to)}}
	return pointer(fetch(ctx, d.client, routes.DiffOntology, r))
}

// Validate validates the dataset in full, against the shapes given or else the installed ones.
func (d *Dataset) Validate(ctx context.Context, shapes ...Document) (*report.Report, error) {
	return pointer(upload(ctx, d.client, routes.Validate, request{}, shapes))
}

// Violations returns the dataset's current validation results, without validating again.
func (d *Dataset) Violations(ctx context.Context) (*report.Report, error) {
	return pointer(fetch(ctx, d.client, routes.Violations, request{}))
}

// Why returns the proof of a triple, whose terms are IRIs, prefixed names, or literals as in Turtle. asOf is a commit, a
// time, or empty.
func (d *Dataset) Why(ctx context.Context, subject, predicate, object, asOf string) (*report.Explanation, error) {
	return pointer(fetch(ctx, d.client, routes.Why, request{params: params{"subject": subject, "predicate": predicate, "object": object, "as-of": asOf}}))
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
