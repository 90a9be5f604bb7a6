// Package report holds validation results and writes them for people and for programs.
//
// A [Report] lists each [Result], with those of one constraint together as a [Group]. [Report.Write]
// gives it in any [Format], and a [Locator] adds the lines of the data files. The client decodes
// reports, so this package must import nothing of the validator or the store.
package report

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/propertypath"
	"github.com/onticdb/ontic/rdf/vocab"
)

// Report is the outcome of a validation.
type Report struct {
	// Conforms is false if there is a result of any severity (SHACL 3.6.1.1), or anything Unchecked.
	Conforms bool
	// FocusNodes counts the distinct target nodes that were checked.
	FocusNodes int
	// Results are sorted: the gravest first, and those of one Group together.
	Results []Result
	// Omitted counts the results that Bounded left out.
	Omitted []Omission
	// Prefixes shorten the names that people read.
	Prefixes *rdf.Prefixes
	// Notes say why the outcome may mean less than it seems to.
	Notes []string
	// Unchecked names what the shapes ask for that could not be checked. Unless it is empty the data
	// is not judged: results may be missing, and those listed may be wrong.
	Unchecked []string
	// RulesNotRun counts the shapes' rules, if rules were off.
	RulesNotRun int
	// Consistency says that the whole graph was checked against its OWL axioms, whatever FocusNodes is.
	Consistency bool
}

// Key identifies a result for as long as the shapes stay the same. It is made from terms, so it is
// the same on every replica.
type Key [16]byte

// String returns the key in hexadecimal.
func (k Key) String() string { return hex.EncodeToString(k[:]) }

// Group is what the results of one constraint have in common.
type Group struct {
	Severity  rdf.Term
	Shape     rdf.Term
	Owner     rdf.Term // the shape's nearest IRI, as in shapes.Shape
	Component rdf.Term
	Path      *propertypath.Path // nil if there is none
}

// Result is one validation result.
type Result struct {
	Group
	Key   Key // zero in a cause
	Focus rdf.Term
	Value rdf.Term // zero if the constraint is about the values as a whole
	// Constraint is the value of sh:sparql that gave the result, if one did.
	Constraint rdf.Term
	// Message is the author's, or else describes the failure.
	Message string
	// Messages are the author's own in every language, unless Message alone says the same.
	Messages []rdf.Term
	// Causes are some of the reasons why Value does not conform to a nested shape.
	Causes []Result
	// Annotations are those that the constraint declares by sh:resultAnnotation.
	Annotations []Annotation
	// Inferred proves the inferred triples that the result rests on. Only the first results of a report have it.
	Inferred []Step
	Source   Source
}

// Annotation is a property of a result, with one value.
type Annotation struct{ Property, Value rdf.Term }

// Source is the place in a data file that a result is about. It is zero if unknown.
type Source struct {
	File string `json:"file"`
	Line int    `json:"line,omitempty"`
}

// Omission counts results that are not listed. A Group with only a Severity stands for all the
// groups that are not listed at all.
type Omission struct {
	Group
	Count int
}

// Level ranks severities.
type Level int

// The levels. Any severity that SHACL does not define ranks as Info.
const (
	Info Level = iota
	Warning
	Violation
)

// String returns the level's name in lower case.
func (l Level) String() string { return [...]string{"info", "warning", "violation"}[l] }

// Level returns the rank of the group's severity.
func (g *Group) Level() Level {
	switch g.Severity {
	case vocab.SHViolation:
		return Violation
	case vocab.SHWarning:
		return Warning
	default:
		return Info
	}
}

// New returns the report of some results, in an order that depends on nothing but their terms.
func New(results []Result, focusNodes int, prefixes *rdf.Prefixes) *Report {
	order := make([]*Result, len(results))
	for i := range results {
		order[i] = &results[i]
	}
	slices.SortFunc(order, compareResults)
	sorted := make([]Result, len(results))
	for i, result := range order {
		sorted[i] = *result
	}
	return &Report{Conforms: len(results) == 0, FocusNodes: focusNodes, Results: sorted, Prefixes: prefixes}
}

// NewBounded is New and then [Report.Bounded], but sorts and copies only results that may be listed. The
// limit must be positive, and omitted counts any results that are not given.
func NewBounded(results iter.Seq[*Result], limit, focusNodes int, prefixes *rdf.Prefixes, omitted ...Omission) *Report {
	// Once some are omitted, the first limit candidates of a group are the least so far, in order.
	type selection struct {
		candidates []*Result
		omitted    int
	}
	groups := map[Group]*selection{}
	for result := range results {
		s := groups[result.Group]
		if s == nil {
			s = new(selection)
			groups[result.Group] = s
		}
		if s.omitted > 0 && compareResults(result, s.candidates[limit-1]) > 0 {
			s.omitted++
			continue
		}
		s.candidates = append(s.candidates, result)
		if len(s.candidates) > 2*limit {
			slices.SortFunc(s.candidates, compareResults)
			s.candidates, s.omitted = s.candidates[:limit], s.omitted+len(s.candidates)-limit
		}
	}
	var listed []Result
	omitted = slices.Clip(omitted)
	for group, s := range groups {
		for _, result := range s.candidates {
			listed = append(listed, *result)
		}
		if s.omitted > 0 {
			omitted = append(omitted, Omission{group, s.omitted})
		}
	}
	r := New(listed, focusNodes, prefixes)
	r.Omitted = omitted
	return r.Bounded(limit)
}

