package client

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

// A Query is a query and how to answer it. Only Text is required.
type Query struct {
	Text string
	// Accept is the media type of the answer. By default it is JSON, or Turtle for a graph.
	Accept string
	// Base is the base IRI, by default the endpoint's URL.
	Base string
	// AsOf is a commit's ID or an RFC 3339 time.
	AsOf string
	// AsIf is a SPARQL update, AsIfRequest the ID of an open action request, and AsIfAction the JSON of a
	// [wire.Proposal]. A SPARQL query is answered as if the one that is set had been committed.
	AsIf, AsIfRequest, AsIfAction string
	// Timeout, if set, shortens the server's time limit.
	Timeout time.Duration
	// Explain asks for the plan in place of the answer, as application/json or text/plain.
	Explain bool
	// ExactCSV leaves out the apostrophe that keeps a spreadsheet from running text as a formula.
	ExactCSV bool
}

func duration(d time.Duration) string {
	if d == 0 {
		return ""
	}
	return d.String()
}

// Query runs a SPARQL query. The caller must close the answer, which is complete only if reading it
// ends with io.EOF.
func (d *Dataset) Query(ctx context.Context, q Query) (io.ReadCloser, error) {
	form := url.Values{}
	for name, value := range map[string]string{"as-if": q.AsIf, "as-if-request": q.AsIfRequest, "as-if-action": q.AsIfAction} {
		if value != "" {
			form.Set(name, value)
		}
	}
	if len(form) == 0 {
		return d.ask(ctx, routes.PostSPARQL.Operation, wire.QueryType, q)
	}
	form.Set("query", q.Text)
	q.Text = form.Encode()
	return d.ask(ctx, routes.PostSPARQL.Operation, "application/x-www-form-urlencoded", q)
}

// Gizmo runs Gizmo chains. The answer is JSON, which the caller must close.
func (d *Dataset) Gizmo(ctx context.Context, q Query) (io.ReadCloser, error) {
	return d.ask(ctx, routes.Gizmo.Operation, "text/plain", q)
}

// GraphQL runs a query in Cayley's dialect. The answer is JSON, which the caller must close.
func (d *Dataset) GraphQL(ctx context.Context, q Query) (io.ReadCloser, error) {
	return d.ask(ctx, routes.GraphQL.Operation, "text/plain", q)
}

func (d *Dataset) ask(ctx context.Context, op routes.Operation, contentType string, q Query) (io.ReadCloser, error) {
	return d.client.stream(ctx, op, request{
		accept: q.Accept,
		params: params{
			"base": q.Base, "as-of": q.AsOf, "timeout": duration(q.Timeout), "explain": flag(q.Explain), "exact": flag(q.ExactCSV),
		},
		contentType: contentType, body: strings.NewReader(q.Text),
	})
}

// An Update is a SPARQL update request. Only Text is required.
type Update struct {
	Text string
	// Base is the base IRI, by default the endpoint's URL.
	Base string
	// IfCommit refuses the update unless it is the ID of the latest commit.
	IfCommit string
	// DryRun answers as the update would, and changes nothing.
	DryRun bool
}

// Update commits an update. One that the ontology refuses gives an error that [Report] reads.
func (d *Dataset) Update(ctx context.Context, u Update) (wire.Result, error) {
	r := request{
		params:      params{"base": u.Base, "dry-run": flag(u.DryRun)},
		contentType: wire.UpdateType, body: strings.NewReader(u.Text),
	}
	if u.IfCommit != "" {
		r.header = map[string]string{"If-Match": `"` + u.IfCommit + `"`}
	}
	result, err := fetch(ctx, d.client, routes.PostSPARQL, r)
	if err == nil && u.DryRun && !result.DryRun {
		err = fmt.Errorf("the server is too old for dry runs, and has run the update: its latest commit is %s", result.Commit.ID)
	}
	return result, err
}
