package shapes

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/rdf/vocab"
)

//go:embed dash.ttl
var dashText string

var builtInDASH = sync.OnceValue(func() *shapesGraph {
	quads, err := rdfio.NewReader(strings.NewReader(dashText), rdfio.Turtle, rdfio.Options{BlankScope: "builtInDASH"}).All()
	if err != nil {
		panic(err)
	}
	return newShapesGraph(quads)
})

// addDASH supplies the definitions of DASH that the shapes graph does not give itself. They are only looked up: they
// are not among its subjects or its triples.
func (c *compiler) addDASH() {
	inDASH := func(t rdf.Term) bool { return t.IsIRI() && strings.HasPrefix(t.Value(), dash) }
	if !slices.ContainsFunc(c.triples, func(t rdf.Quad) bool { return inDASH(t.P) || inDASH(t.O) }) {
		return
	}
	builtIn := builtInDASH()
	var components []rdf.Term
	for _, node := range builtIn.subjects {
		if slices.ContainsFunc(builtIn.predicates[node], func(p rdf.Term) bool { return p != vocab.RDFType && c.has(node, p) }) {
			continue
		}
		for _, predicate := range builtIn.predicates[node] {
			if !c.has(node, predicate) {
				c.predicates[node] = append(c.predicates[node], predicate)
			}
			c.objects[[2]rdf.Term{node, predicate}] = slices.Concat(c.values(node, predicate), builtIn.values(node, predicate))
		}
		if builtIn.isInstance(node, vocab.SHConstraintComponent) {
			components = append(components, node)
		}
	}
	for _, node := range components {
		if !c.declared[c.declaredParameters(node)[0].predicate] {
			c.declareComponent(node)
		}
	}
}
