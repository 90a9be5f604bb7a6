package graph

import (
	"iter"

	"github.com/onticdb/ontic/graph/internal/dict"
	"github.com/onticdb/ontic/rdf"
)

// AddChanges gives a new load, which then takes nothing else, the quads that it adds and those that it removes. Their IDs are
// those of a snapshot. It calls proceed now and then, and stops at its error.
func (l *Load) AddChanges(terms *Snapshot, additions, removals iter.Seq[Quad], proceed func() error) error {
	const rowsPerBatch = 4096
	refs := &refCache{terms: terms, table: &l.table}
	for side, quads := range [sideCount]iter.Seq[Quad]{added: additions, removed: removals} {
		rows, termBytes := make([]row, 0, rowsPerBatch), l.table.terms.TextBytes()
		for q := range quads {
			rows = append(rows, row{refs.of(q.S), refs.of(q.P), refs.of(q.O), refs.of(q.G)})
			if len(rows) < rowsPerBatch && l.table.terms.TextBytes()-termBytes < batchBytes {
				continue
			}
			if err := l.takeChangedRows(rows, side, refs); err != nil {
				return err
			}
			if err := proceed(); err != nil {
				return err
			}
			rows, termBytes = make([]row, 0, len(rows)), l.table.terms.TextBytes()
		}
		if err := l.takeChangedRows(rows, side, refs); err != nil {
			return err
		}
	}
	return nil
}

func (l *Load) takeChangedRows(rows []row, side int, refs *refCache) error {
	parts := l.parts.count
	l.takeRows(rows, side == removed)
	if l.parts.count > parts {
		clear(refs.entries[:])
	}
	if l.failed.Load() {
		return l.stream.err
	}
	return nil
}

// A refCache remembers the references of recent IDs in the current part of a load. That spares decoding a term for
// each of its quads.
type refCache struct {
	terms   *Snapshot
	table   *loadTable
	key     []byte
	entries [1 << 15]struct {
		id  ID
		ref uint32
	}
}

func (c *refCache) of(id ID) uint32 {
	if id == DefaultGraph {
		return 0
	}
	entry := &c.entries[id.payload()%uint64(len(c.entries))]
	if entry.id != id {
		c.key = c.terms.AppendKey(c.key[:0], id)
		term := rdf.Borrow(c.key)
		entry.id, entry.ref = id, c.table.intern(term, dict.Hash(term.Key()))
	}
	return entry.ref
}
