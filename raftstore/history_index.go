package raftstore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/internal/schedule"
)

// A patch has to be decoded and sorted before a read can search it. So each replica keeps an index of
// its history: the net changes of spans of commits, as layers of its graph, which are undone in constant
// time. Short spans follow each other and longer ones cover those, so that any stretch of history is a
// few spans, and at each end less than one short span's worth of patches.
//
// The index is built when the shard is idle, or when a reader needs it. It is no part of the replicated
// state, and every answer is the same without it.
const (
	spanNames = "span/"
	// A short span holds this much history, or more if there would otherwise be over maxShortSpans.
	defaultSpanBytes = 512 << 10
	maxShortSpans    = 512
	// A longer span covers spanFanout others.
	spanFanout = 8
	// A reader decodes up to this many short spans' worth of patches before it would rather wait.
	maxUnindexedSpans = 3
)

// A span is the commits after from, up to to. A span of one commit leaves out that commit's load, which is
// a layer already.
type span struct{ from, to uint64 }

func (s span) name() string { return fmt.Sprint(spanNames, s.from, "-", s.to) }

// spans returns those of the index, by their start and then the longest first.
func (v *View) spans() (spans []span) {
	for name := range v.Graph.RetainedNames() {
		if ends, isSpan := strings.CutPrefix(name, spanNames); isSpan {
			first, second, _ := strings.Cut(ends, "-")
			from, _ := strconv.ParseUint(first, 10, 64)
			to, _ := strconv.ParseUint(second, 10, 64)
			spans = append(spans, span{from, to})
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(b.to, a.to)) })
	return spans
}

// cover returns the fewest spans that cover as much of a stretch as the index does, in order.
func (v *View) cover(stretch span) (cover []span) {
	for _, s := range v.spans() {
		if s.from >= stretch.from && s.to <= stretch.to {
			cover, stretch.from = append(cover, s), s.to
		}
	}
	return cover
}

// Changes visits changes whose sum is that of the commits after from, up to to. A change may have only
// a retained part or only a patch. They are valid until v is released.
func (v *View) Changes(from, to uint64, visit func(retained *graph.Changes, patch []byte) error) error {
	for _, s := range append(v.cover(span{from, to}), span{to, to}) {
		if err := v.visitCommits(span{from, s.from}, visit); err != nil {
			return err
		}
		if err := v.visitSpan(s, visit); err != nil {
			return err
		}
		from = s.to
	}
	return nil
}

func (v *View) visitCommits(s span, visit func(*graph.Changes, []byte) error) (err error) {
	for nextLoad := s.from; s.from < s.to && err == nil; s.from++ {
		if nextLoad == s.from {
			if nextLoad, err = v.NextLoad(s.from); err != nil {
				return err
			}
		}
		var change Change
		if nextLoad == s.from+1 {
			change, err = v.Change(nextLoad)
		} else {
			change.Patch, err = v.Patch(s.from + 1)
		}
		if err == nil {
			err = visit(change.Load, change.Patch)
		}
	}
	return err
}

func (v *View) visitSpan(s span, visit func(*graph.Changes, []byte) error) error {
	net, found := v.Graph.Retained(s.name())
	if !found {
		return nil
	}
	if err := visit(net, nil); err != nil || s.to-s.from > 1 {
		return err
	}
	load, err := v.load(s.to)
	if err != nil || load == nil {
		return err
	}
	return visit(load, nil)
}

// historyBytes returns the size of a span's history.
func (v *View) historyBytes(s span) (uint64, error) {
	first, err := v.Commit(s.from)
	if err != nil {
		return 0, err
	}
	last, err := v.Commit(s.to)
	return last.TotalBytes - first.TotalBytes, err
}

// unindexed returns the part of a stretch that lies past the end of the index.
func (v *View) unindexed(stretch span) span {
	for _, s := range v.spans() {
		stretch.from = min(max(stretch.from, s.to), stretch.to)
	}
	return stretch
}

// SameCopy reports whether two views are of the same files, which a snapshot from another replica ends.
func (v *View) SameCopy(other *View) bool { return v.files == other.files }

// Indexed returns a view, no older than v, in which [View.Changes] from one commit to another is cheap.
// It waits for the index if that lags behind, and returns v if the index cannot be written. The caller
// releases the result.
func (s *Shard) Indexed(ctx context.Context, v *View, from, to uint64) (*View, error) {
	lag, err := v.historyBytes(span{from, to})
	if err == nil && lag > maxUnindexedSpans*s.index.spanBytes.Load() {
		lag, err = v.historyBytes(v.unindexed(span{from, to}))
	}
	if err != nil {
		return nil, err
	}
	if lag > maxUnindexedSpans*s.index.spanBytes.Load() {
		if err := s.IndexHistory(ctx); err != nil {
			return nil, err
		}
		newer, err := s.View()
		if err == nil && newer.Oldest <= from && newer.SameCopy(v) {
			return newer, nil
		} else if err == nil {
			newer.Release()
		}
	}
	v.Retain()
	return v, nil
}

