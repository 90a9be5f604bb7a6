package sources

import (
	"context"
	"errors"
	"slices"
	"sort"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/propertypath"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/validation/report"
)

// holdFor holds back the rows that made the dataset refuse a commit. It reports false for any other error.
// Its choices decide only which rows wait: the next commit is judged in full again.
func (p *plan) holdFor(ctx context.Context, refusal error) (held bool, _ error) {
	if reserved, ok := errors.AsType[*dataset.ReservedError](refusal); ok {
		p.waits = true
		blames, err := p.blameReserved(ctx)
		if err != nil || p.hold(blames) {
			return err == nil, err
		}
		return p.bisect(ctx, &cause{reason: "it waits, as " + reserved.Error()}, func(err error) bool {
			_, same := errors.AsType[*dataset.ReservedError](err)
			return same
		})
	}
	violations := violationsIn(refusal)
	if len(violations) == 0 {
		return false, nil
	}
	// A weaker clue is followed only if no result has a stronger one, as holding those rows may mend it too.
	for _, suspects := range [...]func(*report.Result) []rowRef{p.rowsNamedBy, p.rowsOfFocus} {
		var blames []blame
		for i := range violations {
			blames = append(blames, blame{suspects(&violations[i]), causeOf(violations[i])})
		}
		if p.hold(blames) {
			return true, nil
		}
	}
	return p.bisect(ctx, causeOf(violations[0]), func(err error) bool {
		return slices.ContainsFunc(violationsIn(err), func(r report.Result) bool { return r.Key == violations[0].Key })
	})
}

func violationsIn(err error) []report.Result {
	refusal, ok := errors.AsType[*dataset.ViolationError](err)
	if !ok {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(refusal.All), func(r report.Result) bool { return r.Level() != report.Violation })
}

func causeOf(result report.Result) *cause {
	return &cause{reason: "it would break a shape", results: []report.Result{result}}
}

func (p *plan) blameReserved(ctx context.Context) (blames []blame, err error) {
	err = p.dataset.Inspect(ctx, func(tx *dataset.Tx) error {
		for _, c := range p.changes {
			err := tx.CheckFree(c.subject)
			if reserved, ok := errors.AsType[*dataset.ReservedError](err); ok {
				blames = append(blames, blame{c.pending(anyRow), &cause{reason: reservedReason + reserved.Error()}})
			} else if err != nil {
				return err
			}
		}
		return nil
	})
	return blames, err
}

// rowsNamedBy returns the changed rows that a result points at: those that give the offending value, or
// else change the property, or else change the object that is the value, or else make the focus node.
func (p *plan) rowsNamedBy(result *report.Result) []rowRef {
	focus, value := p.changeOf(result.Focus), p.changeOf(result.Value)
	predicate, inverse := predicateOf(result.Path)
	if inverse {
		return p.rowsLinkingTo(result.Focus, predicate, result.Value)
	}
	if focus != nil && !predicate.IsZero() && focus.merge(p.output).changes(fieldOf(predicate)) {
		before := focus.facts(wasTaken)
		if rows := focus.pending(func(r *row) bool { return p.addsValue(focus, r, before, predicate, result.Value) }); rows != nil {
			return rows
		}
		if value == nil {
			return focus.pending(func(r *row) bool { return len(r.facts.in(fieldOf(predicate))) > 0 })
		}
	}
	if rows := value.pending(anyRow); rows != nil {
		return rows
	}
	if focus == nil || p.exists(focus.subject) {
		return nil
	}
	return focus.pending(func(r *row) bool { return p.gives(focus, r, vocab.RDFType, rdf.Term{}) })
}

// addsValue reports whether a row gives a property a value that it did not have: one value, or with the
// zero Term any.
func (p *plan) addsValue(c *change, r *row, before factSet, predicate, value rdf.Term) bool {
	for q := range p.output.quads(c.subject, r.quads) {
		if q.P == predicate && (value.IsZero() || q.O == value) && !before.has(factOf(q)) {
			return true
		}
	}
	return false
}

// predicateOf returns the property of a path that is one step, forwards or backwards.
func predicateOf(path *propertypath.Path) (predicate rdf.Term, inverse bool) {
	if inverse = path != nil && path.Operator == propertypath.Inverse; inverse {
		path = path.Operands[0]
	}
	if path == nil || path.Operator != propertypath.Predicate {
		return rdf.Term{}, false
	}
	return rdf.IRI(path.IRI), inverse
}

// rowsLinkingTo returns the rows that make or break links to a node: from one subject, or with the zero Term
// from any.
func (p *plan) rowsLinkingTo(node, predicate, from rdf.Term) (refs []rowRef) {
	subjects := map[*change]bool{}
	for _, ref := range p.relatedRows().linking[node] {
		if (from.IsZero() || ref.subject == from) && p.addsValue(ref.change, ref.row, ref.facts(wasTaken), predicate, node) {
			refs = append(refs, ref)
		}
	}
	target, known := p.data.Lookup(node)
	link, used := p.data.Lookup(predicate)
	if refs != nil || !known || !used {
		return refs
	}
	for q := range p.data.Match(graph.Quad{P: link, O: target, G: graph.UnionGraph}) {
		if c := p.changeOf(p.data.Term(q.S)); c != nil && !subjects[c] && (c.subject == from || from.IsZero() && c.merge(p.output).changes(fieldOf(predicate))) {
			subjects[c], refs = true, append(refs, c.pending(anyRow)...)
		}
	}
	return refs
}

func (p *plan) rowsOfFocus(result *report.Result) []rowRef {
	return p.changeOf(result.Focus).pending(anyRow)
}

// bisect finds, by dry runs, the change with which those before it are first refused in some way, and holds it.
func (p *plan) bisect(ctx context.Context, why *cause, isRefusal func(error) bool) (held bool, err error) {
	pending := slices.DeleteFunc(slices.Clone(p.changes), func(c *change) bool { return !c.isPending() })
	if len(pending) == 0 {
		return false, nil
	}
	first := sort.Search(len(pending)-1, func(last int) bool {
		outcome := p.send(ctx, pending[:last+1], true)
		_, reserved := errors.AsType[*dataset.ReservedError](outcome)
		if outcome != nil && !reserved && violationsIn(outcome) == nil {
			err = outcome
		}
		return err != nil || isRefusal(outcome)
	})
	return err == nil && p.hold([]blame{{pending[first].pending(anyRow), why}}), err
}
