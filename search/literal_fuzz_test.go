package search

import (
	"slices"
	"testing"
)

func FuzzVector(f *testing.F) {
	for _, seed := range []string{"[0.12, -0.5]", " [1e-45,3.4e38] ", "[0]", "[NaN]", "[]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		vector, err := ParseVector(text)
		if err != nil {
			return
		}
		if again, err := ParseVector(string(AppendVector(nil, vector))); err != nil || !slices.Equal(again, vector) {
			t.Fatalf("%v reads back as %v, %v", vector, again, err)
		}
	})
}
