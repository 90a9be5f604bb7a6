package report

import (
	"encoding/json"
	"io"
	"testing"
)

// FuzzJSON reads a report as the command line does, and prints it.
func FuzzJSON(f *testing.F) {
	seed, err := json.Marshal(sample())
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		var read Report
		if json.Unmarshal(data, &read) != nil {
			return
		}
		for _, format := range []Format{Text, JSON, SARIF, JUnit} {
			if err := read.Write(io.Discard, format); err != nil {
				t.Fatalf("%s: %v", format, err)
			}
		}
	})
}
