package placement

import (
	"cmp"
	"math"
	"slices"
)

// Plan moves placements towards this: the catalog is on every node; each dataset has its number of
// voters, and a replica on every read replica; and replicas and leaders are spread evenly. Planning
// its own result changes nothing.
func Plan(catalog *Shard, datasets []*Shard, nodes []Node, voters int) {
	for _, s := range datasets {
		s.retire(nodes, func(string) bool { return false })
	}
	// A node that is on its way out needs the catalog until its datasets have gone.
	catalog.retire(nodes, func(node string) bool {
		return slices.ContainsFunc(datasets, func(s *Shard) bool { return s.On(node) != nil })
	})
	catalog.staff(nodes, math.MaxInt, map[string]int{})
	held := countVoters(datasets)
	for _, s := range datasets {
		s.staff(nodes, voters, held)
	}
	for moved := true; moved; {
		moved = slices.ContainsFunc(datasets, func(s *Shard) bool { return s.move(nodes, held) })
	}
	spreadLeaders(append([]*Shard{catalog}, datasets...))
}

// retire sends away the replicas whose nodes are no longer members.
func (s *Shard) retire(nodes []Node, spare func(node string) bool) {
	for i, r := range s.Replicas {
		if !slices.Contains(nodes, Node{r.Node, r.Voter}) && !spare(r.Node) {
			s.Replicas[i].State = Leaving
		}
	}
}

func (s *Shard) staff(nodes []Node, voters int, held map[string]int) {
	for _, node := range nodes {
		if !node.Voter && s.On(node.ID) == nil {
			s.add(node, Joining)
		}
	}
	for len(s.Voters(Joining, Serving)) < voters {
		node, ok := s.emptiest(nodes, held)
		if !ok {
			break
		}
		s.add(node, Joining)
		held[node.ID]++
	}
	for len(s.Voters(Joining, Serving)) > voters && len(s.Voters(Joining)) == 0 {
		s.dismiss(s.fullest(held), held)
	}
}

func (s *Shard) dismiss(node string, held map[string]int) {
	s.On(node).State = Leaving
	held[node]--
}

// emptiest returns the voter with the fewest replicas among those that lack this shard.
func (s *Shard) emptiest(nodes []Node, held map[string]int) (best Node, ok bool) {
	for _, node := range nodes {
		if node.Voter && s.On(node.ID) == nil && (!ok || held[node.ID] < held[best.ID]) {
			best, ok = node, true
		}
	}
	return best, ok
}

func (s *Shard) fullest(held map[string]int) string {
	return slices.MaxFunc(s.Voters(Serving), func(a, b string) int { return cmp.Compare(held[a], held[b]) })
}

// move shifts one replica of a settled shard, if that evens out the nodes.
func (s *Shard) move(nodes []Node, held map[string]int) bool {
	to, ok := s.emptiest(nodes, held)
	if !ok || !s.Settled() {
		return false
	}
	from := s.fullest(held)
	if held[from] <= held[to.ID]+1 {
		return false
	}
	s.dismiss(from, held)
	s.add(to, Joining)
	held[to.ID]++
	return true
}

func spreadLeaders(shards []*Shard) {
	led := map[string]int{}
	for _, s := range shards {
		led[s.Leader]++
	}
	// Each change makes a leader valid or the counts more even, so this ends.
	for changed := true; changed; {
		changed = false
		for _, s := range slices.Backward(shards) {
			serving := s.Voters(Serving)
			if len(serving) == 0 {
				continue
			}
			best := slices.MinFunc(serving, func(a, b string) int { return cmp.Compare(led[a], led[b]) })
			if !slices.Contains(serving, s.Leader) || led[s.Leader] > led[best]+1 {
				led[s.Leader]--
				led[best]++
				s.Leader, changed = best, true
			}
		}
	}
}
