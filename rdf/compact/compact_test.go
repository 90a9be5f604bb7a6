package compact

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/rdf/rdfio"
)

const partsContext = `{"@context": {"id": "@id", "type": "@type", "Part": "http://e/Part",
	"name": {"@id": "http://e/name", "@type": "http://www.w3.org/2001/XMLSchema#string"},
	"in": {"@id": "http://e/in", "@type": "@id"}, "note": "http://e/note"}}`

func TestWrite(t *testing.T) {
	quads, err := rdfio.NewReader(strings.NewReader(`PREFIX : <http://e/>
		:g { :a a :Part ; :name "A" ; :note "n" ; :in _:b ; :size 01 }`), rdfio.TriG, rdfio.Options{}).All()
	require.NoError(t, err)
	const body = `"id": "http://e/g", "@graph": [{"id": "http://e/a", "type": "Part", "name": "A", "note": "n", "in": "_:b",
		"http://e/size": {"@value": "01", "type": "http://www.w3.org/2001/XMLSchema#integer"}}]}`
	var named, embedded strings.Builder
	copies := rdfio.ContextsOf(map[string]string{"https://e/context/": partsContext})
	require.NoError(t, Write(&named, quads, Context{URL: "http://e/context", Copies: copies}))
	require.JSONEq(t, `{"@context": "http://e/context", `+body, named.String())
	require.NoError(t, Write(&embedded, quads, Context{Document: partsContext}))
	require.JSONEq(t, strings.TrimSuffix(partsContext, "}")+", "+body, embedded.String())

	require.ErrorContains(t, Write(&named, quads, Context{URL: "http://e/other", Copies: copies}), "no local copy of http://e/other")
	require.ErrorContains(t, Write(&named, quads, Context{Document: "{}"}), "must be a JSON object with @context")
}
