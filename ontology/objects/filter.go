package objects

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/sparql/algebra"
)

// The limits of a filter.
const (
	MaxFilterBytes = 256 << 10
	MaxFilterDepth = 16
	// MaxConditions bounds the fields and operators that a filter names, and MaxValues their operands.
	MaxConditions = 200
	MaxValues     = 1000
	MaxLinkDepth  = 4
)

// A Filter is a condition on the objects of a type. It is immutable.
type Filter struct{ root *condition }

type conditionKind uint8

const (
	allOf conditionKind = iota // of parts
	anyOf
	negation   // of parts[0]
	someValue  // of field meets parts[0]
	oneOf      // is one of terms
	comparison // of the value with terms[0]
	textTest   // of the lexical form with terms[0]
	ofDatatype // is a literal with one of terms as its datatype
)

// A condition is true or false of a term: an object, or inside someValue one of its values. A
// comparison or textTest can fail to apply, so no negation is directly above one.
type condition struct {
	kind     conditionKind
	parts    []*condition
	field    *Field
	operator algebra.Func
	terms    []rdf.Term
	regexp   *xsd.Regexp
	// moment, unless nil, is the comparison that the parts spell out.
	moment *momentComparison
}

func combine(kind conditionKind, parts ...*condition) *condition {
	if len(parts) == 1 && kind != negation {
		return parts[0]
	}
	return &condition{kind: kind, parts: parts}
}

func (c *condition) hasRegexp() bool {
	return c.regexp != nil || slices.ContainsFunc(c.parts, (*condition).hasRegexp)
}

// some applies a condition to the values of a field. Without a field, it is for the object itself.
func some(f *Field, c *condition) *condition {
	if f == nil {
		return c
	}
	return &condition{kind: someValue, field: f, parts: []*condition{c}}
}

// ParseFilter reads a filter in the language of [wire.FilterHelp]. None, null and {} match every object.
// It knows no reader and no data, so it takes every field, and a value outside an enumeration.
func (t *Type) ParseFilter(text json.RawMessage) (*Filter, error) { return View{}.parseFilter(t, text) }

// parseFilter refuses the fields that the view hides, and the values that a field cannot have.
func (v View) parseFilter(t *Type, text json.RawMessage) (*Filter, error) {
	if len(text) > MaxFilterBytes {
		return nil, fault.New(fault.LimitExceeded, "the filter is larger than %d KiB", MaxFilterBytes>>10)
	}
	if kindOf(text) == 'n' && (len(text) == 0 || json.Valid(text)) {
		return &Filter{combine(allOf)}, nil
	}
	root, err := (&filterParser{view: v}).filter(scope{t: t}, text)
	if err != nil {
		return nil, err
	}
	return &Filter{root}, nil
}

// Or returns the filter that an object meets if it meets either.
func (f *Filter) Or(other *Filter) *Filter {
	parts := []*condition{f.root}
	if f.root.kind == anyOf {
		parts = slices.Clip(f.root.parts)
	}
	return &Filter{combine(anyOf, append(parts, other.root)...)}
}

type filterParser struct {
	view               View
	conditions, values int
}

// A scope is a place in a filter.
type scope struct {
	t            *Type
	depth, links int
}

// members returns the members of a JSON object and their names in order, and counts them.
func (p *filterParser) members(at *scope, text json.RawMessage) (members map[string]json.RawMessage, names []string, err error) {
	if kindOf(text) != '{' {
		return nil, nil, invalid(`a filter is a JSON object such as {"region": "KR"}, not %s`, cut(string(text), maxQuotedBytes))
	}
	if members, err = decodeMembers(text); err != nil {
		return nil, nil, invalid("the filter is not valid JSON: %w", err)
	}
	if at.depth++; at.depth > MaxFilterDepth {
		return nil, nil, fault.New(fault.LimitExceeded, "the filter is nested more than %d deep", MaxFilterDepth)
	}
	if p.conditions += max(1, len(members)); p.conditions > MaxConditions {
		return nil, nil, fault.New(fault.LimitExceeded, "the filter has more than %d conditions", MaxConditions)
	}
	return members, slices.Sorted(maps.Keys(members)), nil
}

