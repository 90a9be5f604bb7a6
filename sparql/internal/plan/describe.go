package plan

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/syntax"
)

// A Describer puts the steps of a plan into words.
type Describer struct {
	plan     *Plan
	prefixes *rdf.Prefixes
	vars     algebra.Vars
}

// NewDescriber returns a describer that shortens IRIs by some prefixes.
func NewDescriber(p *Plan, prefixes *rdf.Prefixes) *Describer {
	vars := make(algebra.Vars, p.Width)
	copy(vars, p.Vars)
	for v := range vars {
		if vars[v].Name == "" {
			vars[v].Name = "_" + strconv.Itoa(v)
		}
	}
	return &Describer{p, prefixes, vars}
}

// Describe returns the name of a step, its arguments, and the steps inside it unless it is a Union.
func (d *Describer) Describe(step Step) (operator, detail string, inner []Step) {
	switch step := step.(type) {
	case *Scan:
		return "Scan", d.scan(step), nil
	case *Closure:
		return "Path", d.operand(step.S) + " " + syntax.FormatPath(step.Path) + " " + d.operand(step.O) + d.source(step.Source), nil
	case *Graphs:
		return "Graphs", d.list(step.Source.Var), nil
	case *Filter:
		return "Filter", d.expr(step.Expr), nil
	case *Extend:
		return "Bind", d.expr(step.Expr) + " AS " + d.list(step.Var), nil
	case *Union:
		return "Union", "", nil
	case *Optional:
		return "Optional", "", step.Steps
	case *Exists:
		return d.exists(step)
	case *Join:
		if step.Values != nil {
			return "Values", d.list(step.Columns...), nil
		}
		if step.Lateral {
			return "Lateral", "", step.Build
		}
		if by := step.ByValue; by != nil {
			return "ValueJoin", d.expr(by.Key), step.Build
		}
		return "HashJoin", d.list(step.Keys.Slice()...), step.Build
	case *Service:
		return "Service", d.operand(step.Endpoint), nil
	case *Aggregate:
		return "Group", d.list(step.Keys...), nil
	case *Sort:
		return "Sort", d.sort(step), nil
	case *Distinct:
		return "Distinct", d.list(step.Vars...), nil
	case *Slice:
		return "Slice", "OFFSET " + strconv.Itoa(step.Offset) + limit(step.Limit), nil
	default:
		panic(fmt.Sprintf("plan: unknown step %T", step))
	}
}

func (d *Describer) scan(step *Scan) string {
	return join(step.Pattern[:], d.operand) + d.source(step.Source)
}

func (d *Describer) exists(step *Exists) (operator, detail string, inner []Step) {
	operator = "Exists"
	if step.Not {
		operator = "NotExists"
	}
	if step.Result != NoVar {
		detail = "AS " + d.list(step.Result)
	}
	return operator, detail, step.Steps
}

func (d *Describer) sort(step *Sort) string {
	return join(step.Keys, func(key algebra.OrderKey) string {
		if key.Descending {
			return "DESC(" + d.expr(key.Expr) + ")"
		}
		return d.expr(key.Expr)
	}) + limit(step.Limit)
}

func limit(n int) string {
	if n == algebra.NoLimit {
		return ""
	}
	return " LIMIT " + strconv.Itoa(n)
}

// source names the graph of a pattern inside GRAPH.
func (d *Describer) source(source Source) string {
	switch {
	case source.Var != NoVar:
		return " IN " + d.list(source.Var)
	case source.Graph == d.plan.Dataset.Default.Graph:
		return ""
	default:
		return " IN " + d.term(source.Graph)
	}
}

func (d *Describer) operand(o Operand) string {
	if o.IsVar() {
		return d.list(o.Var)
	}
	return d.term(o.ID)
}

func (d *Describer) term(id graph.ID) string { return d.prefixes.Format(d.plan.Env.Term(id)) }

func (d *Describer) expr(e algebra.Expr) string { return syntax.FormatExpr(e, d.vars) }

func (d *Describer) list(vars ...algebra.Var) string {
	return join(vars, func(v algebra.Var) string { return "?" + d.vars[v].Name })
}

func join[T any](items []T, format func(T) string) string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = format(item)
	}
	return strings.Join(words, " ")
}
