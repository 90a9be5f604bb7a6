package history

import (
	"hash/maphash"

	"github.com/onticdb/ontic/rdf"
)

// A Conflicts finds the parts of a commit that cannot be undone without undoing later work. The unit is a property: the
// values of one subject for one predicate in one graph. It is told the commit's changes with Note, then the later ones in
// order with Follow, and then the commit's again with Weigh. It keeps hashes, and only of what later commits did near
// the commit's nodes.
type Conflicts struct {
	seed maphash.Seed
	// nodes has a bit for each node that the commit names.
	nodes      []uint64
	present    map[uint64]bool // for a quad that later commits have changed on balance, whether they added it
	properties map[uint64]*property
	shrunk     map[uint64]loss // by subject
}

// A loss is how many of a subject's quads later commits have removed on balance, and the last commit that removed one.
type loss struct {
	quads  int
	commit uint64
}

// A property is what later commits, and the one to be undone, did to it.
type property struct {
	commit uint64 // the last that changed it
	gained int    // the values that later commits added, other than the commit's own
	// restores says that undoing brings a value back, and takenBack that a value of the commit's has gone.
	restores, takenBack bool
	// orphaned says that a value to bring back belongs to a node that has been deleted.
	orphaned bool
}

const nodeWords = 1 << 14

// NewConflicts returns one that has been told nothing.
func NewConflicts() *Conflicts {
	return &Conflicts{
		seed: maphash.MakeSeed(), nodes: make([]uint64, nodeWords),
		present: map[uint64]bool{}, properties: map[uint64]*property{}, shrunk: map[uint64]loss{},
	}
}

func (c *Conflicts) hashNode(node rdf.Term) uint64 { return maphash.String(c.seed, node.Key()) }

func (c *Conflicts) hashProperty(q rdf.Quad) uint64 {
	return maphash.Comparable(c.seed, rdf.Quad{S: q.S, P: q.P, G: q.G})
}

// Note takes a change of the commit.
func (c *Conflicts) Note(q rdf.Quad) {
	for _, node := range [...]rdf.Term{q.S, q.O} {
		if hash := c.hashNode(node); node.IsResource() {
			c.nodes[hash/64%nodeWords] |= 1 << (hash % 64)
		}
	}
}

// Follow takes a change of a later commit.
func (c *Conflicts) Follow(commit uint64, added bool, q rdf.Quad) {
	subject := c.hashNode(q.S)
	if c.nodes[subject/64%nodeWords]&(1<<(subject%64)) == 0 {
		return
	}
	p, quad := c.property(q), maphash.Comparable(c.seed, q)
	lost := c.shrunk[subject]
	_, cancels := c.present[quad] // The changes of one quad alternate.
	switch {
	case cancels && added:
		lost.quads--
	case cancels:
		p.gained--
	case added:
		p.gained++
	default:
		lost = loss{lost.quads + 1, commit}
	}
	if c.shrunk[subject] = lost; cancels {
		delete(c.present, quad)
	} else {
		p.commit, c.present[quad] = commit, added
	}
}

func (c *Conflicts) property(q rdf.Quad) *property {
	key := c.hashProperty(q)
	if c.properties[key] == nil {
		c.properties[key] = new(property)
	}
	return c.properties[key]
}

// Weigh takes a change of the commit again. describes tells whether the latest data says anything about a node.
func (c *Conflicts) Weigh(added bool, q rdf.Quad, describes func(rdf.Term) bool) {
	_, changed := c.present[maphash.Comparable(c.seed, q)]
	if !added && !changed {
		for _, node := range [...]rdf.Term{q.S, q.O} { // Nothing is brought back about a node that has been deleted since.
			if lost := c.shrunk[c.hashNode(node)]; lost.quads > 0 && !describes(node) {
				*c.property(q) = property{commit: lost.commit, orphaned: true}
			}
		}
	}
	switch p := c.properties[c.hashProperty(q)]; {
	case p == nil:
	case !changed:
		p.restores = p.restores || !added
	case added:
		p.takenBack = true
	default: // It is back already.
		p.gained--
	}
}

// With returns the later commit with which undoing a change conflicts, or 0.
func (c *Conflicts) With(q rdf.Quad) (commit uint64) {
	p := c.properties[c.hashProperty(q)]
	if p != nil && (p.orphaned || p.restores && p.takenBack || p.gained > 0 && (p.restores || p.takenBack)) {
		return p.commit
	}
	return 0
}

// Bytes returns about how much memory it holds.
func (c *Conflicts) Bytes() int64 {
	const entryBytes = 48
	return int64(len(c.present)+len(c.properties)+len(c.shrunk)) * entryBytes
}
