package rdfio_test

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/rdf/rdfio"
)

const rdfNamespace = `xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"`

func TestContentDecidesForJSONAndXML(t *testing.T) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := packer.Write([]byte(`{"@id": "urn:s", "urn:p": 1}`))
	require.NoError(t, err)
	require.NoError(t, packer.Close())
	const passedOver, read = "passed over", "read"
	for _, c := range []struct{ name, content, want string }{
		{"a.json", `{"p": 1, "@context": {"p": "urn:p"}}`, read},
		{"a.JSON", "\uFEFF" + `[{}, {"http://e/p": 1}]`, read},
		{"a.json.gz", packed.String(), read},
		{"a.xml", `<?xml version="1.0"?><!-- x --><rdf:RDF ` + rdfNamespace + `><rdf:Seq/></rdf:RDF>`, read},
		{"a.xml", `<T xmlns="urn:e:" ` + rdfNamespace + ` rdf:about="urn:s"/>`, read},
		{"a.xml", `<T xmlns="urn:e:" ` + rdfNamespace + `><p>1</p><p rdf:resource="urn:o"/></T>`, read},

		{"package.json", `{"scripts": {"build:docs": "x"}, "test:unit": 1, "devDependencies": {"@types/node": "1"}}`, passedOver},
		{"nested.json", `{"details": [{"@type": "type.googleapis.com/x"}]}`, passedOver},
		{"tsconfig.json", "{ // a comment\n}", passedOver},
		{"empty.json", "", passedOver},
		{"pom.xml", `<project xmlns="http://maven.apache.org/POM/4.0.0"><name>x</name></project>`, passedOver},
		{"style.xml", `<stylesheet ` + rdfNamespace + `><template><rdf:Description rdf:about="x"/></template></stylesheet>`, passedOver},
		{"page.xml", `<p>not <b>closed</p>`, passedOver},
		{"empty.xml", "", passedOver},

		{"a.json", `{"p": 1,, "@context": {}}`, "a.json:1:"},
		{"utf16.json", "\xff\xfe" + strings.Join(strings.Split(`{"@id": "urn:s"}`, ""), "\x00") + "\x00", "utf16.json:1:"},
		{"a.json", `{"http://e/s": {"http://e/p": [{"type": "literal", "value": "x"}]}}`, "RDF/JSON"},
		{"a.xml", `<rdf:RDF ` + rdfNamespace + `><rdf:Seq>`, "a.xml:1:"},
		{"a.xml", `<rdf:RDF></rdf:RDF>`, "a.xml:1:"},
		{"a.xml", `<Ontology xmlns="http://www.w3.org/2002/07/owl#" ontologyIRI="urn:o"/>`, "OWL/XML"},
		{"a.xml", `<TriX xmlns="http://www.w3.org/2004/03/trix/trix-1/"><graph><triple><uri>urn:s</uri></triple></graph></TriX>`, "TriX"},
	} {
		folder := t.TempDir()
		path := save(t, folder, c.name, []byte(c.content))
		listing, err := rdfio.ListFolder(folder)
		require.NoError(t, err, c)
		if c.want == passedOver {
			require.Empty(t, listing.Files, c)
			require.Len(t, listing.PassedOver, 1, c)
			continue
		}
		require.Equal(t, rdfio.Listing{Files: []string{path}}, listing, c)
		quads, err := rdfio.ReadFile(path, rdfio.Options{})
		if c.want == read {
			require.NoError(t, err, c)
			require.NotEmpty(t, quads, c)
		} else {
			require.ErrorContains(t, err, c.want, c)
		}
	}
}

func TestAListingAccountsForEverything(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{".git/a.ttl", "a.ttl", "named.txt", "notes.txt", "sub/package.json"} {
		save(t, folder, name, nil)
	}
	in := func(name string) string { return filepath.Join(folder, filepath.FromSlash(name)) }
	require.NoError(t, os.Symlink(folder, in("loop")))
	listing, err := rdfio.List([]string{folder, in("named.txt")})
	require.NoError(t, err)
	require.Equal(t, rdfio.Listing{
		Files: []string{in("a.ttl"), in("named.txt")},
		PassedOver: []rdfio.PassedOver{
			{Path: in(".git"), Reason: "its name is hidden"},
			{Path: in("loop"), Reason: "it is a link to a folder, which is read only if it is named"},
			{Path: in("notes.txt"), Reason: "its name is not that of an RDF file"},
			{Path: in("sub/package.json"), Reason: "it is not JSON-LD"},
		},
	}, listing)

	save(t, folder, "damaged.json.gz", []byte("not gzip at all"))
	_, err = rdfio.List([]string{folder})
	require.ErrorContains(t, err, "damaged.json.gz is not a gzip file")
}
