package validation

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/shacltest"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/validation/report"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func validator(t testing.TB, turtle string) *Validator {
	t.Helper()
	return New(shacltest.Compile(t, turtle, false))
}

func changeOf(before *graph.Snapshot, txn *graph.Txn) Change {
	return Change{Before: before, After: txn.Snapshot(), Quads: Changed(txn.Changes())}
}

func validateFiles(t testing.TB, shapeFiles, dataFiles []string) (*report.Report, error) {
	t.Helper()
	quads, prefixes := shacltest.ReadFiles(t, shapeFiles...)
	model, err := shapes.Compile(quads, shapes.Options{Prefixes: prefixes})
	if err != nil {
		return nil, err
	}
	data, _ := shacltest.ReadFiles(t, dataFiles...)
	return New(model).Validate(t.Context(), graph.FromQuads(data))
}

// lines gives each result as "focus value: message", sorted.
func lines(v *Validator, results []report.Result) []string {
	var described []string
	for _, r := range results {
		described = append(described, fmt.Sprintf("%s: %s", strings.TrimSpace(v.program.Name(r.Focus)+" "+v.program.Name(r.Value)), r.Message))
	}
	slices.Sort(described)
	return described
}

func expectLines(t testing.TB, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}
