package contracts

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/sparql/algebra"
)

// The read set is enforced on the text of the contract. Filtering the data instead would make an
// undeclared fact look absent, which a negation would take for permission.

func (c *compiler) readSet() error {
	c.reads = map[rdf.Term]bool{}
	for _, name := range c.doc.Reads {
		predicate, err := c.expand(name)
		if err != nil {
			return fmt.Errorf("reads: %w", err)
		}
		c.reads[predicate] = true
	}
	return nil
}

// Reads reports whether a predicate is in the contract's read set.
func (c *Contract) Reads(predicate rdf.Term) bool { return c.reads[predicate] }

func (c *compiler) expand(name string) (rdf.Term, error) {
	if len(name) > 2 && name[0] == '<' && name[len(name)-1] == '>' {
		return rdf.IRI(name[1 : len(name)-1]), nil
	}
	prefix, local, prefixed := strings.Cut(name, ":")
	if namespace, bound := c.prefixes.Namespace(prefix); prefixed && bound {
		return rdf.IRI(namespace + local), nil
	}
	return rdf.Term{}, fmt.Errorf("%q is neither a name with one of the package's prefixes nor an <IRI>", name)
}

func (c *compiler) checkRead(predicate rdf.Term) error {
	if c.reads[predicate] || predicate == vocab.RDFType || predicate == vocab.RDFSSubClassOf {
		return nil
	}
	return fmt.Errorf("it reads %s, which is not listed under reads", c.schema.ID(predicate))
}

var errReadsAnything = errors.New("it can read any predicate, so reads cannot bound it")

// checkPattern refuses a pattern that can read more than the contract declares.
func (c *compiler) checkPattern(pattern algebra.Pattern) (err error) {
	algebra.Walk(pattern, func(p algebra.Pattern) bool {
		switch p := p.(type) {
		case *algebra.Service:
			err = cmp.Or(err, errors.New("SERVICE is not allowed"))
		case *algebra.BGP:
			for _, triple := range p.Triples {
				if !triple.P.IsTerm() {
					err = cmp.Or(err, errReadsAnything)
				}
				err = cmp.Or(err, c.checkRead(triple.P.Term))
			}
		case *algebra.PathPattern:
			algebra.WalkPath(p.Path, func(step algebra.Path) {
				switch step := step.(type) {
				case *algebra.Link:
					err = cmp.Or(err, c.checkRead(step.IRI))
				case *algebra.NegatedSet:
					err = cmp.Or(err, errReadsAnything)
				}
			})
		}
		return true
	})
	return err
}

// checkShape also notes the steps of a condition's shape.
func (c *compiler) checkShape(of *condition, shape *shapes.Shape, seen map[*shapes.Shape]bool) error {
	if seen[shape] {
		return nil
	}
	seen[shape] = true
	err := c.checkShapePath(of, shape.Path, false)
	for _, k := range shape.Constraints {
		switch {
		case k.Kind == shapes.Closed:
			err = cmp.Or(err, errReadsAnything)
		case k.Query != nil:
			err = cmp.Or(err, c.checkPattern(k.Query.Parsed.Pattern))
		case slices.Contains([]shapes.Kind{shapes.Equals, shapes.Disjoint, shapes.LessThan, shapes.LessThanOrEquals}, k.Kind):
			err = cmp.Or(err, c.checkRead(k.Parameter))
		}
		for _, other := range slices.Concat(k.Shapes, k.Siblings) {
			err = cmp.Or(err, c.checkShape(of, other, seen))
		}
	}
	return err
}

func (c *compiler) checkShapePath(of *condition, path *shapes.Path, inverse bool) (err error) {
	if path == nil {
		return nil
	} else if path.Operator == shapes.Predicate {
		of.shapeSteps = append(of.shapeSteps, step{rdf.IRI(path.IRI), inverse})
		return c.checkRead(rdf.IRI(path.IRI))
	}
	for _, operand := range path.Operands {
		err = cmp.Or(err, c.checkShapePath(of, operand, inverse != (path.Operator == shapes.Inverse)))
	}
	return err
}

var dollarName = regexp.MustCompile(`\$(\w+)`)

// checkWhere is checkPattern for the contract's own SPARQL. It also refuses the two ways in which
// what was meant as a value would be a free variable, and so match everything.
func (c *compiler) checkWhere(text string, vars algebra.Vars, pattern algebra.Pattern) error {
	for _, match := range dollarName.FindAllStringSubmatch(text, -1) {
		used := slices.ContainsFunc(vars, func(v algebra.VarInfo) bool { return v.Name == match[1] })
		if used && !slices.Contains(c.names, match[1]) {
			return fmt.Errorf("%s is not bound here; these are: $%s", match[0], strings.Join(c.names, " $"))
		}
	}
	for _, v := range matchedVars(pattern) {
		for _, m := range slices.Concat(c.params, c.results) {
			switch {
			case c.names[m.slot] != vars[v].Name:
			case !m.alwaysBound:
				return fmt.Errorf("$%s is matched against the data but may have no single value: make it a string, a number, "+
					"a boolean or a param that is an array with such items, and require it or give it a default", vars[v].Name)
			case m.list != nil:
				m.list.matched = true
			}
		}
	}
	return c.checkPattern(pattern)
}

func matchedVars(pattern algebra.Pattern) (vars []algebra.Var) {
	algebra.Walk(pattern, func(p algebra.Pattern) bool {
		switch p := p.(type) {
		case *algebra.BGP:
			for _, triple := range p.Triples {
				vars = appendVars(vars, triple.S, triple.O)
			}
		case *algebra.PathPattern:
			vars = appendVars(vars, p.S, p.O)
		case *algebra.Graph:
			vars = appendVars(vars, p.Name)
		}
		return true
	})
	return vars
}

func appendVars(vars []algebra.Var, nodes ...algebra.Node) []algebra.Var {
	for _, node := range nodes {
		if node.IsVar() && !slices.Contains(vars, node.Var) {
			vars = append(vars, node.Var)
		} else if node.Kind == algebra.KindTriple {
			vars = appendVars(vars, node.Triple.S, node.Triple.P, node.Triple.O)
		}
	}
	return vars
}

// contains reports whether a pattern has a part or an expression that one of two tests picks out.
func contains(pattern algebra.Pattern, part func(algebra.Pattern) bool, expression func(algebra.Expr) bool) (found bool) {
	algebra.Walk(pattern, func(p algebra.Pattern) bool {
		found = found || part(p)
		for _, e := range algebra.Exprs(p) {
			algebra.WalkExpr(e, func(e algebra.Expr) bool {
				found = found || expression(e)
				return !found
			})
		}
		return !found
	})
	return found
}
