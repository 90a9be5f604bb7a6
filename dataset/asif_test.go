package dataset

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

func TestAJudgedChangeRevealsNothingElse(t *testing.T) {
	pkg, err := ontology.ReadFS(fstest.MapFS{
		"ontic.yaml": {Data: []byte("rdfs: true")},
		"shapes.ttl": {Data: []byte(prologue + `:Part a rdfs:Class, sh:NodeShape ; rdfs:subClassOf :Thing ; sh:property [ sh:path :site ], [ sh:path :size ] .`)},
		"read.rego":  {Data: []byte("package ontic.read\n\n" + `allow contains {"type": "Part", "filter": {"site": {"eq": "north"}}}`)},
	})
	require.NoError(t, err)
	d := newDataset(t)
	_, err = d.Apply(t.Context(), Apply{Write: tester, Package: pkg})
	require.NoError(t, err)
	update(t, d, `INSERT DATA { :hidden a :Part ; :size 7 ; :site "south" }`)
	moved := rdf.Quad{S: iri("hidden"), P: iri("site"), O: rdf.String("north")}
	added := []rdf.Quad{moved, {S: iri("new"), P: vocab.RDFType, O: iri("Part")}, {S: iri("new"), P: iri("site"), O: rdf.String("north")}}

	for name, actor := range map[string]*policy.Actor{"restricted": {ID: "kim"}, "unrestricted": nil} {
		r, err := d.As(actor).Read(t.Context(), At{})
		require.NoError(t, err)
		defer r.Close()
		require.NoError(t, r.AsIfChanged(t.Context(), nil, added))
		shown := contentOf(r)
		require.True(t, shown[moved] && shown[rdf.Quad{S: iri("new"), P: vocab.RDFType, O: iri("Thing"), G: InferredGraph}], name)
		for q := range contentAt(t, d, At{}) {
			require.False(t, q.S == iri("hidden") && shown[q] != (actor == nil), "%s: %v", name, q)
		}
	}
	wantCount(t, d, "site", 1)
}
