package objects

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/sparql/algebra"
)

// operatorOf knows the operators by the names that other query languages give them too.
func operatorOf(name string) (operator algebra.Func, ok bool) {
	switch strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(name, "$"), "_", "")) {
	case "eq", "equals", "=", "==", "in":
		return algebra.FuncEqual, true
	case "ne", "neq", "!=", "nin", "notin":
		return algebra.FuncNotEqual, true
	case "gt", ">":
		return algebra.FuncGreater, true
	case "gte", "ge", ">=":
		return algebra.FuncGreaterOrEqual, true
	case "lt", "<":
		return algebra.FuncLess, true
	case "lte", "le", "<=":
		return algebra.FuncLessOrEqual, true
	case "exists":
		return algebra.FuncBound, true
	case "contains":
		return algebra.FuncContains, true
	case "startswith", "prefix":
		return algebra.FuncStrStarts, true
	case "endswith":
		return algebra.FuncStrEnds, true
	case "regex", "matches":
		return algebra.FuncRegex, true
	default:
		return 0, false
	}
}

func errOperator(name string) error {
	var candidates []candidate
	for known := range strings.FieldsSeq("eq ne gt gte lt lte in nin exists contains startsWith endsWith regex and or not") {
		candidates = append(candidates, candidate{name: known})
	}
	return suggest("there is no operator "+quote(name), name, candidates)
}

// operation reads one member of what a filter asks of a field. The result is a condition on the
// object, or if perValue on a value of the field.
func (p *filterParser) operation(at scope, f *Field, name string, operand json.RawMessage) (c *condition, perValue bool, err error) {
	operator, isOperator := operatorOf(name)
	keyword := strings.ToLower(strings.TrimPrefix(name, "$"))
	switch across := f != nil && !f.literal; {
	case isLogic(keyword) && (f == nil || !f.Link || kindOf(operand) != '['):
		c, err = logic(keyword, operand, func(part json.RawMessage) (*condition, error) { return p.field(at, f, part) })
		return c, false, err
	case across && (name == idField || p.view.lookUp(f.target(), name) != nil && (!isOperator || len(f.Targets) == 1)),
		across && !isOperator && (f.Link || strings.Contains(name, ".")):
		at.t, at.links = f.target(), at.links+1
		if at.links > MaxLinkDepth {
			return nil, false, errLinkDepth()
		}
		c, err = p.member(at, name, operand)
		return c, true, err
	case !isOperator:
		return nil, false, errOperator(name)
	case operator == algebra.FuncEqual, operator == algebra.FuncNotEqual, operator == algebra.FuncBound:
		c, err = p.presence(at, f, operator, operand)
		return c, false, err
	case f == nil || f.Link:
		return nil, false, invalid("%s does not apply to an ID: use eq, ne, in, nin or exists, or name a field of the linked object", name)
	}
	c, err = p.test(at, f, operator, operand)
	return c, true, err
}

// presence reads an operator that asks whether a field has certain values, or any.
func (p *filterParser) presence(at scope, f *Field, operator algebra.Func, operand json.RawMessage) (c *condition, err error) {
	wanted := operator == algebra.FuncEqual
	switch {
	case operator != algebra.FuncBound:
		c, err = p.equality(at, f, operand)
	case kindOf(operand) == 'n' || json.Unmarshal(operand, &wanted) != nil:
		return nil, invalid("exists takes true or false")
	default:
		c = some(f, combine(allOf))
	}
	if !wanted {
		c = combine(negation, c)
	}
	return c, err
}

// equality reads a value or a list of them. Null stands for having no value.
func (p *filterParser) equality(at scope, f *Field, operand json.RawMessage) (*condition, error) {
	typed := f
	if f == nil {
		typed = &Field{Name: idField, Link: true, schema: at.t.schema}
	}
	exact := &condition{kind: oneOf}
	var tests, alternatives []*condition
	for _, value := range elements(operand) {
		if p.values++; p.values > MaxValues {
			return nil, fault.New(fault.LimitExceeded, "the filter has more than %d values", MaxValues)
		}
		if kindOf(value) == 'n' {
			alternatives = []*condition{combine(negation, some(f, combine(allOf)))}
			continue
		}
		t, err := typed.operand(value)
		if err != nil {
			return nil, err
		}
		terms, test := typed.equalTo(t)
		if err := p.view.checkEquality(at.t, typed, value, t, terms, test); err != nil {
			return nil, err
		}
		exact.terms = append(exact.terms, terms...)
		if test != nil {
			tests = append(tests, test)
		}
	}
	if len(exact.terms) > 0 {
		tests = append(tests, exact)
	}
	if len(tests) > 0 {
		alternatives = append(alternatives, some(f, combine(anyOf, tests...)))
	}
	return combine(anyOf, alternatives...), nil
}

