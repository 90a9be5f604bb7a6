package search

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
)

const (
	// commonFrom is the number of nodes from which all words weigh the same. Counting no further is
	// what makes it cheap to take a word's rarity from the caller's own view.
	commonFrom = 1000
	// minFit is what a word is worth in an endless text, against one that holds nothing but the query.
	minFit = 0.85
	// weakShare is the share of the best score below which a node is no hit.
	weakShare = 0.25
	// pointsPerWeight makes whole numbers of scores, whose sums do not depend on their order.
	pointsPerWeight = 1 << 20
)

// A TextQuery is words to look for.
type TextQuery struct {
	Text string
	// Graph is the G of the patterns that are matched. Among, unless nil, lists the graphs that count.
	Graph graph.ID
	Among []graph.ID
	// Names says that the last segment of a node's IRI counts as one of its texts.
	Names bool
	// NeedsCodes says that a hit must hold each of the words that have a digit.
	NeedsCodes bool
}

// Text returns the nodes whose strings match a query best.
//
// A node's score is the weighted mean, over the query's words, of the word's best match in any of its
// strings. Rare words weigh more, and a match is worth more the more exact it is and the less else
// the string holds. A node that scores under a quarter of the best one is left out.
func Text(ctx context.Context, scope Scope, query TextQuery) ([]Hit, error) {
	words, length, err := parseQuery(query.Text)
	if err != nil || len(words) == 0 {
		return nil, err
	}
	s := &textSearch{
		ranking: newRanking(ctx, &scope), TextQuery: query, length: length, predicates: scope.predicateIDs(),
		osp: scope.Data.Cursor(graph.OSP), spo: scope.Data.Cursor(graph.SPO), scored: map[graph.ID]bool{},
	}
	if err := s.weigh(words); err != nil {
		return nil, interrupted(err)
	}
	total := sumOfWeights(s.words)
	s.rank()
	if s.err != nil {
		return nil, interrupted(s.err)
	}
	hits := slices.DeleteFunc(s.trim(), func(hit Hit) bool { return hit.Score < weakShare*s.best })
	for i := range hits {
		hits[i].Score /= total
	}
	return hits, nil
}

// A textSearch is the state of one call of Text. It counts scores in whole points.
type textSearch struct {
	*ranking
	TextQuery
	length     int
	predicates []graph.ID
	words      []weightedWord // the rarest first

	osp, spo *graph.Cursor
	scored   map[graph.ID]bool
	best     float64
	text     []byte
}

type weightedWord struct {
	queryWord
	variants []variant
	// nodes has all nodes that match, with the best match of each, unless the word is common.
	nodes  map[graph.ID]float64
	weight float64
}

func (w *weightedWord) isCommon() bool { return len(w.nodes) >= commonFrom }

func (w *weightedWord) points(match float64) float64 { return math.Floor(w.weight * match) }

func sumOfWeights(words []weightedWord) (sum float64) {
	for i := range words {
		sum += words[i].weight
	}
	return sum
}

// weigh finds each word's variants in the indexes, and weighs the word by how few nodes match it.
func (s *textSearch) weigh(words []queryWord) error {
	s.words = make([]weightedWord, len(words))
	for _, block := range s.Data.TermBlocks() {
		index, err := textIndexOf(s.ctx, block)
		for i := 0; i < len(words) && err == nil; i++ {
			s.words[i].variants, err = words[i].appendVariants(s.words[i].variants, index)
		}
		if err != nil {
			return err
		}
	}
	for i := range s.words {
		w := &s.words[i]
		w.queryWord, w.nodes = words[i], map[graph.ID]float64{}
		s.eachMatch(w, func(node graph.ID, match float64) bool {
			w.nodes[node] = max(w.nodes[node], match)
			return !w.isCommon()
		})
		w.weight = math.Round(pointsPerWeight * (1 + math.Log(commonFrom/float64(max(len(w.nodes), 1)))))
	}
	slices.SortStableFunc(s.words, func(a, b weightedWord) int { return cmp.Compare(len(a.nodes), len(b.nodes)) })
	return s.err
}

// match is the worth of a word that a text of some length holds some number of times.
func (s *textSearch) match(quality float64, repeats, length int) float64 {
	return quality * (minFit + (1-minFit)*min(1, float64(repeats*s.length)/float64(length)))
}

// eachMatch visits the nodes that match a word, once for each way, until visit returns false.
func (s *textSearch) eachMatch(w *weightedWord, visit func(node graph.ID, match float64) bool) {
	for _, v := range w.variants {
		more := v.index.eachText(v.word, func(id graph.ID, repeats, length int) bool {
			match := s.match(v.quality, repeats, length)
			if id.Kind() == rdf.KindIRI {
				return !s.stopped() && (!s.Names || !s.isSubject(id) || visit(id, match))
			}
			s.osp.Seek(graph.Quad{O: id, G: s.Graph})
			for q, ok := s.osp.Next(); ok; q, ok = s.osp.Next() {
				if s.stopped() || s.counts(q) && !visit(q.S, match) {
					return false
				}
			}
			return !s.stopped()
		})
		if !more {
			return
		}
	}
}

