package plan

import (
	"slices"

	"github.com/onticdb/ontic/sparql/algebra"
)

// A pipeline is a list of steps being written, and what is known about the rows that leave it.
type pipeline struct {
	estimate
	steps []Step
	// params are the variables fixed from outside. Those in fixed are bound in every row.
	params []Param
	fixed  algebra.VarSet
	// narrowed has the variables of the seed that are not fixed but joined with, as in any other row.
	narrowed algebra.VarSet
	// atSeed says that the only row is the one that starts a run. A modifier, which treats all its
	// rows as one input, can then be a step of this pipeline and need no table.
	atSeed bool
}

// seed starts a pipeline whose one row holds params.
func (p *planner) seed(params []Param) *pipeline {
	line := &pipeline{params: params, atSeed: true}
	line.rows, line.domains = 1, make([]float32, p.patternVars)
	for _, param := range params {
		line.possible.Add(param.Var)
		line.possible.Add(param.From)
		if param.Var == param.From {
			line.fixed.Add(param.Var)
		}
	}
	line.certain = line.fixed
	return line
}

// fork starts a pipeline that is given the rows of this one.
func (line *pipeline) fork() *pipeline {
	branch := *line
	branch.steps, branch.domains = nil, slices.Clone(line.domains)
	return &branch
}

// forkTagged is fork for steps whose rows are traced back to their origin by a tag.
func (p *planner) forkTagged(line *pipeline) (*pipeline, algebra.Var) {
	branch, tag := line.fork(), p.newVar()
	branch.atSeed = false
	branch.bind(algebra.SetOf(tag), algebra.SetOf(tag))
	return branch, tag
}

// add appends a step that may bind adds and is estimated to give rows.
func (line *pipeline) add(step Step, adds algebra.VarSet, rows float64) {
	*step.Info() = Header{Possible: line.possible, Certain: line.certain, Adds: adds, RowsIn: line.rows, Rows: rows}
	if line.steps == nil {
		line.steps = make([]Step, 0, 4)
	}
	line.steps = append(line.steps, step)
	line.possible, line.rows, line.atSeed = line.possible.Union(adds), max(rows, minRows), false
}

// require appends a step that makes v the value of e, and drops the rows where that cannot be.
func (line *pipeline) require(v algebra.Var, e algebra.Expr) {
	line.add(&Extend{Var: v, Expr: e, Required: true}, algebra.SetOf(v), line.rows)
	line.certain = line.certain.Union(algebra.SetOf(v))
}

func (line *pipeline) domainOf(v algebra.Var) float64 {
	if size := line.domains[v]; size > 0 {
		return float64(size)
	}
	return line.rows
}

// paramsOf returns the parameters that occur in n.
func (line *pipeline) paramsOf(n *node) []Param {
	return slices.DeleteFunc(slices.Clone(line.params), func(param Param) bool { return !n.mentioned.Has(param.Var) })
}