// equalTo returns the terms that equal a value, which an index finds, and a test for any others.
func (f *Field) equalTo(t rdf.Term) (terms []rdf.Term, test *condition) {
	switch kind := xsd.KindOf(t.Datatype()); {
	case t.Kind() == rdf.KindTyped && kind != xsd.None && !xsd.Valid(t):
		return []rdf.Term{t}, nil
	case kind == xsd.Boolean && (t.Value() == "true" || t.Value() == "1"):
		return []rdf.Term{rdf.Typed("true", vocab.XSDBoolean), rdf.Typed("1", vocab.XSDBoolean)}, nil
	case kind == xsd.Boolean:
		return []rdf.Term{rdf.Typed("false", vocab.XSDBoolean), rdf.Typed("0", vocab.XSDBoolean)}, nil
	case isOrdered(kind):
		return nil, f.compare(algebra.FuncEqual, t)
	case t.Kind() != rdf.KindString || len(f.Datatypes) == 1 && f.Datatypes[0] == vocab.XSDString:
		return []rdf.Term{t}, nil
	}
	// The field's values may have any language or datatype, or be nodes.
	if node, err := f.schema.Node(t.Value()); err == nil && !f.literal {
		terms = []rdf.Term{node}
	}
	return terms, f.compare(algebra.FuncEqual, t)
}

// compare returns the condition that a value of the field compares so with a literal.
func (f *Field) compare(operator algebra.Func, t rdf.Term) *condition {
	switch kind := xsd.KindOf(t.Datatype()); {
	case kind.IsMoment():
		return compareMoment(operator, t)
	case isOrdered(kind):
		return compareValue(operator, t)
	}
	asText := compareText(operator, t.Value())
	// Where the shapes leave the datatype open, a string is also the way to write a date or a date-time.
	if moment, ok := parseMoment(t.Value()); ok && t.Kind() == rdf.KindString && f.mayHoldMoments() {
		others := combine(negation, hasDatatype(vocab.XSDDate, vocab.XSDDateTime, rdf.IRI(xsd.Namespace+"dateTimeStamp")))
		return combine(anyOf, compareMoment(operator, moment), combine(allOf, asText, others))
	}
	return asText
}

func compareValue(operator algebra.Func, t rdf.Term) *condition {
	return &condition{kind: comparison, operator: operator, terms: []rdf.Term{t}}
}

func compareText(operator algebra.Func, text string) *condition {
	return &condition{kind: textTest, operator: operator, terms: []rdf.Term{rdf.String(text)}}
}

func hasDatatype(datatypes ...rdf.Term) *condition {
	return &condition{kind: ofDatatype, terms: datatypes}
}

// isOrdered reports whether values of a kind are compared by value, and not as text.
func isOrdered(kind xsd.Kind) bool { return kind.IsNumeric() || kind.IsMoment() || kind.IsDuration() }

// operand is more lenient than Term: an integer can be compared with 2.5, a date-time with a date,
// and text in any language with a string.
func (f *Field) operand(value json.RawMessage) (rdf.Term, error) {
	datatypes := slices.Clip(f.Datatypes)
	for _, datatype := range f.Datatypes {
		switch kind := xsd.KindOf(datatype); {
		case kind.IsExact():
			datatypes = append(datatypes, vocab.XSDDecimal)
		case datatype == vocab.RDFLangString, kind.IsMoment() && len(f.Datatypes) > 1:
			datatypes = append(datatypes, vocab.XSDString)
		case kind == xsd.DateTime:
			datatypes = append(datatypes, vocab.XSDDate)
		}
	}
	return f.term(value, datatypes)
}

// test reads an operator that compares each value with one operand.
func (p *filterParser) test(at scope, f *Field, operator algebra.Func, operand json.RawMessage) (*condition, error) {
	if operator.IsOperator() {
		t, err := f.operand(operand)
		if err != nil {
			return nil, err
		} else if !t.IsLiteral() {
			return nil, f.errValue(operand)
		}
		c := f.compare(operator, t)
		return c, p.view.checkDatatype(at.t, f, operand, t, c)
	}
	c := &condition{kind: textTest, operator: operator}
	var text string
	if kindOf(operand) != '"' || json.Unmarshal(operand, &text) != nil {
		return nil, invalid("a text operator on %s takes a string, not %s", f.Name, cut(string(operand), maxQuotedBytes))
	}
	if operator != algebra.FuncRegex {
		c.terms = []rdf.Term{rdf.String(lower(text))}
		return c, nil
	}
	var err error
	if c.regexp, err = xsd.CompileRegexp(text, ""); err != nil {
		return nil, invalid("the regex on %s is not valid: %w", f.Name, err)
	}
	c.terms = []rdf.Term{rdf.String(text)}
	return c, nil
}
