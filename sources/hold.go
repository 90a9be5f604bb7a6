package sources

import (
	"cmp"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/validation/report"
	"github.com/onticdb/ontic/wire"
)

// A cause says why rows are held back.
type cause struct {
	reason  string
	results []report.Result
	// unlisted is set if the status has the row already, as an unreadable one.
	unlisted bool
}

// A rowRef is a row with the change that it belongs to.
type rowRef struct {
	*change
	row *row
}

// relatedRows finds the added rows that cannot come in without another.
type relatedRows struct {
	// linking is by the node that a row links to, and siblings by the source's row that gave them.
	linking  map[rdf.Term][]rowRef
	siblings map[rowID][]rowRef
}

func (p *plan) relatedRows() *relatedRows {
	if p.related != nil {
		return p.related
	}
	p.related = &relatedRows{map[rdf.Term][]rowRef{}, map[rowID][]rowRef{}}
	for _, c := range p.changes {
		for _, ref := range c.pending(func(r *row) bool { return r.change == added }) {
			if id := (rowID{int32(ref.row.table), ref.row.number}); id.number != severalRows {
				p.related.siblings[id] = append(p.related.siblings[id], ref)
			}
			for q := range p.output.quads(c.subject, ref.row.quads) {
				if q.O.IsResource() && q.P != vocab.RDFType {
					p.related.linking[q.O] = append(p.related.linking[q.O], ref)
				}
			}
		}
	}
	return p.related
}

// pending returns some of the changed rows that are not held back. A nil change has none.
func (c *change) pending(wanted func(*row) bool) (refs []rowRef) {
	for i := 0; c != nil && i < len(c.rows); i++ {
		if r := &c.rows[i]; r.isPending() && wanted(r) {
			refs = append(refs, rowRef{c, r})
		}
	}
	return refs
}

func anyRow(*row) bool { return true }

// A blame is some rows, with why they must wait.
type blame struct {
	rows []rowRef
	*cause
}

// hold holds rows back, with all that depends on them. It reports whether any of them was pending.
func (p *plan) hold(blames []blame) (progress bool) {
	if len(blames) > 0 {
		p.relatedRows()
	}
	// The rows that are to blame come first in the queue, so that each keeps its own cause.
	for ; len(blames) > 0; blames = blames[1:] {
		b := blames[0]
		var touched []*change
		for _, ref := range b.rows {
			const mostResults = 5
			if own := ref.row.held; own != nil && own != b.cause && own.results != nil && len(own.results) < mostResults {
				own.results = append(own.results, b.results...)
			}
			if !ref.row.isPending() {
				continue
			}
			ref.row.held, ref.written, progress = b.cause, false, true
			if !slices.Contains(touched[max(len(touched)-1, 0):], ref.change) {
				touched = append(touched, ref.change)
			}
			if siblings := p.related.siblings[rowID{int32(ref.row.table), ref.row.number}]; ref.row.change == added && len(siblings) > 1 {
				blames = append(blames, blame{siblings, p.waitsFor("comes from the same row as", ref.subject)})
			}
		}
		for _, c := range touched {
			blames = append(blames, p.dependents(c)...)
		}
	}
	return progress
}

func (p *plan) waitsFor(relation string, subject rdf.Term) *cause {
	return &cause{reason: "it " + relation + " " + p.governance.Types.ID(subject) + ", which is held back"}
}

// dependents returns what must wait along with the rows of a subject that are held back.
func (p *plan) dependents(c *change) (blames []blame) {
	c.keepUpdatesWhole()
	switch {
	case c.hasRow(wasTaken):
		if c.hasRow(func(r *row) bool { return r.change == removed && r.held != nil }) {
			return []blame{{p.deletionsLinkedFrom(c), p.waitsFor("is linked from", c.subject)}}
		}
	case p.exists(c.subject):
	case !c.hasRow((*row).stands) || p.isTypedBy(c, anyRow) && !p.isTypedBy(c, (*row).stands):
		// The object would be missing, so nothing may describe it or link to it.
		blames = []blame{{c.pending(anyRow), p.waitsFor("describes", c.subject)}, {p.related.linking[c.subject], p.waitsFor("links to", c.subject)}}
		delete(p.related.linking, c.subject)
	}
	return blames
}

