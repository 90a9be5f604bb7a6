package policy_test

import (
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/policytest"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/reason"
	"github.com/onticdb/ontic/validation"
)

func korean(roles ...string) *policy.Actor {
	return &policy.Actor{ID: "kim", Roles: roles, Attributes: map[string]json.RawMessage{"region": []byte(`"KR"`), "limit": []byte("25")}}
}

func viewOf(t testing.TB, rego string, actor *policy.Actor) *policy.View {
	t.Helper()
	view, err := mustCompile(t, rego).View(t.Context(), actor)
	if err != nil {
		t.Fatal(err)
	}
	return view
}

// withOntology returns a snapshot as a dataset would hold it.
func withOntology(t testing.TB, quads []rdf.Quad) *graph.Snapshot {
	pkg, err := policytest.Package(ontology.Report, "")
	if err != nil {
		t.Fatal(err)
	}
	for _, q := range pkg.Quads() {
		q.G = rdf.IRI(ontology.GraphIRI)
		quads = append(quads, q)
	}
	return graph.FromQuads(quads)
}

func worldOf(terms *graph.Snapshot, quads iter.Seq[graph.Quad]) policytest.World {
	world := policytest.World{}
	for q := range quads {
		if decoded := terms.Decode(q); decoded.G != rdf.IRI(ontology.GraphIRI) {
			world[decoded] = true
		}
	}
	return world
}

func sameWorld(t *testing.T, what string, got, want policytest.World) {
	t.Helper()
	if !maps.Equal(got, want) {
		t.Fatalf("%s:\nunexpected %v\nmissing %v", what, got.Minus(want), want.Minus(got))
	}
}

func TestViewsAndTheirDifferencesMatchTheModel(t *testing.T) {
	empty, bystanders := withOntology(t, nil), 0
	for _, role := range []string{"narrow", "wide", "open"} {
		view := viewOf(t, policytest.Rego, korean(role))
		for seed := range uint64(40) {
			r, world, before, seen := rand.New(rand.NewPCG(seed, 2)), policytest.World{}, empty, policytest.World{}
			for step := range 30 {
				txn := before.Begin()
				toggled := world.Step(r, 1+r.IntN(4))
				for _, q := range toggled {
					_ = txn.InsertTerms(q) || txn.DeleteTerms(q)
				}
				view := view.WithBlockPlan(step%3, uint8(seed%4))
				after, want, at := txn.Snapshot(), world.Visible(role), fmt.Sprint(role, " seed ", seed, " step ", step)
				sameWorld(t, at, worldOf(after, view.Apply(after).All()), want)
				d, err := view.Compare(t.Context(), before, after, validation.Changed(txn.Changes()))
				if err != nil {
					t.Fatal(err)
				}
				sameWorld(t, at+", added", worldOf(after, slices.Values(d.Added)), want.Minus(seen))
				sameWorld(t, at+", removed", worldOf(after, slices.Values(d.Removed)), seen.Minus(want))
				var whole policy.Difference
				err = policy.CompareWhole(t.Context(), view.Apply(before), view.Apply(after), func(added bool, q graph.Quad) error {
					whole.Append(added, q)
					return nil
				})
				if err != nil || !slices.Equal(whole.Added, d.Added) || !slices.Equal(whole.Removed, d.Removed) {
					t.Fatalf("%s: a comparison of everything gives %v (%v), want %v", at, whole, err, d)
				}
				if len(d.Added)+len(d.Removed) > len(toggled) {
					bystanders++
				}
				before, seen = after, want
			}
		}
	}
	if bystanders < 100 {
		t.Errorf("only %d steps moved other quads than they changed", bystanders)
	}
}

func TestNoRuleShowsNothingAndNoRestrictionIsNil(t *testing.T) {
	data := withOntology(t, []rdf.Quad{{S: policytest.IRI("n0"), P: vocab.RDFType, O: policytest.IRI("Customer")}})
	for _, rego := range []string{policytest.Rego, "package ontic.action\nallow := true"} {
		if n := viewOf(t, rego, korean("guest")).Apply(data).Len(); n != 0 {
			t.Errorf("an actor without a grant sees %d quads", n)
		}
	}
	const everything = `package ontic.read
allow contains {"type": "*"}
graphs contains "*"`
	if viewOf(t, everything, korean()) != nil || viewOf(t, policytest.Rego, korean(policy.RoleAdmin)) != nil {
		t.Error("a view that restricts nothing is not nil")
	}
}

func TestViewsAreCachedByTheWholeActor(t *testing.T) {
	bundle, customer := mustCompile(t, policytest.Rego), policytest.IRI("Customer")
	for _, actor := range []*policy.Actor{korean("narrow"), korean("guest"), korean("narrow")} {
		view, err := bundle.View(t.Context(), actor)
		granted := actor.HasRole("narrow")
		if err != nil || view.ShowsClass(customer) != granted || view.HidesProperty(customer, policytest.IRI("risk")) != granted {
			t.Errorf("roles %v: %v, or the wrong view", actor.Roles, err)
		}
	}
}

