package reason

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/rdf"
)

// A worker is one goroutine's part in a round of inference.
type worker struct {
	*solver
	in *inference
	// derived holds conclusions until they are stored.
	derived []graph.Quad
	// deferred has the triples that wait for a method, by method.
	deferred [byEquality + 1][]graph.Quad
	search   *closureSearch
}

func (w *worker) emit(t graph.Quad) {
	if len(w.derived) == cap(w.derived) {
		// Growing fourfold copies far less than append does.
		w.derived = slices.Grow(w.derived, min(3*len(w.derived), w.maxDerived-len(w.derived)))
	}
	w.derived = append(w.derived, t)
	if len(w.derived) >= w.maxDerived {
		w.in.store(w.derived)
		w.derived = w.derived[:0]
	}
}

// derive applies the rules to one triple, but for the method that has inferred it.
func (w *worker) derive(d direction, t graph.Quad, origin method) {
	var done [byEquality + 1]bool
	done[origin] = true
	w.eachTrigger(d, t, func(tr *trigger) bool {
		switch {
		case tr.method == byJoin:
			w.join(tr)
		case !done[tr.method] && (tr.method == byClosure || w.hasSolution(tr, tr.goals)):
			w.deferred[tr.method], done[tr.method] = append(w.deferred[tr.method], t), true
		}
		return true
	})
	if d == forward {
		w.applyListAxiomsWith(t, w.emit)
	}
}

func (w *worker) join(tr *trigger) {
	head := tr.frame.triple(tr.rule.heads[0])
	switch {
	case head.P == w.sameAs && head.P != graph.None:
		w.joinEqualities(tr)
	case w.in.marks == nil || !tr.decided || len(tr.rule.heads) > 1 || head.P != w.rdfType || tr.rule.heads[0][2] == tr.atom[0] ||
		tr.rule.heads[0][1] == tr.atom[1] && tr.rule.heads[0][2] == tr.atom[2]:
		w.fire(tr, w.emit)
	case allows(head):
		if tr.marks == nil || tr.marks.class != head.O {
			tr.marks = w.in.marks.of(head.O)
		}
		if !tr.marks.has(head.S) && (len(tr.goals) == 0 || w.hasSolution(tr, tr.goals)) {
			tr.marks.add(head.S)
			w.emit(head)
		}
	}
}

// joinEqualities gives up early on a node that is equal to too many, since each of those would be too.
func (w *worker) joinEqualities(tr *trigger) {
	var partners map[graph.ID][]graph.ID
	w.fire(tr, func(t graph.Quad) {
		if partners == nil {
			partners = map[graph.ID][]graph.ID{}
		}
		for _, ends := range [...][2]graph.ID{{t.S, t.O}, {t.O, t.S}} {
			if at, known := slices.BinarySearch(partners[ends[0]], ends[1]); !known && t.P == w.sameAs && t.O.IsResource() {
				partners[ends[0]] = slices.Insert(partners[ends[0]], at, ends[1])
				w.limitEqualNodes(len(partners[ends[0]]) + 1)
			}
		}
		w.emit(t)
	})
}

// forEach calls work for the numbers below n, on all cores if they make more than one chunk.
func (in *inference) forEach(n, chunk int, work func(w *worker, i int)) {
	var next atomic.Int64
	drain := func(w *worker) {
		for start := int(next.Add(1)-1) * chunk; start < n; start = int(next.Add(1)-1) * chunk {
			for i := start; i < min(start+chunk, n) && !in.failed(); i++ {
				work(w, i)
			}
		}
	}
	cores := min((n+chunk-1)/chunk, runtime.GOMAXPROCS(0), runtime.NumCPU())
	if cores <= 1 || !in.mayRunInParallel() {
		drain(in.workers[0])
		return
	}
	for first := in.workers[0]; len(in.workers) < cores; {
		in.workers = append(in.workers, &worker{solver: in.newSolver(first.data, first.terms, first.wants, first.levels), in: in})
	}
	var helpers sync.WaitGroup
	for _, w := range in.workers[1:cores] {
		helpers.Go(func() {
			// No caller could recover from a panic on this goroutine.
			var err error
			defer func() { in.fail(err) }()
			defer damage.Guard(&err)()
			ctx, end := schedule.Fork(in.ctx)
			defer end()
			w.ctx = ctx
			drain(w)
		})
	}
	defer helpers.Wait()
	defer schedule.Pause(in.ctx)
	drain(in.workers[0])
}

// classMarks remembers which nodes have been given which class. Domains, ranges and superclasses give a node
// the same class many times over, and a bit is far cheaper to test than the store.
type classMarks struct {
	mutex   sync.Mutex
	byClass map[graph.ID]*nodeMarks
	pages   int
}

// nodeMarks is a set of nodes, by serial number. It forgets those beyond its pages.
type nodeMarks struct {
	class graph.ID
	pages []atomic.Pointer[markPage]
}

const nodesPerPage = 1 << 14

type markPage [nodesPerPage / 64]atomic.Uint64

// newClassMarks is for a graph of some size, which has at most a few terms for each quad.
func newClassMarks(size int) *classMarks {
	return &classMarks{byClass: map[graph.ID]*nodeMarks{}, pages: 1 + 3*size/nodesPerPage}
}

func (c *classMarks) of(class graph.ID) *nodeMarks {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.byClass[class] == nil {
		c.byClass[class] = &nodeMarks{class, make([]atomic.Pointer[markPage], c.pages)}
	}
	return c.byClass[class]
}

// serialOf takes an IRI or a blank node. The two kinds are numbered together.
func serialOf(node graph.ID) uint64 {
	first, last := graph.KindRange(rdf.KindIRI)
	return uint64(node & (last - first))
}

func (m *nodeMarks) has(node graph.ID) bool {
	n := serialOf(node)
	if n/nodesPerPage >= uint64(len(m.pages)) {
		return false
	}
	page := m.pages[n/nodesPerPage].Load()
	return page != nil && page[n%nodesPerPage/64].Load()&(1<<(n%64)) != 0
}

func (m *nodeMarks) add(node graph.ID) {
	n := serialOf(node)
	if n/nodesPerPage >= uint64(len(m.pages)) {
		return
	}
	page := &m.pages[n/nodesPerPage]
	if page.Load() == nil {
		page.CompareAndSwap(nil, new(markPage))
	}
	page.Load()[n%nodesPerPage/64].Or(1 << (n % 64))
}
