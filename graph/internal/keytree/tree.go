// Package keytree is a copy-on-write B+ tree of keys that can also be read by position. General
// B-tree libraries do not give a key's rank, which exact range counts need.
package keytree

import (
	"slices"

	"github.com/onticdb/ontic/graph/internal/run"
)

// Every commit copies the nodes on its paths, so they are small.
const maxEntries = 20

// An Owner may change in place the nodes that it made. To freeze trees, stop using their Owner.
type Owner struct{ _ byte }

// A Tree is a set of keys. The zero Tree is empty, and copying a Tree value copies the set.
type Tree struct{ root *node }

// Deleting never rebalances: a tree lives only until the next checkpoint.
type node struct {
	owner *Owner
	size  int
	// In a leaf, the keys. Otherwise keys[i] is at most every key under children[i+1], and above
	// every key under children[i].
	keys     []run.Key
	children []child
}

type child struct {
	*node
	before int // keys under the earlier children
}

// Len returns the number of keys.
func (t Tree) Len() int {
	if t.root == nil {
		return 0
	}
	return t.root.size
}

// Rank returns how many keys are less than key, and whether key is in the tree.
func (t Tree) Rank(key *run.Key) (rank int, found bool) {
	n := t.root
	if n == nil {
		return 0, false
	}
	for n.children != nil {
		next := n.children[run.CountUpTo(n.keys, key)]
		n, rank = next.node, rank+next.before
	}
	i := run.CountBelow(n.keys, key)
	return rank + i, i < len(n.keys) && n.keys[i] == *key
}

// From returns some consecutive keys, at least one, that start at a position.
func (t Tree) From(position int) []run.Key {
	n := t.root
	for n.children != nil {
		i := len(n.children) - 1
		for n.children[i].before > position {
			i--
		}
		position -= n.children[i].before
		n = n.children[i].node
	}
	return n.keys[position:]
}

// Insert adds a key that is not in the tree.
func (t *Tree) Insert(key *run.Key, owner *Owner) {
	if t.root == nil {
		t.root = &node{owner: owner}
	}
	left := t.root.ownedBy(owner)
	t.root = left
	if right, bound := left.insert(key, owner); right != nil {
		t.root = &node{
			owner:    owner,
			size:     left.size + right.size,
			keys:     []run.Key{bound},
			children: []child{{left, 0}, {right, left.size}},
		}
	}
}

// Delete removes a key that is in the tree.
func (t *Tree) Delete(key *run.Key, owner *Owner) {
	if t.root.size == 1 {
		t.root = nil
		return
	}
	t.root = t.root.ownedBy(owner)
	t.root.delete(key, owner)
}

func (n *node) ownedBy(owner *Owner) *node {
	if n.owner == owner {
		return n
	}
	if n.children == nil {
		return &node{owner: owner, size: n.size, keys: append(make([]run.Key, 0, len(n.keys)+1), n.keys...)}
	}
	// The bounds rarely change, so they are shared until then: clipped, an insertion copies them.
	return &node{owner: owner, size: n.size, keys: slices.Clip(n.keys), children: slices.Clone(n.children)}
}

// descend returns the index of the child that holds key, made changeable, and counts the change.
func (n *node) descend(key *run.Key, owner *Owner, change int) int {
	i := run.CountUpTo(n.keys, key)
	n.children[i].node = n.children[i].ownedBy(owner)
	for j := i + 1; j < len(n.children); j++ {
		n.children[j].before += change
	}
	return i
}

// insert returns a new right sibling and its lower bound if the node had to split.
func (n *node) insert(key *run.Key, owner *Owner) (*node, run.Key) {
	n.size++
	if n.children == nil {
		n.keys = slices.Insert(n.keys, run.CountBelow(n.keys, key), *key)
	} else {
		i := n.descend(key, owner, 1)
		left := n.children[i]
		if right, bound := left.insert(key, owner); right != nil {
			n.keys = slices.Insert(n.keys, i, bound)
			n.children = slices.Insert(n.children, i+1, child{right, left.before + left.size})
		}
	}
	if len(n.keys) <= maxEntries {
		return nil, run.Key{}
	}
	return n.split()
}

func (n *node) split() (*node, run.Key) {
	half := len(n.keys) / 2
	bound, right := n.keys[half], &node{owner: n.owner}
	leftSize := half
	if n.children == nil {
		right.keys = slices.Clone(n.keys[half:])
	} else {
		right.keys, right.children = slices.Clone(n.keys[half+1:]), slices.Clone(n.children[half+1:])
		leftSize = right.children[0].before
		for i := range right.children {
			right.children[i].before -= leftSize
		}
		n.children = slices.Delete(n.children, half+1, len(n.children))
	}
	n.keys, n.size, right.size = n.keys[:half], leftSize, n.size-leftSize
	return right, bound
}

func (n *node) delete(key *run.Key, owner *Owner) {
	n.size--
	if n.children == nil {
		i := run.CountBelow(n.keys, key)
		n.keys = slices.Delete(n.keys, i, i+1)
		return
	}
	i := n.descend(key, owner, -1)
	if n.children[i].size > 1 {
		n.children[i].delete(key, owner)
		return
	}
	bound := max(i-1, 0)
	n.children, n.keys = slices.Delete(n.children, i, i+1), slices.Concat(n.keys[:bound], n.keys[bound+1:])
}
