package table_test

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/sources/table"
)

// columns reads a list such as "id total:decimal".
func columns(list string) (wanted []table.Column) {
	for field := range strings.FieldsSeq(list) {
		name, datatype, typed := strings.Cut(field, ":")
		column := table.Column{Name: name}
		if typed {
			column.Datatype = rdf.IRI(vocab.XSD + datatype)
		}
		wanted = append(wanted, column)
	}
	return wanted
}

// read gives a line for each row: its values, or "bad: " and its fault. One that ends the file is "end: ".
func read(t testing.TB, name, content, list string, options table.Options) (lines []string) {
	rows, err := table.Open(strings.NewReader(content), name, columns(list), options)
	if err != nil {
		return []string{"end: " + err.Error()}
	}
	defer func() { require.NoError(t, rows.Close()) }()
	for {
		row, err := rows.Next()
		if _, bad := errors.AsType[*table.RowError](err); bad {
			lines = append(lines, "bad: "+err.Error())
			continue
		} else if errors.Is(err, io.EOF) {
			return lines
		} else if err != nil {
			return append(lines, "end: "+err.Error())
		}
		var texts []string
		for _, value := range row {
			if value.Null {
				value.Text = "null"
			}
			texts = append(texts, value.Text)
		}
		lines = append(lines, strings.Join(texts, "|"))
	}
}

// requireLines compares values whole, and messages by their start.
func requireLines(t *testing.T, want, got []string) {
	t.Helper()
	for i := range min(len(want), len(got)) {
		if (strings.HasPrefix(want[i], "bad: ") || strings.HasPrefix(want[i], "end: ")) && strings.HasPrefix(got[i], want[i]) {
			got[i] = want[i]
		}
	}
	require.Equal(t, want, got)
}

func TestSavedFormsGiveTheCleanResult(t *testing.T) {
	const clean = "id,name,total\n007,Zoë,1234.5\n8,\"a, b\",\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for name, content := range map[string]string{
		"clean":              clean,
		"no last line end":   strings.TrimSpace(clean),
		"byte order mark":    "\ufeff" + clean,
		"UTF-16":             utf16,
		"CRLF":               strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                 strings.ReplaceAll(clean, "\n", "\r"),
		"semicolons":         "id;name;total\n007;Zoë;1.234,5\n8;a, b;\n",
		"quoted semicolons":  "\"id\";\"name\";\"total\"\n\"007\";\"Zoë\";\"1\u00a0234,5\"\n\"8\";\"a, b\";\"\"\n",
		"tabs":               "id\tname\ttotal\n007\tZoë\t1,234.5\n8\ta, b\t\n",
		"hint":               "sep=^\r\nid^name^total\n007^Zoë^1234.5\n8^a, b^\n",
		"title":              "Orders, as of March\n\n" + clean,
		"title like a name":  "Total,,\n" + clean,
		"wide notes":         "by,me,on,Monday\n\n" + clean,
		"empty rows":         "\nid,name,total\n\n007,Zoë,1234.5\n  \n,,\n8,\"a, b\",\n,,\n\n",
		"empty columns":      "id,name,total,,\n007,Zoë,1234.5,,\n8,\"a, b\",\n",
		"closing delimiters": "id,name,total\n007,Zoë,1234.5,\n8,\"a, b\",,\n",
		"header's spelling":  " ID,Name ,TOTAL\u00a0\n007,Zoë, 1234.5\n8,\"a, b\", \n",
		"padded":             "id, name, total\n007, Zoë, 1234.5\n8, \"a, b\", \n",
		"other order":        "total,x,name,id\n1234.5,,Zoë,007\n,,\"a, b\",8\n",
	} {
		t.Run(name, func(t *testing.T) {
			requireLines(t, []string{"007|Zoë|1234.5", "8|a, b|null"}, read(t, "f.csv", content, "id name total:decimal", table.Options{}))
		})
	}
}

func TestFaults(t *testing.T) {
	for name, c := range map[string]struct {
		content string
		want    []string
	}{
		"empty":           {"", []string{"end: f.csv is empty"}},
		"missing column":  {"Report\n\na;c\n1;2\n", []string{`end: f.csv, row 3: the header has no column "b"; it has "a", "c"`}},
		"no header":       {"x,y\na,b\n1,2\n", []string{`end: f.csv, row 1: the header has no column "a", "b"`}},
		"two cases":       {"a,B,B \n1,2,3\n", []string{`end: f.csv, cell B1: this and cell C1 could both be the column "b"`}},
		"exact case":      {"a,B,b\n1,2,3\n", []string{"1|3"}},
		"open quote":      {"a,b\n1,2\n3,\"x\n5,6\n", []string{"1|2", "end: f.csv, cell B3: the quote"}},
		"bare quote":      {"a,b\n5\" pipe,\"x, y\"\n1,2\n", []string{`5" pipe|x, y`, "1|2"}},
		"bare, then open": {"a,b\n5\" pipe,\"x", []string{"end: f.csv, cell B2: the quote"}},
		"short row":       {"a,b\n\"x\ny\",1\n\n2\n3,4\n", []string{"x\ny|1", "bad: f.csv, row 4: the row has 1 of", "3|4"}},
		"short last row":  {"a,b\n1,2\n3\n", []string{"1|2", "bad: f.csv, row 3", "end: f.csv, row 3: the last row is short"}},
		"cut before pad":  {"a,b,\n1,22,\n3,4", []string{"1|22", "bad: f.csv, row 3", "end: f.csv, row 3: the last row is short"}},
		"long row":        {"a,b,c\n1,2,5,\n3,4,\n", []string{"bad: f.csv, row 2: the row has 4 cells", "3|4"}},
		"Latin-1":         {"a,b\n1,Zo\xeb\n", []string{"end: f.csv, cell B2: the text is not UTF-8; save the file as UTF-8"}},
		"Latin-1 header":  {"a,\xe9\n", []string{"end: f.csv, cell B1: the text is not UTF-8"}},
		"unmarked UTF-16": {"a\x00,\x00b\x00\n\x00", []string{"end: f.csv, cell A1: the text is not UTF-8"}},
		"huge cell":       {"a,b\n1,\"" + strings.Repeat("x", 5<<20) + "\"\n", []string{"end: f.csv, row 2: the row is over 4 MiB"}},
		"too many cells":  {"a,b\n1" + strings.Repeat(",", 20_000), []string{"end: f.csv, row 2: the row has over 16384 cells"}},
		"totals":          {"a;b\nx;1,5\ny;2\nTotal;3,5\n", []string{"x|1,5", "y|2", "bad: f.csv, row 4: the row holds the totals"}},
		"header again":    {"a,b\n1,2\na,b\n3,4\n", []string{"1|2", "bad: f.csv, row 3: the row repeats the header", "3|4"}},
		"Total as a name": {"a,b\nShell,1\nBP,2\nTotal,4\n", []string{"Shell|1", "BP|2", "Total|4"}},
		"old workbook":    {"\xd0\xcf\x11\xe0\xa1", []string{"end: f.csv is an old .xls workbook"}},
	} {
		t.Run(name, func(t *testing.T) { requireLines(t, c.want, read(t, "f.csv", c.content, "a b", table.Options{})) })
	}
}

