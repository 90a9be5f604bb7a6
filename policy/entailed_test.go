package policy_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/policytest"
	"github.com/onticdb/ontic/internal/shacltest"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/reason"
	"github.com/onticdb/ontic/validation"
)

// An inferringWorld is the test world with inference on.
type inferringWorld struct {
	reasoner *reason.Reasoner
	view     *policy.View
	empty    *graph.Snapshot
	prefixes *rdf.Prefixes
}

func newInferringWorld(t *testing.T, manifest, axioms, rego, role string) inferringWorld {
	t.Helper()
	files := policytest.Files(ontology.Report, policytest.Rego+rego)
	files[ontology.ManifestFile].Data = append(files[ontology.ManifestFile].Data, "\n"+manifest...)
	files["shapes.ttl"] = &fstest.MapFile{Data: append(files["shapes.ttl"].Data, "PREFIX owl: <http://www.w3.org/2002/07/owl#> "+axioms...)}
	pkg, err := ontology.ReadFS(files)
	require.NoError(t, err)
	model, err := pkg.Compile()
	require.NoError(t, err)
	bundle, err := policy.Compile(pkg)
	require.NoError(t, err)
	w := inferringWorld{reasoner: reason.New(model)}
	_, w.prefixes = shacltest.Parse(t, "")
	w.view, err = bundle.View(t.Context(), korean(role))
	require.NoError(t, err)
	txn := graph.Empty().Begin()
	for _, q := range pkg.Quads() {
		q.G = rdf.IRI(ontology.GraphIRI)
		txn.InsertTerms(q)
	}
	require.NoError(t, w.reasoner.InferAll(t.Context(), txn))
	w.empty = txn.Snapshot()
	return w
}

func (w inferringWorld) infer(t *testing.T, before *graph.Snapshot, txn *graph.Txn) *graph.Snapshot {
	t.Helper()
	require.NoError(t, w.reasoner.Infer(t.Context(), txn, before, validation.Changed(txn.Changes())))
	return txn.Snapshot()
}

// shown returns the triples in the view of some data, apart from what the ontology alone gives.
func (w inferringWorld) shown(t *testing.T, data string) (triples []string) {
	t.Helper()
	whole := w.infer(t, w.empty, shacltest.Edit(t, w.empty, "", data))
	for q := range w.view.Apply(whole).All() {
		if terms := whole.Decode(q); !w.empty.Has(q) {
			triples = append(triples, w.prefixes.Format(terms.S)+" "+w.prefixes.Format(terms.P)+" "+w.prefixes.Format(terms.O))
		}
	}
	slices.Sort(triples)
	return triples
}

func TestSameAsMergesNothingPastAPolicy(t *testing.T) {
	const orders = `:kr a :Order ; :region "KR" ; :note "own" . :us a :Order ; :region "US" ; :note "secret" , [ :text "secret" ] . :c a :Secret ; :note "secret" . :d a :Customer .`
	for _, rego := range []string{"", `graphs contains "urn:ontic:inferred"`} {
		w := newInferringWorld(t, "owl: true", ":code a owl:InverseFunctionalProperty .", rego, "narrow")
		want := w.shown(t, orders)
		require.Contains(t, want, `:kr :note "own"`)
		for _, merge := range []string{":kr owl:sameAs :us .", ":us owl:sameAs :kr .", ":kr :code 1 . :us :code 1 .", ":c owl:sameAs :d .", ":Secret owl:sameAs :Customer ."} {
			require.Equal(t, want, w.shown(t, orders+merge), merge)
		}
	}
}

func TestOWLShowsWhatFollowsFromTheView(t *testing.T) {
	w := newInferringWorld(t, "owl: true", `:customer owl:inverseOf :placed . :riskOf owl:inverseOf :risk .
		:orderRisk owl:propertyChainAxiom ( :customer :risk ) . :memoRegion owl:propertyChainAxiom ( :about :region ) .
		[ owl:onProperty :risk ; owl:hasValue :high ] rdfs:subClassOf :Risky .`, "", "narrow")
	require.Equal(t, []string{
		":c :placed :kr", ":c rdf:type :Customer", ":kr :customer :c", `:kr :region "KR"`, ":kr rdf:type :Order",
		":m :about :kr", `:m :memoRegion "KR"`, ":m rdf:type :Memo",
	}, w.shown(t, `:kr a :Order ; :region "KR" ; :customer :c . :us a :Order ; :region "US" ; :customer :c . :c a :Customer ; :risk :high .
		:m a :Memo ; :about :kr .`))
}

func TestAClassThatOnlyARuleConcludesShowsNothingUnlessNamed(t *testing.T) {
	const rule = `:Watched a rdfs:Class ; rdfs:subClassOf :Customer . [] sh:targetClass :Watched ; sh:property [ sh:path :reason ] .
		[] sh:targetSubjectsOf :flag ; sh:rule [ sh:subject sh:this ; sh:predicate <http://www.w3.org/1999/02/22-rdf-syntax-ns#type> ; sh:object :Watched ] .`
	const data = `:a :note "x" . :b a :Customer ; :reason "y" . `
	w := newInferringWorld(t, "rules: true", rule, "", "narrow")
	require.Equal(t, w.shown(t, data), w.shown(t, data+":a :flag 1 . :b :flag 1 ."))

	w = newInferringWorld(t, "rules: true", rule, `allow contains {"type": "Watched"}`, "narrow")
	require.Equal(t, []string{`:a :note "x"`, ":a rdf:type :Watched", `:b :reason "y"`, ":b rdf:type :Customer", ":b rdf:type :Watched"},
		w.shown(t, data+":a :flag 1 . :b :flag 1 ."))

	w = newInferringWorld(t, "rules: true", rule, `hide contains {"type": "Watched"}`, "narrow")
	require.Empty(t, w.shown(t, data+":b :flag 1 ."))
}

