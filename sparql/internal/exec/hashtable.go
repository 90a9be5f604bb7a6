package exec

import (
	"cmp"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/memory/spill"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/expr"
)

// A hashTable is a table whose rows can be found by their key columns.
type hashTable struct {
	table
	// Each slot in use has the first row with some key.
	slotTable
	next []int32 // by row: the next with the same key, or -1
	// loose chains the rows that leave a key column unbound, and so may join with any key.
	loose int32
	// byValue, unless nil, takes the place of the keys.
	byValue *expr.ValueIndex

	// sorter is there while a table that does not fit is filled, and spilled then takes the place of all the
	// rows and indexes. See spilledtable.go.
	sorter  *spill.Sorter
	spilled *spill.Table[graph.ID]
}

func (t *hashTable) readKey(key []graph.ID, columns []int, row int) {
	for i, column := range columns {
		key[i] = t.cells[row*t.width+column]
	}
}

func (t *hashTable) indexBytes() int { return 8*cap(t.slots) + 4*cap(t.next) }

// index hashes the rows on some columns, and reports whether the budget had room for that. Without any columns,
// every row is loose.
func (t *hashTable) index(rt *runtime, columns []int, key []graph.ID) (fits bool, _ error) {
	const stretch = 128
	if !rt.env.Allows(8*cap(t.cells), 4*t.n) {
		return false, nil
	} else if err := grow(rt.env, &t.next, t.n); err != nil {
		return false, err
	}
	t.next, t.loose = t.next[:t.n], -1
	var hashes [stretch]uint32
	// Last first, so that each chain is in the order of the rows.
	for end, keys := t.n, 0; end > 0; end -= stretch {
		start := max(end-stretch, 0)
		if more := t.growthFor(keys + end - start); more > 0 && !rt.env.Allows(8*cap(t.cells)+t.indexBytes(), more) {
			return false, nil
		} else if err := cmp.Or(t.makeRoom(rt.env, keys+end-start), rt.check()); err != nil {
			return false, err
		}
		// These loads do not depend on each other, so their waits for memory overlap.
		for row := start; row < end; row++ {
			t.readKey(key, columns, row)
			hashes[row-start] = hashRow(key)
			t.next[row] = t.slots[hashes[row-start]>>t.shift].row
		}
		for row := end - 1; row >= start; row-- {
			if t.readKey(key, columns, row); isLoose(key) {
				t.next[row], t.loose = t.loose, int32(row)
				continue
			}
			first := t.locate(key, columns, hashes[row-start])
			if first.row == 0 {
				keys++
			}
			t.next[row], *first = first.row-1, slot{hashes[row-start], int32(row + 1)}
		}
	}
	return true, nil
}

func isLoose(key []graph.ID) bool { return len(key) == 0 || slices.Contains(key, graph.None) }

// locate returns the slot where a key is or belongs.
func (t *hashTable) locate(key []graph.ID, columns []int, hash uint32) *slot {
	mask := uint32(len(t.slots) - 1)
	for at := hash >> t.shift; ; at = (at + 1) & mask {
		if found := &t.slots[at]; found.row == 0 || found.hash == hash && t.hasKey(int(found.row-1), key, columns) {
			return found
		}
	}
}

func (t *hashTable) hasKey(row int, key []graph.ID, columns []int) bool {
	for i, column := range columns {
		if t.cells[row*t.width+column] != key[i] {
			return false
		}
	}
	return true
}

func (t *hashTable) free(env *expr.Env) {
	if t.byValue != nil {
		env.Release(t.byValue.Bytes())
	}
	if t.sorter.Close(); t.spilled != nil {
		t.spilled.Close()
	}
	free(env, &t.cells)
	t.freeIndex(env)
}

func (t *hashTable) freeIndex(env *expr.Env) {
	free(env, &t.slots)
	free(env, &t.next)
}

// A prober joins input rows with a hash table.
type prober struct {
	out        output
	columns    []algebra.Var // of the table
	keys       []algebra.Var
	keyColumns []int
	key        []graph.ID
	// shared are the columns that the input may bind too; the first len(keys) are the keys.
	shared  []int
	sources []int // the column for each of out.fresh
	// overlap, unless nil, are columns of which both rows must bind at least one.
	overlap []int
	once    bool
	ticker  ticker
	// hashes and places are for prefetch.
	hashes, places []graph.ID
}

