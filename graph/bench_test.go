package graph_test

import (
	"io"
	"slices"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
)

func generatedQuads(n int) []rdf.Quad {
	g, quads := newGenerator(1, n/10), make([]rdf.Quad, n)
	for i := range quads {
		quads[i] = g.quad()
		quads[i].G = rdf.Term{}
	}
	return quads
}

func BenchmarkLoad(b *testing.B) {
	quads := generatedQuads(500_000)
	for b.Loop() {
		load := graph.NewLoad(io.Discard)
		for _, q := range quads {
			_ = load.Add(q) // Close reports it
		}
		if err := load.Close(); err != nil {
			b.Fatal(err)
		}
		load.Snapshot()
	}
	b.ReportMetric(float64(b.N*len(quads))/b.Elapsed().Seconds(), "quads/s")
}

func BenchmarkSeek(b *testing.B) {
	s := graph.FromQuads(generatedQuads(1_000_000))
	ascending := slices.Collect(s.All())
	shuffled := slices.Clone(ascending)
	newGenerator(1, 0).Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	for name, quads := range map[string][]graph.Quad{"ascending": ascending, "shuffled": shuffled} {
		b.Run(name, func(b *testing.B) {
			cursor := s.Cursor(graph.PSO)
			var values []graph.ID
			for i := 0; b.Loop(); i++ {
				cursor.Seek(graph.Quad{S: quads[i*7%len(quads)].S, P: quads[0].P})
				values = cursor.AppendValues(values[:0])
			}
		})
	}
}
