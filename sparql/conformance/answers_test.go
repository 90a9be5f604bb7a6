package conformance

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/big"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/internal/w3c"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sparql/results"
)

// A comparison says what, beyond the labels of blank nodes, may differ between two answers.
type comparison struct {
	ordered       bool
	mayDropCopies bool // for REDUCED
	// normalise, unless nil, is applied to the terms of both answers.
	normalise func(rdf.Term) rdf.Term
}

// expect asks for an answer in each of the formats, and compares it with want.
func (d store) expect(t *testing.T, q client.Query, want *results.Document, how comparison, formats ...results.Format) error {
	t.Helper()
	for _, format := range formats {
		q.Accept = format.MediaType()
		body, err := drain(d.Query(t.Context(), q))
		if err != nil {
			return err
		}
		got, err := readAnswer(body, format)
		if err == nil {
			err = how.compare(got, want)
		}
		if err != nil {
			return fmt.Errorf("in %s: %w", format, err)
		}
	}
	return nil
}

var exactFormats = []results.Format{results.JSON, results.XML, results.TSV}

func (c comparison) compare(got, want *results.Document) error {
	if got.Boolean != nil || want.Boolean != nil {
		if got.Boolean == nil || want.Boolean == nil || *got.Boolean != *want.Boolean {
			return errors.New("the boolean is wrong or missing")
		}
		return nil
	}
	sameVariables := slices.Equal(slices.Sorted(slices.Values(got.Variables)), slices.Sorted(slices.Values(want.Variables)))
	if !sameVariables || len(got.Rows) > len(want.Rows) || !w3c.Isomorphic(c.asQuads(got), c.asQuads(want)) {
		return fmt.Errorf("got\n%swant\n%s", table(got), table(want))
	}
	return nil
}

// asQuads describes each row as a node, so that one renaming of blank nodes must fit the whole answer.
func (c comparison) asQuads(d *results.Document) (quads []rdf.Quad) {
	rows := d.Rows
	if c.mayDropCopies {
		rows = withoutSeen(slices.Clone(rows), map[string]bool{}, func(row []rdf.Term) string { return solution(row).key() })
	}
	for i, row := range rows {
		node := rdf.Blank(fmt.Sprint("row ", i))
		if c.ordered {
			node = integer(i)
		}
		quads = append(quads, rdf.Quad{S: node, P: vocab.RDFType, O: rdf.String("row")})
		for column, term := range row {
			if c.normalise != nil {
				term = c.normalise(term)
			}
			if !term.IsZero() {
				quads = append(quads, rdf.Quad{S: node, P: rdf.String(d.Variables[column]), O: term})
			}
		}
	}
	return quads
}

// byValue gives every number one spelling, and keeps its datatype.
func byValue(t rdf.Term) rdf.Term {
	numeric := []rdf.Term{vocab.XSDInteger, vocab.XSDDecimal, vocab.XSDFloat, vocab.XSDDouble}
	if value, ok := new(big.Rat).SetString(t.Value()); ok && slices.Contains(numeric, t.Datatype()) {
		return rdf.Typed(value.String(), t.Datatype())
	}
	return t
}

func table(d *results.Document) string {
	var text strings.Builder
	if err := results.WriteRows(&text, results.Table, d.Variables, d.All(), prefixes()); err != nil {
		return err.Error()
	}
	return text.String()
}

// readAnswer also reads CSV, as strings and blank nodes.
func readAnswer(r io.Reader, format results.Format) (*results.Document, error) {
	if format != results.CSV {
		return results.Read(r, format)
	}
	records, err := csv.NewReader(r).ReadAll()
	if err != nil || len(records) == 0 {
		return nil, cmp.Or(err, io.ErrUnexpectedEOF)
	}
	d := &results.Document{Variables: records[0]}
	for _, record := range records[1:] {
		var row []rdf.Term
		for _, field := range record {
			if label, blank := strings.CutPrefix(field, "_:"); blank {
				row = append(row, rdf.Blank(label))
			} else {
				row = append(row, rdf.String(field))
			}
		}
		d.Rows = append(d.Rows, row)
	}
	return d, nil
}

var formatOfExtension = map[string]results.Format{".srj": results.JSON, ".srx": results.XML, ".tsv": results.TSV, ".csv": results.CSV}

// readExpected reads a file of results, which the older tests give in RDF.
func readExpected(t *testing.T, path, base string) *results.Document {
	t.Helper()
	if format, ok := formatOfExtension[filepath.Ext(path)]; ok {
		return must(readAnswer(strings.NewReader(readFile(t, path)), format))(t)
	}
	return resultSet(must(rdfio.ReadFile(path, rdfio.Options{Base: base}))(t)).document()
}

// A resultSet is an answer in the result-set vocabulary.
type resultSet []rdf.Quad

// objects returns the values of a property, of any subject if that is zero.
func (r resultSet) objects(subject rdf.Term, property string) (objects []rdf.Term) {
	predicate := rdf.IRI("http://www.w3.org/2001/sw/DataAccess/tests/result-set#" + property)
	for _, q := range r {
		if q.P == predicate && (subject.IsZero() || q.S == subject) {
			objects = append(objects, q.O)
		}
	}
	return objects
}

func (r resultSet) document() *results.Document {
	d := new(results.Document)
	for _, value := range r.objects(rdf.Term{}, "boolean") {
		d.Boolean = new(value == yes)
	}
	for _, name := range r.objects(rdf.Term{}, "resultVariable") {
		d.Variables = append(d.Variables, name.Value())
	}
	solutions := r.objects(rdf.Term{}, "solution")
	slices.SortStableFunc(solutions, func(a, b rdf.Term) int { return cmp.Compare(r.index(a), r.index(b)) })
	for _, solution := range solutions {
		row := make([]rdf.Term, len(d.Variables))
		for _, binding := range r.objects(solution, "binding") {
			row[slices.Index(d.Variables, r.objects(binding, "variable")[0].Value())] = r.objects(binding, "value")[0]
		}
		d.Rows = append(d.Rows, row)
	}
	return d
}

func (r resultSet) index(solution rdf.Term) (index int) {
	for _, value := range r.objects(solution, "index") {
		index, _ = strconv.Atoi(value.Value())
	}
	return index
}
