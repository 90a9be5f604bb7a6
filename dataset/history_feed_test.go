package dataset

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/onticdb/ontic/dataset/commit"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/policytest"
	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// toggleAll commits the opposite of each quad's presence. Many never fit in a turn, and so are staged.
func toggleAll(t *testing.T, d *Dataset, quads []rdf.Quad) Result {
	t.Helper()
	result, err := d.pipeline.Commit(t.Context(), &commit.Change{Actor: "tester", Edit: func(e *commit.Evaluation, txn *graph.Txn) error {
		if len(quads) > commit.MaxUnstaged && !e.Outside() {
			<-e.Context.Done()
			return e.Context.Err()
		}
		for _, q := range quads {
			toggle(txn, q)
		}
		return nil
	}})
	must(t, err)
	return result
}

func korean(role string) *policy.Actor {
	return &policy.Actor{ID: "kim", Roles: []string{role}, Attributes: map[string]json.RawMessage{"region": []byte(`"KR"`)}}
}

// worldHistory makes random commits under the test world's policy, and returns the world after each. Some
// are large enough to be staged, and one installs the policy anew.
func worldHistory(t *testing.T, d *Dataset, random *rand.Rand, manifest string) (worlds []policytest.World) {
	install := func(comment string) {
		files := policytest.Files(ontology.Report, policytest.Rego+comment)
		files[ontology.ManifestFile].Data = append(files[ontology.ManifestFile].Data, manifest...)
		pkg, err := ontology.ReadFS(files)
		must(t, err)
		_, err = d.Apply(t.Context(), Apply{Package: pkg})
		must(t, err)
	}
	// Nobody sees a memo that is about nothing.
	var memos []rdf.Quad
	for i := range commit.MaxUnstaged + 1 {
		memos = append(memos, rdf.Quad{S: policytest.IRI(fmt.Sprint("memo", i)), P: vocab.RDFType, O: policytest.IRI("Memo")})
	}
	install("")
	world := policytest.World{}
	worlds = []policytest.World{{}, {}}
	for step := range 165 {
		before := maps.Clone(world)
		world.Step(random, 1+random.IntN(3))
		if step%10 == 0 {
			world.Admit(random)
		}
		var changed []rdf.Quad
		for _, side := range []policytest.World{world.Minus(before), before.Minus(world)} {
			for q := range side {
				changed = append(changed, q)
			}
		}
		if step == 158 || step == 160 {
			changed = append(changed, memos...)
		}
		if toggleAll(t, d, changed).Changed {
			worlds = append(worlds, maps.Clone(world))
		}
		if step == 20 {
			install("# The same rules.")
			worlds = append(worlds, maps.Clone(world))
		}
	}
	return worlds
}

