package syntax

import "github.com/onticdb/ontic/sparql/algebra"

// group writes a pattern in braces.
func (f *formatter) group(p algebra.Pattern) {
	switch p := p.(type) {
	case *algebra.Filter:
		f.filteredGroup(p.Input, p.Expr)
	case *algebra.Project, *algebra.Distinct, *algebra.Reduced, *algebra.Slice:
		c := f.clauses(p)
		f.write("{ ").selectClause(c)
		f.whereAndModifiers(c)
		f.write(" }")
	default:
		f.filteredGroup(p, nil)
	}
}

func (f *formatter) filteredGroup(p algebra.Pattern, condition algebra.Expr) {
	f.write("{").elements(p)
	if condition != nil {
		f.write(" FILTER(").expr(condition).write(")")
	}
	f.write(" }")
}

// elements writes a pattern as the beginning of a group, to which more may be added.
func (f *formatter) elements(p algebra.Pattern) *formatter {
	switch p := p.(type) {
	case *algebra.LeftJoin:
		f.elements(p.Left).write(" OPTIONAL ").filteredGroup(p.Right, p.Expr)
	case *algebra.Minus:
		f.elements(p.Left).write(" MINUS ").group(p.Right)
	case *algebra.Lateral:
		f.elements(p.Left).write(" LATERAL ").group(p.Right)
	case *algebra.Extend:
		f.elements(p.Input).write(" BIND(").expr(p.Expr).write(" AS ").variable(p.Var).write(")")
	case *algebra.Join:
		f.elements(p.Inputs[0])
		for _, input := range p.Inputs[1:] {
			f.element(input)
		}
	default:
		f.element(p)
	}
	return f
}

// element writes a pattern so that it is joined with whatever stands before it.
func (f *formatter) element(p algebra.Pattern) {
	switch p := p.(type) {
	case *algebra.BGP:
		f.triples(p.Triples)
	case *algebra.PathPattern:
		f.write(" ").node(p.S).write(" ").path(p.Path, alternativeLevel).write(" ").node(p.O).write(" .")
	case *algebra.Union:
		for i, input := range p.Inputs {
			f.write(either(i == 0, " ", " UNION ")).group(input)
		}
	case *algebra.Graph:
		f.write(" GRAPH ").node(p.Name).write(" ").group(p.Input)
	case *algebra.Service:
		f.write(either(p.Silent, " SERVICE SILENT ", " SERVICE ")).node(p.Endpoint).write(" ").group(p.Input)
	case *algebra.Values:
		f.values(p)
	default:
		f.write(" ").group(p)
	}
}

func (f *formatter) triples(triples []algebra.TriplePattern) *formatter {
	for i := range triples {
		f.write(" ").triple(&triples[i]).write(" .")
	}
	return f
}

func (f *formatter) triple(t *algebra.TriplePattern) *formatter {
	return f.node(t.S).write(" ").node(t.P).write(" ").node(t.O)
}

func (f *formatter) node(n algebra.Node) *formatter {
	switch n.Kind {
	case algebra.KindVar:
		return f.variable(n.Var)
	case algebra.KindTriple:
		return f.write("<<( ").triple(n.Triple).write(" )>>")
	default:
		return f.term(n.Term)
	}
}

func (f *formatter) values(values *algebra.Values) {
	f.write(" VALUES (")
	for _, v := range values.Vars {
		f.write(" ").variable(v)
	}
	f.write(" ) {")
	for _, row := range values.Rows {
		f.write(" (")
		for _, t := range row {
			f.write(either(t.IsZero(), " UNDEF", " ")).term(t)
		}
		f.write(" )")
	}
	f.write(" }")
}

// A pathLevel is how tightly a form of path binds.
type pathLevel uint8

const (
	alternativeLevel pathLevel = iota
	sequenceLevel
	inverseLevel
	repeatLevel
	primaryLevel
)

// path writes a path, in brackets if it binds less tightly than its place needs.
func (f *formatter) path(path algebra.Path, needed pathLevel) *formatter {
	level, symbol := pathOperator(path)
	if level < needed {
		return f.write("(").path(path, level).write(")")
	}
	switch path := path.(type) {
	case *algebra.Link:
		return f.term(path.IRI)
	case *algebra.NegatedSet:
		f.write("!(")
		for i, iri := range path.IRIs {
			f.write(either(i == 0, "", "|")).term(iri)
		}
		return f.write(")")
	}
	for i, part := range algebra.Subpaths(path) {
		f.write(either(i > 0 || level == inverseLevel, symbol, "")).path(part, level+1)
	}
	return f.write(either(level == repeatLevel, symbol, ""))
}

func pathOperator(path algebra.Path) (pathLevel, string) {
	switch path.(type) {
	case *algebra.Alternative:
		return alternativeLevel, "|"
	case *algebra.Sequence:
		return sequenceLevel, "/"
	case *algebra.Inverse:
		return inverseLevel, "^"
	case *algebra.ZeroOrMore:
		return repeatLevel, "*"
	case *algebra.OneOrMore:
		return repeatLevel, "+"
	case *algebra.ZeroOrOne:
		return repeatLevel, "?"
	default:
		return primaryLevel, ""
	}
}
