package mapping

import (
	"fmt"
	"slices"
	"strings"

	"github.com/onticdb/ontic/rdf"
)

// A statement is a property of a node in one of the mapping vocabularies.
type statement struct {
	name             string
	property, object rdf.Term
}

// A node is a resource of the mapping in one role. Its methods report faults to the parser, which keeps the
// first of each triples map, and then return zero values, so that reading need not check each step.
type node struct {
	*parser
	role       role
	statements []statement
}

// node checks that a term is a resource with only the properties of its role.
func (p *parser) node(term rdf.Term, r role) node {
	if !term.IsResource() {
		p.fail("%s stands where %s is expected; write one in [ ]", rdf.Excerpt(term.String()), r.name)
	}
	n := node{p, r, p.statements[term]}
	for _, s := range n.statements {
		if !r.allows(s.name) {
			p.fail("%w", r.misplaced(s.property))
		}
	}
	return n
}

// all returns the statements with any of some properties, whose names are separated by spaces.
func (n node) all(names string) []statement {
	wanted := strings.Fields(names)
	return slices.DeleteFunc(slices.Clone(n.statements), func(s statement) bool { return !slices.Contains(wanted, s.name) })
}

// one returns the only statement with any of some properties, or the zero statement.
func (n node) one(names string) statement {
	found := n.all(names)
	if len(found) == 0 {
		return statement{}
	}
	if len(found) > 1 {
		both := fmt.Sprintf("both %s and %s", prefixed(found[0].property), prefixed(found[1].property))
		if found[0].name == found[1].name {
			both = "more than one " + prefixed(found[0].property)
		}
		n.fail("%s has %s; keep one", n.role.name, both)
	}
	return found[0]
}

// required is one for a property that must be there.
func (n node) required(names string) statement {
	s := n.one(names)
	if s.name == "" {
		n.fail("%s needs %s", n.role.name, strings.Join(strings.Fields(names), " or "))
	}
	return s
}

// text returns a statement's object, which must be a literal. It is "" for the zero statement.
func (p *parser) text(s statement) string {
	if s.name != "" && !s.object.IsLiteral() {
		p.fail("the value of %s must be a string in quotes", prefixed(s.property))
	}
	return s.object.Value()
}