func TestARestrictedFeedIsTheDifferenceOfTheVisibleStates(t *testing.T) {
	if testing.Short() {
		t.Skip("a long comparison with a model")
	}
	t.Parallel()
	for seed, manifest := range []string{"", "\nrdfs: true"} {
		ctx, d, random := t.Context(), newDataset(t), rand.New(rand.NewPCG(uint64(seed), 5))
		worlds := worldHistory(t, d, random, manifest)
		for _, role := range []string{"narrow", "wide", "open"} {
			access := d.As(korean(role))
			visible := make([]quadSet, len(worlds))
			for i, world := range worlds {
				visible[i] = shownAt(t, access, At{Commit: fmt.Sprint(i)})
				if manifest == "" { // The world's model knows nothing of inference.
					wantSet(t, fmt.Sprint("what ", role, " sees at ", i), withoutOntology(maps.Clone(visible[i])), quadSet(world.Visible(role)))
				}
			}
			// A small budget makes for many short batches.
			for _, pass := range [][2]int{{5, 256 << 10}, {1000, 256 << 10}, {5, 0}, {1000, 0}} {
				d.catalog.past.Clear()
				longestPage, access := pass[0], access.Within(memory.Budget{Limit: int64(pass[1])})
				for at := 0; at < len(worlds)-1; {
					must(t, access.Changes(ctx, fmt.Sprint(at), 1+random.IntN(longestPage), func(c Commit, changes Changes) error {
						before, after := visible[at], visible[at+1]
						at++
						wantSet(t, fmt.Sprint("the feed of ", role, " at ", at), replay(t, before, changes), after)
						added, removed := len(policytest.World(after).Minus(policytest.World(before))), len(policytest.World(before).Minus(policytest.World(after)))
						if c.Number != uint64(at) || c.Added != added || c.Removed != removed || added+removed == 0 && c.Actor != "" {
							return fmt.Errorf("commit %d adds %d and removes %d for %s, but is %+v", at, added, removed, role, c)
						}
						return nil
					}))
				}
			}
			for range 8 {
				from, to := random.IntN(len(worlds)), random.IntN(len(worlds))
				diff := func(visit func(bool, rdf.Quad) error) error {
					return access.Diff(ctx, fmt.Sprint(from), fmt.Sprint(to), visit)
				}
				wantSet(t, fmt.Sprint("the difference for ", role, " from ", from, " to ", to), replay(t, visible[from], diff), visible[to])
			}
		}
	}
}

func TestTheFeedLeavesOutWhatAStagedUpdateInferredAndTookBack(t *testing.T) {
	t.Parallel()
	ctx, d := t.Context(), newDataset(t)
	pkg, err := ontology.ReadFS(fstest.MapFS{
		ontology.ManifestFile: {Data: []byte("rdfs: true")},
		"model.ttl":           {Data: []byte(prologue + ":Super a rdfs:Class .")},
	})
	must(t, err)
	_, err = d.Apply(ctx, Apply{Package: pkg})
	must(t, err)
	update(t, d, "INSERT DATA { :Sub rdfs:subClassOf :Super }")
	var instances strings.Builder
	for i := range commit.MaxUnstaged + 1 {
		fmt.Fprintf(&instances, ":n%d a :Sub . ", i)
	}
	slow := startSlowly(t, d, "slow", "INSERT DATA { "+instances.String()+"}")
	other := update(t, d, "DELETE DATA { :Sub rdfs:subClassOf :Super }")
	must(t, slow.finish())
	must(t, d.Changes(ctx, other.Commit.ID, 0, func(c Commit, changes Changes) error {
		if c.Added != commit.MaxUnstaged+1 || c.Removed != 0 {
			return fmt.Errorf("the commit counts +%d -%d", c.Added, c.Removed)
		}
		return changes(func(added bool, q rdf.Quad) error {
			if !added || q.O != iri("Sub") {
				return fmt.Errorf("the feed has %v", q)
			}
			return nil
		})
	}))
}

// The budget hears of each patch that is undone, which makes it a count of that work.
func TestARestrictedFollowerGoesBackOnceForAllItsPages(t *testing.T) {
	t.Parallel()
	const commits, page = 200, 2
	ctx, d := t.Context(), newDataset(t)
	pkg, err := policytest.Package(ontology.Report, policytest.Rego)
	must(t, err)
	_, err = d.Apply(ctx, Apply{Package: pkg})
	must(t, err)
	for i := range commits {
		toggleAll(t, d, []rdf.Quad{{S: policytest.IRI(fmt.Sprint("n", i)), P: vocab.RDFType, O: policytest.IRI("Customer")}})
	}
	claims, added := 0, 0
	access := d.As(korean("narrow")).Within(memory.Budget{Claim: func(int64) error {
		claims++
		return nil
	}})
	for at := 1; at <= commits; at += page {
		must(t, access.Changes(ctx, fmt.Sprint(at), page, func(c Commit, _ Changes) error {
			added += c.Added
			return nil
		}))
	}
	if added != commits || claims < commits || claims > 5*commits {
		t.Errorf("%d commits showed %d quads, and made %d claims", commits, added, claims)
	}
}
