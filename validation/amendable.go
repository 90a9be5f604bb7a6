package validation

import (
	"context"
	"iter"
	"maps"
	"math/rand/v2"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/shacl"
	"github.com/onticdb/ontic/validation/report"
)

// maxAmendments is the number of amendments past which they are merged with the first delta.
const maxAmendments = 4096

// An Amendable is a [Delta] that can be brought up to date with other commits, at a cost that follows
// those and not its own size. It is the delta as first found, under a few amendments. It is immutable.
type Amendable struct {
	// FocusNodes is that of the Delta.
	FocusNodes int

	first *indexedDelta
	// amended overrides first for some keys. The zero entry takes a result out.
	amended map[report.Key]entry
}

// An entry is a result in one of the lists of a delta.
type entry struct {
	result         *report.Result
	added, removed bool
	origin         shacl.Origin
}

func (e entry) violates() bool { return e.added && e.result.Level() == report.Violation }

func (e entry) same(other entry) bool {
	if e.result == nil || other.result == nil {
		return e.result == other.result
	}
	return e.added == other.added && e.removed == other.removed && e.origin == other.origin &&
		e.result.Severity == other.result.Severity && sameWords(*e.result, *other.result)
}

type indexedDelta struct {
	*Delta
	name       uint64
	byKey      map[report.Key]entry
	byOrigin   map[*shacl.Shape]map[shacl.Origin][]report.Key
	violations int
}

// entries yields the results of all three lists.
func (d *Delta) entries(yield func(entry) bool) {
	for list, results := range [...][]report.Result{d.Added, d.Updated, d.Removed} {
		for i := range results {
			if !yield(entry{result: &results[i], added: list == 0, removed: list == 2, origin: d.origins[results[i].Key]}) {
				return
			}
		}
	}
}

// NewAmendable indexes a delta, which must not change afterwards.
func NewAmendable(d *Delta) *Amendable {
	first := &indexedDelta{Delta: d, name: rand.Uint64()}
	if len(d.origins) > 0 {
		first.byKey, first.byOrigin = make(map[report.Key]entry, len(d.origins)), map[*shacl.Shape]map[shacl.Origin][]report.Key{}
	}
	for e := range d.entries {
		if _, repeated := first.byKey[e.result.Key]; !repeated && e.violates() {
			first.violations++
		}
		first.byKey[e.result.Key] = e
		ofShape := first.byOrigin[e.origin.Shape]
		if ofShape == nil {
			ofShape = map[shacl.Origin][]report.Key{}
			first.byOrigin[e.origin.Shape] = ofShape
		}
		ofShape[e.origin] = append(ofShape[e.origin], e.result.Key)
	}
	return &Amendable{FocusNodes: d.FocusNodes, first: first}
}

// Name is the same for those that differ only in their amendments.
func (a *Amendable) Name() uint64 { return a.first.name }

// Len returns the number of results as first found.
func (a *Amendable) Len() int { return len(a.first.byKey) }

// Keys yields the keys of the results as first found.
func (a *Amendable) Keys(yield func(report.Key) bool) { maps.Keys(a.first.byKey)(yield) }

// Amended yields the keys for which the delta is not as first found.
func (a *Amendable) Amended(yield func(report.Key) bool) { maps.Keys(a.amended)(yield) }

// IsEmpty reports whether there is no result and no amendment.
func (a *Amendable) IsEmpty() bool { return a.Len()+len(a.amended) == 0 }

// Lookup reports whether the delta has a key. The result is nil unless it stands after the change.
func (a *Amendable) Lookup(key report.Key) (stands *report.Result, found bool) {
	e := a.entryOf(key)
	if e.removed {
		return nil, true
	}
	return e.result, e.result != nil
}

func (a *Amendable) entryOf(key report.Key) entry {
	if e, amended := a.amended[key]; amended {
		return e
	}
	return a.first.byKey[key]
}

// IsPartial is [Delta.Partial].
func (a *Amendable) IsPartial() bool { return a.first.Partial }

// Omitted is that of the delta as first found. So it may count a result that an amendment has since listed or withdrawn.
func (a *Amendable) Omitted() []report.Omission { return a.first.Omitted }

