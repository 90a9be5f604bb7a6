package sparql

import (
	"context"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/internal/plan"
	"github.com/onticdb/ontic/sparql/internal/update"
)

// Update applies the operations of a request in order. After an error the transaction may hold part
// of them, and must be dropped.
func Update(ctx context.Context, txn *graph.Txn, request *algebra.Update, options Options) error {
	request, err := FetchLoads(ctx, request, options)
	if err != nil {
		return err
	}
	writer := update.Writer{Txn: txn, Protected: options.Protected, Created: options.Created, BoundedTxn: options.BoundedTxn}
	// Where a request gives its own dataset, what it matches need not be what it means to delete.
	writer.Union = options.UnionDefaultGraph && options.dataset(nil) == nil
	for i, operation := range request.Operations {
		if err := ctx.Err(); err != nil {
			return asFault(err)
		}
		writer.LookAhead(request.Operations[i:])
		if modification, ok := operation.(*algebra.Modify); ok {
			err = modify(ctx, &writer, modification, options)
		} else {
			err = writer.Apply(ctx, operation)
		}
		if err != nil {
			return asFault(err)
		}
	}
	return nil
}

func modify(ctx context.Context, writer *update.Writer, operation *algebra.Modify, options Options) error {
	if options.dataset(nil) != nil && (operation.Using != nil || !operation.With.IsZero()) {
		return fault.New(fault.InvalidArguments, "an update with USING or WITH cannot also be given a dataset by the protocol")
	}
	writer.InternConstants(operation)
	snapshot := writer.Txn.Snapshot()
	env := options.newEnv(ctx, snapshot, operation.Base)
	defer env.Close()
	dataset := plan.NewDataset(env, options.dataset(operation.Using), options.defaultGraph(snapshot))
	if operation.Using == nil && !operation.With.IsZero() {
		dataset.Default = plan.OneGraph(env.ID(operation.With))
	}
	where, err := plan.New(ctx, plan.Input{
		Snapshot: snapshot, Statistics: snapshot.Unfiltered(), Env: env, Dataset: dataset, Vars: operation.Vars, Pattern: operation.Where,
	})
	if err != nil {
		return err
	}
	remote := &endpoints{options: &options, env: env, vars: operation.Vars, base: operation.Base}
	defer remote.release()
	return writer.Modify(ctx, operation, where, options.execOptions(remote))
}

// FetchLoads returns a request in which every LOAD has become the INSERT DATA of its document, so
// that applying it waits for no download. Update calls it too.
func FetchLoads(ctx context.Context, request *algebra.Update, options Options) (*algebra.Update, error) {
	fetched, budget := request, options.budget()
	for i, operation := range request.Operations {
		load, ok := operation.(*algebra.Load)
		if !ok {
			continue
		}
		quads, err := fetch(ctx, load, &options, &budget)
		if ctx.Err() != nil {
			return nil, asFault(ctx.Err())
		}
		if err != nil && !load.Silent {
			return nil, err
		}
		if fetched == request {
			fetched = &algebra.Update{Prologue: request.Prologue, Operations: slices.Clone(request.Operations)}
		}
		fetched.Operations[i] = &algebra.InsertData{Quads: quads, Loaded: true}
	}
	return fetched, nil
}

// loadedQuadBytes is about what a loaded quad takes in memory beside its terms.
const loadedQuadBytes = 128

// fetch returns all of a document or none of it, and takes its size from the budget. A document's
// named graphs stay as they are, unless the LOAD has an INTO.
func fetch(ctx context.Context, load *algebra.Load, options *Options, budget *int64) ([]rdf.Quad, error) {
	if options.Loader == nil {
		return nil, fault.New(fault.Forbidden, "LOAD %s is not allowed: no remote host is", load.Source)
	}
	var quads []rdf.Quad
	err := options.Loader.Load(ctx, load.Source.Value(), func(quad rdf.Quad) error {
		*budget -= int64(loadedQuadBytes + len(quad.S.Key()) + len(quad.P.Key()) + len(quad.O.Key()) + len(quad.G.Key()))
		if *budget < 0 {
			return fault.New(fault.LimitExceeded, "LOAD %s needs more than the memory budget of %d bytes", load.Source, options.budget())
		}
		quad = quad.Clone()
		if !load.Into.IsZero() {
			quad.G = load.Into
		}
		quads = append(quads, quad)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return quads, nil
}
