package report

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/onticdb/ontic/rdf"
)

// Explanation says why a triple holds. A validation result has the same steps for the inferred triples that it
// rests on.
type Explanation struct {
	Triple Triple `json:"triple"`
	Status Status `json:"status"`
	// Steps has one step for each inferred triple in the proof, that of Triple first. The other premises are asserted.
	Steps []Step `json:"steps,omitempty"`
	// Truncated says that the proof has more steps than are listed.
	Truncated bool              `json:"truncated,omitempty"`
	Prefixes  map[string]string `json:"prefixes,omitempty"`
}

// Status says whether a triple holds, and how.
type Status string

// The statuses. A triple that the reader may not see is absent.
const (
	Asserted Status = "asserted"
	Inferred Status = "inferred"
	Absent   Status = "absent"
)

// Step is the application of a rule.
type Step struct {
	Triple Triple `json:"triple"`
	// Rule is the name of a rule of RDFS or OWL, or sh:TripleRule or sh:SPARQLRule. It is empty if no proof can be
	// shown, as when the reader may not see the premises.
	Rule string `json:"rule,omitempty"`
	// Shape is that of a SHACL rule, if it has an IRI.
	Shape    string   `json:"shape,omitempty"`
	Premises []Triple `json:"premises,omitempty"`
	// Unless has the patterns that the rule requires to have no match. An empty term is any.
	Unless [][]Triple `json:"unless,omitempty"`
	// Omitted counts the premises that are not listed.
	Omitted int `json:"omitted,omitempty"`
}

// Triple has its terms as a report's JSON does: an IRI bare, and any other in N-Triples syntax.
type Triple struct {
	Subject   string `json:"subject"`
	Predicate string `json:"predicate"`
	Object    string `json:"object"`
}

// TripleOf leaves out a quad's graph.
func TripleOf(q rdf.Quad) Triple { return Triple{termText(q.S), termText(q.P), termText(q.O)} }

// Format writes the triple for people, with [] for any term.
func (t Triple) Format(prefixes *rdf.Prefixes) string {
	words := []string{t.Subject, t.Predicate, t.Object}
	for i, text := range words {
		words[i] = "[]"
		if term := new(decoder).term(text); !term.IsZero() {
			words[i] = Abbreviate(prefixes, term)
		}
	}
	return strings.Join(words, " ")
}

// WriteText writes the proof as a tree.
func (e *Explanation) WriteText(w io.Writer) error {
	prefixes := new(rdf.Prefixes)
	for _, name := range slices.Sorted(maps.Keys(e.Prefixes)) {
		prefixes.Set(name, e.Prefixes[name])
	}
	lines := ProofLines(e.Steps, prefixes)
	switch {
	case e.Status == Asserted:
		lines = []string{e.Triple.Format(prefixes) + " is asserted"}
	case e.Status == Absent:
		lines = []string{e.Triple.Format(prefixes) + " is neither asserted nor inferred"}
	case e.Truncated:
		lines = append(lines, "The proof goes on: ask about a triple that is marked ...")
	}
	for _, line := range lines {
		if _, err := io.WriteString(w, printable(line)+"\n"); err != nil {
			return err
		}
	}
	return nil
}

// maxIndent keeps the lines of a deep proof short.
const maxIndent = 24

// ProofLines returns steps as trees, with the premises of each below it. An inferred triple is followed by its rule.
func ProofLines(steps []Step, prefixes *rdf.Prefixes) (lines []string) {
	byTriple, written := map[Triple]*Step{}, map[Triple]bool{}
	for i := range steps {
		byTriple[steps[i].Triple] = &steps[i]
	}
	var write func(t Triple, depth int)
	write = func(t Triple, depth int) {
		indent, step := strings.Repeat("  ", min(depth, maxIndent)), byTriple[t]
		line := indent + t.Format(prefixes)
		switch {
		case step == nil:
			lines = append(lines, line)
			return
		case written[t]:
			lines = append(lines, line+"  [see above]")
			return
		}
		lines, written[t] = append(lines, line+"  ["+step.ruleName(prefixes)+"]"), true
		for _, premise := range step.Premises {
			write(premise, depth+1)
		}
		for _, patterns := range step.Unless {
			words := make([]string, len(patterns))
			for i, pattern := range patterns {
				words[i] = pattern.Format(prefixes)
			}
			lines = append(lines, indent+"  and no "+strings.Join(words, " . "))
		}
		if step.Omitted > 0 {
			lines = append(lines, indent+"  ... "+Plural(step.Omitted, "more premise"))
		}
	}
	for _, step := range steps {
		if !written[step.Triple] {
			write(step.Triple, 0)
		}
	}
	return lines
}

func (s *Step) ruleName(prefixes *rdf.Prefixes) string {
	if s.Shape != "" {
		return s.Rule + " of " + prefixes.Format(rdf.IRI(s.Shape))
	}
	return cmp.Or(s.Rule, "inferred; no proof can be shown")
}