// IndexHistory waits until the index has been brought up to date, or that has failed.
func (s *Shard) IndexHistory(ctx context.Context) error {
	schedule.Pause(ctx)
	done := make(chan struct{})
	select {
	case s.index.requests <- done:
	case <-s.running.Done():
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// historyIndex is a shard's handle on its indexLoop.
type historyIndex struct {
	requests  chan chan struct{} // each is closed when it has been served
	spanBytes atomic.Uint64
}

func (s *Shard) startIndexing() {
	s.index.requests = make(chan chan struct{})
	s.index.spanBytes.Store(defaultSpanBytes)
	s.maintenance.Go(s.indexLoop)
}

// indexLoop keeps the index of the history. While commits come it only drops the spans that have expired,
// unless a reader asks for more. It does not wake while nothing changes.
func (s *Shard) indexLoop() {
	var last *View
	var superseded <-chan struct{}
	for pause := time.After(0); ; {
		select {
		case <-s.running.Done():
			return
		case done := <-s.index.requests:
			changed := s.extendIndex(s.machine.view.Load(), false)
			close(done)
			s.saveIndex(changed)
		case <-superseded:
			last, superseded, pause = s.machine.view.Load(), nil, time.After(maintenanceInterval)
		case <-pause:
			now := s.machine.view.Load()
			dropped := s.machine.dropExpiredSpans()
			if now == nil || last == nil || !now.Same(last) {
				last, pause = now, time.After(maintenanceInterval)
				continue
			}
			s.saveIndex(s.extendIndex(now, true) || dropped)
			superseded = now.superseded
		}
	}
}

// extendIndex indexes the commits of a view, and reports whether it added a span. If it yields, it stops
// once there is a later commit.
func (s *Shard) extendIndex(v *View, yields bool) (changed bool) {
	for now := v; now != nil && (!yields || now.Same(v)); now = s.machine.view.Load() {
		added, err := s.addSpan(v.Head.Number)
		if err != nil && s.running.Err() == nil && !IsFailure(err) {
			s.node.config.Logger.Warn("the history was not indexed, so reading the past costs more", "shard", s.id, "error", err)
		}
		if !added {
			break
		}
		changed = true
	}
	return changed
}

func (s *Shard) saveIndex(changed bool) {
	if changed {
		s.backOff("checkpoint failed", s.machine.save())
	}
}

// addSpan adds the next span that is due among the commits up to one, and reports whether there was any.
func (s *Shard) addSpan(upTo uint64) (bool, error) {
	m := s.machine
	m.inUse.RLock()
	defer m.inUse.RUnlock()
	v, err := m.acquire()
	if err != nil {
		return false, err
	}
	defer v.Release()
	due, size, err := v.nextSpan(s.index.spanBytes.Load(), upTo)
	if err != nil || due.from == due.to {
		return false, err
	}
	// A quad that takes 12 bytes in a patch takes about 24 in a layer.
	if err := s.node.checkSpace(2 * size); err != nil {
		return false, err
	}
	parts := func(add func(*graph.Changes, []byte) error) error {
		if due.to-due.from > 1 {
			return v.Changes(due.from, due.to, add)
		}
		patch, err := v.Patch(due.to)
		if err != nil {
			return err
		}
		return add(nil, patch)
	}
	err = v.files.failIfUnsafe(damage.Catch(func() error { return v.files.graph.Retain(s.running, due.name(), parts) }))
	if err == nil {
		m.reorganised()
	}
	return err == nil, err
}

// nextSpan returns the span to add and the size of its history. It is empty if none is due.
func (v *View) nextSpan(shortBytes, upTo uint64) (due span, size uint64, err error) {
	all := span{v.Oldest, v.Head.Number}
	outermost := v.cover(all)
	sizes := make([]uint64, len(outermost))
	for i, s := range outermost {
		if sizes[i], err = v.historyBytes(s); err != nil {
			return span{}, 0, err
		}
		if i+1 < spanFanout {
			continue
		}
		// A span is written again only into one that is several times its size.
		first := i + 1 - spanFanout
		due = span{outermost[first].from, s.to}
		if size, err = v.historyBytes(due); err != nil || slices.Max(sizes[first:]) <= size/(spanFanout/2) {
			return due, size, err
		}
	}
	if size, err = v.historyBytes(all); err != nil {
		return span{}, 0, err
	}
	due, err = v.shortSpan(v.unindexed(all).from, max(shortBytes, size/maxShortSpans))
	if err != nil || due.to > upTo {
		return span{}, 0, err
	}
	size, err = v.historyBytes(due)
	return due, size, err
}

// shortSpan returns the span after a commit that has at least some bytes of history, or an empty one. A
// commit that has as many by itself gets a span of its own, so no read has to decode it.
func (v *View) shortSpan(from, bytes uint64) (span, error) {
	start, err := v.Commit(from)
	if err != nil {
		return span{}, err
	}
	to, err := v.SearchCommits(func(c Commit) bool { return c.TotalBytes >= start.TotalBytes+bytes })
	if err != nil || to > v.Head.Number {
		return span{from, from}, err
	}
	last, err := v.historyBytes(span{to - 1, to})
	if last >= bytes && to-1 > from {
		to--
	}
	return span{from, to}, err
}

// dropExpiredSpans reports whether there were any.
func (m *machine) dropExpiredSpans() bool {
	m.inUse.RLock()
	defer m.inUse.RUnlock()
	v, err := m.acquire()
	if err != nil {
		return false
	}
	defer v.Release()
	expired := slices.DeleteFunc(v.spans(), func(s span) bool { return s.from >= v.Oldest })
	for _, s := range expired {
		v.files.graph.Forget(s.name())
	}
	if len(expired) > 0 {
		m.reorganised()
	}
	return len(expired) > 0
}

// reorganised publishes a change to the graph's files, and has a checkpoint save it.
func (m *machine) reorganised() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.files.failure() == nil {
		m.compacted = true
		m.publishLocked()
	}
}
