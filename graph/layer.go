package graph

import (
	"github.com/onticdb/ontic/graph/internal/keytree"
	"github.com/onticdb/ontic/graph/internal/mapped"
	"github.com/onticdb/ontic/graph/internal/run"
	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/memory/spill"
)

// The two sides of a layer.
const (
	added = iota
	removed
	sideCount
)

// A layer is a change to a set of quads, held in runs or in trees. A quad is in a snapshot when its
// additions outnumber its removals over all layers. The difference is always 0 or 1, so the order
// of layers does not matter, any of them can be merged, and counts simply add up.
//
// A layer's file has one section for each side and index, then its statistics.
type layer struct {
	file  *mapped.File // nil while the layer is in trees
	runs  [sideCount][indexCount]run.Run
	stats []predicateRow
	trees delta

	derived [sideCount][indexCount]runCache
}

// A signedLayer is a layer in a snapshot. A negated one undoes its change.
type signedLayer struct {
	*layer
	negated bool
}

// A delta is a layer's quads in trees.
type delta [sideCount][indexCount]keytree.Tree

func openLayer(file *mapped.File) (*layer, error) {
	l := &layer{file: file}
	return l, damage.Catch(func() error {
		l.stats = spill.Words[predicateRow](file.Section(sideCount * int(indexCount)).CopyAll())
		for side := range sideCount {
			for x := range indexCount {
				l.runs[side][x] = run.Open(file.Section(side*int(indexCount) + int(x)))
			}
		}
		return nil
	})
}

// File returns nil while the layer is in trees.
func (l *layer) File() *mapped.File { return l.file }

// count returns the number of quads on one side.
func (l *layer) count(side int) int {
	runs := &l.runs[side]
	return runs[indexOf(defaultFamily, SPO)].Len() + runs[indexOf(graphLastFamily, SPO)].Len() + l.trees.count(side)
}

func (l *layer) size() int { return l.count(added) + l.count(removed) }

func (d *delta) count(side int) int {
	return d[side][indexOf(defaultFamily, SPO)].Len() + d[side][indexOf(graphLastFamily, SPO)].Len()
}

func (d *delta) size() int { return d.count(added) + d.count(removed) }

// record notes a change that is known to be effective. It cancels its opposite, if that is here.
func (d *delta) record(side int, q Quad, owner *keytree.Owner) {
	first, end := indexesOf(q.G)
	key := first.key(q)
	_, cancels := d[1-side][first].Rank(&key)
	for x := first; x < end; x++ {
		key = x.key(q)
		if cancels {
			d[1-side][x].Delete(&key, owner)
		} else {
			d[side][x].Insert(&key, owner)
		}
	}
}

// weight returns the layer's additions of a quad less its removals.
func (l *layer) weight(q Quad) int {
	x, _ := indexesOf(q.G)
	key, weight := x.key(q), 0
	for side := range sideCount {
		if _, found := l.trees[side][x].Rank(&key); found {
			return weightOf(side)
		}
		weight += weightOf(side) * l.runs[side][x].Count(key)
	}
	return weight
}