func compareResults(a, b *Result) int {
	if c := a.compare(&b.Group); c != 0 {
		return c
	}
	if c := compareTerms(a.Focus, b.Focus); c != 0 {
		return c
	}
	return cmp.Or(compareTerms(a.Value, b.Value), slices.Compare(a.Key[:], b.Key[:]))
}

func (g *Group) compare(h *Group) int {
	if *g == *h {
		return 0
	}
	return cmp.Or(
		cmp.Compare(h.Level(), g.Level()), compareTerms(g.Severity, h.Severity), compareTerms(g.Owner, h.Owner),
		comparePaths(g.Path, h.Path), compareTerms(g.Shape, h.Shape), compareTerms(g.Component, h.Component))
}

func compareTerms(a, b rdf.Term) int { return strings.Compare(a.Key(), b.Key()) }

func comparePaths(a, b *propertypath.Path) int {
	switch {
	case a == b:
		return 0
	case a == nil:
		return -1
	case b == nil:
		return 1
	}
	return cmp.Or(cmp.Compare(a.Operator, b.Operator), cmp.Compare(a.IRI, b.IRI),
		slices.CompareFunc(a.Operands, b.Operands, comparePaths))
}

// A section is the listed and the omitted results of one group.
type section struct {
	Group
	results []Result
	omitted int
}

func (s *section) size() int { return len(s.results) + s.omitted }

func (r *Report) sections() []section {
	var sections []section
	for start, end := 0, 0; start < len(r.Results); start = end {
		for end < len(r.Results) && r.Results[end].compare(&r.Results[start].Group) == 0 {
			end++
		}
		sections = append(sections, section{Group: r.Results[start].Group, results: r.Results[start:end]})
	}
	for _, omission := range r.Omitted {
		i := slices.IndexFunc(sections, func(s section) bool { return s.compare(&omission.Group) == 0 })
		if i < 0 {
			i, sections = len(sections), append(sections, section{Group: omission.Group})
		}
		sections[i].omitted += omission.Count
	}
	return sections
}

// Bounded returns a report that lists at most limit results, shared out among the groups, and
// counts the rest.
func (r *Report) Bounded(limit int) *Report {
	if len(r.Results) <= limit {
		return r
	}
	sections := r.sections()
	shares := make([]int, len(sections))
	for left := limit; left > 0; {
		for i := 0; i < len(sections) && left > 0; i++ {
			if shares[i] < len(sections[i].results) {
				shares[i]++
				left--
			}
		}
	}
	bounded := *r
	bounded.Results, bounded.Omitted = make([]Result, 0, max(limit, 0)), nil
	for i, s := range sections {
		bounded.Results = append(bounded.Results, s.results[:shares[i]]...)
		if shares[i] == 0 {
			s.Group = Group{Severity: s.Severity}
		}
		bounded.omit(s.Group, s.size()-shares[i])
	}
	return &bounded
}

func (r *Report) omit(group Group, count int) {
	if last := len(r.Omitted) - 1; last >= 0 && r.Omitted[last].Group == group {
		r.Omitted[last].Count += count
	} else if count > 0 {
		r.Omitted = append(r.Omitted, Omission{group, count})
	}
}

// Count returns the number of results at a level, omitted ones included.
func (r *Report) Count(level Level) int {
	n := 0
	for i := range r.Results {
		if r.Results[i].Level() == level {
			n++
		}
	}
	for _, omission := range r.Omitted {
		if omission.Level() == level {
			n += omission.Count
		}
	}
	return n
}

// Violations returns Count(Violation).
func (r *Report) Violations() int { return r.Count(Violation) }

// Summary returns one line such as "3 violations, 1 warning; 120 focus nodes checked".
func (r *Report) Summary() string {
	var counts []string
	for _, level := range []Level{Violation, Warning, Info} {
		if n := r.Count(level); n > 0 {
			counts = append(counts, Plural(n, [...]string{"other result", "warning", "violation"}[level]))
		}
	}
	summary := cmp.Or(strings.Join(counts, ", "), "no results")
	if r.FocusNodes > 0 || counts == nil {
		summary += "; " + Plural(r.FocusNodes, "focus node") + " checked"
	}
	return summary + r.leftOut()
}

// leftOut ends a summary with what the validation did not do.
func (r *Report) leftOut() (clauses string) {
	if len(r.Unchecked) > 0 {
		clauses += "; " + Plural(len(r.Unchecked), "part") + " of the shapes could not be checked"
	}
	if r.RulesNotRun > 0 {
		clauses += "; " + Plural(r.RulesNotRun, "rule") + " not run"
	}
	return clauses
}

// Plural returns a number with its noun, as in "2 values".
func Plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
