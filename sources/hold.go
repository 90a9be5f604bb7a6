package sources

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/validation/report"
)

// mostResults is how many validation results a row is held with.
const mostResults = 5

// A cause says why rows are held back.
type cause struct {
	reason  string
	results []report.Result
	// unlisted is set if the status has the row already, as an unreadable one or under a new mapping.
	unlisted bool
	// awaited are the subjects whose rows are held too, and must come first. The zero Term stands for the rows
	// that have no subject.
	awaited []rdf.Term
	reach   reach
}

// A reach says what can end a cause, beside a change to the rows that it holds and the nodes that it names.
type reach uint8

const (
	nothingElse reach = iota
	anyData
	// A reservation ends without a change to the data. It is that of the row's own object, or another.
	anyReservation
	ownReservation
)

// A rowRef is a row with the change that it belongs to.
type rowRef struct {
	*change
	row *row
}

// relatedRows finds the added rows that cannot come in without another.
type relatedRows struct {
	// linking is by the node that a row links to, and siblings by the source's row that gave them.
	linking  map[rdf.Term][]rowRef
	siblings map[int32][]rowRef
}

func (p *plan) relatedRows() *relatedRows {
	if p.related == nil {
		p.related = &relatedRows{map[rdf.Term][]rowRef{}, map[int32][]rowRef{}}
		for _, c := range p.changes {
			p.related.add(p.output, c)
		}
	}
	return p.related
}

func (r *relatedRows) add(o *output, c *change) {
	for _, ref := range c.pending(isAdded) {
		if number := ref.row.number; number != severalRows {
			r.siblings[number] = append(r.siblings[number], ref)
		}
		for q := range o.quads(c.subject, ref.row.quads) {
			if isLink(q) {
				r.linking[q.O] = append(r.linking[q.O], ref)
			}
		}
	}
}

func isLink(q rdf.Quad) bool { return q.O.IsResource() && q.P != vocab.RDFType }

// linking returns the added rows that link to a node.
func (p *plan) linking(node rdf.Term) []rowRef {
	p.compareLinking(node)
	return p.relatedRows().linking[node]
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

func isAdded(r *row) bool { return r.change == added }

func isHeld(r *row) bool { return r.held != nil }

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
	// The rows that are to blame come first, so that each keeps its own cause. Each wave then has what depends
	// on the last, and looks at a subject once, however many of its rows were held.
	for len(blames) > 0 {
		var next []blame
		var touched []*change
		seen := map[*change]bool{}
		for _, b := range blames {
			for _, ref := range b.rows {
				if own := ref.row.held; own != nil && own != b.cause && own.results != nil && len(own.results) < mostResults {
					own.results = append(own.results, b.results...)
				}
				if !ref.row.isPending() {
					continue
				}
				ref.row.held, ref.written, progress = b.cause, false, true
				if !seen[ref.change] {
					seen[ref.change], touched = true, append(touched, ref.change)
				}
				p.compareSiblings(ref.row)
				if siblings := p.related.siblings[ref.row.number]; ref.row.change == added && len(siblings) > 1 {
					next = append(next, blame{siblings, p.waitsFor("comes from the same row as", ref.subject)})
					delete(p.related.siblings, ref.row.number)
				}
			}
		}
		for _, c := range touched {
			next = append(next, p.dependents(c)...)
		}
		blames = next
	}
	return progress
}

func (p *plan) waitsFor(relation string, subject rdf.Term) *cause {
	return &cause{reason: "it " + relation + " " + p.idOf(subject) + ", which is held back", awaited: []rdf.Term{subject.Clone()}}
}

// idOf returns an object's ID, or the start of one that is too long to come in.
func (p *plan) idOf(subject rdf.Term) string {
	id := p.governance.Types.ID(subject)
	if len(subject.Key()) > maxSubjectBytes {
		return rdf.Excerpt(id)
	}
	return id
}

