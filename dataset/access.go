package dataset

import (
	"context"
	"errors"
	"time"

	"github.com/onticdb/ontic/dataset/commit"
	"github.com/onticdb/ontic/dataset/history"
	"github.com/onticdb/ontic/dataset/schema"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/validation"
	"github.com/onticdb/ontic/validation/report"
)

// Access is a dataset as one actor may read it. Every answer comes from what the installed policy
// shows that actor. The past is shown only where its own policy allows too.
type Access struct {
	dataset *Dataset
	actor   *policy.Actor // nil: one whom no policy restricts
	memory  memory.Budget
}

// Within returns the access with a budget for what it holds to read the past: by default 1 GiB. Each read
// reports that it holds nothing when it ends, so a budget with a Claim is for one read at a time.
func (a Access) Within(budget memory.Budget) Access {
	a.memory = budget
	return a
}

// Changes visits the quads that a commit added and removed. Each quad is valid only during its visit.
type Changes = history.Changes

// At picks the commit to read: one by its ID or number, or the last one at or before a time. The
// zero value is the latest.
type At struct {
	Commit string
	Time   time.Time
}

func (a Access) isRestricted() bool { return a.actor != nil && !a.actor.HasRole(policy.RoleAdmin) }

// Read opens a reader, which the caller must close. The latest commit includes every write that was
// acknowledged before the call.
func (a Access) Read(ctx context.Context, at At) (*Reader, error) {
	view, err := a.dataset.view(ctx)
	if err != nil {
		return nil, err
	}
	r := &Reader{access: a, pipeline: a.dataset.pipeline, view: view}
	// A read that meets a damaged block panics, and must still give back its files and its memory.
	opened := false
	defer func() {
		if !opened {
			r.Close()
		}
	}()
	if err := r.open(ctx, at); err != nil {
		return nil, fault.Interrupted(err)
	}
	opened = true
	return r, nil
}

// withLatest runs a function on a reader of the latest commit.
func withLatest[T any](ctx context.Context, a Access, read func(*Reader) (T, error)) (none T, _ error) {
	r, err := a.Read(ctx, At{})
	if err != nil {
		return none, err
	}
	defer r.Close()
	return read(r)
}

// Describe returns the dataset's settings and present size. Under a restricted view it takes a scan.
func (a Access) Describe(ctx context.Context) (Info, error) {
	return withLatest(ctx, a, func(r *Reader) (info Info, err error) {
		d := a.dataset
		info = Info{Name: d.Name(), Created: d.Created(), Options: d.Options(), Quads: r.snapshot.Len()}
		for range r.snapshot.Graphs() {
			info.Graphs++
		}
		if info.Ontology, err = schema.Version(r.view.Records, 0); err != nil {
			return info, err
		}
		err = r.history().Visit(ctx, r.commit.Number, 1, func(commit Commit, _ Changes) error {
			info.Commit = commit
			return nil
		})
		return info, err
	})
}

// Violations returns what a full validation against the installed ontology would, warnings included,
// from the results that each commit has kept up to date. Under a restricted view it takes a validation,
// as it does if they are too many for the memory.
func (a Access) Violations(ctx context.Context) (*report.Report, error) {
	return withLatest(ctx, a, func(r *Reader) (*report.Report, error) {
		s, err := r.schema()
		if err != nil {
			return nil, err
		}
		if r.visible != nil {
			return r.Validate(ctx, nil)
		}
		results, err := commit.Tracked(r.view.Records, s.Validator.MostListed())
		if errors.Is(err, validation.ErrTooMany) {
			return r.Validate(ctx, nil)
		} else if err != nil {
			return nil, err
		}
		focusNodes, err := s.Validator.CountFocusNodes(ctx, r.snapshot)
		if err != nil {
			return nil, fault.Interrupted(err)
		}
		return s.Explained(ctx, r.snapshot, s.Validator.FullReport(results, focusNodes))
	})
}

