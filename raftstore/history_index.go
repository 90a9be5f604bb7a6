package raftstore

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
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
// The index is built while writes are few, or when a reader needs it, so it takes nothing from a burst of
// writes. It is no part of the replicated state, and every answer is the same without it.
const (
	spanNames = "span/"
	// A short span holds this much history, or more if there would otherwise be over maxShortSpans.
	shortSpanBytes = 512 << 10
	maxShortSpans  = 512
	// A longer span covers about spanFanout others.
	spanFanout = 8
	// A reader decodes up to this much history past the end of the index before it would rather wait.
	maxUnindexedBytes = 3 * shortSpanBytes
	// After a failure, as on a full disk, only a reader has the index extended for this long.
	indexRetryInterval = time.Minute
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
	if err == nil && lag > maxUnindexedBytes {
		lag, err = v.historyBytes(v.unindexed(span{from, to}))
	}
	if err != nil {
		return nil, err
	}
	if lag > maxUnindexedBytes {
		if err := s.awaitIndex(ctx); err != nil {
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

// awaitIndex waits until the index has been brought up to date, or that has failed.
func (s *Shard) awaitIndex(ctx context.Context) error {
	schedule.Pause(ctx)
	done := make(chan struct{})
	select {
	case s.indexRequests <- done:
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

func (s *Shard) startIndexing() {
	s.indexRequests = make(chan chan struct{})
	s.maintenance.Go(s.indexLoop)
}

// indexLoop keeps the index of the history. While more than a short span is written in an interval, it only
// drops the spans that have expired, unless a reader asks for more. It does not wake while nothing changes.
func (s *Shard) indexLoop() {
	var written uint64 // the history's TotalBytes at the last look
	var failed time.Time
	var superseded <-chan struct{} // set only while there is no pause to wait for
	for pause := time.After(maintenanceInterval); ; {
		select {
		case <-s.running.Done():
			return
		case done := <-s.indexRequests:
			s.extendIndex(math.MaxUint64)
			close(done)
		case <-superseded:
			superseded, pause = nil, time.After(maintenanceInterval)
		case <-pause:
			now := s.machine.view.Load()
			s.machine.dropExpiredSpans()
			busy := now == nil || now.Head.TotalBytes >= written+shortSpanBytes
			if now != nil {
				written = now.Head.TotalBytes
			}
			if busy {
				pause = time.After(maintenanceInterval)
				continue
			}
			if time.Since(failed) > indexRetryInterval && !s.extendIndex(written+shortSpanBytes) {
				failed = time.Now()
			}
			superseded = now.superseded
		}
	}
}

// extendIndex indexes the commits made so far, and reports whether nothing failed. It gives way to the
// writes once they have brought the history's TotalBytes to a mark.
func (s *Shard) extendIndex(busyAt uint64) bool {
	first := s.machine.view.Load()
	for now := first; now != nil && now.Head.TotalBytes < busyAt; now = s.machine.view.Load() {
		added, err := s.addSpan(first.Head.Number)
		if err != nil && s.running.Err() == nil && !IsFailure(err) {
			s.node.config.Logger.Warn("the history was not indexed, so reading the past costs more", "shard", s.id, "error", err)
		}
		if !added {
			return err == nil
		}
	}
	return true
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
	due, err := v.nextSpan(upTo)
	if err != nil || due.from == due.to {
		return false, err
	}
	size, err := v.historyBytes(due)
	if err != nil {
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
		m.reindexed()
	}
	return err == nil, err
}

// nextSpan returns the span to add, among the commits up to one. It is empty if none is due.
func (v *View) nextSpan(upTo uint64) (span, error) {
	all := span{v.Oldest, v.Head.Number}
	oldest, err := v.Commit(v.Oldest)
	if err != nil {
		return span{}, err
	}
	due, err := v.longSpan(v.cover(all), oldest.TotalBytes)
	if err != nil || due.from < due.to {
		return due, err
	}
	due, err = v.shortSpan(v.unindexed(all).from, max(shortSpanBytes, (v.Head.TotalBytes-oldest.TotalBytes)/maxShortSpans))
	if err != nil || due.to > upTo {
		return span{}, err
	}
	return due, nil
}

// longSpan returns a span that is due to cover some of the outermost ones, or an empty one. Expired is how
// many bytes of history have gone.
//
// The history is cut at the multiples of each length, and a long span covers the spans that begin between
// two cuts. The cuts do not move, so the rest of a span whose start has expired is never written again.
func (v *View) longSpan(outermost []span, expired uint64) (span, error) {
	if len(outermost) == 0 {
		return span{}, nil
	}
	// starts has the place of each span in the history, in bytes, and then the end of the last.
	starts := make([]uint64, 0, len(outermost)+1)
	for _, s := range append(slices.Clip(outermost), span{from: outermost[len(outermost)-1].to}) {
		commit, err := v.Commit(s.from)
		if err != nil {
			return span{}, err
		}
		starts = append(starts, commit.TotalBytes)
	}
	for length := uint64(shortSpanBytes * spanFanout); length <= (v.Head.TotalBytes-expired)/2; length *= spanFanout {
		var largest uint64
		for first, end := 0, 1; end < len(starts); end++ {
			largest = max(largest, starts[end]-starts[end-1])
			cut := starts[first] - starts[first]%length
			if starts[end] < cut+length {
				continue
			}
			// A span is written again only into one of at least twice its size.
			if cut >= expired && 2*largest <= starts[end]-starts[first] {
				return span{outermost[first].from, outermost[end-1].to}, nil
			}
			first, largest = end, 0
		}
	}
	return span{}, nil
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

func (m *machine) dropExpiredSpans() {
	m.inUse.RLock()
	defer m.inUse.RUnlock()
	v, err := m.acquire()
	if err != nil {
		return
	}
	defer v.Release()
	expired := slices.DeleteFunc(v.spans(), func(s span) bool { return s.from >= v.Oldest })
	for _, s := range expired {
		v.files.graph.Forget(s.name())
	}
	if len(expired) > 0 {
		m.reindexed()
	}
}

// reindexed publishes a change to the index. That can be made again after a crash, so it is not worth a
// checkpoint before the shard falls idle.
func (m *machine) reindexed() {
	m.reorganised()
	signal(m.active)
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
