package exec

import (
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/sparql/internal/plan"
)

// graphs binds a variable to each named graph, or tests that its value is one.
type graphs struct {
	source *plan.Source
	out    output
}

func (rt *runtime) newGraphs(step *plan.Graphs, next operator, wanted demand) (operator, demand) {
	g := &graphs{source: &step.Source}
	rt.initOutput(&g.out, &step.Header, next, wanted.live)
	return g, wanted.reading(step.Adds)
}

func (g *graphs) push(in *Batch) error {
	g.out.begin(in)
	for row, name := range in.column(g.source.Var) {
		var err error
		if name == graph.None {
			err = g.addAll(row)
		} else if g.out.rt.snapshot.Has(graph.Quad{G: name}) {
			err = g.add(row, name)
		}
		if err != nil {
			return err
		}
	}
	return g.out.flush()
}

func (g *graphs) addAll(row int) error {
	for name := range g.out.rt.snapshot.Graphs() {
		if err := g.add(row, name); err != nil {
			return err
		}
	}
	return g.out.rt.check()
}

func (g *graphs) add(row int, name graph.ID) error {
	if !g.source.Admits(name) {
		return nil
	}
	for _, column := range g.out.values {
		column[g.out.n] = name
	}
	return g.out.add(row)
}
