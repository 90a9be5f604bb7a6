package enclave

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/perdataset"
	"github.com/onticdb/ontic/internal/sleep"
)

// The core keeps an action that it cannot judge yet, and tries it again whenever the dataset changes: an approval,
// a reset of the kill switch or the end of a reservation may be what it waits for.
const (
	minRetryPause = 250 * time.Millisecond
	// retryPauseRatio keeps the tries of a long queue to a tenth of the time.
	retryPauseRatio = 10
)

func waitingKey(enclave string, a *localAction) string {
	return fmt.Sprintf("%s%s/%016x%s", waitingKeys, enclave, a.Time.UnixMicro(), a.ID)
}

func loadWaiting(tx *dataset.Tx, enclave string) ([]*localAction, error) {
	return loadAll[localAction](tx, waitingKeys+enclave+"/")
}

// keepWaiting commits only what is new, or each try would bring on the next.
func (r *replay) keepWaiting(ctx context.Context, a *localAction, reason string) (fate Fate, _ error) {
	encoded, err := json.Marshal(a)
	if err != nil {
		return fate, err
	}
	err = r.core.Control(ctx, a.Actor, func(tx *dataset.Tx) error {
		v, unread := loadFate(tx, r.enclave, a.ID)
		kept, err := tx.Get(waitingKey(r.enclave, a))
		if err = cmp.Or(unread, err); err != nil {
			return err
		} else if v.isJudged() || v != nil && v.Message == reason && bytes.Equal(kept, encoded) {
			fate = v.Fate
			return nil
		}
		fate = a.fate(Waiting)
		fate.Imported, fate.Message = tx.Time(), reason
		tx.Put(waitingKey(r.enclave, a), encoded)
		return store(tx, fateKey(r.enclave, a.ID), fateRecord{Fate: fate})
	})
	return fate, err
}

// judgeWaiting tries the enclave's waiting actions again, in order.
func (r *replay) judgeWaiting(ctx context.Context) error {
	var waiting []*localAction
	err := r.core.Inspect(ctx, func(tx *dataset.Tx) (err error) {
		waiting, err = loadWaiting(tx, r.enclave)
		return err
	})
	for i := 0; i < len(waiting) && err == nil; i++ {
		_, _, err = r.judge(ctx, waiting[i])
	}
	return err
}

// JudgeWaiting has the core go on trying the actions that wait, in the datasets that this member leads, until
// stop is called. That must be before either service is closed.
func (s *Service) JudgeWaiting(service *actions.Service) (stop func()) {
	group := perdataset.New(s.catalog, func(ctx context.Context, d *dataset.Dataset) (struct{}, []func()) {
		if len(s.enclavesOn(d)) == 0 {
			return struct{}{}, nil
		}
		return struct{}{}, []func(){func() { s.retryLoop(ctx, d, service) }}
	})
	group.Start()
	return group.Close
}

func (s *Service) retryLoop(ctx context.Context, d *dataset.Dataset, service *actions.Service) {
	for pause := time.Duration(0); sleep.For(ctx, pause); {
		began := time.Now()
		watch, err := d.Watch()
		if watch.Leads {
			err = s.retryAll(ctx, d, service)
		}
		pause = max(minRetryPause, retryPauseRatio*time.Since(began))
		if err != nil {
			if pause = max(pause, fetchRetry); ctx.Err() == nil && !fault.Is(err, fault.Unavailable) {
				s.config.Logger.Warn("the waiting actions of enclaves were not tried", "dataset", d.Name(), "error", err)
			}
			continue
		}
		select {
		case <-watch.Applied:
		case <-watch.Elected:
		case <-ctx.Done():
		}
	}
}

func (s *Service) retryAll(ctx context.Context, d *dataset.Dataset, service *actions.Service) (err error) {
	defer damage.Guard(&err)()
	// What this replica has yet to apply brings on another try, so looking need not wake the other members.
	ctx = dataset.WithFreshness(ctx, dataset.Freshness{Local: true})
	for _, enclave := range s.enclavesOn(d) {
		err = cmp.Or(err, s.newReplay(d, service, enclave).judgeWaiting(ctx))
	}
	return err
}
