package objects

import (
	"fmt"
	"strings"
	"time"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/sparql/algebra"
)

// Aggregates read times by the rules of filters (moments.go): a value's day is the one that it is written
// with, and a value without a zone is in UTC.

// referenceMonday is the day from which times and weeks are counted.
const referenceMonday = "2024-01-01"

// A period gives the key of the group that a date or a date-time falls in.
type period func(value algebra.Expr) algebra.Expr

// groupKey reads "status", "month(placedAt)" or "day(placedAt in +09:00)". The period is nil for a plain field.
func (v View) groupKey(t *Type, text string) ([]*Field, period, error) {
	path, err := v.path(t, text)
	name, operand, isCall := cutCall(text)
	if err == nil || !isCall {
		return path, nil, err
	}
	keyOf := periodNamed(fold(name))
	if keyOf == nil {
		return nil, nil, invalid("group_by has no period %s; choose from hour, day, week, month, quarter and year, as in month(createdAt)", quote(name))
	}
	operand, zone, zoned := strings.Cut(operand, " in ")
	if path, err = v.momentPath(t, operand); err != nil {
		return nil, nil, err
	}
	if !zoned {
		return path, func(value algebra.Expr) algebra.Expr { return keyOf(cast(vocab.XSDDateTime, value)) }, nil
	}
	at, err := time.Parse("Z07:00", strings.TrimSpace(zone))
	if err != nil {
		return nil, nil, invalid("a period's zone is Z or an offset such as +09:00, not %s", quote(zone))
	}
	_, offset := at.Zone()
	return path, func(value algebra.Expr) algebra.Expr { return keyOf(inZone(value, offset)) }, nil
}

// cutCall splits "name(operand)".
func cutCall(text string) (name, operand string, isCall bool) {
	text, closed := strings.CutSuffix(text, ")")
	name, operand, opened := strings.Cut(text, "(")
	return strings.TrimSpace(name), operand, opened && closed
}

func (v View) momentPath(t *Type, name string) ([]*Field, error) {
	path, err := v.path(t, strings.TrimSpace(name))
	if err != nil {
		return nil, err
	}
	if f := path[len(path)-1]; f.Link || !f.mayHoldMoments() {
		return nil, invalid("%s holds no dates or date-times", f.Name)
	}
	return path, nil
}

// periodNamed returns a period of date-times, or nil.
func periodNamed(name string) period {
	switch name {
	case "hour":
		return func(moment algebra.Expr) algebra.Expr {
			clock := call(algebra.FuncStrAfter, call(algebra.FuncStr, moment), textOf("T"))
			return call(algebra.FuncConcat, dayOf(moment), textOf("T"), call(algebra.FuncSubstr, clock, integer(1), integer(2)), textOf(":00"))
		}
	case "day", "date":
		return dayOf
	case "week":
		return mondayOf
	case "month":
		return func(moment algebra.Expr) algebra.Expr {
			length := call(algebra.FuncSubtract, call(algebra.FuncStrLen, dayOf(moment)), integer(len("-01")))
			return call(algebra.FuncSubstr, dayOf(moment), integer(1), length)
		}
	case "quarter":
		return func(moment algebra.Expr) algebra.Expr {
			quarter := call(algebra.FuncCeil, call(algebra.FuncDivide, call(algebra.FuncMonth, moment), integer(3)))
			return call(algebra.FuncConcat, digitsOf(call(algebra.FuncYear, moment)), textOf("-Q"), digitsOf(quarter))
		}
	case "year":
		return func(moment algebra.Expr) algebra.Expr { return call(algebra.FuncYear, moment) }
	default:
		return nil
	}
}

func dayOf(moment algebra.Expr) algebra.Expr {
	return call(algebra.FuncStrBefore, call(algebra.FuncStr, moment), textOf("T"))
}

func mondayOf(moment algebra.Expr) algebra.Expr {
	const week = 7 * day
	reference := constant(rdf.Typed(referenceMonday, vocab.XSDDate))
	since := call(algebra.FuncSubtract, cast(vocab.XSDDate, dayOf(moment)), reference)
	days := call(algebra.FuncMultiply, call(algebra.FuncFloor, call(algebra.FuncDivide, since, duration(week))), integer(7))
	span := cast(dayTimeDuration(), call(algebra.FuncConcat, textOf("P"), digitsOf(call(algebra.FuncAbs, days)), textOf("D")))
	return call(algebra.FuncIf, call(algebra.FuncLess, days, integer(0)), call(algebra.FuncSubtract, reference, span), call(algebra.FuncAdd, reference, span))
}

