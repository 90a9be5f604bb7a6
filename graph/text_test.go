package graph_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	datatypes "github.com/onticdb/ontic/rdf/xsd"
)

// checkTexts holds the reading of a column against that of one term at a time, and returns how many summaries it got.
func checkTexts(t *testing.T, s *graph.Snapshot, quads []graph.Quad) (known int) {
	t.Helper()
	var ids []graph.ID
	var rows []int32
	for _, q := range quads {
		for _, id := range []graph.ID{q.S, q.O} {
			if id.InDictionary() {
				rows = append(rows, int32(len(ids)))
			}
			ids = append(ids, id)
		}
	}
	texts, summaries := make([]graph.Text, len(ids)), make([]graph.Summary, len(ids))
	s.Texts(texts, ids, rows, nil)
	s.Summaries(summaries, ids, rows)
	for _, row := range rows {
		term := s.Term(ids[row])
		if isLong := len(term.Key()) > graph.MaxTextBytes; texts[row] != graph.TextOf(term) && (!isLong || texts[row] != graph.Text{}) {
			t.Fatalf("the text of %q is %q", term.Key(), texts[row])
		}
		if summary := summaries[row]; summary.IsKnown() {
			if known++; !isSummaryOf(summary, term) {
				t.Fatalf("the summary of %q is %x", term.Key(), summary)
			}
		}
	}
	return known
}

func isSummaryOf(summary graph.Summary, term rdf.Term) bool {
	if term.Kind() == rdf.KindTyped {
		want := datatypes.Parse(term)
		kind, integer, float := summary.Number()
		return kind == want.Kind() && float64(integer)+float == want.Float64()
	}
	text := term.Value()
	want := graph.Summary{graph.LengthByte: byte(min(utf8.RuneCountInString(text)+1, graph.LongText))}
	copy(want[:graph.StartBytes], text)
	copy(want[graph.LastByte:], text[max(len(text)-1, 0):])
	if len(term.Language()) == 2 {
		copy(want[graph.LanguageByte:], term.Language())
	}
	return summary == want && term.Kind().IsLiteral()
}

func TestTextsOfEveryLengthAreReadAsTheyAreStored(t *testing.T) {
	var quads []rdf.Quad
	for i := range 600 {
		text := strings.Repeat("text é ", i/2) + strings.Repeat("x", i%2)
		number := rdf.Typed(fmt.Sprint(int64(i-300)<<(i%56)), rdf.IRI(vocab.XSD+[]string{"long", "float", "double", "byte", "gYear"}[i%5]))
		for _, o := range []rdf.Term{rdf.String(text), rdf.LangString(text, "en", rdf.NoDirection), rdf.Typed(text, iri("type", i)), number} {
			quads = append(quads, rdf.Quad{S: iri("node", i), P: iri("p", 0), O: o})
		}
	}
	s := graph.FromQuads(quads)
	var all []graph.Quad
	for q := range s.All() {
		all = append(all, q)
	}
	if known := checkTexts(t, s, all); known < 500 {
		t.Errorf("only %d summaries are known", known)
	}
}
