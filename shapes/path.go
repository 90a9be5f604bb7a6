package shapes

import (
	"errors"
	"fmt"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// PathOperator builds a path from other paths. Its value is the SPARQL operator.
type PathOperator string

// The path operators.
const (
	Predicate   PathOperator = ""
	Inverse     PathOperator = "^"
	Sequence    PathOperator = "/"
	Alternative PathOperator = "|"
	ZeroOrMore  PathOperator = "*"
	OneOrMore   PathOperator = "+"
	ZeroOrOne   PathOperator = "?"
)

// Property returns the SHACL property that writes the operator. A predicate and a sequence have none.
func (o PathOperator) Property() rdf.Term {
	switch o {
	case Inverse:
		return vocab.SHInversePath
	case Alternative:
		return vocab.SHAlternativePath
	case ZeroOrMore:
		return vocab.SHZeroOrMorePath
	case OneOrMore:
		return vocab.SHOneOrMorePath
	case ZeroOrOne:
		return vocab.SHZeroOrOnePath
	default:
		return rdf.Term{}
	}
}

// Path is a SHACL property path.
type Path struct {
	Operator PathOperator `json:"operator,omitempty"`
	IRI      string       `json:"iri,omitempty"`      // of a Predicate
	Operands []*Path      `json:"operands,omitempty"` // of any other operator
}

// String returns the path in SPARQL syntax, and "" for no path.
func (p *Path) String() string { return p.Format(nil) }

// Format is String with prefixed names.
func (p *Path) Format(prefixes *rdf.Prefixes) string {
	if p == nil {
		return ""
	}
	if p.Operator == Predicate {
		return prefixes.Format(rdf.IRI(p.IRI))
	}
	operands := make([]string, len(p.Operands))
	for i, operand := range p.Operands {
		operands[i] = operand.Format(prefixes)
		if operand != nil && operand.precedence() <= p.precedence() {
			operands[i] = "(" + operands[i] + ")"
		}
	}
	joined := strings.Join(operands, string(p.Operator))
	switch p.Operator {
	case Sequence, Alternative:
		return joined
	case Inverse:
		return string(p.Operator) + joined
	default:
		return joined + string(p.Operator)
	}
}

func (p *Path) precedence() int {
	switch p.Operator {
	case Alternative:
		return 0
	case Sequence:
		return 1
	case Inverse:
		return 2
	case Predicate:
		return 4
	default:
		return 3
	}
}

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
		return nil, errors.New("a list of paths needs at least two members")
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
