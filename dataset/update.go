package dataset

import (
	"cmp"
	"context"
	"slices"

	"github.com/onticdb/ontic/dataset/commit"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/algebra"
)

// Update commits a SPARQL update request as one transaction. The dataset sets the options
// UnionDefaultGraph, InferredGraph and Protected. LOAD fetches its document first, while other writes
// go on.
func (d *Dataset) Update(ctx context.Context, w Write, update *algebra.Update, options sparql.Options) (Result, error) {
	fetching, cancel := context.WithTimeout(ctx, cmp.Or(w.Timeout, d.catalog.writeTimeout()))
	defer cancel()
	update, err := sparql.FetchLoads(fetching, update, options)
	if err != nil {
		return Result{}, err
	}
	run := updateEdit(update, d.updateOptions(options))
	cleared, err := d.graphsClearedInBulk(update)
	if err != nil {
		return Result{}, err
	}
	if len(cleared) > 0 {
		// Replacing a graph with nothing takes no patch. The update then clears
		// whatever else it names, such as a graph that has been made meanwhile.
		return d.Load(ctx, Load{Write: w, Replace: cleared, finish: run})
	}
	change := w.change()
	change.Empties, change.Edit = graphsEmptied(update), run
	change.Finish = func(e *commit.Evaluation) error { return recordGraphs(e, update) }
	return d.pipeline.Commit(ctx, change)
}

// updateEdit is [commit.Change.Edit] for an update.
func updateEdit(update *algebra.Update, options sparql.Options) func(*commit.Evaluation, *graph.Txn) error {
	return func(e *commit.Evaluation, txn *graph.Txn) error {
		own := options
		own.BoundedTxn = e.Packs()
		if own.Functions == nil && e.Schema != nil {
			own.Functions = e.Schema.Validator.Functions()
		}
		own.Created = func(name rdf.Term) (bool, error) { return wasCreated(e, name) }
		return sparql.Update(e.Context, txn, update, own)
	}
}

// graphsEmptied is [commit.Change.Empties] for an update.
func graphsEmptied(update *algebra.Update) func(rdf.Term) bool {
	var targets []algebra.Target
	for _, operation := range update.Operations {
		switch operation := operation.(type) {
		case *algebra.Clear:
			targets = append(targets, operation.Target)
		case *algebra.Drop:
			targets = append(targets, operation.Target)
		case *algebra.Transfer:
			if operation.Mode != algebra.Add {
				targets = append(targets, algebra.Target{Scope: algebra.OneGraph, Graph: operation.To})
			}
			if operation.Mode == algebra.Move {
				targets = append(targets, algebra.Target{Scope: algebra.OneGraph, Graph: operation.From})
			}
		case *algebra.DeleteData:
			return nil
		case *algebra.Modify:
			if len(operation.Delete) > 0 {
				return nil
			}
		}
	}
	if targets == nil {
		return nil
	}
	return func(name rdf.Term) bool {
		return slices.ContainsFunc(targets, func(target algebra.Target) bool {
			switch target.Scope {
			case algebra.OneGraph, algebra.DefaultGraph:
				return name == target.Graph
			case algebra.NamedGraphs:
				return !name.IsZero()
			default:
				return true
			}
		})
	}
}

// graphsClearedInBulk returns the graphs that an update empties, if it does nothing but that and they are
// large together. The small ones are among them, since an edit that follows a load is made in the writer's turn.
func (d *Dataset) graphsClearedInBulk(update *algebra.Update) (names []rdf.Term, err error) {
	var targets []algebra.Target
	for _, operation := range update.Operations {
		switch operation := operation.(type) {
		case *algebra.Clear:
			targets = append(targets, operation.Target)
		case *algebra.Drop:
			targets = append(targets, operation.Target)
		default:
			return nil, nil
		}
	}
	view, err := d.replica.Shard.View()
	if err != nil {
		return nil, err
	}
	defer view.Release()
	seen, quads := map[graph.ID]bool{}, 0
	for _, target := range targets {
		for _, id := range graphsOf(view.Graph, target) {
			if name := view.Graph.Term(id); !seen[id] && !Protected(name) {
				names, seen[id] = append(names, name), true
				quads += view.Graph.Count(graph.Quad{G: id})
			}
		}
	}
	if quads <= commit.MaxUnstaged {
		return nil, nil
	}
	return names, nil
}

func graphsOf(data *graph.Snapshot, target algebra.Target) []graph.ID {
	switch target.Scope {
	case algebra.OneGraph:
		if id, known := commit.LookUpGraph(data, target.Graph); known {
			return []graph.ID{id}
		}
		return nil
	case algebra.DefaultGraph:
		return []graph.ID{graph.DefaultGraph}
	case algebra.NamedGraphs:
		return slices.Collect(data.Graphs())
	default:
		return append(slices.Collect(data.Graphs()), graph.DefaultGraph)
	}
}

func (d *Dataset) updateOptions(options sparql.Options) sparql.Options {
	own := d.Options()
	options.UnionDefaultGraph, options.InferredGraph, options.Protected = own.UnionDefaultGraph, InferredGraph, Protected
	if own.StrictDefaultGraph {
		options.InferredGraph = rdf.Term{}
	}
	return options
}
