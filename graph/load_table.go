package graph

import (
	"github.com/onticdb/ontic/graph/internal/dict"
	"github.com/onticdb/ontic/rdf"
)

// A row is a quad of a load: S, P, O and G, as references at first and later as ranks.
type row [4]uint32

// A loadTable numbers the terms of a load, or of one part, on its own. An odd reference is index<<1|1 into terms, and
// an even one index<<1 into inlines, whose first is DefaultGraph.
type loadTable struct {
	terms        *dict.Builder
	kinds        []rdf.Kind
	inlines      []ID
	inlineRefs   map[ID]uint32
	rows         [][]row
	count        int
	named        int // of count, those in named graphs
	removals     [][]row
	removalCount int
	spareRows    []row
}

func newLoadTable(terms *dict.Builder) loadTable {
	return loadTable{terms: terms, inlines: []ID{DefaultGraph}, inlineRefs: map[ID]uint32{}}
}

// intern takes a term and the hash of its key.
func (t *loadTable) intern(term rdf.Term, hash uint64) uint32 {
	if term.IsZero() {
		return 0
	}
	if id, ok := Inline(term); ok {
		ref, known := t.inlineRefs[id]
		if !known {
			ref = uint32(len(t.inlines)) << 1
			t.inlineRefs[id], t.inlines = ref, append(t.inlines, id)
		}
		return ref
	}
	index, isNew := t.terms.Intern(term.Key(), hash)
	if isNew {
		t.kinds = append(t.kinds, term.Kind())
	}
	return uint32(index)<<1 | 1
}

func (t *loadTable) addRows(rows []row, removes bool) {
	if removes {
		t.removals, t.removalCount = append(t.removals, rows), t.removalCount+len(rows)
		return
	}
	t.rows, t.count = append(t.rows, rows), t.count+len(rows)
	for i := range rows {
		if rows[i][graphAt] != 0 {
			t.named++
		}
	}
}

// graphs returns the name of each graph that has a quad.
func (t *loadTable) graphs() (names []rdf.Term) {
	seen := map[uint32]bool{}
	for _, rows := range t.rows {
		for i := range rows {
			ref := rows[i][graphAt]
			if i > 0 && ref == rows[i-1][graphAt] || seen[ref] {
				continue
			}
			seen[ref], names = true, append(names, t.term(ref))
		}
	}
	return names
}

func (t *loadTable) term(ref uint32) rdf.Term {
	switch {
	case ref == 0:
		return rdf.Term{}
	case ref&1 == 0:
		return rdf.Borrow(appendInlineKey(nil, t.inlines[ref>>1]))
	default:
		return rdf.Borrow(t.terms.AppendKey(nil, int(ref>>1)))
	}
}

func (t *loadTable) each(visit func(q rdf.Quad, removes bool) error) error {
	for side, batches := range [sideCount][][]row{added: t.rows, removed: t.removals} {
		for _, rows := range batches {
			for _, r := range rows {
				if err := visit(rdf.Quad{S: t.term(r[0]), P: t.term(r[1]), O: t.term(r[2]), G: t.term(r[3])}, side == removed); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
