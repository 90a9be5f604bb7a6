package rdfio_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/lex"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/rdf/vocab"
)

const xmlRoot = `<rdf:RDF xmlns:rdf="` + vocab.RDF + `" xmlns:e="urn:">`

func xmlAbout(content string) string {
	return xmlRoot + `<rdf:Description rdf:about="urn:s">` + content + `</rdf:Description></rdf:RDF>`
}

type example struct {
	format     rdfio.Format
	text, want string
}

func inUTF16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func readable() []example {
	return []example{
		{rdfio.Turtle, "\uFEFF# c\r\n<urn:s> <urn:p> '''a\r\nb''' .\r\n", `:s :p "a\r\nb" .`},
		{rdfio.Turtle, `[] <urn:p> _:anon1, _:anon2, [], _:anon1, _:anon02, _:anon3 .`, `[] :p [], [], [], [], [] .`},
		{rdfio.NTriples, "\uFEFF<urn:s> <urn:p> <urn:a#b#c> .\r<urn:s> <urn:p> <urn:%> .", `:s :p <urn:a#b#c>, <urn:%> .`},
		{rdfio.RDFXML, "\uFEFF" + xmlAbout("<e:p>a\r\nb<!-- c --><![CDATA[<&>]]></e:p>"), `:s :p "a\nb<&>" .`},
		{rdfio.RDFXML, xmlAbout("<e:p e:q='a\r\n\tb&#10;'/>"), `:s :p [ :q "a  b\n" ] .`},
		{rdfio.RDFXML, `<?xml version="1.0" encoding="ISO-8859-1"?>` + xmlAbout("<e:p>\xe9</e:p>"), `:s :p "é" .`},
		{rdfio.RDFXML, inUTF16(`<?xml version="1.0" encoding="UTF-16"?>` + xmlAbout("<e:p>é</e:p>")), `:s :p "é" .`},
		{rdfio.RDFXML, "\uFEFF" + `<?xml version="1.0" encoding="ISO-8859-1"?>` + xmlAbout("<e:p>é</e:p>"), `:s :p "é" .`},
		{rdfio.RDFXML, "<!DOCTYPE r [<!ENTITY a '1\n2'><?p ' > ?>]>" + xmlAbout(`<e:p e:q="&a;"><!----></e:p>`), `:s :p [ :q "1 2" ] .`},
		{
			rdfio.RDFXML, `<!DOCTYPE r [<!-- <!ENTITY a "no"> --><!ENTITY b '&a;&amp;&#233;'><!ENTITY a "urn:">]>` + xmlAbout(`<e:p rdf:resource="&b;"/>`),
			`:s :p <urn:&é> .`,
		},
		{
			rdfio.RDFXML, xmlAbout(`<e:p rdf:parseType="Literal"><e:a z='"' b="1"><e:b/><c xmlns="urn:d"/></e:a>&gt;</e:p>`),
			`:s :p '<e:a xmlns:e="urn:" b="1" z="&quot;"><e:b></e:b><c xmlns="urn:d"></c></e:a>&gt;'^^rdf:XMLLiteral .`,
		},
		{
			rdfio.RDFXML, `<!DOCTYPE r [<!ENTITY u "urn:"><!ATTLIST e:p a CDATA #IMPLIED xml:lang ( de | fr ) 'de'>
				<!ATTLIST q xmlns CDATA #FIXED "&u;">]>` + xmlAbout(`<e:p>a</e:p><e:p xml:lang="fr">b</e:p><q>c</q>`),
			`:s :p "a"@de, "b"@fr ; :q "c" .`,
		},
		{rdfio.RDFXML, xmlAbout(`<e:p rdf:parseType="Literal"><?a b ?><?c ?></e:p>`), `:s :p '<?a b ?><?c?>'^^rdf:XMLLiteral .`},
		{rdfio.RDFXML, inUTF16(xmlAbout("<e:p>\uFFFD𝄞</e:p>")), `:s :p "\uFFFD𝄞" .`},
		{rdfio.JSONLD, `{"@id": "urn:s", "urn:p": [-999999999999999999999, 1000000000000000000000]}`, `:s :p -999999999999999999999, 1.0E21 .`},
		{
			rdfio.JSONLD, `{"@context": {"@vocab": "_:", "p": "urn:p"}, "@id": "urn:s", "p": 1, "extension": [true, {"@id": "urn:o", "p": 2}]}`,
			`:s :p 1 . :o :p 2 .`,
		},
		{
			rdfio.JSONLD, "\uFEFF" + `{"@context": {"@version": 1.1, "@vocab": "urn:"}, "@id": "urn:s", "p": [9007199254740993, 1.0, 0.30000000000000004, 1e21, true]}`,
			`:s :p 9007199254740993, 1, 3.0000000000000004E-1, 1.0E21, true .`,
		},
		{
			rdfio.JSONLD, `{"@context": {"@base": "http://e/é/", "@vocab": "#"}, "@id": "부산%2F", "p%41": ["100% #", {"@id": "a#"}]}`,
			`<http://e/é/부산%2F> <http://e/é/#p%41> "100% #", <http://e/é/a#> .`,
		},
		{
			rdfio.JSONLD, `{"@id": "a", "n": {"p": 1}, "g": {"@id": "urn:s", "p": 2}, "j": null, "@context": {"@base": "tag:x/", "@vocab": "urn:",
				"n": {"@id": "@nest", "@context": {"p": "urn:q"}}, "g": {"@container": "@graph"}, "j": {"@type": "@json"}}}`,
			`<tag:x/a> :q 1 ; :g _:g ; :j 'null'^^rdf:JSON . _:g { :s :p 2 }`,
		},
		{
			rdfio.JSONLD, `{"@context": {"@protected": true, "u": "urn:", "T": {"@id": "u:T", "@context": {"p": "u:q"}}, "r": {"@reverse": "u:r", "@type": "@id"}},
				"@graph": {"@type": "T", "p": {"p": 1, "r": "u:s"}, "@included": {"u:p": {"@value": "x", "@language": "ar", "@direction": "rtl"}}}}`,
			`[] a :T ; :q _:b . :s :r _:b . [] :p "x"@ar--rtl .`,
		},
		{
			rdfio.JSONLD, `{"@context": {"@vocab": "urn:", "l": {"@container": "@language"}, "i": {"@container": "@index", "@index": "k"},
				"t": {"@container": "@type"}, "d": {"@container": ["@graph", "@id"]}, "s": {"@container": "@list"}},
				"l": {"de": "a", "@none": "b"}, "i": {"x": {}}, "t": {"T": "urn:o"}, "d": {"urn:g": {"p": 1}}, "s": [[1]]}`,
			`[] :l "a"@de, "b" ; :i [ :k "x" ] ; :t :o ; :d :g ; :s ((1)) . :o a :T . :g { [] :p 1 }`,
		},
		{
			rdfio.JSONLD, `{"@id": "urn:g", "@graph": {"@id": "_:a b", "@type": "urn:T", "@reverse": {"urn:p": {"@id": "http://e/a#b#c"}},
				"urn:p": [{"@list": [{"@list": []}, {"urn:q": "x"}]}, {"@value": [{"b": 1.0, "a": "<"}], "@type": "@json"}]}}`,
			`:g { _:n a :T ; :p (() [:q "x"]), '[{"a":"<","b":1}]'^^rdf:JSON . <http://e/a#b#c> :p _:n }`,
		},
	}
}

