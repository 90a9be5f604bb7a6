// Package blanklabel names blank nodes after their content and their place, so that the same graph gets the same
// labels however it was written.
package blanklabel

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

// blankNode is a blank node with the places of the quads that it is the subject of, or else occurs in.
type blankNode struct {
	out, in []int32
	digest  string // of what is known about the node so far
}

type labeller struct {
	quads   []rdf.Quad
	numbers map[rdf.Term]int
	nodes   []*blankNode
}

// Of returns the function that gives the label of each blank node of some quads, which have no repeats.
//
// Labels are always distinct, so using them never alters the graph. Only among blank nodes that look alike, and that
// are in a cycle or share their children, can a label depend on the order of the input, which at worst shows as a change.
func Of(quads []rdf.Quad) func(blank rdf.Term) string {
	l := labeller{quads: quads, numbers: map[rdf.Term]int{}}
	for i, q := range quads {
		occursIn := func(b rdf.Term) { n := l.node(b); n.in = append(n.in, int32(i)) }
		Each(q.S, func(b rdf.Term) { n := l.node(b); n.out = append(n.out, int32(i)) })
		Each(q.O, occursIn)
		Each(q.G, occursIn)
	}
	l.assignLabels()
	return l.label
}

func (l *labeller) label(blank rdf.Term) string { return l.node(blank).digest }

// Each visits the blank nodes of a term, those inside a triple term included.
func Each(t rdf.Term, visit func(rdf.Term)) {
	for t.IsTriple() {
		s, _, o := t.Triple()
		Each(s, visit)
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
		l.refine(component, func(n *blankNode) []int32 { return n.out })
	}
	twins := map[string]int{}
	for _, component := range slices.Backward(components) {
		l.refine(component, func(n *blankNode) []int32 { return n.in })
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
		for _, place := range l.nodes[number].out {
			Each(l.quads[place].O, func(b rdf.Term) { next = append(next, l.numbers[b]) })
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
func (l *labeller) refine(component []*blankNode, triplesOf func(*blankNode) []int32) {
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

func (l *labeller) nextDigest(n *blankNode, places []int32) string {
	lines := make([]string, len(places))
	for i, place := range places {
		lines[i] = RenameIn(l.quads[place], l.label).String()
	}
	slices.Sort(lines)
	sum := sha256.Sum256([]byte(strings.Join(slices.Insert(lines, 0, n.digest), "\n")))
	return "s" + hex.EncodeToString(sum[:10])
}

// RenameIn is [Rename] for every term of a quad.
func RenameIn(q rdf.Quad, label func(blank rdf.Term) string) rdf.Quad {
	return rdf.Quad{S: Rename(q.S, label), P: q.P, O: Rename(q.O, label), G: Rename(q.G, label)}
}

// Rename gives new labels to the blank nodes of a term, those inside a triple term included.
func Rename(t rdf.Term, label func(blank rdf.Term) string) rdf.Term {
	switch t.Kind() {
	case rdf.KindBlank:
		return rdf.Blank(label(t))
	case rdf.KindTriple:
		s, p, o := t.Triple()
		return rdf.TripleTerm(Rename(s, label), p, Rename(o, label))
	default:
		return t
	}
}
