package exec

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/sparql/algebra"
)

// An endpoint that stores values, not terms, gives back what it was sent in its own spelling: Virtuoso has 1 for
// true and 1.5 for 1.50. So each row of an answer is traced to the binding that was sent by value. Two bindings
// that differ only in spelling go in separate requests, since the answer would not tell them apart.

// The significant digits by which floating-point numbers are compared.
const (
	allDigits = -1
	// fewDigits is how many Virtuoso writes.
	fewDigits = 6
)

// valueKey is the same for two lists of terms if they differ only in spelling.
func valueKey(terms []rdf.Term, digits int) string {
	var key strings.Builder
	for _, term := range terms {
		text := term.Key()
		switch v := xsd.Parse(term); {
		case v.Kind() == xsd.Boolean:
			if text = "0"; term.Value() == "true" || term.Value() == "1" {
				text = "1"
			}
		case v.Kind() == xsd.Float || v.Kind() == xsd.Double:
			rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v.Float64(), 'g', digits, 64), 64)
			text = strconv.FormatFloat(rounded, 'f', -1, 64)
		case v.Kind().IsMoment():
			seconds, nanos, _ := v.Instant()
			text = fmt.Sprint("at ", seconds, nanos)
		case v.Kind() == xsd.String || v.Kind() == xsd.AnyURI:
			text = rdf.String(term.Value()).Key()
		case v.Kind() != xsd.None:
			text = string(v.AppendString(nil))
		}
		key.WriteString(strconv.Itoa(len(text)) + ":" + text)
	}
	return key.String()
}

func (s *service) terms(ids []graph.ID) []rdf.Term {
	terms := make([]rdf.Term, len(ids))
	for i, id := range ids {
		terms[i] = s.prober.out.rt.env.Term(id)
	}
	return terms
}

// spellingNumbers returns, for each held row, which spelling of its values it has among those that are held.
func (s *service) spellingNumbers(sent []algebra.Var) []int {
	numbers, spellings := make([]int, s.held.n), map[string][][]graph.ID{}
	for row := range numbers {
		binding := make([]graph.ID, len(sent))
		s.held.readRow(binding, sent, row)
		key := valueKey(s.terms(binding), allDigits)
		numbers[row] = slices.IndexFunc(spellings[key], func(known []graph.ID) bool { return slices.Equal(known, binding) })
		if numbers[row] < 0 {
			numbers[row], spellings[key] = len(spellings[key]), append(spellings[key], binding)
		}
	}
	return numbers
}

// respeller returns the function that gives a row of the answer the spelling of the binding that it is for.
func (s *service) respeller(sent []algebra.Var) func(row []graph.ID, terms []rdf.Term) {
	bindings, columns := &s.request.bindings, make([]int, len(sent))
	for i, v := range sent {
		columns[i] = slices.Index(s.step.Columns, v)
	}
	exact, rounded := map[string][]int{}, map[string][]int{}
	for i := range bindings.n {
		terms := s.terms(bindings.row(i))
		exact[valueKey(terms, allDigits)] = []int{i}
		rounded[valueKey(terms, fewDigits)] = append(rounded[valueKey(terms, fewDigits)], i)
	}
	ids, received := make([]graph.ID, len(sent)), make([]rdf.Term, len(sent))
	return func(row []graph.ID, terms []rdf.Term) {
		for i, column := range columns {
			ids[i], received[i] = row[column], terms[column]
		}
		if len(sent) == 0 || bindings.find(ids) >= 0 {
			return
		}
		found := exact[valueKey(received, allDigits)]
		if found == nil {
			found = rounded[valueKey(received, fewDigits)]
		}
		if len(found) == 1 {
			for i, column := range columns {
				row[column] = bindings.row(found[0])[i]
			}
		}
	}
}
