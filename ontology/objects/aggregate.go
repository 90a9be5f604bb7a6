package objects

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/wire"
)

const (
	maxGroupKeys  = 4
	maxAggregates = 12
)

// An aggregation is a grouping under construction. Each aggregate reads its own branch of a union, so
// the values of one field do not multiply those of another.
type aggregation struct {
	*query
	view     View
	t        *Type
	filter   *Filter
	group    algebra.Group
	branches []algebra.Pattern
	// names and columns are the keys, then the aggregates.
	names   []string
	columns []algebra.Var
	// finals compute columns from the set functions.
	finals []*algebra.Extend
}

// Aggregate answers with [Groups]. An object with several values for a key is in the group of each.
func (v View) Aggregate(ctx context.Context, request AggregateRequest) (_ json.RawMessage, err error) {
	defer v.redact(&err)
	limit, err := checkLimit(request.Limit)
	if err != nil {
		return nil, err
	}
	a, err := v.newAggregation(request)
	if err != nil {
		return nil, err
	}
	ordered, err := a.ordered(request.OrderBy)
	if err != nil {
		return nil, err
	}
	out, groups, keys := []byte(`{"groups":[`), 0, len(request.GroupBy)
	empty := true // so far, every figure is that of no objects
	for row, err := range a.rows(ctx, v, &algebra.Slice{Input: ordered, Limit: limit + 1}, a.columns) {
		groups++
		switch {
		case err != nil:
			return nil, err
		case groups > limit || len(out) >= pageBytes(limit):
			return append(out, `],"truncated":true}`...), nil
		case groups > 1:
			out = append(out, ',')
		}
		empty = keys == 0 && !slices.ContainsFunc(row, func(t rdf.Term) bool { return !t.IsZero() && t.Value() != "0" })
		out = v.Schema.appendMembers(append(out, `{"key":`...), a.names[:keys], row[:keys])
		out = append(v.Schema.appendMembers(append(out, `,"values":`...), a.names[keys:], row[keys:]), '}')
	}
	out = append(out, "]}"...)
	if !empty {
		return out, nil
	}
	return v.withCaseHintIfNone(ctx, out, a.t, a.filter)
}

func (s *Schema) appendMembers(dst []byte, names []string, values []rdf.Term) []byte {
	dst = append(dst, '{')
	for i, t := range values {
		if i > 0 {
			dst = append(dst, ',')
		}
		if t.IsLiteral() && len(t.Value()) > maxListedText {
			t = rdf.String(abbreviate(t.Value(), maxListedText))
		}
		dst = s.AppendValue(append(rdf.AppendQuoted(dst, names[i]), ':'), t)
	}
	return append(dst, '}')
}

func (v View) newAggregation(request AggregateRequest) (*aggregation, error) {
	t, err := v.ShownType(request.Type)
	if err != nil {
		return nil, err
	}
	filter, err := v.parseFilter(t, request.Filter)
	if err != nil {
		return nil, err
	}
	if len(request.GroupBy) > maxGroupKeys || len(request.Aggregates) > maxAggregates {
		return nil, fault.New(fault.LimitExceeded, "a request takes at most %d group_by fields and %d aggregates", maxGroupKeys, maxAggregates)
	}
	a := &aggregation{query: v.newQuery(), view: v, t: t, filter: filter}
	members, err := a.members(filter, request.GroupBy)
	if err != nil {
		return nil, err
	}
	if len(request.Aggregates) == 0 {
		request.Aggregates = Names{"count"}
	}
	for _, text := range request.Aggregates {
		if err := a.addAggregate(text); err != nil {
			return nil, err
		}
	}
	values := a.branches[0]
	if len(a.branches) > 1 {
		values = &algebra.Union{Inputs: a.branches}
	}
	// A group whose objects lack the values must still be there.
	a.group.Input = &algebra.LeftJoin{Left: members, Right: values}
	return a, nil
}

// members returns the pattern that gives each object once for each group that it is in.
func (a *aggregation) members(filter *Filter, groupBy Names) (algebra.Pattern, error) {
	members := a.objects(a.t, filter)
	for _, text := range groupBy {
		text, alias, _ := strings.Cut(text, wire.AliasSeparator)
		path, period, err := a.view.groupKey(a.t, text)
		if err != nil {
			return nil, err
		}
		values, key := a.follow(path)
		members, a.repeats = &algebra.LeftJoin{Left: members, Right: values}, a.repeats || len(path) > 1 || period != nil
		if period != nil {
			extended := &algebra.Extend{Input: members, Var: a.newVar(), Expr: period(key)}
			members, key = extended, extended.Var
		}
		if err := a.addColumn(cmp.Or(strings.TrimSpace(alias), text), key); err != nil {
			return nil, err
		}
		a.group.Keys = append(a.group.Keys, key)
	}
	if a.repeats {
		members = &algebra.Distinct{Input: &algebra.Project{Input: members, Vars: append([]algebra.Var{self}, a.group.Keys...)}}
	}
	return members, nil
}

func (a *aggregation) addColumn(name string, v algebra.Var) error {
	if slices.Contains(a.names, name) || len(name) > maxListedText {
		return invalid("%s is given twice, or is too long", quote(name))
	}
	a.names, a.columns = append(a.names, name), append(a.columns, v)
	return nil
}

