package objects_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/search"
)

// wordOf makes a word of four syllables, a different one for each rank.
func wordOf(rank uint64) (word string) {
	const consonants, vowels = "bcdfghjklmnprstvwxyz", "aeiou"
	for n := (rank + 1) * 61_803_399; len(word) < 8; n /= 100 {
		word += string([]byte{consonants[n%20], vowels[n/20%5]})
	}
	return word
}

func randomVector(r *rand.Rand) []float32 {
	vector := make([]float32, 64)
	for i := range vector {
		vector[i] = float32(r.IntN(199) - 99)
	}
	return vector
}

// millionPeople have a name of two words and a bio of six, drawn by Zipf's law from 200,000.
func millionPeople(b *testing.B, r *rand.Rand) objects.View {
	v, load, zipf := newView(b, peopleShapes, ""), graph.NewLoad(nil), rand.NewZipf(r, 1.1, 20, 200_000)
	text := func(n int) rdf.Term {
		words := make([]string, n)
		for i := range words {
			words[i] = wordOf(zipf.Uint64())
		}
		return rdf.String(strings.Join(words, " "))
	}
	for i := range 1_000_000 {
		for _, pair := range [...][2]rdf.Term{
			{vocab.RDFType, rdf.IRI("urn:x:Person")}, {rdf.IRI("urn:x:name"), text(2)}, {rdf.IRI("urn:x:bio"), text(6)},
			{rdf.IRI("urn:x:age"), rdf.Typed(fmt.Sprint(i%1000), vocab.XSDInteger)},
			{rdf.IRI("urn:x:face"), rdf.Typed(string(search.AppendVector(nil, randomVector(r))), search.VectorDatatype)},
		} {
			must(0, load.Add(rdf.Quad{S: rdf.IRI(fmt.Sprint("urn:id:p-", i)), P: pair[0], O: pair[1]}))(b)
		}
	}
	must(0, load.Close())(b)
	v.Data = load.Snapshot()
	return v
}

func heapMegabytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / 1e6
}

// BenchmarkSearchMillion times pages of ten. It logs what the searches that build an index take.
func BenchmarkSearchMillion(b *testing.B) {
	r := rand.New(rand.NewPCG(5, 5))
	v, oneInAThousand := millionPeople(b, r), json.RawMessage(`{"age": 7}`)
	rare, common := wordOf(5000), wordOf(0)
	for _, c := range []struct {
		name    string
		request objects.SearchRequest
	}{
		{"rare word", objects.SearchRequest{Text: rare}},
		{"typo", objects.SearchRequest{Text: rare[:3] + rare[4:]}},
		{"id", objects.SearchRequest{Text: "p-654321"}},
		{"rare and common words", objects.SearchRequest{Text: rare + " " + common}},
		{"common word", objects.SearchRequest{Text: common}},
		{"two common words", objects.SearchRequest{Text: common + " " + wordOf(1)}},
		{"common word filtered", objects.SearchRequest{Text: common, Filter: oneInAThousand}},
		{"word in every object", objects.SearchRequest{Text: "p"}},
		{"vector", objects.SearchRequest{Vector: randomVector(r)}},
		{"vector filtered", objects.SearchRequest{Vector: randomVector(r), Filter: oneInAThousand}},
	} {
		b.Run(c.name, func(b *testing.B) {
			c.request.Type, c.request.Limit = "Person", 10
			before, start := heapMegabytes(), time.Now()
			page := decode[objects.Page](b, must(v.Search(b.Context(), c.request))(b))
			if took, grown := time.Since(start), heapMegabytes()-before; len(page.Objects) == 0 {
				b.Fatal("nothing was found")
			} else if grown > 10 {
				b.Logf("the first search took %v and left %.0f MB of index", took.Round(time.Millisecond), grown)
			}
			for b.Loop() {
				must(v.Search(b.Context(), c.request))(b)
			}
		})
	}
}
