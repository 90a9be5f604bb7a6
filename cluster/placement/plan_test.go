package placement_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/onticdb/ontic/cluster/placement"
)

// carryOut does what the members do, and reports whether there was anything to do.
func carryOut(t *testing.T, s *placement.Shard) bool {
	t.Helper()
	settled := s.Settled()
	for _, r := range slices.Clone(s.Replicas) {
		if r.State == placement.Leaving {
			s.Forget(r.Number)
		} else {
			s.Numbered(r.Number).State = placement.Serving
		}
	}
	if len(s.Voters(placement.Serving)) == 0 {
		t.Fatalf("shard %d lost its last voter", s.ID)
	}
	return !settled
}

func spread(counts map[string]int) int {
	values := slices.Collect(maps.Values(counts))
	return slices.Max(values) - slices.Min(values)
}

func TestPlansConvergeAndSpread(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		nodes, want := []placement.Node{{ID: "first", Voter: true}}, 1+random.IntN(5)
		shards := []*placement.Shard{placement.Alone(1, "first")}
		for id := range uint64(random.IntN(30)) {
			shards = append(shards, placement.Alone(id+2, "first"))
		}
		for step := range 12 {
			added := placement.Node{ID: fmt.Sprint("node", step), Voter: random.IntN(4) > 0}
			if i := random.IntN(len(nodes)); random.IntN(3) == 0 { // A lost disk is replaced.
				added.Voter = nodes[i].Voter
				nodes = slices.Delete(nodes, i, i+1)
			}
			nodes = append(nodes, added)
			converge(t, shards, nodes, want)
			checkSettled(t, shards, nodes, want)
		}
	}
}

func converge(t *testing.T, shards []*placement.Shard, nodes []placement.Node, want int) {
	t.Helper()
	for round, busy := 0, true; busy; round++ {
		placement.Plan(shards[0], shards[1:], nodes, want)
		var again []*placement.Shard
		for _, s := range shards {
			again = append(again, s.Clone())
		}
		if placement.Plan(again[0], again[1:], nodes, want); !reflect.DeepEqual(again, shards) || round > 20 {
			t.Fatalf("the plan does not rest, in round %d", round)
		}
		for _, node := range nodes {
			if shards[0].On(node.ID) == nil {
				t.Fatalf("%s has no replica of the catalog", node.ID)
			}
		}
		busy = false
		for _, s := range shards {
			busy = carryOut(t, s) || busy
		}
	}
}

func checkSettled(t *testing.T, shards []*placement.Shard, nodes []placement.Node, want int) {
	t.Helper()
	held, led := map[string]int{}, map[string]int{}
	for _, node := range nodes {
		if node.Voter {
			held[node.ID], led[node.ID] = 0, 0
		}
	}
	voters := len(held)
	for i, s := range shards {
		serving, wanted := s.Voters(placement.Serving), min(want, voters)
		if i == 0 {
			wanted = voters
		}
		if len(serving) != wanted || len(s.Replicas) != wanted+len(nodes)-voters || !slices.Contains(serving, s.Leader) {
			t.Fatalf("with %d voters wanted of %v: %+v", wanted, nodes, s)
		}
		for _, node := range serving {
			held[node]++
		}
		led[s.Leader]++
	}
	if len(held) != voters || spread(held) > 1 || want >= voters && spread(led) > 1 {
		t.Fatalf("the nodes %v hold %v and lead %v", nodes, held, led)
	}
}
