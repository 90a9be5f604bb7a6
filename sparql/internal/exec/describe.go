package exec

import (
	"context"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sparql/internal/plan"
)

// A Describer gives the concise bounded descriptions of resources: the triples of each, then those
// of the blank nodes that they lead to and of their reifiers. No triple is given twice.
type Describer struct {
	triples, reifiers reader
	nodes             rowSet // also the queue
	described         int
	reifies           graph.ID // graph.None if the source has no reifiers
	emit              func(graph.Quad) error
}

// Describer returns a describer of the resources in a source, which lasts as long as the program.
func (p *Program) Describer(ctx context.Context, source *plan.Source, emit func(graph.Quad) error) *Describer {
	rt := &p.rt
	rt.ctx = ctx
	d := &Describer{triples: reader{rt: rt, source: source}, reifiers: reader{rt: rt, source: source}, nodes: newRowSet(1), emit: emit}
	if reifies := rt.env.ID(vocab.RDFReifies); rt.snapshot.Has(graph.Quad{P: reifies, G: source.Graph}) {
		d.reifies = reifies
	}
	return d
}

// Describe gives the description of a resource, apart from what it has given before.
func (d *Describer) Describe(resource graph.ID) error {
	if !isResource(resource) {
		return nil
	}
	if err := d.enqueue(resource); err != nil {
		return err
	}
	for ; d.described < d.nodes.n; d.described++ {
		d.triples.seek(graph.Quad{S: d.nodes.cells[d.described], G: d.triples.source.Graph})
		if err := d.triples.each(d.visit); err != nil {
			return err
		}
	}
	return nil
}

func (d *Describer) enqueue(node graph.ID) error {
	_, _, err := d.nodes.insert(d.triples.rt.env, []graph.ID{node})
	return err
}

func (d *Describer) visit(quad graph.Quad) error {
	quad.G = graph.DefaultGraph
	if quad.O.Kind() == rdf.KindBlank {
		if err := d.enqueue(quad.O); err != nil {
			return err
		}
	}
	if d.reifies != graph.None {
		if err := d.enqueueReifiers(quad); err != nil {
			return err
		}
	}
	return d.emit(quad)
}

func (d *Describer) enqueueReifiers(quad graph.Quad) error {
	snapshot := d.reifiers.rt.snapshot
	terms := snapshot.Decode(quad)
	statement, known := snapshot.Lookup(rdf.TripleTerm(terms.S, terms.P, terms.O))
	if !known {
		return nil
	}
	d.reifiers.seek(graph.Quad{P: d.reifies, O: statement, G: d.reifiers.source.Graph})
	return d.reifiers.each(func(reification graph.Quad) error { return d.enqueue(reification.S) })
}
