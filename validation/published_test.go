package validation

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/shapes"
)

// resultsInBrief returns the local names of each result's focus node and component, sorted.
func resultsInBrief(t *testing.T, shapesText, dataText string) (string, error) {
	t.Helper()
	read := func(text string) []rdf.Quad {
		const prologue = `PREFIX : <http://example.org/> PREFIX sh: <http://www.w3.org/ns/shacl#> PREFIX dash: <http://datashapes.org/dash#>
			PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#> PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> PREFIX owl: <http://www.w3.org/2002/07/owl#> `
		quads, err := rdfio.NewReader(strings.NewReader(prologue+text), rdfio.Turtle, rdfio.Options{}).All()
		require.NoError(t, err)
		return quads
	}
	prefixes := new(rdf.Prefixes)
	prefixes.Set("", "http://example.org/")
	model, err := shapes.Compile(read(shapesText), shapes.Options{Prefixes: prefixes})
	require.NoError(t, err, shapesText)
	require.NoError(t, model.CheckComplete(), shapesText)
	r, err := New(model).Validate(t.Context(), graph.FromQuads(read(dataText)))
	if err != nil {
		return "", err
	}
	var found []string
	for _, result := range r.Results {
		_, component, _ := strings.Cut(result.Component.Value(), "#")
		found = append(found, strings.TrimPrefix(result.Focus.Value(), "http://example.org/")+" "+strings.TrimSuffix(component, "ConstraintComponent"))
	}
	slices.Sort(found)
	return strings.Join(found, ", "), nil
}

func TestShapesAsTheyArePublished(t *testing.T) {
	const both = ":S sh:targetNode :good, :bad ; "
	onPath := func(constraint string) string { return both + "sh:property [ sh:path :p ; " + constraint + " ] ." }
	for _, c := range []struct{ shapes, data, want string }{
		{onPath(`dash:singleLine true`), `:good :p "a b", :x . :bad :p "a\rb" .`, "bad SingleLine"},
		{onPath(`dash:singleLine false ; dash:symmetric false ; dash:nonRecursive false`), `:bad :p "a\nb", :bad .`, ""},
		{onPath(`dash:coExistsWith :q`), `:good :p 1 ; :q 2 . :bad :q 1 .`, "bad CoExistsWith"},
		{onPath(`dash:hasValueIn ( 1 2 )`), `:good :p 2, 3 . :bad :p 3 .`, "bad HasValueIn"},
		{onPath(`dash:hasValueWithClass :C`), `:good :p [ a :D ], 1 . :D rdfs:subClassOf :C . :bad :p [ a :E ] .`, "bad HasValueWithClass"},
		{onPath(`dash:nonRecursive true`), `:good :p :bad . :bad :p :bad .`, "bad NonRecursive"},
		{onPath(`dash:uriStart "http://example.org/go"`), `:good :p "od" .`, "bad PrimaryKey"},
		{onPath(`dash:uriStart "http://example.org/"`), `:good :p "good", "x" . :bad :p "x" .`, "bad PrimaryKey, good PrimaryKey"},
		{onPath(`dash:rootClass :C`), `:good :p :C, :D . :D rdfs:subClassOf :C . :bad :p :E .`, "bad RootClass"},
		{onPath(`dash:stem "http://example.org/"`), `:good :p :x . :bad :p "http://example.org/x" .`, "bad Stem"},
		{onPath(`dash:subSetOf :q`), `:good :p 1 ; :q 1, 2 . :bad :p 1, 2 ; :q 1 .`, "bad SubSetOf"},
		{onPath(`dash:symmetric true`), `:good :p :x . :x :p :good . :bad :p :x .`, "bad Symmetric"},
		{onPath(`dash:uniqueValueForClass :C`), `:good :p 1 . :x :p 1 . :bad :p 2 . :y a :C ; :p 2 .`, "bad UniqueValueForClass"},
		{onPath(`sh:or dash:StringOrLangString`), `:good :p "a", "a"@en . :bad :p 1 .`, "bad Or"},
		{onPath(`sh:node dash:ListShape`), `:good :p ( 1 2 ), () . :bad :p [ rdf:first 1, 2 ; rdf:rest () ] .`, "bad Node"},
		{
			`:C a dash:ShapeClass ; dash:closedByTypes true ; sh:property [ sh:path :p ] .`,
			`:good a :D ; :p 1 . :bad a :C ; :q 1 . :D rdfs:subClassOf :C .`, "bad ClosedByTypes",
		},
		{`:S sh:target dash:AllSubjects ; sh:class :C .`, `:good a :C . :bad :p :x .`, "bad Class"},
		{`:S sh:target [ a dash:HasValueTarget ; dash:predicate :p ; dash:object 1 ] ; sh:class :C .`, `:good :p 2 . :bad :p 1 .`, "bad Class"},
		{ // The shapes' own definition stands.
			onPath(`dash:stem "x"`) + ` :Own a sh:ConstraintComponent ; sh:parameter [ sh:path dash:stem ] ; sh:validator [ sh:ask "ASK {}" ] .`,
			`:bad :p 1 .`, "",
		},

		{both + `sh:sparql [ sh:select "SELECT $this ?v { $this :p [ :key ?v ] } GROUP BY ?v HAVING (COUNT(*) > 1)" ] .`, `:good :p [ :key 1 ] . :bad :p [ :key 1 ], [ :key 1 ] .`, "bad SPARQL"},
		{both + `sh:sparql [ sh:select "SELECT $this (COUNT(?v) AS ?n) { $this :p ?v } HAVING (?n = 0 && BOUND($this))" ] .`, `:good :p 1 .`, "bad SPARQL"},
		{both + `sh:property [ sh:path [ sh:alternativePath ( :p ) ] ; sh:minCount 1 ; sh:mesage "none" ] .`, `:good :p 1 .`, "bad MinCount"},
		{both + `sh:property [ sh:or ( [ sh:path :p ; sh:minCount 1 ] [ sh:path :q ; sh:minCount 1 ] ) ] .`, `:good :q 1 .`, "bad Or"},
		{both + `sh:property [ sh:or ( [ sh:property [ sh:path :p ; sh:minCount 1 ] ] [ sh:class :C ] ) ] .`, `:good :p 1 .`, "bad Or"},
		{both + `sh:property [ sh:path :p ; sh:minCount 1 ; sh:severity: sh:Warning ] .`, `:good :p 1 .`, "bad MinCount"},
		{both + `sh:sparql [ sh:select "SELECT $this { FILTER (<http://jena.apache.org/ARQ/function#localname>($this) = 'bad') }" ] .`, ``, "bad SPARQL"},
	} {
		got, err := resultsInBrief(t, c.shapes, c.data)
		require.NoError(t, err, c.shapes)
		require.Equal(t, c.want, got, c.shapes)
	}
}

func TestAShapeOfAMissingImportMattersOnlyWhenReached(t *testing.T) {
	const importing = `:O owl:imports :lib . :S sh:targetClass :C ; sh:property :Absent . :T sh:targetClass :D ; sh:class :E .`
	got, err := resultsInBrief(t, importing, `:x a :D .`)
	require.NoError(t, err)
	require.Equal(t, "x Class", got)
	_, err = resultsInBrief(t, importing, `:x a :C .`)
	require.ErrorContains(t, err, ":x cannot be judged: the value of sh:property in :S, :Absent, is not defined")
}
