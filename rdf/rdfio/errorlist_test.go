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
	} {
		_, err := readListing(new(rdfio.ErrorList), c.format, c.text)
		require.Equal(t, c.lines, listedLines(t, err), "%v", err)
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
	if first != nil && format != rdfio.JSONLD { // json-gold visits maps in any order
		require.Equal(t, wanted, visited, text)
		require.ErrorContains(t, all, first.Error(), text)
	}
}

func TestSmallDocumentsCannotMultiplyTheWork(t *testing.T) {
	long := "a:" + strings.Repeat("x", 16_000) + "/"
	var terms []string
	for i := range 3000 {
		terms = append(terms, fmt.Sprintf(`"t%d": "a:%d"`, i, i))
	}
	scoped := `{"@context": {"T": {"@id": "a:T", "@context": {"u": "a:u"}}, ` + strings.Join(terms, ",") + `}, `
	for name, c := range map[string]struct {
		format rdfio.Format
		text   string
	}{
		"subject":           {rdfio.Turtle, "<" + long + "> <a:p> 1" + strings.Repeat(",1", 30_000) + "."},
		"prefix":            {rdfio.Turtle, "PREFIX : <" + long + "> <a:s> <a:p> 1" + strings.Repeat(",:o", 30_000) + "."},
		"XML namespace":     {rdfio.RDFXML, `<A xmlns="` + long + `">` + strings.Repeat("<p/>", 30_000) + "</A>"},
		"JSON-LD prefix":    {rdfio.JSONLD, `{"@context": {"x": "` + long + `"}, "@type": ["x:a"` + strings.Repeat(`,"x:a"`, 30_000) + "]}"},
		"JSON values":       {rdfio.JSONLD, `{"a:p": ["\"", 1` + strings.Repeat(",1", 4_000_000) + "]}"},
		"context of a type": {rdfio.JSONLD, scoped + `"@graph": [{}` + strings.Repeat(`,{"@type": "T"}`, 10_000) + "]}"},
		"context of a key":  {rdfio.JSONLD, scoped + `"T": [1` + strings.Repeat(",1", 10_000) + "]}"},
	} {
		_, err := readListing(nil, c.format, c.text)
		require.True(t, fault.Is(err, fault.LimitExceeded), "%s: %v", name, err)
	}
}
