// Package shacltest gives the tests of shapes, validation and reason their graphs: written in TriG,
// read from files, or generated at random.
package shacltest

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/shacl"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/shapes"
)

const prologue = `@prefix : <http://example.org/> . @prefix sh: <http://www.w3.org/ns/shacl#> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
`

// Parse reads TriG in which the usual prefixes and ":" are declared.
func Parse(t testing.TB, trig string) ([]rdf.Quad, *rdf.Prefixes) {
	t.Helper()
	reader := rdfio.NewReader(strings.NewReader(prologue+trig), rdfio.TriG, rdfio.Options{})
	quads, err := reader.All()
	if err != nil {
		t.Fatalf("%v in\n%s", err, trig)
	}
	return quads, reader.Prefixes()
}

// Snapshot returns the graphs of some TriG.
func Snapshot(t testing.TB, trig string) *graph.Snapshot {
	t.Helper()
	quads, _ := Parse(t, trig)
	return graph.FromQuads(quads)
}

// Edit returns a transaction that has deleted and then inserted some TriG.
func Edit(t testing.TB, before *graph.Snapshot, deleted, inserted string) *graph.Txn {
	t.Helper()
	txn := before.Begin()
	quads, _ := Parse(t, deleted)
	for _, q := range quads {
		txn.DeleteTerms(q)
	}
	quads, _ = Parse(t, inserted)
	for _, q := range quads {
		txn.InsertTerms(q)
	}
	return txn
}

// ReadFiles reads files with the blank nodes of each apart, whichever call it is named in.
func ReadFiles(t testing.TB, paths ...string) ([]rdf.Quad, *rdf.Prefixes) {
	t.Helper()
	var quads []rdf.Quad
	prefixes := new(rdf.Prefixes)
	for _, path := range paths {
		reader, err := rdfio.Open(path, rdfio.Options{BlankScope: "f" + shacl.Digest([]byte(path)).String()})
		if err != nil {
			t.Fatal(err)
		}
		more, err := reader.All()
		if err := errors.Join(err, reader.Close()); err != nil {
			t.Fatal(err)
		}
		quads = append(quads, more...)
		prefixes.Merge(reader.Prefixes())
	}
	return quads, prefixes
}

// Chain returns the triples ":n0 :next :n1", ":n1 :next :n2" and so on.
func Chain(length int) *graph.Snapshot {
	node := func(i int) rdf.Term { return rdf.IRI(fmt.Sprint("http://example.org/n", i)) }
	quads := make([]rdf.Quad, length)
	for i := range quads {
		quads[i] = rdf.Quad{S: node(i), P: rdf.IRI("http://example.org/next"), O: node(i + 1)}
	}
	return graph.FromQuads(quads)
}

// Compile compiles shapes with their rules on.
func Compile(t testing.TB, turtle string, rdfs bool) *shapes.Model {
	t.Helper()
	return CompileWith(t, turtle, shapes.Options{Rules: true, RDFS: rdfs})
}

// CompileWith compiles shapes with some options.
func CompileWith(t testing.TB, turtle string, options shapes.Options) *shapes.Model {
	t.Helper()
	var quads []rdf.Quad
	quads, options.Prefixes = Parse(t, turtle)
	model, err := shapes.Compile(quads, options)
	if err != nil {
		t.Fatalf("%v in\n%s", err, turtle)
	}
	return model
}
