package policy_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/onticdb/ontic/internal/policytest"
	"github.com/onticdb/ontic/policy"
)

// A comparer keeps what it knows of the nodes from one step to the next, which must never be out of date.
func TestAComparerFollowsAReplayAsTheModelDoes(t *testing.T) {
	empty := withOntology(t, nil)
	for _, role := range []string{"narrow", "wide", "open"} {
		view := viewOf(t, policytest.Rego, korean(role))
		for seed := range uint64(25) {
			r, world, data := rand.New(rand.NewPCG(seed, 3)), policytest.World{}, empty
			patches, seen := [][]byte(nil), []policytest.World{{}}
			for range 80 {
				txn := data.Begin()
				for _, q := range world.Step(r, 1+r.IntN(3)) {
					_ = txn.InsertTerms(q) || txn.DeleteTerms(q)
				}
				data, patches, seen = txn.Snapshot(), append(patches, txn.AppendPatch(nil)), append(seen, world.Visible(role))
			}
			replay, err := empty.Replay(patches)
			if err != nil {
				t.Fatal(err)
			}
			comparer := policy.Comparer{View: view.WithBlockPlan(int(seed%3), uint8(seed%4))}
			for i, step := range replay.Steps {
				at := fmt.Sprint(role, " seed ", seed, " step ", i)
				d, found, err := comparer.Compare(t.Context(), step.Before, step.After, policy.Difference{Added: step.Added, Removed: step.Removed})
				if !found {
					t.Fatalf("%s: no difference was found: %v", at, err)
				}
				sameWorld(t, at+", added", worldOf(step.After, slices.Values(d.Added)), seen[i+1].Minus(seen[i]))
				sameWorld(t, at+", removed", worldOf(step.After, slices.Values(d.Removed)), seen[i].Minus(seen[i+1]))
			}
		}
	}
}
