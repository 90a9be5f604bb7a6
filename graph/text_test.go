package graph_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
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
		if summary, text := summaries[row], term.Value(); summary.IsKnown() {
			known++
			padded := text + "\x00\x00"
			length := byte(min(utf8.RuneCountInString(text)+1, graph.LongText))
			if summary != (graph.Summary{padded[0], padded[1], padded[max(len(text)-1, 0)], length}) {
				t.Fatalf("the summary of %q is %x", term.Key(), summary)
			}
		}
	}
	return known
}

func TestTextsOfEveryLengthAreReadAsTheyAreStored(t *testing.T) {
	var quads []rdf.Quad
	for i := range 600 {
		text := strings.Repeat("text é ", i/2) + strings.Repeat("x", i%2)
		for _, o := range []rdf.Term{rdf.String(text), rdf.LangString(text, "en", rdf.NoDirection), rdf.Typed(text, iri("type", i))} {
			quads = append(quads, rdf.Quad{S: iri("node", i), P: iri("p", 0), O: o})
		}
	}
	s := graph.FromQuads(quads)
	var all []graph.Quad
	for q := range s.All() {
		all = append(all, q)
	}
	if known := checkTexts(t, s, all); known < 200 {
		t.Errorf("only %d summaries are known", known)
	}
}
