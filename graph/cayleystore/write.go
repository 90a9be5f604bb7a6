package cayleystore

import (
	"errors"

	cayley "github.com/cayleygraph/cayley/graph"
	"github.com/cayleygraph/quad"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
)

// ApplyDeltas applies all of the deltas in order, or none.
func (s *Store) ApplyDeltas(deltas []cayley.Delta, ignore cayley.IgnoreOpts) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	txn := s.Snapshot().Begin()
	for _, delta := range deltas {
		if err := apply(txn, delta, ignore); err != nil {
			return &cayley.DeltaError{Delta: delta, Err: err}
		}
	}
	s.current.Store(txn.Snapshot())
	return nil
}

func apply(txn *graph.Txn, delta cayley.Delta, ignore cayley.IgnoreOpts) error {
	q, err := toQuad(delta.Quad)
	if err != nil {
		return err
	}
	switch delta.Action {
	case cayley.Add:
		if !txn.InsertTerms(q) && !ignore.IgnoreDup {
			return cayley.ErrQuadExists
		}
	case cayley.Delete:
		if !txn.DeleteTerms(q) && !ignore.IgnoreMissing {
			return cayley.ErrQuadNotExist
		}
	default:
		return cayley.ErrInvalidAction
	}
	return nil
}

func toQuad(q quad.Quad) (rdf.Quad, error) {
	if !q.IsValid() {
		return rdf.Quad{}, quad.ErrInvalid
	}
	subject, errS := ToTerm(q.Subject)
	predicate, errP := ToTerm(q.Predicate)
	object, errO := ToTerm(q.Object)
	label, errG := ToTerm(q.Label)
	return rdf.Quad{S: subject, P: predicate, O: object, G: label}, errors.Join(errS, errP, errO, errG)
}

// NewQuadWriter returns a writer that adds each batch atomically and ignores duplicates.
func (s *Store) NewQuadWriter() (quad.WriteCloser, error) { return quadWriter{s}, nil }

type quadWriter struct{ store *Store }

func (w quadWriter) WriteQuad(q quad.Quad) error {
	_, err := w.WriteQuads([]quad.Quad{q})
	return err
}

func (w quadWriter) WriteQuads(batch []quad.Quad) (int, error) {
	deltas := make([]cayley.Delta, len(batch))
	for i, q := range batch {
		deltas[i] = cayley.Delta{Quad: q, Action: cayley.Add}
	}
	if err := w.store.ApplyDeltas(deltas, cayley.IgnoreOpts{IgnoreDup: true}); err != nil {
		return 0, err
	}
	return len(batch), nil
}

func (quadWriter) Close() error { return nil }