const randomAxioms = `:customer owl:inverseOf :placed . :about a owl:TransitiveProperty . :region a owl:DatatypeProperty .
		:region owl:propertyChainAxiom ( :about :region ) . :code a owl:InverseFunctionalProperty . :customer rdfs:range :Regular .
		:Regular a rdfs:Class ; rdfs:subClassOf :Customer . :Rush owl:equivalentClass [ owl:onProperty :risk ; owl:hasValue "high" ] .
		[] sh:targetSubjectsOf :flag ; sh:rule [ sh:construct "CONSTRUCT { $this a :Regular ; :note ?f } WHERE { $this :flag ?f }" ] .`

var randomStatements = []string{
	"<node> a :Order .", "<node> a :Customer .", "<node> a :Memo .", `<node> :region "KR" .`, `<node> :region "KR" .`, `<node> :region "US" .`,
	"<node> :customer <node> .", "<node> :about <node> .", ":g { <node> :about <node> }", `<node> :risk "high" .`, "<node> :flag <n> .",
	"<node> :code <n> .", "<node> owl:sameAs <node> .",
}

// What OWL infers from the shown assertions alone is the model. Only the classes that a grant names may be shown beyond it.
func TestAViewShowsOnlyWhatFollowsFromItsAssertions(t *testing.T) {
	worlds := []inferringWorld{newInferringWorld(t, "owl: true", randomAxioms, "", "narrow"), newInferringWorld(t, "owl: true", randomAxioms, "", "wide")}
	var shown, hidden int
	shacltest.ForSeeds(t, func(t *testing.T, g shacltest.Generator) {
		w, source := worlds[g.IntN(len(worlds))], ""
		for range 12 {
			source += g.Expand(randomStatements[g.IntN(len(randomStatements))]) + "\n"
		}
		whole := w.infer(t, w.empty, shacltest.Edit(t, w.empty, "", source))
		view, given := w.view.Apply(whole), w.empty.Begin()
		var conclusions []rdf.Quad
		for id := range view.All() {
			q := whole.Decode(id)
			switch {
			case w.empty.Has(id):
			case q.G.Value() != reason.Graph:
				given.InsertTerms(q)
			case q.P == vocab.RDFType && slices.Contains([]string{":Order", ":Customer", ":Regular", ":Memo"}, w.prefixes.Format(q.O)):
				given.InsertTerms(rdf.Quad{S: q.S, P: q.P, O: q.O})
			default:
				conclusions = append(conclusions, q)
			}
		}
		model := w.infer(t, w.empty, given)
		entailed := worldOf(model, model.All())
		for _, q := range conclusions {
			require.True(t, entailed[q], "%v is shown in %s", q, source)
		}
		shown, hidden = shown+len(conclusions), hidden+whole.Len()-view.Len()
	})
	require.Positive(t, min(shown, hidden))
}

func TestDifferencesUnderInferenceEqualThoseOfWholeViews(t *testing.T) {
	var worlds []inferringWorld
	for _, manifest := range []string{"owl: true", "owl: true\nrules: true", "rdfs: true\nrules: true", "rules: true"} {
		for _, role := range []string{"narrow", "wide", "open"} {
			worlds = append(worlds, newInferringWorld(t, manifest, randomAxioms, "", role))
		}
	}
	shacltest.ForSeeds(t, func(t *testing.T, g shacltest.Generator) {
		if g.IntN(4) > 0 {
			return
		}
		w := worlds[g.IntN(len(worlds))]
		data, asserted := w.empty, map[string]bool{}
		for range 20 {
			statement := g.Expand(randomStatements[g.IntN(len(randomStatements))])
			if g.IntN(4) == 0 && len(asserted) > 0 {
				statement = slices.Sorted(maps.Keys(asserted))[g.IntN(len(asserted))]
			}
			txn := shacltest.Edit(t, data, "", statement)
			if asserted[statement] {
				txn = shacltest.Edit(t, data, statement, "")
				delete(asserted, statement)
			} else {
				asserted[statement] = true
			}
			after := w.infer(t, data, txn)
			got, err := w.view.Compare(t.Context(), data, after, validation.Changed(txn.Changes()))
			require.NoError(t, err)
			var want policy.Difference
			require.NoError(t, policy.CompareWhole(t.Context(), w.view.Apply(data), w.view.Apply(after), func(added bool, q graph.Quad) error {
				want.Append(added, q)
				return nil
			}))
			for side, lists := range [][2][]graph.Quad{{got.Added, want.Added}, {got.Removed, want.Removed}} {
				require.Equal(t, worldOf(after, slices.Values(lists[1])), worldOf(after, slices.Values(lists[0])),
					"side %d of %s in %s", side, statement, strings.Join(slices.Sorted(maps.Keys(asserted)), " "))
			}
			data = after
		}
	})
}

func TestSameAsMergesNothingInThePastOfAnOntologyWithoutOWL(t *testing.T) {
	const data = `:kr a :Order ; :region "KR" . :us a :Order ; :note "secret" ; <http://www.w3.org/2002/07/owl#sameAs> :kr .`
	past, today := newInferringWorld(t, "owl: true", "", "", "narrow"), newInferringWorld(t, "", "", "", "narrow")
	past.view = today.view
	require.Contains(t, strings.Join(past.shown(t, data), "\n"), "secret", "the data does not show the danger")
	past.view = today.view.InferredBy(past.reasoner)
	require.NotContains(t, strings.Join(past.shown(t, data), "\n"), "secret")
}