// inZone returns what a clock shows at an offset from UTC, in seconds. A date is the same day in any zone.
func inZone(value algebra.Expr, offset int) algebra.Expr {
	start, _ := time.Parse(time.DateOnly, referenceMonday) // It is a date.
	clock := constant(rdf.Typed(start.Add(time.Duration(offset)*time.Second).Format(zonelessLayout), vocab.XSDDateTime))
	isDate := call(algebra.FuncSameTerm, call(algebra.FuncDatatype, value), constant(vocab.XSDDate))
	return call(algebra.FuncIf, isDate, cast(vocab.XSDDateTime, value), call(algebra.FuncAdd, clock, sinceReference(value)))
}

// sinceReference returns a moment as a duration, which unlike moments subtract whether or not they have a zone.
func sinceReference(value algebra.Expr) algebra.Expr {
	since := func(zone string) algebra.Expr {
		return call(algebra.FuncSubtract, cast(vocab.XSDDateTime, value), constant(rdf.Typed(referenceMonday+"T00:00:00"+zone, vocab.XSDDateTime)))
	}
	return call(algebra.FuncCoalesce, since("Z"), since(""))
}

// addElapsed is addBranch for "hours(deliveredAt - placedAt)", or without a unit for seconds. A field's name may
// have a hyphen too, so notField is the error for a text that is no such difference.
func (a *aggregation) addElapsed(text string, notField error) (algebra.Var, error) {
	unit := time.Second
	name, operand, isCall := cutCall(text)
	if isCall {
		units := map[string]time.Duration{"seconds": time.Second, "minutes": time.Minute, "hours": time.Hour, "days": day}
		if unit, text = units[fold(name)], operand; unit == 0 {
			return 0, invalid("there is no unit %s; choose from seconds, minutes, hours and days", quote(name))
		}
	}
	later, earlier, spaced := strings.Cut(text, " - ")
	if !spaced {
		later, earlier, _ = strings.Cut(text, "-")
	}
	var ends [2]algebra.Expr
	g, reached := &group{}, map[step]algebra.Var{}
	for i, end := range [...]string{strings.TrimSpace(later), strings.TrimSpace(earlier)} {
		path, err := a.view.momentPath(a.t, end)
		switch {
		case err == nil:
			ends[i] = sinceReference(a.followShared(g, path, reached))
		case strings.EqualFold(strings.TrimSuffix(end, "()"), "now"):
			ends[i] = sinceReference(call(algebra.FuncNow))
		case spaced || isCall:
			return 0, err
		default:
			return 0, notField
		}
	}
	if len(g.Triples) == 0 {
		return 0, invalid("a difference of times needs a field, as in days(now - createdAt)")
	}
	elapsed := &algebra.Extend{Input: &g.BGP, Var: a.newVar(), Expr: call(algebra.FuncDivide, call(algebra.FuncSubtract, ends[0], ends[1]), duration(unit))}
	a.branches = append(a.branches, elapsed)
	return elapsed.Var, nil
}

// A step follows a field from the nodes of a variable.
type step struct {
	from  algebra.Var
	field *Field
}

// followShared is follow for paths that must go through the same linked objects as far as they agree: the
// time from legs.start to legs.end is that of each leg, not of each pair of legs.
func (q *query) followShared(g *group, path []*Field, reached map[step]algebra.Var) algebra.Var {
	at := self
	for _, f := range path {
		next, known := reached[step{at, f}]
		if !known {
			next = q.newVar()
			reached[step{at, f}] = next
			g.add(algebra.VarNode(at), f, algebra.VarNode(next))
		}
		at = next
	}
	return at
}

func cast(datatype rdf.Term, operand algebra.Expr) algebra.Expr {
	return &algebra.Call{Func: algebra.FuncCustom, IRI: datatype, Args: []algebra.Expr{operand}}
}

func textOf(text string) algebra.Expr { return constant(rdf.String(text)) }

func integer(n int) algebra.Expr { return constant(rdf.Typed(fmt.Sprint(n), vocab.XSDInteger)) }

func digitsOf(whole algebra.Expr) algebra.Expr {
	return call(algebra.FuncStr, cast(vocab.XSDInteger, whole))
}

func dayTimeDuration() rdf.Term { return rdf.IRI(xsd.Namespace + "dayTimeDuration") }

func duration(length time.Duration) algebra.Expr {
	return constant(rdf.Typed(fmt.Sprintf("PT%dS", length/time.Second), dayTimeDuration()))
}
