package actions

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/onticdb/ontic/dataset"
)

// CallEndedBefore reports whether a call's key is of one of a dataset's requests, and that request had ended by
// some time. The call is then never tried or looked up again.
func CallEndedBefore(r *dataset.Reader, key string, limit time.Time) (bool, error) {
	id, _, _ := strings.Cut(key, ".")
	stored, err := r.Record(numbered(requestKeys, numberOf(id)))
	if err != nil || stored == nil {
		return false, err
	}
	var request Request
	err = json.Unmarshal(stored, &request)
	return err == nil && request.ID == id && !request.State.Open() && request.Updated.Before(limit), err
}
