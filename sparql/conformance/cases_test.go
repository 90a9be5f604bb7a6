package conformance

import (
	"bytes"
	"encoding/json"
	"io"
	"mime"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/results"
	"github.com/onticdb/ontic/sparql/syntax"
)

const casesFolder = "../../testdata/cases"

// TestCases runs each query case of testdata, and then the other faults of its kind.
func TestCases(t *testing.T) {
	queries := must(filepath.Glob(filepath.Join(casesFolder, "*", "query.rq")))(t)
	if len(queries) != len(kinds) {
		t.Errorf("%d cases have a query, and %d have their kind covered", len(queries), len(kinds))
	}
	d := startServer(t).create(t, "cases")
	for _, path := range queries {
		folder := filepath.Dir(path)
		t.Run(filepath.Base(folder), func(t *testing.T) {
			d.reset(t, source{format: rdfio.Turtle, text: readFile(t, filepath.Join(folder, "data.ttl"))})
			want := readExpected(t, filepath.Join(folder, "expected.srj"), "")
			if err := d.expect(t, client.Query{Text: readFile(t, path)}, want, comparison{}, exactFormats...); err != nil {
				t.Error(err)
			}
			kinds[filepath.Base(folder)].run(t, d)
		})
	}
}

// A kind is some data, in the syntax that Turtle and SPARQL share, and answers to queries on it. An
// answer is written as the rows of a VALUES block.
type kind struct {
	data    string
	answers map[string]string
	// saved, unless nil, is what an editor does to the data and the queries.
	saved func(text string) string
}

const prologue = "PREFIX : <" + namespace + ">\nPREFIX xsd: <http://www.w3.org/2001/XMLSchema#>\n"

func (k kind) text(body string) string {
	if k.saved != nil {
		return k.saved(prologue + body)
	}
	return prologue + body
}

// run asks each query twice: of the data loaded as Turtle, and of the same inserted by an update.
func (k kind) run(t *testing.T, d store) {
	if len(k.answers) == 0 {
		t.Fatal("the case's kind is not covered")
	}
	askAll := func(route string) {
		for query, rows := range k.answers {
			q := must(syntax.ParseQuery(query, declarations))(t)
			values := must(syntax.ParseQuery("ASK { VALUES ("+variableList(q)+") { "+rows+" } }", declarations))(t)
			want := &results.Document{Variables: q.Vars.Names(q.Projection), Rows: values.Pattern.(*algebra.Values).Rows}
			if err := d.expect(t, client.Query{Text: k.text(query)}, want, comparison{ordered: isOrdered(q.Pattern)}, exactFormats...); err != nil {
				t.Errorf("after %s: %s\n%v", route, query, err)
			}
		}
	}
	d.reset(t, source{format: rdfio.Turtle, text: k.text(k.data)})
	askAll("a load")
	must(d.Update(t.Context(), client.Update{Text: k.text("DROP ALL; INSERT DATA {\n" + k.data + "\n}")}))(t)
	askAll("an update")
}

func variableList(q *algebra.Query) string {
	return "?" + strings.Join(q.Vars.Names(q.Projection), " ?")
}

// TestProtocolCase sends the protocol case with its own headers, and with others that clients send.
func TestProtocolCase(t *testing.T) {
	folder := filepath.Join(casesFolder, "protocol-form-charset")
	var sent struct {
		Method  string
		Field   string `json:"form_field"`
		Headers map[string]string
		Expect  struct {
			Status    int
			MediaType string `json:"media_type"`
		}
	}
	check(t, json.Unmarshal([]byte(readFile(t, filepath.Join(folder, "http.json"))), &sent))
	d := startServer(t).create(t, "protocol")
	d.reset(t, source{format: rdfio.Turtle, text: readFile(t, filepath.Join(folder, "data.ttl"))})
	query, want := readFile(t, filepath.Join(folder, "query.rq")), readExpected(t, filepath.Join(folder, "expected.srj"), "")
	form := url.Values{sent.Field: {query}}.Encode()

	for _, c := range []struct{ contentType, accept, body, answerType string }{
		{sent.Headers["Content-Type"], sent.Headers["Accept"], form, sent.Expect.MediaType},
		{`Application/X-WWW-Form-URLEncoded;Charset="utf-8"`, "*/*", strings.ReplaceAll(form, "+", "%20"), results.JSON.MediaType()},
		{"application/sparql-query; charset=UTF-8", "text/html, application/sparql-results+xml;charset=utf-8;q=0.2", query, results.XML.MediaType()},
		{"application/sparql-query", "application/sparql-results+json;q=0.5,TEXT/Tab-Separated-Values", query, results.TSV.MediaType()},
	} {
		request := must(http.NewRequestWithContext(t.Context(), sent.Method, d.endpoint, strings.NewReader(c.body)))(t)
		request.Header = http.Header{"Content-Type": {c.contentType}, "Accept": {c.accept}, "Connection": {"close"}}
		response, err := http.DefaultClient.Do(request)
		check(t, err)
		body := must(io.ReadAll(response.Body))(t)
		check(t, response.Body.Close())
		mediaType, _, err := mime.ParseMediaType(response.Header.Get("Content-Type"))
		if err != nil || response.StatusCode != sent.Expect.Status || mediaType != c.answerType {
			t.Fatalf("%s, accepting %s: got %d, %s: %s", c.contentType, c.accept, response.StatusCode, mediaType, body)
		}
		format, _ := results.ForMediaType(mediaType)
		check(t, comparison{}.compare(must(results.Read(bytes.NewReader(body), format))(t), want))
	}
}
