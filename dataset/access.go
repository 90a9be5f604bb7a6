package dataset

import (
	"context"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/validation/report"
)

// Access is a dataset as one actor may read it. Its methods are those of [Dataset], answered from
// what the installed policy shows that actor. The past is shown only where its own policy allows too.
type Access struct {
	dataset *Dataset
	actor   *policy.Actor
}

// As returns an actor's access to the dataset.
func (d *Dataset) As(actor *policy.Actor) Access { return Access{d, actor} }

// viewOf returns what an actor may read. A nil schema and a nil actor restrict nothing.
func (s *schema) viewOf(ctx context.Context, actor *policy.Actor) (*policy.View, error) {
	if s == nil || actor == nil {
		return nil, nil
	}
	view, err := s.policy.View(ctx, actor)
	return view, interrupted(err)
}

func isUnrestricted(actor *policy.Actor) bool { return actor == nil || actor.HasRole(policy.RoleAdmin) }

// visible returns what the actor may read of the latest data.
func (a Access) visible(ctx context.Context, records raftstore.Records, data *graph.Snapshot) (*policy.View, error) {
	if isUnrestricted(a.actor) { // spares them a look at the records
		return nil, nil
	}
	s, err := a.dataset.installed(records)
	if err != nil {
		return nil, err
	}
	view, err := s.viewOf(ctx, a.actor)
	return view.On(data), err
}

// viewAt returns what the reader's actor may see of the state that a commit left, and the ontology
// of that state, which may be nil. Today's policy alone would not do for the past: it knows nothing
// of the names that the data had then.
func (r *Reader) viewAt(ctx context.Context, commit raftstore.Commit) (*policy.View, *schema, error) {
	if isUnrestricted(r.actor) {
		return nil, nil, nil
	}
	installed, err := r.dataset.installed(r.view.Records)
	if err != nil {
		return nil, nil, err
	}
	today, err := installed.viewOf(ctx, r.actor)
	if err != nil {
		return nil, nil, err
	}
	own, err := r.schemaAt(commit)
	if err != nil || own == nil || own == installed {
		return today, own, err
	}
	then, err := own.policy.PastView(ctx, r.actor)
	return today.And(then), own, interrupted(err)
}

// Read opens a reader, which the caller must close.
func (a Access) Read(ctx context.Context, at At) (*Reader, error) {
	r, err := a.dataset.Read(ctx, at)
	if err != nil {
		return nil, err
	}
	r.actor = a.actor
	visible, _, err := r.viewAt(ctx, r.commit)
	if err != nil {
		r.Close()
		return nil, err
	}
	r.visible = visible.On(r.snapshot)
	r.snapshot = r.visible.Apply(r.snapshot)
	return r, nil
}

// View returns what the reader's actor may see, or nil if that is everything.
func (r *Reader) View() *policy.View { return r.visible }

// Unfiltered returns all the data of the reader's commit. Nothing read from it may reach the actor.
func (r *Reader) Unfiltered() *graph.Snapshot { return r.snapshot.Unfiltered() }

// Policy returns the installed policy, which is nil if there is none.
func (r *Reader) Policy() (*policy.Bundle, error) {
	s, err := r.dataset.installed(r.view.Records)
	if s == nil {
		return nil, err
	}
	return s.policy, nil
}

// Describe is [Dataset.Describe]. Under a restricted view it takes a scan.
func (a Access) Describe(ctx context.Context) (Info, error) {
	r, err := a.Read(ctx, At{})
	if err != nil {
		return Info{}, err
	}
	defer r.Close()
	info, err := r.info()
	if err != nil || isUnrestricted(a.actor) {
		return info, err
	}
	err = r.visitCommits(ctx, r.commit.Number, 1, func(commit Commit, _ Changes) error {
		info.Commit = commit
		return nil
	})
	return info, err
}

// Violations is [Dataset.Violations]. Under a restricted view it takes a validation.
func (a Access) Violations(ctx context.Context) (*report.Report, error) {
	r, err := a.Read(ctx, At{})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return r.violations(ctx)
}

// confirmed returns the results of validating a view that also hold for all the data. They are
// worded from what the view shows, and none is an artefact of hiding.
func confirmed(seen, actual []report.Result) (results []report.Result) {
	keys := make(map[report.Key]bool, len(actual))
	for i := range actual {
		keys[actual[i].Key] = true
	}
	for _, result := range seen {
		if keys[result.Key] {
			results = append(results, result)
		}
	}
	return results
}

// redacted returns the report on the reader's view, given the results for all the data.
func (r *Reader) redacted(ctx context.Context, s *schema, actual []report.Result) (*report.Report, error) {
	seen, err := s.validator.Validate(ctx, r.snapshot)
	if err != nil {
		return nil, interrupted(err)
	}
	redacted := s.validator.FullReport(confirmed(seen.Results, actual), seen.FocusNodes)
	redacted.Notes = append(redacted.Notes, "this report covers only what the read policy lets you see")
	return redacted, nil
}
