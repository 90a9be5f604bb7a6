package exec

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/memory/spill"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/expr"
)

// A hashTable is a table whose rows can be found by their key columns.
type hashTable struct {
	table
	keys  rowSet
	heads []int32 // by key number: the first row, or -1
	next  []int32 // by row: the next with the same key, or -1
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

func (t *hashTable) indexBytes() int { return t.keys.bytes() + 4*(cap(t.heads)+cap(t.next)) }

// index hashes the rows on some columns, and reports whether the budget had room for that. Without any columns,
// every row is loose.
func (t *hashTable) index(rt *runtime, columns []int, key []graph.ID) (fits bool, _ error) {
	t.keys, t.loose = newRowSet(len(columns)), -1
	if !rt.env.Allows(8*cap(t.cells), 4*t.n) {
		return false, nil
	} else if err := grow(rt.env, &t.next, t.n); err != nil {
		return false, err
	}
	t.next = t.next[:t.n]
	var ticker ticker
	// Last first, so that each chain is in the order of the rows.
	for row := t.n - 1; row >= 0; row-- {
		// The keys grow only when their number is a power of two.
		if n := t.keys.n; n >= minBatch && n&(n-1) == 0 && !rt.env.Allows(8*cap(t.cells)+t.indexBytes(), t.keys.growth(n)+growth(t.heads, n)) {
			return false, nil
		}
		t.readKey(key, columns, row)
		head, err := t.chain(rt.env, key)
		if err == nil {
			err = ticker.tick(rt)
		}
		if err != nil {
			return false, err
		}
		t.next[row], *head = *head, int32(row)
	}
	return true, nil
}

// chain returns the head of the chain for a key, which it adds if that is new.
func (t *hashTable) chain(env *expr.Env, key []graph.ID) (*int32, error) {
	if len(key) == 0 || slices.Contains(key, graph.None) {
		return &t.loose, nil
	}
	number, added, err := t.keys.insert(env, key)
	if err == nil && added {
		err = grow(env, &t.heads, 1)
		t.heads = append(t.heads, -1)
	}
	if err != nil {
		return nil, err
	}
	return &t.heads[number], nil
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
	t.keys.free(env)
	free(env, &t.heads)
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
	if number := t.keys.find(p.key); number >= 0 {
		unchecked := p.shared[len(p.keys):]
		for candidate := t.heads[number]; candidate >= 0; candidate = t.next[candidate] {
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
