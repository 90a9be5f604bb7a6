package graph_test

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
)

func TestWhatIsInlined(t *testing.T) {
	inlined := map[string][]string{
		"boolean":  {"true", "false"},
		"integer":  {"0", "-1", "576460752303423487"},
		"decimal":  {"4.50", "-0.001", "5", "0.0"},
		"date":     {"0001-01-01", "2024-02-29Z", "9999-12-31-14:00"},
		"dateTime": {"1969-12-31T23:59:59.50+05:45", "2020-01-01T00:00:00+00:00"},
	}
	kept := map[string][]string{
		"boolean":  {"1", "True"},
		"integer":  {"", "01", "+1", "-0", "1.0", " 1", "576460752303423488"},
		"int":      {"1"},
		"decimal":  {".5", "5.", "-0.0", "1e3", "0.0000000000000001"},
		"date":     {"0000-01-01", "2023-02-29", "2023-1-01", "2023-01-01-00:00", "2023-01-01+14:15"},
		"dateTime": {"2020-01-01T24:00:00", "2020-01-01T00:00:00.1234", "2020-01-01T00:00:00.", "2020-01-01T00:00:00+01:07"},
	}
	for want, table := range map[bool]map[string][]string{true: inlined, false: kept} {
		for datatype, forms := range table {
			for _, lexical := range forms {
				term := rdf.Typed(lexical, xsd(datatype))
				if id, ok := graph.Inline(term); ok != want || (ok && graph.Empty().Term(id) != term) {
					t.Errorf("%q as %s: inlined %v, reads back as %q", lexical, datatype, ok, graph.Empty().Term(id).Value())
				}
			}
		}
	}
	if _, ok := graph.Inline(rdf.Typed("1", rdf.FromKey("Iinteger"))); ok {
		t.Error("a datatype outside XSD was inlined")
	}
}

func TestInlineValuesReadBackExactly(t *testing.T) {
	const date, zone = `[0-9]{4}-[01][0-9]-[0-3][0-9]`, `(Z|[+-][01][0-9]:(00|15|30|31))?`
	patterns := [][2]string{
		{"integer", `[+-]?[0-9]{1,20}`},
		{"decimal", `[+-]?[0-9]{0,10}(\.[0-9]{0,17})?`},
		{"date", date + zone},
		{"dateTime", date + `T[0-2][0-9]:[0-6][0-9]:[0-6][0-9](\.[0-9]{1,4})?` + zone},
	}
	for _, pattern := range patterns {
		generate := rapid.StringMatching(pattern[1])
		for seed := range 2000 {
			term := rdf.Typed(generate.Example(seed), xsd(pattern[0]))
			id, ok := graph.Inline(term)
			if ok && graph.Empty().Term(id) != term {
				t.Fatalf("%q reads back as %q", term.Value(), graph.Empty().Term(id).Value())
			}
			if moment, ok := id.DateTime(); ok && moment.Zoned {
				if want, err := time.Parse(time.RFC3339, term.Value()); err != nil || want.UnixMilli() != moment.UnixMilli {
					t.Fatalf("%q is instant %d, want %v (%v)", term.Value(), moment.UnixMilli, want, err)
				}
			}
		}
	}
}
