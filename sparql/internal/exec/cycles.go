package exec

import (
	"cmp"
	"math"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/sparql/algebra"
)

// cycles tells which nodes a repeated step leads back to, in time for the edges that it passes once. Those are the
// nodes of the strongly connected components that have an edge, which Tarjan's algorithm finds.
type cycles struct {
	walk *walk
	// These are by the number of a node's pair.
	lowLinks []int32 // 0 until it is visited, and done once its component is known
	onCycle  []bool
	visited  int32
	pending  []int32 // the visited nodes whose component is not known
	path     []cycleFrame
	// largest is the most nodes that one search has visited.
	largest int32
}

const done = math.MaxInt32

type cycleFrame struct {
	pair, index int32
	followed    int32 // of its moves
}

// isRepeatedStep reports whether a path is one edge, of any of some kinds, taken once or more.
func isRepeatedStep(path algebra.Path) bool {
	repeated, ok := path.(*algebra.OneOrMore)
	if ok {
		algebra.WalkPath(repeated.Path, func(part algebra.Path) {
			switch part.(type) {
			case *algebra.Link, *algebra.Inverse, *algebra.Alternative, *algebra.NegatedSet:
			default:
				ok = false
			}
		})
	}
	return ok
}

func (c *cycles) has(node, g graph.ID) (bool, error) {
	// What is forgotten may be searched again, so it must be much more than one search takes.
	if g != c.walk.graph || c.walk.holdsTooMuch() && c.visited/4 > c.largest {
		c.walk.forget()
		c.walk.graph, c.lowLinks, c.onCycle, c.visited = g, c.lowLinks[:0], c.onCycle[:0], 0
	}
	pair, err := c.walk.pairOf(node, startState)
	if err = cmp.Or(err, c.cover()); err == nil && c.lowLinks[pair] == 0 {
		before := c.visited
		err = c.search(pair)
		c.largest = max(c.largest, c.visited-before)
	}
	return err == nil && c.onCycle[pair], err
}

// cover makes room for the pairs that the walk has found.
func (c *cycles) cover() error {
	env, more := c.walk.reader.rt.env, c.walk.pairs.n-len(c.lowLinks)
	err := cmp.Or(grow(env, &c.lowLinks, more), grow(env, &c.onCycle, more), grow(env, &c.pending, 1), grow(env, &c.path, 1))
	if err == nil {
		c.lowLinks, c.onCycle = append(c.lowLinks, make([]int32, more)...), append(c.onCycle, make([]bool, more)...)
	}
	return err
}

func (c *cycles) enter(pair int32) {
	c.visited++
	c.lowLinks[pair], c.pending, c.path = c.visited, append(c.pending, pair), append(c.path, cycleFrame{pair: pair, index: c.visited})
}

func (c *cycles) search(root int32) error {
	for c.enter(root); len(c.path) > 0; {
		moves, err := c.walk.movesOf(c.path[len(c.path)-1].pair)
		if err = cmp.Or(err, c.cover()); err != nil {
			return err
		}
		top := &c.path[len(c.path)-1]
		if int(top.followed) == len(moves) {
			c.leave(*top, slices.Contains(moves, top.pair))
		} else if next := moves[top.followed]; c.lowLinks[next] == 0 {
			c.enter(next)
		} else {
			c.lowLinks[top.pair] = min(c.lowLinks[top.pair], c.lowLinks[next])
			top.followed++
		}
	}
	return nil
}

// leave ends the search from a node, and its component if it is the first of one.
func (c *cycles) leave(f cycleFrame, loops bool) {
	if c.path = c.path[:len(c.path)-1]; c.lowLinks[f.pair] != f.index {
		return
	}
	first := len(c.pending) - 1
	for c.pending[first] != f.pair {
		first--
	}
	for _, pair := range c.pending[first:] {
		c.lowLinks[pair], c.onCycle[pair] = done, loops || first < len(c.pending)-1
	}
	c.pending = c.pending[:first]
}
