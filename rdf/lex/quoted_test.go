package lex

import (
	"strings"
	"testing"

	"github.com/onticdb/ontic/rdf/internal/chars"
)

func TestNoByteThatAnIRILacksIsSkipped(t *testing.T) {
	for place := range 16 {
		for pair := range 1 << 16 {
			before, c := byte(pair>>8), byte(pair)
			if chars.InIRI(c) {
				continue
			}
			text := strings.Repeat("a", place) + string([]byte{before, c}) + "aaaaaaaa"
			if end := skipPlainIRI(text, 0); end < place || end > place+1 || end > place && !chars.InIRI(before) {
				t.Fatalf("%d bytes of %q are skipped", end, text)
			}
		}
	}
}
