package validation

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/reason"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/validation/report"
)

// FuzzShapes validates a graph against itself, and has the report read back as a client would.
func FuzzShapes(f *testing.F) {
	f.Add(`:s sh:targetClass :C ; sh:closed true ; sh:ignoredProperties ( :q ) ; sh:property [ sh:path ( :p [ sh:zeroOrMorePath
		[ sh:inversePath :p ] ] ) ; sh:maxCount 1 ; sh:node :s ; sh:pattern "^a" ; sh:lessThan :q ] . :a a :C ; :p :a, 1 .`)
	f.Add(`:s sh:targetNode :a, 1 ; sh:xone ( [ sh:in ( 1 2 ) ] [ sh:not [ sh:minInclusive 0 ] ] ) ; sh:severity sh:Warning ;
		sh:property [ sh:path :p ; sh:qualifiedValueShape [ sh:languageIn ( "en" ) ] ; sh:qualifiedMinCount 1 ] .`)
	f.Add(`:s sh:targetSubjectsOf :p ; sh:sparql [ sh:message "{?value}" ; sh:select "SELECT $this ?value { $this ?p ?value }" ] ;
		sh:rule [ a sh:TripleRule ; sh:subject sh:this ; sh:predicate :q ; sh:object [ sh:path :p ] ] . :a :p 1 .`)
	f.Fuzz(func(t *testing.T, turtle string) {
		text := "PREFIX : <urn:x:> PREFIX sh: <" + vocab.SH + "> " + turtle
		quads, err := rdfio.NewReader(strings.NewReader(text), rdfio.Turtle, rdfio.Options{}).All()
		if err != nil {
			return
		}
		model, err := shapes.Compile(quads, shapes.Options{Rules: true})
		if err != nil {
			return
		}
		txn := graph.Empty().Begin()
		for _, q := range quads {
			txn.InsertTerms(q)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		v := New(model)
		if reason.New(model).InferAll(ctx, txn) != nil {
			return
		}
		if found, err := v.Validate(ctx, txn.Snapshot()); err == nil {
			requireReadableReport(t, found)
		}
	})
}

func requireReadableReport(t *testing.T, found *report.Report) {
	t.Helper()
	var written bytes.Buffer
	if err := found.Write(&written, report.JSON); err != nil {
		t.Fatal(err)
	}
	var read report.Report
	if err := json.Unmarshal(written.Bytes(), &read); err != nil || read.Summary() != found.Summary() {
		t.Fatalf("%s does not read back: %v", &written, err)
	}
}
