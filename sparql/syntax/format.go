package syntax

import (
	"slices"
	"strconv"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
)

// FormatQuery returns text with the same meaning as a query, with every IRI in full. The tree must
// come from the parser, though its patterns may be joined with Values and projected anew. Unnamed
// variables become blank nodes or expressions again, so they cannot be projected, and Values cannot
// hold blank nodes.
func FormatQuery(q *algebra.Query) string {
	f := newFormatter(q.Vars)
	if q.Base != "" {
		f.write("BASE ").term(rdf.IRI(q.Base)).write("\n")
	}
	c := f.clauses(q.Pattern)
	if q.Form != algebra.Select && c.project != nil {
		c = &clauses{where: q.Pattern} // the clauses are those of a subquery
	}
	switch q.Form {
	case algebra.Select:
		f.selectClause(c)
	case algebra.Ask:
		f.write("ASK")
	case algebra.Construct:
		f.write("CONSTRUCT {").triples(q.Template).write(" }")
	case algebra.Describe:
		f.describeClause(q.Resources)
	}
	if q.Dataset != nil {
		for _, graph := range q.Dataset.Default {
			f.write(" FROM ").term(graph)
		}
		for _, graph := range q.Dataset.Named {
			f.write(" FROM NAMED ").term(graph)
		}
	}
	f.whereAndModifiers(c)
	return string(f.out)
}

// FormatExpr returns an expression as text for people; an unnamed variable shows as a blank node.
func FormatExpr(e algebra.Expr, vars algebra.Vars) string {
	return string(newFormatter(vars).expr(e).out)
}

// FormatPath returns a property path as text.
func FormatPath(path algebra.Path) string {
	return string(newFormatter(nil).path(path, alternativeLevel).out)
}

type formatter struct {
	out        []byte
	vars       algebra.Vars
	aggregates map[algebra.Var]algebra.Aggregate
}

func newFormatter(vars algebra.Vars) *formatter {
	return &formatter{vars: vars, aggregates: map[algebra.Var]algebra.Aggregate{}}
}

func (f *formatter) write(text string) *formatter {
	f.out = append(f.out, text...)
	return f
}

func (f *formatter) term(t rdf.Term) *formatter {
	f.out = t.Append(f.out)
	return f
}

func (f *formatter) variable(v algebra.Var) *formatter {
	if name := f.vars[v].Name; name != "" {
		return f.write("?").write(name)
	}
	return f.write("_:v").write(strconv.Itoa(int(v)))
}

// clauses are the operators of one query level, taken apart again.
type clauses struct {
	slice    *algebra.Slice
	modifier string
	project  *algebra.Project
	order    *algebra.OrderBy
	where    algebra.Pattern

	// These are set only for a level that groups; otherwise they can stay in the WHERE clause.
	group    *algebra.Group
	assigned map[algebra.Var]algebra.Expr
	values   *algebra.Values
	having   algebra.Expr
}

func (f *formatter) clauses(p algebra.Pattern) *clauses {
	c := new(clauses)
	if slice, ok := p.(*algebra.Slice); ok {
		c.slice, p = slice, slice.Input
	}
	if distinct, ok := p.(*algebra.Distinct); ok {
		c.modifier, p = " DISTINCT", distinct.Input
	} else if reduced, ok := p.(*algebra.Reduced); ok {
		c.modifier, p = " REDUCED", reduced.Input
	}
	if project, ok := p.(*algebra.Project); ok {
		c.project, p = project, project.Input
	}
	if order, ok := p.(*algebra.OrderBy); ok {
		c.order, p = order, order.Input
	}
	c.where = p
	c.findGroup(p)
	if c.group != nil {
		for _, aggregate := range c.group.Aggregates {
			f.aggregates[aggregate.Var] = aggregate
		}
	}
	return c
}

func (c *clauses) findGroup(p algebra.Pattern) {
	grouped := *c
	grouped.assigned = map[algebra.Var]algebra.Expr{}
	if filter, ok := p.(*algebra.Filter); ok { // It is a HAVING, perhaps one that reads what SELECT assigns.
		grouped.having, p = filter.Expr, filter.Input
	}
	for extend, ok := p.(*algebra.Extend); ok; extend, ok = p.(*algebra.Extend) {
		grouped.assigned[extend.Var], p = extend.Expr, extend.Input
	}
	if join, ok := p.(*algebra.Join); ok && len(join.Inputs) == 2 {
		grouped.values, _ = join.Inputs[1].(*algebra.Values)
		p = join.Inputs[0]
	}
	if filter, ok := p.(*algebra.Filter); ok {
		grouped.having, p = filter.Expr, filter.Input
	}
	if group, ok := p.(*algebra.Group); ok {
		grouped.group, grouped.where = group, group.Input
		*c = grouped
	}
}

func (f *formatter) selectClause(c *clauses) {
	f.write("SELECT").write(c.modifier)
	if c.project == nil || len(c.project.Vars) == 0 {
		f.write(" *")
		return
	}
	for _, v := range c.project.Vars {
		if expr := c.assigned[v]; expr != nil {
			f.write(" (").expr(expr).write(" AS ").variable(v).write(")")
		} else {
			f.write(" ").variable(v)
		}
	}
}

func (f *formatter) describeClause(resources []algebra.Node) {
	f.write("DESCRIBE")
	if len(resources) == 0 {
		f.write(" *")
	}
	for _, resource := range resources {
		f.write(" ").node(resource)
	}
}

func (f *formatter) whereAndModifiers(c *clauses) {
	if c.group == nil {
		f.write(" WHERE ").group(c.where)
	} else {
		f.groupedWhere(c.group)
	}
	if c.having != nil {
		f.write(" HAVING (").expr(c.having).write(")")
	}
	if c.order != nil {
		f.write(" ORDER BY")
		for _, key := range c.order.Keys {
			f.write(either(key.Descending, " DESC(", " ASC(")).expr(key.Expr).write(")")
		}
	}
	if c.slice != nil && c.slice.Offset > 0 {
		f.write(" OFFSET ").write(strconv.Itoa(c.slice.Offset))
	}
	if c.slice != nil && c.slice.Limit != algebra.NoLimit {
		f.write(" LIMIT ").write(strconv.Itoa(c.slice.Limit))
	}
	if c.values != nil {
		f.values(c.values)
	}
}

// groupedWhere writes WHERE and GROUP BY, which takes back the Extends that compute keys.
func (f *formatter) groupedWhere(group *algebra.Group) {
	where, plain := group.Input, algebra.SetOf(group.Keys...)
	var computed []*algebra.Extend
	for extend, ok := where.(*algebra.Extend); ok && plain.Has(extend.Var); extend, ok = where.(*algebra.Extend) {
		computed, where = append(computed, extend), extend.Input
		plain = plain.Without(algebra.SetOf(extend.Var))
	}
	f.write(" WHERE ").group(where)
	if len(group.Keys) > 0 {
		f.write(" GROUP BY")
	}
	for _, key := range group.Keys {
		if plain.Has(key) {
			f.write(" ").variable(key)
		}
	}
	for _, extend := range slices.Backward(computed) {
		f.write(" (").expr(extend.Expr)
		if f.vars[extend.Var].Name != "" {
			f.write(" AS ").variable(extend.Var)
		}
		f.write(")")
	}
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
