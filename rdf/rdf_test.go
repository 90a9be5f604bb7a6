package rdf_test

import (
	"testing"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

func TestTermString(t *testing.T) {
	iri := rdf.IRI("urn:a")
	for term, want := range map[rdf.Term]string{
		{}:                                  "",
		rdf.IRI("urn:a> <b"):                `<urn:a\u003E\u0020\u003Cb>`,
		rdf.String("\"\n\x1b\uFFFE\uFFFDé"): `"\"\n\u001B\uFFFE` + "\uFFFDé\"",
		rdf.LangString("x", "EN-gb", rdf.RightToLeft):             `"x"@en-gb--rtl`,
		rdf.Typed("x", vocab.XSDString):                           `"x"`,
		rdf.TripleTerm(rdf.Blank("b"), iri, rdf.Typed("01", iri)): `<<( _:b <urn:a> "01"^^<urn:a> )>>`,
	} {
		if got := term.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestPrefixesShortenOnlyToValidNames(t *testing.T) {
	var prefixes rdf.Prefixes
	prefixes.Set("a", "http://old/")
	prefixes.Set("a", "http://e/")
	prefixes.Set("deep", "http://e/x/")
	prefixes.Set("1bad", "http://bad/")
	for iri, want := range map[string]string{
		"http://e/": "", "http://e/1.b:%2F": "a:1.b:%2F", "http://e/x/é": "deep:é",
		"http://e/b.": "", "http://e/-b": "", "http://e/y/z": "", "http://e/%2": "", "http://old/b": "", "http://bad/b": "",
	} {
		if want == "" {
			want = "<" + iri + ">"
		}
		if got := prefixes.Format(rdf.IRI(iri)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestResolveIRI(t *testing.T) {
	for _, c := range [][3]string{
		{"http://e/a/b/c?q#f", "../x", "http://e/a/x"},
		{"http://e/a/b/c?q#f", "", "http://e/a/b/c?q"},
		{"http://e/a/b/c?q#f", "#", "http://e/a/b/c?q#"},
		{"http://e/a/b/c?q#f", "?", "http://e/a/b/c?"},
		{"http://e/a/b/c", "../../../x/.", "http://e/x/"},
		{"http://e/a/b/c", "//h/../x?y/../z", "http://h/x?y/../z"},
		{"HTTP://E:80", "%7e/é", "HTTP://E:80/%7e/é"},
		{"file:///a/b", "c", "file:///a/c"},
		{"urn:a:b", "../c", "urn:c"},
		{"", "http://e/a/../b", "http://e/a/../b"},
	} {
		if got, ok := rdf.ResolveIRI(c[0], c[1]); !ok || got != c[2] {
			t.Errorf("<%s> against <%s>: got %s, want %s", c[1], c[0], got, c[2])
		}
	}
	if got, ok := rdf.ResolveIRI("", "a/b:c"); ok {
		t.Errorf("resolved to %s without a base", got)
	}
}
