package sparql_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/syntax"
)

const (
	namespace = "http://example.org/"
	prologue  = "PREFIX : <" + namespace + "> PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#>\n"
)

func iri(name string) rdf.Term { return rdf.IRI(namespace + name) }

func readTriG(t testing.TB, trig string) *graph.Snapshot {
	t.Helper()
	quads, err := rdfio.NewReader(strings.NewReader(prologue+trig), rdfio.TriG, rdfio.Options{}).All()
	if err != nil {
		t.Fatal(err)
	}
	return graph.FromQuads(quads)
}

// repeat joins n copies of a format, in which %[1]d is the number of the copy and %[2]d the next.
func repeat(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format+"%.0[3]s\n", i, i+1, "")
	}
	return text.String()
}

func parse(t testing.TB, text string) *algebra.Query {
	t.Helper()
	query, err := syntax.ParseQuery(prologue+text, syntax.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return query
}

func answer(t testing.TB, data *graph.Snapshot, text string, options sparql.Options) *sparql.Answer {
	t.Helper()
	return sparql.Query(t.Context(), data, parse(t, text), options)
}

// brief writes terms without their namespace, with "-" for none and "_" for any blank node.
func brief(terms ...rdf.Term) string {
	words := make([]string, len(terms))
	for i, term := range terms {
		switch {
		case term.IsZero():
			words[i] = "-"
		case term.IsBlank():
			words[i] = "_"
		case term.IsTriple():
			words[i] = "(" + brief(term.Triple()) + ")"
		default:
			words[i] = strings.Clone(term.Value()[strings.LastIndexAny(term.Value(), "/#")+1:])
		}
	}
	return strings.Join(words, " ")
}

func readRows(a *sparql.Answer) (rows []string, err error) {
	for row, err := range a.Rows() {
		if err != nil {
			return nil, err
		}
		rows = append(rows, brief(row...))
	}
	return rows, nil
}

func rowsOf(t testing.TB, a *sparql.Answer) []string {
	t.Helper()
	rows, err := readRows(a)
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func sorted(rows []string) string { return strings.Join(slices.Sorted(slices.Values(rows)), "; ") }

// A rowsCase gives the rows of a query in brief and sorted.
type rowsCase struct{ name, query, want string }

func checkRows(t *testing.T, data *graph.Snapshot, options sparql.Options, cases []rowsCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			if got := sorted(rowsOf(t, answer(t, data, c.query, options))); got != c.want {
				t.Errorf("%s\n got: %s\nwant: %s", c.query, got, c.want)
			}
		})
	}
}

func wantCode(t *testing.T, err error, code fault.Code) {
	t.Helper()
	if !fault.Is(err, code) {
		t.Errorf("got error %v, want one with code %s", err, code)
	}
}
