package report

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/propertypath"
	"github.com/onticdb/ontic/rdf/rdfio"
)

// The JSON form. An IRI is written bare, and any other term in N-Triples syntax. The types hold
// plain strings, because a Marshaler's output is scanned again at every level above it.
type (
	jsonReport struct {
		Conforms    bool              `json:"conforms"`
		FocusNodes  int               `json:"focusNodes"`
		Results     []jsonResult      `json:"results"`
		Omitted     []jsonOmission    `json:"omitted,omitempty"`
		Unchecked   []string          `json:"unchecked,omitempty"`
		RulesNotRun int               `json:"rulesNotRun,omitempty"`
		Consistency bool              `json:"consistencyChecked,omitempty"`
		Notes       []string          `json:"notes,omitempty"`
		Prefixes    map[string]string `json:"prefixes,omitempty"`
	}
	jsonResult struct {
		Focus string  `json:"focusNode"`
		Value *string `json:"value"`
		jsonGroup
		Message     string           `json:"message"`
		Messages    []string         `json:"messages,omitempty"`
		Constraint  string           `json:"constraint,omitempty"`
		Causes      []jsonResult     `json:"causes,omitempty"`
		Annotations []jsonAnnotation `json:"annotations,omitempty"`
		Inferred    []Step           `json:"inferred,omitempty"`
		Source      Source           `json:"source,omitzero"`
		Key         string           `json:"key,omitempty"`
	}
	jsonAnnotation struct {
		Property string `json:"property"`
		Value    string `json:"value"`
	}
	jsonGroup struct {
		Path      *string            `json:"path"`
		PathTree  *propertypath.Path `json:"pathTree,omitempty"`
		Shape     string             `json:"shape,omitempty"`
		Owner     string             `json:"parentShape,omitempty"`
		Component string             `json:"component,omitempty"`
		Severity  string             `json:"severity"`
	}
	jsonOmission struct {
		jsonGroup
		Count int `json:"count"`
	}
)

func writeJSON[Document any](w io.Writer, document Document) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}

// MarshalJSON gives the JSON format.
func (r *Report) MarshalJSON() ([]byte, error) { return json.Marshal(r.toJSON()) }

// JSONShape returns a value of the type that MarshalJSON writes, from which a schema can be derived.
func (*Report) JSONShape() any { return jsonReport{} }

// JSONShape is the same for one result.
func (*Result) JSONShape() any { return jsonResult{} }

// MarshalJSON gives one member of the JSON format's results.
func (r Result) MarshalJSON() ([]byte, error) { return json.Marshal(r.toJSON()) }

func (r *Report) toJSON() jsonReport {
	j := jsonReport{
		Conforms: r.Conforms, FocusNodes: r.FocusNodes, Results: resultsToJSON(r.Results),
		Unchecked: r.Unchecked, RulesNotRun: r.RulesNotRun, Consistency: r.Consistency, Notes: r.Notes,
	}
	for _, omission := range r.Omitted {
		j.Omitted = append(j.Omitted, jsonOmission{omission.toJSON(), omission.Count})
	}
	if len(r.Results) > 0 {
		j.Prefixes = maps.Collect(r.Prefixes.All())
	}
	return j
}

func resultsToJSON(results []Result) []jsonResult {
	converted := make([]jsonResult, len(results))
	for i := range results {
		converted[i] = results[i].toJSON()
	}
	return converted
}

func (r *Result) toJSON() jsonResult {
	j := jsonResult{
		Focus: termText(r.Focus), jsonGroup: r.Group.toJSON(), Message: r.Message,
		Constraint: termText(r.Constraint), Causes: resultsToJSON(r.Causes), Source: r.Source, Inferred: r.Inferred,
	}
	for _, annotation := range r.Annotations {
		j.Annotations = append(j.Annotations, jsonAnnotation{termText(annotation.Property), termText(annotation.Value)})
	}
	if !r.Value.IsZero() {
		j.Value = new(termText(r.Value))
	}
	if r.Key != (Key{}) {
		j.Key = r.Key.String()
	}
	for _, message := range r.Messages {
		j.Messages = append(j.Messages, termText(message))
	}
	return j
}

