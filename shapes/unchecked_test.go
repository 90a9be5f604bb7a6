package shapes

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf/rdfio"
)

const (
	withDASH = "@prefix dash: <http://datashapes.org/dash#> . @prefix tosh: <http://topbraid.org/tosh#> . "
	targeted = withDASH + ":S sh:targetClass :C ; "
	imported = " :O owl:imports :Other , <http://example.org/lib> ."
	// matching is a component that takes a pattern.
	matching = ` :K a sh:ConstraintComponent ; sh:parameter [ sh:path :like ] ; sh:validator [ sh:ask "ASK { FILTER REGEX($value, $like) }" ] .`
)

func filtering(condition string) string {
	return targeted + `sh:sparql [ sh:select """SELECT $this { $this :p ?v FILTER (` + condition + `) }""" ] .`
}

func TestWhatCannotBeCheckedIsNamed(t *testing.T) {
	const undefined, badPattern = "shape :U: it is used but not defined", `with the pattern "(?z)todo"`
	for _, c := range [][2]string{
		{targeted + `sh:property [ sh:path :p ; dash:reifiableBy :R ] .`, "shape [ sh:path :p ] in :S: dash:reifiableBy is a constraint whose component is not defined"},
		{targeted + `sh:node :T . :T dash:scriptConstraint [] .`, "shape :T: dash:scriptConstraint is a constraint"},
		{targeted + `tosh:memberShape [] .`, "tosh:memberShape is a constraint"},
		{targeted + `<http://example.org/lib#even> true .` + imported, "may be a constraint that the missing import <http://example.org/lib> defines"},
		{targeted + `:x 1 . :K a sh:ConstraintComponent ; sh:parameter [ sh:path :x ] .`, "the component :K has no validator"},

		{targeted + `sh:node :U .`, undefined},
		{targeted + `sh:node :U . :U a owl:Class .`, undefined},
		{targeted + `sh:not :U .`, undefined},
		{targeted + `sh:and ( :U ) .`, undefined},
		{targeted + `sh:or ( [ sh:class :C ] :U ) .`, undefined},
		{targeted + `sh:xone ( :U ) .`, undefined},
		{targeted + `sh:path :p ; sh:qualifiedValueShape :U ; sh:qualifiedMinCount 1 .`, undefined},
		{targeted + `sh:rule [ sh:condition :U ; sh:construct "CONSTRUCT {} {}" ] .`, undefined},
		{targeted + `sh:rule [ sh:subject [ sh:filterShape :U ] ; sh:predicate :p ; sh:object 1 ] .`, undefined},
		{targeted + `sh:node <http://example.org/lib#T> .` + imported, "which may be the missing import <http://example.org/lib>"},

		{filtering(`REGEX(?v, "(?z)todo")`), "shape :S: in a query, REGEX " + badPattern},
		{filtering(`NOT EXISTS { FILTER (!REGEX(?v, CONCAT("(?z)", STR("todo")))) }`), badPattern},
		{filtering(`EXISTS { BIND ("(?z)todo" AS ?pattern) FILTER REGEX(?v, ?pattern) }`), badPattern},
		{filtering(`REGEX(?v, "a", "g")`), `REGEX with the pattern "a"`},
		{filtering(`REGEX(?v, ?v, "g")`), `REGEX with the flags "g"`},
		{filtering(`REGEX(?v, "a"@en)`), `REGEX needs a plain string, not "a"@en`},
		{filtering(`REPLACE(?v, "(?z)todo", "") != ?v`), "REPLACE " + badPattern},
		{filtering(`REPLACE(?v, "a*", "") != ?v`), `REPLACE with the pattern "a*"`},
		{filtering(`REPLACE(?v, "a", "$") != ?v`), `REPLACE with the pattern "a"`},
		{filtering(`xsd:integr(?v) > 1`), "integr> is not a cast"},
		{targeted + `:like "(?z)todo" .` + matching, badPattern},
		{targeted + `sh:rule [ sh:construct "CONSTRUCT { $this a :D } { FILTER REGEX(STR($this), '(?z)todo') }" ] .`, badPattern},
		{`:S sh:target [ sh:select "SELECT ?this { ?this :p ?v FILTER REGEX(?v, '(?z)todo') }" ] .`, badPattern},
	} {
		model, err := compile(t, c[0])
		require.NoError(t, err, "a dataset that has these shapes must still open: %s", c[0])
		require.Len(t, model.Unchecked, 1, c[0])
		require.ErrorContains(t, model.CheckComplete(), c[1], c[0])
		require.True(t, fault.Is(model.CheckComplete(), fault.InvalidArguments))
	}
}

func TestWhatNeedsNoCheckIsComplete(t *testing.T) {
	for _, turtle := range []string{
		targeted + `dash:editor dash:TextAreaEditor ; dash:singleLine false ; :comment "x" . :O owl:imports <http://datashapes.org/dash> .`,
		targeted + `dash:indexed true . dash:I a sh:ConstraintComponent ; sh:parameter [ sh:path dash:indexed ] .`,
		targeted + `dash:singleLine true . dash:K a sh:ConstraintComponent ; sh:parameter [ sh:path dash:singleLine ] ; sh:validator [ sh:ask "ASK {}" ] .`,
		targeted + `<http://example.org/lib#note> "x" . <http://example.org/lib#note> a owl:AnnotationProperty .` + imported,
		`:S a sh:NodeShape , owl:Class ; <http://example.org/lib#synonym> "x" .` + imported,
		withDASH + `:S a dash:ShapeClass , sh:NodeShape , owl:Class ; sh:class :C .`,
		targeted + `sh:class :D .` + imported,
		targeted + `sh:node :Empty , :Off , [] . :Empty a sh:NodeShape . :Off sh:deactivated true ; dash:singleLine true .`,
		withDASH + `:Unreached sh:node :U ; dash:singleLine true .`,
		targeted + `sh:node :T . :T :like "^a" .` + matching,
		filtering(`REGEX(?v, "todo", "i") || REGEX(?v, ?v) || REGEX(?v, "(", "q") || REGEX(?v, "(", ?v) || REPLACE(?v, "(a)", "$1") = xsd:string(?v)`),
	} {
		model, err := compile(t, turtle)
		require.NoError(t, err, turtle)
		require.NoError(t, model.CheckComplete(), turtle)
	}
}

func TestAShapeAnswersOnlyForWhatItLeadsTo(t *testing.T) {
	model, err := compile(t, `:S sh:targetClass :C ; sh:node :S , [ sh:not :U ] . :T sh:targetClass :C ; sh:class :D .`)
	require.NoError(t, err)
	require.ErrorContains(t, model.Shapes[0].CheckComplete(), "shape :U")
	require.NoError(t, model.Shapes[1].CheckComplete())
}

func TestRulesThatAreOffAreCounted(t *testing.T) {
	quads, err := rdfio.NewReader(strings.NewReader(`@prefix sh: <http://www.w3.org/ns/shacl#> .
		<urn:S> sh:targetClass <urn:C> ; sh:rule [ sh:construct "CONSTRUCT {} {}" ] , [ sh:deactivated true ] .
		<urn:NoTarget> sh:rule [ sh:construct "CONSTRUCT {} {}" ] .`), rdfio.Turtle, rdfio.Options{}).All()
	require.NoError(t, err)
	for on, want := range map[bool]int{false: 1, true: 0} {
		model, err := Compile(quads, Options{Rules: on})
		require.NoError(t, err)
		require.Equal(t, want, model.RulesNotRun)
	}
}
