package objects

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/search"
	"github.com/onticdb/ontic/sparql/algebra"
)

// MaxRanked is the number of hits that a ranked search can page through, or sort by a field.
const MaxRanked = 10_000

// An Embedder gives texts their vectors.
type Embedder interface {
	search.Embedder
	// EmbedQuery returns the vector of a caller's text.
	EmbedQuery(ctx context.Context, text string) ([]float32, error)
	// Covers reports whether the texts of a property may be embedded.
	Covers(predicate rdf.Term) bool
}

// candidates are the objects of a type that meet a filter, as a search.Filter.
type candidates struct {
	View
	t       *Type
	filter  *Filter
	matcher *Matcher
	// unembedded are those with a text that the embedder refused.
	unembedded []graph.ID
}

func (v View) candidates(t *Type, filter *Filter) *candidates {
	both := &Filter{combine(allOf, filter.root, t.membership())}
	return &candidates{View: v, t: t, filter: filter, matcher: both.Matcher(v.Data)}
}

func (c *candidates) Admits(node graph.ID) bool { return c.matcher.Matches(node) }

func (c *candidates) Each(ctx context.Context, visit func(graph.ID)) error {
	q := c.newQuery()
	for row, err := range q.rows(ctx, c.View, q.objects(c.t, c.filter), []algebra.Var{self}) {
		if err != nil {
			return err
		}
		visit(lookUp(c.Data, row[0]))
	}
	return nil
}

func (c *candidates) scope(fields []*Field, limit int) search.Scope {
	predicates := []rdf.Term{}
	for _, f := range fields {
		predicates = append(predicates, f.Predicate)
	}
	return search.Scope{Data: c.Data, Predicates: predicates, Filter: c, Limit: limit}
}

// searchable returns the properties that a request names, or else those of the type and its subtypes.
func (c *candidates) searchable(names Names) (fields []*Field, err error) {
	for _, name := range names {
		f, err := c.field(c.t, name)
		if err != nil {
			return nil, err
		} else if f.Link {
			return nil, invalid("search_fields takes properties, and %s is a link: search the linked type, then filter by the link", f.Name)
		}
		fields = append(fields, f)
	}
	if len(names) == 0 {
		return c.t.allProperties(), nil
	}
	return fields, nil
}

func (t *Type) collectProperties() (fields []*Field) {
	seen := map[rdf.Term]bool{}
	for _, class := range t.Classes() {
		for _, f := range t.schema.byClass[class].Fields() {
			if !f.Link && !seen[f.Predicate] {
				fields, seen[f.Predicate] = append(fields, f), true
			}
		}
	}
	return fields
}

// rank returns the best candidates for a request.
func (c *candidates) rank(ctx context.Context, request SearchRequest, limit int) ([]search.Hit, error) {
	fields, err := c.searchable(request.SearchFields)
	switch {
	case err != nil:
		return nil, err
	case request.Text != "" && request.Meaning != "" || len(request.Vector) > 0 && request.Text+request.Meaning != "":
		return nil, invalid("give only one of text, vector and meaning")
	case request.Text != "":
		return search.Text(ctx, c.scope(fields, limit), search.TextQuery{Text: request.Text, Graph: graph.UnionGraph, Names: len(request.SearchFields) == 0})
	}
	query := search.VectorQuery{Vector: request.Vector, Refused: func(node graph.ID) { c.unembedded = append(c.unembedded, node) }}
	if fields, query.Embedder, err = c.vectorSources(fields); err != nil {
		return nil, err
	}
	if request.Meaning != "" {
		if query.Vector, err = c.embed(ctx, request.Meaning); err != nil {
			return nil, err
		}
	}
	return search.Nearest(ctx, c.scope(fields, limit), query)
}

// vectorSources chooses the fields that hold vectors or, without any, those whose texts get them.
// The two kinds are not mixed, since they may come from different models.
func (c *candidates) vectorSources(fields []*Field) ([]*Field, search.Embedder, error) {
	var own, embedded []*Field
	for _, f := range fields {
		switch {
		case c.hidesOnAll(c.t, f):
		case f.holdsVectors():
			own = append(own, f)
		case c.Embedder != nil && c.Embedder.Covers(f.Predicate):
			embedded = append(embedded, f)
		}
	}
	switch {
	case len(own) > 0:
		return own, nil, nil
	case len(embedded) > 0:
		return embedded, c.Embedder, nil
	default:
		return nil, nil, invalid("%s has no vectors to search, so use text: no searched property has the datatype %s or is among the server's embeddings.properties",
			c.t.Name, search.VectorDatatype)
	}
}

func (v View) embed(ctx context.Context, text string) ([]float32, error) {
	switch {
	case v.Embedder == nil:
		return nil, invalid("meaning needs an embeddings endpoint, and the server has none: use text or vector")
	case len(text) > search.MaxTextBytes:
		return nil, fault.New(fault.LimitExceeded, "meaning may be at most %d bytes long", search.MaxTextBytes)
	case strings.TrimSpace(text) == "":
		return nil, invalid("meaning is blank")
	}
	return v.Embedder.EmbedQuery(ctx, text)
}

