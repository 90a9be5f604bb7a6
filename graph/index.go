package graph

import "github.com/onticdb/ontic/graph/internal/run"

// An Order is a way to sort triples.
type Order uint8

// The orders.
const (
	SPO Order = iota
	POS
	OSP
	PSO
	orderCount
)

// OrderFor returns an order in which the bound positions come first.
func OrderFor(s, p, o bool) Order {
	switch {
	case p && !o:
		return PSO
	case p && !s:
		return POS
	case o && !p:
		return OSP
	default:
		return SPO
	}
}

// arrange puts a triple's parts in this order.
func arrange[T any](order Order, s, p, o T) (first, second, third T) {
	switch order {
	case POS:
		return p, o, s
	case OSP:
		return o, s, p
	case PSO:
		return p, s, o
	default:
		return s, p, o
	}
}

// A family is a set of indexes, one for each order. A triple of the default graph is in one family,
// and a quad of a named graph in two, so that data without named graphs pays nothing for them.
type family uint8

const (
	defaultFamily    family = iota // the triple, then 0
	graphLastFamily                // the triple, then the graph
	graphFirstFamily               // the graph, then the triple
	familyCount
)

// An index is one order of one family. Its number is part of the storage format.
type index uint8

const indexCount = index(familyCount) * index(orderCount)

func indexOf(f family, order Order) index { return index(f)*index(orderCount) + index(order) }

// indexesOf returns the range of the indexes that hold a graph's quads. The first is in order SPO.
func indexesOf(graph ID) (first, end index) {
	if graph == DefaultGraph {
		return indexOf(defaultFamily, SPO), indexOf(graphLastFamily, SPO)
	}
	return indexOf(graphLastFamily, SPO), indexCount
}

func (x index) family() family { return family(x / index(orderCount)) }

func (x index) order() Order { return Order(x % index(orderCount)) }

func (x index) key(q Quad) run.Key {
	a, b, c := arrange(x.order(), uint64(q.S), uint64(q.P), uint64(q.O))
	if x.family() == graphFirstFamily {
		return run.Key{uint64(q.G), a, b, c}
	}
	return run.Key{a, b, c, uint64(q.G)}
}

func (x index) quad(key *run.Key) (q Quad) {
	q.S, q.P, q.O, q.G = positions(x, ID(key[0]), ID(key[1]), ID(key[2]), ID(key[3]))
	return q
}

// positions puts the columns of an index in the order of a quad.
func positions[T any](x index, a, b, c, d T) (s, p, o, g T) {
	if x.family() == graphFirstFamily {
		d, a, b, c = a, b, c, d
	}
	switch x.order() {
	case POS:
		return c, a, b, d
	case OSP:
		return b, c, a, d
	case PSO:
		return b, a, c, d
	default:
		return a, b, c, d
	}
}
