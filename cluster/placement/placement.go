// Package placement decides which members of a cluster hold each shard, and which should lead it.
// It only computes: the catalog stores the result, and the members act on it.
package placement

import (
	"cmp"
	"slices"
)

// DefaultReplicas is the most voters that a dataset gets unless the operator asks for a number.
const DefaultReplicas = 5

// A Node is a member that may be given replicas.
type Node struct {
	ID string
	// Voter is false for a read replica, which holds every shard and never votes.
	Voter bool
}

// A Replica is one copy of a shard. Its number is never used again in that shard.
type Replica struct {
	Number uint64 `json:"number"`
	Node   string `json:"node"`
	Voter  bool   `json:"voter"`
	State  State  `json:"state"`
}

// A Shard is where a shard's replicas are.
type Shard struct {
	ID       uint64    `json:"id"`
	Replicas []Replica `json:"replicas"`
	// Founders are the nodes of the first voters, by replica number.
	Founders map[uint64]string `json:"founders"`
	// Last is the highest replica number so far.
	Last uint64 `json:"last"`
	// Leader is the node that should lead when it can.
	Leader string `json:"leader"`
}

// Alone returns the placement of a shard that one node has founded.
func Alone(id uint64, node string) *Shard {
	s := &Shard{ID: id, Founders: map[uint64]string{}, Leader: node}
	s.addFounder(node)
	return s
}

// Found places a new shard: on its creator, who leads it, and on the first of the candidates that
// hold the fewest others.
func Found(id uint64, creator string, candidates []string, voters int, others []*Shard) *Shard {
	s, held := Alone(id, creator), countVoters(others)
	candidates = slices.Clone(candidates)
	slices.SortStableFunc(candidates, func(a, b string) int { return cmp.Compare(held[a], held[b]) })
	for _, node := range candidates {
		if len(s.Replicas) < voters && node != creator {
			s.addFounder(node)
		}
	}
	return s
}

func (s *Shard) addFounder(node string) {
	s.add(Node{node, true}, Serving)
	s.Founders[s.Last] = node
}

func (s *Shard) add(node Node, state State) {
	s.Last++
	s.Replicas = append(s.Replicas, Replica{s.Last, node.ID, node.Voter, state})
}

// On returns the replica on a node, or nil.
func (s *Shard) On(node string) *Replica {
	return s.find(func(r Replica) bool { return r.Node == node })
}

// Numbered returns the replica with a number, or nil.
func (s *Shard) Numbered(number uint64) *Replica {
	return s.find(func(r Replica) bool { return r.Number == number })
}

func (s *Shard) find(match func(Replica) bool) *Replica {
	if i := slices.IndexFunc(s.Replicas, match); i >= 0 {
		return &s.Replicas[i]
	}
	return nil
}

// Voters returns the nodes of the voters that are in one of the states.
func (s *Shard) Voters(states ...State) []string {
	var nodes []string
	for _, r := range s.Replicas {
		if r.Voter && slices.Contains(states, r.State) {
			nodes = append(nodes, r.Node)
		}
	}
	return nodes
}

// Settled reports whether no replica is joining or leaving.
func (s *Shard) Settled() bool {
	return s.find(func(r Replica) bool { return r.State != Serving }) == nil
}

// Forget drops a replica that has left.
func (s *Shard) Forget(number uint64) {
	s.Replicas = slices.DeleteFunc(s.Replicas, func(r Replica) bool { return r.Number == number })
}

// Clone returns a copy that can be changed.
func (s *Shard) Clone() *Shard {
	clone := *s
	clone.Replicas = slices.Clone(s.Replicas)
	return &clone
}

func countVoters(shards []*Shard) map[string]int {
	held := map[string]int{}
	for _, s := range shards {
		for _, node := range s.Voters(Joining, Serving) {
			held[node]++
		}
	}
	return held
}
