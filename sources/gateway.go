package sources

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"golang.org/x/sync/semaphore"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/sources/database"
)

// maxWriters bounds the connections over which a server writes to one source.
const maxWriters = 8

// A Gateway is the sources as actions use them: it implements [actions.Sources].
type Gateway struct{ executors map[string]*executor }

// NewGateway returns the gateway to some sources, by name. It connects to none.
func NewGateway(locations map[string]Location) *Gateway {
	g := &Gateway{map[string]*executor{}}
	for name, location := range locations {
		g.executors[name] = &executor{location, semaphore.NewWeighted(maxWriters)}
	}
	return g
}

// Executor implements [actions.Sources].
func (g *Gateway) Executor(dataset, source string) (actions.Executor, error) {
	switch e := g.executors[source]; {
	case e == nil || !e.location.allows(dataset):
		return nil, fmt.Errorf("the server's configuration has no sources.%s that this dataset may use", source)
	case !e.location.Write:
		return nil, fmt.Errorf("the operator has not allowed that with sources.%s.write", source)
	default:
		return e, nil
	}
}

var errNotWritable = errors.New("only a database can be written to, not a file or a folder")

// An executor runs write-backs on one source.
type executor struct {
	location    Location
	connections *semaphore.Weighted
}

// Call implements [actions.Executor].
func (e *executor) Call(ctx context.Context, call actions.Call) (actions.Outcome, error) {
	return e.ask(ctx, func(address database.Address) (*database.Outcome, error) {
		return address.Transact(ctx, call.Key, call.Statements)
	})
}

// Lookup implements [actions.Executor]. It does not see a try that is about to commit, but the next try will.
func (e *executor) Lookup(ctx context.Context, call actions.Call) (actions.Outcome, error) {
	return e.ask(ctx, func(address database.Address) (*database.Outcome, error) { return address.Outcome(ctx, call.Key) })
}

func (e *executor) ask(ctx context.Context, question func(database.Address) (*database.Outcome, error)) (actions.Outcome, error) {
	path, address, err := e.location.resolve()
	if path != "" {
		err = errNotWritable
	}
	if err == nil {
		err = e.connections.Acquire(ctx, 1)
	}
	if err != nil {
		return actions.Outcome{}, fmt.Errorf("%w: %w", actions.ErrNotSent, err)
	}
	defer e.connections.Release(1)
	switch outcome, err := question(address); {
	case errors.Is(err, database.ErrNotCommitted):
		return actions.Outcome{}, fmt.Errorf("%w: %w", actions.ErrNotSent, err)
	case err != nil:
		return actions.Outcome{}, err
	case outcome == nil:
		return actions.Outcome{Status: actions.StatusNotFound}, nil
	case outcome.Partial:
		return actions.Outcome{Status: actions.StatusPartial, Message: outcome.Failure}, nil
	case outcome.Failure != "":
		return actions.Outcome{Status: actions.StatusFailed, Message: outcome.Failure}, nil
	case len(outcome.Result) == 0:
		return actions.Outcome{Status: actions.StatusSucceeded}, nil
	default:
		result, err := json.Marshal(outcome.Result)
		return actions.Outcome{Status: actions.StatusSucceeded, Result: result}, err
	}
}
