package search

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/rdf"
)

// A filter is listed in full once it has refused this many nodes, and this many for each it admitted.
const (
	refusalsBeforeListing = 2048
	refusalsPerAdmission  = 16
)

// A ranking keeps the best nodes that the scope's filter admits. Its result does not depend on the
// order in which they are offered.
type ranking struct {
	*Scope
	ctx context.Context
	err error

	hits map[graph.ID]Hit
	// cutoff is the worst of the best Limit hits so far. Its Node is None until that many are known.
	cutoff Hit
	key    []byte

	steps, admissions, refusals int
	listed                      map[graph.ID]bool
}

func newRanking(ctx context.Context, scope *Scope) *ranking {
	return &ranking{Scope: scope, ctx: ctx, err: ctx.Err(), hits: map[graph.ID]Hit{}}
}

// stopped counts a step, and reports whether the search has failed or run out of time.
func (r *ranking) stopped() bool {
	if r.steps++; r.steps%cancelInterval == 0 && r.err == nil {
		r.err = schedule.Yield(r.ctx)
	}
	return r.err != nil
}

// excludes reports whether a score is known to be too low.
func (r *ranking) excludes(score float64) bool {
	return r.cutoff.Node != graph.None && score < r.cutoff.Score
}

// wants reports whether an admitted node with this score could be among the best.
func (r *ranking) wants(node graph.ID, score float64) bool {
	if r.excludes(score) || r.listed != nil && !r.listed[node] {
		return false
	}
	if r.cutoff.Node != graph.None && score == r.cutoff.Score {
		r.key = r.Data.AppendKey(r.key[:0], node)
		return rdf.Borrow(r.key).Key() < r.cutoff.Term.Key()
	}
	return true
}

func (r *ranking) admits(node graph.ID) bool {
	switch {
	case r.Filter == nil:
		return true
	case r.listed != nil:
		return r.listed[node]
	case r.Filter.Admits(node):
		r.admissions++
		return true
	}
	if r.refusals++; r.refusals >= max(refusalsBeforeListing, refusalsPerAdmission*r.admissions) {
		r.listed = map[graph.ID]bool{}
		r.err = cmp.Or(r.err, r.Filter.Each(r.ctx, func(node graph.ID) { r.listed[node] = true }))
	}
	return false
}

// add takes an admitted node. Of several scores for one node the highest counts.
func (r *ranking) add(node graph.ID, score float64) {
	if earlier, known := r.hits[node]; known && earlier.Score >= score {
		return
	}
	r.hits[node] = Hit{Node: node, Term: r.Data.Term(node), Score: score}
	if len(r.hits)/2 >= r.Limit || len(r.hits) == r.Limit && r.cutoff.Node == graph.None {
		r.trim()
	}
}

// trim drops all but the best hits, and returns those in order.
func (r *ranking) trim() []Hit {
	hits := slices.SortedFunc(maps.Values(r.hits), compareHits)
	if len(hits) < r.Limit {
		return hits
	}
	for _, hit := range hits[r.Limit:] {
		delete(r.hits, hit.Node)
	}
	r.cutoff = hits[r.Limit-1]
	return hits[:r.Limit]
}

func compareHits(a, b Hit) int {
	if order := cmp.Compare(b.Score, a.Score); order != 0 {
		return order
	}
	return strings.Compare(a.Term.Key(), b.Term.Key())
}
