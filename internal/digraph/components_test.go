package digraph

import (
	"math/rand/v2"
	"testing"
)

func TestComponentsMatchMutualReachability(t *testing.T) {
	const size = 9
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var edges [size][]int
		var reaches [size][size]bool
		var starts []int
		for from := range size {
			starts = append(starts, from)
			reaches[from][from] = true
			for range random.IntN(3) {
				to := random.IntN(size)
				edges[from], reaches[from][to] = append(edges[from], to), true
			}
		}
		for via := range size {
			for from := range size {
				for to := range size {
					reaches[from][to] = reaches[from][to] || reaches[from][via] && reaches[via][to]
				}
			}
		}
		var rank [size]int
		visited := 0
		Components(starts, func(node int) []int { return edges[node] }, func(component []int) {
			visited++
			for _, node := range component {
				rank[node] = visited
			}
		})
		for a := range size {
			for b := range size {
				if (rank[a] == rank[b]) != (reaches[a][b] && reaches[b][a]) || reaches[a][b] && rank[a] < rank[b] {
					t.Fatalf("edges %v: nodes %d and %d are in components %d and %d", edges, a, b, rank[a], rank[b])
				}
			}
		}
	}
}
