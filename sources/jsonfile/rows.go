// Package jsonfile reads JSON and JSON Lines as rows, which a JSONPath (RFC 9535) selects. Each column is a
// JSONPath from the row, and may have several values.
package jsonfile

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/theory/jsonpath"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/spelling"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/sources/table"
)

// Options say what a file's rows are.
type Options struct {
	// Iterator selects the rows: of the document, or of each line of JSON Lines.
	Iterator string
	// Earlier reads as the processors of RML's earlier vocabulary do: numbers and booleans are plain text, and
	// an array stands for its items.
	Earlier bool
}

// HasLines reports whether a file's name says that it is JSON Lines.
func HasLines(name string) bool {
	return slices.Contains([]string{".jsonl", ".ndjson", ".jsonlines"}, strings.ToLower(path.Ext(name)))
}

type column struct {
	name    string
	path    *jsonpath.Path
	kind    xsd.Kind // of the literals that are made of it
	values  []table.Value
	matched bool // in any row
}

type rows struct {
	walk
	options Options
	columns []column
	row     []table.Value
	next    func() (node, error, bool)
	stop    func()
	number  int
	first   node
}

// Open reads a file, which is JSON Lines if its name says so. Next gives each column's first value, and
// the method Values(column int) gives them all.
func Open(file io.ReaderAt, name string, columns []table.Column, options Options) (table.Rows, error) {
	iterator, err := parsePath(options.Iterator)
	if err != nil {
		return nil, err
	}
	r := &rows{walk: walk{name: name, iterator: iterator}, options: options, row: make([]table.Value, len(columns))}
	for _, c := range columns {
		reference, err := parseReference(c.Name)
		if err != nil {
			return nil, err
		}
		r.columns = append(r.columns, column{name: c.Name, path: reference, kind: xsd.KindOf(c.Datatype)})
	}
	read := r.document
	if HasLines(name) {
		read = r.lines
	}
	r.next, r.stop = iter.Pull2(func(yield func(node, error) bool) {
		r.visit = yield
		if err := read(textOf(file)); err != nil && !errors.Is(err, errStopped) {
			yield(nil, fault.New(fault.SyntaxError, "%s%s: %s", name, lineOf(file, err), explain(err)))
		}
	})
	return r, nil
}

func textOf(file io.ReaderAt) io.Reader {
	return transform.NewReader(io.NewSectionReader(file, 0, math.MaxInt64), unicode.BOMOverride(transform.Nop))
}

// lineOf names the line of a syntax error. Lines are only counted once there is one.
func lineOf(file io.ReaderAt, err error) string {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return ""
	}
	line, before := 1, bufio.NewReader(io.LimitReader(textOf(file), syntax.ByteOffset))
	for c, err := before.ReadByte(); err == nil; c, err = before.ReadByte() {
		if c == '\n' {
			line++
		}
	}
	return fmt.Sprintf(", line %d", line)
}

func (r *rows) Next() ([]table.Value, error) {
	record, err, more := r.next()
	if !more {
		return nil, io.EOF
	}
	if r.number++; r.number == 1 {
		r.first = record
	}
	for i := range r.columns {
		c := &r.columns[i]
		c.values = c.values[:0]
		for _, selected := range c.path.Select(record) {
			c.matched = true
			if reason := r.add(c, selected); reason != "" && err == nil {
				err = &table.RowError{Position: r.Position(), Reason: c.name + reason}
			}
		}
		if r.row[i] = (table.Value{Null: true}); len(c.values) > 0 {
			r.row[i] = c.values[0]
		}
	}
	return r.row, err
}

// add gives a column a value, or says why the node is none.
func (r *rows) add(c *column, selected node) (reason string) {
	var value table.Value
	switch selected := selected.(type) {
	case nil:
		return ""
	case string:
		value.Text = selected
	case bool:
		value = table.Value{Text: strconv.FormatBool(selected), Datatype: vocab.XSDBoolean}
	case json.Number:
		value = numberValue(string(selected), c.kind)
	case []node:
		if !r.options.Earlier {
			return " is an array; for its items, write " + c.name + "[*]"
		}
		for _, item := range selected {
			if reason := r.add(c, item); reason != "" {
				return reason
			}
		}
		return ""
	default:
		return " is an object; refer to one of its members"
	}
	if r.options.Earlier {
		value = table.Value{Text: value.Text}
	}
	c.values = append(c.values, value)
	return ""
}

// numberValue keeps a number's digits, unless the wanted datatype has no such form: programs write the
// integer 3 as 3.0, and a small decimal as 1e-07.
func numberValue(text string, wanted xsd.Kind) table.Value {
	const largestExponent = 400 // past a double's, and short to write out
	if !strings.ContainsAny(text, ".eE") {
		return table.Value{Text: text, Datatype: vocab.XSDInteger}
	}
	if len(text) <= largestExponent && (wanted == xsd.Integer || wanted == xsd.Decimal && strings.ContainsAny(text, "eE")) {
		if number, _, err := apd.NewFromString(text); err == nil && max(number.Exponent, -number.Exponent) <= largestExponent {
			number.Reduce(number)
			return table.Value{Text: number.Text('f'), Datatype: vocab.XSDDecimal}
		}
	}
	return table.Value{Text: text, Datatype: vocab.XSDDouble}
}

// Values returns all the values of a column in the last row.
func (r *rows) Values(column int) []table.Value { return r.columns[column].values }

// Warnings names the paths that matched nothing. JSON has no schema, so that is no error, but it is how a
// misspelling shows.
func (r *rows) Warnings() (warnings []string) {
	if r.number == 0 {
		return []string{fmt.Sprintf("%s: the iterator %s selects nothing", r.name, r.options.Iterator)}
	}
	for _, c := range r.columns {
		if !c.matched {
			warnings = append(warnings, fmt.Sprintf("%s: no row has %s%s", r.name, c.name, r.suggest(c.path)))
		}
	}
	return warnings
}

// suggest offers the member of the first row that is nearest to where a path goes astray.
func (r *rows) suggest(path *jsonpath.Path) string {
	if _, isArray := r.first.([]node); isArray {
		return "; the rows are arrays, so the iterator may lack a [*]"
	}
	names, _ := leadingNames(path)
	at := r.first
	for _, name := range names {
		object, _ := at.(map[string]node)
		if at = object[name]; at == nil {
			if nearest := spelling.Nearest(name, slices.Sorted(maps.Keys(object))); nearest != "" && nearest != name {
				return fmt.Sprintf("; did you mean %q for %q?", nearest, name)
			}
		}
	}
	return ""
}

func (r *rows) Position() string {
	if r.line > 0 {
		return fmt.Sprintf("%s, line %d", r.name, r.line)
	}
	return fmt.Sprintf("%s, item %d of %s", r.name, r.number, r.options.Iterator)
}

func (r *rows) Close() error {
	r.stop()
	return nil
}