// dependents returns what must wait along with the rows of a subject that are held back.
func (p *plan) dependents(c *change) (blames []blame) {
	c.keepUpdatesWhole()
	p.keepRemapped(c)
	switch {
	case c.hasRow(wasTaken):
		if c.hasRow(func(r *row) bool { return r.change == removed && r.held != nil }) {
			return []blame{{p.deletionsLinkedFrom(c), p.waitsFor("is linked from", c.subject)}}
		}
	case p.exists(c.subject):
	case !c.hasRow((*row).stands) || p.isTypedBy(c, anyRow) && !p.isTypedBy(c, (*row).stands):
		// The object would be missing, so nothing may describe it or link to it.
		blames = []blame{{c.pending(anyRow), p.waitsFor("describes", c.subject)}, p.blameLinksTo(c.subject)}
	}
	return blames
}

// blameLinksTo blames the rows that link to an object which would be missing.
func (p *plan) blameLinksTo(subject rdf.Term) blame {
	rows := p.linking(subject)
	delete(p.related.linking, subject)
	p.missing[subject] = true
	return blame{rows, p.waitsFor("links to", subject)}
}

// keepUpdatesWhole holds the other half of each update. Rows have no keys here, so where a subject has
// several in one table, its old ones stay only if none of the new ones comes in, and the other way round.
// If some of them are unchanged, two halves must also share a fact that those lack. Otherwise one bad row of
// a join table would keep all the subject's others from being deleted.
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
		for _, kind := range [...]rowChange{added, removed} {
			other, table := added+removed-kind, change{rows: c.rows[from:to]}
			if pending[kind] == 0 || pending[other] > 0 || held[other] == nil {
				continue
			}
			lasting := table.facts(func(r *row) bool { return r.change == unchanged })
			waiting := table.facts(func(r *row) bool { return r.change == other })
			isShared := func(f fact) bool { return waiting.has(f) && !lasting.has(f) }
			for _, ref := range table.pending(func(r *row) bool { return len(lasting) == 0 || slices.ContainsFunc(r.facts, isShared) }) {
				ref.row.held = held[other]
			}
		}
	}
}

// keepRemapped holds the rows of tables that a new mapping no longer reads, if they have a field of a new row
// that is held. A mistake in a mapping thus deletes no object, nor its edits.
func (p *plan) keepRemapped(c *change) {
	old := c.pending(p.isRemapped)
	if old == nil {
		return
	}
	waiting := c.facts(func(r *row) bool { return r.change == added && r.held != nil })
	for _, ref := range old {
		if slices.ContainsFunc(ref.row.facts, func(f fact) bool { return len(waiting.in(f.field)) > 0 }) {
			ref.row.held = &cause{unlisted: true}
		}
	}
}

func (p *plan) isRemapped(r *row) bool { return p.next.Tables[r.table].Rows < 0 }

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
	type subjectInTable struct {
		subject rdf.Term
		table   int
	}
	var blames []blame
	doubtful, seen := p.backlog.doubtfulTables(), map[subjectInTable]bool{}
	for _, bad := range p.output.unreadable {
		if len(bad.subjects) == 0 {
			doubtful[bad.table] = true
		}
		for _, subject := range bad.subjects {
			if seen[subjectInTable{subject, bad.table}] {
				continue
			}
			seen[subjectInTable{subject, bad.table}] = true
			rows := p.changeOf(subject).pending(func(r *row) bool { return r.change == removed && (r.table == bad.table || p.isRemapped(r)) })
			blames = append(blames, blame{rows, &cause{reason: bad.reason, unlisted: true}})
			if rows == nil && !p.output.has(subject) && !p.exists(subject) {
				blames = append(blames, p.blameLinksTo(subject))
			}
		}
	}
	why := &cause{reason: "it may be the row of its table that cannot be read", awaited: []rdf.Term{{}}}
	for i := 0; len(doubtful) > 0 && i < len(p.changes); i++ {
		c, updated := p.changes[i], map[int]bool{}
		for _, r := range c.rows {
			updated[r.table] = updated[r.table] || r.change == added
		}
		blames = append(blames, blame{c.pending(func(r *row) bool {
			return doubtful[r.table] && !updated[r.table] || p.isRemapped(r) && !p.output.has(c.subject)
		}), why})
	}
	p.hold(blames)
}
