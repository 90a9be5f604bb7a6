package actions

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/dataset/reservation"
	"github.com/onticdb/ontic/internal/fault"
)

// DefaultInstallWait is how long an installation waits for the requests in its way, unless it is told.
const DefaultInstallWait = 30 * time.Second

// Install is [dataset.Dataset.Apply] with care for the open requests. It waits up to some time for those under
// way that the version affects, and meanwhile no other request of their actions starts. It then ends the
// waiting requests that can no longer be approved. A dry run lists both kinds.
func (s *Service) Install(ctx context.Context, d *dataset.Dataset, a dataset.Apply, wait time.Duration) (dataset.Applied, error) {
	w := s.supervisors.Of(d)
	var outdated []outdatedRequest
	migrated := a.Migration != "" || a.Rewrite != nil
	a.Preview = func(tx *dataset.Tx) error {
		t, err := w.begin(tx)
		if err == nil {
			outdated, err = t.findOutdated(migrated)
		}
		return err
	}
	w.installing.RLock()
	defer w.sweepSoon()
	defer w.installing.RUnlock()
	applied, err := w.applyWhenFree(ctx, a, cmp.Or(wait, DefaultInstallWait))
	if err != nil {
		return applied, err
	}
	if applied.Changed && !applied.DryRun {
		if outdated, err = w.endOutdated(ctx, migrated); err != nil { // The version stands, and a sweep will do the rest.
			applied.Warnings = append(applied.Warnings, "the requests that wait for approval are yet to be checked against this version")
		}
	}
	for _, r := range outdated {
		applied.Ends = append(applied.Ends, r.AffectedRequest)
	}
	return applied, nil
}

func (w *supervisor) applyWhenFree(ctx context.Context, a dataset.Apply, wait time.Duration) (dataset.Applied, error) {
	held, awaited := map[string]bool{}, map[string]bool{}
	defer func() { w.release(held) }()
	var deadline time.Time
	for {
		applied, err := w.dataset.Apply(ctx, a)
		refusal, ok := errors.AsType[*reservation.ObstacleError](err)
		if !ok {
			return applied, err
		}
		deadline = cmp.Or(deadline, time.Now().Add(wait))
		for _, request := range refusal.Obstacles {
			if awaited[request.ID] { // It is not about to end: its outcome is unknown, or actions are suspended.
				return applied, reservation.Obstacles{request}.Err()
			}
			if !held[request.Action] {
				held[request.Action] = true
				w.hold(request.Action)
			}
		}
		if !w.awaitAll(ctx, refusal.Obstacles, deadline, awaited) {
			return applied, err
		}
	}
}

func (w *supervisor) awaitAll(ctx context.Context, requests reservation.Obstacles, deadline time.Time, awaited map[string]bool) bool {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	for _, request := range requests {
		awaited[request.ID] = true
		if !w.await(ctx, request.ID, flowKey{}) {
			return false
		}
	}
	return true
}

func (w *supervisor) hold(action string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.held[action]++
}

func (w *supervisor) release(actions map[string]bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for action := range actions {
		w.held[action]--
	}
	close(w.unheld)
	w.unheld = make(chan struct{})
}

// A heldError is the cause of the retryable error for a request that an installation keeps from starting.
type heldError struct{ until <-chan struct{} }

func (heldError) Error() string { return "a new ontology version waits for its requests to end" }

func (w *supervisor) checkUnheld(action string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.held[action] == 0 {
		return nil
	}
	return fault.New(fault.Unavailable, "%s cannot start while %w; try again", action, heldError{w.unheld})
}