// keepUpdatesWhole holds the other half of each update. Rows have no keys here, so where a subject has
// several in one table, its old ones stay only if none of the new ones comes in, and the other way round.
func (c *change) keepUpdatesWhole() {
	for from, to := 0, 0; from < len(c.rows); from = to {
		var pending [3]int
		var held [3]*cause
		for ; to < len(c.rows) && c.rows[to].table == c.rows[from].table; to++ {
			if r := &c.rows[to]; r.isPending() {
				pending[r.change]++
			} else if r.held != nil {
				held[r.change] = r.held
			}
		}
		for i := from; i < to; i++ {
			if r := &c.rows[i]; r.isPending() && pending[added+removed-r.change] == 0 {
				r.held = held[added+removed-r.change]
			}
		}
	}
}

func (p *plan) exists(node rdf.Term) bool {
	id, known := p.data.Lookup(node)
	return known && p.data.Has(graph.Quad{S: id, G: graph.UnionGraph})
}

func (p *plan) isTypedBy(c *change, wanted func(*row) bool) bool {
	return c.hasRow(func(r *row) bool { return wanted(r) && p.gives(c, r, vocab.RDFType, rdf.Term{}) })
}

// gives reports whether a mapped row has a property with a value, or with the zero Term with any.
func (p *plan) gives(c *change, r *row, predicate, value rdf.Term) bool {
	for q := range p.output.quads(c.subject, r.quads) {
		if q.P == predicate && (value.IsZero() || q.O == value) {
			return true
		}
	}
	return false
}

// deletionsLinkedFrom returns the rows of the objects that would go although a subject keeps its links to them.
func (p *plan) deletionsLinkedFrom(c *change) (refs []rowRef) {
	kept := c.facts((*row).stands)
	for q := range statementsOf(p.data, c.subject) {
		if !p.output.has(q.O) && kept.has(factOf(q)) {
			refs = append(refs, p.changeOf(q.O).pending(anyRow)...)
		}
	}
	return refs
}

// holdForUnreadable keeps a row with an error in its data from being taken for a deleted one. If not even
// its subject is known, no row of its table counts as deleted.
func (p *plan) holdForUnreadable() {
	var blames []blame
	doubtful := map[int]bool{}
	for _, bad := range p.output.unreadable {
		doubtful[bad.table] = doubtful[bad.table] || len(bad.subjects) == 0
		for _, subject := range bad.subjects {
			rows := p.changeOf(subject).pending(func(r *row) bool { return r.change == removed && r.table == bad.table })
			blames = append(blames, blame{rows, &cause{reason: bad.reason, unlisted: true}})
			if rows == nil && !p.output.has(subject) && !p.exists(subject) {
				blames = append(blames, blame{p.relatedRows().linking[subject], p.waitsFor("links to", subject)})
			}
		}
	}
	why := &cause{reason: "it may be the row of its table that cannot be read"}
	for i := 0; len(doubtful) > 0 && i < len(p.changes); i++ {
		c := p.changes[i]
		isDeleted := func(r *row) bool {
			return doubtful[r.table] && !c.hasRow(func(other *row) bool { return other.change == added && other.table == r.table })
		}
		blames = append(blames, blame{c.pending(isDeleted), why})
	}
	p.hold(blames)
}

// listHeld returns the first of the rows that are held back, those that are to blame before the rest, and
// the number of all.
func (p *plan) listHeld() (list []wire.HeldRow, count int) {
	var dependent []wire.HeldRow
	note := func(into *[]wire.HeldRow, subject rdf.Term, table int, deleted bool, why *cause) {
		if count++; len(*into) == maxListed {
			return
		}
		held := wire.HeldRow{Table: p.next.Tables[table].Name, Deleted: deleted, Reason: why.reason}
		if why.results != nil {
			held.Report = report.New(why.results, 1, p.governance.Prefixes)
		}
		if !subject.IsZero() {
			held.Object = p.governance.Types.ID(subject)
		}
		*into = append(*into, held)
	}
	for _, bad := range p.output.unreadable {
		note(&list, cmp.Or(bad.subjects...), bad.table, false, &cause{reason: bad.reason})
	}
	for _, c := range p.changes {
		if !c.hasRow(func(r *row) bool { return r.held != nil }) {
			continue
		}
		updated := map[int]bool{}
		for _, kind := range [...]rowChange{added, removed} {
			for i := range c.rows {
				r := &c.rows[i]
				if r.change != kind || r.held == nil || r.held.unlisted || kind == removed && updated[r.table] {
					continue
				}
				updated[r.table] = kind == added
				if r.held.results != nil {
					note(&list, c.subject, r.table, kind == removed, r.held)
				} else {
					note(&dependent, c.subject, r.table, kind == removed, r.held)
				}
			}
		}
	}
	list = append(list, dependent...)
	return list[:min(len(list), maxListed)], count
}
