package table

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/rdf/xsd"
)

// A Description is what a table's own cells say about it.
type Description struct {
	Sheet string // empty for a CSV file
	// Columns have the narrowest datatype that reads all their cells, or none if they are text.
	Columns []Column
	// Notes name the cells that kept a column from having a datatype, and the first row that cannot be read.
	Notes []string
}

// Describe finds the table in a CSV file, or in each sheet of a workbook that has more than a few words.
func Describe(file io.ReaderAt, name string, options Options) ([]Description, error) {
	doc, err := openDocument(file, name, options)
	if err != nil {
		return nil, err
	}
	defer doc.close() //nolint:errcheck // Nothing was written.
	tables, err := doc.tables(nil)
	if err != nil {
		return nil, err
	}
	isProse := func(l layout) bool { return l.header.filled() == 1 }
	if slices.ContainsFunc(tables, func(l layout) bool { return !isProse(l) }) {
		tables = slices.DeleteFunc(tables, isProse)
	}
	descriptions := make([]Description, len(tables))
	for i, l := range tables {
		if descriptions[i], err = describe(l, options); err != nil {
			return nil, err
		}
	}
	return descriptions, nil
}

// A trial is a datatype that a column may turn out to have.
type trial struct {
	*field
	fits    int
	failed  bool
	problem *RowError // why it failed, if that is worth telling
}

func describe(l layout, options Options) (Description, error) {
	names, err := l.names()
	if err != nil {
		return Description{}, err
	}
	datatypes := []rdf.Term{vocab.XSDInteger, vocab.XSDDecimal, vocab.XSDDouble, vocab.XSDBoolean, vocab.XSDDate, vocab.XSDDateTime, xsd.Time.Datatype()}
	var columns []Column
	for _, name := range names {
		for _, datatype := range datatypes {
			columns = append(columns, Column{strings.Join(strings.Fields(name), " "), datatype})
		}
	}
	r, err := newReader(l, columns, options)
	if err != nil {
		return Description{}, err
	}
	defer r.scanner.Close()
	trials := make([]trial, len(columns))
	for i := range trials {
		trials[i].field = &r.fields[i]
	}
	d := Description{Sheet: l.sheet}
	if d.Notes, err = r.runTrials(trials); err != nil {
		return Description{}, err
	}
	for candidates := range slices.Chunk(trials, len(datatypes)) {
		column := Column{Name: candidates[0].name}
		if i := slices.IndexFunc(candidates, func(t trial) bool { return !t.failed && t.fits > 0 }); i >= 0 {
			column.Datatype = candidates[i].datatype
		} else if best := slices.MaxFunc(candidates, func(a, b trial) int { return a.fits - b.fits }); best.problem != nil {
			d.Notes = append(d.Notes, best.problem.Error()+". The column is taken as text")
		}
		d.Columns = append(d.Columns, column)
	}
	return d, nil
}

// runTrials reads every row, and returns notes on what it had to leave out.
func (r *reader) runTrials(trials []trial) (notes []string, err error) {
	var badRow, unnamed string
	for {
		row, err := r.nextRecord()
		if errors.Is(err, io.EOF) {
			return slices.DeleteFunc([]string{badRow, unnamed}, func(note string) bool { return note == "" }), nil
		} else if _, bad := errors.AsType[*RowError](err); bad {
			badRow = cmp.Or(badRow, err.Error())
			continue
		} else if err != nil {
			return nil, err
		}
		for i, c := range row.cells {
			if unnamed == "" && !c.blank() && r.header.cell(i).blank() {
				unnamed = fmt.Sprintf("%s: the column has no name in row %d, so it is left out", r.cellName(i, row.row), r.header.row)
			}
		}
		for i := range trials {
			if t := &trials[i]; !t.failed {
				if err := r.try(t, row.cell(t.index)); err != nil {
					return nil, err
				}
			}
		}
	}
}

func (r *reader) try(t *trial, c cell) error {
	if c.blank() || c.kind == errorCell || c.kind == uncomputedCell || slices.Contains(r.nulls, c.text) {
		return nil
	}
	value, problem, err := r.value(t.field, c)
	switch {
	case problem == nil && (c.kind != numberCell || c.text == c.number) && suggests(strings.TrimSpace(c.text), t.kind, value.Text):
		t.fits++
		return err
	case isAmbiguity(problem):
		t.fits++
		t.problem = r.cellError(t.field, problem)
	case problem != nil && t.fits > 1:
		t.problem = r.cellError(t.field, problem)
	}
	t.failed, t.notation = true, nil
	return err
}

// suggests reports whether a text that can be read as a value is likely to be one, and not a code or a word.
func suggests(text string, kind xsd.Kind, lexical string) bool {
	const longestCount = 15 // More digits than this are a card or account number.
	switch {
	case kind == xsd.Boolean:
		return len(text) > len("yes")
	case !kind.IsNumeric():
		return strings.ContainsAny(text, "-/: ") || strings.Count(text, ".") == 2
	case len(text) > 1 && (text[0] == '+' || text[0] == '0' && isDigits(text[1:2])), isDigits(text) && len(text) > longestCount:
		return false
	case !strings.ContainsAny(text, ".,") && strings.ContainsAny(strings.TrimPrefix(text, "-"), " (-eE"):
		return kind == xsd.Double && (strings.Contains(text, "e-") || strings.Contains(text, "e+"))
	case kind == xsd.Integer:
		return countDigits(text) == countDigits(lexical) && !strings.ContainsAny(text, "eE")
	case kind == xsd.Decimal:
		return !strings.ContainsAny(text, "eE")
	}
	return !isAbbreviated(lexical) && countDigits(text) > 0
}

func countDigits(text string) (n int) {
	for _, r := range text {
		if r >= '0' && r <= '9' {
			n++
		}
	}
	return n
}
