// Package search ranks the nodes of a snapshot by text, with [Text], and by vector, with [Nearest].
// Both take a [Scope], which says what may be found, and return the best as [Hit] values.
//
// It indexes terms, not quads. Each block of the store's dictionary gets its index when it is first
// searched, and the index only names values. Which nodes have those values is read from the snapshot.
// So commits do no work for search, any snapshot can be searched, and a score depends on nothing that
// the snapshot's filter hides.
package search

import (
	"context"
	"errors"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
)

// cancelInterval is the number of small steps between two looks at the context.
const cancelInterval = 1024

// A Scope says what is searched.
type Scope struct {
	Data *graph.Snapshot
	// Predicates are those whose values count. For text, nil means all.
	Predicates []rdf.Term
	// Filter, unless nil, decides which nodes may be hits. It is applied before Limit.
	Filter Filter
	// Limit is the number of hits wanted, which must be positive.
	Limit int
}

// A Filter is a set of nodes. A search asks about single nodes until most turn out not to be in it.
type Filter interface {
	Admits(node graph.ID) bool
	Each(ctx context.Context, visit func(node graph.ID)) error
}

// A Hit is a node that was found. Hits come best first, and those that tie in the order of their terms.
type Hit struct {
	Node graph.ID
	Term rdf.Term
	// Score is from 0 to 1 for text, and the cosine for vectors.
	Score float64
}

// predicateIDs leaves out the predicates that the snapshot lacks.
func (s *Scope) predicateIDs() (ids []graph.ID) {
	for _, predicate := range s.Predicates {
		if id, known := s.Data.Lookup(predicate); known {
			ids = append(ids, id)
		}
	}
	return ids
}

// interrupted gives the error of a context its code.
func interrupted(err error) error {
	switch _, coded := errors.AsType[*fault.Error](err); {
	case coded:
		return err
	case errors.Is(err, context.DeadlineExceeded):
		timeout := fault.New(fault.Timeout, "the search ran past its time limit; what it has indexed is kept, so another try gets further (%w)", err)
		timeout.Retryable = true
		return timeout
	case errors.Is(err, context.Canceled):
		return fault.New(fault.Unavailable, "the search was stopped: %w", err)
	default:
		return err
	}
}
