package dataset

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/onticdb/ontic/dataset/commit"
	"github.com/onticdb/ontic/dataset/history"
	"github.com/onticdb/ontic/dataset/schema"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/wire"
)

const (
	maxListedConflicts = 100
	maxRevertAttempts  = 5
)

// Revert asks for one commit to be undone.
type Revert struct {
	Write
	// Commit is its ID or its number.
	Commit string
	// SkipConflicts undoes the rest where later commits have changed the same properties. Without it they refuse the revert.
	SkipConflicts bool
	// Install, if set, takes the place of [Dataset.Apply] for a commit that installed an ontology.
	Install func(context.Context, Apply) (Applied, error)
}

var errRevertOvertaken = errors.New("other writes keep changing what the revert restores")

// Revert undoes one commit as a new one, which is validated like any other, and keeps what later commits did. For a commit
// that installed an ontology it installs the version before, and undoes the migration. Under a restricted view an actor can
// revert only its own commits, as far as it sees them.
func (d *Dataset) Revert(ctx context.Context, r Revert) (reverted Reverted, err error) {
	for range maxRevertAttempts {
		reverted, err = withLatest(ctx, d.As(r.As), func(reader *Reader) (Reverted, error) {
			return (&reversal{Revert: r, dataset: d, reader: reader, conflicts: history.NewConflicts()}).run(ctx)
		})
		if !errors.Is(err, errRevertOvertaken) {
			return reverted, fault.Interrupted(err)
		}
	}
	return Reverted{}, fault.New(fault.Unavailable, "%w; nothing has changed", err)
}

// A reversal is one attempt at a revert, which it works out on one state.
type reversal struct {
	Revert
	dataset   *Dataset
	reader    *Reader
	undone    Commit
	conflicts *history.Conflicts
}

func (r *reversal) run(ctx context.Context) (reverted Reverted, err error) {
	if err := r.findCommit(ctx); err != nil {
		return Reverted{}, err
	}
	if reverted.RevertConflicts, err = r.findConflicts(ctx); err != nil {
		return Reverted{}, err
	} else if reverted.Count > 0 && !r.SkipConflicts {
		return Reverted{}, r.errConflicts(reverted.RevertConflicts)
	}
	versions, err := schema.Versions(r.reader.view.Records)
	if err != nil {
		return Reverted{}, err
	}
	if i := slices.IndexFunc(versions, func(v OntologyVersion) bool { return v.Commit == r.undone.ID }); i >= 0 {
		applied, err := r.revertOntology(ctx, versions, i)
		reverted.Result, reverted.Ontology, reverted.Widens = applied.Result, &applied.Version, applied.Widens
		return reverted, err
	}
	reverted.Result, err = r.dataset.Patch(ctx, Patch{
		Write: r.Write, Added: r.side(ctx, false), Removed: r.side(ctx, true),
		Finish: func(tx *Tx, _ *graph.Txn) error { return r.checkUnchanged(tx) },
	})
	return reverted, err
}

func (r *reversal) findCommit(ctx context.Context) error {
	view, timeline := r.reader.view, r.reader.pipeline.Timeline
	stored, err := timeline.FindByID(view, r.Commit)
	switch {
	case err != nil:
		return err
	case stored.Number == 0:
		return fault.New(fault.InvalidArguments, "commit 0 is the creation of the dataset, which cannot be reverted")
	case stored.Number == view.Oldest:
		return fault.New(fault.HistoryExpired, "the changes of commit %d are past the retention of dataset %q", stored.Number, timeline.Dataset)
	case r.reader.visible != nil && stored.Actor != r.Actor:
		// In a view, another's commit that only revealed an object looks like one that created it.
		return fault.New(fault.Forbidden, "under a read policy an actor can revert only its own commits")
	}
	return r.reader.history().Visit(ctx, stored.Number, 1, func(c Commit, _ Changes) error {
		r.undone = c
		return nil
	})
}

// eachChange visits the commit's own changes, without those that follow from them.
func (r *reversal) eachChange(ctx context.Context, visit func(added bool, q rdf.Quad) error) error {
	return r.reader.history().Visit(ctx, r.undone.Number, 1, func(_ Commit, changes Changes) error {
		return changes(func(added bool, q rdf.Quad) error {
			if Protected(q.G) {
				return nil
			}
			return visit(added, q)
		})
	})
}

