package api

import (
	"testing"

	"github.com/onticdb/ontic/internal/fault"
)

func TestEachCodeHasItsStatus(t *testing.T) {
	for status, codes := range map[int][]fault.Code{
		400: {fault.SyntaxError, fault.InvalidArguments},
		401: {fault.Unauthenticated},
		403: {fault.Forbidden, fault.Untrusted},
		404: {fault.NotFound},
		409: {fault.StaleVersion, fault.IdempotencyConflict, fault.VersionSkew, fault.AlreadyExists, fault.OutcomeUnknown},
		410: {fault.HistoryExpired},
		422: {fault.TypeMismatch, fault.ShapeViolation, fault.Precondition("in_stock"), fault.LimitExceeded},
		500: {fault.Internal},
		502: {fault.ExecutionFailed},
		503: {fault.Unavailable, fault.ActionsSuspended},
		504: {fault.Timeout},
	} {
		for _, code := range codes {
			if got := statusOf(code); got != status {
				t.Errorf("%s has the status %d, want %d", code, got, status)
			}
		}
	}
}
