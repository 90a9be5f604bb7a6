package draft

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sources/table"
)

// codeWords name the columns whose digits are no number, even if none of them starts with a zero yet.
var codeWords = strings.Fields("zip zipcode postcode postal plz phone telephone tel fax mobile isbn ean gtin upc")

// FromFile infers the types and the key of a CSV file's table, or of each sheet's in a workbook.
func FromFile(file io.ReaderAt, name string) (*Schema, error) {
	descriptions, err := table.Describe(file, name, table.Options{})
	if err != nil {
		return nil, err
	}
	stem := strings.TrimSuffix(name, filepath.Ext(name))
	s := &Schema{Source: sourceName(stem), file: name}
	for _, d := range descriptions {
		r := &relation{name: stem}
		if len(descriptions) > 1 {
			r.name, r.sheet = d.Sheet, d.Sheet
		}
		s.Notes = append(s.Notes, d.Notes...)
		for _, c := range d.Columns {
			datatype := cmp.Or(c.Datatype, vocab.XSDString)
			if datatype == vocab.XSDInteger && slices.ContainsFunc(words(c.Name), func(w string) bool { return slices.Contains(codeWords, w) }) {
				datatype = vocab.XSDString
			}
			r.columns = append(r.columns, &column{name: c.Name, datatype: datatype})
		}
		cells, err := readDigests(file, name, d.Sheet, r)
		if err != nil {
			return nil, err
		}
		if err := s.chooseKey(r, cells); err != nil {
			return nil, err
		}
		s.tables = append(s.tables, r)
	}
	return s, nil
}

// digests hold a hash of each cell, by column, which is all that finding a key takes.
type digests map[*column][]uint64

// readDigests also finds which columns are always filled.
func readDigests(file io.ReaderAt, name, sheet string, r *relation) (digests, error) {
	columns := make([]table.Column, len(r.columns))
	for i, c := range r.columns {
		columns[i], c.required = table.Column{Name: c.name}, true
	}
	rows, err := table.Open(file, name, columns, table.Options{Sheet: sheet})
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	cells := digests{}
	for {
		row, err := rows.Next()
		if _, bad := errors.AsType[*table.RowError](err); bad {
			continue
		} else if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		for i, c := range r.columns {
			c.required = c.required && strings.TrimSpace(row[i].Text) != ""
			cells[c] = append(cells[c], xxhash.Sum64String(row[i].Text))
		}
	}
	if len(cells) == 0 {
		return nil, fmt.Errorf("%s: no row follows the header, so the types and the key cannot be inferred; add some", rows.Position())
	}
	return cells, nil
}

// distinct counts the different rows that some columns make.
func (d digests) distinct(columns []*column) int {
	const prime = 1099511628211
	rows := slices.Clone(d[columns[0]])
	for _, c := range columns[1:] {
		for i, hash := range d[c] {
			rows[i] = rows[i]*prime + hash
		}
	}
	slices.Sort(rows)
	return len(slices.Compact(rows))
}

// chooseKey takes the likeliest columns that tell the rows apart. Rows that are the same throughout count as one.
func (s *Schema) chooseKey(r *relation, cells digests) error {
	rows := cells.distinct(r.columns)
	for _, key := range keyCandidates(r) {
		if cells.distinct(key) == rows {
			r.key = key
			var names []string
			for _, c := range key {
				names = append(names, fmt.Sprintf("%q", c.name))
			}
			s.notef("%s: each row's ID is made of %s; check that this will always tell the rows apart", r, strings.Join(names, ", "))
			if repeats := len(cells[key[0]]) - rows; repeats > 0 {
				s.notef("%s: rows that are the same in every cell become one object, which takes away %d", r, repeats)
			}
			return nil
		}
	}
	return fmt.Errorf("%s: no columns that are always filled tell the rows of %s apart; add a column with an ID for each", s.file, r)
}

// keyCandidates goes by custom as well as by the data, since in a short file most columns are unique by chance.
func keyCandidates(r *relation) (keys [][]*column) {
	filled := slices.DeleteFunc(slices.Clone(r.columns), func(c *column) bool { return !c.required })
	if len(filled) == 0 {
		return nil
	}
	isMeasure := func(c *column) bool {
		return c.datatype == vocab.XSDDecimal || c.datatype == vocab.XSDDouble || c.datatype == vocab.XSDBoolean
	}
	eligible := slices.DeleteFunc(slices.Clone(filled), isMeasure)
	singles := func(fits func(*column, phrase) bool) {
		for _, c := range eligible {
			if fits(c, words(c.name).or("column")) {
				keys = append(keys, []*column{c})
			}
		}
	}
	own := words(r.name).or("table").singular()
	singles(func(_ *column, name phrase) bool {
		return slices.Equal(name, phrase{"id"}) || slices.Equal(name, slices.Concat(own, phrase{"id"}))
	})
	singles(func(c *column, _ phrase) bool { return c == r.columns[0] && c.datatype != vocab.XSDDate })
	singles(func(c *column, name phrase) bool {
		// The IDs of other things come after a row's own, or with it in a key of several columns.
		return len(words(r.columns[0].name).withoutID()) == len(words(r.columns[0].name)) &&
			slices.Contains(strings.Fields("id uuid key code sku no nr number email"), name.last()) && c.datatype != vocab.XSDDate
	})
	for n := 2; n <= min(3, len(eligible)); n++ {
		keys = append(keys, eligible[:n])
	}
	singles(func(*column, phrase) bool { return true })
	if len(eligible) > 3 {
		keys = append(keys, eligible)
	}
	return append(keys, filled)
}
