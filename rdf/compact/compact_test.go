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

func TestListsAreWrittenAsLists(t *testing.T) {
	const context = `{"@context": {"@vocab": "http://e/", "steps": {"@container": "@list"}}}`
	write := func(trig string) string {
		quads, err := rdfio.NewReader(strings.NewReader(`PREFIX : <http://e/> PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> `+trig), rdfio.TriG, rdfio.Options{}).All()
		require.NoError(t, err)
		var out strings.Builder
		require.NoError(t, Write(&out, quads, Context{Document: context}), trig)
		return strings.Join(strings.Fields(out.String()), "")
	}
	for trig, want := range map[string]string{
		`:a :steps ("x" :b "x") .`: `"steps":["x",{"@id":"http://e/b"},"x"]`,
		`:g { :a :steps ("x") }`:   `"steps":["x"]`,
		`:a :steps () .`:           `"steps":[]`,
		`:a :other ("x") .`:        `"other":{"@list":["x"]}`,
		`:a :steps (("x") ()) .`:   `"steps":[{"@id":"_:`,
		`:a :steps ("x"), ("y") .`: `"http://e/steps":[{"@id":"_:`,
		`:a :steps _:l . :b :steps _:l . _:l rdf:first "x" ; rdf:rest () .`: `"http://e/steps":{"@id":"_:l"}`,
		`:a :steps _:l . _:l rdf:first "x" ; rdf:rest _:l .`:                `"http://e/steps":{"@id":"_:l"}`,
		`:a :steps _:l . :g { _:l rdf:first "x" ; rdf:rest () }`:            `"http://e/steps":{"@id":"_:l"}`,
	} {
		require.Contains(t, write(trig), want, trig)
	}
}
