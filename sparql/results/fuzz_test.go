package results_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/sparql/results"
)

func FuzzRead(f *testing.F) {
	formats := []results.Format{results.JSON, results.XML, results.TSV}
	for i, format := range formats {
		f.Add(uint8(i), write(f, format, randomDocument(3, 8)))
	}
	f.Add(uint8(0), `{"head": {}, "boolean": true}`)
	f.Fuzz(func(t *testing.T, format uint8, text string) {
		read, err := results.Read(strings.NewReader(text), formats[int(format)%len(formats)])
		if err != nil || read.Boolean != nil {
			return
		}
		written := write(t, results.JSON, read)
		again, err := results.Read(strings.NewReader(written), results.JSON)
		if err != nil || !slices.EqualFunc(read.Rows, again.Rows, slices.Equal) {
			t.Fatalf("%v was written as %s: %v", read, written, err)
		}
	})
}
