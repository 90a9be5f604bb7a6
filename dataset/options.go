package dataset

import (
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
)

// Options are the settings of a dataset. The zero value gives the defaults.
type Options struct {
	// UnionDefaultGraph makes the default graph of SPARQL the union of all graphs, the ontology and the
	// inferred triples among them. In a dataset without it, the default graph is the unnamed graph and
	// the inferred triples. Given as false it chooses nothing: a new dataset gets the union, and an
	// existing one stays as it is.
	UnionDefaultGraph bool `json:"unionDefaultGraph"`
	// NoUnionDefaultGraph turns UnionDefaultGraph off. It is never set in the options of a dataset.
	NoUnionDefaultGraph bool `json:"-"`
	// StrictDefaultGraph makes the default graph the unnamed graph alone, as in the W3C's tests. It
	// turns UnionDefaultGraph off.
	StrictDefaultGraph bool `json:"strictDefaultGraph"`
	// AnonymousRead lets the server answer queries that come without a token.
	AnonymousRead bool `json:"anonymousRead"`
	// ReportOnly admits and tracks violations, whatever mode the ontology asks for.
	ReportOnly bool      `json:"reportOnly"`
	History    Retention `json:"history"`
}

// DefaultOptions returns the options that a dataset has if it was created with the zero value.
func DefaultOptions() Options { return Options{UnionDefaultGraph: true} }

func (o Options) check() error { return o.History.check() }

// checkReplacing refuses a request for the union that would have no effect.
func (o Options) checkReplacing(present Options) error {
	if present.StrictDefaultGraph && o.StrictDefaultGraph && o.UnionDefaultGraph && !o.NoUnionDefaultGraph {
		return fault.New(fault.InvalidArguments, "the default graph cannot be both strict and the union: turn strictDefaultGraph off as well")
	}
	return nil
}

// replacing returns the options to store in place of a dataset's present ones.
func (o Options) replacing(present Options) Options {
	o.UnionDefaultGraph = (o.UnionDefaultGraph || present.UnionDefaultGraph) && !o.NoUnionDefaultGraph && !o.StrictDefaultGraph
	o.NoUnionDefaultGraph = false
	return o
}

// forQueries gives a snapshot the default graph that the options choose.
func (o Options) forQueries(data *graph.Snapshot) *graph.Snapshot {
	switch {
	case o.StrictDefaultGraph:
		return data
	case o.UnionDefaultGraph:
		return data.WithQueryGraph(graph.UnionGraph)
	default:
		return data.WithQueryGraph(data.DefaultWith(InferredGraph))
	}
}
