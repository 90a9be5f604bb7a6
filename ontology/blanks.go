package ontology

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/onticdb/ontic/internal/digraph"
	"github.com/onticdb/ontic/rdf"
)

// cycleRounds bounds how far apart, within a cycle, differences still tell its nodes apart.
const cycleRounds = 8

// blankNode is a blank node with the triples that it is the subject of, or occurs in the object of.
type blankNode struct {
	out, in []rdf.Quad
	digest  string // of what is known about the node so far
}

// labeller names blank nodes after their content and their place.
//
// Labels are always distinct, so the graph is never altered. Only in a cycle of blank nodes that
// look alike can a label depend on the order of the input, which at worst shows as a change.
type labeller struct {
	numbers map[rdf.Term]int
	nodes   []*blankNode
}

// relabel returns the distinct triples of quads, with labels that do not depend on how the source
// named or ordered its blank nodes.
func relabel(quads []rdf.Quad) []rdf.Quad {
	triples := slices.Clone(quads)
	for i := range triples {
		triples[i].G = rdf.Term{}
	}
	triples = sortedSet(triples)
	l := labeller{numbers: map[rdf.Term]int{}}
	for _, t := range triples {
		eachBlank(t.S, func(b rdf.Term) { n := l.node(b); n.out = append(n.out, t) })
		eachBlank(t.O, func(b rdf.Term) { n := l.node(b); n.in = append(n.in, t) })
	}
	l.assignLabels()
	for i, t := range triples {
		triples[i].S, triples[i].O = l.renamed(t.S), l.renamed(t.O)
	}
	return triples
}

func eachBlank(t rdf.Term, visit func(rdf.Term)) {
	for t.IsTriple() {
		s, _, o := t.Triple()
		eachBlank(s, visit)
		t = o
	}
	if t.IsBlank() {
		visit(t)
	}
}

func (l *labeller) node(blank rdf.Term) *blankNode {
	number, known := l.numbers[blank]
	if !known {
		number = len(l.nodes)
		l.numbers[blank], l.nodes = number, append(l.nodes, &blankNode{digest: "0"})
	}
	return l.nodes[number]
}

// assignLabels hashes content from the leaves up, then place from the roots down. Twins get their
// numbers on the way down, so that each twin's descendants follow it.
func (l *labeller) assignLabels() {
	components := l.components()
	for _, component := range components {
		l.refine(component, func(n *blankNode) []rdf.Quad { return n.out })
	}
	twins := map[string]int{}
	for _, component := range slices.Backward(components) {
		l.refine(component, func(n *blankNode) []rdf.Quad { return n.in })
		for _, n := range component {
			if twins[n.digest]++; twins[n.digest] > 1 {
				n.digest += "_" + strconv.Itoa(twins[n.digest])
			}
		}
	}
}

// components returns the strongly connected components, each after those that it points to.
func (l *labeller) components() (all [][]*blankNode) {
	starts := make([]int, len(l.nodes))
	for i := range starts {
		starts[i] = i
	}
	successors := func(number int) (next []int) {
		for _, t := range l.nodes[number].out {
			eachBlank(t.O, func(b rdf.Term) { next = append(next, l.numbers[b]) })
		}
		return next
	}
	digraph.Components(starts, successors, func(numbers []int) {
		component := make([]*blankNode, len(numbers))
		for i, number := range numbers {
			component[i] = l.nodes[number]
		}
		all = append(all, component)
	})
	return all
}

// refine mixes some of each node's triples into its digest, for all of a component at once.
func (l *labeller) refine(component []*blankNode, triplesOf func(*blankNode) []rdf.Quad) {
	digests := make([]string, len(component))
	for range min(len(component), cycleRounds) {
		for i, n := range component {
			digests[i] = l.nextDigest(n, triplesOf(n))
		}
		for i, n := range component {
			n.digest = digests[i]
		}
	}
}

func (l *labeller) nextDigest(n *blankNode, triples []rdf.Quad) string {
	lines := make([]string, len(triples))
	for i, t := range triples {
		lines[i] = rdf.Quad{S: l.renamed(t.S), P: t.P, O: l.renamed(t.O)}.String()
	}
	slices.Sort(lines)
	sum := sha256.Sum256([]byte(strings.Join(slices.Insert(lines, 0, n.digest), "\n")))
	return "s" + hex.EncodeToString(sum[:10])
}

func (l *labeller) renamed(t rdf.Term) rdf.Term {
	return renameBlanks(t, func(blank rdf.Term) string { return l.node(blank).digest })
}

// renameBlanks gives new labels to the blank nodes of a term, those inside a triple term included.
func renameBlanks(t rdf.Term, label func(blank rdf.Term) string) rdf.Term {
	switch t.Kind() {
	case rdf.KindBlank:
		return rdf.Blank(label(t))
	case rdf.KindTriple:
		s, p, o := t.Triple()
		return rdf.TripleTerm(renameBlanks(s, label), p, renameBlanks(o, label))
	default:
		return t
	}
}
