package api

import (
	"net/http"
	"testing"

	"github.com/onticdb/ontic/internal/fault"
)

func TestAFailedPreconditionIsTheCallersToMend(t *testing.T) {
	if got := statusOf(fault.Precondition("order_open")); got != http.StatusUnprocessableEntity {
		t.Errorf("got status %d", got)
	}
}
