package api_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/w3c"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/service"
)

func TestEntityTags(t *testing.T) {
	s := start(t, service.Config{})
	const g = "/data?graph=urn:g"
	put, get := turtle("PUT", g, "<urn:s> <urn:p> 1 ."), request{path: d + g}
	s.fails(http.StatusPreconditionFailed, fault.StaleVersion, put.header("If-Match", "*"))
	s.expect(http.StatusCreated, put.header("If-None-Match", "*"))
	s.fails(http.StatusPreconditionFailed, fault.StaleVersion, put.header("If-None-Match", "*"))

	tag := s.expect(http.StatusOK, get).Header.Get("ETag")
	s.expect(http.StatusNotModified, get.header("If-None-Match", tag))
	s.expect(http.StatusOK, get.header("If-None-Match", tag).header("Accept", "application/n-triples"))

	next := s.expect(http.StatusOK, turtle("PUT", g, "<urn:s> <urn:p> 2 .").header("If-Match", `"other", `+tag)).Header.Get("ETag")
	s.expect(http.StatusOK, get.header("If-None-Match", tag))
	for _, stale := range []request{put, turtle("POST", g, numbers(1)), {method: "DELETE", path: d + g}, update("CLEAR ALL")} {
		s.fails(http.StatusPreconditionFailed, fault.StaleVersion, stale.header("If-Match", tag))
	}
	equal(t, "value", s.rows(query("SELECT ?o { GRAPH ?g { ?s ?p ?o } }")), "2")
	s.expect(http.StatusOK, request{method: "DELETE", path: d + g}.header("If-Match", next))
}

func TestWholeDatasetRoundTrip(t *testing.T) {
	s := start(t, service.Config{})
	const trig = `<urn:s> <urn:p> 01, [ <urn:q> "x"@en ] . <urn:g> { <urn:s> <urn:p> 1.50 }`
	s.expect(http.StatusOK, turtle("PUT", "/ontology", personShapes))
	s.expect(http.StatusOK, request{method: "POST", path: d + "/data", contentType: "application/trig", body: trig})
	for _, format := range []rdfio.Format{rdfio.TriG, rdfio.NQuads, rdfio.JSONLD} {
		got := graphOf(t, s.expect(http.StatusOK, request{path: d + "/data"}.header("Accept", format.MediaType())))
		equal(t, string(format), w3c.Diff(got, parse(t, strings.NewReader(trig), rdfio.TriG)), "")
	}
	s.fails(http.StatusNotAcceptable, fault.InvalidArguments, request{path: d + "/data"}.header("Accept", "text/turtle"))
}

func TestBadWritesChangeNothing(t *testing.T) {
	s := start(t, service.Config{})
	s.commit("INSERT DATA { <urn:kept> <urn:p> 1 }")
	context := filepath.Join(t.TempDir(), "context.jsonld")
	check(t, os.WriteFile(context, []byte(`{"@context": {"p": "urn:p"}}`), 0o600))
	put := func(contentType, body string) request {
		return request{method: "PUT", path: d + "/data?default", contentType: contentType, body: body}
	}
	const form, part = "multipart/form-data; boundary=b", "--b\r\nContent-Type: text/turtle\r\n\r\n<urn:s> <urn:p> 1 .\r\n"
	for name, c := range map[string]struct {
		status int
		r      request
	}{
		"a syntax error":            {400, put("text/turtle", numbers(3)+"<urn:s> .")},
		"no type":                   {415, put("", numbers(1))},
		"another charset":           {415, put("text/turtle; charset=latin1", numbers(1))},
		"another encoding":          {415, put("text/turtle", numbers(1)).header("Content-Encoding", "br")},
		"cut gzip":                  {400, put("text/turtle", compress(t, numbers(100))[:200]).header("Content-Encoding", "gzip")},
		"quads into one graph":      {400, put("application/n-quads", "<urn:s> <urn:p> <urn:o> <urn:g> .")},
		"a context on the server":   {400, put("application/ld+json", `{"@context": "`+must(rdfio.FileURL(context))(t)+`", "p": 1}`)},
		"no final boundary":         {400, put(form, part)},
		"cut after a boundary":      {415, put(form, part+"--b\r\n")},
		"cut in a part's headers":   {400, put(form, part+"--b\r\nContent-Type: text/turtle\r\n")},
		"no parts":                  {400, put(form, "--b--\r\n")},
		"no graph named":            {400, turtle("PUT", "/data", "")},
		"two graphs named":          {400, turtle("PUT", "/data?default&graph=urn:g", "")},
		"a relative graph name":     {400, turtle("PUT", "/data?graph=g", numbers(1))},
		"deleting the whole store":  {400, request{method: "DELETE", path: d + "/data"}},
		"the ontology's own graph":  {403, turtle("POST", "/data?graph=urn:ontic:ontology", numbers(1))},
		"an update that half fails": {400, update("CLEAR ALL ; INSERT DATA { ?s }")},
	} {
		t.Run(name, func(t *testing.T) {
			s.in(t).expect(c.status, c.r)
			equal(t, "subjects", s.in(t).rows(query("SELECT ?s { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }")), "urn:kept")
		})
	}
}

