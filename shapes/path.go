package shapes

import (
	"errors"
	"fmt"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/propertypath"
	"github.com/onticdb/ontic/rdf/vocab"
)

// Property paths are declared in a package of their own, which reports can use without the compiler.
//
//nolint:revive // Package propertypath documents each.
type (
	Path         = propertypath.Path
	PathOperator = propertypath.Operator
)

// The path operators.
const (
	Predicate   = propertypath.Predicate
	Inverse     = propertypath.Inverse
	Sequence    = propertypath.Sequence
	Alternative = propertypath.Alternative
	ZeroOrMore  = propertypath.ZeroOrMore
	OneOrMore   = propertypath.OneOrMore
	ZeroOrOne   = propertypath.ZeroOrOne
)

// MaxParts bounds the parts of one path or node expression, a shared part counting once for each
// use. A part that contains itself has no end, and so exceeds it too.
const MaxParts = 1000

// partCounter enforces MaxParts.
type partCounter int

func (n *partCounter) add() error {
	if *n++; *n > MaxParts {
		return fmt.Errorf("it contains itself, or has more than %d parts", MaxParts)
	}
	return nil
}

func (c *compiler) path(node rdf.Term) (*Path, error) {
	path, err := c.pathPart(node, new(partCounter))
	if err != nil {
		return nil, fmt.Errorf("sh:path is ill-formed: %w", err)
	}
	return path, nil
}

func (c *compiler) pathPart(node rdf.Term, parts *partCounter) (*Path, error) {
	if err := parts.add(); err != nil {
		return nil, err
	}
	if node.IsIRI() && node != vocab.RDFNil {
		return &Path{IRI: node.Value()}, nil
	}
	operator, operands, err := c.pathOperands(node)
	if err != nil {
		return nil, err
	}
	if (operator == Sequence || operator == Alternative) && len(operands) < 2 {
		if len(operands) == 0 {
			return nil, errors.New("a list of paths is empty")
		}
		return c.pathPart(operands[0], parts) // SHACL asks for two, but one can mean only itself.
	}
	path := &Path{Operator: operator, Operands: make([]*Path, len(operands))}
	for i, operand := range operands {
		if path.Operands[i], err = c.pathPart(operand, parts); err != nil {
			return nil, err
		}
	}
	return path, nil
}

// pathOperands reads one level of a path. A list is a sequence whatever else is said of it, as the
// W3C tests path-strange-001 and -002 require.
func (c *compiler) pathOperands(node rdf.Term) (PathOperator, []rdf.Term, error) {
	if node == vocab.RDFNil || c.has(node, vocab.RDFFirst) {
		members, err := c.list(vocab.SHPath, node)
		return Sequence, members, err
	}
	if err := c.checkTermsOf(node); err != nil {
		return Predicate, nil, err
	}
	var operator PathOperator
	var operands []rdf.Term
	for _, candidate := range []PathOperator{Inverse, Alternative, ZeroOrMore, OneOrMore, ZeroOrOne} {
		if values := c.values(node, candidate.Property()); values != nil {
			operator, operands = candidate, append(operands, values...)
		}
	}
	if len(operands) != 1 {
		return operator, nil, fmt.Errorf("%s is not an IRI, a list, or a blank node with exactly one path operator", c.name(node))
	}
	if operator == Alternative {
		members, err := c.list(vocab.SHAlternativePath, operands[0])
		return operator, members, err
	}
	return operator, operands, nil
}
