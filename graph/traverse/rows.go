package traverse

import (
	"iter"
	"maps"
	"slices"

	"github.com/onticdb/ontic/graph"
)

// A row is where one walk has got to, and what it has tagged on the way.
type row struct {
	node graph.ID
	tags *tag
}

type rows = iter.Seq[row]

// A tag is the latest of a row's tags. Rows share the earlier ones.
type tag struct {
	name    string
	node    graph.ID
	earlier *tag
	count   int
}

func (w row) tagged(node graph.ID, names ...string) row {
	for _, name := range names {
		w.tags = &tag{name: name, node: node, earlier: w.tags, count: w.entries()}
	}
	return w
}

// withTagsOf adds another row's tags, in their order.
func (w row) withTagsOf(other *tag) row {
	if other == nil {
		return w
	}
	return w.withTagsOf(other.earlier).tagged(other.node, other.name)
}

func (w row) lookup(name string) (graph.ID, bool) {
	for t := w.tags; t != nil; t = t.earlier {
		if t.name == name {
			return t.node, true
		}
	}
	return graph.None, false
}

// entries is what holding the row costs.
func (w row) entries() int {
	if w.tags == nil {
		return 1
	}
	return 1 + w.tags.count
}

func only(w row) rows { return func(yield func(row) bool) { yield(w) } }

func nothing(func(row) bool) {}

func isEmpty(in rows) bool {
	for range in {
		return false
	}
	return true
}

func concat(parts ...rows) rows {
	return func(yield func(row) bool) {
		for _, part := range parts {
			for w := range part {
				if !yield(w) {
					return
				}
			}
		}
	}
}

// expand replaces each row by those that next makes of it.
func (r *traversal) expand(in rows, next func(row) rows) rows {
	return func(yield func(row) bool) {
		for from := range in {
			if !r.ok() {
				return
			}
			for w := range next(from) {
				if !yield(w) {
					return
				}
			}
		}
	}
}

func (r *traversal) filter(in rows, keep func(row) bool) rows {
	return func(yield func(row) bool) {
		for w := range in {
			if !r.ok() || keep(w) && !yield(w) {
				return
			}
		}
	}
}

// unique keeps the first row at each node.
func (r *traversal) unique(in rows) rows {
	return func(yield func(row) bool) {
		seen, memory := map[graph.ID]bool{}, memoryHold{traversal: r}
		defer memory.release()
		r.filter(in, func(w row) bool {
			isNew := !seen[w.node]
			seen[w.node] = true
			return isNew && memory.hold(1)
		})(yield)
	}
}

const noLimit = -1

func page(in rows, skip, limit int) rows {
	return func(yield func(row) bool) {
		if limit == 0 {
			return
		}
		seen := 0
		for w := range in {
			if seen++; seen > skip && (!yield(w) || seen-skip == limit) {
				return
			}
		}
	}
}

// compacted returns the row with only the latest tag of each name, listed in order of name.
func (w row) compacted() row {
	if w.tags == nil {
		return w
	}
	latest := map[string]graph.ID{}
	for t := w.tags; t != nil; t = t.earlier {
		if _, shadowed := latest[t.name]; !shadowed {
			latest[t.name] = t.node
		}
	}
	compact := row{node: w.node}
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(latest))) {
		compact = compact.tagged(latest[name], name)
	}
	return compact
}
