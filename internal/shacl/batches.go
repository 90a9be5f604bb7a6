package shacl

import (
	"iter"
	"math"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/nfa"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/shapes"
)

// A targetStream gives, in ascending order, the focus nodes that one class, predicate or list gives a shape.
type targetStream struct {
	shape *Shape
	// read holds the nodes that have been read and not yet given out. It may have repeats.
	read []graph.ID
	// These say how to read on. If open is false there is no more.
	open    bool
	pattern graph.Quad
	order   graph.Order
	from    graph.ID
}

// Batches gives the affected nodes that are targets, about [Program.BatchSize] at a time. Each batch is a range
// of IDs, so a node is in only one.
func (a *Affected) Batches(in *Evaluation) iter.Seq[[]Job] {
	return func(yield func([]Job) bool) {
		listed := a.listedJobs(in)
		if len(a.everyTarget.members) == 0 {
			yield(listed)
			return
		}
		var streams []*targetStream
		for _, j := range listed {
			streams = append(streams, &targetStream{shape: j.Shape, read: sortedSet(j.Nodes)})
		}
		streams = append(streams, in.targetStreams(a.everyTarget.members)...)
		for len(streams) > 0 && in.Main.Alive() && yield(in.nextBatch(streams)) {
			streams = slices.DeleteFunc(streams, func(s *targetStream) bool { return !s.open && len(s.read) == 0 })
			in.Main.verdicts, in.Main.explanations = emptied(in.Main.verdicts), emptied(in.Main.explanations)
		}
	}
}

// targetStreams returns those of one shape next to each other.
func (e *Evaluation) targetStreams(roots []*Shape) []*targetStream {
	streams := make([][]*targetStream, len(roots))
	e.forEach(len(roots), len(roots) > 1, func(c *Checker, i int) {
		streams[i] = c.targetStreams(roots[i])
		e.fail(schedule.Yield(c.ctx)) // One step here can be a query.
	})
	return slices.Concat(streams...)
}

func (c *Checker) targetStreams(s *Shape) (streams []*targetStream) {
	add := func(order graph.Order, pattern graph.Quad) {
		pattern.G = graph.UnionGraph
		if c.data.Has(pattern) {
			streams = append(streams, &targetStream{shape: s, open: true, pattern: pattern, order: order})
		}
	}
	var listed []graph.ID
	for _, t := range s.targets {
		switch t.kind {
		case shapes.TargetNode:
			listed = append(listed, c.ID(t.term))
		case shapes.TargetSPARQL:
			listed = append(listed, c.selected(s, t.query)...)
		case shapes.TargetClass:
			for _, class := range c.hierarchy(c.ID(t.term), nfa.Backward) {
				add(graph.POS, graph.Quad{P: c.ID(RDFType), O: class})
			}
		case shapes.TargetSubjectsOf:
			add(graph.PSO, graph.Quad{P: c.ID(t.term)})
		case shapes.TargetObjectsOf:
			add(graph.POS, graph.Quad{P: c.ID(t.term)})
		}
	}
	if len(listed) > 0 {
		streams = append(streams, &targetStream{shape: s, read: sortedSet(listed)})
	}
	return streams
}

// nextBatch lets each stream read ahead, and takes from all of them the nodes up to where the first has stopped.
func (e *Evaluation) nextBatch(streams []*targetStream) (jobs []Job) {
	open := 0
	for _, s := range streams {
		if s.open {
			open++
		}
	}
	share := e.BatchSize/max(open, 1) + 1
	e.forEach(len(streams), open > 1, func(c *Checker, i int) {
		streams[i].fill(c.data, share)
		e.fail(schedule.Yield(c.ctx))
	})
	last := graph.ID(math.MaxUint64)
	for _, s := range streams {
		if s.open {
			last = min(last, s.from-1)
		}
	}
	for _, s := range streams {
		n, _ := slices.BinarySearchFunc(s.read, last, func(node, last graph.ID) int {
			if node <= last {
				return -1
			}
			return 1
		})
		if len(jobs) > 0 && jobs[len(jobs)-1].Shape == s.shape {
			jobs[len(jobs)-1].Nodes = append(jobs[len(jobs)-1].Nodes, s.read[:n]...)
		} else {
			jobs = append(jobs, Job{s.shape, s.read[:n:n]})
		}
		s.read = s.read[n:]
	}
	e.forEach(len(jobs), len(jobs) > 1, func(_ *Checker, i int) { jobs[i].Nodes = sortedSet(jobs[i].Nodes) })
	return jobs
}

// fill reads on until the stream holds so many nodes, or has no more.
func (s *targetStream) fill(data *graph.Snapshot, count int) {
	if !s.open || len(s.read) >= count {
		return
	}
	cursor := data.Cursor(s.order)
	cursor.SeekRange(s.pattern, s.from, math.MaxUint64)
	held, wanted := len(s.read), min(count-len(s.read), cursor.Bound()+1)
	s.read = slices.Grow(s.read, wanted)[:held+wanted]
	columns := graph.Columns{S: s.read[held:]}
	if s.order == graph.POS && s.pattern.O == graph.None {
		columns = graph.Columns{O: s.read[held:]}
	}
	n := cursor.Read(columns, wanted)
	s.read, s.open = s.read[:held+n], n == wanted
	if s.open {
		s.from = s.read[len(s.read)-1] + 1
	}
}

// CheckEach validates the affected targets a batch at a time, and returns their number.
func (e *Evaluation) CheckEach(a *Affected, visit func(*Finding)) (focusNodes int) {
	for jobs := range a.Batches(e) {
		outcome := e.Check(jobs)
		for _, f := range outcome.Findings {
			visit(f)
		}
		focusNodes += outcome.FocusNodes
	}
	return focusNodes
}
