package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/wire"
)

// A proposal may rest on anything that the model has read, so it is sent with the run's first read_at. A change
// since then that the model has already seen is not worth a step, and the loop sends the proposal again itself.

// noteCommit takes the read_at of an answer.
func (e *evidence) noteCommit(answer json.RawMessage) {
	var read struct {
		At string `json:"read_at"`
	}
	if json.Unmarshal(answer, &read) != nil || read.At == "" {
		return
	}
	// Reads of one step run together, so the first to be noted need not be the earliest.
	if e.FirstRead == "" || commitNumber(read.At) < commitNumber(e.FirstRead) {
		e.FirstRead = read.At
	}
}

func commitNumber(id string) (number uint64) {
	_, _ = fmt.Sscanf(id, "%d-", &number) // The server made the ID.
	return number
}

func (c *call) intent() string { return c.action() + " " + c.object() }

func (e *evidence) readAtFor(w *call) string { return cmp.Or(e.Current[w.intent()], e.FirstRead) }

// staleRead returns what has changed since a proposal's read_at, if that is why it was refused.
func staleRead(failure *client.Error) (stale wire.StaleRead, ok bool) {
	ok = failure != nil && failure.Code == fault.StaleVersion && json.Unmarshal(failure.Details, &stale) == nil
	return stale, ok && stale.ReadAt != ""
}

// catchUpOn moves a stale write's read_at on, and reports whether the model knew of every change when it made the call.
func (e *evidence) catchUpOn(w *call) (knew bool) {
	stale, ok := staleRead(w.err)
	if !ok {
		return false
	}
	if e.Current == nil {
		e.Current = map[string]string{}
	}
	e.Current[w.intent()] = stale.ReadAt
	return !stale.More && !slices.ContainsFunc(stale.Changed, func(changed wire.ChangedFact) bool {
		seen := e.Objects[changed.Object]
		return changed.Version == 0 || seen.Version < changed.Version || seen.VersionAt >= w.step
	})
}

// rereadStale shows the model the target of a stale request, and the other changed objects that it knows.
func (r *runner) rereadStale(ctx context.Context, c *call, target string, failure *client.Error) {
	ids := []string{target}
	stale, _ := staleRead(failure)
	for _, changed := range stale.Changed {
		if _, known := r.Evidence.Objects[changed.Object]; known && !slices.Contains(ids, changed.Object) {
			ids = append(ids, changed.Object)
		}
	}
	for _, id := range ids {
		_, _ = r.reread(ctx, c, id) // Without it the model has to read the object itself.
	}
}