func TestDocumentsAsPeopleWriteThem(t *testing.T) {
	for _, c := range readable() {
		requireSame(t, mustParse(t, c.format, c.text), mustParse(t, rdfio.TriG, "PREFIX : <urn:> PREFIX rdf: <"+vocab.RDF+"> "+c.want))
	}
}

var unreadable = []example{
	{rdfio.Turtle, "<urn:é> <urn:p> '''\n''' ;\r\n  <urn:é> e:o .", `line 3, column 11: the prefix "e:" is not declared: "e:o"`},
	{rdfio.Turtle, "\uFEFF<urn:s> <urn:p> <urn:a b> .", `line 1, column 23: an IRI cannot contain ' ': "<urn:a b>"`},
	{rdfio.Turtle, "<urn:s> <urn:p> 'open\n.", `line 1, column 17: the string has no closing quote: "'open"`},
	{rdfio.Turtle, "<urn:s> <urn:p> 'caf\xe9' .", `line 1, column 21: the text is not UTF-8`},
	{rdfio.Turtle, "<urn:s> <urn:p> 1", `line 1, column 18: expected '.', ';' or ',', found the end of the input`},
	{rdfio.Turtle, "<s> <urn:p> 1 .", `line 1, column 1: a relative IRI needs a base IRI: "<s>"`},
	{rdfio.Turtle, "<urn:g> { }", `read this as TriG`},
	{rdfio.Turtle, "<urn:s> <urn:p> \x1b[2J .", `unexpected character: "\x1b[2J"`},
	{rdfio.NTriples, "<urn:s> <urn:p> _:o . _:s <urn:p> _:o .", `line 1, column 23: expected a new line`},
	{rdfio.NQuads, "<urn:s> <urn:p> _:o\n_:s <urn:p> _:o .", `line 2, column 1: the statement on line 1 has no final '.'`},
	{rdfio.RDFXML, xmlAbout("\n é<e:p/>"), `expected an XML element, found "é"`},
	{rdfio.RDFXML, xmlAbout("\r\n  <e:p></e:q>"), `line 2, column 8: expected </e:p>, found "</e:q>"`},
	{rdfio.RDFXML, xmlAbout("\n<e:p rdf:resource='urn:a b'/>"), `line 2, column 1: an IRI cannot contain spaces`},
	{rdfio.RDFXML, xmlAbout("<e:p rdf:parseType='Literal'><!--\xe9--></e:p>"), `not UTF-8`},
	{rdfio.RDFXML, xmlRoot, `expected </rdf:RDF>, found the end of the input`},
	{rdfio.RDFXML, `<!DOCTYPE r [<!ENTITY x SYSTEM "reader_test.go">]>` + xmlAbout("<e:p>&x;</e:p>"), `&x;`},
	{rdfio.RDFXML, `<!DOCTYPE r [<!ENTITY x "&x;">]>` + xmlAbout(""), `refers to itself`},
	{rdfio.RDFXML, `<?xml version="1.0" encoding="runes"?>` + xmlAbout(""), `unknown encoding: "runes"`},
	{rdfio.RDFXML, `<?xml version="1.0" encoding="UTF-7"?>` + xmlAbout(""), `unknown encoding: "UTF-7"`},
	{rdfio.RDFXML, `<?xml version="1.0" encoding="US-ASCII"?>` + xmlAbout("\n<e:p>café</e:p>"), `line 2, column 9: the text is not in US-ASCII`},
	{rdfio.RDFXML, `<?xml version="1.0" encoding="EUC-KR"?>` + xmlAbout("\n<e:p>\xb0\xa1\xff</e:p>"), `line 2, column 7: the text is not in EUC-KR`},
	{rdfio.RDFXML, strings.Replace(inUTF16(xmlAbout("\n<e:p>𝄞</e:p>")), "\x34\xd8", "", 1), `line 2, column 6: the text is not in UTF-16`},
	{rdfio.RDFXML, strings.Replace(inUTF16(xmlAbout("\n<e:p>𝄞</e:p>")), "\x1e\xdd", "", 1), `line 2, column 6: the text is not in UTF-16`},
	{rdfio.RDFXML, "\xfe\xff\x00<\x00a\xd8\x34", `line 1, column 3: the text is not in UTF-16`},
	{rdfio.RDFXML, xmlAbout("<e:p xmlns:e='urn:a' xmlns:e='urn:b'/>"), `the attribute is repeated: "xmlns:e"`},
	{rdfio.JSONLD, `{"@context": {"l": {"@id": "urn:l", "@container": "@list"}}, "@reverse": {"l": {}}}`, `invalid reverse property value`},
	{rdfio.JSONLD, `{"@context": {"@vocab": "_:"}, "_:p": 1}`, `a blank node cannot be a property`},
	{rdfio.JSONLD, `{"@context": {"b": "_:"}, "b:p": 1}`, `a blank node cannot be a property`},
	{rdfio.JSONLD, "{\n \"é\": x}", `line 2, column 7: invalid character 'x'`},
	{rdfio.JSONLD, `{} {}`, `line 1, column 4`},
	{rdfio.JSONLD, `"urn:document"`, `an object or an array`},
	{rdfio.JSONLD, `{"@id": "s", "urn:p": 1}`, `a relative IRI needs a base IRI`},
	{rdfio.JSONLD, `{"@context": {"@version": "1.1"}}`, `line 1, column 27: invalid @version value`},
	{rdfio.JSONLD, `{"urn:p": 1, "urn:p": 2}`, `line 1, column 14: duplicate object member name`},
	{rdfio.JSONLD, `{"urn:p": "caf` + "\xe9" + `"}`, `line 1, column 15: the text is not UTF-8`},
	{rdfio.JSONLD, "\xff\xfe{\x00}\x00", `line 1, column 1: the text is not UTF-8`},
	{rdfio.JSONLD, "{\"urn:p\": 1,\n}", `line 1, column 12: JSON allows no comma after the last`},
	{rdfio.JSONLD, `[{"name": "Ann", "age": 3}]`, `line 1, column 3: this is plain JSON`},
	{rdfio.JSONLD, `{"urn:p": "\ud800"}`, `line 1, column 12: invalid surrogate pair`},
	{rdfio.JSONLD, `{"urn:p": {"@list": [1, {"@id": 2}]}}`, `line 1, column 33: invalid @id value`},
	{rdfio.JSONLD, `{"urn:p": {"@set": [1, {"@value": []}]}}`, `line 1, column 35: invalid value object value`},
	{rdfio.JSONLD, ``, `line 1, column 1: the JSON ends too early`},
}

