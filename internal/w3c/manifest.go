// Package w3c helps conformance tests: it walks the W3C's manifests and compares datasets up to
// the labels of blank nodes.
package w3c

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/onticdb/ontic/internal/shareddata"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/rdf/vocab"
)

// MF is the namespace of the manifest vocabulary.
const MF = "http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#"

// A Node is a term of a manifest, from which its properties can be followed. Following a missing
// property gives a Node whose term is zero.
type Node struct {
	rdf.Term
	graph map[[2]rdf.Term][]rdf.Term
}

// All returns the objects of a predicate, in the order written.
func (n Node) All(predicate string) []Node {
	var objects []Node
	for _, object := range n.graph[[2]rdf.Term{n.Term, rdf.IRI(predicate)}] {
		objects = append(objects, Node{object, n.graph})
	}
	return objects
}

// Get returns the first object of a predicate.
func (n Node) Get(predicate string) Node {
	if objects := n.All(predicate); len(objects) > 0 {
		return objects[0]
	}
	return Node{}
}

// List returns the items of the RDF list that n heads.
func (n Node) List() []Node {
	var items []Node
	for ; !n.IsZero() && n.Term != vocab.RDFNil; n = n.Get(vocab.RDFRest.Value()) {
		items = append(items, n.Get(vocab.RDFFirst.Value()))
	}
	return items
}

// Path returns the file that n names, or "" if n is not a file: IRI.
func (n Node) Path() string {
	if path, local := rdfio.FilePath(n.Value()); local && n.IsIRI() {
		return path
	}
	return ""
}

// A Test is an entry of a manifest.
type Test struct {
	Node
	Name           string // the manifest's folder under suites/w3c, then the end of the entry's IRI
	Type           string // the local name of its rdf:type
	Action, Result Node

	folder, assumedBase string // the manifest's own URL up to its last slash, and what stands for that
}

// Base returns the base IRI of one of the test's files, heeding mf:assumedTestBase.
func (t Test) Base(file Node) string {
	if relative, inside := strings.CutPrefix(file.Value(), t.folder); inside && t.assumedBase != "" {
		return t.assumedBase + relative
	}
	return file.Value()
}

// Load returns the tests of a manifest, named by its path under suites/w3c, and of those it includes.
func Load(t testing.TB, manifest string) []Test {
	t.Helper()
	return load(t, shareddata.Path(t, "suites/w3c"), shareddata.Path(t, "suites/w3c/"+manifest))
}

func load(t testing.TB, root, path string) []Test {
	t.Helper()
	location, err := rdfio.FileURL(path)
	if err != nil {
		t.Fatal(err)
	}
	folder := filepath.ToSlash(strings.TrimPrefix(filepath.Dir(path), root+string(filepath.Separator)))
	var tests []Test
	for _, manifest := range manifestsIn(t, path) {
		for _, entry := range manifest.members(MF + "entries") {
			tests = append(tests, Test{
				Node: entry, Name: folder + "/" + localName(entry), Type: localName(entry.Get(vocab.RDFType.Value())),
				Action: entry.Get(MF + "action"), Result: entry.Get(MF + "result"),
				folder: location[:strings.LastIndexByte(location, '/')+1], assumedBase: manifest.Get(MF + "assumedTestBase").Value(),
			})
		}
		for _, included := range manifest.members(MF + "include") {
			tests = append(tests, load(t, root, included.Path())...)
		}
	}
	return tests
}

func manifestsIn(t testing.TB, path string) []Node {
	t.Helper()
	quads, err := rdfio.ReadFile(path, rdfio.Options{})
	if err != nil {
		t.Fatal(err)
	}
	graph := map[[2]rdf.Term][]rdf.Term{}
	var manifests []Node
	for _, q := range quads {
		key := [2]rdf.Term{q.S, q.P}
		graph[key] = append(graph[key], q.O)
		if q.P == vocab.RDFType && q.O == rdf.IRI(MF+"Manifest") {
			manifests = append(manifests, Node{q.S, graph})
		}
	}
	if len(manifests) == 0 {
		t.Fatalf("%s holds no manifest", path)
	}
	return manifests
}

// members reads a property that some suites give as a list and others repeat.
func (n Node) members(predicate string) []Node {
	var members []Node
	for _, object := range n.All(predicate) {
		if object.IsBlank() || object.Term == vocab.RDFNil {
			members = append(members, object.List()...)
		} else {
			members = append(members, object)
		}
	}
	return members
}

func localName(n Node) string { return n.Value()[strings.LastIndexAny(n.Value(), "#/")+1:] }
