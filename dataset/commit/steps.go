package commit

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"iter"
	"math/rand/v2"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/sized"
	"github.com/onticdb/ontic/raftstore/writer"
	"github.com/onticdb/ontic/rdf"
)

// This file says what the result of each step depends on, beside what the step reads. None of it is
// worked out for a change that stays in the writer.

// Compute runs work that may be slow, and that depends on nothing but the ontology, its input and what
// it reads of the transaction. input may be nil. See [writer.Step].
func Compute[T any](e *Evaluation, name string, input func() string, work func() (T, error)) (T, error) {
	return writer.Step[T]{Name: name, Compute: work, Input: func() string {
		if input == nil {
			return e.changeInput()
		}
		return e.changeInput() + input()
	}}.Run(e.Tx)
}

// Check is [Compute] for work without a result.
func (e *Evaluation) Check(name string, input func() string, work func() error) error {
	_, err := Compute(e, name, input, func() (struct{}, error) { return struct{}{}, work() })
	return err
}

// followChange runs a step whose cost follows the change. If others have changed what it read, it is run
// again for a small change. For a large one, which nearly any commit would disturb, its result is updated.
func followChange[T any](e *Evaluation, name string, compute func() (T, error), update func(T, []rdf.Quad) (T, error)) (T, error) {
	if !e.isBulk() {
		return writer.Step[T]{Name: name, Input: e.changeInput, Compute: compute}.Run(e.Tx)
	}
	// The inferred triples that have changed in catching up are as much news as the others' commits.
	type result struct {
		value      T
		amendments int
	}
	var amendments []amendment
	if e.inferred != nil {
		amendments = e.inferred.amendments
	}
	r, err := writer.Step[result]{
		Name: name + " in bulk", Input: e.bulkInput,
		Compute: func() (result, error) {
			value, err := compute()
			return result{value, len(amendments)}, err
		},
		Update: func(earlier result, changed []rdf.Quad) (result, error) {
			for _, a := range amendments[earlier.amendments:] {
				changed = append(changed, a.quad)
			}
			value, err := update(earlier.value, changed)
			return result{value, len(amendments)}, err
		},
	}.Run(e.Tx)
	return r.value, err
}

func (e *Evaluation) isBulk() bool { return e.Load != nil || e.replacesOntology() || e.isLarge() }

// isLarge reports whether repeating the edits would keep the writer for long.
func (e *Evaluation) isLarge() bool {
	added, removed := e.Data.Changes().Counts()
	return added+removed > MaxUnstaged
}

func (e *Evaluation) ontologyInput() string {
	if e.installed == nil {
		return ""
	}
	return fmt.Sprint(e.installed.Version.Commit, e.Enforced() != nil)
}

func (e *Evaluation) editInput() string {
	input := fmt.Sprintf("%s %q %q %t ", e.ontologyInput(), e.change.Holder, e.change.Target.Key(), e.Visible != nil)
	if e.change.Input != nil {
		input += e.change.Input()
	}
	return input
}

// madeInput names the change as makeChange leaves it.
func (e *Evaluation) madeInput() string {
	if e.made == nil {
		return e.ontologyInput()
	}
	if e.made.id == "" {
		e.made.id = e.identify()
	}
	return e.ontologyInput() + e.made.id
}

// inferenceInput is madeInput, except that an edit which is made again has a new name. Its inferences may
// have been staged together with it, and would be lost with that load.
func (e *Evaluation) inferenceInput() string {
	if e.made == nil || e.change.Load != nil {
		return e.madeInput()
	}
	return fmt.Sprint(e.ontologyInput(), " #", e.made.making)
}

// bulkInput names the change as it was first inferred from.
func (e *Evaluation) bulkInput() string {
	if e.inferred == nil {
		return e.madeInput()
	}
	return fmt.Sprint(e.madeInput(), e.inferred.id)
}

// changeInput names the change as it stands.
func (e *Evaluation) changeInput() string {
	if !e.isBulk() {
		return fmt.Sprint(e.ontologyInput(), e.identify(), e.Visible != nil)
	}
	added, removed := e.Data.Changes().Counts()
	return fmt.Sprint(e.bulkInput(), e.Commit.Added+added, e.Commit.Removed+removed, e.inferred.amendmentCount())
}

func (e *Evaluation) reservationInput() string {
	return fmt.Sprintf("%s %q %t", e.changeInput(), e.change.Holder, e.change.IgnoresReservations)
}

// newName returns a number that nothing else has. The commit's nonce would not do, as the drafts of one
// transaction share it.
func newName() uint64 { return rand.Uint64() }

// identify returns a name for the transaction's edits. The same edits get the same name, in any order, so
// that making them again keeps the results of the later steps. Large ones get a new name each time.
func (e *Evaluation) identify() string {
	if e.isLarge() {
		return fmt.Sprint(" #", newName(), " ")
	}
	data, changes := e.Data.Snapshot(), e.Data.Changes()
	var sum [2]uint64
	var text []byte
	for side, quads := range [...]iter.Seq[graph.Quad]{changes.Added(), changes.Removed()} {
		for q := range quads {
			t := data.Decode(q)
			text = append(text[:0], byte(side))
			for _, term := range [...]rdf.Term{t.S, t.P, t.O, t.G} {
				text = sized.Append(text, term.Key())
			}
			digest := sha256.Sum256(text)
			sum[0], sum[1] = sum[0]+binary.BigEndian.Uint64(digest[:]), sum[1]+binary.BigEndian.Uint64(digest[8:])
		}
	}
	return fmt.Sprint(sum)
}

// edits are changes that were made on an earlier state.
type edits struct {
	terms   *graph.Snapshot
	changes *graph.Changes
}

func editsOf(txn *graph.Txn) edits { return edits{changes: txn.Changes(), terms: txn.Snapshot()} }

// repeat makes the edits in another transaction: all of them, or only those of the inferred graph.
func (d edits) repeat(txn *graph.Txn, onlyInferred bool) {
	if d.changes == nil {
		return
	}
	inferred, _ := d.terms.Lookup(InferredGraph)
	for side, quads := range [...]iter.Seq[graph.Quad]{d.changes.Removed(), d.changes.Added()} {
		for q := range quads {
			if !onlyInferred || q.G == inferred && q.G != graph.DefaultGraph {
				set(txn, d.terms.Decode(q), side == 1)
			}
		}
	}
}

// set makes a quad present or absent, and reports whether that is a change.
func set(txn *graph.Txn, q rdf.Quad, present bool) bool {
	if present {
		return txn.InsertTerms(q)
	}
	return txn.DeleteTerms(q)
}

// intern returns the IDs of some quads in a transaction.
func intern(txn *graph.Txn, quads iter.Seq[rdf.Quad]) (ids []graph.Quad) {
	for q := range quads {
		ids = append(ids, graph.Quad{S: txn.Intern(q.S), P: txn.Intern(q.P), O: txn.Intern(q.O), G: txn.Intern(q.G)})
	}
	return ids
}

func decode(terms *graph.Snapshot, quads iter.Seq[graph.Quad]) iter.Seq[rdf.Quad] {
	return func(yield func(rdf.Quad) bool) {
		for q := range quads {
			if !yield(terms.Decode(q)) {
				return
			}
		}
	}
}
