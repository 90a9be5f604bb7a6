package exec

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/internal/plan"
)

// A large leading scan is cut into pieces by its key. Each piece goes through the streaming steps after the scan,
// on the query's own goroutine or on a helper, which has operators of its own. The rest of the pipeline gets the
// rows on the query's goroutine, in the order of the pieces. So it needs no locks and no merging of states, and what
// it is given does not depend on how many helpers there were. A GROUP BY or a DISTINCT that has the scan's key among its
// own is part of each piece too, with the streaming steps after it, since none of its groups reaches into another piece.

// Parallelism says when a program starts helpers.
type Parallelism uint8

// The choices.
const (
	// WhenWorthwhile starts them for work that has proved long, if there are idle cores.
	WhenWorthwhile Parallelism = iota
	Serial
	// Always is for tests: it cuts even a small scan into pieces, and starts two helpers.
	Always
)

const (
	minParallelRows = 4 * maxBatch
	maxPieces       = 64
	// minParallelWork is the least that must be left to repay the waking of a thread.
	minParallelWork = 150 * time.Microsecond
	maxHelpers      = 7
	// queuedBatches is how far a helper may get ahead.
	queuedBatches = 64
	// helperBytes is about what a helper's operators take.
	helperBytes = 1 << 20
)

// pieces divides the work of a pipeline's first steps.
type pieces struct {
	steps  []plan.Step
	next   operator // after the steps
	wanted demand   // by next
	stages []stage  // of the steps
	count  int
	// distributed is [runtime.distributed] for the steps, so that a helper builds the same operators.
	distributed bool

	// claimed counts the pieces that have been taken, and owners has the helper that took each.
	mu      sync.Mutex
	claimed int
	owners  []*helper

	helpers []*helper
	running sync.WaitGroup
	stop    context.CancelFunc
}

// mayCut reports whether a leading scan may run in pieces. A serial program cuts it too, so that its rows come in the same order.
func (rt *runtime) mayCut(leader *plan.Scan) bool {
	// Hidden quads bear on where the pieces end, which the counts under a LIMIT would show.
	return rt.options.Actuals == nil && (leader.Rows >= minParallelRows || rt.options.Parallelism == Always)
}

// prependInPieces is prependLeading for a scan that may be cut. So many of the first steps are streaming.
func (rt *runtime) prependInPieces(p *pipeline, steps []plan.Step, streaming int, wanted demand) demand {
	// Which groups lie within a piece is known only once the scan has chosen its order, and it is built last.
	ends := make([]pieces, len(steps)+1)
	for n := len(steps); n >= streaming; n-- {
		if ends[n].next, ends[n].wanted = p.head, wanted; n > streaming {
			wanted = rt.prepend(p, steps[n-1:n], wanted)
		}
	}
	leader, before := rt.prependLeading(p, steps[:streaming], wanted)
	n, stages := streaming, []stage(nil)
	for ; n < len(steps) && rt.err == nil; n++ {
		if s, ok := ends[n].next.(segmentedStage); ok && s.hasSegments() {
			stages = append(stages, s)
		} else if !isStreaming(steps[n]) {
			break
		}
	}
	cut := &ends[n]
	cut.steps, cut.stages, cut.distributed = steps[:n], stages, rt.distributed
	if rt.options.Parallelism == Always {
		cut.count = leader.step.Count / 4
	} else if cut.count = int(leader.step.Rows) / maxBatch; n == 1 && !rt.takesRepeats(wanted) && !wanted.ignoresRepeats {
		return before
	}
	cut.count, leader.pieces = min(max(cut.count, 1), maxPieces), cut
	return before
}

// read passes one piece through the operators of a goroutine, and leaves nothing of it in their stages.
func (p *pieces) read(leader *scan, stages []stage, seed *Batch, piece int) error {
	for _, s := range stages {
		s.start(seed)
	}
	if err := leader.readSpan(seed, p.spanOf(leader, piece)); err != nil {
		return err
	}
	for _, s := range stages {
		if err := s.finish(); err != nil {
			return err
		}
	}
	return nil
}

