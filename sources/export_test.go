package sources

import (
	"context"
	"time"

	"github.com/onticdb/ontic/dataset"
)

// PruneCalls prunes as the follower would, when a time has just become too old to keep.
func (s *Service) PruneCalls(ctx context.Context, d *dataset.Dataset, name string, before time.Time) error {
	return s.followers.Of(d)[name].pruneCalls(ctx, before)
}
