package reason

import (
	"fmt"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/expr"
	"github.com/onticdb/ontic/validation/report"
)

// An expression is a SPARQL expression of a rule. The query engine evaluates it.
type expression struct {
	source algebra.Expr
	base   string
	// vars are the variables that have a value, which is in the slot of the same index.
	vars  []algebra.Var
	slots []slot
}

// An expressionCache holds a solver's expressions as compiled for its snapshot.
type expressionCache map[*expression]*compiledExpression

type compiledExpression struct {
	*expr.Expr
	env     *expr.Env
	columns [][]graph.ID
	uses    int
}

// An environment keeps every term that it computes, so it is replaced after this many rows.
const rowsPerEnvironment = 1 << 14

// load returns the compiled expression with a frame as its one row, or nil after a failure.
func (x *expression) load(s *solver, f frame) *compiledExpression {
	c := s.expressions[x]
	if c == nil || c.uses > rowsPerEnvironment {
		c = &compiledExpression{env: expr.NewEnv(s.terms, expr.Options{Base: x.base, Memory: memory.Budget{Limit: sparql.DefaultMemoryBudget}})}
		c.env.Watch(s.ctx)
		var err error
		if c.Expr, err = c.env.Compile(x.source); err != nil {
			s.fail(err)
			return nil
		}
		if len(x.vars) > 0 {
			c.columns = make([][]graph.ID, slices.Max(x.vars)+1)
		}
		s.expressions[x] = c
	}
	c.uses++
	for i, v := range x.vars {
		id := f[x.slots[i]]
		if id == noValue {
			id = graph.None
		} else if isLocal(id) {
			id = c.env.ID(s.term(id))
		}
		c.columns[v] = append(c.columns[v][:0], id)
	}
	return c
}

func (x *expression) holds(s *solver, f frame) bool {
	c := x.load(s, f)
	if c == nil {
		return false
	}
	rows, err := c.Filter(c.columns, 1, nil)
	s.fail(err)
	return len(rows) > 0
}

func (x *expression) value(s *solver, f frame) graph.ID {
	var result [1]graph.ID
	c := x.load(s, f)
	if c != nil {
		s.fail(c.Eval(c.columns, 1, result[:]))
	}
	switch id := result[0]; {
	case id == graph.None:
		return noValue
	case isLocal(id):
		return s.localID(c.env.Term(id))
	default:
		return id
	}
}

// namingFunctions give, from a digest, what a function without arguments would draw at random.
var namingFunctions = map[algebra.Func]func(report.Key) rdf.Term{
	algebra.FuncBNode:   func(k report.Key) rdf.Term { return rdf.Blank(ruleBlankPrefix + k.String()) },
	algebra.FuncStrUUID: func(k report.Key) rdf.Term { return rdf.String(uuidOf(k)) },
	algebra.FuncUUID:    func(k report.Key) rdf.Term { return rdf.IRI("urn:uuid:" + uuidOf(k)) },
}

// uuidOf returns a UUID of version 8, which RFC 9562 leaves to such uses.
func uuidOf(k report.Key) string {
	k[6], k[8] = k[6]&0x0f|0x80, k[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", k[:4], k[4:6], k[6:8], k[8:10], k[10:])
}
