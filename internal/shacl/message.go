package shacl

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/validation/report"
)

// messages returns a result's Message and Messages. They may use only what the check has read, or
// a change could leave a tracked result with stale words.
func (c *Checker) messages(f *failure, detail rdf.Term) (string, []rdf.Term) {
	authored := f.shape.Messages
	if k := f.constraint; k.Kind == shapes.Satisfies && len(k.Terms) > 0 {
		authored = k.Terms
	}
	if query := f.constraint.Query; query != nil {
		if message := lookup(f.solution, "message"); message.IsLiteral() {
			authored = []rdf.Term{message}
		} else if len(query.Messages) > 0 {
			authored = c.substitute(query.Messages, f.solution)
		} else {
			authored = c.substitute(authored, f.solution)
		}
	}
	switch {
	case len(authored) == 0:
		return c.describe(f, detail), nil
	case len(authored) == 1 && authored[0].Kind() == rdf.KindString:
		return authored[0].Value(), nil
	}
	english := slices.IndexFunc(authored, func(t rdf.Term) bool { return t.Language() == "" || xsd.LangMatches(t.Language(), "en") })
	return authored[max(english, 0)].Value(), authored
}

var placeholder = regexp.MustCompile(`\{[?$][^{}\s]+\}`)

// substitute fills {$name} and {?name} from a solution (SHACL 5.3.2).
func (p *Program) substitute(templates []rdf.Term, solution []shapes.Argument) []rdf.Term {
	messages := make([]rdf.Term, len(templates))
	for i, template := range templates {
		text := placeholder.ReplaceAllStringFunc(template.Value(), func(match string) string {
			switch value := lookup(solution, match[2:len(match)-1]); {
			case value.IsZero():
				return match
			case value.IsLiteral():
				return value.Value()
			default:
				return p.Name(value)
			}
		})
		messages[i] = rdf.String(text)
		if template.Language() != "" {
			messages[i] = rdf.LangString(text, template.Language(), template.Direction())
		}
	}
	return messages
}

func (c *Checker) describe(f *failure, detail rdf.Term) string {
	k := f.constraint
	parameter := c.Name(k.Parameter)
	switch k.Kind {
	case shapes.Class:
		return "must be an instance of " + parameter
	case shapes.Datatype:
		if c.borrow(0, f.value).Datatype() == k.Parameter {
			return "is not a well-formed " + parameter
		}
		return "must have datatype " + parameter
	case shapes.NodeKind:
		return "must be of kind " + parameter
	case shapes.MinExclusive:
		return "must be greater than " + parameter
	case shapes.MinInclusive:
		return "must be at least " + parameter
	case shapes.MaxExclusive:
		return "must be less than " + parameter
	case shapes.MaxInclusive:
		return "must be at most " + parameter
	case shapes.MinLength:
		return "must have at least " + report.Plural(k.Count, "character")
	case shapes.MaxLength:
		return "must have at most " + report.Plural(k.Count, "character")
	case shapes.Pattern:
		return "must match the pattern " + parameter
	case shapes.LanguageIn:
		return "must be in one of the languages " + list(k.Terms, c.Name)
	case shapes.In:
		return "must be one of " + list(k.Terms, c.Name)
	case shapes.HasValue:
		return "must have the value " + parameter
	case shapes.Closed:
		return "the shape is closed and does not allow " + c.Name(detail)
	case shapes.Satisfies:
		return "does not make the sh:expression of " + c.shapeName(f.shape) + " true"
	case shapes.SPARQL:
		return "breaks a SPARQL constraint of " + c.shapeName(f.shape)
	case shapes.Not, shapes.And, shapes.Or, shapes.Xone, shapes.Node:
		return c.describeLogic(f)
	default:
		return c.describeMultivalue(f, detail)
	}
}

func (c *Checker) describeLogic(f *failure) string {
	k := f.constraint
	names := list(k.shapes, c.shapeName)
	if len(k.shapes) == 1 {
		names = c.shapeName(k.shapes[0])
	}
	switch k.Kind {
	case shapes.Not:
		return "must not conform to " + names
	case shapes.And:
		return "must conform to all of " + names
	case shapes.Or:
		return "must conform to at least one of " + names
	case shapes.Xone:
		return fmt.Sprintf("must conform to exactly one of %s, and conforms to %d", names, c.countConforming(k.shapes, f.value, len(k.shapes)))
	default:
		return "must conform to " + names
	}
}

func (c *Checker) describeMultivalue(f *failure, detail rdf.Term) string {
	k, found := f.constraint, len(f.counted)
	switch k.Kind {
	case shapes.MinCount:
		return fmt.Sprintf("must have at least %s, and has %d", report.Plural(k.Count, "value"), found)
	case shapes.MaxCount:
		return fmt.Sprintf("must have at most %s, and has %d", report.Plural(k.Count, "value"), found)
	case shapes.QualifiedMinCount:
		return fmt.Sprintf("must have at least %s conforming to %s, and has %d", report.Plural(k.Count, "value"), c.shapeName(k.shapes[0]), found)
	case shapes.QualifiedMaxCount:
		return fmt.Sprintf("must have at most %s conforming to %s, and has %d", report.Plural(k.Count, "value"), c.shapeName(k.shapes[0]), found)
	case shapes.UniqueLang:
		return fmt.Sprintf("must have at most 1 value in the language %s, and has %d", detail, found)
	case shapes.Equals:
		if !detail.IsZero() {
			return "is missing here, but is a value of " + c.Name(k.Parameter)
		}
		return "must also be a value of " + c.Name(k.Parameter)
	case shapes.Disjoint:
		return "must not also be a value of " + c.Name(k.Parameter)
	case shapes.LessThan:
		return fmt.Sprintf("must be less than %s, which is %s", c.Name(k.Parameter), c.Name(detail))
	default:
		return fmt.Sprintf("must be at most %s, which is %s", c.Name(k.Parameter), c.Name(detail))
	}
}

// Name abbreviates a term for a message.
func (p *Program) Name(t rdf.Term) string { return report.Abbreviate(p.Model.Prefixes, t) }

// shapeName names a shape by its IRI, or else by what its author would recognise it by.
func (p *Program) shapeName(s *Shape) string {
	switch {
	case s.Node.IsIRI():
		return p.Name(s.Node)
	case s.Path != nil:
		return "[ sh:path " + s.Path.Format(p.Model.Prefixes) + " ]"
	case len(s.constraints) == 1 && !s.constraints[0].Parameter.IsBlank():
		k := s.constraints[0]
		return "[ " + report.ConstraintName(p.Model.Prefixes, k.Component) + " " + p.Name(k.Parameter) + " ]"
	case s.Owner.IsIRI():
		return "a shape in " + p.Name(s.Owner)
	default:
		return "an unnamed shape"
	}
}

// list names the first few members of a list.
func list[T any](members []T, name func(T) string) string {
	const longest = 10
	names := make([]string, min(len(members), longest))
	for i := range names {
		names[i] = name(members[i])
	}
	if len(members) > longest {
		names = append(names, fmt.Sprintf("and %d more", len(members)-longest))
	}
	return "(" + strings.Join(names, " ") + ")"
}
