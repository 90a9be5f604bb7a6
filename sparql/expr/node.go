package expr

import (
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/sparql/algebra"
)

type constant struct {
	result *value // nil if the expression is always an error
	out    value
	column scratch[graph.ID]
	text   scratch[graph.Text]
	floats scratch[float64]
}

func (c *constant) eval(*row) *value { return c.result }

type variable struct {
	number    algebra.Var
	out       value
	text      textColumn
	summaries summaryColumn
	column    numberScratch
}

func (v *variable) eval(r *row) *value {
	switch id := r.get(v.number); id {
	case graph.None:
		return nil
	case v.out.id: // keeps what the previous row decoded
		return &v.out
	default:
		return v.out.setID(id)
	}
}

// call is a function that is an error if any argument is.
type call struct {
	function func(c *call) *value
	args     []node
	in       []*value // the arguments' values
	row      int
	out      value

	// The rest is for evaluating a column at a time.
	name    algebra.Func
	cost    cost
	matcher *matcher // of REGEX
	column  scratch[graph.ID]
	floats  scratch[float64]
	text    textColumn
	results *resultCache
	measure *measure
}

func (c *call) eval(r *row) *value {
	for i, arg := range c.args {
		if c.in[i] = arg.eval(r); c.in[i] == nil {
			return nil
		}
	}
	if c.out.env.stopped() {
		return nil
	}
	c.row = r.index
	return c.function(c)
}

// logical is || or &&: one decisive operand settles it even if another is an error.
type logical struct {
	args     []node
	decisive bool
	out      value
	column   scratch[graph.ID]
	open     []int32
}

func (l *logical) eval(r *row) *value {
	failed := false
	for _, arg := range l.args {
		truth, ok := arg.eval(r).truth()
		if ok && truth == l.decisive {
			return l.out.setBool(truth)
		}
		failed = failed || !ok
	}
	if failed {
		return nil
	}
	return l.out.setBool(!l.decisive)
}

type conditional struct {
	condition, then, otherwise node
	env                        *Env
	column                     scratch[graph.ID]
}

func (c *conditional) eval(r *row) *value {
	switch truth, ok := c.condition.eval(r).truth(); {
	case !ok:
		return nil
	case truth:
		return c.then.eval(r)
	default:
		return c.otherwise.eval(r)
	}
}

type coalesce []node

func (c coalesce) eval(r *row) *value {
	for _, arg := range c {
		if v := arg.eval(r); v != nil {
			return v
		}
	}
	return nil
}

type bound struct {
	arg node
	out value
}

func (b *bound) eval(r *row) *value { return b.out.setBool(b.arg.eval(r) != nil) }
