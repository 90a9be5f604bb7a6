package enclave

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/onticdb/ontic/internal/sleep"
)

const forgetInterval = time.Minute

func (s *Service) keepForgetting(ctx context.Context) {
	for sleep.For(ctx, forgetInterval) {
		if err := s.forgetDropped(ctx); err != nil {
			s.config.Logger.Debug("the annotations of dropped datasets stay for now", "error", err)
		}
	}
}

// forgetDropped deletes the annotations of datasets that are gone. The spaces are listed before the
// catalog is brought up to date, so a dataset that it lacks is not merely new.
func (s *Service) forgetDropped(ctx context.Context) error {
	spaces, err := s.store.Spaces()
	if err != nil || len(spaces) == 0 {
		return err
	}
	if err := s.catalog.Refresh(ctx); err != nil {
		return err
	}
	for _, space := range spaces {
		name, _, _ := strings.Cut(space, "@")
		d, notHosted := s.catalog.Get(name)
		if !slices.Contains(s.catalog.Names(), name) || notHosted == nil && spaceOf(d) != space {
			if err := s.store.Drop(space); err != nil {
				return err
			}
		}
	}
	return nil
}