func compress(t *testing.T, text string) string {
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	must(io.WriteString(w, text))(t)
	check(t, w.Close())
	return compressed.String()
}

func document(name, text string) client.Document {
	return client.Document{Name: name, MediaType: "text/turtle", Write: client.Bytes([]byte(text))}
}

func TestUploadKeepsDocumentsApart(t *testing.T) {
	s := start(t, service.Config{})
	one, two := document("one.ttl", "_:b <urn:p> <x> ."), document("dir/twö.ttl.gz", compress(t, "_:b <urn:p> <x> ."))
	one.Base, two.Base = "file:///one/", "file:///two/"
	must(s.client().Dataset("d").Load(t.Context(), client.Load{Documents: []client.Document{one, two}}))(t)
	equal(t, "bases", s.rows(query("SELECT ?o { ?s ?p ?o } ORDER BY ?o")), "file:///one/x file:///two/x")
	equal(t, "blank nodes", s.rows(query("SELECT (COUNT(DISTINCT ?s) AS ?n) { ?s ?p ?o }")), "2")
}

// allValues lists each object with its graph.
func (s *server) allValues() string {
	s.t.Helper()
	var values []string
	for line := range strings.Lines(s.expect(http.StatusOK, request{path: d + "/data"}.header("Accept", "application/n-quads")).body) {
		values = append(values, strings.NewReplacer(`"`, "", "<urn:", "@", ">", "").Replace(strings.Join(strings.Fields(strings.TrimSuffix(line, ".\n"))[2:], "")))
	}
	slices.Sort(values)
	return strings.Join(values, " ")
}

// multipartOf takes each file's name and then its text.
func multipartOf(path string, files ...string) request {
	var body strings.Builder
	for file := range slices.Chunk(files, 2) {
		fmt.Fprintf(&body, "--b\r\nContent-Disposition: form-data; name=file; filename=%s\r\n\r\n%s\r\n", file[0], file[1])
	}
	return request{method: "POST", path: d + path, contentType: "multipart/form-data; boundary=b", body: body.String() + "--b--\r\n"}
}

func TestReplaceTakesTheGraphsThatTheFilesName(t *testing.T) {
	s := start(t, service.Config{})
	s.expect(http.StatusOK, multipartOf("/load", "all.trig", `<s> <p> "a" . <urn:g> { <s> <p> "b" } <urn:h> { <s> <p> "c" }`))
	for _, step := range []struct {
		load request
		want string
	}{
		{multipartOf("/load?replace", "g.trig", `<urn:g> { <s> <p> "d" }`), "a c@h d@g"},
		{multipartOf("/load?replace&graph=urn:h", "g.trig", `<urn:g> { <s> <p> "e" }`), "a c@h e@g"},
		{multipartOf("/load?replace&graph=urn:h", "1.ttl", `<s> <p> "f" .`, "2.ttl", `<s> <p> "g" .`), "a e@g f@h g@h"},
		{multipartOf("/load?replace", "1.ttl", `<s> <p> "h" .`, "2.nq", `<urn:s> <urn:p> "i" <urn:g> .`), "f@h g@h h i@g"},
	} {
		s.expect(http.StatusOK, step.load)
		equal(t, step.load.path, s.allValues(), step.want)
	}
	for want, load := range map[string]request{
		"the body has no statements": turtle("POST", "/load?replace&graph=urn:g", ""),
		"2.ttl has no statements":    multipartOf("/load?replace", "1.ttl", `<s> <p> "j" .`, "2.ttl", "# The export failed."),
	} {
		contains(t, s.fails(http.StatusBadRequest, fault.InvalidArguments, load).Message, want)
	}
	s.fails(http.StatusBadRequest, fault.SyntaxError, turtle("POST", "/load?replace", "<s> ."))
	s.fails(http.StatusBadRequest, fault.InvalidArguments, request{method: "DELETE", path: d + "/data?default=false"})
	equal(t, "after the refusals", s.allValues(), "f@h g@h h i@g")
	s.expect(http.StatusOK, turtle("PUT", "/data?graph=urn:h", ""))
	equal(t, "after an empty PUT", s.allValues(), "h i@g")
}

