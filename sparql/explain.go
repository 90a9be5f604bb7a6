package sparql

import (
	"fmt"
	"math"
	"strings"

	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/internal/exec"
	"github.com/onticdb/ontic/sparql/internal/plan"
)

// A Plan is one step in the evaluation of a query. Its children are steps that run in order, each on
// the rows of the one before, except that those of a Union are its branches.
type Plan struct {
	Operator string `json:"operator"`
	Detail   string `json:"detail,omitempty"`
	// Estimated and Actual count the rows that the step gives. A LIMIT may stop it early.
	Estimated int64   `json:"estimated"`
	Actual    int64   `json:"actual"`
	Children  []*Plan `json:"children,omitempty"`
}

// Explain runs the query's pattern, drops the solutions, and returns how they were found.
func (a *Answer) Explain() (*Plan, error) {
	actuals := map[plan.Step]int64{}
	e, err := a.newEvaluation(actuals)
	if err != nil {
		return nil, asFault(err)
	}
	defer e.close()
	var solutions int64
	err = a.solve(e, func(batch *exec.Batch) error {
		solutions += int64(batch.Len())
		if a.query.Form == algebra.Ask {
			return errEnough
		}
		return nil
	})
	if err = ignoreEnough(err); err != nil {
		return nil, asFault(err)
	}
	root := explainer{plan.NewDescriber(e.plan, a.displayPrefixes()), actuals}.sequence("Query", e.plan.Steps)
	root.Actual = solutions
	return root, nil
}

type explainer struct {
	describer *plan.Describer
	actuals   map[plan.Step]int64
}

func (x explainer) sequence(operator string, steps []plan.Step) *Plan {
	node := &Plan{Operator: operator, Estimated: 1}
	for _, step := range steps {
		child := x.step(step)
		node.Children, node.Estimated, node.Actual = append(node.Children, child), child.Estimated, child.Actual
	}
	return node
}

func (x explainer) step(step plan.Step) *Plan {
	node := &Plan{Estimated: int64(math.Ceil(min(step.Info().Rows, 1e18))), Actual: x.actuals[step]}
	var inner []plan.Step
	node.Operator, node.Detail, inner = x.describer.Describe(step)
	node.Children = x.sequence("", inner).Children
	if union, ok := step.(*plan.Union); ok {
		for _, branch := range union.Branches {
			node.Children = append(node.Children, x.sequence("Branch", branch))
		}
	}
	return node
}

// String returns the plan as a table with one step a line.
func (p *Plan) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%10s %10s  %s\n", "estimated", "actual", "step")
	p.write(&text, 0)
	return text.String()
}

func (p *Plan) write(text *strings.Builder, depth int) {
	fmt.Fprintf(text, "%10d %10d  %*s%s\n", p.Estimated, p.Actual, 2*depth, "", strings.TrimSpace(p.Operator+" "+p.Detail))
	for _, child := range p.Children {
		child.write(text, depth+1)
	}
}
