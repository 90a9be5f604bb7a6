package rdfio_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
)

func readListing(list *rdfio.ErrorList, format rdfio.Format, text string) (visited int, err error) {
	reader := rdfio.NewReader(strings.NewReader(text), format, rdfio.Options{Reuse: true, Errors: list})
	err = reader.Each(func(rdf.Quad) error { visited++; return nil })
	return visited, err
}

func listedLines(t *testing.T, err error) (lines []int) {
	t.Helper()
	var failure *fault.Error
	require.ErrorAs(t, err, &failure)
	var details struct {
		Line   int
		Errors []rdf.SyntaxError
	}
	require.NoError(t, json.Unmarshal(failure.Details, &details))
	if details.Errors == nil {
		return []int{details.Line}
	}
	for _, e := range details.Errors {
		lines = append(lines, e.Line)
	}
	require.Equal(t, lines[0], details.Line)
	return lines
}

func TestEveryBrokenStatementIsListed(t *testing.T) {
	const good = "<a:s> <a:p> <a:o> ."
	broken := []string{
		`<a:s> <a:p> .`, `<a:s t> <a:p> "a. b" .`, `<a:s> <a:p> "open .`, `<a:s> <a:p> "a\q. \"b" .`, `<a:s> "p" 1 .`,
		`<a:s> <a:p> <open .`, `<a:s> <a:p> % .`, `<a:s> <a:p> <relative> .`, `[ <a:p> <<( 1 ] .`, `§ <a:p> <a:o> .`,
		`<a:s> <a:p> "\q` + strings.Repeat("x", 10_000) + `" .`,
	}
	for _, format := range []rdfio.Format{rdfio.Turtle, rdfio.TriG, rdfio.NTriples, rdfio.NQuads} {
		for _, first := range broken {
			for _, second := range broken {
				text := strings.Join([]string{good, first, second, good, first}, "\r\n")
				visited, err := readListing(new(rdfio.ErrorList), format, text)
				require.Equal(t, []int{2, 3, 5}, listedLines(t, err), "%s: %.200v", format, err)
				require.Equal(t, 1, visited)
			}
		}
	}
}

func TestOneMistakeGivesOneError(t *testing.T) {
	for _, c := range []struct {
		format rdfio.Format
		text   string
		lines  []int
	}{
		{rdfio.Turtle, "x:a x:b x:c .\nx:a x:b x:d .\nx:a y:b 1 .", []int{1, 3}},
		{rdfio.Turtle, "<a:s> <a:p> '''a\\q\n. b\n''' .\n<a:s> .", []int{1, 4}},
		{rdfio.Turtle, "<a:s> <a:p> 1\n<a:s> <a:p> 2 .\n<a:s> <a:p> 3 .\n<a:s>", []int{2, 4}},
		{rdfio.Turtle, "<a:s> .\n<a:s> <a:p> '\xe9' .\n<a:s> .", []int{1, 2}},
		{rdfio.NTriples, "<a:s> <a:p> <a:o>\n<a:s> <a:p> <a:o> .\n<a:s> .", []int{2, 3}},
		{rdfio.TriG, "<a:g> {\n<a:s> .\n<a:s> <a:p> 1 }\n{ <a:s> }\n'g' { <a:s> <a:p> 1 . <a:s> <a:p> 2 }\n<a:s> <a:p> 1 .", []int{2, 4, 5}},
		{rdfio.RDFXML, xmlRoot + "<e:A rdf:about='urn:a b'>\n<x:p/>\n<x:q/>\n<p/>\n<p/>\n</e:B>\n<y:p/>", []int{1, 2, 4, 6}},
		{rdfio.RDFXML, "<rdf:RDF xmlns='urn:'>\n<A rdf:about='urn:a'><p>1</p></A>\n<A rdf:ID='1'/></rdf:RDF>", []int{1, 3}},
		{rdfio.RDFXML, "<Ontology xmlns='http://www.w3.org/2002/07/owl#' a='1'>\n<Prefix name='p'/></Ontology>", []int{1}},
		{rdfio.RDFXML, "text\n<a/>", []int{1}},
		{rdfio.JSONLD, "[{\"@context\": 1, \"@id\": 1},\n{\"@context\": 1},\n{\"@id\": 1}]", []int{1, 3}},
		{rdfio.JSONLD, "[{\"@id\": 1},\n{]", []int{2}},
	} {
		_, err := readListing(new(rdfio.ErrorList), c.format, c.text)
		require.Equal(t, c.lines, listedLines(t, err), "%v", err)
	}
}