func TestNamesMatchAsWords(t *testing.T) {
	requireLines(t, []string{"1|2"}, read(t, "f.csv", "Unit Price,OrderID\n1,2\n", "unit_price order_id", table.Options{}))
}

func TestABadCellLeavesTheRestOfItsRow(t *testing.T) {
	rows, err := table.Open(strings.NewReader("id,n\nx,many\n"), "f.csv", columns("n:integer id"), table.Options{})
	require.NoError(t, err)
	row, err := rows.Next()
	require.EqualError(t, err, `f.csv, cell B2: in the column "n", "many" is not an xsd:integer; write a whole number in its range, or leave the cell empty`)
	require.Equal(t, []table.Value{{Null: true}, {Text: "x"}}, row)
	require.Equal(t, "f.csv, row 2", rows.Position())
}

func TestOptions(t *testing.T) {
	options := table.Options{Delimiter: ':', Nulls: []string{"NA"}, DecimalMark: ',', DateOrder: table.MonthFirst}
	got := read(t, "f.csv", "n:d\n1.234:01/02/2024\nNA:NA\n1.5:\n", "n:decimal d:date", options)
	requireLines(t, []string{"1234|2024-01-02", "null|null", "bad: f.csv, cell A4"}, got)
}

func TestTextIsNeverAltered(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		text := rapid.StringOf(rapid.SampledFrom([]rune("a0é ,;|\t\"\n.")))
		var content bytes.Buffer
		w := csv.NewWriter(&content)
		w.Comma, w.UseCRLF = rapid.SampledFrom([]rune(",;\t|")).Draw(r, "delimiter"), rapid.Bool().Draw(r, "crlf")
		records, want := [][]string{{"id", "x", "y"}}, []string(nil)
		for i := range rapid.IntRange(0, 70).Draw(r, "rows") {
			record := []string{fmt.Sprint(i), text.Draw(r, "x"), text.Draw(r, "y")}
			records = append(records, record)
			want = append(want, record[0]+"|"+cmp.Or(record[1], "null")+"|"+cmp.Or(record[2], "null"))
		}
		require.NoError(r, w.WriteAll(records))
		require.Equal(r, want, read(t, "f.csv", content.String(), "id x y", table.Options{}))
	})
}

func FuzzOpen(f *testing.F) {
	f.Add("a;b\n1.234;01/02/2024\nTotal;5\" x\n")
	f.Add("sep=,\r\na, b\r\n\"1,5\", 31 Jan 2024 1:00 PM")
	f.Fuzz(func(t *testing.T, content string) {
		for _, line := range read(t, "f.csv", content, "a:decimal b:dateTime", table.Options{}) {
			if !strings.HasPrefix(line, "bad: f.csv") && !strings.HasPrefix(line, "end: f.csv") {
				number, moment, _ := strings.Cut(line, "|")
				require.True(t, number == "null" || xsd.Valid(rdf.Typed(number, vocab.XSDDecimal)), line)
				require.True(t, moment == "null" || xsd.Valid(rdf.Typed(moment, vocab.XSDDateTime)), line)
			}
		}
		_, _ = table.Describe(strings.NewReader(content), "f.csv", table.Options{})
	})
}

func BenchmarkCSV(b *testing.B) {
	content := []byte("id,customer,status,total,placed\n")
	for i := range 200_000 {
		content = fmt.Appendf(content, "%d,customer %d,shipped,%d.%02d,2024-01-%02d\n", i, i%977, i%5000, i%100, i%28+1)
	}
	for _, list := range []string{"id customer status total placed", "id:integer customer status total:decimal placed:date"} {
		b.Run(list, func(b *testing.B) {
			b.SetBytes(int64(len(content)))
			for b.Loop() {
				rows, err := table.Open(bytes.NewReader(content), "f.csv", columns(list), table.Options{})
				for err == nil {
					_, err = rows.Next()
				}
				require.ErrorIs(b, err, io.EOF)
			}
		})
	}
}
