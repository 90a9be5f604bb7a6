package traverse

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/cayleygraph/quad"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

var (
	graphqlSpace = regexp.MustCompile(`^([\s,]+|#.*)*`)
	bracketedIRI = regexp.MustCompile(`^<[^<>\s]*>`)
	bareName     = regexp.MustCompile(`^[\pL\pN_:][^\s,{}()\[\]<>@"'$!~]*`)
)

// A field selects the nodes that an edge leads to, or at the top level any nodes.
type field struct {
	key         string
	isID        bool // it selects the node itself
	edge        edge
	ids         []rdf.Term // nil: any
	constraints []constraint
	skip, limit int

	optional, unnest bool
	everything       bool // {*}
	fields           []*field
}

// A constraint asks for an edge to one of some nodes, or to any if they are nil.
type constraint struct {
	edge    edge
	targets []rdf.Term
}

func (f *field) isLeaf() bool { return f.fields == nil && !f.everything }

type graphqlParser struct {
	*scanner
	edges int
}

func parseGraphQL(query string, options Options) (*field, error) {
	p := &graphqlParser{scanner: newScanner(query, graphqlSpace, options)}
	if p.at("mutation") || p.at("subscription") || p.at("fragment") {
		p.refuse(p.pos, "only queries are supported, without fragments")
	}
	if p.accept("query") {
		p.match(identifier)
	}
	if p.at("(") {
		p.refuse(p.pos, "variables are not supported")
	}
	root := new(field)
	p.selection(root, nil, true)
	if !p.done() {
		p.unexpected("the end of the query")
	}
	if p.err != nil {
		return nil, p.err.Fault()
	}
	return root, nil
}

func (p *graphqlParser) selection(parent *field, labels []quad.Value, top bool) {
	keys, start := map[string]bool{}, p.pos
	p.within("{", "}", func() {
		if !top && p.accept("*") {
			parent.everything = true
			return
		}
		at := p.pos
		f := p.field(labels, top)
		if keys[f.key] {
			p.refuse(at, "the field is selected twice; give one an alias")
		}
		keys[f.key], parent.fields = true, append(parent.fields, f)
	})
	if parent.everything == (parent.fields != nil) {
		p.refuse(start, "a selection holds either fields or a lone *")
	}
}

// beforeSeparator cuts text at the colon that ends an alias or an argument's name. A colon belongs
// to a name only after a known prefix, or in an IRI with "//".
func (p *graphqlParser) beforeSeparator(text string) string {
	prefix, rest, _ := strings.Cut(text, ":")
	if strings.HasPrefix(rest, "//") {
		return strings.TrimSuffix(text, ":")
	}
	local, _, _ := strings.Cut(rest, ":")
	if _, known := p.prefixes.Namespace(prefix); local != "" && (known || prefix == "_") {
		return prefix + ":" + local
	}
	return prefix
}

// name takes a name as written.
func (p *graphqlParser) name() string {
	if p.at("...") || p.at("$") || p.at("__") {
		p.refuse(p.pos, "fragments, variables and introspection are not supported")
	}
	tilde := ""
	if p.accept("~") {
		tilde = "~"
	}
	if iri := p.match(bracketedIRI); iri != "" {
		return tilde + iri
	}
	name := p.beforeSeparator(bareName.FindString(p.rest()))
	if name == "" {
		p.unexpected("a name")
	}
	return tilde + p.advance(len(name))
}

func (p *graphqlParser) resource(at int, name string) rdf.Term {
	if looksLikeTerm(name) {
		return p.parseTerm(at, name)
	}
	return p.resolveName(at, name)
}

func (p *graphqlParser) edge(at int, name string) edge {
	if p.edges++; p.edges > maxSteps {
		p.overLimit(at, fmt.Sprintf("the query has more than %d fields and arguments", maxSteps))
	}
	name, reverse := strings.CutPrefix(name, "~")
	return edge{predicates: valuesOf([]rdf.Term{p.resource(at, name)}), reverse: reverse}
}

func (p *graphqlParser) field(labels []quad.Value, top bool) *field {
	at := p.pos
	name := p.name()
	f := &field{key: name, limit: noLimit}
	if p.accept(":") {
		at = p.pos
		name = p.name()
	}
	if f.isID = name == "id" && !top; !f.isID && !top {
		f.edge = p.edge(at, name)
	}
	f.edge.labels = labels
	if f.isID {
		return f
	}
	if p.at("(") {
		p.arguments(f, false)
	}
	for p.accept("@") {
		p.directive(f)
	}
	for i := range f.constraints {
		f.constraints[i].edge.labels = f.edge.labels
	}
	if p.at("{") {
		p.selection(f, f.edge.labels, false)
	} else if f.unnest {
		p.unexpected("a selection after @unnest")
	}
	return f
}

func (p *graphqlParser) arguments(f *field, reverse bool) {
	p.within("(", ")", func() {
		at := p.pos
		name := p.name()
		p.expect(":")
		switch name {
		case "id":
			f.ids = p.values()
		case "first":
			f.limit = p.count()
		case "offset":
			f.skip = p.count()
		default:
			e := p.edge(at, name)
			e.reverse = e.reverse != reverse
			f.constraints = append(f.constraints, constraint{e, p.targets()})
		}
	})
}

// targets reads [] as any node, as Cayley does.
func (p *graphqlParser) targets() []rdf.Term {
	if targets := p.values(); len(targets) > 0 {
		return targets
	}
	return nil
}

func (p *graphqlParser) directive(f *field) {
	switch at := p.pos; p.match(identifier) {
	case "opt", "optional":
		f.optional = true
	case "unnest":
		f.unnest = true
	case "rev", "reverse":
		if p.at("(") {
			p.arguments(f, true)
		} else {
			f.edge = f.edge.reversed()
		}
	case "label":
		f.edge.labels = nil
		if p.accept("(") {
			p.expect("v")
			p.expect(":")
			f.edge.labels = valuesOf(p.values())
			p.expect(")")
		}
	default:
		p.refuse(at, "the directives are @opt, @rev, @label and @unnest")
	}
}

func (p *graphqlParser) count() int {
	at := p.pos
	n, err := strconv.Atoi(p.match(numberPattern))
	if err != nil || n < 0 {
		p.refuse(at, "a whole number that is not negative is needed here")
	}
	return n
}

func (p *graphqlParser) values() []rdf.Term {
	if !p.at("[") {
		return []rdf.Term{p.value()}
	}
	terms := []rdf.Term{}
	p.within("[", "]", func() { terms = append(terms, p.value()) })
	return terms
}

func (p *graphqlParser) value() rdf.Term {
	at := p.pos
	if text, ok := p.quoted(); ok {
		return p.parseTerm(at, text)
	}
	if number := p.match(numberPattern); number != "" {
		return numberTerm(number)
	}
	name := p.name()
	if name == "true" || name == "false" {
		return rdf.Typed(name, vocab.XSDBoolean)
	}
	return p.resource(at, name)
}
