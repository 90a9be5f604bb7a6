package sources

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/rdf"
)

// An echo is a field as a write-back has left it, in the dataset and so presumably in the source. A sync takes it
// for what the source last gave. Comparing with the value before would not do, as a sync may never see the
// write: it would take the source's next value for a conflict, and miss a return to the old one altogether.
type echo struct {
	field uint64
	facts factSet
	// made is a time at which the source had committed the write.
	made time.Time

	subject rdf.Term
	key     string
	record  []byte
}

func (k keys) echoes() string { return string(k) + "echo/" }

// lastEcho is the key of a record that every write-back changes.
func (k keys) lastEcho() string { return string(k) + "last-echo" }

const fieldDigits = 16

func (k keys) echo(subject rdf.Term, field uint64) string {
	return fmt.Sprintf("%s%0*x%s", k.echoes(), fieldDigits, field, subject.Key())
}

// Wrote implements [actions.Sources].
func (*Gateway) Wrote(tx *dataset.Tx, source string, change *dataset.Draft) {
	tx.Put(keysOf(source).lastEcho(), []byte(rand.Text()))
	fields := map[rdf.Term][]uint64{}
	for _, q := range slices.Concat(change.Removed, change.Added) {
		fields[q.S] = append(fields[q.S], factOf(q).field)
	}
	for subject, changed := range fields {
		if len(subject.Key()) > maxSubjectBytes {
			continue
		}
		var facts []fact
		for q := range statementsOf(change.Snapshot(), subject) {
			facts = append(facts, factOf(q))
		}
		all := setOf(facts)
		slices.Sort(changed)
		for _, field := range slices.Compact(changed) {
			record := entry{facts: all.in(field)}.appendTo(binary.AppendVarint(nil, tx.Time().UnixMicro()))
			tx.Put(keysOf(source).echo(subject, field), record)
		}
	}
}

func decodeEcho(record []byte) (made time.Time, _ factSet) {
	micros, n := binary.Varint(record)
	return time.UnixMicro(micros), factsIn(record[n:])
}

// isEcho reports whether a field has what a write-back left there, which may be after the sync has compared it.
func (p *plan) isEcho(tx *dataset.Tx, subject rdf.Term, field uint64, present factSet) bool {
	record, _ := tx.Get(p.keys.echo(subject, field)) // dropEchoes reports a record that cannot be read.
	_, written := decodeEcho(record)
	return record != nil && slices.Equal(written, present.in(field))
}

// echoes are those that no sync has taken yet. Only a sync deletes any, so they are read anew only after a write-back.
type echoes struct {
	of   map[rdf.Term][]echo
	last []byte
}

func (e *echoes) refresh(tx *dataset.Tx, k keys) error {
	last, err := tx.Get(k.lastEcho())
	if err != nil || bytes.Equal(last, e.last) {
		return err
	}
	all := map[rdf.Term][]echo{}
	err = tx.Scan(k.echoes(), func(key string, record []byte) error {
		name := strings.TrimPrefix(key, k.echoes())
		field, err := strconv.ParseUint(name[:fieldDigits], 16, 64)
		subject := rdf.FromKey(name[fieldDigits:])
		made, facts := decodeEcho(record)
		all[subject] = append(all[subject], echo{field, facts, made, subject, key, bytes.Clone(record)})
		return err
	})
	if err == nil {
		e.of, e.last = all, last
	}
	return err
}

// forget leaves out those whose deletion has been committed.
func (e *echoes) forget(dropped []echo) {
	for _, gone := range dropped {
		e.of[gone.subject] = slices.DeleteFunc(e.of[gone.subject], func(other echo) bool { return other.key == gone.key })
		if len(e.of[gone.subject]) == 0 {
			delete(e.of, gone.subject)
		}
	}
}

