// Package update applies the operations of SPARQL Update to a transaction.
//
// The specification knows only a default graph that is one graph. Where it is a union, a triple
// without GRAPH is deleted from each writable graph that holds it (holders.go), and what replaces it
// is inserted there, by DELETE/INSERT (placement.go) and by an INSERT DATA after a delete (data.go).
package update

import (
	"context"
	"fmt"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
)

// checkEvery is the number of quads written between looks at the context.
const checkEvery = 1024

// A Writer applies operations to one transaction.
type Writer struct {
	Txn *graph.Txn
	// Protected, unless nil, tells the named graphs that must not be written.
	Protected func(graph rdf.Term) bool
	// Created, unless nil, tells the empty graphs that earlier requests have left.
	Created func(graph rdf.Term) (bool, error)
	// Union says that the default graph of DELETE DATA and INSERT DATA is the union of all graphs.
	Union bool
	// BoundedTxn says that Txn bounds its own memory.
	BoundedTxn bool

	written int
	// exists says, of the graphs that this request has named, whether they exist even without a triple.
	exists map[rdf.Term]bool
	// replaced is nil unless the operation is one of some deletes and the INSERT DATA after them.
	replaced replacedTriples
	deleting bool // the last operation only deleted
}

// Apply applies any operation that reads nothing but the transaction's graphs, which leaves out
// LOAD and DELETE/INSERT.
func (w *Writer) Apply(ctx context.Context, operation algebra.Operation) error {
	switch operation := operation.(type) {
	case *algebra.InsertData:
		return w.insertData(ctx, operation.Quads)
	case *algebra.DeleteData:
		return w.deleteData(ctx, operation.Quads)
	case *algebra.Clear:
		return w.clear(ctx, operation.Target, operation.Silent)
	case *algebra.Drop:
		// The store has no empty graphs, so dropping one is clearing it.
		defer w.noteDropped(operation.Target)
		return w.clear(ctx, operation.Target, operation.Silent)
	case *algebra.Create:
		return unlessSilent(operation.Silent, w.create(operation.Graph))
	case *algebra.Transfer:
		return w.transfer(ctx, operation)
	default:
		panic(fmt.Sprintf("update: unknown operation %T", operation))
	}
}

func unlessSilent(silent bool, err error) error {
	if silent {
		return nil
	}
	return err
}

func (w *Writer) wrote(ctx context.Context) error {
	if w.written++; w.written%checkEvery != 0 {
		return nil
	}
	return ctx.Err()
}

func (w *Writer) isProtected(name rdf.Term) bool {
	return !name.IsZero() && w.Protected != nil && w.Protected(name)
}

func (w *Writer) checkWritable(name rdf.Term) error {
	if w.isProtected(name) {
		return fault.New(fault.Forbidden, "graph %s is read-only", name)
	}
	return nil
}
