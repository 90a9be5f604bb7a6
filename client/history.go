package client

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

func number(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

// Commits lists up to limit commits after one, oldest first. With no commit named it begins with
// the oldest that is retained, and with no limit it takes the server's.
func (d *Dataset) Commits(ctx context.Context, after string, limit int) ([]wire.Commit, error) {
	r := request{params: params{"after": after, "limit": number(limit)}}
	list, err := fetch(ctx, d.client, routes.ListCommits, r)
	return list.Commits, err
}

// Diff returns the net difference between two commits, as JSON or [wire.PatchType]. An empty to is
// the latest commit. The caller must close it.
func (d *Dataset) Diff(ctx context.Context, from, to, accept string) (io.ReadCloser, error) {
	return d.client.stream(ctx, routes.Diff.Operation, request{accept: accept, params: params{"from": from, "to": to}})
}

// Revert says which commit to undo, and how.
type Revert struct {
	// Commit is its ID or its number.
	Commit string
	// SkipConflicts undoes the rest where later commits have changed the same properties.
	SkipConflicts bool
	DryRun        bool
}

// Revert undoes one commit as a new one. If later commits refuse that, [ConflictsOf] reads the error.
func (d *Dataset) Revert(ctx context.Context, r Revert) (wire.Reverted, error) {
	return fetch(ctx, d.client, routes.Revert, request{params: params{"commit": r.Commit, "skip-conflicts": flag(r.SkipConflicts), "dry-run": flag(r.DryRun)}})
}

// ConflictsOf returns the conflicts that have refused a revert.
func ConflictsOf(err error) (conflicts wire.RevertConflicts, ok bool) {
	refusal, ok := errors.AsType[*Error](err)
	ok = ok && json.Unmarshal(refusal.Details, &conflicts) == nil
	return conflicts, ok && conflicts.Count > 0
}

// PreviewOf returns what a dry run that was refused would have changed.
func PreviewOf(err error) (*wire.Preview, bool) {
	var details struct {
		Preview *wire.Preview `json:"preview"`
	}
	refusal, ok := errors.AsType[*Error](err)
	ok = ok && json.Unmarshal(refusal.Details, &details) == nil
	return details.Preview, ok && details.Preview != nil
}

// ApplyPatch commits an RDF Patch, such as [Dataset.Diff] gives.
func (d *Dataset) ApplyPatch(ctx context.Context, patch io.Reader, dryRun bool) (wire.Result, error) {
	return fetch(ctx, d.client, routes.ApplyPatch, request{params: params{"dry-run": flag(dryRun)}, contentType: wire.PatchType, body: patch})
}

// Poll asks for a page of the change feed, or of a feed of events.
type Poll struct {
	// After is a commit's ID, "now", or empty for the oldest retained commit.
	After string
	Limit int
	// Wait is how long to wait for a commit if there is none yet.
	Wait time.Duration
	// Accept is JSON, the default, or [wire.PatchType].
	Accept string
}

func (p Poll) addTo(filter params) params {
	filter["after"], filter["limit"], filter["wait"] = p.After, number(p.Limit), duration(p.Wait)
	return filter
}

// A Page is a part of the change feed, to be read and closed.
type Page struct {
	io.ReadCloser
	// Commits is how many it holds.
	Commits int
	// Next is the After of the page that follows.
	Next string
}

// Changes returns a page of the feed.
func (d *Dataset) Changes(ctx context.Context, p Poll) (Page, error) {
	response, err := d.client.do(ctx, routes.Changes.Operation, request{
		accept: p.Accept,
		params: p.addTo(params{}),
	})
	if err != nil {
		return Page{}, err
	}
	commits, err := strconv.Atoi(response.Header.Get(wire.CountHeader))
	if err != nil {
		return Page{}, errors.Join(errors.New("the answer does not say how many commits it holds"), response.Body.Close())
	}
	return Page{response.Body, commits, response.Header.Get(wire.CommitHeader)}, nil
}
