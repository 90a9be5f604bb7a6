package exec

import (
	"math/rand/v2"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/sparql/expr"
)

// Large and small rounds alternate, so that both ways of clearing are used.
func TestRowSetAgainstMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	env, set := expr.NewEnv(graph.Empty(), expr.Options{}), newRowSet(2)
	for range 300 {
		numbers := map[[2]graph.ID]int{}
		for range random.IntN(1 << random.IntN(12)) {
			row := [2]graph.ID{graph.ID(random.IntN(40)), graph.ID(random.IntN(40))}
			want, known := numbers[row]
			if found := set.find(row[:]); found >= 0 != known {
				t.Fatalf("find(%v) = %d, but the map says %v", row, found, known)
			}
			if !known {
				want = len(numbers)
				numbers[row] = want
			}
			if got, added, err := set.insert(env, row[:]); got != want || added == known || err != nil {
				t.Fatalf("insert(%v) = %d, %v, %v; want %d, %v", row, got, added, err, want, !known)
			}
		}
		set.clear()
		for at, left := range set.slots {
			if left != (slot{}) {
				t.Fatalf("slot %d of %d is in use after clearing %d rows", at, len(set.slots), len(numbers))
			}
		}
	}
}
