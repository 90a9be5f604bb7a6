package graph_test

import (
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
)

// checkTexts holds the reading of a column against that of one term at a time, and returns how many initials it got.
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
	texts, initials := make([]graph.Text, len(ids)), make([]byte, len(ids))
	s.Texts(texts, ids, rows, nil)
	s.Initials(initials, ids, rows)
	for _, row := range rows {
		term := s.Term(ids[row])
		if isLong := len(term.Key()) > graph.MaxTextBytes; texts[row] != graph.TextOf(term) && (!isLong || texts[row] != graph.Text{}) {
			t.Fatalf("the text of %q is %q", term.Key(), texts[row])
		}
		if initials[row] != 0 {
			if known++; initials[row] != term.Value()[0] {
				t.Fatalf("the initial of %q is %q", term.Key(), initials[row])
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
		t.Errorf("only %d initials are known", known)
	}
}
