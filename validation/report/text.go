package report

import (
	"bufio"
	"fmt"
	"strconv"
	"strings"

	"github.com/onticdb/ontic/internal/terminal"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// longestLiteral is the number of characters of a literal that people are shown.
const longestLiteral = 80

// writeText leaves errors to the writer's Flush.
func (r *Report) writeText(w *bufio.Writer) {
	var lines []string
	for _, s := range r.sections() {
		lines = append(lines, fmt.Sprintf("%s: %s (%d)", r.localName(s.Severity), r.title(&s.Group), s.size()))
		for i := range s.results {
			lines = r.appendLines(lines, &s.results[i], "  ")
		}
		if s.omitted > 0 && len(s.results) > 0 {
			lines = append(lines, fmt.Sprintf("  ... and %d more", s.omitted))
		}
		lines = append(lines, "")
	}
	for _, reason := range r.Unchecked {
		lines = append(lines, "Not checked: "+reason)
	}
	for _, note := range r.Notes {
		lines = append(lines, "Note: "+note)
	}
	for _, line := range append(lines, r.verdict()) {
		_, _ = w.WriteString(printable(line) + "\n")
	}
}

func (r *Report) verdict() string {
	switch {
	case len(r.Unchecked) > 0:
		return "Could not be judged: " + r.Summary() + "."
	case !r.Conforms:
		return "Does not conform: " + r.Summary() + "."
	case r.FocusNodes == 0 && r.Consistency:
		return "Consistent with its OWL axioms; no shape has a focus node" + r.leftOut() + "."
	case r.FocusNodes == 0:
		return "Nothing was checked: there are 0 focus nodes" + r.leftOut() + "."
	default:
		return "Conforms: " + Plural(r.FocusNodes, "focus node") + " checked" + r.leftOut() + "."
	}
}

// title names a group, as in "sh:minCount on ex:name in ex:PersonShape".
func (r *Report) title(g *Group) string {
	if g.Component.IsZero() {
		return "other constraints"
	}
	title := ConstraintName(r.Prefixes, g.Component)
	if g.Path != nil {
		title += " on " + g.Path.Format(r.Prefixes)
	}
	if g.Owner.IsZero() {
		return title + " in an unnamed shape"
	}
	return title + " in " + r.Prefixes.Format(g.Owner)
}

// ConstraintName names a standard component by its parameter, which is what a shape's author wrote.
func ConstraintName(prefixes *rdf.Prefixes, component rdf.Term) string {
	local, standard := strings.CutPrefix(component.Value(), vocab.SH)
	local = strings.TrimSuffix(local, "ConstraintComponent")
	switch {
	case !standard || local == "":
		return prefixes.Format(component)
	case component == vocab.SHSPARQLConstraintComponent:
		return "sh:sparql"
	default:
		return "sh:" + strings.ToLower(local[:1]) + local[1:]
	}
}

func (r *Report) localName(severity rdf.Term) string {
	if local, standard := strings.CutPrefix(severity.Value(), vocab.SH); standard {
		return local
	}
	return r.Prefixes.Format(severity)
}

// appendLines describes a result, with its causes indented below it.
func (r *Report) appendLines(lines []string, result *Result, indent string) []string {
	line := indent + r.statement(result) + ": " + result.Message
	if source := result.Source; source.Line > 0 {
		line += fmt.Sprintf(" [%s:%d]", source.File, source.Line)
	} else if source.File != "" {
		line += " [" + source.File + "]"
	}
	lines = append(lines, line)
	for i, step := range ProofLines(result.Inferred, r.Prefixes) {
		if i == 0 {
			lines = append(lines, strings.Repeat(" ", len(indent))+"  This rests on what is inferred:")
		}
		lines = append(lines, strings.Repeat(" ", len(indent))+"    "+step)
	}
	for i := range result.Causes {
		lines = r.appendLines(lines, &result.Causes[i], strings.Repeat(" ", len(indent))+"- ")
	}
	return lines
}

// statement returns the focus node, the path and the value, as far as the result has them.
func (r *Report) statement(result *Result) string {
	statement := Abbreviate(r.Prefixes, result.Focus)
	if result.Path != nil {
		statement += " " + result.Path.Format(r.Prefixes)
	}
	if !result.Value.IsZero() && (result.Path != nil || result.Value != result.Focus) {
		statement += " " + Abbreviate(r.Prefixes, result.Value)
	}
	return statement
}

// Abbreviate writes a term for people: with a prefixed name, and a long literal cut short.
func Abbreviate(prefixes *rdf.Prefixes, t rdf.Term) string {
	if t.IsLiteral() && len(t.Value()) > longestLiteral {
		if start := fmt.Sprintf("%.*s", longestLiteral, t.Value()); start != t.Value() {
			t = rdf.FromKey(strings.TrimSuffix(t.Key(), t.Value()) + start + "...")
		}
	}
	return prefixes.Format(t)
}

// printable escapes the characters by which data could steer a terminal or forge a line.
func printable(text string) string {
	var clean strings.Builder
	for _, r := range text {
		if terminal.Steers(r) {
			clean.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			clean.WriteRune(r)
		}
	}
	return clean.String()
}