// side returns the quads that the commit added, or those that it removed, as far as they are to be undone.
func (r *reversal) side(ctx context.Context, wanted bool) Document {
	return func(visit func(rdf.Quad) error) error {
		if wanted && r.undone.Added == 0 || !wanted && r.undone.Removed == 0 {
			return nil
		}
		return r.eachChange(ctx, func(added bool, q rdf.Quad) error {
			if added != wanted || r.conflicts.With(q) != 0 {
				return nil
			}
			return visit(q)
		})
	}
}

func (r *reversal) findConflicts(ctx context.Context) (found wire.RevertConflicts, _ error) {
	if r.undone.Number == r.reader.commit.Number {
		return found, nil
	}
	if err := r.eachChange(ctx, func(_ bool, q rdf.Quad) error { r.conflicts.Note(q); return nil }); err != nil {
		return found, err
	}
	if err := r.followLaterCommits(ctx); err != nil || r.conflicts.Bytes() == 0 {
		return found, err
	}
	describes := func(node rdf.Term) bool {
		id, known := r.reader.snapshot.Lookup(node)
		return known && r.reader.snapshot.Has(graph.Quad{S: id, G: graph.UnionGraph})
	}
	if err := r.eachChange(ctx, func(added bool, q rdf.Quad) error { r.conflicts.Weigh(added, q, describes); return nil }); err != nil {
		return found, err
	}
	seed, counted := maphash.MakeSeed(), map[uint64]bool{}
	err := r.eachChange(ctx, func(_ bool, q rdf.Quad) error {
		later, property := r.conflicts.With(q), maphash.Comparable(seed, rdf.Quad{S: q.S, P: q.P, G: q.G})
		if later == 0 || counted[property] {
			return nil
		}
		if counted[property] = true; len(counted) <= maxListedConflicts {
			terms := wire.NewQuadChange(false, q)
			found.Listed = append(found.Listed, wire.RevertConflict{Subject: terms.Subject, Predicate: terms.Predicate, Graph: terms.Graph, Commit: later})
		}
		return nil
	})
	found.Count = len(counted)
	return found, err
}

func (r *reversal) followLaterCommits(ctx context.Context) error {
	const changesPerClaim = 1 << 14
	seen := 0
	return r.reader.history().Visit(ctx, r.undone.Number+1, 0, func(later Commit, changes Changes) error {
		return changes(func(added bool, q rdf.Quad) error {
			if !Protected(q.G) {
				r.conflicts.Follow(later.Number, added, q)
			}
			if seen++; seen%changesPerClaim != 0 {
				return nil
			}
			return cmp.Or(ctx.Err(), r.claim(r.conflicts.Bytes()))
		})
	})
}

func (r *reversal) errConflicts(found wire.RevertConflicts) (err error) {
	first, others := found.Listed[0], ""
	if found.Count > 1 {
		others = fmt.Sprintf(", and %d more conflict too", found.Count-1)
	}
	refusal := fault.New(fault.StaleVersion, "commit %d was not reverted, as that would undo later work: commit %d has changed %s of %s%s; "+
		"--skip-conflicts undoes the rest", r.undone.Number, first.Commit, first.Predicate, first.Subject, others)
	if refusal.Details, err = json.Marshal(found); err != nil {
		return err
	}
	return refusal
}

// checkUnchanged makes sure that no commit since the reader's has changed a property whose values are brought back.
func (r *reversal) checkUnchanged(tx *Tx) error {
	now := tx.e.Visible.Apply(tx.Snapshot())
	var last rdf.Quad
	return r.side(tx.Context(), false)(func(q rdf.Quad) error {
		if q.O = (rdf.Term{}); q == last {
			return nil
		}
		if last = q.Clone(); !slices.Equal(valuesOf(r.reader.snapshot, q), valuesOf(now, q)) {
			return errRevertOvertaken
		}
		return nil
	})
}

