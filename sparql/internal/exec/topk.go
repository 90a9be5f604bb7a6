package exec

import (
	"sort"
	"unsafe"

	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/expr"
	"github.com/onticdb/ontic/sparql/internal/plan"
)

// A topK finds the first rows of a stable sort. It holds at most about twice as many as its limit, and drops a
// row as soon as its first key shows that it cannot be among the best.
type topK struct {
	rt    *runtime
	step  *plan.Sort
	exprs []*expr.Expr
	vars  []algebra.Var // of rows

	// rows that tie are in their order of arrival.
	rows     table
	keys     [][]expr.SortKey // by key, then by row
	keyBytes int              // charged for what the keys point to
	order    []int32
	// pruned says that the first Limit rows are the best of those seen up to some point, in order.
	pruned                 bool
	contenders, candidates selector
	ticker                 ticker
}

// newTopK returns a topK that keeps some variables of rows in which others are live too.
func (rt *runtime) newTopK(step *plan.Sort, exprs []*expr.Expr, kept []algebra.Var, live algebra.VarSet) *topK {
	s := &topK{rt: rt, step: step, exprs: exprs, vars: kept, rows: table{width: len(kept)}, keys: make([][]expr.SortKey, len(exprs))}
	s.contenders = rt.newSelector(&step.Header, (*sortContenders)(s), live)
	s.candidates = rt.newSelector(&step.Header, (*sortRows)(s), live)
	return s
}

func (s *topK) bytes() int {
	return s.keyBytes + 8*cap(s.rows.cells) + len(s.keys)*cap(s.keys[0])*int(unsafe.Sizeof(expr.SortKey{}))
}

// hasRoom reports whether so many more rows may be pushed.
func (s *topK) hasRoom(n int) bool {
	return s.rows.n == 0 || s.rt.env.Allows(s.bytes(), growth(s.rows.cells, n*s.rows.width)+len(s.keys)*growth(s.keys[0], n))
}

func (s *topK) reset() {
	s.truncate(0)
	if s.pruned = false; s.bytes() > keptBytes {
		free(s.rt.env, &s.rows.cells)
		free(s.rt.env, &s.order)
		for key := range s.keys {
			free(s.rt.env, &s.keys[key])
		}
	}
}

func (s *topK) push(in *Batch) error {
	if !s.pruned {
		return s.consider(in)
	}
	return s.contenders.pass(in, s.exprs[0].Contenders(in.cols, in.n, &s.keys[0][s.step.Limit-1], s.step.Keys[0].Descending))
}

// sortContenders is the operator that takes the rows which a glance could not rule out.
type sortContenders topK

func (c *sortContenders) push(in *Batch) error { return (*topK)(c).consider(in) }

func (s *topK) consider(in *Batch) error {
	first, err := s.evaluate(0, in)
	if err != nil {
		return err
	}
	rows := s.candidates.buffer(in)
	for row := range first {
		if !s.pruned || s.isCandidate(&first[row]) {
			first[len(rows)] = first[row]
			rows = append(rows, int32(row))
		}
	}
	if err := s.candidates.pass(in, rows); err != nil {
		return err
	}
	if s.rows.n >= max(2*s.step.Limit, minBatch) {
		return s.prune()
	}
	return nil
}

// isCandidate reports whether a row with this first key may beat the last of the best.
func (s *topK) isCandidate(first *expr.SortKey) bool {
	order := first.Compare(&s.keys[0][s.step.Limit-1])
	if order == 0 {
		return len(s.keys) > 1
	}
	return order > 0 == s.step.Keys[0].Descending
}

// evaluate writes one key of each row after the keys held so far, without adding it to them.
func (s *topK) evaluate(key int, in *Batch) ([]expr.SortKey, error) {
	if err := grow(s.rt.env, &s.keys[key], in.n); err != nil {
		return nil, err
	}
	keys := s.keys[key][s.rows.n : s.rows.n+in.n]
	return keys, s.exprs[key].SortKeys(in.cols, in.n, keys)
}

// sortRows is the operator that stores the rows whose first key has been evaluated.
type sortRows topK

func (r *sortRows) push(in *Batch) error {
	s, env, bytes := (*topK)(r), r.rt.env, 0
	for key := range s.keys {
		if key > 0 {
			if _, err := s.evaluate(key, in); err != nil {
				return err
			}
		}
		s.keys[key] = s.keys[key][:s.rows.n+in.n]
		bytes += sizeOfKeys(s.keys[key][s.rows.n:])
	}
	s.keyBytes += bytes
	if err := env.Reserve(bytes); err != nil {
		return err
	}
	return s.rows.addBatch(env, in, s.vars)
}

// sizeOfKeys returns the bytes that some keys point to.
func sizeOfKeys(keys []expr.SortKey) (bytes int) {
	for i := range keys {
		bytes += keys[i].Size() - int(unsafe.Sizeof(keys[i]))
	}
	return bytes
}

// sort sets order to the numbers of the rows, best first, and puts the first keys in that order.
func (s *topK) sort() error {
	s.order = s.order[:0]
	if err := grow(s.rt.env, &s.order, s.rows.n); err != nil {
		return err
	}
	for row := range s.rows.n {
		s.order = append(s.order, int32(row))
	}
	r := rowSorter{topK: s, first: s.keys[0]}
	sort.Sort(&r)
	return r.err
}

// A rowSorter moves the first keys along with the rows' numbers. Most comparisons end with those keys,
// and so read memory in sequence.
type rowSorter struct {
	*topK
	first []expr.SortKey
	err   error
}

func (r *rowSorter) Len() int { return len(r.order) }

func (r *rowSorter) Swap(i, j int) {
	r.first[i], r.first[j] = r.first[j], r.first[i]
	r.order[i], r.order[j] = r.order[j], r.order[i]
}

func (r *rowSorter) Less(i, j int) bool {
	if r.err != nil {
		return false // with all rows equal, the sort ends in linear time
	}
	r.err = r.ticker.tick(r.rt)
	key, order := 0, r.first[i].Compare(&r.first[j])
	for order == 0 {
		a, b := r.order[i], r.order[j] // The other keys stay with their rows.
		if key++; key == len(r.keys) {
			return a < b
		}
		order = r.keys[key][a].Compare(&r.keys[key][b])
	}
	return order > 0 == r.step.Keys[key].Descending
}

// prune keeps the best rows only, in order.
func (s *topK) prune() error {
	if err := s.sort(); err != nil {
		return err
	}
	// The row that belongs at i has been swapped away if it was before i; order says where to.
	for i := range s.step.Limit {
		from := int(s.order[i])
		for from < i {
			from = int(s.order[from])
		}
		s.order[i] = int32(from)
		s.swap(i, from)
	}
	s.truncate(s.step.Limit)
	s.pruned = true
	return nil
}

// swap exchanges two rows but for their first keys.
func (s *topK) swap(i, j int) {
	for _, keys := range s.keys[1:] {
		keys[i], keys[j] = keys[j], keys[i]
	}
	a, b := s.rows.row(i), s.rows.row(j)
	for column := range a {
		a[column], b[column] = b[column], a[column]
	}
}

func (s *topK) truncate(n int) {
	kept := 0
	for key := range s.keys {
		s.keys[key] = s.keys[key][:n]
		kept += sizeOfKeys(s.keys[key])
	}
	s.rt.env.Release(s.keyBytes - kept)
	s.keyBytes, s.rows.n, s.rows.cells = kept, n, s.rows.cells[:n*s.rows.width]
}
