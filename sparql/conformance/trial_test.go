package conformance

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/results"
	"github.com/onticdb/ontic/sparql/syntax"
)

// A trial is a generated dataset, as the store and as the naive evaluator hold it.
type trial struct {
	quads    []rdf.Quad
	snapshot *graph.Snapshot
	options  sparql.Options
	graphs   map[string]*tripleSet // unions already built
	// remote is the dataset of every SERVICE: reached directly as :local, and through query text as
	// :remote. It has no blank nodes, which would not keep their identity between requests.
	remote *trial
}

func newTrial(g generator) *trial {
	holding := func(quads []rdf.Quad) *trial {
		return &trial{quads: quads, snapshot: g.snapshot(quads), graphs: map[string]*tripleSet{}}
	}
	t := holding(g.quads())
	if g.chance(25) {
		t.snapshot = g.restrictedSnapshot(t.quads)
	}
	t.remote = holding(slices.DeleteFunc(g.quads(), func(q rdf.Quad) bool { return q.S.IsBlank() || q.O.IsBlank() }))
	t.remote.options = sparql.Options{Services: t.remote, Datasets: t.remote.local}
	t.options = t.remote.options
	t.options.UnionDefaultGraph = g.chance(25)
	if !t.options.UnionDefaultGraph && g.chance(25) {
		t.options.InferredGraph = iri("g0")
	}
	return t
}

func (t *trial) local(_ context.Context, endpoint string) (local *sparql.Local, _ error) {
	if rdf.IRI(endpoint) == iri("local") {
		local = &sparql.Local{Snapshot: t.snapshot}
	}
	return local, nil
}

// Select makes a trial a sparql.Services.
func (t *trial) Select(ctx context.Context, _, text string) (*results.Document, error) {
	q, err := syntax.ParseQuery(text, syntax.Options{})
	if err != nil {
		return nil, fmt.Errorf("SERVICE sent %s: %w", text, err)
	}
	var body bytes.Buffer
	if err := sparql.Query(ctx, t.snapshot, q, t.options).Write(&body, string(results.TSV)); err != nil {
		return nil, err
	}
	return results.Read(&body, results.TSV)
}

func (t *trial) naive(vars algebra.Vars, dataset *algebra.Dataset) naive {
	all := []rdf.Term{{}, iri("g0"), iri("g1")}
	if dataset == nil {
		dataset = &algebra.Dataset{Default: all[:1], Named: all[1:]}
		if t.options.UnionDefaultGraph {
			dataset.Default = all
		} else if !t.options.InferredGraph.IsZero() {
			dataset.Default = all[:2]
		}
	}
	n := naive{
		vars: vars, named: map[rdf.Term]*tripleSet{}, fuel: new(4_000_000),
		active: t.union(dataset.Default...), outer: make(solution, len(vars)),
	}
	for _, name := range dataset.Named {
		if named := t.union(name); len(named.triples) > 0 {
			n.named[name] = named
		}
	}
	if t.remote != nil {
		n.remote = new(t.remote.naive(vars, nil))
	}
	return n
}

func (t *trial) union(names ...rdf.Term) *tripleSet {
	key := solution(names).key()
	if t.graphs[key] == nil {
		t.graphs[key] = unionOf(t.quads, func(name rdf.Term) bool { return slices.Contains(names, name) })
	}
	return t.graphs[key]
}
