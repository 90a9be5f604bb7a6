package objects

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
)

// Equality minds letter case, so {"region": "kr"} finds nothing, which a model would report as a fact.
// This file finds the spelling that would have matched. It reads only the view's data.

const emptyPage = `{"objects":[]}`

const (
	// maxCaseScan bounds the values of a field that are read for other spellings. In a field with more,
	// the usual spellings are looked up instead, so that an empty answer stays cheap.
	maxCaseScan = 10_000
	// maxRespelt bounds the operands that are tried, and maxSpellings the spellings of each.
	maxRespelt, maxSpellings = 8, 3
)

// A respelling is an operand of an equality in a filter, with the values that differ from it only in case.
type respelling struct {
	equality *condition
	field    *Field // nil for the ID of the object itself
	operand  rdf.Term
	others   []rdf.Term
}

// withCaseHint takes the answer for a filter that no object meets, and adds the spellings with which some would.
func (v View) withCaseHint(ctx context.Context, answer json.RawMessage, filter *Filter, list lister) (json.RawMessage, error) {
	found := respellingsIn(filter.root, nil, nil)
	for i := range found {
		found[i].others = v.otherSpellings(found[i].field, found[i].operand)
	}
	found = slices.DeleteFunc(found, func(r respelling) bool { return len(r.others) == 0 })
	var advice []string
	for _, r := range found {
		for _, other := range r.others {
			// The other operands may need another case too, so they are given all their spellings.
			trial := slices.DeleteFunc(slices.Clone(found), func(rival respelling) bool { return rival.equality == r.equality })
			root := filter.root.replacing(r.equality, &condition{kind: oneOf, terms: []rdf.Term{other}})
			for _, rival := range trial {
				root = root.replacing(rival.equality, combine(anyOf, rival.equality, &condition{kind: oneOf, terms: rival.others}))
			}
			if matches, err := v.hasAny(ctx, list(&Filter{root})); err != nil {
				return nil, err
			} else if matches {
				advice = append(advice, r.fieldName()+" "+quote(v.spelling(other))+" for "+quote(v.spelling(r.operand)))
			}
		}
	}
	if advice == nil {
		return answer, nil
	}
	return withHint(answer, "Equality minds letter case. Some objects meet the filter with "+strings.Join(slices.Compact(advice), ", ")+"."), nil
}

// withCaseHintIfNone is withCaseHint for an answer that may look empty although some objects meet the filter.
func (v View) withCaseHintIfNone(ctx context.Context, answer json.RawMessage, t *Type, filter *Filter) (json.RawMessage, error) {
	hinted, err := v.withCaseHint(ctx, slices.Clone(answer), filter, v.objectsOf(t))
	if err != nil || len(hinted) == len(answer) {
		return answer, err
	}
	if found, err := v.hasAny(ctx, v.objectsOf(t)(filter)); found || err != nil {
		return answer, err
	}
	return hinted, nil
}

func (r respelling) fieldName() string {
	if r.field == nil {
		return idField
	}
	return r.field.Name
}

// respellingsIn adds the texts and IDs that a condition on the values of a field compares for equality.
// Those under a negation are left out, since their other spellings could only exclude more.
func respellingsIn(c *condition, f *Field, found []respelling) []respelling {
	switch {
	case c.kind == negation || c.moment != nil:
		return found
	case c.kind == someValue:
		f = c.field
	case c.kind == oneOf || c.kind == textTest && c.operator == algebra.FuncEqual:
		for _, t := range c.terms {
			if len(found) < maxRespelt && (t.IsIRI() || t.Kind() == rdf.KindString) && strings.ToLower(t.Value()) != strings.ToUpper(t.Value()) {
				found = append(found, respelling{equality: c, field: f, operand: t})
			}
		}
	}
	for _, part := range c.parts {
		found = respellingsIn(part, f, found)
	}
	return found
}