// spanOf returns the keys of a piece. Every goroutine finds the same.
func (p *pieces) spanOf(s *scan, piece int) graph.Span {
	whole := allIDs()
	if spans := s.step.Spans; s.step.Narrowed && len(spans) > 0 {
		whole = graph.Span{Lo: spans[0].Lo, Hi: spans[len(spans)-1].Hi}
	}
	s.reader.seekSpan(s.step.Constants(), s.lead.order, whole)
	span := whole
	if piece > 0 {
		span.Lo = s.reader.cursor.ValueAt(float64(piece)/float64(p.count)) + 1
	}
	if piece+1 < p.count {
		span.Hi = s.reader.cursor.ValueAt(float64(piece+1) / float64(p.count))
	}
	return span
}

// claim returns the next piece that nobody has, which is count if there is none. The query's own goroutine is nil.
func (p *pieces) claim(owner *helper) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.claimed == p.count {
		return p.count
	}
	p.owners[p.claimed] = owner
	p.claimed++
	return p.claimed - 1
}

// run gives the rows of all pieces. The query's goroutine claims a piece before it starts on the one before, so the
// helpers have had that long for those in between.
func (p *pieces) run(leader *scan, seed *Batch) error {
	rt, began := leader.out.rt, time.Now()
	rt.tables.inParallel.Store(true)
	// The helpers' memory is never given back, so only the first run has any.
	mayStart := p.owners == nil && rt.options.Parallelism != Serial
	p.claimed, p.owners = 0, make([]*helper, p.count)
	defer p.stopHelpers()
	for piece := p.claim(nil); piece < p.count; {
		following := p.claim(nil)
		if err := p.read(leader, p.stages, seed, piece); err != nil {
			return err
		}
		for piece++; piece < following; piece++ {
			if err := p.owners[piece].pass(rt, p.next); err != nil {
				return err
			}
		}
		// From here on the batches must not depend on which operators have grown.
		rt.fullBatches = true
		if mayStart && piece < p.count {
			mayStart = !p.startHelpers(rt, seed, time.Since(began)*time.Duration(p.count-piece)/time.Duration(piece))
		}
	}
	return nil
}

// startHelpers reports whether it started any, for work that would take some time without them.
func (p *pieces) startHelpers(rt *runtime, seed *Batch, work time.Duration) bool {
	wanted := 2
	if rt.options.Parallelism != Always {
		if wanted = min(int(work/minParallelWork), maxHelpers); wanted > 0 {
			wanted = min(wanted, schedule.IdleSlots(rt.ctx))
		}
	}
	ctx := rt.ctx
	for range wanted {
		if !rt.canSpare(helperBytes + queuedBatches*maxBatch*8*p.wanted.live.Len()) {
			break
		} else if p.stop == nil {
			ctx, p.stop = context.WithCancel(ctx)
		}
		h := &helper{rt: *rt, queue: make(chan *Batch, queuedBatches)}
		h.rt.env, h.rt.options.Parallelism, h.rt.distributed = rt.env.Fork(), Serial, p.distributed
		h.rt.options.SpareBytes /= int64(wanted) // It bounds what each keeps of its walks.
		p.helpers = append(p.helpers, h)
		p.running.Go(func() { h.run(ctx, p, seed) })
	}
	return len(p.helpers) > 0
}

// stopHelpers returns once no helper reads the snapshot or the seed.
func (p *pieces) stopHelpers() {
	if p.stop == nil {
		return
	}
	p.stop()
	p.running.Wait()
	for _, h := range p.helpers {
		h.rt.arena.release()
	}
	p.helpers, p.stop = nil, nil
}

// A helper works on pieces, and is the operator at the end of its own pipeline.
type helper struct {
	rt   runtime
	vars []algebra.Var
	// queue has the batches of each piece and then nil. It is closed when the helper ends, with err if that is early.
	queue chan *Batch
	err   error
	// batches are filled in turn. Beside those in the queue, one is being filled and one being read.
	batches [queuedBatches + 2]Batch
	filling int
}