func (g *Group) toJSON() jsonGroup {
	j := jsonGroup{Shape: termText(g.Shape), Component: termText(g.Component), Severity: termText(g.Severity)}
	if g.Owner != g.Shape {
		j.Owner = termText(g.Owner)
	}
	if g.Path != nil && g.Path.Operator == propertypath.Predicate {
		j.Path = &g.Path.IRI
	} else if g.Path != nil {
		j.Path, j.PathTree = new(g.Path.String()), g.Path
	}
	return j
}

func termText(t rdf.Term) string {
	if t.IsIRI() || t.IsZero() {
		return t.Value()
	}
	return t.String()
}

// UnmarshalJSON reads the JSON format.
func (r *Report) UnmarshalJSON(data []byte) error {
	var j jsonReport
	d := decoder{err: json.Unmarshal(data, &j)}
	*r = Report{
		Conforms: j.Conforms, FocusNodes: j.FocusNodes, Results: d.results(j.Results),
		Unchecked: j.Unchecked, RulesNotRun: j.RulesNotRun, Consistency: j.Consistency, Notes: j.Notes, Prefixes: new(rdf.Prefixes),
	}
	for _, omission := range j.Omitted {
		r.Omitted = append(r.Omitted, Omission{d.group(omission.jsonGroup), omission.Count})
	}
	for _, name := range slices.Sorted(maps.Keys(j.Prefixes)) {
		r.Prefixes.Set(name, j.Prefixes[name])
	}
	return d.err
}

// UnmarshalJSON reads one member of the JSON format's results.
func (r *Result) UnmarshalJSON(data []byte) error {
	var j jsonResult
	d := decoder{err: json.Unmarshal(data, &j)}
	*r = d.result(j)
	return d.err
}

// decoder converts from the JSON form and keeps the first error.
type decoder struct{ err error }

func (d *decoder) results(js []jsonResult) []Result {
	var results []Result
	for _, j := range js {
		results = append(results, d.result(j))
	}
	return results
}

func (d *decoder) result(j jsonResult) Result {
	r := Result{
		Group: d.group(j.jsonGroup), Focus: d.term(j.Focus), Constraint: d.term(j.Constraint),
		Message: j.Message, Causes: d.results(j.Causes), Source: j.Source, Inferred: j.Inferred,
	}
	for _, annotation := range j.Annotations {
		r.Annotations = append(r.Annotations, Annotation{d.term(annotation.Property), d.term(annotation.Value)})
	}
	if j.Value != nil {
		r.Value = d.term(*j.Value)
	}
	for _, message := range j.Messages {
		r.Messages = append(r.Messages, d.term(message))
	}
	if key, err := hex.DecodeString(j.Key); err == nil && len(key) == len(r.Key) {
		r.Key = Key(key)
	} else if j.Key != "" {
		d.fail(errors.New("a result's key must be 32 hexadecimal digits"))
	}
	return r
}

func (d *decoder) group(j jsonGroup) Group {
	g := Group{
		Severity: d.term(j.Severity), Shape: d.term(j.Shape), Owner: d.term(j.Owner),
		Component: d.term(j.Component), Path: j.PathTree,
	}
	if g.Shape.IsIRI() {
		g.Owner = g.Shape
	}
	if j.Path != nil && j.PathTree == nil {
		g.Path = &propertypath.Path{IRI: *j.Path}
	}
	return g
}

func (d *decoder) term(text string) rdf.Term {
	switch {
	case text == "":
		return rdf.Term{}
	case strings.HasPrefix(text, "_:"):
		return rdf.Blank(text[2:])
	case text[0] != '"' && text[0] != '<':
		return rdf.IRI(text)
	}
	term, err := rdfio.ParseTerm(text)
	if err != nil {
		d.fail(fmt.Errorf("a term of the report: %w", err))
	}
	return term
}

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}
