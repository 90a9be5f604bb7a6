package dataset

import (
	"context"
	"maps"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf"
)

// Wait is [Dataset.Wait].
func (a Access) Wait(ctx context.Context, after string) error { return a.dataset.Wait(ctx, after) }

// Commits is [Dataset.Commits]. A commit that changed nothing in the view has no actor.
func (a Access) Commits(ctx context.Context, after string, limit int) ([]Commit, error) {
	r, err := a.Read(ctx, At{})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	commits, err := a.dataset.commitsIn(r.view, after, limit)
	if err != nil || isUnrestricted(a.actor) || len(commits) == 0 {
		return commits, err
	}
	var shown []Commit
	err = r.visitCommits(ctx, commits[0].Number, len(commits), func(commit Commit, _ Changes) error {
		shown = append(shown, commit)
		return nil
	})
	return shown, err
}

// Changes is [Dataset.Changes].
func (a Access) Changes(ctx context.Context, after string, limit int, visit func(Commit, Changes) error) error {
	r, err := a.Read(ctx, At{})
	if err != nil {
		return err
	}
	defer r.Close()
	first, err := a.dataset.numberAfter(r.view, after)
	if err != nil {
		return err
	}
	return r.visitCommits(ctx, first, limit, visit)
}

// Diff is [Dataset.Diff].
func (a Access) Diff(ctx context.Context, from, to string, visit func(added bool, q rdf.Quad) error) error {
	r, err := a.Read(ctx, At{})
	if err != nil {
		return err
	}
	defer r.Close()
	start, end, err := a.dataset.findSpan(r.view, from, to)
	if err != nil {
		return err
	}
	first, last := min(start, end), max(start, end)
	views, err := r.viewsOver(ctx, first, last)
	if err != nil {
		return err
	}
	if !views.restrict() {
		return diffIn(ctx, r.view, start, end, visit)
	}
	states, err := r.states(ctx, first, last)
	if err != nil {
		return err
	}
	d, err := r.compare(ctx, views, first, states)
	if err != nil {
		return err
	}
	if start > end {
		d.Added, d.Removed = d.Removed, d.Added
	}
	return changesFrom(states[0], d)(visit)
}

// visitCommits visits commits as the reader's actor may see them.
func (r *Reader) visitCommits(ctx context.Context, first uint64, limit int, visit func(Commit, Changes) error) (err error) {
	numbers := slices.Collect(span(r.view, first, limit))
	if len(numbers) == 0 {
		return nil
	}
	// The state before the oldest commit is gone, so that one is shown as changing nothing.
	base := max(first, r.view.Oldest+1) - 1
	last := numbers[len(numbers)-1]
	views, err := r.viewsOver(ctx, base, last)
	if err != nil {
		return err
	}
	if !views.restrict() {
		return r.dataset.changesIn(ctx, r.view, numbers, visit)
	}
	states := []*graph.Snapshot{r.Unfiltered()}
	if last > base {
		if states, err = r.states(ctx, base, last); err != nil {
			return err
		}
	}
	for _, number := range numbers {
		stored, err := r.view.Commit(number)
		if err != nil {
			return err
		}
		var d policy.Difference
		if number > base {
			if d, err = r.compare(ctx, views, number-1, states[number-1-base:][:2]); err != nil {
				return err
			}
		}
		if err := visit(withCounts(r.dataset.describe(stored), len(d.Added), len(d.Removed)), changesFrom(states[0], d)); err != nil {
			return err
		}
	}
	return nil
}

// A viewSpan is the view of the states from one commit on, up to the next change of ontology.
type viewSpan struct {
	first uint64
	view  *policy.View
}

// viewSpans are in order, the latest first.
type viewSpans []viewSpan

// viewsOver returns what the reader's actor may see of each state from one commit to another.
func (r *Reader) viewsOver(ctx context.Context, first, last uint64) (spans viewSpans, _ error) {
	if isUnrestricted(r.actor) {
		return nil, nil
	}
	for {
		commit, err := r.view.Commit(last)
		if err != nil {
			return nil, err
		}
		view, own, err := r.viewAt(ctx, commit)
		if err != nil {
			return nil, err
		}
		span := viewSpan{view: view}
		if own != nil {
			span.first = commitNumberOf(own.version)
		}
		spans = append(spans, span)
		if span.first <= first {
			return spans, nil
		}
		last = span.first - 1
	}
}

func (s viewSpans) restrict() bool {
	return slices.ContainsFunc(s, func(span viewSpan) bool { return span.view != nil })
}

func (s viewSpans) at(commit uint64) *policy.View {
	return s[slices.IndexFunc(s, func(span viewSpan) bool { return span.first <= commit })].view
}

// withCounts returns the commit as it appears to an actor who sees so many of its changes.
func withCounts(c Commit, added, removed int) Commit {
	if c.Added, c.Removed = added, removed; added+removed == 0 {
		c.Actor = ""
	}
	return c
}

// states returns all the data as each commit from first to last left it. Each state derives from
// the next, so the first has the terms of them all.
func (r *Reader) states(ctx context.Context, first, last uint64) ([]*graph.Snapshot, error) {
	states := make([]*graph.Snapshot, last-first+1)
	state, err := rewind(ctx, r.view, last)
	for number := last; err == nil; number-- {
		if states[number-first] = state; number == first {
			return states, nil
		}
		state, err = rewindFrom(ctx, r.view, state, number, number-1)
	}
	return nil, interrupted(err)
}

// compare returns how the view differs between the ends of consecutive states, from commit first on.
func (r *Reader) compare(ctx context.Context, views viewSpans, first uint64, states []*graph.Snapshot) (policy.Difference, error) {
	before, after := states[0], states[len(states)-1]
	was, is := views.at(first), views.at(first+uint64(len(states)-1))
	if was != is {
		d, err := policy.CompareWhole(ctx, was.Apply(before), is.Apply(after))
		return d, interrupted(err)
	}
	net := &netChange{terms: states[0].Begin(), added: map[graph.Quad]bool{}}
	for i := range states[1:] {
		if err := net.include(r.view, first+1+uint64(i)); err != nil {
			return policy.Difference{}, err
		}
	}
	d, err := is.Compare(ctx, before, after, maps.Keys(net.added))
	return d, interrupted(err)
}

func changesFrom(terms *graph.Snapshot, d policy.Difference) Changes {
	return func(visit func(bool, rdf.Quad) error) error {
		if err := visitQuads(terms, slices.Values(d.Removed), false, visit); err != nil {
			return err
		}
		return visitQuads(terms, slices.Values(d.Added), true, visit)
	}
}
