package dataset

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/onticdb/ontic/dataset/commit"
	"github.com/onticdb/ontic/dataset/history"
	"github.com/onticdb/ontic/dataset/objectversion"
	"github.com/onticdb/ontic/dataset/schema"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/ontology/outline"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/validation"
	"github.com/onticdb/ontic/validation/report"
)

// A Reader sees a dataset as one commit left it, through one actor's view. It holds up no writer, but
// it keeps the files of that state until it is closed.
type Reader struct {
	access   Access
	pipeline *commit.Pipeline
	view     *raftstore.View
	commit   raftstore.Commit
	visible  *policy.View // nil: all of it
	snapshot *graph.Snapshot
	past     *history.State // nil at the latest commit
	closed   atomic.Bool
}

// open finds the commit, goes back to the state that it left, and applies the actor's view.
func (r *Reader) open(ctx context.Context, at At) (err error) {
	r.commit, r.snapshot = r.view.Head, r.view.Graph
	switch {
	case at.Commit != "" && !at.Time.IsZero():
		err = fault.New(fault.InvalidArguments, "give a commit or a time to read at, not both")
	case at.Commit != "":
		r.commit, err = r.pipeline.Timeline.FindByID(r.view, at.Commit)
	case !at.Time.IsZero():
		r.commit, err = r.pipeline.Timeline.FindByTime(r.view, at.Time)
	}
	if err == nil && r.commit.Number < r.view.Head.Number {
		var past history.State
		if past, err = r.history().StateAt(ctx, r.commit.Number); err == nil {
			r.past, r.snapshot = &past, past.Data
		}
	}
	if err != nil || !r.access.isRestricted() {
		return err
	}
	visible, _, err := r.viewAt(ctx, r.commit)
	r.visible = visible.On(r.snapshot)
	r.snapshot = r.visible.Apply(r.snapshot)
	return err
}

// viewAt is [history.Reader.ViewAt]. Today's policy alone would not do for the past: it knows nothing
// of the names that the data had then.
func (r *Reader) viewAt(ctx context.Context, at raftstore.Commit) (view *policy.View, since uint64, err error) {
	installed, err := r.pipeline.Schemas.Installed(r.view.Records)
	if err != nil {
		return nil, 0, err
	}
	if view, err = installed.ViewOf(ctx, r.access.actor); err != nil {
		return nil, 0, err
	}
	own := installed
	if own != nil && own.Version.Time.After(at.Time) {
		own, err = r.pipeline.Schemas.At(r.view.Records, at.Time)
	}
	if own == nil {
		return view, 0, err
	}
	if own != installed {
		then, err := own.Policy.PastView(ctx, r.access.actor)
		if err != nil {
			return nil, 0, fault.Interrupted(err)
		}
		view = own.Adapt(view).And(then)
	}
	since, err = history.NumberOf(own.Version.Commit)
	return view, since, err
}

func (r *Reader) history() history.Reader {
	d := r.access.dataset
	h := history.Reader{Timeline: r.pipeline.Timeline, Shard: d.replica.Shard, View: r.view, Cache: &d.catalog.past, Memory: r.access.memory}
	if r.access.isRestricted() {
		h.ViewAt = r.viewAt
	}
	return h
}

// Close releases the reader. It may be called more than once.
func (r *Reader) Close() {
	if r.closed.Swap(true) {
		return
	}
	if r.past != nil {
		r.past.Release()
	}
	r.view.Release()
	_ = r.access.memory.Report(0) // Nothing is left for a refusal to end.
}

// Snapshot returns the data, with the default graph that the dataset's options give to queries. It is
// valid until the reader is closed.
func (r *Reader) Snapshot() *graph.Snapshot { return withDefaultGraph(r.snapshot, r.Options()) }

func withDefaultGraph(data *graph.Snapshot, options Options) *graph.Snapshot {
	switch {
	case options.StrictDefaultGraph:
		return data
	case options.UnionDefaultGraph:
		return data.WithQueryGraph(graph.UnionGraph)
	default:
		return data.WithQueryGraph(data.DefaultWith(InferredGraph))
	}
}