func (s *textSearch) inGraphs(q graph.Quad) bool {
	return s.Among == nil || slices.Contains(s.Among, q.G)
}

func (s *textSearch) counts(q graph.Quad) bool {
	return s.inGraphs(q) && (s.Predicates == nil || slices.Contains(s.predicates, q.P))
}

func (s *textSearch) isSubject(node graph.ID) bool {
	s.spo.Seek(graph.Quad{S: node, G: s.Graph})
	for q, ok := s.spo.Next(); ok; q, ok = s.spo.Next() {
		if s.inGraphs(q) {
			return true
		}
	}
	return false
}

// rank scores the few nodes of each rare word by reading them, and stops as soon as the words that
// remain could not make a hit by themselves. This is MaxScore (Turtle and Flood, 1995).
func (s *textSearch) rank() {
	for i := range s.words {
		w, rest := &s.words[i], sumOfWeights(s.words[i+1:])
		if s.isBelowCutoff(w.weight + rest) {
			return
		}
		if w.isCommon() {
			s.rankByCommonWords(s.words[i:])
			return
		}
		for node, match := range w.nodes {
			if !s.scored[node] && !s.stopped() && s.mayRank(node, w.points(match)+rest) {
				s.offer(node, s.score(node))
			}
			s.scored[node] = true
		}
		if s.needs(w) {
			return
		}
	}
}

// rankByCommonWords adds up the points of the nodes that have no rare word, from the index alone.
func (s *textSearch) rankByCommonWords(words []weightedWord) {
	type tally struct {
		node          graph.ID
		earlier, last float64 // the points for the words before word, and for word
		word          int
	}
	var tallies []tally
	places := map[graph.ID]int{}
	for i := range words {
		s.eachMatch(&words[i], func(node graph.ID, match float64) bool {
			points := words[i].points(match)
			if len(words) == 1 { // nothing to add up
				s.offerUnscored(node, points)
			} else if place, known := places[node]; !known {
				places[node], tallies = len(tallies), append(tallies, tally{node: node, last: points, word: i})
			} else if t := &tallies[place]; t.word == i {
				t.last = max(t.last, points)
			} else {
				t.earlier, t.last, t.word = t.earlier+t.last, points, i
			}
			return true
		})
	}
	for i := 0; i < len(tallies) && !s.stopped(); i++ {
		s.offerUnscored(tallies[i].node, tallies[i].earlier+tallies[i].last)
	}
}

func (s *textSearch) isBelowCutoff(points float64) bool {
	return points < weakShare*s.best || s.excludes(points)
}

func (s *textSearch) mayRank(node graph.ID, atMost float64) bool {
	return !s.isBelowCutoff(atMost) && s.wants(node, atMost) && s.admits(node) && s.hasNeededWords(node)
}

func (s *textSearch) needs(w *weightedWord) bool { return s.NeedsCodes && w.isCode }

func (s *textSearch) hasNeededWords(node graph.ID) bool {
	if !s.NeedsCodes {
		return true
	}
	for i, match := range s.read(node) {
		if match == 0 && s.needs(&s.words[i]) {
			return false
		}
	}
	return true
}

func (s *textSearch) offerUnscored(node graph.ID, points float64) {
	if !s.scored[node] && s.mayRank(node, points) {
		s.offer(node, points)
	}
}

func (s *textSearch) offer(node graph.ID, points float64) {
	s.best = max(s.best, points)
	s.add(node, points)
}

func (s *textSearch) score(node graph.ID) (points float64) {
	for i, match := range s.read(node) {
		points += s.words[i].points(match)
	}
	return points
}

// read returns the best match of each of the query's words in the texts of a node that has a quad.
func (s *textSearch) read(node graph.ID) []float64 {
	best := make([]float64, len(s.words))
	if s.Names {
		s.matchText(node, best)
	}
	s.spo.Seek(graph.Quad{S: node, G: s.Graph})
	for q, ok := s.spo.Next(); ok && !s.stopped(); q, ok = s.spo.Next() {
		if q.O.Kind().IsLiteral() && !q.O.IsInline() && s.counts(q) {
			s.matchText(q.O, best)
		}
	}
	return best
}

// matchText raises the best match of each of the query's words to what one text gives.
func (s *textSearch) matchText(id graph.ID, best []float64) {
	s.text = s.Data.AppendKey(s.text[:0], id)
	repeats := map[string]int{}
	length := eachWord(textOf(rdf.Borrow(s.text)), func(word string, _ bool) {
		if slices.ContainsFunc(s.words, func(w weightedWord) bool { return w.quality(word) > 0 }) {
			repeats[word]++
		}
	})
	for word, n := range repeats {
		for i := range s.words {
			best[i] = max(best[i], s.match(s.words[i].quality(word), n, length))
		}
	}
}
