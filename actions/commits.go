package actions

import "context"

// RequestsOfCommits returns the IDs of the requests that made some consecutive commits, by the commit's ID. It
// leaves out those that the actor may not read.
func (s Session) RequestsOfCommits(ctx context.Context, first uint64, count int) (map[string]string, error) {
	if s.actor.ID == "" {
		return nil, nil
	}
	return inspect(ctx, s, func(t *txn) (ids map[string]string, _ error) {
		for i := 0; i < count && t.ledger.Requests > 0; i++ {
			var number uint64
			if found, err := t.load(numbered(commitKeys, first+uint64(i)), &number); err != nil {
				return nil, err
			} else if !found {
				continue
			}
			r, err := t.recordAt(number)
			if err != nil {
				return nil, err
			}
			v, err := t.reader()
			if err != nil {
				return nil, err
			}
			if v.sees(r) {
				ids = put(ids, r.Commit, r.ID)
			}
		}
		return ids, nil
	})
}
