package dataset

import (
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
)

// DefaultOptions returns the options that a dataset has if it was created with the zero value.
func DefaultOptions() Options { return Options{UnionDefaultGraph: true} }

// checkReplacingOptions refuses a request for the union that would have no effect.
func checkReplacingOptions(o Options, present Options) error {
	if present.StrictDefaultGraph && o.StrictDefaultGraph && o.UnionDefaultGraph && !o.NoUnionDefaultGraph {
		return fault.New(fault.InvalidArguments, "the default graph cannot be both strict and the union: turn strictDefaultGraph off as well")
	}
	return nil
}

// replacingOptions returns the options to store in place of a dataset's present ones.
func replacingOptions(o Options, present Options) Options {
	o.UnionDefaultGraph = (o.UnionDefaultGraph || present.UnionDefaultGraph) && !o.NoUnionDefaultGraph && !o.StrictDefaultGraph
	o.NoUnionDefaultGraph = false
	return o
}

// snapshotForQueries gives a snapshot the default graph that the options choose.
func snapshotForQueries(o Options, data *graph.Snapshot) *graph.Snapshot {
	switch {
	case o.StrictDefaultGraph:
		return data
	case o.UnionDefaultGraph:
		return data.WithQueryGraph(graph.UnionGraph)
	default:
		return data.WithQueryGraph(data.DefaultWith(InferredGraph))
	}
}