// addAggregate reads "count", "sum(total)" or "sum(total) as revenue".
func (a *aggregation) addAggregate(text string) error {
	text, name, aliased := strings.Cut(text, wire.AliasSeparator)
	function, field, _ := strings.Cut(strings.TrimSuffix(text, ")"), "(")
	if field = strings.TrimSpace(field); field == "*" || field == idField {
		field = ""
	}
	if !aliased {
		name = strings.TrimSuffix(text, "()")
	}
	kind := fold(function)
	if !slices.Contains([]string{"count", "countdistinct", "sum", "avg", "min", "max"}, kind) {
		return suggest("there is no aggregate "+quote(function), "", []candidate{
			{name: "count"}, {name: "count_distinct(field)"}, {name: "sum(field)"}, {name: "avg(field)"}, {name: "min(field)"}, {name: "max(field)"},
		})
	}
	value, err := a.addBranch(kind, field)
	if err != nil {
		return err
	}
	column := a.newVar()
	a.finals = append(a.finals, &algebra.Extend{Var: column, Expr: a.compute(kind, value)})
	return a.addColumn(strings.TrimSpace(name), column)
}

// addBranch returns the variable that is bound once for each value that an aggregate reads.
func (a *aggregation) addBranch(kind, field string) (algebra.Var, error) {
	if field == "" && kind != "count" {
		return 0, invalid("%s needs a field, as in sum(total)", kind)
	}
	if field == "" {
		one := a.newVar()
		a.branches = append(a.branches, &algebra.Values{Vars: []algebra.Var{one}, Rows: [][]rdf.Term{{rdf.Typed("1", vocab.XSDInteger)}}})
		return one, nil
	}
	path, err := a.view.path(a.t, field)
	if err != nil && strings.Contains(field, "-") {
		return a.addElapsed(field, err)
	} else if err != nil {
		return 0, err
	}
	values, value := a.follow(path)
	if f := path[len(path)-1]; kind == "sum" || kind == "avg" {
		isNumeric := func(datatype rdf.Term) bool { return xsd.KindOf(datatype).IsNumeric() }
		if f.Link || len(f.Datatypes) > 0 && !slices.ContainsFunc(f.Datatypes, isNumeric) {
			return 0, invalid("%s needs numbers, which %s does not hold", kind, f.Name)
		}
		values = &algebra.Filter{Input: values, Expr: call(algebra.FuncIsNumeric, value)}
	}
	a.branches = append(a.branches, values)
	return value, nil
}

// compute returns an aggregate of value, which is unbound in the rows of other branches. Only COUNT
// and MAX pass over those by themselves.
func (a *aggregation) compute(kind string, value algebra.Var) algebra.Expr {
	apply := func(f algebra.AggregateFunc, operand algebra.Expr) algebra.Var {
		result := a.newVar()
		a.group.Aggregates = append(a.group.Aggregates, algebra.Aggregate{Var: result, Func: f, Expr: operand, Distinct: kind == "countdistinct"})
		return result
	}
	orElse := func(t rdf.Term) algebra.Expr { return call(algebra.FuncCoalesce, value, constant(t)) }
	zero := rdf.Typed("0", vocab.XSDInteger)
	switch kind {
	case "sum":
		return apply(algebra.Sum, orElse(zero))
	case "avg":
		return call(algebra.FuncDivide, apply(algebra.Sum, orElse(zero)), apply(algebra.Count, value))
	case "max":
		return apply(algebra.Max, value)
	case "min":
		last := rdf.TripleTerm(vocab.RDFType, vocab.RDFType, vocab.RDFType) // a triple term sorts after every value
		least, unbound := apply(algebra.Min, orElse(last)), a.newVar()
		return call(algebra.FuncIf, call(algebra.FuncIsTriple, least), unbound, least)
	default:
		return apply(algebra.Count, value)
	}
}

// ordered sorts the groups as asked and then by their keys, with missing values last.
func (a *aggregation) ordered(orderBy Names) (algebra.Pattern, error) {
	sorted := &algebra.OrderBy{Input: &a.group}
	for _, final := range a.finals {
		final.Input, sorted.Input = sorted.Input, final
	}
	if len(orderBy) > len(a.names) {
		return nil, invalid("order_by has more names than group_by and aggregates together")
	}
	sortBy := func(column algebra.Var, descending bool) {
		sorted.Keys = append(sorted.Keys,
			algebra.OrderKey{Expr: call(algebra.FuncBound, column), Descending: true}, algebra.OrderKey{Expr: column, Descending: descending})
	}
	for _, key := range orderBy {
		name, descending := direction(key)
		column := slices.Index(a.names, name)
		if column < 0 {
			return nil, invalid("groups cannot be ordered by %s; choose from %s", quote(name), strings.Join(a.names, ", "))
		}
		sortBy(a.columns[column], descending)
	}
	for _, key := range a.group.Keys {
		sortBy(key, false)
	}
	if len(a.group.Keys) == 0 {
		return sorted.Input, nil
	}
	return sorted, nil
}