func TestErrorsSayWhereAndWhy(t *testing.T) {
	for _, c := range unreadable {
		if _, err := parse(c.format, c.text); !fault.Is(err, fault.SyntaxError) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q\n got %v\nwant %s", c.text, err, c.want)
		}
	}
}

func TestLimits(t *testing.T) {
	const deep = 5000
	bomb := `<!DOCTYPE r [<!ENTITY e0 "ha">`
	for i := range 40 {
		bomb += fmt.Sprintf(`<!ENTITY e%d "&e%d;&e%[2]d;">`, i+1, i)
	}
	var chain strings.Builder
	for i := range deep {
		fmt.Fprintf(&chain, `"t%d": "t%d:/", `, i, i+1)
	}
	long := `"` + strings.Repeat("x", lex.MaxTokenBytes+1<<20)
	large := `<!DOCTYPE r [<!ENTITY e "` + strings.Repeat("x", 1e5) + `">]>`
	for name, c := range map[string]example{
		"brackets":     {format: rdfio.Turtle, text: strings.Repeat("[ <urn:p> ", deep)},
		"lists":        {format: rdfio.Turtle, text: strings.Repeat("(", deep)},
		"reified":      {format: rdfio.Turtle, text: strings.Repeat("<< ", deep)},
		"annotations":  {format: rdfio.Turtle, text: "_:s a 1 " + strings.Repeat("{| a 1 ", deep)},
		"triple terms": {format: rdfio.NTriples, text: strings.Repeat("_:s <urn:p> <<( ", deep)},
		"base":         {format: rdfio.Turtle, text: "BASE <urn:a/>" + strings.Repeat("BASE <abcdef/>", deep)},
		"token":        {format: rdfio.Turtle, text: long},
		"elements":     {format: rdfio.RDFXML, text: xmlRoot + strings.Repeat("<e:a>", deep)},
		"entity bomb":  {format: rdfio.RDFXML, text: bomb + "]>" + xmlAbout("")},
		"entity reuse": {format: rdfio.RDFXML, text: large + xmlAbout("<e:p>"+strings.Repeat("&e;", deep)+"</e:p>")},
		"defaults":     {format: rdfio.RDFXML, text: `<!DOCTYPE r [<!ATTLIST e:p e:q CDATA "` + strings.Repeat("x", 1e4) + `">]>` + xmlAbout(strings.Repeat("<e:p/>", deep))},
		"string":       {format: rdfio.JSONLD, text: `{"urn:p": {"@list": [` + long + `"]}}`},
		"term chain":   {format: rdfio.JSONLD, text: `{"@context": {` + chain.String() + `"a": "a:"}}`},
		"vocabulary":   {format: rdfio.JSONLD, text: `{"@context": [{"@vocab": "a:"}` + strings.Repeat(`, {"@vocab": "abcd/"}`, deep) + `]}`},
		"arrays":       {format: rdfio.JSONLD, text: strings.Repeat("[", deep) + strings.Repeat("]", deep)},
	} {
		if _, err := rdfio.NewReader(strings.NewReader(c.text), c.format, rdfio.Options{}).All(); !fault.Is(err, fault.LimitExceeded) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestErrorsOfSourcesAndVisitorsComeBack(t *testing.T) {
	stop := errors.New("stop")
	for _, format := range rdfio.Formats() {
		text, _ := stream(format, mustParse(t, rdfio.Turtle, "<urn:s> <urn:p> 1, 2 ."), nil)
		visits := 0
		err := rdfio.NewReader(strings.NewReader(text), format, rdfio.Options{}).Each(func(rdf.Quad) error { visits++; return stop })
		if !errors.Is(err, stop) || visits != 1 {
			t.Errorf("%s: got %v after %d visits", format, err, visits)
		}
		cut := io.MultiReader(strings.NewReader(text), iotest.ErrReader(io.ErrUnexpectedEOF))
		if _, err := rdfio.NewReader(cut, format, rdfio.Options{}).All(); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("%s from a broken source: got %v", format, err)
		}
		if _, err := rdfio.NewReader(strings.NewReader(text), format, rdfio.Options{MaxBytes: 20}).All(); !fault.Is(err, fault.LimitExceeded) {
			t.Errorf("%s past MaxBytes: got %v", format, err)
		}
	}
}

func TestLinesAndScopes(t *testing.T) {
	reader := rdfio.NewReader(strings.NewReader("_:a a 1 ;\n a '''\n''',\n [\n a 2 ] ."), rdfio.Turtle, rdfio.Options{BlankScope: "f2"})
	var got []string
	err := reader.Each(func(q rdf.Quad) error {
		got = append(got, fmt.Sprint(q.S, reader.Line()))
		return nil
	})
	if want := []string{"_:f2_a 1", "_:f2_a 2", "_:f2_a 4", "_:f2_anon1 5"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestParseTerm(t *testing.T) {
	for _, text := range []string{`<urn:a>`, `_:anon1`, `"a\n"@en--ltr`, `<<( _:b <urn:p> "01"^^<urn:t> )>>`} {
		if term, err := rdfio.ParseTerm(text); err != nil || term.String() != text {
			t.Errorf("%s: got %s, %v", text, term, err)
		}
	}
	for _, text := range []string{``, `1`, `<a>`, `e:a`, `"a" "b"`, `[]`} {
		if term, err := rdfio.ParseTerm(text); err == nil {
			t.Errorf("%s: got %s", text, term)
		}
	}
}

func requireFaultOrRoundTrip(t *testing.T, format rdfio.Format, text string) {
	t.Helper()
	quads, err := parse(format, text)
	if err == nil {
		requireRoundTrips(t, quads, nil)
	} else if !fault.Is(err, fault.SyntaxError) && !fault.Is(err, fault.LimitExceeded) {
		t.Fatalf("%q: %v", text, err)
	}
}

func seeds() []example {
	return slices.Concat(readable(), unreadable, []example{
		{format: rdfio.Turtle, text: laidOut},
		{format: rdfio.TriG, text: `PREFIX : <urn:> GRAPH :g { << :a :b [] ~ :r >> :p <<( :a :b 1e0 )>> ~ {| :q ( "x"@en--rtl ) |} }`},
	})
}

func TestDamagedDocumentsNeverPanic(t *testing.T) {
	for _, c := range seeds() {
		for i := range len(c.text) {
			requireFaultOrRoundTrip(t, c.format, c.text[:i])
			requireFaultOrRoundTrip(t, c.format, c.text[:i]+c.text[i+1:])
			requireSameFirstError(t, c.format, c.text[:i]+c.text[i+1:])
		}
	}
}

func FuzzRead(f *testing.F) {
	formats := rdfio.Formats()
	for _, c := range seeds() {
		f.Add(uint8(slices.Index(formats, c.format)), c.text)
	}
	f.Fuzz(func(t *testing.T, format uint8, text string) {
		requireFaultOrRoundTrip(t, formats[int(format)%len(formats)], text)
		requireSameFirstError(t, formats[int(format)%len(formats)], text)
	})
}

func TestAnOWLFileMayHoldTurtle(t *testing.T) {
	want := rdf.Quad{S: rdf.IRI("http://e/a"), P: rdf.IRI("http://e/p"), O: rdf.String("é")}
	const xml = `<r:Description xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="http://e/" r:about="http://e/a" e:p="é"/>`
	for _, text := range []string{
		"\uFEFF\r\n@prefix : <http://e/> . :a :p 'é' .", "# saved\nPREFIX : <http://e/> :a :p 'é' .",
		`<http://e/a> <http://e/p> "é" .`, xml, "\uFEFF<?xml version='1.0'?>" + xml,
	} {
		quads, err := rdfio.NewReader(strings.NewReader(text), rdfio.RDFXML, rdfio.Options{Name: "model.OWL.gz"}).All()
		if err != nil || !slices.Equal(quads, []rdf.Quad{want}) {
			t.Errorf("%q: got %v, %v", text, quads, err)
		}
	}
}

func TestOWLXMLIsNamed(t *testing.T) {
	const text = `<Ontology xmlns="http://www.w3.org/2002/07/owl#" ontologyIRI="http://e/"/>`
	_, err := rdfio.NewReader(strings.NewReader(text), rdfio.RDFXML, rdfio.Options{}).All()
	if err == nil || !strings.Contains(err.Error(), "OWL/XML") {
		t.Errorf("got %v", err)
	}
}

func TestLinesOfTrees(t *testing.T) {
	for format, text := range map[rdfio.Format]string{
		rdfio.RDFXML: xmlAbout("\n<e:p>a</e:p>\r\n\r<e:q\n>b</e:q>"),
		rdfio.JSONLD: "{\n\"urn:p\": \"a\",\r\n\"urn:q\":\n\"b\"}",
	} {
		reader := rdfio.NewReader(strings.NewReader(text), format, rdfio.Options{})
		var lines []int
		err := reader.Each(func(rdf.Quad) error { lines = append(lines, reader.Line()); return nil })
		if err != nil || !slices.Equal(lines, []int{2, 4}) {
			t.Errorf("%s: got %v, %v", format, lines, err)
		}
	}
}

func TestCollectedAndOwnedQuadsOutliveTheRead(t *testing.T) {
	var want []rdf.Quad
	for i := range 10_000 {
		text := fmt.Sprint(i, strings.Repeat("x", i%7+i%1000/999*10_000))
		want = append(want, rdf.Quad{S: rdf.IRI(fmt.Sprint("urn:s", i/3)), P: rdf.IRI(fmt.Sprint("urn:p", i%2)), O: rdf.String(text)})
	}
	for _, format := range []rdfio.Format{rdfio.Turtle, rdfio.RDFXML} {
		text, _ := stream(format, want, nil)
		var owned []rdf.Quad
		err := rdfio.NewReader(strings.NewReader(text), format, rdfio.Options{}).Each(func(q rdf.Quad) error {
			owned = append(owned, q)
			return nil
		})
		if err != nil || !slices.Equal(owned, want) || !slices.Equal(mustParse(t, format, text), want) {
			t.Errorf("%s: the quads differ, %v", format, err)
		}
	}
}
