package dataset

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/validation"
	"github.com/onticdb/ontic/validation/report"
)

// At picks the commit to read: one by its ID or number, or the last one at or before a time. The
// zero value is the latest.
type At struct {
	Commit string
	Time   time.Time
}

// A Reader sees a dataset as one commit left it. It holds up no writer, but it keeps the files of
// that state until it is closed.
type Reader struct {
	dataset  *Dataset
	view     *raftstore.View
	snapshot *graph.Snapshot
	actor    *policy.Actor // nil: one that no policy restricts
	visible  *policy.View  // nil: all of it
	commit   raftstore.Commit
	closed   atomic.Bool
}

// Read opens a reader, which the caller must close. The latest commit includes every write that was
// acknowledged before the call. An earlier one costs as much as the changes since.
func (d *Dataset) Read(ctx context.Context, at At) (*Reader, error) {
	view, err := d.view(ctx)
	if err != nil {
		return nil, err
	}
	r := &Reader{dataset: d, view: view, snapshot: view.Graph, commit: view.Head}
	if at.Commit == "" && at.Time.IsZero() {
		return r, nil
	}
	if r.commit, err = d.find(view, at); err == nil {
		r.snapshot, err = rewind(ctx, view, r.commit.Number)
	}
	if err != nil {
		r.Close()
		return nil, interrupted(err)
	}
	return r, nil
}

// Snapshot returns the data, with the default graph that the dataset's options give to queries. It is
// valid until the reader is closed.
func (r *Reader) Snapshot() *graph.Snapshot { return snapshotForQueries(r.Options(), r.snapshot) }

// Commit returns the commit that the reader sees. Under a restricted view it has no actor or counts.
func (r *Reader) Commit() Commit {
	if r.visible != nil {
		return withCounts(r.dataset.describe(r.commit), 0, 0)
	}
	return r.dataset.describe(r.commit)
}

// Options returns the dataset's settings.
func (r *Reader) Options() Options { return r.dataset.Options() }

// Close releases the reader. It may be called more than once.
func (r *Reader) Close() {
	if !r.closed.Swap(true) {
		r.view.Release()
	}
}

// Validate validates the union of all graphs in full. A nil model means the ontology that was
// installed at the reader's commit.
func (r *Reader) Validate(ctx context.Context, model *shapes.Model) (*report.Report, error) {
	if model != nil { // a caller's own shapes are a query like any other
		result, err := validation.New(model).Validate(ctx, r.snapshot)
		return result, interrupted(err)
	}
	s, err := r.schema()
	if err != nil {
		return nil, err
	}
	result, err := s.validator.Validate(ctx, r.Unfiltered())
	if err != nil || r.visible == nil {
		return result, interrupted(err)
	}
	return r.redacted(ctx, s, result.Results)
}

// schema returns the ontology that was installed at the reader's commit.
func (r *Reader) schema() (*schema, error) {
	s, err := r.schemaAt(r.commit)
	if err == nil && s == nil {
		err = r.dataset.errNoOntology()
	}
	return s, err
}

// schemaAt returns the ontology that was installed at a commit, or nil.
func (r *Reader) schemaAt(commit raftstore.Commit) (*schema, error) {
	installed, err := r.dataset.installed(r.view.Records)
	if installed == nil || !installed.version.Time.After(commit.Time) {
		return installed, err
	}
	for number := installed.version.Number - 1; number > 0; number-- {
		var version OntologyVersion
		if _, err := getJSON(r.view.Records, versionKey(number), &version); err != nil {
			return nil, err
		}
		if !version.Time.After(commit.Time) {
			return r.dataset.earlier.get(r.view.Records, version)
		}
	}
	return nil, nil
}