// decodeMembers refuses a repeated name, of which json.Unmarshal would drop a condition unseen.
func decodeMembers(text json.RawMessage) (members map[string]json.RawMessage, err error) {
	if !json.Valid(text) {
		return nil, json.Unmarshal(text, new(json.RawMessage))
	}
	err = jsonv2.Unmarshal(text, &members, jsontext.AllowInvalidUTF8(true))
	if repeated, ok := errors.AsType[*jsontext.SyntacticError](err); ok { // Valid JSON can have no other fault.
		return nil, fmt.Errorf(`%s is given twice; put both in an "and"`, quote(repeated.JSONPointer.LastToken()))
	}
	return members, err
}

func (p *filterParser) filter(at scope, text json.RawMessage) (*condition, error) {
	members, names, err := p.members(&at, text)
	if err != nil {
		return nil, err
	}
	parts := make([]*condition, len(names))
	for i, name := range names {
		if parts[i], err = p.member(at, name, members[name]); err != nil {
			return nil, err
		}
	}
	return combine(allOf, parts...), nil
}

func (p *filterParser) member(at scope, name string, value json.RawMessage) (*condition, error) {
	if name == idField {
		return p.field(at, nil, value)
	}
	if keyword := strings.ToLower(strings.TrimPrefix(name, "$")); isLogic(keyword) && (keyword == name || p.view.lookUp(at.t, name) == nil) {
		return logic(keyword, value, func(part json.RawMessage) (*condition, error) { return p.filter(at, part) })
	}
	path, err := p.view.path(at.t, strings.TrimSuffix(name, "."+idField))
	if err != nil {
		return nil, err
	}
	last := len(path) - 1
	if at.links += last; at.links > MaxLinkDepth {
		return nil, errLinkDepth()
	}
	if last > 0 {
		at.t = path[last-1].target()
	}
	c, err := p.field(at, path[last], value)
	for _, link := range slices.Backward(path[:last]) {
		c = some(link, c)
	}
	return c, err
}

func isLogic(keyword string) bool { return keyword == "and" || keyword == "or" || keyword == "not" }

// logic reads the operand of and, or or not: a list, or one part alone. With a list, not means none.
func logic(keyword string, value json.RawMessage, parse func(json.RawMessage) (*condition, error)) (*condition, error) {
	var parts []*condition
	for _, text := range elements(value) {
		part, err := parse(text)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	switch keyword {
	case "and":
		return combine(allOf, parts...), nil
	case "or":
		return combine(anyOf, parts...), nil
	default:
		return combine(negation, combine(anyOf, parts...)), nil
	}
}

// elements returns the elements of a JSON array. Any other value is a list of one.
func elements(value json.RawMessage) (list []json.RawMessage) {
	if kindOf(value) == '[' && json.Unmarshal(value, &list) == nil {
		return list
	}
	return []json.RawMessage{value}
}

// field reads what a filter asks of one field, or with nil of the ID.
func (p *filterParser) field(at scope, f *Field, value json.RawMessage) (*condition, error) {
	if kindOf(value) != '{' {
		return p.equality(at, f, value)
	}
	members, names, err := p.members(&at, value)
	if err != nil {
		return nil, err
	}
	if f != nil && (f.Link && members["type"] != nil && members[idField] != nil && len(names) == 2 || !f.Link && members["value"] != nil) {
		return p.equality(at, f, value) // as an answer writes it
	}
	// The parts of ofValue must hold of one and the same value.
	var ofObject, ofValue []*condition
	for _, name := range names {
		c, perValue, err := p.operation(at, f, name, members[name])
		if err != nil {
			return nil, err
		}
		if perValue {
			ofValue = append(ofValue, c)
		} else {
			ofObject = append(ofObject, c)
		}
	}
	if len(ofValue) > 0 || len(ofObject) == 0 {
		ofObject = append(ofObject, some(f, combine(allOf, ofValue...)))
	}
	return combine(allOf, ofObject...), nil
}
