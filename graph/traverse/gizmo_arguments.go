package traverse

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/rdf/xsd"
)

// A compiled pattern can be a thousand times the size of its text.
const (
	maxPatternBytes = 1 << 10
	maxPatterns     = 32
)

func (v value) isNull() bool {
	return v.text == nil && v.term.IsZero() && v.array == nil && v.chain == nil && v.test == nil && v.output == nil
}

// arguments checks the number of arguments, and returns most of them, the missing ones as null.
func (p *gizmoParser) arguments(c call, least, most int) []value {
	if n := len(c.arguments); n < least || n > most {
		p.refuse(c.at, "the call has %d arguments, and takes at least %d and at most %d", n, least, most)
	}
	arguments := slices.Repeat([]value{{at: c.at}}, most)
	copy(arguments, c.arguments)
	return arguments
}

func (p *gizmoParser) stringValue(v value) string {
	if v.text == nil || p.err != nil {
		p.refuse(v.at, "a string is needed here")
		return ""
	}
	p.countExpansion(v.at, len(*v.text))
	return *v.text
}

func (p *gizmoParser) term(v value) rdf.Term {
	if v.text != nil {
		return p.parseTerm(v.at, p.stringValue(v))
	}
	if v.term.IsZero() {
		p.refuse(v.at, `a node such as "<https://example.org/a>" is needed here`)
	}
	return v.term
}

// terms returns nil for no arguments, which stands for any node.
func (p *gizmoParser) terms(values []value) []rdf.Term {
	if len(values) == 0 {
		return nil
	}
	terms := []rdf.Term{}
	for _, v := range p.flatten(values) {
		terms = append(terms, p.term(v))
	}
	return terms
}

func (p *gizmoParser) tags(values ...value) []string {
	var names []string
	for _, v := range p.flatten(values) {
		if v.isNull() {
			continue
		}
		if names = append(names, p.stringValue(v)); names[len(names)-1] == "id" {
			p.refuse(v.at, `"id" is the node's own key and cannot be a tag`)
		}
	}
	return names
}

// resources reads predicates or labels. A string there is a mistake, since it could match nothing.
func (p *gizmoParser) resources(v value) nodeSet {
	if v.isNull() || v.chain != nil {
		return nodeSet{chain: v.chain}
	}
	terms := p.terms([]value{v})
	if slices.ContainsFunc(terms, rdf.Term.IsLiteral) {
		p.refuse(v.at, `an IRI is needed here: write "<https://example.org/p>" or iri("ex:p")`)
	}
	return nodeSet{terms: terms}
}

func (p *gizmoParser) path(v value) chain {
	if v.chain == nil {
		p.refuse(v.at, "a chain that begins with g.V() or g.M() is needed here")
		return chain{}
	}
	return *v.chain
}

// count returns noLimit for null and for a negative number.
func (p *gizmoParser) count(v value) int {
	n, err := strconv.Atoi(v.term.Value())
	if v.isNull() || n < 0 {
		return noLimit
	}
	if err != nil || v.term.Datatype() != vocab.XSDInteger {
		p.refuse(v.at, "a whole number is needed here")
	}
	return n
}

func (p *gizmoParser) condition(values []value) condition {
	var c condition
	var nodes []value
	for _, v := range values {
		if v.test != nil || len(v.array) > 0 && v.array[0].test != nil {
			c.tests = append(c.tests, p.tests(v)...)
		} else {
			nodes = append(nodes, v)
		}
	}
	c.terms = p.terms(nodes)
	return c
}

func (p *gizmoParser) tests(values ...value) []func(rdf.Term) bool {
	var tests []func(rdf.Term) bool
	for _, v := range p.flatten(values) {
		tests = append(tests, v.test)
		if v.test == nil {
			p.refuse(v.at, "lt, lte, gt, gte, regex or like is needed here")
		}
	}
	return tests
}

// function makes a term or a test.
func (p *gizmoParser) function(c call) value {
	switch c.name {
	case "lt":
		return p.comparison(c, xsd.Less)
	case "lte":
		return p.comparison(c, xsd.Less, xsd.Equal)
	case "gt":
		return p.comparison(c, xsd.Greater)
	case "gte":
		return p.comparison(c, xsd.Greater, xsd.Equal)
	case "regex":
		arguments := p.arguments(c, 1, 2)
		return p.pattern(c, p.stringValue(arguments[0]), arguments[1].term.Value() == "true")
	case "like":
		wildcards := strings.NewReplacer("%", ".*", `\?`, ".")
		return p.pattern(c, "(?s)^"+wildcards.Replace(regexp.QuoteMeta(p.stringValue(p.arguments(c, 1, 1)[0])))+"$", true)
	default:
		return value{term: p.constructed(c)}
	}
}

func (p *gizmoParser) constructed(c call) rdf.Term {
	switch c.name {
	case "iri":
		return p.resolveName(c.at, p.stringValue(p.arguments(c, 1, 1)[0]))
	case "bnode":
		return rdf.Blank(p.stringValue(p.arguments(c, 1, 1)[0]))
	case "str":
		return rdf.String(p.stringValue(p.arguments(c, 1, 1)[0]))
	case "raw":
		return p.term(p.arguments(c, 1, 1)[0])
	case "lang":
		arguments := p.arguments(c, 2, 2)
		language, direction, _ := strings.Cut(p.stringValue(arguments[1]), "--")
		return rdf.LangString(p.stringValue(arguments[0]), language, rdf.Direction(direction))
	case "typed":
		arguments := p.arguments(c, 2, 2)
		datatype := arguments[1].term
		if !datatype.IsIRI() {
			datatype = p.datatype(arguments[1].at, p.stringValue(arguments[1]))
		}
		return rdf.Typed(p.stringValue(arguments[0]), datatype)
	default:
		p.refuse(c.at, "unknown function; "+notAChain)
		return rdf.Term{}
	}
}

// comparison compares literals by value, as SPARQL does, and IRIs or blank nodes by their text.
func (p *gizmoParser) comparison(c call, accepted ...xsd.Order) value {
	bound := p.term(p.arguments(c, 1, 1)[0])
	byText := bound.IsResource()
	valueOf := func(term rdf.Term) xsd.Value {
		if byText {
			term = rdf.String(term.Value())
		}
		return xsd.Parse(term)
	}
	boundValue := valueOf(bound)
	return value{test: func(term rdf.Term) bool {
		return (!byText || term.Kind() == bound.Kind()) && slices.Contains(accepted, xsd.Compare(valueOf(term), boundValue))
	}}
}

func (p *gizmoParser) pattern(c call, expression string, alsoResources bool) value {
	if len(expression) > maxPatternBytes {
		p.overLimit(c.at, "the pattern is longer than 1 KiB")
	}
	if p.patterns++; p.patterns > maxPatterns {
		p.overLimit(c.at, "the script has more than 32 patterns")
	}
	if p.err != nil {
		return value{}
	}
	pattern, err := regexp.Compile(expression)
	if err != nil {
		p.refuse(c.at, "invalid regular expression (%s)", rdf.Excerpt(strings.TrimPrefix(err.Error(), "error parsing regexp: ")))
	}
	return value{test: func(term rdf.Term) bool {
		return (term.IsLiteral() || alsoResources && term.IsResource()) && pattern.MatchString(term.Value())
	}}
}
