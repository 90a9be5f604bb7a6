package actions

import (
	"slices"
	"sync"
	"time"
)

const (
	// maxCalls bounds the calls and lookups that a node has under way to one service. Only those take a
	// goroutine and a socket.
	maxCalls = 512
	// repeatInterval is the least average time between the tries and lookups that a node repeats to one
	// service, so that requests which wait for it take little of the processor however many they are.
	repeatInterval = 10 * time.Millisecond
)

// A flowKey names the requests that share one queue: those of an actor for an action, whose next call
// goes to a service.
type flowKey struct{ service, dataset, action, actor string }

// A dispatcher runs the turns of drivers. Services do not wait for each other, and the flows of one
// service take turns. It is safe for concurrent use.
type dispatcher struct {
	workers *sync.WaitGroup
	clock   Clock

	mu       sync.Mutex
	closed   bool
	services map[string]*serviceQueue
}

type serviceQueue struct {
	running int
	flows   map[flowKey]*flow
	waiting []*flow // those with queued turns, the longest without a start first
}

type flow struct {
	key             flowKey
	running, paused int
	queued          []func()
}

// mayStart lets a flow have less than half as many calls as are free. So a lone flow takes a third of
// them, several take equal parts, and some are left for a flow that comes later.
func (q *serviceQueue) mayStart(f *flow) bool { return 2*f.running < maxCalls-q.running }

// run calls turn on a goroutine of its own when a pause is over and its flow may start a call. The pause
// is lengthened if the flow has more than its part of the repeats.
func (d *dispatcher) run(key flowKey, pause time.Duration, turn func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	q := d.services[key.service]
	if q == nil {
		q = &serviceQueue{flows: map[flowKey]*flow{}}
		d.services[key.service] = q
	}
	f := q.flows[key]
	if f == nil {
		f = &flow{key: key}
		q.flows[key] = f
	}
	if pause <= 0 {
		d.enqueueLocked(q, f, turn)
		return
	}
	pause = max(pause, time.Duration(f.paused*len(q.flows))*repeatInterval)
	f.paused++
	d.clock.AfterFunc(pause, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		f.paused--
		d.enqueueLocked(q, f, turn)
	})
}

func (d *dispatcher) enqueueLocked(q *serviceQueue, f *flow, turn func()) {
	if len(f.queued) == 0 {
		q.waiting = append(q.waiting, f)
	}
	f.queued = append(f.queued, turn)
	d.startLocked(q)
}

func (d *dispatcher) startLocked(q *serviceQueue) {
	for !d.closed && q.running < maxCalls {
		i := slices.IndexFunc(q.waiting, q.mayStart)
		if i < 0 {
			return
		}
		f := q.waiting[i]
		turn := f.queued[0]
		f.queued[0], f.queued, q.waiting = nil, f.queued[1:], slices.Delete(q.waiting, i, i+1)
		if len(f.queued) > 0 {
			q.waiting = append(q.waiting, f)
		}
		f.running++
		q.running++
		d.workers.Go(func() {
			turn()
			d.finish(q, f)
		})
	}
}

func (d *dispatcher) finish(q *serviceQueue, f *flow) {
	d.mu.Lock()
	defer d.mu.Unlock()
	f.running--
	q.running--
	if f.running+f.paused+len(f.queued) == 0 {
		delete(q.flows, f.key)
	}
	d.startLocked(q)
}

// close starts no more turns.
func (d *dispatcher) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed = true
}
