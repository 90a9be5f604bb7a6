package expr

import (
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/sparql/algebra"
)

// A measure is a function from a string to a number or a truth value, with its constant arguments.
type measure struct {
	// apply may give None.
	apply func(graph.Text) graph.ID
	// mayStart, unless nil, is 0 for the first bytes with which the result is false.
	mayStart *[256]uint8
	initials initialColumn
}

// idsOfTexts is [row.ids] for a measure.
func (c *call) idsOfTexts(r *row, rows []int32) []graph.ID {
	if c.measure == nil {
		if c.measure = c.newMeasure(); c.measure == nil {
			return nil
		}
	}
	env, m := c.out.env, c.measure
	dst := c.column.sized(env, r)
	if dst == nil || env.stopped() {
		return nil
	}
	if v, isVariable := c.args[0].(*variable); isVariable && m.mayStart != nil {
		rows = m.ruleOut(env, r, dst, r.column(v.number), rows)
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

// ruleOut makes the result false in the rows whose string begins wrongly, and returns the others.
func (m *measure) ruleOut(env *Env, r *row, dst, ids []graph.ID, rows []int32) []int32 {
	initials := m.initials.read(env, r, ids, rows, isText)
	if initials == nil {
		return rows
	}
	m.initials.rows = append(m.initials.rows[:0], rows...)
	open, kept := m.initials.rows, 0
	for _, i := range rows {
		dst[i], open[kept] = graph.BooleanID(false), i
		kept += int(m.mayStart[initials[i]])
	}
	return open[:kept]
}

// newMeasure returns nil if the function is not one, or its other arguments vary.
func (c *call) newMeasure() *measure {
	switch c.name {
	case algebra.FuncStrLen:
		return &measure{apply: func(t graph.Text) graph.ID { return exact{unscaled: int64(characters(t.Value))}.id() }}
	case algebra.FuncStrStarts, algebra.FuncStrEnds, algebra.FuncContains, algebra.FuncLangMatches:
		if part, ok := plainConstant(c.args[1]); ok {
			return testAgainst(c.name, part)
		}
	case algebra.FuncRegex:
		if others, ok := c.constants(); ok {
			return searchFor(c.matcher.compiled(others[0], nil, others[1:]))
		}
	}
	return nil
}

// searchFor leaves a slow pattern to the memo.
func searchFor(p *pattern) *measure {
	if p == nil || p.regexp == nil {
		return nil
	}
	matches := p.regexp.Quick()
	if matches == nil {
		return nil
	}
	return &measure{apply: func(t graph.Text) graph.ID { return graph.BooleanID(matches(t.Value)) }, mayStart: startsOf(p.regexp.MayStartWith)}
}

// startsOf returns nil if a test rules out no byte. The byte 0 stands for one that is not known.
func startsOf(mayStartWith func(byte) bool) (starts *[256]uint8) {
	table := [256]uint8{0: 1}
	for b := 1; b < len(table); b++ {
		if table[b] = uint8(count(mayStartWith(byte(b)))); table[b] == 0 {
			starts = &table
		}
	}
	return starts
}

func testAgainst(name algebra.Func, part string) *measure {
	switch name {
	case algebra.FuncStrStarts:
		return &measure{
			apply:    func(t graph.Text) graph.ID { return graph.BooleanID(strings.HasPrefix(t.Value, part)) },
			mayStart: startsOf(func(b byte) bool { return part == "" || b == part[0] }),
		}
	case algebra.FuncStrEnds:
		return &measure{apply: func(t graph.Text) graph.ID { return graph.BooleanID(strings.HasSuffix(t.Value, part)) }}
	case algebra.FuncContains:
		return &measure{apply: func(t graph.Text) graph.ID { return graph.BooleanID(strings.Contains(t.Value, part)) }}
	}
	return &measure{apply: func(t graph.Text) graph.ID {
		if t.Head != plainHead {
			return graph.None
		}
		return graph.BooleanID(xsd.LangMatches(t.Value, part))
	}}
}
