package objects

import (
	"encoding/base64"
	"encoding/json"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/expr"
)

// DefaultLimit and MaxLimit are numbers of objects or groups in one answer.
const (
	DefaultLimit = 20
	MaxLimit     = 1000
)

const (
	maxOrderKeys = 4
	// maxSortedText is how much of a text decides its order, which keeps cursors short.
	maxSortedText = 256
)

// An ordering is total: objects whose keys tie are in the order of their IRIs.
type ordering struct {
	paths      [][]*Field
	descending []bool // for each path, then for the IRI
}

// direction reads "total", "-total" or "total desc".
func direction(key string) (name string, descending bool) {
	key = strings.TrimSpace(key)
	if at := strings.LastIndexAny(key, " :"); at >= 0 {
		if word := strings.ToLower(key[at+1:]); word == "asc" || word == "desc" {
			return strings.TrimSpace(key[:at]), word == "desc"
		}
	}
	return strings.CutPrefix(key, "-")
}

func (v View) ordering(t *Type, keys Names) (o ordering, err error) {
	if len(keys) > maxOrderKeys {
		return o, fault.New(fault.LimitExceeded, "order_by takes at most %d fields", maxOrderKeys)
	}
	for _, key := range keys {
		name, descending := direction(key)
		o.descending = append(o.descending, descending)
		if name == idField {
			return o, nil
		}
		path, err := v.path(t, name)
		if err != nil {
			return o, err
		}
		o.paths = append(o.paths, path)
	}
	o.descending = append(o.descending, false)
	return o, nil
}

func (o *ordering) crossesLinks() bool {
	return slices.ContainsFunc(o.paths, func(path []*Field) bool { return len(path) > 1 })
}

// A position is a place in an ordering: the values of its paths, then the object.
type position struct {
	terms []rdf.Term
	keys  []expr.SortKey
	text  []byte // holds the terms of a position that is kept
}

func (p *position) object() rdf.Term { return p.terms[len(p.terms)-1] }

func (p *position) borrow(row []rdf.Term) {
	p.terms, p.keys = p.terms[:0], p.keys[:0]
	for _, t := range row {
		if len(t.Key()) > maxSortedText && t.IsLiteral() {
			t = sortedPart(t)
		}
		p.terms, p.keys = append(p.terms, t), append(p.keys, expr.SortKeyOf(t))
	}
}

// sortedPart returns as much of a literal as decides its order. Two literals may come to tie but never
// change places, since a query picks an object's first value before it is cut, and an ordered scan after.
// That is why the last character is kept whole, and a text of just that length loses its language too.
func sortedPart(literal rdf.Term) rdf.Term {
	text, end := literal.Value(), maxSortedText
	if len(text) < end {
		return literal
	}
	for end < len(text) && !utf8.RuneStart(text[end]) {
		end++
	}
	if literal.Kind() != rdf.KindTyped {
		return rdf.String(text[:end])
	}
	if kind := xsd.KindOf(literal.Datatype()); isOrdered(kind) || kind == xsd.Boolean {
		return literal
	}
	return rdf.Typed(text[:end], literal.Datatype())
}

func (p *position) keep(row []rdf.Term) {
	p.text, p.terms = p.text[:0], p.terms[:0]
	for _, t := range row {
		start := len(p.text)
		p.text = append(p.text, t.Key()...)
		p.terms = append(p.terms, rdf.Borrow(p.text[start:]))
	}
	p.borrow(p.terms)
}

func (o *ordering) compare(a, b *position) int { return compareKeys(a, b, o.descending) }

// compareKeys compares one leading key for each direction. Missing values come last in either.
func compareKeys(a, b *position, directions []bool) int {
	for i, descending := range directions {
		if order := compareBools(a.terms[i].IsZero(), b.terms[i].IsZero()); order != 0 {
			return order
		}
		if order := a.keys[i].Compare(&b.keys[i]); order != 0 && descending {
			return -order
		} else if order != 0 {
			return order
		}
	}
	return 0
}

// rows adds the keys to a pattern that binds self. Of several values, the one that sorts first counts.
func (o *ordering) rows(q *query, p algebra.Pattern) (algebra.Pattern, []algebra.Var) {
	grouped := &algebra.Group{Input: p, Keys: []algebra.Var{self}}
	var columns []algebra.Var
	for i, path := range o.paths {
		values, value := q.follow(path)
		key := algebra.Aggregate{Var: q.newVar(), Func: algebra.Min, Expr: value}
		if o.descending[i] {
			key.Func = algebra.Max
		}
		grouped.Input = &algebra.LeftJoin{Left: grouped.Input, Right: values}
		grouped.Aggregates, columns = append(grouped.Aggregates, key), append(columns, key.Var)
	}
	return grouped, append(columns, self)
}

// fingerprint tells a cursor of another ordering from one of this.
func (o *ordering) fingerprint() string {
	var text []byte
	for _, path := range o.paths {
		for _, f := range path {
			text = strconv.AppendBool(append(text, f.Predicate.Key()...), f.Inverse)
		}
	}
	for _, descending := range o.descending {
		text = strconv.AppendBool(text, descending)
	}
	return strconv.FormatUint(uint64(crc32.ChecksumIEEE(text)), 36)
}

// cursor encodes a position by its terms, so it holds under writes and on every replica.
func (o *ordering) cursor(p *position) string {
	parts := []string{o.fingerprint()}
	for _, t := range p.terms {
		if t.IsResource() {
			parts = append(parts, t.Key())
		} else {
			parts = append(parts, t.String())
		}
	}
	text, _ := json.Marshal(parts) // strings always encode
	return base64.RawURLEncoding.EncodeToString(text)
}

// resume returns the position of a cursor, or nil without one.
func (o *ordering) resume(cursor string) (after *position, err error) {
	if cursor == "" {
		return after, nil
	}
	refusal := invalid("the cursor is not a next_cursor that was given for this order_by")
	var parts []string
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || json.Unmarshal(text, &parts) != nil || len(parts) != 1+len(o.descending) || parts[0] != o.fingerprint() {
		return nil, refusal
	}
	terms := make([]rdf.Term, len(o.descending))
	for i, part := range parts[1:] {
		if terms[i] = rdf.FromKey(part); part != "" && !terms[i].IsIRI() && !terms[i].IsBlank() {
			if terms[i], err = rdfio.ParseTerm(part); err != nil {
				return nil, refusal
			}
		}
	}
	after = &position{}
	after.borrow(terms)
	return after, nil
}