func TestHierarchiesHoldForStatesWithoutTheOntology(t *testing.T) {
	data := graph.FromQuads([]rdf.Quad{{S: policytest.IRI("n0"), P: vocab.RDFType, O: policytest.IRI("Rush")}})
	view := viewOf(t, "package ontic.read\n"+`allow contains {"type": "*"}`+"\n"+`hide contains {"type": "Order"}`, korean())
	if view.Apply(data).Len() != 0 || view.ShowsClass(policytest.IRI("Rush")) {
		t.Error("a subclass of a hidden class is shown")
	}
}

func TestInferredTriplesMustBeGrantedByName(t *testing.T) {
	n0, inferred := policytest.IRI("n0"), rdf.IRI(reason.Graph)
	label := rdf.Quad{S: n0, P: vocab.RDFSLabel, O: rdf.String("Acme"), G: inferred}
	data := withOntology(t, []rdf.Quad{
		{S: n0, P: vocab.RDFType, O: policytest.IRI("Customer")}, label,
		{S: policytest.IRI("risk"), P: vocab.RDFSSubPropertyOf, O: policytest.IRI("note")},
		{S: n0, P: policytest.IRI("note"), O: rdf.String("high"), G: inferred},
	})
	id, _ := data.Lookup(inferred)
	shown := func(rego string) policytest.World {
		return worldOf(data, viewOf(t, rego, korean("wide")).Apply(data).Match(graph.Quad{G: id}))
	}
	sameWorld(t, "under *", shown(policytest.Rego), nil)
	sameWorld(t, "by name", shown(policytest.Rego+`graphs contains "urn:ontic:inferred"`), policytest.World{label: true})
}

func TestALongListFollowsItsOwner(t *testing.T) {
	const length = 50_000
	order, cell := policytest.IRI("n0"), func(i int) rdf.Term { return rdf.Blank(fmt.Sprint(i)) }
	quads := []rdf.Quad{
		{S: order, P: vocab.RDFType, O: policytest.IRI("Order")}, {S: order, P: policytest.IRI("note"), O: cell(length)},
	}
	for i := range length {
		quads = append(quads, rdf.Quad{S: cell(i + 1), P: vocab.RDFRest, O: cell(i)})
	}
	view := viewOf(t, policytest.Rego, korean("wide"))
	for region, want := range map[string]int{"US": 0, "KR": length + 3} {
		data := withOntology(t, append(slices.Clip(quads), rdf.Quad{S: order, P: policytest.IRI("region"), O: rdf.String(region)}))
		if got := view.Apply(data).Count(graph.Quad{}); got != want {
			t.Errorf("region %s: %d quads, want %d", region, got, want)
		}
	}
}

func TestAFaultyReadRuleDenies(t *testing.T) {
	for rule, want := range map[string]string{
		`allow contains {"type": input.actor.id}`:                                `"kim"`,
		`allow contains {"type": "Order", "filtre": {"region": input.actor.id}}`: `unknown field "filtre"`,
		`allow contains {"type": "Order", "filter": object.get(input, "x", {})}`: "filter is empty",
		`allow := true`: "must be a set",
		`hide contains {"type": "Order"} if to_number(input.actor.id)`: "to_number",
	} {
		_, err := mustCompile(t, "package ontic.read\n"+rule).View(t.Context(), korean())
		if !fault.Is(err, fault.Forbidden) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want FORBIDDEN with %s", rule, err, want)
		}
	}
}

func BenchmarkPointReadUnderAView(b *testing.B) {
	var quads []rdf.Quad
	for i := range 100_000 {
		order, customer := policytest.IRI(fmt.Sprint("o", i)), policytest.IRI(fmt.Sprint("c", i))
		quads = append(quads,
			rdf.Quad{S: order, P: vocab.RDFType, O: policytest.IRI("Order")}, rdf.Quad{S: order, P: policytest.IRI("region"), O: rdf.String("KR")},
			rdf.Quad{S: order, P: policytest.IRI("customer"), O: customer}, rdf.Quad{S: customer, P: vocab.RDFType, O: policytest.IRI("Customer")})
	}
	data, bundle, actor := withOntology(b, quads), mustCompile(b, policytest.Rego), korean("narrow")
	id, _ := data.Lookup(policytest.IRI("o777"))
	b.ReportAllocs()
	for b.Loop() {
		view, _ := bundle.View(b.Context(), actor)
		if n := view.Apply(data).Count(graph.Quad{S: id}); n != 3 {
			b.Fatalf("%d quads", n)
		}
	}
}
