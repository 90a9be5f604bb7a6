package sources

import (
	"cmp"
	"context"
	"errors"
	"math/bits"
	"slices"
	"sort"
	"strings"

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
		return p.bisect(ctx, &cause{reason: "it waits, as " + reserved.Error(), reach: anyReservation}, func(err error) bool {
			_, same := errors.AsType[*dataset.ReservedError](err)
			return same
		})
	}
	violations := violationsIn(refusal)
	if len(violations) == 0 {
		return false, nil
	}
	// A weaker clue is followed only if no result has a stronger one, as holding those rows may mend it too.
	slices.SortStableFunc(violations, func(a, b report.Result) int { return strings.Compare(a.Focus.Key(), b.Focus.Key()) })
	if p.hold(p.blameNamed(violations)) || p.hold(p.blameFoci(violations)) {
		return true, nil
	}
	if len(violations) > 1 && !p.entangled {
		blames, err := p.blameByHalves(ctx, violations)
		if err != nil || p.hold(blames) {
			return err == nil, err
		}
		p.entangled = true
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
				blames = append(blames, blame{c.pending(anyRow), &cause{reason: "its object is reserved, as " + reserved.Error(), reach: ownReservation}})
			} else if err != nil {
				return err
			}
		}
		return nil
	})
	return blames, err
}

// blameNamed blames the rows that the results point at. Those of one focus node must come together.
func (p *plan) blameNamed(violations []report.Result) (blames []blame) {
	var focus suspect
	for i := range violations {
		if i == 0 || violations[i].Focus != violations[i-1].Focus {
			focus = p.suspectOf(violations[i].Focus)
		}
		blames = append(blames, blame{p.rowsNamedBy(&violations[i], focus), causeOf(violations[i])})
	}
	return blames
}

// blameFoci blames all the changed rows of each focus node. Its results must come together.
func (p *plan) blameFoci(violations []report.Result) (blames []blame) {
	for i, result := range violations {
		if i < mostResults || violations[i-mostResults].Focus != result.Focus {
			blames = append(blames, blame{p.changeOf(result.Focus).pending(anyRow), causeOf(result)})
		}
	}
	return blames
}

// A suspect is the change of a subject, which may be nil, with the pending rows that give it new values.
type suspect struct {
	merge
	// adding is by property and value, and by property and the zero Term.
	adding map[[2]rdf.Term][]rowRef
}

func (p *plan) suspectOf(subject rdf.Term) suspect {
	c := p.changeOf(subject)
	if c == nil {
		return suspect{}
	}
	s := suspect{c.merge(p.output), map[[2]rdf.Term][]rowRef{}}
	for _, ref := range c.pending(anyRow) {
		for q := range p.output.quads(subject, ref.row.quads) {
			if s.before.has(factOf(q)) {
				continue
			}
			for _, key := range [...][2]rdf.Term{{q.P, q.O}, {q.P}} {
				if refs := s.adding[key]; len(refs) == 0 || refs[len(refs)-1] != ref {
					s.adding[key] = append(refs, ref)
				}
			}
		}
	}
	return s
}

// rowsNamedBy returns the changed rows that a result points at: those that give the offending value, or
// else change the property, or else change the object that is the value, or else make the focus node.
func (p *plan) rowsNamedBy(result *report.Result, focus suspect) []rowRef {
	value := p.changeOf(result.Value)
	predicate, inverse := predicateOf(result.Path)
	if inverse {
		return p.rowsLinkingTo(result.Focus, predicate, result.Value)
	}
	if !predicate.IsZero() && focus.changes(fieldOf(predicate)) {
		if rows := focus.adding[[2]rdf.Term{predicate, result.Value}]; rows != nil {
			return rows
		}
		if value == nil {
			return focus.pending(func(r *row) bool { return len(r.facts.in(fieldOf(predicate))) > 0 })
		}
	}
	if rows := value.pending(anyRow); rows != nil {
		return rows
	}
	if focus.change == nil || p.exists(focus.subject) {
		return nil
	}
	return focus.pending(func(r *row) bool { return p.gives(focus.change, r, vocab.RDFType, rdf.Term{}) })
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
	if !from.IsZero() {
		linking := p.suspectOf(from)
		if refs = linking.adding[[2]rdf.Term{predicate, node}]; refs != nil {
			return refs
		}
		return linking.pending(anyRow)
	}
	seen := map[*change]bool{}
	for _, ref := range p.linking(node) {
		if !seen[ref.change] {
			seen[ref.change], refs = true, append(refs, p.suspectOf(ref.subject).adding[[2]rdf.Term{predicate, node}]...)
		}
	}
	target, known := p.data.Lookup(node)
	link, used := p.data.Lookup(predicate)
	if refs != nil || !known || !used {
		return refs
	}
	clear(seen)
	for q := range p.data.Match(graph.Quad{P: link, O: target, G: graph.UnionGraph}) {
		if c := p.changeOf(p.data.Term(q.S)); c != nil && !seen[c] && c.merge(p.output).changes(fieldOf(predicate)) {
			seen[c], refs = true, append(refs, c.pending(anyRow)...)
		}
	}
	return refs
}

// blameByHalves finds at once each change that causes a violation by itself. For each bit of a change's place
// it has two halves judged: those with the bit and those without. Such a violation shows in just one of each
// pair, and so spells the place.
func (p *plan) blameByHalves(ctx context.Context, violations []report.Result) (blames []blame, err error) {
	pending, err := p.allPending(ctx)
	if err != nil {
		return nil, err
	}
	width := bits.Len(uint(len(pending)))
	shows := [2]map[report.Key]int{{}, {}} // the bits at which a violation shows, in each half
	for bit := range width {
		var halves [2][]*change
		for place, c := range pending {
			halves[place>>bit&1] = append(halves[place>>bit&1], c)
		}
		for side, half := range halves {
			refusal, err := p.judge(ctx, half)
			if err != nil {
				return nil, err
			}
			for _, result := range violationsIn(refusal) {
				shows[side][result.Key] |= 1 << bit
			}
		}
	}
	for _, result := range violations {
		if place := shows[1][result.Key]; place^shows[0][result.Key] == 1<<width-1 && place < len(pending) {
			blames = append(blames, blame{pending[place].pending(anyRow), causeOf(result)})
		}
	}
	return blames, nil
}

// judge returns the refusal that some changes would meet, if rows can be held for it, or else the error.
func (p *plan) judge(ctx context.Context, changes []*change) (refusal, err error) {
	outcome := p.send(ctx, changes, true)
	if _, reserved := errors.AsType[*dataset.ReservedError](outcome); reserved || len(violationsIn(outcome)) > 0 {
		return outcome, nil
	}
	return nil, outcome
}

// bisect finds, by dry runs, the change with which those before it are first refused in some way, and holds it.
func (p *plan) bisect(ctx context.Context, why *cause, isRefusal func(error) bool) (held bool, err error) {
	pending, err := p.allPending(ctx)
	if len(pending) == 0 {
		return false, err
	}
	first := sort.Search(len(pending)-1, func(last int) bool {
		refusal, failure := p.judge(ctx, pending[:last+1])
		err = cmp.Or(err, failure)
		return err != nil || isRefusal(refusal)
	})
	return err == nil && p.hold([]blame{{pending[first].pending(anyRow), why}}), err
}