// replacing returns a copy of c in which one of its conditions is another.
func (c *condition) replacing(old, with *condition) *condition {
	if c == old {
		return with
	}
	if len(c.parts) == 0 || c.moment != nil {
		return c
	}
	changed := *c
	changed.parts = make([]*condition, len(c.parts))
	for i, part := range c.parts {
		changed.parts[i] = part.replacing(old, with)
	}
	return &changed
}

// spelling returns a term as a filter writes it.
func (v View) spelling(t rdf.Term) string {
	if t.IsIRI() {
		return v.Schema.ID(t)
	}
	return t.Value()
}

// otherSpellings returns the values of a field, or with none the objects, that differ from an operand only in case.
func (v View) otherSpellings(f *Field, operand rdf.Term) []rdf.Term {
	others, complete := v.scanSpellings(f, operand)
	if !complete {
		others = v.usualSpellings(f, operand)
	}
	slices.SortFunc(others, func(a, b rdf.Term) int { return strings.Compare(a.Key(), b.Key()) })
	others = slices.DeleteFunc(slices.Compact(others), func(t rdf.Term) bool { return t.Value() == operand.Value() })
	return others[:min(len(others), maxSpellings)]
}

func (v View) scanSpellings(f *Field, operand rdf.Term) (found []rdf.Term, complete bool) {
	if f == nil {
		return nil, false
	}
	predicate, read, previous := lookUp(v.Data, f.Predicate), 0, graph.None
	if predicate == graph.None {
		return nil, true
	}
	pattern, values := f.quad(graph.None, predicate, graph.None), v.Data.Cursor(graph.POS)
	if values.Seek(pattern); !v.Data.IsFiltered() && values.Count() > maxCaseScan {
		return nil, false
	}
	r := v.newReader()
	defer r.close()
	for q, ok := values.Next(); ok; q, ok = values.Next() {
		if read++; read > maxCaseScan {
			return nil, false
		}
		if value := f.valueOf(q); value != previous {
			previous = value
			if t := r.borrow(value); t.IsIRI() == operand.IsIRI() && !t.IsTriple() && !t.IsBlank() && strings.EqualFold(t.Value(), operand.Value()) {
				found = append(found, v.Data.Term(value))
			}
		}
	}
	return found, true
}

// usualSpellings returns those of an operand's forms in lower, upper, title and sentence case that the view has.
func (v View) usualSpellings(f *Field, operand rdf.Term) (found []rdf.Term) {
	namespace, text := "", operand.Value()
	if operand.IsIRI() {
		end := strings.LastIndexAny(text, ":/#") + 1
		namespace, text = text[:end], text[end:]
	}
	title := cases.Title(language.Und)
	first, rest, spaced := strings.Cut(strings.ToLower(text), " ")
	spellings := []string{strings.ToLower(text), strings.ToUpper(text), title.String(text)}
	if spaced {
		spellings = append(spellings, title.String(first)+" "+rest)
	}
	for _, spelling := range spellings {
		t := rdf.String(spelling)
		if operand.IsIRI() {
			t = rdf.IRI(namespace + spelling)
		}
		id := lookUp(v.Data, t)
		pattern := graph.Quad{S: id, G: graph.UnionGraph}
		if f != nil {
			pattern = f.quad(graph.None, lookUp(v.Data, f.Predicate), id)
		}
		if id != graph.None && v.Data.Has(pattern) {
			found = append(found, t)
		}
	}
	return found
}

func (v View) hasAny(ctx context.Context, l listing) (bool, error) {
	for _, err := range l.query.rows(ctx, v, &algebra.Slice{Input: l.pattern, Limit: 1}, []algebra.Var{self}) {
		return err == nil, err
	}
	return false, nil
}

// withHint adds a hint to an answer, which is a JSON object with some member.
func withHint(answer json.RawMessage, hint string) json.RawMessage {
	return append(rdf.AppendQuoted(append(answer[:len(answer)-1], `,"hint":`...), hint), '}')
}
