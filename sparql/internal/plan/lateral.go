package plan

import (
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/sparql/algebra"
)

// lateral translates LATERAL into a join whose table is built anew for each combination of the values that it uses.
func (p *planner) lateral(pattern *algebra.Lateral, source Source) *node {
	left := p.translate(pattern.Left, source)
	p.existsDepth++ // The variables of the left are fixed inside, as they are in EXISTS.
	right := p.translate(pattern.Right, source)
	p.existsDepth--
	op := tailOp{kind: tailLateral, right: right, adds: right.possible}
	algebra.Walk(pattern.Right, func(inner algebra.Pattern) bool {
		if service, ok := inner.(*algebra.Service); ok && !isSearch(service) {
			p.checkLateralService(service, left.possible)
		}
		if op.conditions == nil && p.hasVolatileCall(inner) {
			// A new blank node for each row is a parameter that keeps two rows from sharing a table.
			op.conditions = []*condition{p.condition(&algebra.Call{Func: algebra.FuncBNode}, left, source)}
		}
		return true
	})
	return p.appendTail(left, op, right.mentioned.Union(right.possible))
}

func (p *planner) hasVolatileCall(pattern algebra.Pattern) (found bool) {
	for _, e := range algebra.Exprs(pattern) {
		algebra.WalkExpr(e, func(e algebra.Expr) bool {
			call, ok := e.(*algebra.Call)
			found = found || ok && p.Env.IsVolatile(call)
			return !found
		})
	}
	return found
}

// checkLateralService refuses a SERVICE for which joining with the outer values, which is all that can be
// asked of an endpoint, differs from fixing them.
func (p *planner) checkLateralService(service *algebra.Service, outer algebra.VarSet) {
	algebra.Walk(service.Input, func(inner algebra.Pattern) bool {
		used := algebra.Mentioned(inner).Intersect(outer)
		_, isSlice := inner.(*algebra.Slice)
		if !used.IsEmpty() && (isSlice || !used.SubsetOf(algebra.Certain(inner))) {
			p.fail(fault.New(fault.InvalidArguments, "inside LATERAL, a SERVICE can only match the outer variables with triple patterns; "+
				"write its LIMIT, grouping, OPTIONAL or FILTER outside the SERVICE"))
		}
		return p.err == nil && !used.IsEmpty()
	})
}

func (p *planner) applyLateral(line *pipeline, op *tailOp) {
	step := &Join{Columns: op.adds.Slice(), Lateral: true}
	for v := range line.possible.Intersect(op.right.mentioned.Union(op.right.graphs)).All() {
		param := Param{Var: v, From: v}
		if !line.certain.Has(v) {
			param.From = p.newVar()
			line.add(&Extend{Var: param.From, Expr: v}, algebra.SetOf(param.From), line.rows)
		}
		step.Params = append(step.Params, param)
	}
	for _, unique := range op.conditions {
		v := p.newVar()
		line.add(&Extend{Var: v, Expr: unique.expr, Volatile: true}, algebra.SetOf(v), line.rows)
		step.Params = append(step.Params, Param{Var: v, From: v})
	}
	build := p.seed(step.Params)
	p.join(build, op.right, nil)
	step.Build = build.steps
	line.add(step, op.adds, line.rows*build.rows)
}
