// Package expr evaluates SPARQL expressions, aggregates and sort keys over batches of term IDs.
//
// A batch is a column of IDs for each variable, indexed by the variable's number. A column that is
// nil or missing is unbound in every row. An error in SPARQL's sense makes a row's result unbound
// or fails its filter; the Go errors returned here end the query.
//
// An expression is a tree of nodes that evaluate one row at a time (node.go), which defines what it means. The
// common cases are first worked out a column at a time, on IDs (columns.go) and on text where it is stored
// (texts.go). A row that those leave undecided, as for an error or a mix of types, then takes the general path.
package expr

import (
	"cmp"
	"context"
	"crypto/rand"
	"math"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/memory/spill"
	"github.com/onticdb/ontic/rdf"
)

// Options are the settings of one query.
type Options struct {
	// Base resolves the relative arguments of IRI.
	Base string
	// Now is the value of NOW. If it is zero the clock is read at the first use.
	Now time.Time
	// Memory is the query's budget. By default it has no limit.
	Memory memory.Budget
	// RefuseBadPatterns makes Compile fail on a REGEX or REPLACE whose constant arguments would make it
	// an expression error in every row.
	RefuseBadPatterns bool
	// Functions, which may be nil, are those that can be called by IRI.
	Functions *Functions
}

// Env is the state that the expressions of one query share: the terms it has computed and its
// memory account. It and everything compiled from it belong to one goroutine; [Env.Fork] gives another its own.
type Env struct {
	*shared
	ctx  context.Context
	done <-chan struct{} // of ctx
	task *schedule.Task  // of ctx
	err  error

	recent  *recentTerms
	lookups int
	// termsRead counts the stored terms that the general path has decoded.
	termsRead int

	blankPrefix    string
	blanks         int
	labelledBlanks map[blankLabel]graph.ID // nil unless some expression has BNODE with a label
}

// shared is what all the goroutines of a query have in common.
type shared struct {
	snapshot *graph.Snapshot
	options  Options
	account  memory.Account
	spared   atomic.Int64 // See [Env.spare].
	locals   localTerms
}

// blankLabel names the node that BNODE gives for one label in one solution.
type blankLabel struct {
	row   int
	label graph.ID
}

// NewEnv returns the environment for a query on snapshot, which must be closed.
func NewEnv(snapshot *graph.Snapshot, options Options) *Env {
	options.Memory = options.Memory.OrDefault(math.MaxInt64)
	both := &struct {
		Env
		shared
	}{shared: shared{snapshot: snapshot, options: options, account: memory.Account{Budget: options.Memory, Work: "the query"}}}
	both.Env = Env{shared: &both.shared, ctx: context.Background()}
	return &both.Env
}

// Fork returns the environment for another goroutine of the query, in which terms have the same IDs and memory
// counts against the same budget.
func (e *Env) Fork() *Env {
	if e.options.Now.IsZero() {
		e.options.Now = time.Now()
	}
	return &Env{shared: e.shared, ctx: context.Background()}
}

// Watch makes the end of ctx end evaluation, with ctx's error, even in the middle of a batch.
func (e *Env) Watch(ctx context.Context) { e.ctx, e.done, e.task = ctx, ctx.Done(), schedule.From(ctx) }

// Yield waits for the turn of the watched context, and returns that context's error.
func (e *Env) Yield() error { return e.task.Yield(e.ctx) }

// stopped is asked before any step that could be slow.
func (e *Env) stopped() bool {
	select {
	case <-e.done:
		e.err = cmp.Or(e.err, e.ctx.Err())
	default:
		if e.task.Due() {
			e.err = cmp.Or(e.err, e.Yield())
		}
	}
	return e.err != nil
}

// ID returns the one ID that t has in this query: the snapshot's if it has one, and otherwise a
// local ID. t may be borrowed, and the zero Term gives None.
func (e *Env) ID(t rdf.Term) graph.ID {
	if t.IsZero() {
		return graph.None
	}
	if len(t.Key()) > len(recentTerm{}.key) {
		return e.findID(t)
	} else if e.recent == nil {
		if e.lookups++; e.lookups != lookupsBeforeCache || !e.spare(sizeOf[recentTerms]()) {
			return e.findID(t)
		}
		e.recent = new(recentTerms)
	}
	slot := &e.recent[xxhash.Sum64String(t.Key())%uint64(len(e.recent))]
	if string(slot.key[:slot.length]) != t.Key() {
		slot.id, slot.length = e.findID(t), uint8(copy(slot.key[:], t.Key()))
	}
	return slot.id
}

const lookupsBeforeCache = 256

// recentTerms holds the IDs of short terms, such as the keys of groups, which a query tends to compute again and again.
type recentTerms [2048]recentTerm

type recentTerm struct {
	id     graph.ID
	length uint8
	key    [55]byte
}

