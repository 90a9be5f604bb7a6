package enclave

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/enclave/crdt"
	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/internal/sleep"
)

const collectInterval = time.Minute

func (s *Service) collectLoop(ctx context.Context) {
	for sleep.For(ctx, collectInterval) {
		if err := errors.Join(s.collectDropped(ctx), s.removeWithdrawn(ctx)); err != nil {
			s.config.Logger.Debug("what can no longer be read stays for now", "error", err)
		}
	}
}

// collectDropped deletes the annotations of datasets that are gone. The spaces are listed before the
// catalog is brought up to date, so a dataset that it lacks is not merely new.
func (s *Service) collectDropped(ctx context.Context) (err error) {
	defer damage.Guard(&err)()
	spaces, err := s.store.Spaces()
	if err != nil || len(spaces) == 0 {
		return err
	}
	if err := s.catalog.Cluster.Refresh(ctx); err != nil {
		return err
	}
	for _, space := range spaces {
		name, _, _ := strings.Cut(space, "@")
		d, notHosted := s.catalog.Get(name)
		if !slices.Contains(s.catalog.Names(), name) || notHosted == nil && spaceOf(d) != space {
			if err := s.store.Drop(space); err != nil {
				return err
			}
		} else if notHosted == nil {
			if err := s.collectDeleted(ctx, d); err != nil {
				return err
			}
		}
	}
	return nil
}

// collectDeleted frees the space of the annotations of deleted objects, which nobody can read any
// more. It keeps refusals, which an enclave has yet to hear of.
func (s *Service) collectDeleted(ctx context.Context, d *dataset.Dataset) error {
	if s.config.Name != "" { // The core may yet refuse a deletion, so an enclave keeps what only it has.
		return nil
	}
	r, err := d.Read(ctx, dataset.At{})
	if err != nil {
		return err
	}
	defer r.Close()
	return s.store.Forget(spaceOf(d), func(e *crdt.Entry) bool { return e.Refusal == nil && isOfDeleted(r, e) })
}