func TestARestrictedWriterReplacesOnlyWhatItsFilesName(t *testing.T) {
	s, lead := shop(t, 4)
	files := shopFiles()
	files["policies/read.rego"].Data = []byte(shopPolicy + "\ngraphs contains \"*\"\ngraphs contains \"default\"")
	must(s.catalog.Apply(t.Context(), "d", dataset.Apply{Package: must(ontology.ReadFS(files))(t)}))(t)
	order := func(id string) request {
		return multipartOf("/load?replace", "g.trig", `PREFIX : <urn:shop:> <urn:g> { <urn:id:`+id+`> a :Order ; :region "KR" ; :customer <urn:id:c0> }`)
	}
	s.expect(http.StatusOK, order("old"))
	before := s.size()
	result := decode[dataset.Result](t, s.expect(http.StatusOK, order("new").as(lead)).body)
	equal(t, "changes", [2]int{result.Added, result.Removed}, [2]int{3, 3})
	equal(t, "size", s.size(), before)
	equal(t, "subjects", s.rows(query("SELECT DISTINCT ?s { GRAPH <urn:g> { ?s ?p ?o } }")), "urn:id:new")
}

func TestEachPostedPartGoesWhereItWouldAlone(t *testing.T) {
	s := start(t, service.Config{})
	const quads = "<urn:s> <urn:p> \"a\" <urn:g> .\n<urn:s> <urn:p> \"b\" ."
	equal(t, "location", s.expect(http.StatusOK, multipartOf("/data", "1.nq", quads)).Header.Get("Location"), "")
	equal(t, "values", s.allValues(), "a@g b")
	made := s.expect(http.StatusCreated, multipartOf("/data", "1.trig", `<urn:h> { <urn:s> <urn:p> <> }`, "2.ttl", `<urn:s> <urn:p> <> .`)).Header.Get("Location")
	equal(t, "the new graph", s.rows(query("SELECT ?o { GRAPH <"+made+"> { ?s ?p ?o } }")), made)
	equal(t, "the named graph", s.rows(query("SELECT ?o { GRAPH <urn:h> { ?s ?p ?o } }")), s.url+d+"/data")
}

func TestRefusedUploadLeavesNoDataset(t *testing.T) {
	s := start(t, service.Config{})
	large := numbers(200_000)
	broken := document("broken.ttl", "")
	broken.Write = func(w io.Writer) error {
		_, err := io.WriteString(w, large[:len(large)/10])
		return errors.Join(err, errors.New("the disk failed"))
	}
	for want, documents := range map[string][]client.Document{
		`my dir/"bäd".ttl:2:9`: {document("good.ttl", numbers(5)), document(`my dir/"bäd".ttl`, "\n<urn:s> ."+large)},
		"the disk failed":      {document("good.ttl", numbers(5)), broken},
	} {
		_, err := s.client().Dataset("new").Load(t.Context(), client.Load{Documents: documents})
		if err == nil {
			t.Fatalf("no error, want %s", want)
		}
		contains(t, err.Error(), want)
	}
	s.stop() // so that the server has finished with the broken upload
	equal(t, "datasets", len(s.catalog.List()), 1)
}

func TestAnswersOfEverySizeWithAndWithoutGzip(t *testing.T) {
	s := start(t, service.Config{})
	s.expect(http.StatusOK, turtle("POST", "/data?default", compress(t, numbers(20_000))).header("Content-Encoding", "gzip"))
	for _, c := range []struct {
		rows           int
		whole, gzipped bool
	}{{1, true, false}, {500, true, true}, {20_000, false, true}} {
		r := query("SELECT * { ?s ?p ?o } ORDER BY ?o LIMIT " + strconv.Itoa(c.rows))
		plain, zipped := s.expect(http.StatusOK, r), s.expect(http.StatusOK, r.header("Accept-Encoding", "gzip"))
		equal(t, "rows", strings.Count(plain.body, "\n"), c.rows+1)
		equal(t, "has a length", plain.ContentLength >= 0, c.whole)
		equal(t, "gzipped", zipped.Header.Get("Content-Encoding") == "gzip", c.gzipped)
		if c.gzipped {
			zipped.body = string(must(io.ReadAll(must(gzip.NewReader(strings.NewReader(zipped.body)))(t)))(t))
		}
		equal(t, "the same content", zipped.body == plain.body, true)
	}
}