// valuesOf returns the keys of the objects that a subject has for a predicate in a graph, in order.
func valuesOf(data *graph.Snapshot, property rdf.Quad) (keys []string) {
	s, hasSubject := data.Lookup(property.S)
	p, hasPredicate := data.Lookup(property.P)
	g, hasGraph := commit.LookUpGraph(data, property.G)
	if !hasSubject || !hasPredicate || !hasGraph {
		return nil
	}
	for q := range data.Match(graph.Quad{S: s, P: p, G: g}) {
		keys = append(keys, data.Term(q.O).Key())
	}
	slices.Sort(keys)
	return keys
}

// revertOntology installs the version before the one at some place, and undoes the data that came with that.
func (r *reversal) revertOntology(ctx context.Context, versions []OntologyVersion, place int) (Applied, error) {
	switch {
	case place == 0:
		return Applied{}, fault.New(fault.InvalidArguments, "commit %d installed the first ontology, and a dataset cannot go back to having none", r.undone.Number)
	case place < len(versions)-1:
		return Applied{}, fault.New(fault.StaleVersion, "commit %d installed ontology version %d, which version %d has replaced; 'ontic ontology rollback' installs an earlier one",
			r.undone.Number, versions[place].Number, versions[place+1].Number)
	}
	earlier, err := schema.Package(r.reader.view.Records, versions[place-1])
	if err != nil {
		return Applied{}, err
	}
	installed, err := schema.Package(r.reader.view.Records, versions[place])
	if err != nil {
		return Applied{}, err
	} else if installed.HasPolicy() && !earlier.HasPolicy() {
		return Applied{}, fault.New(fault.Precondition("policy"), "commit %d was not reverted, as the version before it has no policy: every token in scope "+
			"would read all the data; 'ontic ontology rollback %d --remove-policy' does that", r.undone.Number, versions[place-1].Number)
	}
	unrestored, err := r.propertiesWrittenAlike(ctx)
	if err != nil {
		return Applied{}, err
	}
	install := r.Install
	if install == nil {
		install = r.dataset.Apply
	}
	applied, err := install(ctx, Apply{Write: r.Write, Package: earlier.Whole(), unrestored: unrestored, Rewrite: func(tx *Tx, txn *graph.Txn) error {
		if tx.e.Schema.Version.Number > versions[place].Number+1 {
			return errRevertOvertaken
		}
		return cmp.Or(
			r.checkUnchanged(tx),
			r.side(tx.Context(), true)(func(q rdf.Quad) error { txn.DeleteTerms(q); return nil }),
			r.side(tx.Context(), false)(func(q rdf.Quad) error { txn.InsertTerms(q); return nil }))
	}})
	if err == nil && applied.WouldRefuse {
		refusal := fault.New(fault.ShapeViolation, "the revert would be refused, as the data would have %w", &ViolationError{Report: applied.Report})
		if refusal.Details, err = json.Marshal(applied.Report); err == nil {
			err = commit.WithPreview(refusal, wire.Preview{Added: applied.Added, Removed: applied.Removed, Sample: applied.Sample})
		}
	}
	return applied, err
}

// propertiesWrittenAlike returns the properties in which a value that the commit wrote would outlast the revert: a conflict
// keeps it, or a later commit has given it to another node.
func (r *reversal) propertiesWrittenAlike(ctx context.Context) (map[string]bool, error) {
	seed, written, properties := maphash.MakeSeed(), map[uint64]bool{}, map[string]bool{}
	hash := func(q rdf.Quad) uint64 { return maphash.Comparable(seed, rdf.Quad{P: q.P, O: q.O}) }
	noteIfPresent := func(q rdf.Quad) {
		if !properties[q.P.Value()] && slices.Contains(valuesOf(r.reader.snapshot, q), q.O.Key()) {
			properties[strings.Clone(q.P.Value())] = true
		}
	}
	if err := r.eachChange(ctx, func(added bool, q rdf.Quad) error {
		if added && r.conflicts.With(q) != 0 {
			noteIfPresent(q)
		}
		written[hash(q)] = written[hash(q)] || added
		return nil
	}); err != nil {
		return nil, err
	}
	return properties, r.reader.history().Visit(ctx, r.undone.Number+1, 0, func(_ Commit, changes Changes) error {
		return changes(func(added bool, q rdf.Quad) error {
			if added && !Protected(q.G) && written[hash(q)] {
				noteIfPresent(q)
			}
			return nil
		})
	})
}
