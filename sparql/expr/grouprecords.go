package expr

import (
	"cmp"
	"encoding/binary"

	"github.com/onticdb/ontic/memory/spill"
)

// groupRecords keeps the values of an aggregate that cannot be folded as they come, on disk if need be. It gives them
// back group by group, in order of a key and then of arrival. A failure ends the query.
type groupRecords struct {
	sorter *spill.Sorter // nil while there are none
	key    []byte
	// reading says that the sorter has been asked for a record, and atRecord that it is at one.
	reading, atRecord bool
}

const groupKeyBytes = 4

// add takes a value, with a key that may be nil.
func (g *groupRecords) add(env *Env, group int32, key *SortKey, value []byte) {
	if g.sorter == nil {
		g.sorter = spill.NewSorter(env.ctx, env)
	}
	if g.key = binary.BigEndian.AppendUint32(g.key[:0], uint32(group)); key != nil {
		g.key = key.AppendBytes(g.key, false)
	}
	env.err = cmp.Or(env.err, g.sorter.Add(g.key, value))
}

// each calls visit with the records of a group, which must come after any that was asked for before.
func (g *groupRecords) each(env *Env, group int32, visit func(key, value []byte)) {
	if g.sorter == nil {
		return
	} else if !g.reading {
		g.reading, g.atRecord = true, g.sorter.Next()
	}
	for ; g.atRecord && env.err == nil; g.atRecord = g.sorter.Next() {
		if owner := int32(binary.BigEndian.Uint32(g.sorter.Key())); owner > group {
			break
		} else if owner == group {
			visit(g.sorter.Key()[groupKeyBytes:], g.sorter.Value())
		}
	}
	env.err = cmp.Or(env.err, g.sorter.Err())
}

func (g *groupRecords) reset() {
	g.sorter.Close()
	g.sorter, g.reading = nil, false
}