// Adds reports whether the change adds a result.
func (a *Amendable) Adds() bool {
	return a.recount(len(a.first.Added), func(e entry) bool { return e.added }) > 0
}

// Violates reports whether the change adds a sh:Violation.
func (a *Amendable) Violates() bool { return a.recount(a.first.violations, entry.violates) > 0 }

// recount returns the number of entries of some kind, given their number as first found.
func (a *Amendable) recount(count int, counts func(entry) bool) int {
	for key, e := range a.amended {
		if counts(e) {
			count++
		}
		if counts(a.first.byKey[key]) {
			count--
		}
	}
	return count
}

// Added yields the results that the change adds, which the caller must not change.
func (a *Amendable) Added(yield func(*report.Result) bool) {
	for i := range a.first.Added {
		if _, amended := a.amended[a.first.Added[i].Key]; !amended && !yield(&a.first.Added[i]) {
			return
		}
	}
	for _, e := range a.amended {
		if e.added && !yield(e.result) {
			return
		}
	}
}

// Delta returns the delta as it stands, which the caller must not change.
func (a *Amendable) Delta() *Delta {
	if len(a.amended) == 0 && a.FocusNodes == a.first.FocusNodes {
		return a.first.Delta
	}
	d := &Delta{FocusNodes: a.FocusNodes, Omitted: a.first.Omitted, Partial: a.first.Partial}
	add := func(e entry) {
		switch {
		case e.added:
			d.add(&d.Added, *e.result, e.origin)
		case e.removed:
			d.add(&d.Removed, *e.result, e.origin)
		case e.result != nil:
			d.add(&d.Updated, *e.result, e.origin)
		}
	}
	for e := range a.first.entries {
		if _, amended := a.amended[e.result.Key]; !amended {
			add(e)
		}
	}
	for _, e := range a.amended {
		add(e)
	}
	return d
}

// RecheckAll brings a Delta of CheckAll up to date with the quads that have changed since. It may fail
// with [ErrTooMany].
func (v *Validator) RecheckAll(ctx context.Context, earlier *Amendable, data *graph.Snapshot, quads iter.Seq[graph.Quad]) (*Amendable, error) {
	after := v.program.Begin(ctx, data)
	defer after.End()
	return earlier.recheck(nil, after, v.affectedByOthers(after, after, quads), v.mostInDelta())
}

// Recheck brings up to date the Delta of a change that was checked on an older state, such as a
// large load that was validated while small commits went on. Before is the current state, After is
// the change made to it, and Quads is what the others have changed since the older state. If the change is
// Bounded, it may fail with [ErrTooMany].
func (v *Validator) Recheck(ctx context.Context, earlier *Amendable, change Change) (*Amendable, error) {
	before, after := v.program.BeginChange(ctx, change.Before, change.After)
	defer before.End()
	defer after.End()
	return earlier.recheck(before, after, v.affectedByOthers(before, after, change.Quads), v.mostIf(change.Bounded))
}

func (a *Amendable) recheck(before, after *shacl.Evaluation, affected *shacl.Affected, most int) (*Amendable, error) {
	delta, err := compare(before, after, affected, false, most)
	if err != nil {
		return nil, err
	}
	next := &Amendable{FocusNodes: max(delta.FocusNodes, a.FocusNodes), first: a.first, amended: map[report.Key]entry{}}
	withdraw := func(keys []report.Key) {
		for _, key := range keys {
			next.amended[key] = entry{}
		}
	}
	for origin := range affected.Origins {
		withdraw(a.first.byOrigin[origin.Shape][origin])
	}
	for _, shape := range affected.EveryTarget() {
		for _, keys := range a.first.byOrigin[shape] {
			withdraw(keys)
		}
	}
	rechecked := affected.Includes()
	for key, e := range a.amended {
		if e.result != nil && rechecked(e.origin) {
			e = entry{}
		}
		next.amended[key] = e
	}
	for e := range delta.entries {
		next.amended[e.result.Key] = e
	}
	maps.DeleteFunc(next.amended, func(key report.Key, e entry) bool { return e.same(a.first.byKey[key]) })
	if len(next.amended) > maxAmendments {
		return NewAmendable(next.Delta()), nil
	}
	return next, nil
}
