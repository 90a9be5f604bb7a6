package sources

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/btree"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/validation/report"
	"github.com/onticdb/ontic/wire"
)

// A backlog is the rows of a source that are held back, by subject. It lets a sync of a few subjects leave the
// others untried: it tells which of them depend on the few, and which keep some of the few from coming in.
// Rows that have no subject are under the zero Term.
type backlog struct {
	subjects map[rdf.Term]*heldSubject
	// waiting has the subjects that wait for each node, and reaching those with each reach.
	waiting  map[rdf.Term]subjectSet
	reaching [ownReservation + 1]subjectSet
	// rows are in the order of the status, and listed are the first of them as it has them, or nil if that is not known.
	rows   btree.Map[string, *heldRow]
	listed []*heldRow
	// keeping counts the subjects that keep facts.
	keeping int
}

type subjectSet = map[rdf.Term]bool

type heldSubject struct {
	keys    []string // in rows
	awaited []rdf.Term
	// isMissing says that the object does not exist without its rows. kept has its facts, if it keeps some that
	// the source has ceased to give. doubtful has the tables of the rows without a subject.
	isMissing bool
	kept      factSet
	doubtful  map[int]bool
}

type heldRow struct {
	subject rdf.Term
	table   int
	deleted bool
	*cause
}

// The status lists the rows that are to blame before the rest.
const (
	unreadableRank = iota
	violatingRank
	dependentRank
)

func newBacklog() *backlog {
	b := &backlog{subjects: map[rdf.Term]*heldSubject{}, waiting: map[rdf.Term]subjectSet{}}
	for i := range b.reaching {
		b.reaching[i] = subjectSet{}
	}
	return b
}

// bytes estimates the backlog's memory.
func (b *backlog) bytes() int64 {
	const subjectBytes, rowBytes = 500, 700
	return int64(len(b.subjects)*subjectBytes + b.rows.Len()*rowBytes)
}

// withDependents adds to some subjects all that wait for them.
func (b *backlog) withDependents(subjects subjectSet) {
	if len(b.subjects) == 0 {
		return
	}
	for queue := slices.Collect(maps.Keys(subjects)); len(queue) > 0; queue = queue[1:] {
		for dependent := range b.waiting[queue[0]] {
			if !subjects[dependent] {
				subjects[dependent], queue = true, append(queue, dependent)
			}
		}
	}
}

func (b *backlog) forget(subject rdf.Term) {
	held := b.subjects[subject]
	if held == nil {
		return
	}
	for _, key := range held.keys {
		b.rows.Delete(key)
	}
	for _, node := range held.awaited {
		if delete(b.waiting[node], subject); len(b.waiting[node]) == 0 {
			delete(b.waiting, node)
		}
	}
	for _, subjects := range b.reaching {
		delete(subjects, subject)
	}
	if held.kept != nil {
		b.keeping--
	}
	delete(b.subjects, subject)
}

// note enters what a plan holds back, in place of what it held before.
func (b *backlog) note(p *plan) {
	held := slices.DeleteFunc(slices.Clone(p.changes), func(c *change) bool { return !c.hasRow(isHeld) })
	for _, c := range held {
		b.forget(c.subject)
	}
	for _, bad := range p.output.unreadable {
		b.forget(cmp.Or(bad.subjects...))
	}
	for _, bad := range p.output.unreadable {
		b.noteUnreadable(bad)
	}
	sameRow := map[int32]rdf.Term{}
	for _, c := range held {
		b.noteChange(c, sameRow)
	}
	for subject := range p.missing {
		b.entryOf(subject).isMissing = true
	}
}

func (b *backlog) noteUnreadable(bad unreadableRow) {
	first := cmp.Or(bad.subjects...)
	b.list(unreadableRank, &heldRow{subject: first, table: bad.table, cause: &cause{reason: bad.reason}})
	if held := b.entryOf(first); first.IsZero() {
		if held.doubtful == nil {
			held.doubtful = map[int]bool{}
		}
		held.doubtful[bad.table] = true
	}
	for _, subject := range bad.subjects {
		b.join(first, subject)
	}
}

// noteChange keeps in sameRow the first subject of each added row that is held.
func (b *backlog) noteChange(c *change, sameRow map[int32]rdf.Term) {
	subject, updated := c.subject.Clone(), map[int]bool{}
	held := b.entryOf(subject)
	for _, kind := range [...]rowChange{added, removed} {
		for i := range c.rows {
			r := &c.rows[i]
			if r.change != kind || r.held == nil {
				continue
			}
			b.noteCause(subject, r.held)
			if kind == added && r.number != severalRows {
				sameRow[r.number] = cmp.Or(sameRow[r.number], subject)
				b.join(sameRow[r.number], subject)
			} else if kind == removed && held.kept == nil {
				held.kept = slices.Clone(c.facts((*row).stands))
				b.keeping++
			}
			if r.held.unlisted || kind == removed && updated[r.table] {
				continue
			}
			rank := dependentRank
			if r.held.results != nil {
				rank = violatingRank
			}
			updated[r.table] = kind == added
			b.list(rank, &heldRow{subject, r.table, kind == removed, r.held})
		}
	}
}

