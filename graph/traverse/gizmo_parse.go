package traverse

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

var (
	gizmoSpace = regexp.MustCompile(`^(\s+|//.*|/\*(?s:.*?)\*/)*`)
	identifier = regexp.MustCompile(`^[A-Za-z_$][\w$]*`)
	assignment = regexp.MustCompile(`^((var|let|const)\s+)?([A-Za-z_$][\w$]*)\s*=`)
	javaScript = []string{"function", "for", "while", "do", "if", "return", "new", "try", "switch"}
)

const (
	notAChain   = "only Gizmo chains and variables are supported, not JavaScript"
	maxElements = 100_000 // in all of a script's arguments, with its variables written out
)

// A value is what a Gizmo expression denotes. At most one field but at is set; with none it is null.
type value struct {
	at     int // where it was written
	text   *string
	term   rdf.Term
	array  []value // flat
	chain  *chain
	test   func(rdf.Term) bool
	output *output
}

// A gizmoParser builds chains as it reads, and runs nothing.
type gizmoParser struct {
	*scanner
	variables map[string]value
	outputs   []output
	elements  int
	patterns  int
}

func parseGizmo(script string, options Options) ([]output, error) {
	p := &gizmoParser{scanner: newScanner(script, gizmoSpace, options), variables: map[string]value{}}
	for !p.done() {
		if !p.accept(";") {
			p.statement()
		}
	}
	if len(p.outputs) == 0 {
		p.unexpected("a chain that ends in a call such as .all()")
	}
	if p.err != nil {
		return nil, p.err.Fault()
	}
	return p.outputs, nil
}

func (p *gizmoParser) statement() {
	if match := assignment.FindStringSubmatch(p.rest()); match != nil {
		p.advance(len(match[0]))
		p.variables[match[3]] = p.expression()
		return
	}
	switch v := p.expression(); {
	case v.output != nil:
		p.outputs = append(p.outputs, *v.output)
	case v.chain != nil:
		p.unexpected("a call that ends the chain, such as .all()")
	case !v.isNull(): // such as the rest of count()-1 or toArray()[0]
		p.refuse(v.at, notAChain)
	}
}

func (p *gizmoParser) expression() value {
	at := p.pos
	v := p.primary()
	for p.accept(".") {
		if v.chain == nil {
			p.refuse(p.pos, notAChain)
			break
		}
		if v = p.method(*v.chain, p.call()); v.chain != nil && v.chain.size > maxSteps {
			p.overLimit(at, fmt.Sprintf("the chain has more than %d steps", maxSteps))
		}
	}
	v.at = at
	return v
}

func (p *gizmoParser) primary() value {
	if text, ok := p.quoted(); ok {
		return value{text: &text}
	}
	if number := p.match(numberPattern); number != "" {
		return value{term: numberTerm(number)}
	}
	if p.at("[") {
		return value{array: p.flatten(p.list("[", "]"))}
	}
	name := identifier.FindString(p.rest())
	if v, defined := p.variables[name]; defined {
		p.advance(len(name))
		return v
	}
	switch {
	case name == "" || slices.Contains(javaScript, name):
		p.refuse(p.pos, notAChain)
	case name == "null" || name == "undefined":
		p.advance(len(name))
	case name == "true" || name == "false":
		return value{term: rdf.Typed(p.advance(len(name)), vocab.XSDBoolean)}
	case name == "g" || name == "graph":
		p.advance(len(name))
		p.expect(".")
		return p.graphMethod(p.call())
	default:
		return p.function(p.call())
	}
	return value{}
}

func (p *gizmoParser) list(opening, closing string) []value {
	var values []value
	p.within(opening, closing, func() {
		values = append(values, p.expression())
		if !p.at(closing) && !p.accept(",") {
			p.unexpected("',' or '" + closing + "'")
		}
	})
	return values
}

// flatten never returns nil, so that an empty array stays apart from null.
func (p *gizmoParser) flatten(values []value) []value {
	flat := []value{}
	for _, v := range values {
		if p.elements += max(len(v.array), 1); p.elements > maxElements {
			p.overLimit(v.at, fmt.Sprintf("the script has more than %d values", maxElements))
			break
		}
		if v.array == nil {
			flat = append(flat, v)
		}
		flat = append(flat, v.array...)
	}
	return flat
}

// A call is a name with arguments. Cayley takes names with either a capital or a small letter.
type call struct {
	at        int
	name      string // in lower case
	arguments []value
}

func (p *gizmoParser) call() call {
	c := call{at: p.pos}
	c.name = strings.ToLower(p.match(identifier))
	switch {
	case c.name == "":
		p.unexpected("the name of a step")
	case c.name == "foreach" || c.name == "map":
		p.refuse(c.at, "callbacks are JavaScript, which is not supported; end the chain with .all()")
	case !p.at("("):
		p.refuse(c.at, "this is neither a variable nor a call")
	}
	c.arguments = p.list("(", ")")
	return c
}

func (p *gizmoParser) graphMethod(c call) value {
	switch c.name {
	case "v", "vertex":
		return value{chain: &chain{start: p.terms(c.arguments)}}
	case "m", "morphism":
		p.arguments(c, 0, 0)
		return value{chain: new(chain)}
	case "iri", "uri":
		c.name = "iri"
		return p.function(c)
	case "addnamespace":
		arguments := p.arguments(c, 2, 2)
		p.prefixes.Set(strings.TrimSuffix(p.stringValue(arguments[0]), ":"), p.stringValue(arguments[1]))
	case "adddefaultnamespaces", "loadnamespaces": // they are always known
		p.arguments(c, 0, 0)
	case "emit":
		if emitted := p.arguments(c, 1, 1)[0]; emitted.output != nil {
			return emitted
		}
		p.refuse(c.at, "emit takes only a chain that ends in a call such as .count()")
	default:
		p.refuse(c.at, "g has no such method")
	}
	return value{}
}
