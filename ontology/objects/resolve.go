package objects

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/search"
)

const (
	maxCandidates = 5
	// A candidate scores at least candidateScore. It is the answer if it scores at least resolvedScore,
	// which one word of two does not, and the next one scores under rivalShare of that.
	candidateScore = 0.3
	resolvedScore  = 0.6
	rivalShare     = 0.8
	maxLabelBytes  = 200
)

// Resolve finds the object that a name or an ID stands for.
func (v View) Resolve(ctx context.Context, request ResolveRequest) (_ Resolution, err error) {
	defer v.redact(&err)
	t, err := v.ShownType(request.Type)
	if err != nil {
		return Resolution{}, err
	}
	hits, err := v.named(ctx, t, request)
	if err != nil || len(hits) == 0 {
		return Resolution{Status: Unresolved}, err
	}
	r := v.newReader()
	defer r.close()
	matches, found := make([]Match, len(hits)), make([]locatedNode, len(hits))
	for i, hit := range hits {
		found[i] = r.locate(hit.Term, t)
		if matches[i], err = r.match(found[i], confidence(hits, i)); err != nil {
			return Resolution{}, err
		}
	}
	if isClear(hits) {
		return Resolution{Status: Resolved, Object: &matches[0]}, nil
	}
	r.addDifferences(matches, found)
	return Resolution{Status: Ambiguous, Ambiguous: true, Candidates: matches}, nil
}

// MatchConfidence returns the confidence that [View.Resolve], without a filter, gives a node for some
// words, or 0 if it does not give the node.
func (v View) MatchConfidence(ctx context.Context, t *Type, mention string, node rdf.Term) (float64, error) {
	hits, err := v.named(ctx, t, ResolveRequest{Text: mention})
	if i := slices.IndexFunc(hits, func(hit search.Hit) bool { return hit.Term == node }); i >= 0 {
		return confidence(hits, i), nil
	}
	return 0, err
}

// named returns the object that has a text as its ID, or else the best candidates for it.
func (v View) named(ctx context.Context, t *Type, request ResolveRequest) ([]search.Hit, error) {
	filter, err := v.parseFilter(t, request.Filter)
	if err != nil {
		return nil, err
	}
	text, among := withoutTypeName(request.Text, t), v.candidates(t, filter)
	if text == "" {
		return nil, invalid("text is required: the name or ID to resolve")
	}
	for _, id := range []string{strings.TrimSpace(request.Text), text} {
		if node, err := v.Find(t, id); err == nil && among.Admits(lookUp(v.Data, node)) {
			return []search.Hit{{Term: node, Score: 1}}, nil
		}
	}
	// The type's name may be part of the object's, so the words are first tried as they are.
	hits, err := among.byName(ctx, request.Text)
	if err != nil || text == request.Text || len(hits) > 0 && hits[0].Score == 1 {
		return hits, err
	}
	return among.byName(ctx, text)
}

func (c *candidates) byName(ctx context.Context, text string) ([]search.Hit, error) {
	query := search.TextQuery{Text: text, Graph: graph.UnionGraph, Names: true, NeedsCodes: true}
	hits, err := search.Text(ctx, c.scope(c.t.allProperties(), maxCandidates), query)
	return slices.DeleteFunc(hits, func(hit search.Hit) bool { return hit.Score < candidateScore }), err
}

// withoutTypeName makes "4821" of "order 4821".
func withoutTypeName(text string, t *Type) string {
	words := strings.Fields(text)
	if len(words) > 1 && strings.EqualFold(words[0], t.Name) {
		words = words[1:]
	}
	return strings.Join(words, " ")
}

// isClear lets the only exact name win over longer ones that contain it.
func isClear(hits []search.Hit) bool {
	best := hits[0].Score
	return best >= resolvedScore && (len(hits) == 1 || hits[1].Score < rivalShare*best || best == 1 && hits[1].Score < 1)
}

// confidence takes the fourth power so that a distant rival costs next to nothing.
func confidence(hits []search.Hit, i int) float64 {
	rival := hits[0].Score
	if i == 0 && len(hits) == 1 {
		rival = 0
	} else if i == 0 {
		rival = hits[1].Score
	}
	return rounded(hits[i].Score * (1 - math.Pow(min(1, rival/hits[i].Score), 4)/2))
}

func (r *reader) match(o locatedNode, confidence float64) (m Match, err error) {
	m = Match{ID: r.Schema.ID(o.term), Type: o.t.Name, Label: r.label(o), Confidence: confidence}
	if r.Version != nil {
		m.Version, err = r.Version(o.term)
	}
	return m, err
}

// label returns the least string of the first of the usual fields for a name that has any.
func (r *reader) label(o locatedNode) string {
	for _, name := range [...]string{"name", "label", "prefLabel", "title"} {
		f := o.t.lookUp(name)
		if f == nil {
			continue
		}
		r.fieldsRead, r.values = r.fieldsRead[:0], r.values[:0]
		r.readField(o.id, f)
		var texts []string
		for _, value := range r.values {
			if value.Kind().IsLiteral() {
				texts = append(texts, r.Data.Term(value).Value())
			}
		}
		if len(texts) > 0 {
			return cut(slices.Min(texts), maxLabelBytes)
		}
	}
	return ""
}