func (b *backlog) noteCause(subject rdf.Term, why *cause) {
	if why.reach != nothingElse {
		b.reaching[why.reach][subject] = true
	}
	for _, node := range why.awaited {
		b.await(subject, node)
	}
	for i := range why.results {
		result := &why.results[i]
		b.await(subject, result.Focus)
		if result.Value.IsResource() {
			b.await(subject, result.Value)
		}
		if !isAboutItsOwnNodes(result) {
			b.reaching[anyData][subject] = true
		}
	}
}

// isAboutItsOwnNodes reports whether a result follows from what is said of its focus node and its value.
func isAboutItsOwnNodes(result *report.Result) bool {
	predicate, inverse := predicateOf(result.Path)
	name, isCore := strings.CutPrefix(strings.TrimSuffix(result.Component.Value(), "ConstraintComponent"), vocab.SH)
	readsMore := slices.Contains([]string{"SPARQL", "Node", "Not", "And", "Or", "Xone", "QualifiedMinCount", "QualifiedMaxCount"}, name)
	return isCore && !readsMore && (result.Path == nil || !predicate.IsZero() && !inverse)
}

func (b *backlog) entryOf(subject rdf.Term) *heldSubject {
	held := b.subjects[subject]
	if held == nil {
		held = new(heldSubject)
		b.subjects[subject.Clone()] = held
	}
	return held
}

func (b *backlog) list(rank int, r *heldRow) {
	held := b.entryOf(r.subject)
	key := fmt.Sprintf("%d%s\x00%08x", rank, r.subject.Key(), len(held.keys))
	held.keys = append(held.keys, key)
	b.rows.Set(key, r)
}

// await has a subject tried again whenever a node is.
func (b *backlog) await(subject, node rdf.Term) {
	if subject == node || b.waiting[node][subject] {
		return
	}
	if b.waiting[node] == nil {
		b.waiting[node] = subjectSet{}
	}
	held := b.entryOf(subject)
	b.waiting[node][subject], held.awaited = true, append(held.awaited, node)
}

// join has two subjects tried only together.
func (b *backlog) join(one, other rdf.Term) {
	b.await(one, other)
	b.await(other, one)
}

func (b *backlog) doubtfulTables() map[int]bool {
	tables := map[int]bool{}
	if held := b.subjects[rdf.Term{}]; held != nil {
		maps.Copy(tables, held.doubtful)
	}
	return tables
}

// firstRows returns those that the status lists, and never nil.
func (b *backlog) firstRows() []*heldRow {
	rows := make([]*heldRow, 0, min(b.rows.Len(), maxListed))
	b.rows.Scan(func(_ string, r *heldRow) bool {
		rows = append(rows, r)
		return len(rows) < maxListed
	})
	return rows
}

func (b *backlog) isListed() bool { return b.listed != nil && slices.Equal(b.listed, b.firstRows()) }

func (p *plan) describe(r *heldRow) wire.HeldRow {
	held := wire.HeldRow{Table: p.next.Tables[r.table].Name, Deleted: r.deleted, Reserved: r.reach == ownReservation, Reason: r.reason}
	if r.results != nil {
		held.Report = report.New(r.results, 1, p.governance.Prefixes)
	}
	if !r.subject.IsZero() {
		held.Object = p.idOf(r.subject)
	}
	return held
}

// holdForBacklog holds the rows that [plan.dependents] would, if the plan tried the backlog's subjects too.
func (p *plan) holdForBacklog() {
	if len(p.backlog.subjects) == 0 {
		return
	}
	var blames []blame
	for _, c := range p.changes {
		for _, ref := range c.pending(isAdded) {
			for q := range p.output.quads(c.subject, ref.row.quads) {
				if held := p.backlog.subjects[q.O]; held != nil && held.isMissing && isLink(q) && !p.exists(q.O) {
					blames = append(blames, blame{[]rowRef{ref}, p.waitsFor("links to", q.O)})
				}
			}
		}
		if p.backlog.keeping > 0 && !p.output.has(c.subject) {
			if from := p.keeperOf(c.subject); !from.IsZero() {
				blames = append(blames, blame{c.pending(anyRow), p.waitsFor("is linked from", from)})
			}
		}
	}
	p.hold(blames)
}

// keeperOf returns a subject of the backlog that keeps a link to a node, or the zero Term.
func (p *plan) keeperOf(node rdf.Term) rdf.Term {
	object, known := p.data.Lookup(node)
	if !known {
		return rdf.Term{}
	}
	for _, scope := range [...]graph.ID{graph.DefaultGraph, graph.AnyNamedGraph} {
		for stored := range p.data.Match(graph.Quad{O: object, G: scope}) {
			q := p.data.Decode(stored)
			if held := p.backlog.subjects[q.S]; held != nil && held.kept.has(factOf(q)) {
				return q.S
			}
		}
	}
	return rdf.Term{}
}
