package objects

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/sparql/algebra"
)

// maxListedChoices bounds the values that an error lists.
const maxListedChoices = 100

// checkEquality refuses an operand that the shapes rule out for a field of a type, as the empty answer
// would be taken for a fact. The operand is given as JSON, as a term, and as what equals it.
//
// Data that was admitted against the shapes must stay findable, so an operand passes if an object in
// the view has it. A view without data passes every operand.
func (v View) checkEquality(t *Type, f *Field, text json.RawMessage, operand rdf.Term, terms []rdf.Term, test *condition) error {
	if v.Data == nil || len(f.Choices) == 0 && f.isComparable(operand) || f.hasChoice(operand) {
		return nil
	}
	equal := &condition{kind: oneOf, terms: terms}
	if test != nil {
		equal = combine(anyOf, equal, test)
	}
	switch {
	case v.holds(t, f, equal):
		return nil
	case len(f.Choices) == 0:
		return f.errValue(text)
	case f.someChoiceMeets(equal):
		return nil
	default:
		return f.errChoice(text)
	}
}

// checkDatatype is checkEquality for an operand that values are ordered against.
func (v View) checkDatatype(t *Type, f *Field, text json.RawMessage, operand rdf.Term, test *condition) error {
	if v.Data == nil || f.isComparable(operand) || v.holds(t, f, test) {
		return nil
	}
	return f.errValue(text)
}

// isComparable reports whether an operand can be compared with a value that has a datatype of the field.
func (f *Field) isComparable(operand rdf.Term) bool {
	kind := xsd.KindOf(operand.Datatype())
	if operand.Kind() == rdf.KindTyped && kind != xsd.None && !xsd.Valid(operand) {
		return false
	}
	return len(f.Datatypes) == 0 || slices.ContainsFunc(f.Datatypes, func(datatype rdf.Term) bool {
		declared := xsd.KindOf(datatype)
		switch {
		case datatype == operand.Datatype():
			return true
		case operand.Kind() == rdf.KindString:
			_, isMoment := parseMoment(operand.Value())
			return datatype == vocab.RDFLangString || xsd.Valid(rdf.Typed(operand.Value(), datatype)) || isMoment && hasDay(declared)
		default:
			return isOrdered(kind) && kind == declared || kind.IsNumeric() && declared.IsNumeric() ||
				kind.IsDuration() && declared.IsDuration() || hasDay(kind) && hasDay(declared)
		}
	})
}

// hasChoice is the short way to what someChoiceMeets says of most operands.
func (f *Field) hasChoice(operand rdf.Term) bool {
	return slices.ContainsFunc(f.Choices, func(choice rdf.Term) bool {
		return choice == operand || satisfies(xsd.Compare(xsd.Parse(choice), xsd.Parse(operand)), algebra.FuncEqual) && operand.Kind() == rdf.KindTyped
	})
}

func (f *Field) someChoiceMeets(test *condition) bool {
	quads := make([]rdf.Quad, len(f.Choices))
	for i, choice := range f.Choices {
		quads[i] = rdf.Quad{S: f.Predicate, P: f.Predicate, O: choice}
	}
	choices := graph.FromQuads(quads)
	matcher := (&Filter{test}).Matcher(choices)
	return slices.ContainsFunc(f.Choices, func(choice rdf.Term) bool { return matcher.Matches(lookUp(choices, choice)) })
}

// holds reports whether some object of a type has a value of the field that passes a test.
func (v View) holds(t *Type, f *Field, test *condition) bool {
	predicate := lookUp(v.Data, f.Predicate)
	if predicate == graph.None {
		return false
	}
	passes, isMember := (&Filter{test}).Matcher(v.Data), (&Filter{t.membership()}).Matcher(v.Data)
	values := []graph.ID{graph.None}
	if test.kind == oneOf {
		values = passes.ids
	}
	for _, value := range values {
		for q := range v.Data.Match(f.quad(graph.None, predicate, value)) {
			if passes.Matches(f.valueOf(q)) && (t == t.schema.anyType || isMember.Matches(f.ownerOf(q))) {
				return true
			}
		}
	}
	return false
}

func (f *Field) errChoice(text json.RawMessage) error {
	var values []json.RawMessage
	var listed []string
	for _, choice := range f.Choices[:min(len(f.Choices), maxListedChoices)] {
		value := f.schema.AppendValue(nil, choice)
		values, listed = append(values, value), append(listed, cut(string(value), maxQuotedBytes))
	}
	if more := len(f.Choices) - len(listed); more > 0 {
		listed = append(listed, fmt.Sprintf("and %d more", more))
	}
	failure := fault.New(fault.InvalidArguments, "%s is not a value of %s; choose from %s",
		cut(string(text), maxQuotedBytes), f.Name, strings.Join(listed, ", "))
	failure.Details, _ = json.Marshal(map[string][]json.RawMessage{"values": values}) // AppendValue writes JSON
	return failure
}