// loadEchoes reads them for a comparison of some subjects, or with nil of all.
func (p *plan) loadEchoes(tx *dataset.Tx, among subjectSet) error {
	err := p.echoes.refresh(tx, p.keys)
	p.taken = map[string][]byte{}
	for subject, list := range p.echoes.of {
		for _, e := range list {
			// A subject that the source does not know is never compared.
			if p.hasRead(e) && (among == nil || among[subject]) {
				p.taken[e.key] = e.record
			}
		}
	}
	return err
}

// hasRead reports whether the sync has read the source after an echo's write.
func (p *plan) hasRead(e echo) bool { return p.next.SyncedAt.After(e.made) }

// A tableField is a field that the rows of one table give, unless its column is null.
type tableField struct {
	table int
	field uint64
}

func (s *session) tableFields() map[tableField]bool {
	fields := map[tableField]bool{}
	for _, triplesMap := range s.mapping.TriplesMaps {
		for _, property := range triplesMap.Properties {
			for _, predicate := range property.Predicates {
				fields[tableField{s.tables[triplesMap.Source], fieldOf(predicate.Constant)}] = true
			}
		}
	}
	return fields
}

// withEchoes returns a subject's record with its echoes in it. An echo waits while the rows were read before it
// and show no change in its field: they may be older than the write.
func (p *plan) withEchoes(subject rdf.Term, record subjectRecord, mapped []row) subjectRecord {
	stored, isChanged := decodeEntries(record.entries(&p.stored)), false
	given := make([]entry, len(mapped))
	for i := range mapped {
		given[i] = mapped[i].entry
	}
	for _, e := range p.echoes.of[subject] {
		if !p.hasRead(e) && slices.Equal(e.fieldIn(stored), e.fieldIn(given)) {
			continue
		}
		p.taken[e.key] = e.record
		all := slices.Concat(stored, given)
		place := slices.IndexFunc(all, func(en entry) bool { return len(en.facts.in(e.field)) > 0 })
		if place < 0 {
			place = slices.IndexFunc(all, func(en entry) bool { return p.tableFields[tableField{en.table, e.field}] })
		}
		if place >= 0 { // Any other field is not the source's, and its edit stands.
			stored, isChanged = e.putIn(stored, all[place].table), true
		}
	}
	if !isChanged {
		return record
	}
	slices.SortFunc(stored, compareEntries)
	var entries []byte
	for _, en := range slices.CompactFunc(stored, func(a, b entry) bool { return compareEntries(a, b) == 0 }) {
		if len(en.facts) > 0 {
			entries = en.appendTo(entries)
		}
	}
	// This form is untidy, so it is stored even if the rows agree with it.
	return subjectRecord{from: p.stored.Commits + 1, old: entries, paged: record.paged}
}

func (e echo) fieldIn(entries []entry) factSet {
	var facts []fact
	for _, en := range entries {
		facts = append(facts, en.facts.in(e.field)...)
	}
	return setOf(facts)
}

// putIn makes some entries say what the echo does. New values go to one of a table.
func (e echo) putIn(entries []entry, table int) []entry {
	had := e.fieldIn(entries)
	for i := range entries {
		entries[i].facts = slices.DeleteFunc(entries[i].facts, func(f fact) bool { return f.field == e.field && !e.facts.has(f) })
	}
	place := slices.IndexFunc(entries, func(en entry) bool { return en.table == table })
	if place < 0 {
		place, entries = len(entries), append(entries, entry{table: table})
	}
	entries[place].facts = setOf(append(entries[place].facts, slices.DeleteFunc(slices.Clone(e.facts), had.has)...))
	return entries
}

// dropEchoes deletes those that a commit takes, and those whose field it overwrites although they came too late for it.
func (p *plan) dropEchoes(tx *dataset.Tx) error {
	err := p.echoes.refresh(tx, p.keys)
	p.dropped = nil
	for subject, list := range p.echoes.of {
		c := p.changeOf(subject)
		for _, e := range list {
			if bytes.Equal(p.taken[e.key], e.record) || c != nil && c.merge(p.output).changes(e.field) {
				tx.Put(e.key, nil)
				p.dropped = append(p.dropped, e)
			}
		}
	}
	return err
}
