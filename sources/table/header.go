package table

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
)

const notUTF8 = "the text is not UTF-8; save the file as UTF-8 (in Excel, as \"CSV UTF-8\")"

// A layout is where a table lies in a grid.
type layout struct {
	*grid
	header record
	below  []record // the rest of the head
}

func (g *grid) layoutAt(index int) layout { return layout{g, g.head[index], g.head[index+1:]} }

// find returns the one table that has the columns.
func (d *document) find(columns []Column) (layout, error) {
	tables, err := d.tables(columns)
	if err != nil {
		return layout{}, err
	}
	if len(tables) > 1 {
		var sheets []string
		for _, t := range tables {
			sheets = append(sheets, t.sheet)
		}
		return layout{}, fmt.Errorf("%s: the sheets %s all have the columns; name one with ss:sheetName in the mapping, or hide the others", d.name, quoteAll(sheets))
	}
	return tables[0], nil
}

// tables returns the sheets that have the columns, or the one best reading of a CSV file.
func (d *document) tables(columns []Column) ([]layout, error) {
	var found []layout
	for _, g := range d.grids {
		if g.headErr != nil && g.delimiter == 0 {
			return nil, g.headErr
		}
		if index, ok := g.findHeader(columns); ok {
			found = append(found, g.layoutAt(index))
		}
	}
	if len(found) == 0 {
		return nil, d.explainMissing(columns)
	}
	if found[0].delimiter == 0 {
		return found, nil
	}
	slices.SortStableFunc(found, betterDelimited)
	if len(found) > 1 && found[0].header.filled() > 1 && betterDelimited(found[0], found[1]) == 0 {
		return nil, fmt.Errorf("%s: either %q or %q could separate the cells; add a first line such as sep=%[3]c",
			found[0].rowName(found[0].header.row), found[0].delimiter, found[1].delimiter)
	}
	return found[:1], nil
}

// betterDelimited puts first the delimiter that divides the header, and most rows in the same way.
func betterDelimited(a, b layout) int {
	evenRows := func(l layout) (n int) {
		if l.header.filled() == 1 {
			return -1
		}
		for _, r := range l.below {
			if len(r.cells) >= l.header.extent() && r.extent() <= len(l.header.cells) {
				n++
			}
		}
		return n
	}
	return cmp.Or(evenRows(b)-evenRows(a), b.header.filled()-a.header.filled())
}

// findHeader returns the place in the head of the widest row that has the columns. The rows above it must be
// narrower or set apart, so that a row of data is not taken for the header.
func (g *grid) findHeader(columns []Column) (index int, ok bool) {
	if len(columns) == 0 {
		return g.likelyHeader(), len(g.head) > 0
	}
	widest := 0
	for i, r := range g.head {
		if (r.filled() > widest || !ok && g.followsGap(i)) && len(missingColumns(r, columns)) == 0 {
			index, ok = i, true
		}
		widest = max(widest, r.filled())
	}
	return index, ok
}

// likelyHeader finds the header without knowing its names: it is the first row, unless that is a title.
func (g *grid) likelyHeader() (index int) {
	widest := 0
	for i, r := range g.head {
		n := r.filled()
		standsOut := g.followsGap(i) || i == index+1 || n >= 2*widest
		headsRows := g.followsGap(i) || i+1 < len(g.head) && len(g.head[i+1].cells) > 1
		if n > widest && headsRows && (standsOut && !hasNumbers(r) || widest == 1 && n > 2) {
			index = i
		}
		widest = max(widest, n)
	}
	return index
}

func (g *grid) followsGap(index int) bool {
	return index > 0 && g.head[index].row > g.head[index-1].row+1
}

func hasNumbers(r record) bool {
	return slices.ContainsFunc(r.cells, func(c cell) bool {
		return !c.blank() && strings.Trim(c.text, "0123456789+-.,/: ") == ""
	})
}

// foldName leaves out of a column's name what people do not see or mean: case, spaces, underscores,
// and the choice between equivalent characters.
func foldName(name string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(cases.Fold().String(norm.NFKC.String(name)), "_", "")), "")
}

// headerIndex lists a header's cells by their folded names.
func headerIndex(header record) map[string][]int {
	index := map[string][]int{}
	for i, c := range header.cells {
		if !c.blank() {
			name := foldName(c.text)
			index[name] = append(index[name], i)
		}
	}
	return index
}

func missingColumns(header record, columns []Column) (missing []string) {
	index := headerIndex(header)
	for _, column := range columns {
		if index[foldName(column.Name)] == nil {
			missing = append(missing, column.Name)
		}
	}
	return missing
}

// locate returns each column's place in the header. An exact name wins over one in another case.
func (l layout) locate(columns []Column) ([]int, error) {
	index := headerIndex(l.header)
	places := make([]int, len(columns))
	for i, column := range columns {
		matches := index[foldName(column.Name)]
		exact := slices.DeleteFunc(slices.Clone(matches), func(at int) bool { return l.header.cells[at].text != column.Name })
		if len(exact) > 0 {
			matches = exact
		}
		if len(matches) > 1 {
			return nil, fmt.Errorf("%s: this and cell %s could both be the column %q; rename one of them",
				l.cellName(matches[0], l.header.row), address(matches[1], l.header.row), column.Name)
		}
		places[i] = matches[0]
	}
	return places, nil
}

// explainMissing says what the likeliest header lacks.
func (d *document) explainMissing(columns []Column) error {
	var likely []layout
	for _, g := range d.grids {
		if len(g.head) > 0 {
			likely = append(likely, g.layoutAt(g.likelyHeader()))
		}
	}
	if len(likely) == 0 {
		if len(d.grids) > 0 && d.grids[0].headErr != nil {
			return d.grids[0].headErr
		}
		return fmt.Errorf("%s is empty: it needs a header that names the columns", d.name)
	}
	l := slices.MinFunc(likely, func(a, b layout) int {
		return cmp.Or(len(missingColumns(a.header, columns))-len(missingColumns(b.header, columns)), betterDelimited(a, b))
	})
	names, err := l.names()
	if err != nil {
		return err
	}
	if l.headErr != nil && len(l.below) == 0 {
		return l.headErr
	}
	missing := missingColumns(l.header, columns)
	if len(missing) == 0 {
		return fmt.Errorf("%s: leave an empty row between this header and the rows above it", l.rowName(l.header.row))
	}
	slices.Sort(missing)
	return fault.New(fault.NotFound, "%s: the header has no column %s; it has %s", l.rowName(l.header.row), quoteAll(slices.Compact(missing)), quoteAll(names))
}

// names returns the header's names as they are written.
func (l layout) names() (names []string, err error) {
	for i, c := range l.header.cells {
		if !utf8.ValidString(c.text) || strings.Contains(c.text, "\x00") {
			return nil, fmt.Errorf("%s: %s", l.cellName(i, l.header.row), notUTF8)
		}
		if !c.blank() {
			names = append(names, c.text)
		}
	}
	return names, nil
}

func quote(text string) string { return strconv.Quote(rdf.Excerpt(text)) }

func quoteAll(texts []string) string {
	const most = 30
	var quoted []string
	for _, text := range texts[:min(len(texts), most)] {
		quoted = append(quoted, quote(text))
	}
	if len(texts) > most {
		quoted = append(quoted, "...")
	}
	return strings.Join(quoted, ", ")
}
