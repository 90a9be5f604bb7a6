package contracts

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/algebra"
)

// A contextQuery finds the facts on which a request is decided.
type contextQuery struct {
	*query
	columns []string
	slot    int // of the first column
}

// Context holds the context's columns as JSON values. A node is its object ID.
type Context map[string]json.RawMessage

func (c *compiler) contextColumns() error {
	var columns []string
	if text := c.doc.ContextQuery; text != "" {
		parsed, prepared, err := c.query(text, algebra.Select, "a SELECT")
		if err != nil {
			return fmt.Errorf("context: %w", err)
		}
		columns = parsed.Vars.Names(parsed.Projection)
		c.context = &contextQuery{prepared, columns, len(c.names)}
	}
	for _, name := range columns {
		if _, err := c.declare(name); err != nil {
			return fmt.Errorf("context: %w", err)
		}
	}
	for _, name := range append(slices.Clone(c.Evidence), c.GovernedBy) {
		if name != "" && !slices.Contains(columns, name) {
			return fmt.Errorf("evidence and governedBy name columns of the context, and %q is not one", name)
		}
	}
	return nil
}

// ContextColumns returns the names of the context's columns. The caller must not change the slice.
func (c *Contract) ContextColumns() []string {
	if c.context == nil {
		return nil
	}
	return c.context.columns
}

// BindContext runs the context query and adds its one row to b. Facts that are missing or that
// disagree fail as the precondition "context".
func (c *Contract) BindContext(ctx context.Context, data *graph.Snapshot, b Bindings) (Context, error) {
	q := c.context
	if q == nil {
		return Context{}, nil
	}
	var found []rdf.Term
	err := q.run(ctx, data, b, func(answer *sparql.Answer, _ Bindings) (answered bool, _ error) {
		for row, err := range answer.Rows() {
			switch {
			case err != nil:
				return false, err
			case found == nil:
				found = cloneRow(row)
			case !slices.Equal(found, row):
				return false, fault.New(fault.Precondition("context"), "the facts that %s is decided on have more than one answer", c.Name)
			}
			answered = true
		}
		return answered, nil
	})
	if err == nil && (found == nil || slices.Contains(found, rdf.Term{})) {
		err = &noMatch{}
	}
	if err != nil {
		return nil, asPrecondition(err, "context", "the facts that "+c.Name+" is decided on are not known for these params")
	}
	values := make(Context, len(found))
	for i, term := range found {
		b[q.slot+i], values[q.columns[i]] = term, c.schema.AppendValue(nil, term)
	}
	return values, nil
}

func cloneRow(row []rdf.Term) []rdf.Term {
	clone := make([]rdf.Term, len(row))
	for i, term := range row {
		clone[i] = term.Clone()
	}
	return clone
}
