package search

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
)

func named(texts ...string) *graph.Snapshot {
	var quads []rdf.Quad
	for i, text := range texts {
		quads = append(quads, rdf.Quad{S: node(i), P: name, O: rdf.String(text)})
	}
	return graph.FromQuads(quads)
}

// found returns the texts that a query finds, best first.
func found(t *testing.T, query string, texts ...string) (best []string) {
	t.Helper()
	hits, err := Text(t.Context(), Scope{Data: named(texts...), Limit: 10}, TextQuery{Text: query})
	check(t, err)
	for _, hit := range hits {
		for i, text := range texts {
			if hit.Term == node(i) {
				best = append(best, text)
			}
		}
	}
	return best
}

func TestWhatMatches(t *testing.T) {
	long := strings.Repeat("é", 100)
	for query, text := range map[string]string{
		"cafe": "Le CAFÉ", "CAFÉ": "cafe\u0301", "strasse": "Straße", "lodz": "Łódź", "soren": "Søren", "istanbul": "İSTANBUL",
		"οδος": "ΟΔΌΣ", "москва": "МОСКВА", "abc": "ＡＢＣ", "カメラ": "ｶﾒﾗを買う", "東京": "東京都の倉庫", "倉": "東京都の倉庫",
		"서울": "서울에서 출발", "iphone": "新しいiPhone15", "محمد": "مُحَمَّد", "שלום": "שָׁלוֹם", "กรุงเทพ": "กรุงเทพมหานคร",
		"cooperate": "co\u00adoperate", "4821": "ORD-4821", "हिंदी": "हिंदी भाषा", long: long,
		"jhon": "John", "robotcs": "Robotics", "greanhuoses": "Greenhouses", "моксва": "Москва", "ship": "shipping",
		"достопримечательностями": "достопремечательнастями",
	} {
		if got := found(t, query, text, "other words"); !slices.Equal(got, []string{text}) {
			t.Errorf("%q finds %q, want %q", query, got, text)
		}
	}
	for query, text := range map[string]string{
		"4821": "4822", "482": "4821", "cat": "cut", "at": "atlas", "robin": "rabun", "京都": "東京 都", "かき": "がぎ", "कल": "काल", "?!": "?!",
	} {
		if got := found(t, query, text); got != nil {
			t.Errorf("%q finds %q", query, got)
		}
	}
}

func TestOrderOfHits(t *testing.T) {
	for query, want := range map[string][]string{
		"parker":      {"Parker", "Parker and Sons Limited", "Barker", "Parkerson"},
		"late parcel": {"late parcel", "the parcel came late", "parcel"},
		"snow":        {"snow upon snow", "snow upon ice"},
		"fresh yuzu":  {"yuzu", "fresh figs", "fresh bread today", "fresh milk every day"},
	} {
		texts := slices.Clone(want)
		slices.Reverse(texts) // a tie would keep this order
		if got := found(t, query, texts...); !slices.Equal(got, want) {
			t.Errorf("%q finds %q, want %q", query, got, want)
		}
	}
}

func TestLongQueriesAreRefused(t *testing.T) {
	var words []string
	for i := range MaxWords + 1 {
		words = append(words, fmt.Sprint(i))
	}
	for _, text := range []string{strings.Repeat("a ", MaxTextBytes), strings.Join(words, " ")} {
		if _, err := Text(t.Context(), Scope{Data: named("a"), Limit: 1}, TextQuery{Text: text}); !fault.Is(err, fault.LimitExceeded) {
			t.Errorf("got %v", err)
		}
	}
}

func numbered(n int) *graph.Snapshot {
	texts := make([]string, n)
	for i := range texts {
		texts[i] = fmt.Sprint("item ", i)
	}
	return named(texts...)
}

// expiring runs out of time at the second look.
type expiring struct {
	context.Context
	looks int
}

func (c *expiring) Err() error {
	if c.looks++; c.looks > 2 {
		return context.DeadlineExceeded
	}
	return nil
}

func TestIndexingGoesOnAfterADeadline(t *testing.T) {
	scope, query := Scope{Data: numbered(5000), Limit: 1}, TextQuery{Text: "4999"}
	for try := range 20 {
		hits, err := Text(&expiring{Context: t.Context()}, scope, query)
		if err == nil && try > 0 {
			wantSameHits(t, "at last", hits, []Hit{{Term: node(4999), Score: hits[0].Score}})
			return
		} else if !fault.Is(err, fault.Timeout) {
			t.Fatalf("try %d: %v", try, err)
		}
	}
	t.Error("no search ever finished")
}

func TestSearchesBesideAWriter(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var searches sync.WaitGroup
	txn := numbered(2000).Begin()
	for i := range 200 {
		txn.InsertTerms(rdf.Quad{S: node(i), P: note, O: rdf.String(fmt.Sprint("added ", i))})
		data := txn.Snapshot()
		searches.Go(func() {
			if hits, err := Text(ctx, Scope{Data: data, Limit: 1000}, TextQuery{Text: "added"}); err != nil || len(hits) != i+1 {
				t.Errorf("after %d commits: %d hits, %v", i+1, len(hits), err)
			}
		})
	}
	searches.Wait()
}