// Each line of the documents has one error or none, whatever surrounds it.
func TestEveryErrorInATreeIsListed(t *testing.T) {
	for _, c := range []struct {
		format                       rdfio.Format
		opening, good, closing, join string
		broken                       []string
	}{
		{rdfio.RDFXML, xmlRoot + "<e:A>", "<e:p>1</e:p>", "</e:A></rdf:RDF>", "", []string{
			`<e:p rdf:resource="a b:c"/>`, `<e:p rdf:resource="urn:a b"/>`, `<e:p rdf:ID="1">x</e:p>`, `<e:p rdf:nodeID="a b"/>`,
			`<e:p rdf:about="urn:a">x</e:p>`, `<e:p rdf:bagID="a"/>`, `<rdf:Description><e:p>x</e:p></rdf:Description>`,
			`<e:p><rdf:li><e:q>x</e:q></rdf:li></e:p>`, `<e:p>x <e:b>y</e:b> <e:b/></e:p>`, `<e:p><e:A/><e:B/><e:C/></e:p>`,
			`<e:p xml:lang="a b">x</e:p>`, `<e:p xml:base="urn:a b" rdf:resource="c"/>`, `<e:p rdf:datatype="relative">x</e:p>`,
			`<e:p rdf:parseType="Collection"><e:A rdf:about="relative"/></e:p>`, `<e:p rdf:version="1.2" rdf:parseType="Triple"/>`,
			`<e:p/>text<e:p/>`,
		}},
		{rdfio.JSONLD, `{"urn:p": [`, `{"@value": 1}`, "]}", ",", []string{
			`{"@id": "urn:a b"}`, `{"@id": 1}`, `{"@type": [1]}`, `{"@value": "a", "@language": "a b"}`, `{"@value": {}}`,
			`{"@value": 1, "urn:p": 2}`, `{"urn:a b": [1, 2]}`, `{"@list": [{"@id": "relative"}]}`, `{"@reverse": {"urn:p": 1}}`,
			`{"@value": 1e999}`, `{"@included": 1}`, `{"@nest": 1}`, `{"@set": [], "@id": "urn:a"}`,
		}},
	} {
		for _, first := range c.broken {
			for _, second := range c.broken {
				text := c.opening + strings.Join([]string{c.good, first, second, c.good, first}, c.join+"\r\n") + c.closing
				_, err := readListing(new(rdfio.ErrorList), c.format, text)
				require.Equal(t, []int{2, 3, 5}, listedLines(t, err), "%v", err)
				requireSameFirstError(t, c.format, text)
			}
		}
	}
}

func TestAListSpansDocumentsUpToItsMaximum(t *testing.T) {
	list := &rdfio.ErrorList{Max: 3}
	_, err := readListing(list, rdfio.RDFXML, "\n<")
	require.True(t, list.Continues(err))
	visited, err := readListing(list, rdfio.Turtle, "<a:s> <a:p> 1 .")
	require.Zero(t, visited)
	require.True(t, list.Continues(err))
	_, err = readListing(list, rdfio.Turtle, ".\n.\n.\n.")
	require.False(t, list.Continues(err))
	require.Equal(t, []int{2, 1, 2}, listedLines(t, err))
	require.ErrorContains(t, err, "there may be more")
}

