// Package policytest is a small world for testing read views: an ontology with a policy, random data,
// and a naive model of what each role may see.
package policytest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing/fstest"

	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// Namespace is that of the prefixes : and id:.
const Namespace = "http://example.org/"

const shapes = `PREFIX : <http://example.org/>
PREFIX id: <http://example.org/>
PREFIX sh: <http://www.w3.org/ns/shacl#>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
:Order a rdfs:Class . :Customer a rdfs:Class . :Memo a rdfs:Class .
:Rush a rdfs:Class ; rdfs:subClassOf :Order .
:gold a :Tier .
:score rdfs:subPropertyOf :risk .
:OrderShape sh:targetClass :Order ;
	sh:property [ sh:path :region ; sh:datatype xsd:string ; sh:maxCount 1 ], [ sh:path :customer ; sh:class :Customer ] .
:CustomerShape sh:targetClass :Customer ;
	sh:property [ sh:path :risk ; sh:maxCount 1 ], [ sh:path :note ] .
:MemoShape sh:targetClass :Memo ; sh:property [ sh:path :about ; sh:class :Order ] .
`

// Rego is the world's policy. The role narrow sees a few types, wide all but some, and open also
// what no type declares.
const Rego = `package ontic.read

has(role) if role in input.actor.roles
region := input.actor.attributes.region
member if has("narrow")
member if wide
wide if has("wide")
wide if has("open")

allow contains {"type": "Order", "filter": {"region": region}} if member
allow contains {"type": "Memo", "filter": {"about": {"region": region}}} if member
allow contains {"type": "Customer"} if has("narrow")
allow contains {"type": "*"} if wide
allow contains {"type": "*", "property": "*"} if has("open")
allow contains {"type": "Order", "property": "http://example.org/note"} if member
hide contains {"type": "Customer", "property": "risk"} if member
hide contains {"type": "Rush"} if wide
graphs contains "default"
graphs contains "http://example.org/n0" if has("narrow")
graphs contains "*" if wide
`

// Package returns the world's ontology, with some Rego unless that is empty.
func Package(mode ontology.Mode, rego string) (*ontology.Package, error) {
	return ontology.ReadFS(Files(mode, rego))
}

// Files returns what [Package] reads.
func Files(mode ontology.Mode, rego string) fstest.MapFS {
	files := fstest.MapFS{"shapes.ttl": {Data: []byte(shapes)}, ontology.ManifestFile: {Data: []byte("name: world\nmode: " + mode)}}
	if rego != "" {
		files["policies/p.rego"] = &fstest.MapFile{Data: []byte(rego)}
	}
	return files
}

// IRI returns a name in the world's namespace.
func IRI(name string) rdf.Term { return rdf.IRI(Namespace + name) }

// Nodes is the number of IRIs, n0 and up, that random quads are about.
const Nodes = 7

// RandomQuad draws from so few terms that every rule of a view comes into play.
func RandomQuad(r *rand.Rand) rdf.Quad {
	pick := func(names ...string) string { return names[r.IntN(len(names))] }
	node := func() rdf.Term {
		if r.IntN(3) == 0 {
			return rdf.Blank(fmt.Sprint("b", r.IntN(5)))
		}
		return IRI(fmt.Sprint("n", r.IntN(Nodes)))
	}
	q := rdf.Quad{S: node()}
	if r.IntN(5) == 0 {
		q.G = IRI(pick("n0", "n1"))
	}
	switch kind := r.IntN(60); {
	case kind < 10: // a node mostly keeps to one type, or few would meet all their grants
		q.P, q.O = vocab.RDFType, usualClass(q.S)
	case kind < 14:
		q.P, q.O = vocab.RDFType, IRI(pick("Order", "Customer", "Memo", "Rush", "Other"))
	case kind < 22:
		q.P, q.O = IRI("region"), rdf.String(pick("KR", "KR", "US"))
	case kind < 28:
		q.P, q.O = IRI(pick("risk", "score", "note")), rdf.String(pick("high", "low"))
	case kind < 33:
		q.P, q.O = vocab.RDFReifies, rdf.TripleTerm(node(), IRI(pick("risk", "note")), node())
	case kind < 35:
		q.P, q.O = IRI("note"), IRI("gold")
	case kind < 36:
		q.S, q.P, q.O = IRI("Other"), vocab.RDFSSubClassOf, IRI("Order")
	default:
		q.P, q.O = IRI(pick("customer", "about", "about", "risk", "note")), node()
	}
	return q
}

func usualClass(node rdf.Term) rdf.Term {
	return IRI([]string{"Order", "Customer", "Memo", "Customer"}[node.Key()[len(node.Key())-1]%4])
}

// A World is a set of quads.
type World map[rdf.Quad]bool

// Step changes a world at random, and returns the quads that it toggled.
func (w World) Step(r *rand.Rand, size int) (toggled []rdf.Quad) {
	for range size {
		q := RandomQuad(r)
		for tries := 0; len(w) > 45 && !w[q] && tries < 200; tries++ {
			q = RandomQuad(r)
		}
		if w[q] = !w[q]; !w[q] {
			delete(w, q)
		}
		toggled = append(toggled, q)
	}
	return toggled
}

// Admit makes a random node an ordinary object of region KR, which random steps seldom do.
func (w World) Admit(r *rand.Rand) {
	node := IRI(fmt.Sprint("n", r.IntN(Nodes)))
	maps.DeleteFunc(w, func(q rdf.Quad, _ bool) bool { return q.S == node && q.P == vocab.RDFType })
	w[rdf.Quad{S: node, P: vocab.RDFType, O: usualClass(node)}] = true
	w[rdf.Quad{S: node, P: IRI("region"), O: rdf.String("KR")}] = true
	w[rdf.Quad{S: node, P: IRI("note"), O: rdf.String("low")}] = true
	w[rdf.Quad{S: node, P: IRI("about"), O: IRI(fmt.Sprint("n", r.IntN(Nodes)))}] = true
}
