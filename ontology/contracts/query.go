package contracts

import (
	"context"
	"errors"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/algebra"
)

// maxPooledRows bounds the rows that an aggregate over a list holds at once.
const maxPooledRows = 100_000

// A query is some of a contract's SPARQL, ready to run with a request's bindings.
type query struct {
	contract *Contract
	names    []string    // of the variables that are pre-bound in it
	lists    []*variable // those for whose members it runs
	prepared *sparql.Prepared
	// parse takes the place of prepared if an aggregate covers a list. Each run rewrites a tree of its own.
	parse func() (*algebra.Query, error)
	// relaxed finds the objects that the query involves. See facts.go.
	relaxed *query
	// unrepeatable says that its answer depends on a clock or on chance.
	unrepeatable bool
}

func queryOptions() sparql.Options {
	const memoryBudget = 64 << 20
	return sparql.Options{UnionDefaultGraph: true, Memory: memory.Budget{Limit: memoryBudget, SpillAbove: memory.NeverSpill}}
}

func (c *compiler) prepare(parsed *algebra.Query, parse func() (*algebra.Query, error)) (*query, error) {
	q := &query{contract: c.Contract, names: c.names, prepared: sparql.Prepare(parsed, c.names...)}
	named := c.listsAmong(parsed.Vars, algebra.Mentioned(parsed.Pattern).Slice())
	q.unrepeatable = contains(parsed.Pattern, func(algebra.Pattern) bool { return false }, isUnrepeatable)
	tree, err := parse()
	if err != nil {
		return nil, err
	}
	if q.relaxed = c.relax(tree, named); len(named) == 0 {
		return q, nil
	}
	for _, m := range named {
		m.list.used = true
	}
	if tree, err = parse(); err != nil {
		return nil, err
	}
	err = c.poolGroups(tree, func(group *algebra.Group, _ []*variable) (*algebra.Values, error) {
		q.prepared, q.parse = nil, parse
		return &algebra.Values{}, c.checkPoolable(tree, group)
	})
	q.lists = c.listsAmong(tree.Vars, algebra.Mentioned(tree.Pattern).Slice())
	return q, err
}

func (c *Contract) listsAmong(vars algebra.Vars, some []algebra.Var) (lists []*variable) {
	for _, name := range vars.Names(some) {
		if m := c.param(name); m != nil && m.list != nil && !slices.Contains(lists, m) {
			lists = append(lists, m)
		}
	}
	return lists
}

// poolGroups gives each aggregate that covers a list the rows of all the members as its input, innermost first.
// Run for one member at a time, "the total is under 100" would only say so of each part.
func (c *Contract) poolGroups(tree *algebra.Query, rows func(*algebra.Group, []*variable) (*algebra.Values, error)) error {
	var groups []*algebra.Group
	algebra.Walk(tree.Pattern, func(p algebra.Pattern) bool {
		if group, ok := p.(*algebra.Group); ok {
			groups = append(groups, group)
		}
		return true
	})
	for _, group := range slices.Backward(groups) {
		mentioned := algebra.Mentioned(group).Slice()
		lists := c.listsAmong(tree.Vars, mentioned)
		if len(lists) == len(c.listsAmong(tree.Vars, group.Keys)) {
			continue
		}
		pooled, err := rows(group, lists)
		if err != nil {
			return err
		}
		group.Input = pooled
		for _, v := range mentioned {
			if len(c.listsAmong(tree.Vars, []algebra.Var{v})) > 0 {
				tree.Vars[v].Name += " member" // Now it is a column of the rows, and must not be pre-bound.
			}
		}
	}
	return nil
}

// checkPoolable refuses an aggregate whose input is not just the sum of what each member gives by itself.
func (c *compiler) checkPoolable(tree *algebra.Query, group *algebra.Group) error {
	holdsGroup := func(p algebra.Pattern) bool {
		return contains(p, func(part algebra.Pattern) bool { return part == group }, func(algebra.Expr) bool { return false })
	}
	isNested := contains(tree.Pattern, func(p algebra.Pattern) bool {
		named, ok := p.(*algebra.Graph)
		return ok && holdsGroup(named.Input)
	}, func(e algebra.Expr) bool {
		exists, ok := e.(*algebra.Exists)
		return ok && holdsGroup(exists.Pattern)
	})
	dropsRows := contains(group.Input, func(p algebra.Pattern) bool {
		switch p.(type) {
		case *algebra.Distinct, *algebra.Reduced, *algebra.Slice:
			return len(c.listsAmong(tree.Vars, algebra.Mentioned(p).Slice())) > 0 && len(c.listsAmong(tree.Vars, algebra.InScope(p).Slice())) == 0
		}
		return false
	}, func(algebra.Expr) bool { return false })
	switch {
	case len(c.listsAmong(tree.Vars, group.Keys)) > 0:
		return errors.New("an aggregate cannot be grouped by one list and cover another")
	case isNested:
		return errors.New("an aggregate over a list cannot be inside GRAPH or EXISTS: move it out")
	case dropsRows:
		return errors.New("DISTINCT or LIMIT under an aggregate would apply to each member of the list alone: " +
			"select the list's variable there if you mean that, or else use COUNT(DISTINCT ...), MIN, MAX or GROUP BY")
	default:
		return nil
	}
}

// run gives test the answer for each member of the query's lists, or its one answer if it has none. It fails with a
// [noMatch] at the first that test does not accept.
func (q *query) run(ctx context.Context, data *graph.Snapshot, b Bindings, test func(*sparql.Answer, Bindings) (bool, error)) error {
	prepared := q.prepared
	if q.parse != nil {
		tree, err := q.parse()
		if err != nil {
			return err
		}
		if err := q.contract.poolGroups(tree, func(group *algebra.Group, lists []*variable) (*algebra.Values, error) {
			return q.pool(ctx, data, b, tree, group, lists)
		}); err != nil {
			return err
		}
		prepared = sparql.Prepare(tree, q.names...)
	}
	return q.contract.forMembers(q.lists, b, func(b Bindings) (bool, error) {
		return test(prepared.Query(ctx, data, b, queryOptions()), b)
	})
}

// pool returns the rows that the members of some lists give a group. Each must give at least one.
func (q *query) pool(ctx context.Context, data *graph.Snapshot, b Bindings, tree *algebra.Query, group *algebra.Group, lists []*variable) (*algebra.Values, error) {
	pooled, inScope := &algebra.Values{}, algebra.InScope(group.Input)
	for v := range algebra.Mentioned(group).All() {
		slot := slices.Index(q.names, tree.Vars[v].Name)
		isList := slices.ContainsFunc(lists, func(m *variable) bool { return m.slot == slot })
		if isList || inScope.Has(v) && (slot < 0 || b[slot].IsZero()) {
			pooled.Vars = append(pooled.Vars, v)
		}
	}
	input := sparql.Prepare(&algebra.Query{
		Prologue: tree.Prologue, Vars: tree.Vars, Projection: pooled.Vars, Pattern: &algebra.Project{Input: group.Input, Vars: pooled.Vars},
	}, q.names...)
	return pooled, q.contract.forCombinations(lists, b, func(b Bindings) (bool, error) {
		before := len(pooled.Rows)
		for row, err := range input.Query(ctx, data, b, queryOptions()).Rows() {
			if err != nil {
				return false, err
			}
			if pooled.Rows = append(pooled.Rows, cloneRow(row)); len(pooled.Rows) > maxPooledRows {
				return false, fault.New(fault.LimitExceeded, "an aggregate over a list may cover up to %d rows", maxPooledRows)
			}
		}
		return len(pooled.Rows) > before, nil
	})
}
