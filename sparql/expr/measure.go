package expr

import (
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/swar"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/sparql/algebra"
)

// A measure is a function from a string to a number or a truth value, with its constant arguments.
type measure struct {
	// apply may give None.
	apply func(graph.Text) graph.ID
	// newTest, unless nil, makes bySummary once a batch is large enough.
	newTest   func() *summaryTest
	bySummary *summaryTest
}

// idsOfTexts is [row.ids] for a measure.
func (c *call) idsOfTexts(r *row, rows []int32) []graph.ID {
	if c.measure == nil {
		if c.measure = c.newMeasure(len(rows)); c.measure == nil {
			return nil
		}
	}
	env, m := c.out.env, c.measure
	dst := c.column.sized(env, r)
	if dst == nil || env.stopped() {
		return nil
	}
	if m.newTest != nil && len(rows) >= minSummaryRows {
		m.bySummary, m.newTest = m.newTest(), nil
	}
	if rows = m.bySummary.settle(r, c.args[0], dst, rows, isText); len(rows) == 0 {
		return dst
	}
	argument := r.texts(c.args[0], rows)
	if argument == nil {
		return nil
	}
	for _, i := range rows {
		if dst[i] = graph.None; argument[i].Head != "" {
			dst[i] = m.apply(argument[i])
		}
	}
	return dst
}

// newMeasure returns nil if the function is not one, or its other arguments vary.
func (c *call) newMeasure(rows int) *measure {
	switch c.name {
	case algebra.FuncStrLen:
		return &measure{apply: func(t graph.Text) graph.ID { return lengthID(swar.CountCharacters(t.Value)) }, newTest: lengthTest}
	case algebra.FuncStrStarts, algebra.FuncStrEnds, algebra.FuncContains, algebra.FuncLangMatches:
		if part, ok := plainConstant(c.args[1]); ok {
			return testAgainst(c.name, part)
		}
	case algebra.FuncRegex:
		if others, ok := c.constants(); ok {
			return searchFor(c.matcher.compiled(others[0], nil, others[1:]), rows)
		}
	}
	return nil
}

// searchFor leaves a slow pattern to the memo.
func searchFor(p *pattern, rows int) *measure {
	if p == nil || p.regexp == nil {
		return nil
	}
	matches := p.regexp.Quick(rows)
	if matches == nil {
		return nil
	}
	m := &measure{apply: func(t graph.Text) graph.ID { return graph.BooleanID(matches(t.Value)) }}
	if p.regexp.IsAnchored() {
		m.newTest = func() *summaryTest { return anchoredTest(p.regexp) }
	}
	return m
}

func lengthID(n int) graph.ID {
	id, _ := graph.IntegerID(int64(n))
	return id
}

func testAgainst(name algebra.Func, part string) *measure {
	switch name {
	case algebra.FuncStrStarts, algebra.FuncStrEnds:
		has, test := strings.HasPrefix, prefixTest
		if name == algebra.FuncStrEnds {
			has, test = strings.HasSuffix, suffixTest
		}
		m := &measure{apply: func(t graph.Text) graph.ID { return graph.BooleanID(has(t.Value, part)) }}
		if part != "" {
			m.newTest = func() *summaryTest { return test(part) }
		}
		return m
	case algebra.FuncContains:
		return &measure{apply: func(t graph.Text) graph.ID { return graph.BooleanID(swar.Contains(t.Value, part)) }}
	}
	return &measure{apply: func(t graph.Text) graph.ID {
		if t.Head != plainHead {
			return graph.None
		}
		return graph.BooleanID(xsd.LangMatches(t.Value, part))
	}}
}