func (h *helper) run(ctx context.Context, p *pieces, seed *Batch) {
	defer close(h.queue)
	defer damage.Guard(&h.err)()
	rt := &h.rt
	rt.arena = newArena()
	var end func()
	rt.ctx, end = schedule.Fork(ctx)
	defer end()
	rt.env.Watch(rt.ctx)
	h.vars = rt.list(p.wanted.live)
	wanted, line := p.wanted, pipeline{head: h}
	if g := wanted.grouping; g != nil {
		wanted.grouping = new(*g)
	}
	leader, _ := rt.prependLeading(&line, p.steps, wanted)
	for h.err = rt.err; h.err == nil; {
		// A piece is claimed only with a slot in hand, as the query will wait for it.
		if h.err = rt.check(); h.err != nil {
			return
		}
		piece := p.claim(h)
		if piece == p.count {
			return
		}
		if h.err = p.read(leader, line.stages, seed, piece); h.err == nil {
			h.err = errors.Join(h.sendFilled(), h.send(nil))
		}
	}
}

func (h *helper) push(in *Batch) error {
	rt := &h.rt
	if len(h.vars) == 1 && h.vars[0] == rt.repeats && h.addSolutions(rt.solutions(in)) {
		return nil
	}
	b := h.current()
	if b.n+in.n > maxBatch {
		if err := h.sendFilled(); err != nil {
			return err
		}
		b = h.current()
	}
	for _, v := range h.vars {
		copy(b.cols[v][b.n:], in.column(v))
	}
	b.n += in.n
	return rt.env.Err()
}

// addSolutions adds to the repeats of the last row, if there is one and they stay in bounds.
func (h *helper) addSolutions(solutions int64) bool {
	b := h.current()
	if b.n == 0 {
		return false
	}
	last := &b.cols[h.rt.repeats][b.n-1]
	if (*last+graph.ID(solutions)+1)>>repeatBits != 0 {
		return false
	}
	*last += graph.ID(solutions)
	return true
}

func (h *helper) current() *Batch {
	b := &h.batches[h.filling]
	if b.cols == nil {
		b.cols = h.rt.columns(h.rt.width)
		for _, v := range h.vars {
			b.cols[v] = h.rt.ids(maxBatch)
		}
	}
	return b
}

func (h *helper) sendFilled() error {
	b := &h.batches[h.filling]
	if b.n == 0 {
		return nil
	}
	err := h.send(b)
	if err == nil {
		h.filling = (h.filling + 1) % len(h.batches)
		h.batches[h.filling].n = 0
	}
	return err
}

func (h *helper) send(b *Batch) error {
	select {
	case h.queue <- b:
		return nil
	default:
	}
	schedule.Pause(h.rt.ctx)
	select {
	case h.queue <- b:
		return h.rt.check()
	case <-h.rt.ctx.Done():
		return h.rt.ctx.Err()
	}
}

// pass pushes on the rows of the helper's next piece.
func (h *helper) pass(rt *runtime, next operator) error {
	for {
		b, open := h.receive(rt)
		if err := rt.check(); err != nil {
			return err
		} else if !open {
			return h.failure()
		} else if b == nil {
			return nil
		} else if err := next.push(b); err != nil {
			return err
		}
	}
}

func (h *helper) receive(rt *runtime) (b *Batch, open bool) {
	// The end of a piece is mostly near, and a thread that sleeps takes longer than that to wake.
	const patience = 50 * time.Microsecond
	for began := time.Now(); len(h.queue) == 0; {
		if time.Since(began) >= patience {
			schedule.Pause(rt.ctx)
			break
		}
	}
	b, open = <-h.queue
	return b, open
}

// failure returns the error with which a helper ended. What was a panic is one again, for the caller's own guard.
func (h *helper) failure() error {
	if damage.In(h.err) || errors.Is(h.err, damage.ErrPanic) {
		panic(h.err)
	}
	return h.err
}
