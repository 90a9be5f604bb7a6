package raftstore

import (
	"context"

	"github.com/onticdb/ontic/internal/damage"
)

// Purge rewrites this replica's graph files without what neither the data nor the history has any more, so that
// no later export holds it. It takes as long as writing all the data.
func (s *Shard) Purge(ctx context.Context) error {
	m := s.machine
	m.dropExpiredSpans()
	if err := m.save(); err != nil {
		return err
	}
	if err := m.purge(ctx); err != nil {
		return err
	}
	return m.save()
}

func (m *machine) purge(ctx context.Context) error {
	m.inUse.RLock()
	defer m.inUse.RUnlock()
	view, err := m.acquire()
	if err != nil {
		return err
	}
	view.Release()
	defer m.reorganised()
	return m.files.failIfUnsafe(damage.Catch(func() error { return m.files.graph.Purge(ctx) }))
}
