package search

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
)

// batchRows is the number of quads that are read, and of values that are embedded, at a time.
const batchRows = 256

// An Embedder gives texts their vectors. It must be comparable, as a pointer is.
type Embedder interface {
	// EmbedTexts returns a vector for each text of the data, or nil for one that it refuses. It may be asked for one again.
	EmbedTexts(ctx context.Context, texts []string) ([][]float32, error)
}

// A VectorQuery is a direction to look in.
type VectorQuery struct {
	Vector []float32
	// Embedder, unless nil, makes the search compare the vectors of strings, not vector literals.
	Embedder Embedder
	// Refused, unless nil, is told of each node in the scope with a text that the Embedder refuses.
	Refused func(node graph.ID)
}

// Nearest returns the nodes, in the union of all graphs, with the vectors closest to a query's by
// cosine. Vectors of another length are passed over, and are an error if there are no others.
func Nearest(ctx context.Context, scope Scope, query VectorQuery) ([]Hit, error) {
	if err := CheckVector(query.Vector); err != nil {
		return nil, err
	}
	s := &vectorSearch{
		ranking: newRanking(ctx, &scope), query: newQueryVector(query.Vector), embedder: query.Embedder, refused: query.Refused,
		blocks: scope.Data.TermBlocks(), cosines: map[graph.ID]float64{},
	}
	s.tables = make([]*vectorTable, len(s.blocks))
	for _, predicate := range scope.predicateIDs() {
		s.scan(predicate)
	}
	if s.err != nil {
		return nil, interrupted(s.err)
	}
	hits := s.trim()
	if len(hits) == 0 && s.otherLength > 0 {
		return nil, fault.New(fault.InvalidArguments, "the vector has %d numbers, but those of the objects have %d", len(query.Vector), s.otherLength)
	}
	for i := range hits {
		hits[i].Score = s.cosines[hits[i].Node]
	}
	slices.SortFunc(hits, compareHits)
	return hits, nil
}

// A vectorTable has the vectors of a block's terms by position, as far as searches have needed them.
type vectorTable []atomic.Pointer[storedVector]

type vectorTableKey struct{ embedder Embedder }

type vectorSearch struct {
	*ranking
	query    *queryVector
	embedder Embedder
	refused  func(node graph.ID)
	blocks   []graph.TermBlock
	tables   []*vectorTable // by block, nil until needed

	// cosines has, for each node that was ranked, the cosine of the value that ranked it.
	cosines map[graph.ID]float64
	// otherLength is the shortest length but the query's among the vectors that could have been hits.
	otherLength int
}

// scan reads hidden quads too: asking the snapshot's filter costs far more than a comparison does.
func (s *vectorSearch) scan(predicate graph.ID) {
	cursor := s.Data.Unfiltered().Cursor(graph.POS)
	cursor.Seek(graph.Quad{P: predicate, G: graph.UnionGraph})
	columns := graph.Columns{S: make([]graph.ID, batchRows), O: make([]graph.ID, batchRows)}
	var unread []graph.Quad
	for n := batchRows; n == batchRows; {
		n = cursor.Read(columns, batchRows)
		for i := 0; i < n && !s.stopped(); i++ {
			q := graph.Quad{S: columns.S[i], P: predicate, O: columns.O[i], G: graph.UnionGraph}
			if !q.O.Kind().IsLiteral() || q.O.IsInline() {
				continue
			}
			if v := s.slot(q.O).Load(); v != nil {
				s.compare(q, v)
			} else if s.embedder == nil || s.allows(q) { // no text goes out that the search does not need
				unread = append(unread, q)
			}
		}
		if s.err == nil && (len(unread) >= batchRows || n < batchRows) {
			s.err, unread = s.readAndCompare(unread), unread[:0]
		}
		if s.err != nil {
			return
		}
	}
}

// slot returns the place for the vector of a literal of the snapshot.
func (s *vectorSearch) slot(value graph.ID) *atomic.Pointer[storedVector] {
	for i, block := range s.blocks {
		position, found := block.Position(value)
		if !found {
			continue
		}
		if s.tables[i] == nil {
			s.tables[i] = graph.Derived(block, vectorTableKey{s.embedder}, func() *vectorTable { return new(make(vectorTable, block.Len())) })
		}
		return &(*s.tables[i])[position]
	}
	panic("search: a literal is in no block of its snapshot")
}

func (s *vectorSearch) allows(q graph.Quad) bool {
	return s.admits(q.S) && (!s.Data.IsFiltered() || s.Data.Has(q))
}

// compare ranks a value by the lesser of its cosine and its bound. That makes the bound a true one,
// so the hits do not depend on the order of the scan, which differs between replicas.
func (s *vectorSearch) compare(q graph.Quad, v *storedVector) {
	if length := len(v.unit); length != len(s.query.unit) {
		if length > 0 && (s.otherLength == 0 || length < s.otherLength) && s.allows(q) {
			s.otherLength = length
		}
		if v.refused && s.refused != nil && s.allows(q) {
			s.refused(q.S)
		}
		return
	}
	bound := s.query.bound(v)
	if !s.wants(q.S, bound) {
		return
	}
	cosine := s.query.cosine(v)
	rank := min(cosine, bound)
	if earlier, known := s.hits[q.S]; (!known || rank > earlier.Score) && s.wants(q.S, rank) && s.allows(q) {
		s.cosines[q.S] = cosine
		s.add(q.S, rank)
	}
}

// readAndCompare gives the objects of some quads, of which equal ones are neighbours, their vectors.
func (s *vectorSearch) readAndCompare(quads []graph.Quad) error {
	var values []graph.ID
	for _, q := range quads {
		values = append(values, q.O)
	}
	values = slices.Compact(values)
	vectors, err := s.vectorsOf(values)
	if err != nil {
		return err
	}
	for i, value := range values {
		if vectors[i] == nil {
			s.slot(value).Store(&storedVector{refused: s.embedder != nil && isEmbedded(s.Data.Term(value))})
		} else {
			s.slot(value).Store(newStoredVector(vectors[i]))
		}
	}
	for _, q := range quads {
		s.compare(q, s.slot(q.O).Load())
	}
	return s.err
}

func isEmbedded(t rdf.Term) bool { return strings.TrimSpace(textOf(t)) != "" }

// vectorsOf returns nil for each value that has no vector.
func (s *vectorSearch) vectorsOf(values []graph.ID) ([][]float32, error) {
	vectors := make([][]float32, len(values))
	var texts []string
	var places []int
	for i, value := range values {
		switch t := s.Data.Term(value); {
		case s.embedder == nil:
			vectors[i] = VectorOf(t)
		case isEmbedded(t):
			texts, places = append(texts, t.Value()), append(places, i)
		}
	}
	if len(texts) == 0 {
		return vectors, nil
	}
	embedded, err := s.embedder.EmbedTexts(s.ctx, texts)
	for i, vector := range embedded {
		if CheckVector(vector) == nil {
			vectors[places[i]] = vector
		}
	}
	return vectors, err
}
