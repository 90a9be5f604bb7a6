package ontology

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/results"
	"github.com/onticdb/ontic/sparql/syntax"
)

// maxAnswerRows bounds the answer to a question, which is held in memory.
const maxAnswerRows = 100_000

// Outcome says how a competency question's answer differs from the expected one.
type Outcome struct {
	// Name is the query's path in the package.
	Name   string `json:"name"`
	Passed bool   `json:"passed"`
	// Missing and Unexpected are rows, triples, or the answer to an ASK.
	Missing    []string `json:"missing,omitempty"`
	Unexpected []string `json:"unexpected,omitempty"`
}

// question is a query with its expected answer, as lines that compare equal when their terms do.
type question struct {
	name     string
	query    *algebra.Query
	expected []string
}

func isQuery(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	return extension == ".rq" || extension == ".sparql"
}

func resultFormatOf(name string) results.Format {
	return map[string]results.Format{".tsv": results.TSV, ".srj": results.JSON, ".srx": results.XML}[strings.ToLower(path.Ext(name))]
}

func stem(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

// questionFiles returns the paths of the queries, and those of the answers by stem.
func (p *Package) questionFiles() (queries []string, answers map[string][]string) {
	answers = map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(p.files)) {
		switch {
		case !strings.HasPrefix(name, questionsFolder+"/"):
		case isQuery(name):
			queries = append(queries, name)
		case resultFormatOf(name) != "" || rdfio.IsRDFName(name):
			answers[stem(name)] = append(answers[stem(name)], name)
		}
	}
	return queries, answers
}

func (p *Package) questions() (all []question, err error) {
	queries, answers := p.questionFiles()
	for _, name := range queries {
		q := question{name: name}
		if q.query, err = syntax.ParseQuery(p.files[name], syntax.Options{Base: baseOf(name)}); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		found := answers[stem(name)]
		if len(found) != 1 {
			return nil, fault.New(fault.InvalidArguments, "%s needs one expected answer beside it, and has %d: "+
				"a .tsv, .srj or .srx file of the same name, or .ttl for CONSTRUCT and DESCRIBE", name, len(found))
		}
		if q.expected, err = p.readAnswer(found[0], q.query.Form); err != nil {
			return nil, fault.New(fault.InvalidArguments, "%s: %w", found[0], err)
		}
		all = append(all, q)
	}
	return all, nil
}

func (p *Package) readAnswer(name string, form algebra.Form) ([]string, error) {
	text, format := p.files[name], resultFormatOf(name)
	switch isGraph := form == algebra.Construct || form == algebra.Describe; {
	case isGraph != (format == ""):
		return nil, errors.New("SELECT and ASK are answered in .tsv, .srj or .srx, and CONSTRUCT and DESCRIBE in RDF")
	case isGraph:
		return p.readGraphAnswer(name)
	case form == algebra.Ask && format == results.TSV:
		truth, err := strconv.ParseBool(strings.TrimSpace(text))
		if err != nil {
			return nil, errors.New("the answer to an ASK is true or false")
		}
		return []string{strconv.FormatBool(truth)}, nil
	}
	document, err := results.Read(strings.NewReader(text), format)
	if err != nil {
		return nil, err
	}
	if document.Boolean != nil {
		return []string{strconv.FormatBool(*document.Boolean)}, nil
	}
	lines := make([]string, len(document.Rows))
	for i, row := range document.Rows {
		lines[i] = rowLine(document.Variables, row, p.prefixes)
	}
	return lines, nil
}

func (p *Package) readGraphAnswer(name string) ([]string, error) {
	format, err := rdfio.FormatOfFile(name)
	if err != nil {
		return nil, err
	}
	quads, err := rdfio.NewReader(strings.NewReader(p.files[name]), format, rdfio.Options{Base: baseOf(name), Contexts: p.Contexts()}).All()
	return tripleLines(quads, p.prefixes), err
}

// rowLine does not depend on the order of the columns, and writes every blank node as [].
func rowLine(variables []string, row []rdf.Term, prefixes *rdf.Prefixes) string {
	var bindings []string
	for i, term := range row {
		if term.IsBlank() {
			bindings = append(bindings, "?"+variables[i]+" = []")
		} else if !term.IsZero() {
			bindings = append(bindings, "?"+variables[i]+" = "+prefixes.Format(term))
		}
	}
	slices.Sort(bindings)
	return "(" + strings.Join(bindings, ", ") + ")"
}

func tripleLines(quads []rdf.Quad, prefixes *rdf.Prefixes) (lines []string) {
	for _, t := range relabel(quads) {
		lines = append(lines, prefixes.Format(t.S)+" "+prefixes.Format(t.P)+" "+prefixes.Format(t.O))
	}
	return lines
}

func (q *question) ask(ctx context.Context, data *graph.Snapshot, prefixes *rdf.Prefixes, functions *sparql.Functions) (Outcome, error) {
	got, err := q.answerLines(sparql.Query(ctx, data, q.query, sparql.Options{UnionDefaultGraph: true, Functions: functions}), prefixes)
	if err != nil {
		return Outcome{}, fmt.Errorf("%s: %w", q.name, err)
	}
	outcome := Outcome{Name: q.name, Missing: without(q.expected, got), Unexpected: without(got, q.expected)}
	outcome.Passed = len(outcome.Missing)+len(outcome.Unexpected) == 0
	return outcome, nil
}

var errLongAnswer = fault.New(fault.LimitExceeded, "the answer to a question may have at most %d rows or triples", maxAnswerRows)

func (q *question) answerLines(answer *sparql.Answer, prefixes *rdf.Prefixes) (lines []string, err error) {
	switch q.query.Form {
	case algebra.Ask:
		truth, err := answer.Boolean()
		return []string{strconv.FormatBool(truth)}, err
	case algebra.Select:
		variables := answer.Variables()
		for row, err := range answer.Rows() {
			if err != nil || len(lines) == maxAnswerRows {
				return nil, cmp.Or(err, error(errLongAnswer))
			}
			lines = append(lines, rowLine(variables, row, prefixes))
		}
		return lines, nil
	}
	var quads []rdf.Quad
	for t, err := range answer.Triples() {
		if err != nil || len(quads) == maxAnswerRows {
			return nil, cmp.Or(err, error(errLongAnswer))
		}
		quads = append(quads, t.Clone())
	}
	return tripleLines(quads, prefixes), nil
}