func (e *Env) findID(t rdf.Term) graph.ID {
	if id, ok := e.snapshot.Lookup(t); ok {
		return id
	}
	n, err := e.locals.number(&e.account, t)
	e.err = cmp.Or(e.err, err)
	return graph.LocalID(t.Kind(), n)
}

// Term returns the term of a stored or local ID.
func (e *Env) Term(id graph.ID) rdf.Term {
	if n, ok := id.Local(); ok {
		return e.locals.term(n)
	}
	return e.snapshot.Term(id)
}

// AppendKey appends the key of Term(id) to dst.
func (e *Env) AppendKey(dst []byte, id graph.ID) []byte {
	if n, ok := id.Local(); ok {
		return e.locals.appendKey(dst, n)
	}
	return e.snapshot.AppendKey(dst, id)
}

// NewBlank returns a blank node that no other query or store has.
func (e *Env) NewBlank() graph.ID {
	if e.blankPrefix == "" {
		e.blankPrefix = "q" + rand.Text()[:20]
	}
	e.blanks++
	return e.ID(rdf.Blank(e.blankPrefix + strconv.Itoa(e.blanks)))
}

// NextSolutions says that row numbers now stand for other solutions. Until it is called, BNODE
// gives the same node for the same label and row.
func (e *Env) NextSolutions() { clear(e.labelledBlanks) }

// Reserve counts bytes against the budget and returns Err.
func (e *Env) Reserve(bytes int) error {
	e.charge(bytes)
	return e.err
}

// Budget returns the most bytes that the query may hold.
func (e *Env) Budget() int64 { return e.options.Memory.Limit }

// Release returns reserved bytes to the budget.
func (e *Env) Release(bytes int) { e.account.Release(bytes) }

// Fits is [memory.Account.Fits].
func (e *Env) Fits(bytes int) bool { return e.account.Fits(bytes) }

// Allows is [memory.Account.Allows].
func (e *Env) Allows(held, more int) bool { return e.account.Allows(held, more) }

// Share is [memory.Account.Share].
func (e *Env) Share() int { return e.account.Share() }

// CreateFile returns a temporary file, which is closed with the environment at the latest.
func (e *Env) CreateFile() (*spill.File, error) { return e.account.CreateFile() }

// HasFiles reports whether Close has anything to do.
func (e *Env) HasFiles() bool { return e.account.HasFiles() }

// Close deletes what the query has spilled. No goroutine may use it or a computed term's ID afterwards.
func (e *Env) Close() { e.account.Close() }

// Err returns the first error that ends the query, such as an exhausted budget.
func (e *Env) Err() error { return e.err }

func (e *Env) charge(bytes int) {
	if err := e.account.Reserve(bytes); e.err == nil {
		e.err = err
	}
}

// maxSpareBytes bounds the caches and scratch columns of a query together.
const maxSpareBytes = 32 << 20

// spare reports whether some more memory may go to what only saves time, and counts it. That is outside the
// budget, since it must not be what makes a query fail, but stays under an eighth of it.
func (e *Env) spare(bytes int) bool {
	if e.spared.Add(int64(bytes)) <= min(maxSpareBytes, e.options.Memory.Limit/8) {
		return true
	}
	e.spared.Add(-int64(bytes))
	return false
}

func (e *Env) failBudget() {
	if e.err == nil {
		e.err = e.account.Exceeded()
	}
}

// fail ends the query at a limit, unless it has already ended.
func (e *Env) fail(err error) {
	if !e.stopped() {
		e.err = fault.New(fault.LimitExceeded, "%w", err)
	}
}

// maxTextBytes bounds a computed string, whatever the budget.
const maxTextBytes = 256 << 20

// textRoom returns the length of the longest string that can be built now.
func (e *Env) textRoom() int {
	return int(max(0, min(maxTextBytes, e.Budget()-e.account.Used())))
}

// admitText ends the query, before anything is allocated, unless a string of this length fits.
func (e *Env) admitText(length int) bool {
	if length > e.textRoom() {
		e.failText()
	}
	return e.err == nil
}

func (e *Env) failText() {
	if e.textRoom() < maxTextBytes {
		e.failBudget()
	} else if e.err == nil {
		e.err = fault.New(fault.LimitExceeded, "the query computes a string of more than %d MiB", maxTextBytes>>20)
	}
}

// arena copies strings into shared chunks, which the collector frees with their last string.
type arena struct{ chunk []byte }

func (a *arena) keep(s string) string {
	const firstChunk, largestChunk = 256, 16 << 10
	if len(s) > cap(a.chunk)-len(a.chunk) {
		a.chunk = make([]byte, 0, max(len(s), firstChunk, min(2*cap(a.chunk), largestChunk)))
	}
	start := len(a.chunk)
	a.chunk = append(a.chunk, s...)
	return rdf.Borrow(a.chunk[start:]).Key()
}
