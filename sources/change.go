package sources

import (
	"iter"
	"slices"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
)

// A row is an entry of one subject, in a comparison of the source with what the dataset last took from it.
// A row that has been updated is thus two: one removed and one added.
type row struct {
	entry
	change rowChange
	// number and quads are unset for a removed row.
	number int32
	quads  []byte
	held   *cause
}

// severalRows is the number of an entry that several rows give.
const severalRows = -1

type rowChange uint8

const (
	unchanged rowChange = iota
	added
	removed
)

// isPending reports whether the row is a change that is not held back.
func (r *row) isPending() bool { return r.change != unchanged && r.held == nil }

// stands reports whether the dataset will have the entry after the sync.
func (r *row) stands() bool {
	return r.change == unchanged || (r.change == added) == (r.held == nil)
}

// A change is a subject whose entries differ from those that the dataset last took.
type change struct {
	subject rdf.Term
	rows    []row // in the order of their entries
	// shared has the facts that other sources give of the subject. They are never removed.
	shared factSet
	// written says that the stored record is staged as the rows stand now, and untidy that it must be
	// replaced even if all of them are held.
	written, untidy bool
	paged           bool // as in its record
}

// compareRows appends the mapped rows, with those marked that are new, and the stored entries that are gone.
func compareRows(rows, mapped []row, stored []entry) []row {
	for len(mapped)+len(stored) > 0 {
		order := len(stored) - len(mapped) // This decides only if one of them is empty.
		if len(mapped) > 0 && len(stored) > 0 {
			order = compareEntries(mapped[0].entry, stored[0])
		}
		switch {
		case order == 0:
			rows, mapped, stored = append(rows, mapped[0]), mapped[1:], stored[1:]
		case order < 0:
			mapped[0].change = added
			rows, mapped = append(rows, mapped[0]), mapped[1:]
		default:
			rows, stored = append(rows, row{entry: stored[0], change: removed}), stored[1:]
		}
	}
	return rows
}

func (c *change) isPending() bool { return c.hasRow((*row).isPending) }

func pendingOf(changes []*change) []*change {
	return slices.DeleteFunc(slices.Clone(changes), func(c *change) bool { return !c.isPending() })
}

func (c *change) hasRow(wanted func(*row) bool) bool {
	for i := range c.rows {
		if wanted(&c.rows[i]) {
			return true
		}
	}
	return false
}

func wasTaken(r *row) bool { return r.change != added }

// encode returns the entries of some of the rows, for a record.
func encode(record []byte, rows []row, wanted func(*row) bool) []byte {
	for i := range rows {
		if wanted(&rows[i]) {
			record = rows[i].appendTo(record)
		}
	}
	return record
}

// facts returns those of some of the rows. The caller must not change them.
func (c *change) facts(wanted func(*row) bool) factSet {
	var facts factSet
	sets := 0
	for i := range c.rows {
		if !wanted(&c.rows[i]) {
			continue
		}
		if sets++; sets == 1 {
			facts = slices.Clip(c.rows[i].facts)
		} else {
			facts = append(facts, c.rows[i].facts...)
		}
	}
	if sets > 1 {
		return setOf(facts)
	}
	return facts
}

// A merge is how a change meets the dataset. Each field that the source has changed takes the source's
// values, and every other field stays as it is, edited or not.
type merge struct {
	*change
	output        *output
	before, after factSet
}

func (c *change) merge(o *output) merge {
	return merge{c, o, c.facts(wasTaken), c.facts((*row).stands)}
}

func (m merge) changes(field uint64) bool {
	return !slices.Equal(m.before.in(field), m.after.in(field))
}

// wanted yields the source's quads in the fields that change, some more than once.
func (m merge) wanted(yield func(rdf.Quad) bool) {
	for i := range m.rows {
		if !m.rows[i].stands() {
			continue
		}
		for q := range m.output.quads(m.subject, m.rows[i].quads) {
			if (len(m.before) == 0 || m.changes(factOf(q).field)) && !yield(q) {
				return
			}
		}
	}
}

// present yields the dataset's quads in the fields that change. Of a named graph it has only those that the
// source gave or that are where it puts the field, so a copy in another graph is left alone.
func (m merge) present(data *graph.Snapshot) iter.Seq2[rdf.Quad, fact] {
	return func(yield func(rdf.Quad, fact) bool) {
		var graphs map[[2]rdf.Term]bool
		isOwn := func(q rdf.Quad, f fact) bool {
			if graphs == nil {
				graphs = m.graphs(data)
			}
			return graphs[[2]rdf.Term{q.G, q.P}] || len(m.after.in(f.field)) == 0 && graphs[[2]rdf.Term{q.G}]
		}
		for q := range statementsOf(data, m.subject) {
			f := factOf(q)
			if m.changes(f.field) && (q.G.IsZero() || m.before.has(f) || isOwn(q, f)) && !yield(q, f) {
				return
			}
		}
	}
}

// graphs returns each graph with the properties that the source now puts there. It also has, with the zero Term,
// those in which the source has described the subject: nothing else tells where a field was that it has emptied.
func (m merge) graphs(data *graph.Snapshot) map[[2]rdf.Term]bool {
	graphs := map[[2]rdf.Term]bool{}
	for q := range m.wanted {
		graphs[[2]rdf.Term{q.G, q.P}] = true
	}
	for q := range statementsOf(data, m.subject) {
		if m.before.has(factOf(q)) {
			graphs[[2]rdf.Term{q.G}] = true
		}
	}
	return graphs
}

// statementsOf yields the quads about a node, without those that the dataset keeps for itself.
func statementsOf(data *graph.Snapshot, node rdf.Term) iter.Seq[rdf.Quad] {
	return func(yield func(rdf.Quad) bool) {
		subject, known := data.Lookup(node)
		if !known {
			return
		}
		for _, scope := range [...]graph.ID{graph.DefaultGraph, graph.AnyNamedGraph} {
			for stored := range data.Match(graph.Quad{S: subject, G: scope}) {
				if q := data.Decode(stored); !dataset.Protected(q.G) && !yield(q) {
					return
				}
			}
		}
	}
}

// unwanted reports whether a fact of a field that changes must go.
func (m merge) unwanted(f fact) bool { return !m.after.has(f) && !m.shared.has(f) }

// conflicts returns the fields that change, and in which the dataset has neither what the source gave nor
// what it gives now. So the echo of an edit that was also made in the source is no conflict.
func (m merge) conflicts(present factSet) (fields []uint64) {
	own := func(facts factSet, field uint64) factSet {
		if len(m.shared) == 0 {
			return facts.in(field)
		}
		return slices.DeleteFunc(slices.Clone(facts.in(field)), m.shared.has)
	}
	for _, f := range slices.CompactFunc(setOf(slices.Concat(m.before, present)), func(a, b fact) bool { return a.field == b.field }) {
		now := own(present, f.field)
		if m.changes(f.field) && !slices.Equal(now, own(m.before, f.field)) && !slices.Equal(now, own(m.after, f.field)) {
			fields = append(fields, f.field)
		}
	}
	return fields
}
