package algebra

// Inputs returns the patterns directly below p, apart from those inside its expressions. The caller
// must not change the slice.
func Inputs(p Pattern) []Pattern {
	switch p := p.(type) {
	case *Join:
		return p.Inputs
	case *Union:
		return p.Inputs
	case *LeftJoin:
		return []Pattern{p.Left, p.Right}
	case *Minus:
		return []Pattern{p.Left, p.Right}
	case *Lateral:
		return []Pattern{p.Left, p.Right}
	}
	if input := soleInput(p); input != nil {
		return []Pattern{input}
	}
	return nil
}

// soleInput returns the input of an operator that has exactly one, or nil.
func soleInput(p Pattern) Pattern {
	switch p := p.(type) {
	case *Filter:
		return p.Input
	case *Extend:
		return p.Input
	case *Graph:
		return p.Input
	case *Service:
		return p.Input
	case *Group:
		return p.Input
	case *OrderBy:
		return p.Input
	case *Project:
		return p.Input
	case *Distinct:
		return p.Input
	case *Reduced:
		return p.Input
	case *Slice:
		return p.Input
	default:
		return nil
	}
}

// Exprs returns the expressions that p itself evaluates.
func Exprs(p Pattern) []Expr {
	var exprs []Expr
	eachExpr(p, func(e Expr) { exprs = append(exprs, e) })
	return exprs
}

func eachInput(p Pattern, visit func(Pattern)) {
	if input := soleInput(p); input != nil {
		visit(input)
		return
	}
	for _, input := range Inputs(p) {
		visit(input)
	}
}

func eachExpr(p Pattern, visit func(Expr)) {
	switch p := p.(type) {
	case *Filter:
		visit(p.Expr)
	case *Extend:
		visit(p.Expr)
	case *LeftJoin:
		if p.Expr != nil {
			visit(p.Expr)
		}
	case *Group:
		for _, aggregate := range p.Aggregates {
			if aggregate.Expr != nil {
				visit(aggregate.Expr)
			}
		}
	case *OrderBy:
		for _, key := range p.Keys {
			visit(key.Expr)
		}
	}
}

// Walk visits p and every pattern below it, those inside EXISTS included, parents first. It does
// not go below a pattern for which visit returns false.
func Walk(p Pattern, visit func(Pattern) bool) {
	if !visit(p) {
		return
	}
	eachInput(p, func(input Pattern) { Walk(input, visit) })
	eachExpr(p, func(e Expr) {
		WalkExpr(e, func(e Expr) bool {
			if exists, ok := e.(*Exists); ok {
				Walk(exists.Pattern, visit)
			}
			return true
		})
	})
}

// WalkExpr visits e and its arguments, parents first, without entering the pattern of an EXISTS. It
// does not go below an expression for which visit returns false.
func WalkExpr(e Expr, visit func(Expr) bool) {
	if !visit(e) {
		return
	}
	if call, ok := e.(*Call); ok {
		for _, arg := range call.Args {
			WalkExpr(arg, visit)
		}
	}
}

// WalkPath visits path and every path inside it, parents first.
func WalkPath(path Path, visit func(Path)) {
	visit(path)
	for _, part := range Subpaths(path) {
		WalkPath(part, visit)
	}
}

// Subpaths returns the paths directly inside path. The caller must not change the slice.
func Subpaths(path Path) []Path {
	switch path := path.(type) {
	case *Sequence:
		return path.Steps
	case *Alternative:
		return path.Paths
	case *Inverse:
		return []Path{path.Path}
	case *ZeroOrMore:
		return []Path{path.Path}
	case *OneOrMore:
		return []Path{path.Path}
	case *ZeroOrOne:
		return []Path{path.Path}
	default:
		return nil
	}
}