// requireSameFirstError holds a read that goes on after errors against one that does not.
func requireSameFirstError(t *testing.T, format rdfio.Format, text string) {
	t.Helper()
	wanted, first := readListing(nil, format, text)
	visited, all := readListing(new(rdfio.ErrorList), format, text)
	require.Equal(t, first == nil, all == nil, text)
	if first != nil {
		require.Equal(t, wanted, visited, text)
		require.ErrorContains(t, all, first.Error(), text)
	}
}

func TestSmallDocumentsCannotMultiplyTheWork(t *testing.T) {
	long := "a:" + strings.Repeat("x", 16_000) + "/"
	var ignored, surroundings strings.Builder
	for i := range 30_000 {
		fmt.Fprintf(&ignored, `<n%d/>`, i)
		fmt.Fprintf(&surroundings, `,{"@context": {"@base": "a:%d"}, "@type": "T"}`, i)
	}
	costly := `{"@context": {"T": {"@id": "a:T", "@context": {"x": "` + long + `", "y": "x:y"}}}, `
	for name, c := range map[string]struct {
		format rdfio.Format
		text   string
	}{
		"subject":           {rdfio.Turtle, "<" + long + "> <a:p> 1" + strings.Repeat(",1", 30_000) + "."},
		"prefix":            {rdfio.Turtle, "PREFIX : <" + long + "> <a:s> <a:p> 1" + strings.Repeat(",:o", 30_000) + "."},
		"XML namespace":     {rdfio.RDFXML, `<A xmlns="` + long + `">` + strings.Repeat("<p/>", 30_000) + "</A>"},
		"JSON-LD prefix":    {rdfio.JSONLD, `{"@context": {"x": "` + long + `"}, "@type": ["x:a"` + strings.Repeat(`,"x:a"`, 30_000) + "]}"},
		"ignored elements":  {rdfio.RDFXML, xmlAbout(`<e:p rdf:parseType="Triple" xmlns="` + long + `">` + ignored.String() + "</e:p>")},
		"dropped values":    {rdfio.JSONLD, `{"@context": {"a:g": {"@container": "@graph", "@type": "` + long + `"}}, "a:g": [1` + strings.Repeat(",1", 30_000) + "]}"},
		"nested contexts":   {rdfio.JSONLD, `{"@context": {"a:p": {"@context": {` + strings.Repeat(" ", 100_000) + `}}}, ` + strings.Repeat(`"a:p": {`, 500) + strings.Repeat("}", 501)},
		"context of a type": {rdfio.JSONLD, costly + `"@graph": [{}` + surroundings.String() + "]}"},
	} {
		_, err := readListing(nil, c.format, c.text)
		require.True(t, fault.Is(err, fault.LimitExceeded), "%s: %v", name, err)
	}
}

func TestAContextThatIsUsedAgainCostsNothing(t *testing.T) {
	const uses = 10_000
	var terms []string
	for i := range 3000 {
		terms = append(terms, fmt.Sprintf(`"t%d": "a:%d"`, i, i))
	}
	file, err := rdfio.FileURL(save(t, t.TempDir(), "c.jsonld", []byte(`{"@context": {`+strings.Join(terms, ",")+`}}`)))
	require.NoError(t, err)
	var ownBases strings.Builder
	for i := range uses {
		fmt.Fprintf(&ownBases, `,{"@context": [%q, {"@base": "a:%d"}], "t1": 1}`, file, i)
	}
	context := `{"@context": {"T": {"@id": "a:T", "@context": {` + strings.Join(terms, ",") + `}}}, `
	for _, body := range []string{
		`"@graph": [{}` + strings.Repeat(`,{"@type": "T"}`, uses) + "]}",
		`"@graph": [{}` + ownBases.String() + "]}",
		`"T": [null` + strings.Repeat(",1", uses) + "]}",
	} {
		quads, err := rdfio.NewReader(strings.NewReader(context+body), rdfio.JSONLD, rdfio.Options{LocalContexts: true}).All()
		require.NoError(t, err)
		require.Equal(t, uses, len(quads))
	}
}
