// Package propertypath holds SHACL property paths as data, for shapes and for validation reports.
package propertypath

import (
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// An Operator builds a path from other paths. Its value is the SPARQL operator.
type Operator string

// The path operators.
const (
	Predicate   Operator = ""
	Inverse     Operator = "^"
	Sequence    Operator = "/"
	Alternative Operator = "|"
	ZeroOrMore  Operator = "*"
	OneOrMore   Operator = "+"
	ZeroOrOne   Operator = "?"
)

// Property returns the SHACL property that writes the operator. A predicate and a sequence have none.
func (o Operator) Property() rdf.Term {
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
	Operator Operator `json:"operator,omitempty"`
	IRI      string   `json:"iri,omitempty"`      // of a Predicate
	Operands []*Path  `json:"operands,omitempty"` // of any other operator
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