func (c *candidates) hintedRankedPage(ctx context.Context, request SearchRequest) (json.RawMessage, error) {
	page, err := c.rankedPage(ctx, request)
	switch {
	case err != nil:
		return nil, err
	case len(c.unembedded) > 0:
		return withHint(page, c.unembeddedHint()), nil
	case request.Cursor != "" || string(page) != emptyPage:
		return page, nil
	}
	return c.withCaseHintIfNone(ctx, page, c.t, c.filter)
}

func (c *candidates) unembeddedHint() string {
	const mostNamed = 10
	var ids []string
	for _, node := range c.unembedded {
		ids = append(ids, c.Schema.ID(c.Data.Term(node)))
	}
	slices.Sort(ids)
	if ids = slices.Compact(ids); len(ids) > mostNamed {
		ids = append(ids[:mostNamed], fmt.Sprintf("and %d more", len(ids)-mostNamed))
	}
	return "The embeddings endpoint refused a text of " + strings.Join(ids, ", ") + ", so that text was not searched. Search by text to include it."
}

// rankedPage answers a ranked request. Its cursor is a count of hits, since a write can move every score.
func (c *candidates) rankedPage(ctx context.Context, request SearchRequest) (json.RawMessage, error) {
	if len(request.OrderBy) > 0 {
		return c.reorderedPage(ctx, request)
	}
	limit, err := checkLimit(request.Limit)
	if err != nil {
		return nil, err
	}
	chosen, err := c.choose(c.t, request.Fields)
	if err != nil {
		return nil, err
	}
	skipped, err := skippedHits(request)
	if err != nil {
		return nil, err
	}
	hits, err := c.rank(ctx, request, min(skipped+limit+1, MaxRanked))
	if err != nil {
		return nil, err
	}
	hits = hits[min(skipped, len(hits)):]
	w := c.newPageWriter(chosen)
	defer w.close()
	return w.page(len(hits), limit,
		func(i int) error { return w.scoredObject(w.locate(hits[i].Term, c.t), hits[i].Score) },
		func(written int) string { return rankedCursor(request, skipped+written) })
}

// reorderedPage sorts all the hits of a text by fields.
func (c *candidates) reorderedPage(ctx context.Context, request SearchRequest) (json.RawMessage, error) {
	if request.Text == "" {
		return nil, invalid("order_by cannot go with vector or meaning, which every object matches to some degree")
	}
	hits, err := c.rank(ctx, request, MaxRanked+1)
	if err != nil {
		return nil, err
	} else if len(hits) > MaxRanked {
		return nil, fault.New(fault.LimitExceeded, "the text matches more than %d objects, too many for order_by: add words or a filter", MaxRanked)
	}
	found := &algebra.Values{Vars: []algebra.Var{self}}
	for _, hit := range hits {
		found.Rows = append(found.Rows, []rdf.Term{hit.Term})
	}
	return c.page(ctx, c.t, request, listing{query: c.newQuery(), pattern: found})
}

func (w *writer) scoredObject(o locatedNode, score float64) error {
	if _, err := w.object(o); err != nil {
		return err
	}
	w.out = append(w.out[:len(w.out)-1], `,"score":`...)
	w.out = append(strconv.AppendFloat(w.out, rounded(score), 'f', -1, 64), '}')
	return nil
}

// rounded keeps four decimals. Adding zero turns a negative zero into the usual one.
func rounded(score float64) float64 { return math.Round(score*1e4)/1e4 + 0 }

func rankedCursor(r SearchRequest, hits int) string {
	asked := fmt.Appendf(search.AppendVector(nil, r.Vector), "%q%q%q", r.Text, r.Meaning, r.SearchFields)
	return base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%d %x", hits, crc32.ChecksumIEEE(asked)))
}

// skippedHits returns the number of hits on earlier pages.
func skippedHits(r SearchRequest) (int, error) {
	if r.Cursor == "" {
		return 0, nil
	}
	text, _ := base64.RawURLEncoding.DecodeString(r.Cursor) // any fault shows in the comparison below
	count, _, _ := strings.Cut(string(text), " ")
	hits, err := strconv.Atoi(count)
	if err != nil || hits < 0 || hits > MaxRanked || rankedCursor(r, hits) != r.Cursor {
		return 0, invalid("the cursor is not a next_cursor that was given for this search")
	}
	return hits, nil
}

func (f *Field) holdsVectors() bool { return slices.Contains(f.Datatypes, search.VectorDatatype) }

// split returns the values in the JSON for a field. An array of numbers may be one value: a vector.
func (f *Field) split(value json.RawMessage) []json.RawMessage {
	list := elements(value)
	if f.holdsVectors() && len(list) > 0 && !strings.ContainsRune(`["{`, rune(kindOf(list[0]))) {
		return []json.RawMessage{value}
	}
	return list
}

func (f *Field) vectorTerm(text string) (rdf.Term, error) {
	vector, err := search.ParseVector(text)
	if err != nil {
		return rdf.Term{}, invalid("%s: %w", f.Name, err)
	}
	return rdf.Typed(string(search.AppendVector(nil, vector)), search.VectorDatatype), nil
}
