package graph

import "context"

// Purge rewrites the files without the quads that have been removed and the terms that only those used, whatever it
// costs. It covers what the last checkpoint wrote, and the next checkpoint frees the old files.
func (s *Store) Purge(ctx context.Context) error {
	s.compacting.Lock()
	defer s.compacting.Unlock()
	if _, err := s.mergeFiles(ctx, func(all []signedLayer) []signedLayer { return all }); err != nil {
		return err
	}
	if err := s.bulkSlot.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.bulkSlot.Release(1)
	s.retaining.Lock()
	defer s.retaining.Unlock()
	_, err := s.dropUnusedTerms(ctx)
	return err
}
