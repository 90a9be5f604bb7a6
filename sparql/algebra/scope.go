package algebra

// InScope returns the variables that a solution of p may bind (section 18.2.1), unnamed ones
// included.
func InScope(p Pattern) VarSet {
	var s VarSet
	s.AddInScope(p)
	return s
}

// AddInScope adds InScope(p) to the set.
func (s *VarSet) AddInScope(p Pattern) {
	s.addOwn(p)
	switch p := p.(type) {
	case *Project, *Group:
	case *Minus:
		s.AddInScope(p.Left)
	default:
		eachInput(p, s.AddInScope)
	}
}

// Certain returns variables that every solution of p binds. It may miss some, but has no others.
func Certain(p Pattern) VarSet {
	var s VarSet
	s.addCertain(p)
	return s
}

func (s *VarSet) addCertain(p Pattern) {
	switch p := p.(type) {
	case *LeftJoin:
		s.addCertain(p.Left)
	case *Minus:
		s.addCertain(p.Left)
	case *Union:
		common := Certain(p.Inputs[0])
		for _, input := range p.Inputs[1:] {
			common = common.Intersect(Certain(input))
		}
		s.AddAll(common)
	case *Extend:
		s.AddAll(certainAfterExtend(p))
	case *Values:
		s.addDefinedColumns(p)
	case *Service:
		if !p.Silent {
			s.addCertain(p.Input)
		}
	case *Project:
		s.AddAll(Certain(p.Input).Intersect(SetOf(p.Vars...)))
	case *Group:
		s.AddAll(Certain(p.Input).Intersect(SetOf(p.Keys...)))
		for _, aggregate := range p.Aggregates {
			if aggregate.Func == Count {
				s.Add(aggregate.Var)
			}
		}
	default:
		s.addOwn(p)
		eachInput(p, s.addCertain)
	}
}

func certainAfterExtend(p *Extend) VarSet {
	certain := Certain(p.Input)
	switch e := p.Expr.(type) {
	case *Constant, *Exists:
		certain.Add(p.Var)
	case Var:
		if certain.Has(e) {
			certain.Add(p.Var)
		}
	}
	return certain
}

func (s *VarSet) addDefinedColumns(p *Values) {
	for column, v := range p.Vars {
		defined := true
		for _, row := range p.Rows {
			defined = defined && !row[column].IsZero()
		}
		if defined {
			s.Add(v)
		}
	}
}

// Mentioned returns every variable that occurs in p, in scope or not.
func Mentioned(p Pattern) VarSet {
	var s VarSet
	s.addMentioned(p)
	return s
}

// ExprVars returns every variable that occurs in e, those inside EXISTS included.
func ExprVars(e Expr) VarSet {
	var s VarSet
	s.addExpr(e)
	return s
}

func (s *VarSet) addMentioned(p Pattern) {
	s.addOwn(p)
	if service, ok := p.(*Service); ok {
		s.AddNode(service.Endpoint)
	}
	eachInput(p, s.addMentioned)
	eachExpr(p, s.addExpr)
}

func (s *VarSet) addExpr(e Expr) {
	switch e := e.(type) {
	case Var:
		s.Add(e)
	case *Exists:
		s.addMentioned(e.Pattern)
	case *Call:
		for _, arg := range e.Args {
			s.addExpr(arg)
		}
	}
}

// addOwn adds the variables that p itself brings into scope.
func (s *VarSet) addOwn(p Pattern) {
	switch p := p.(type) {
	case *BGP:
		for i := range p.Triples {
			s.AddTriple(&p.Triples[i])
		}
	case *PathPattern:
		s.AddNode(p.S)
		s.AddNode(p.O)
	case *Extend:
		s.Add(p.Var)
	case *Graph:
		s.AddNode(p.Name)
	case *Values:
		s.AddAll(SetOf(p.Vars...))
	case *Project:
		s.AddAll(SetOf(p.Vars...))
	case *Group:
		s.AddAll(SetOf(p.Keys...))
		for _, aggregate := range p.Aggregates {
			s.Add(aggregate.Var)
		}
	}
}

// AddNode adds the variables of a node to the set.
func (s *VarSet) AddNode(n Node) {
	if n.IsVar() {
		s.Add(n.Var)
	} else if n.Kind == KindTriple {
		s.AddTriple(n.Triple)
	}
}

// AddTriple adds the variables of a triple pattern to the set.
func (s *VarSet) AddTriple(t *TriplePattern) {
	s.AddNode(t.S)
	s.AddNode(t.P)
	s.AddNode(t.O)
}