// Commit returns the commit that the reader sees. Under a restricted view it has no actor or counts.
func (r *Reader) Commit() Commit {
	described := r.pipeline.Timeline.Describe(r.commit)
	if r.visible != nil {
		return history.Counting(described, 0, 0)
	}
	return described
}

// Options returns the dataset's settings.
func (r *Reader) Options() Options { return r.pipeline.Options() }

// Dataset returns the dataset's name, and the time that tells it from others that have had the name.
func (r *Reader) Dataset() (name string, created time.Time) {
	return r.pipeline.Timeline.Dataset, r.pipeline.Timeline.Created
}

// View returns what the reader's actor may see, or nil if that is everything.
func (r *Reader) View() *policy.View { return r.visible }

// Prefixes returns the prefixes of the installed ontology and of the documents that were loaded, for
// writing RDF. The result must not be modified.
func (r *Reader) Prefixes() (*rdf.Prefixes, error) {
	s, err := r.pipeline.Schemas.Installed(r.view.Records)
	if err != nil {
		return nil, err
	}
	return r.pipeline.Prefixes.Known(r.view.Records, s.Prefixes())
}

// Context returns the installed package's copy of a JSON-LD context, or "".
func (r *Reader) Context(url string) (string, error) {
	s, err := r.pipeline.Schemas.Installed(r.view.Records)
	if s == nil {
		return "", err
	}
	return s.Contexts(url)
}

// schema returns the ontology that was installed at the reader's commit.
func (r *Reader) schema() (*schema.Schema, error) {
	s, err := r.pipeline.Schemas.At(r.view.Records, r.commit.Time)
	if err == nil && s == nil {
		err = r.access.dataset.errNoOntology()
	}
	return s, err
}

// Governance returns the installed ontology, whichever commit the reader sees. It is the zero
// value if there is none.
func (r *Reader) Governance() (Governance, error) {
	s, err := r.pipeline.Schemas.Installed(r.view.Records)
	return governanceOf(s), err
}

// Objects returns the reader's objects, with their versions. It is valid until the reader is closed.
func (r *Reader) Objects() (objects.View, error) {
	s, err := r.schema()
	if err != nil {
		return objects.View{}, err
	}
	versions, err := objectversion.Open(r.view.Records)
	return objects.View{
		Schema: s.Objects(), Data: r.snapshot, Policy: r.visible, Embedder: r.access.dataset.catalog.config.Embedder,
		Version: func(node rdf.Term) (uint64, error) { return versions.At(node, r.commit.Number) },
	}, err
}

// Outline returns the ontology of the reader's commit, to be described. It is valid until the reader
// is closed.
func (r *Reader) Outline() (outline.Ontology, error) {
	view, err := r.Objects()
	if err != nil {
		return outline.Ontology{}, err
	}
	s, err := r.schema()
	if err != nil {
		return outline.Ontology{}, err
	}
	return outline.Ontology{View: view, Model: s.Model, Contracts: s.Contracts}, nil
}

// Incarnation returns how often a node has been deleted, up to the latest commit that the reader knows.
func (r *Reader) Incarnation(node rdf.Term) (uint32, error) {
	return objectversion.Incarnation(r.view.Records, node)
}

// Validate validates the union of all graphs in full. A nil model means the ontology that was
// installed at the reader's commit.
func (r *Reader) Validate(ctx context.Context, model *shapes.Model) (*report.Report, error) {
	if model != nil { // A caller's own shapes are a query like any other.
		result, err := validation.New(model).ValidateBounded(ctx, r.snapshot)
		return result, fault.Interrupted(err)
	}
	s, err := r.schema()
	if err != nil {
		return nil, err
	}
	validate, data := s.Validator.ValidateBounded, r.snapshot.Unfiltered()
	if r.visible != nil {
		validate, data = s.Validator.ValidateView, r.snapshot
	}
	result, err := validate(ctx, data)
	if err != nil {
		return nil, fault.Interrupted(err)
	}
	if r.visible != nil {
		result.Notes = append(result.Notes, "this report covers only what the read policy lets you see")
	}
	return s.Explained(ctx, r.snapshot, result)
}
