package rdfio_test

import (
	"testing"

	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/rdf/vocab"
)

// requireJSONLD compares the statements of an object, given as its terms and its members, with TriG.
func requireJSONLD(t *testing.T, terms, members, want string) {
	t.Helper()
	got := mustParse(t, rdfio.JSONLD, `{"@context": {"@vocab": "urn:", `+terms+`}, `+members+`}`)
	requireSame(t, got, mustParse(t, rdfio.TriG, "PREFIX : <urn:> PREFIX rdf: <"+vocab.RDF+"> "+want))
}

func TestTermsFromTheContextOfAType(t *testing.T) {
	for name, c := range map[string]struct{ term, value, want string }{
		"string in an identifier map":   {`"@container": "@id", "@type": "@id"`, `{"@none": "urn:o"}`, `:s :m :o .`},
		"datatype in an identifier map": {`"@container": "@id", "@type": "urn:d"`, `{"@none": "x"}`, `:s :m "x"^^:d .`},
		"list in an identifier map":     {`"@container": "@id", "@type": "@id"`, `{"@none": {"@list": ["urn:o"]}}`, `:s :m (:o) .`},
		"node in an identifier map": {
			`"@container": "@id", "@context": {"p": "urn:own"}`, `{"urn:o": {"p": 1, "q": 2}}`,
			`:s :m :o . :o :own 1 ; :q 2 .`,
		},
		"graph in an identifier map": {
			`"@container": ["@graph", "@id"], "@context": {"p": "urn:own"}`, `{"urn:g": {"p": 1, "q": 2}}`,
			`:s :m :g . :g { [] :own 1 ; :q 2 }`,
		},
		"type map":          {`"@container": "@type"`, `{"U": ["urn:o", {"q": 2}]}`, `:s :m :o, [ a :U ; :q 2 ] . :o a :U .`},
		"list":              {`"@container": "@list"`, `[[1]]`, `:s :m ((1)) .`},
		"list out of scope": {`"@container": "@list"`, `{"@list": [[1]]}`, `:s :m (1) .`},
		"set out of scope":  {`"@container": "@list"`, `{"@set": [[1]]}`, `:s :m (1) .`},
	} {
		t.Run(name, func(t *testing.T) {
			requireJSONLD(t, `"T": {"@context": {"q": "urn:scoped", "m": {`+c.term+`}}}`,
				`"@id": "urn:s", "@type": "T", "m": `+c.value, `:s a :T . `+c.want)
		})
	}
}

func TestPropertiesThatExpandToNullMakeNoNode(t *testing.T) {
	const terms, graph = `"p": {"@context": {"v": "@value"}}`, `, "@graph": {"@id": "urn:s", "q": 1}`
	for _, void := range []string{`null`, `{"@value": null}`, `{"v": null, "@type": "d"}`, `{"@language": "en"}`} {
		t.Run(void, func(t *testing.T) {
			requireJSONLD(t, terms, `"p": `+void+graph, `:s :q 1 .`)
			requireJSONLD(t, terms, `"q": [{"@value": 1, "p": `+void+`}, {"@list": [2], "p": `+void+`}]`, `[] :q 1, (2) .`)
		})
	}
	requireJSONLD(t, terms, `"p": []`+graph, `_:g { :s :q 1 }`)
	requireJSONLD(t, terms, `"p": {"v": null}, "r": {"@value": 2}`+graph, `_:g :r 2 . _:g { :s :q 1 }`)
	requireJSONLD(t, terms, `"p": {"v": null, "@type": "@json"}`+graph, `_:g :p "null"^^rdf:JSON . _:g { :s :q 1 }`)
}

func TestATermWithATypeHasNoLanguageOfItsOwn(t *testing.T) {
	requireJSONLD(t, `"@language": "en", "p": {"@type": "@none", "@language": "ar", "@direction": "rtl"}`, `"p": "x"`, `[] :p "x"@en .`)
}