// prepare sets the table's columns, after out has been initialised.
func (p *prober) prepare(columns []algebra.Var, keys, possible algebra.VarSet) {
	rt := p.out.rt
	p.columns, p.keys = columns, rt.list(keys)
	p.key = rt.ids(len(p.keys))
	p.shared = p.positions(p.keys)
	p.keyColumns = p.shared[:len(p.keys):len(p.keys)]
	for column, v := range columns {
		if possible.Has(v) && !keys.Has(v) {
			p.shared = append(p.shared, column)
		}
	}
	p.sources = p.positions(p.out.fresh)
}

func (p *prober) positions(vars []algebra.Var) []int {
	positions := make([]int, len(vars))
	for i, v := range vars {
		positions[i] = slices.Index(p.columns, v)
	}
	return positions
}

// index ends the filling of a table.
func (p *prober) index(t *hashTable) error {
	rt := p.out.rt
	switch {
	case t.sorter != nil:
	case t.byValue != nil:
		t.byValue.Sort(rt.env)
		return rt.env.Err()
	default:
		if fits, err := t.index(rt, p.keyColumns, p.key); fits || err != nil {
			return err
		}
		t.freeIndex(rt.env)
	}
	return p.writeSorted(t)
}

// prefetch brings into the cache what the rows of the input will look for in a large table. Its loads do not
// depend on each other, so their waits for memory overlap.
func (p *prober) prefetch(t *hashTable) {
	const cachedSlots = 1 << 16
	rt, in := p.out.rt, p.out.in
	if len(p.keys) == 0 || in.n < minBatch || t.spilled == nil && len(t.slots) <= cachedSlots {
		return
	}
	hashes, places := rt.atLeast(&p.hashes, in.n), rt.atLeast(&p.places, in.n)
	if t.spilled != nil {
		for row := range hashes {
			in.readRow(p.key, p.keys, row)
			hashes[row] = placeOf(p.key)
		}
		t.spilled.Prefetch(hashes, places)
		return
	}
	for row := range places {
		in.readRow(p.key, p.keys, row)
		places[row] = graph.ID(t.slots[hashRow(p.key)>>t.shift].row)
	}
	for row, place := range places {
		first := max(int(place)-1, 0)
		hashes[row] = t.cells[first*t.width] + graph.ID(t.next[first])
	}
}

// probe adds to the output the joins of one row of its input.
func (p *prober) probe(t *hashTable, row int) error {
	p.out.in.readRow(p.key, p.keys, row)
	if t.spilled != nil {
		return p.probeSpilled(t, row)
	} else if slices.Contains(p.key, graph.None) {
		for candidate := range t.n {
			if done, err := p.try(t.row(candidate), row, p.shared); done {
				return err
			}
		}
		return nil
	}
	if t.n > 0 {
		unchecked := p.shared[len(p.keys):]
		for candidate := t.locate(p.key, p.keyColumns, hashRow(p.key)).row - 1; candidate >= 0; candidate = t.next[candidate] {
			if done, err := p.try(t.row(int(candidate)), row, unchecked); done {
				return err
			}
		}
	}
	for candidate := t.loose; candidate >= 0; candidate = t.next[candidate] {
		if done, err := p.try(t.row(int(candidate)), row, p.shared); done {
			return err
		}
	}
	return nil
}

// try joins two rows if they agree on some columns, and reports whether to try no more.
func (p *prober) try(candidate []graph.ID, row int, columns []int) (done bool, err error) {
	out := &p.out
	if len(columns)+len(p.overlap) > 0 && !p.compatible(candidate, row, columns) {
		err = p.ticker.tick(out.rt)
		return err != nil, err
	}
	for i, column := range p.sources {
		value := candidate[column]
		if value == graph.None {
			value = out.in.At(out.fresh[i], row)
		}
		out.values[i][out.n] = value
	}
	err = out.add(row)
	return err != nil || p.once, err
}

func (p *prober) compatible(candidate []graph.ID, row int, columns []int) bool {
	in := p.out.in
	for _, column := range columns {
		a, b := candidate[column], in.At(p.columns[column], row)
		if a != b && a != graph.None && b != graph.None {
			return false
		}
	}
	return p.overlap == nil || slices.ContainsFunc(p.overlap, func(column int) bool {
		return candidate[column] != graph.None && in.At(p.columns[column], row) != graph.None
	})
}
