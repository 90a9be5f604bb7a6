// Package plan turns a pattern of the SPARQL algebra into a [Plan]: a list of [Step] for the executor.
//
// The algebra is first rewritten into groups whose parts may be joined in any order (translate.go,
// node.go). Each group's order is then chosen from the store's counts (summary.go, order.go), and its
// steps are written (emit.go, group.go). A step extends the rows that it is given, so bindings flow
// sideways into every part for which that leaves the answer unchanged; any other part is evaluated
// alone and joined by hash. The files in testdata show the plans of typical queries.
package plan

import (
	"context"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/expr"
)

// Planning is quadratic in both of these.
const (
	// MaxVariables bounds the variables of a query, its blank nodes and path steps included.
	MaxVariables = 4096
	// MaxJoinSize bounds the patterns of one join.
	MaxJoinSize = 2048
)

// Input is what a plan is made from.
type Input struct {
	Snapshot *graph.Snapshot
	// Statistics is what estimates are read from: Snapshot, or one that holds its quads and more.
	Statistics *graph.Snapshot
	Env        *expr.Env
	Dataset    Dataset
	Vars       algebra.Vars
	Pattern    algebra.Pattern
	// PreBound variables have a value before the pattern is evaluated, in every scope.
	PreBound []algebra.Var
}

// Plan is the steps that evaluate a pattern, starting from one row that binds PreBound.
type Plan struct {
	Input
	Steps []Step
	// Width is the number of variables, the planner's own included.
	Width int
	// Volatile reports SERVICE or a function such as RAND, whose results two runs must not share.
	Volatile bool
}

type planner struct {
	Plan
	ctx context.Context
	err error
	// patternVars counts the variables that patterns use; those added later need no statistics.
	patternVars int
	// existsDepth counts the EXISTS around the pattern that is being translated.
	existsDepth int
	// sorts counts the ORDER BY that have been translated.
	sorts int
	// variableEndpoints says that some SERVICE is named by a variable.
	variableEndpoints bool
	// languageVars, unless nil, has the variables that hold only what LANG gives.
	languageVars *algebra.VarSet
	search       beamSearch
	nodes        []node
	constants    constantCache
}

// New plans a pattern.
func New(ctx context.Context, in Input) (*Plan, error) {
	if len(in.Vars) > MaxVariables {
		return nil, fault.New(fault.LimitExceeded, "the query has more than %d variables and blank nodes", MaxVariables)
	}
	p := &planner{Plan: Plan{Input: in, Width: len(in.Vars)}, ctx: ctx}
	root := p.translate(in.Pattern, in.Dataset.Default)
	p.patternVars = p.Width

	params := make([]Param, len(in.PreBound))
	for i, v := range in.PreBound {
		params[i] = Param{Var: v, From: v}
	}
	start := p.seed(params)
	p.join(start, root, nil)
	p.Steps = start.steps
	if p.err != nil {
		return nil, p.err
	}
	return &p.Plan, nil
}

func (p *planner) newVar() algebra.Var {
	p.Width++
	if p.Width == 4*MaxVariables {
		p.fail(fault.New(fault.LimitExceeded, "the query has too many paths, OPTIONAL, MINUS and EXISTS"))
	}
	return algebra.Var(p.Width - 1)
}

func (p *planner) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// stopped reports whether planning has failed or its caller has left.
func (p *planner) stopped() bool {
	p.fail(schedule.Yield(p.ctx))
	return p.err != nil
}

// Dataset is the graphs that a query sees.
type Dataset struct {
	Default Source
	// Named lists the named graphs in ascending order. Nil means all that the store has.
	Named []graph.ID
}

// Source is the graph, or graphs, in which a pattern is matched.
type Source struct {
	// Graph is the G of a graph.Quad pattern.
	Graph graph.ID
	// Var holds the graph's name inside GRAPH ?g, and is NoVar elsewhere.
	Var algebra.Var
	// Among, unless nil, narrows graph.AnyNamedGraph to these graphs, which are in ascending order.
	// Without a Var they are merged into one graph.
	Among []graph.ID
}

// NoVar is the absence of a variable.
const NoVar algebra.Var = -1

// NewDataset resolves a dataset clause. Without one the query sees all of the store, and its default
// graph is what a pattern with defaultGraph as its G matches.
func NewDataset(env *expr.Env, clause *algebra.Dataset, defaultGraph graph.ID) Dataset {
	if clause == nil {
		return Dataset{Default: OneGraph(defaultGraph)}
	}
	dataset := Dataset{Named: sortedIDs(env, clause.Named)}
	switch merged := sortedIDs(env, clause.Default); len(merged) {
	case 0:
		dataset.Default = noGraph()
	case 1:
		dataset.Default = OneGraph(merged[0])
	default:
		dataset.Default = Source{Graph: graph.AnyNamedGraph, Var: NoVar, Among: merged}
	}
	return dataset
}

// OneGraph returns the source that is the graph with this ID.
func OneGraph(id graph.ID) Source { return Source{Graph: id, Var: NoVar} }

// Admits reports whether a named graph is part of the source.
func (s *Source) Admits(name graph.ID) bool { return among(s.Among, name) }

func among(sorted []graph.ID, id graph.ID) bool {
	if sorted == nil {
		return true
	}
	_, found := slices.BinarySearch(sorted, id)
	return found
}
