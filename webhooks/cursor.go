package webhooks

import (
	"encoding/json"
	"fmt"

	"github.com/onticdb/ontic/dataset"
)

// cursorKeys begins the keys of the cursors' control records, which go on with the webhook's name.
const cursorKeys = "webhook/"

// A cursor is a webhook's place in a dataset's audit log. Every event up to After has been delivered or was not
// wanted, but for those in Pending. A cursor that is out of date repeats events, and never skips one.
type cursor struct {
	After   uint64   `json:"after"`
	Pending []uint64 `json:"pending,omitempty"`
}

func (c cursor) encode() []byte {
	record, _ := json.Marshal(c) // It holds only numbers.
	return record
}

func decodeCursor(record []byte) (c cursor, _ error) {
	if err := json.Unmarshal(record, &c); err != nil {
		return c, fmt.Errorf("a webhook's cursor is damaged: %w", err)
	}
	return c, nil
}

// Subscribe is an [actions.Config.Subscribe]. It makes a missing cursor in the commit of the first event that
// it is to see. So no crash can come between the two, no clock says where a webhook begins, and a dataset
// in which nothing happens is never written to.
func (s *Service) Subscribe(tx *dataset.Tx, dataset string, after uint64) error {
	for _, r := range s.receivers {
		if !r.follows(dataset) {
			continue
		}
		if record, err := tx.Get(cursorKeys + r.Name); err != nil {
			return err
		} else if record == nil {
			tx.Put(cursorKeys+r.Name, cursor{After: after}.encode())
		}
	}
	return nil
}