// Commits returns the commits after one, oldest first, up to limit if that is positive. With no
// commit named, it begins with the oldest that can be read. A commit that changed nothing in a
// restricted view has no actor.
func (a Access) Commits(ctx context.Context, after string, limit int) ([]Commit, error) {
	return withLatest(ctx, a, func(r *Reader) ([]Commit, error) { return r.history().Commits(ctx, after, limit) })
}

// Changes is the change feed. It visits the commits after one, up to limit if that is positive. With
// no commit named, it visits all whose changes are retained. To resume, pass the last ID visited.
func (a Access) Changes(ctx context.Context, after string, limit int, visit func(Commit, Changes) error) error {
	r, err := a.Read(ctx, At{})
	if err != nil {
		return err
	}
	defer r.Close()
	first, err := r.pipeline.Timeline.NumberAfter(r.view, after)
	if err != nil {
		return err
	}
	return r.history().Visit(ctx, first, limit, visit)
}

// Diff visits the net difference that leads from one commit to another, earlier or later: first the
// quads removed, then those added. An empty to is the latest commit.
func (a Access) Diff(ctx context.Context, from, to string, visit func(added bool, q rdf.Quad) error) error {
	r, err := a.Read(ctx, At{})
	if err != nil {
		return err
	}
	defer r.Close()
	return r.history().Diff(ctx, from, to, visit)
}

// Wait returns once [Access.Changes] would visit a commit.
func (a Access) Wait(ctx context.Context, after string) error {
	for {
		view, err := a.dataset.view(ctx)
		if err != nil {
			return err
		}
		next, err := a.dataset.pipeline.Timeline.NumberAfter(view, after)
		view.Release()
		if err != nil || next <= view.Head.Number {
			return err
		}
		schedule.Pause(ctx)
		select {
		case <-view.Superseded():
		case <-ctx.Done():
			return fault.Interrupted(ctx.Err())
		}
	}
}

// OntologyVersions returns every version, oldest first.
func (a Access) OntologyVersions(ctx context.Context) ([]OntologyVersion, error) {
	view, err := a.dataset.view(ctx)
	if err != nil {
		return nil, err
	}
	defer view.Release()
	return schema.Versions(view.Records)
}

// Identity returns a grant's holder as policies see it.
func Identity(g *Grant) *policy.Actor {
	return &policy.Actor{ID: g.Actor, Roles: g.Roles, Attributes: g.Attributes}
}

// Ontology returns the package of a version. Number 0 means the installed one.
func (a Access) Ontology(ctx context.Context, number int) (*ontology.Package, OntologyVersion, error) {
	d := a.dataset
	view, err := d.view(ctx)
	if err != nil {
		return nil, OntologyVersion{}, err
	}
	defer view.Release()
	version, err := schema.Version(view.Records, number)
	switch {
	case err != nil:
		return nil, OntologyVersion{}, err
	case version == nil && number == 0:
		return nil, OntologyVersion{}, d.errNoOntology()
	case version == nil:
		return nil, OntologyVersion{}, fault.New(fault.NotFound, "dataset %q has no ontology version %d", d.Name(), number)
	}
	pkg, err := schema.Package(view.Records, *version)
	return pkg, *version, err
}

// PageAfter names up to limit commits after one, or with none named after the oldest. It reads none of them.
func (a Access) PageAfter(ctx context.Context, after string, limit int) (history.Page, error) {
	return a.page(ctx, history.Timeline.PageAfter, after, limit)
}

// PageUntil is [Access.PageAfter] for the commits that end with one.
func (a Access) PageUntil(ctx context.Context, until string, limit int) (history.Page, error) {
	return a.page(ctx, history.Timeline.PageUntil, until, limit)
}

func (a Access) page(ctx context.Context, find func(history.Timeline, *raftstore.View, string, int) (history.Page, error), commit string, limit int) (history.Page, error) {
	view, err := a.dataset.view(ctx)
	if err != nil {
		return history.Page{}, err
	}
	defer view.Release()
	return find(a.dataset.pipeline.Timeline, view, commit, limit)
}
