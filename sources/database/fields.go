package database

import "context"

// Fields returns the columns of a relation that the user may read.
func (s *Snapshot) Fields(ctx context.Context, relation Relation) ([]Field, error) {
	_, fields, err := s.describe(ctx, relation)
	return fields, err
}
