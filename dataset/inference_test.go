package dataset

import (
	"errors"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/dataset/commit"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/validation/report"
)

func TestExplanationsKeepToTheView(t *testing.T) {
	pkg, err := ontology.ReadFS(fstest.MapFS{
		ontology.ManifestFile: {Data: []byte("owl: true\nrules: true")},
		"shapes.ttl": {Data: []byte(prologue + `PREFIX owl: <http://www.w3.org/2002/07/owl#>
			:Person a rdfs:Class , sh:NodeShape ; sh:property [ sh:path :boss ] , [ sh:path :salary ] ,
				[ sh:path :band ; sh:values [ sh:if [ sh:exists [ sh:path :salary ] ] ; sh:then "paid" ] ] .
			:boss owl:inverseOf :leads ; a owl:IrreflexiveProperty , owl:TransitiveProperty . :salary rdfs:domain :Earner .`)},
		"policies/read.rego": {Data: []byte(`package ontic.read
			allow contains {"type": "Person"}
			allow contains {"type": "Person", "property": "band"}
			hide contains {"type": "Person", "property": "salary"}
			graphs contains "default"`)},
	})
	require.NoError(t, err)
	d := newDataset(t)
	_, err = d.Apply(t.Context(), Apply{Write: tester, Package: pkg})
	require.NoError(t, err)
	update(t, d, "INSERT DATA { :ana a :Person ; :boss :bo ; :salary 98765 . :bo a :Person }")

	why := func(actor *policy.Actor, triple string) string {
		reader, err := d.As(actor).Read(t.Context(), At{})
		require.NoError(t, err)
		defer reader.Close()
		terms := strings.Fields(triple)
		explanation, err := reader.Why(t.Context(), terms[0], terms[1], terms[2])
		require.NoError(t, err)
		var text strings.Builder
		require.NoError(t, explanation.WriteText(&text))
		return text.String()
	}
	clerk := &policy.Actor{ID: "clerk"}
	require.Contains(t, why(nil, `:ana :band "paid"`), "98765")
	require.Contains(t, why(nil, ":ana a :Earner"), "98765")
	require.Equal(t, why(nil, ":bo :leads :ana"), why(clerk, ":bo :leads :ana"))
	require.Equal(t, ":ana :band \"paid\"  [inferred; no proof can be shown]\n", why(clerk, `:ana :band "paid"`))
	require.Contains(t, why(clerk, ":ana a :Earner"), "neither asserted nor inferred")
	require.Contains(t, why(clerk, ":ana :salary 98765"), "neither asserted nor inferred")

	_, err = tryUpdate(d, "INSERT DATA { :bo :boss :ana }")
	refusal, ok := errors.AsType[*ViolationError](err)
	require.True(t, ok, err)
	require.Equal(t, report.TripleOf(rdf.Quad{S: iri("ana"), P: iri("boss"), O: iri("ana")}), refusal.Report.Results[0].Inferred[0].Triple)
}

// Today's reasoner cannot prove what a rule that has gone concluded, and must not take that for a merge.
func TestAClassThatAnEarlierRuleConcludedStillHidesInThePast(t *testing.T) {
	const classes = ":Person a rdfs:Class , sh:NodeShape . :Agent a rdfs:Class , sh:NodeShape . "
	d := newDataset(t)
	install := func(manifest, shapes, rego string) {
		pkg, err := ontology.ReadFS(fstest.MapFS{
			ontology.ManifestFile: {Data: []byte(manifest)}, "shapes.ttl": {Data: []byte(prologue + classes + shapes)},
			"policies/read.rego": {Data: []byte("package ontic.read\nallow contains {\"type\": \"Person\"}\n" + rego)},
		})
		require.NoError(t, err)
		_, err = d.Apply(t.Context(), Apply{Write: tester, Package: pkg})
		require.NoError(t, err)
	}
	install("rules: true", `[] sh:targetSubjectsOf :cover ; sh:rule [ sh:subject sh:this ; sh:predicate <`+vocab.RDFType.Value()+`> ; sh:object :Agent ] .`, "")
	then := update(t, d, "INSERT DATA { :ana a :Person ; :cover 1 . :bo a :Person . :x <http://www.w3.org/2002/07/owl#sameAs> :y }")
	install("owl: true", "", `hide contains {"type": "Agent"}`)
	shown := shownAt(t, d.As(&policy.Actor{ID: "clerk"}), At{Commit: then.Commit.ID})
	require.True(t, shown[rdf.Quad{S: iri("bo"), P: vocab.RDFType, O: iri("Person")}])
	require.False(t, shown[rdf.Quad{S: iri("ana"), P: vocab.RDFType, O: iri("Person")}])
}

// The first release gave UUID a random value, which no rule can lead to again.
func TestWhatTheFirstReleaseInferredIsReplacedAtTheNextWrite(t *testing.T) {
	d := newDataset(t)
	rule := `[] sh:targetClass :C ; sh:rule [ sh:construct "CONSTRUCT { $this :key ?k } WHERE { BIND (UUID() AS ?k) FILTER NOT EXISTS { $this :key ?any } }" ] .`
	_, err := d.Apply(t.Context(), Apply{Write: tester, Package: pack(t, "rules: true", rule)})
	require.NoError(t, err)
	update(t, d, "INSERT DATA { :a a :C }")
	stale := rdf.Quad{S: iri("a"), P: iri("key"), O: rdf.IRI("urn:uuid:random"), G: InferredGraph}
	plant := func(asFirstRelease bool) {
		_, err := d.pipeline.Commit(t.Context(), &commit.Change{Finish: func(e *commit.Evaluation) error {
			e.Data.InsertTerms(stale)
			if asFirstRelease {
				e.Delete("inference/stratified")
			}
			return nil
		}})
		require.NoError(t, err)
	}
	plant(true)
	require.True(t, contentAt(t, d, At{})[stale])
	update(t, d, "INSERT DATA { :b :p :c }")
	require.False(t, contentAt(t, d, At{})[stale])

	// That happens only once.
	plant(false)
	update(t, d, "INSERT DATA { :b :p :d }")
	require.True(t, contentAt(t, d, At{})[stale])
}
