package syntax_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/sparql/syntax"
)

func TestALongRequestMustFitItsBudget(t *testing.T) {
	for _, shape := range [][3]string{
		{"INSERT DATA { <a:s> <a:p> (", " 1", ") }"},
		{"DELETE DATA { <a:s> <a:p> 1", ",1", "}"},
		{"INSERT { <a:s> <a:p> 1", " ~", "} WHERE {}"},
		{"INSERT {} WHERE { FILTER (1 IN (1", ",1", ")) }"},
		{"INSERT {} WHERE { VALUES ?x {", " 1", "} }"},
		{"CLEAR ALL", ";CLEAR ALL", ""},
	} {
		text := func(n int) string { return shape[0] + strings.Repeat(shape[1], n) + shape[2] }
		options := syntax.Options{Memory: memory.Budget{Limit: 16 << 20}}
		if _, err := syntax.ParseUpdate(text(10_000), options); err != nil {
			t.Errorf("%s: %v", shape[0], err)
		}
		if _, err := syntax.ParseUpdate(text(100_000), options); !fault.Is(err, fault.LimitExceeded) {
			t.Errorf("%s: got %v", shape[0], err)
		}
		busy := errors.New("busy")
		options.Memory.Claim = func(int64) error { return busy }
		if _, err := syntax.ParseUpdate(text(10_000), options); !errors.Is(err, busy) {
			t.Errorf("%s: got %v when the claim is refused", shape[0], err)
		}
	}
}
