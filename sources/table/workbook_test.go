package table_test

import (
	"archive/zip"
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/onticdb/ontic/sources/table"
)

func workbook(t *testing.T, edit func(*excelize.File)) string {
	f := excelize.NewFile()
	edit(f)
	saved, err := f.WriteToBuffer()
	require.NoError(t, err)
	return saved.String()
}

func setRow(t *testing.T, f *excelize.File, sheet, start string, cells ...any) {
	_, err := f.NewSheet(sheet)
	require.NoError(t, err)
	require.NoError(t, f.SetSheetRow(sheet, start, &cells))
}

// withRows returns a workbook with the markup after the header v. Its style 1 has the format.
func withRows(t *testing.T, format string, date1904 bool, markup string) string {
	saved := workbook(t, func(f *excelize.File) {
		style := excelize.Style{CustomNumFmt: &format}
		if format == "" {
			style = excelize.Style{NumFmt: 14}
		}
		_, err := f.NewStyle(&style)
		require.NoError(t, err)
		require.NoError(t, f.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &date1904}))
	})
	from, err := zip.NewReader(strings.NewReader(saved), int64(len(saved)))
	require.NoError(t, err)
	var out bytes.Buffer
	to := zip.NewWriter(&out)
	for _, part := range from.File {
		if part.Name != "xl/worksheets/sheet1.xml" {
			require.NoError(t, to.Copy(part))
			continue
		}
		w, err := to.Create(part.Name)
		require.NoError(t, err)
		_, err = io.WriteString(w, `<worksheet><sheetData><row><c t="inlineStr"><is><t>v</t></is></c></row>`+markup)
		require.NoError(t, err)
	}
	require.NoError(t, to.Close())
	return out.String()
}

const sheetEnd = "</sheetData></worksheet>"

func TestCells(t *testing.T) {
	const bad = `bad: f.xlsx, sheet "Sheet1", cell A2: in the column "v", `
	for _, c := range []struct {
		cell, format, column, want string
		date1904                   bool
	}{
		{cell: `><v>0.30000000000000004</v>`, column: "v", want: "0.3"},
		{cell: `><v>1.0E+5</v>`, column: "v", want: "100000"},
		{cell: `><v>9007199254740993</v>`, column: "v:integer", want: "9007199254740993"},
		{cell: `><v>1.234</v>`, column: "v:decimal", want: "1.234"},
		{cell: `><v>1.5</v>`, column: "v:integer", want: bad + `"1.5" is not`},
		{cell: `s="1"><v>1234.567</v>`, format: `#,##0.00 "days"`, column: "v", want: "1234.567"},
		{cell: `s="1"><v>501</v>`, format: "00000", column: "v", want: "00501"},
		{cell: `s="1"><v>501</v>`, format: "00000", column: "v:integer", want: "501"},
		{cell: `s="1"><v>1234</v>`, format: `"A"000\-00`, column: "v", want: "A012-34"},
		{cell: `t="inlineStr"><is><t>007</t></is>`, column: "v", want: "007"},
		{cell: `t="b"><v>1</v>`, column: "v", want: "true"},
		{cell: `t="b"><v>0</v>`, column: "v:boolean", want: "false"},
		{cell: `s="1"><v>45322</v>`, column: "v", want: "2024-01-31"},
		{cell: `s="1"><v>43860</v>`, date1904: true, column: "v:date", want: "2024-01-31"},
		{cell: `s="1"><v>59</v>`, column: "v", want: "1900-02-28"},
		{cell: `s="1"><v>60</v>`, column: "v", want: bad},
		{cell: `s="1"><v>45322</v>`, column: "v:integer", want: bad},
		{cell: `><v>45322</v>`, column: "v:date", want: "2024-01-31"},
		{cell: `><v>2024</v>`, column: "v:date", want: bad},
		{cell: `s="1"><v>45322.604166666664</v>`, format: "[$-409]d/m/yy h:mm AM/PM", column: "v:dateTime", want: "2024-01-31T14:30:00"},
		{cell: `s="1"><v>45322</v>`, format: "mmm", column: "v", want: "2024-01-31"},
		{cell: `s="1"><v>0.5</v>`, format: "h:mm", column: "v:time", want: "12:00:00"},
		{cell: `s="1"><v>1.5</v>`, format: "[h]:mm", column: "v", want: "36:00:00"},
		{cell: `><f>1+1</f><v>2</v>`, column: "v", want: "2"},
		{cell: `><f>1+1</f><v/>`, column: "v", want: bad + "the formula has no saved result"},
		{cell: `t="e"><f>1/0</f><v>#DIV/0!</v>`, column: "v", want: bad + `the cell holds the error "#DIV/0!"`},
	} {
		content := withRows(t, c.format, c.date1904, "<row><c "+c.cell+"</c></row>"+sheetEnd)
		requireLines(t, []string{c.want}, read(t, "f.xlsx", content, c.column, table.Options{}))
	}
}

func TestTitlesAndMergedCells(t *testing.T) {
	content := workbook(t, func(f *excelize.File) {
		setRow(t, f, "Sheet1", "B2", "Sales")
		setRow(t, f, "Sheet1", "B5", "Region", "City")
		setRow(t, f, "Sheet1", "B6", "KR", "Seoul")
		setRow(t, f, "Sheet1", "C7", "Busan", "a note")
		setRow(t, f, "Sheet1", "C900", "Atlantis")
		require.NoError(t, f.MergeCell("Sheet1", "B2", "C3"))
		require.NoError(t, f.MergeCell("Sheet1", "B6", "B7"))
	})
	requireLines(t, []string{"KR|Seoul", "KR|Busan", "null|Atlantis"}, read(t, "f.xlsx", content, "region city", table.Options{}))
}

func TestChoiceOfSheet(t *testing.T) {
	content := workbook(t, func(f *excelize.File) {
		setRow(t, f, "Sheet1", "A1", "Read me")
		for _, sheet := range []string{"May", "June", "Old"} {
			setRow(t, f, sheet, "A1", "id", sheet)
			setRow(t, f, sheet, "A2", sheet, 1)
		}
		require.NoError(t, f.SetSheetVisible("Old", false))
	})
	requireLines(t, []string{"June|1"}, read(t, "f.xlsx", content, "id june", table.Options{}))
	requireLines(t, []string{"Old"}, read(t, "f.xlsx", content, "id", table.Options{Sheet: "old"}))
	requireLines(t, []string{`end: f.xlsx: the sheets "May", "June" all have`}, read(t, "f.xlsx", content, "id", table.Options{}))
	requireLines(t, []string{`end: f.xlsx has no sheet "July"; it has "Sheet1", "May"`}, read(t, "f.xlsx", content, "id", table.Options{Sheet: "July"}))
	found, err := table.Describe(strings.NewReader(content), "f.xlsx", table.Options{})
	require.NoError(t, err)
	require.Equal(t, []table.Description{
		{Sheet: "May", Columns: columns("id May:integer"), Notes: []string{}},
		{Sheet: "June", Columns: columns("id June:integer"), Notes: []string{}},
	}, found)
}

func TestDamagedWorkbooks(t *testing.T) {
	const row = "<row><c><v>1</v></c></row>"
	whole := withRows(t, "", false, row+sheetEnd)
	for want, content := range map[string]string{
		"f.xlsx is cut off":            whole[:len(whole)/2],
		"f.xlsx is not an Excel":       "v\n1\n",
		"unexpected EOF":               withRows(t, "", false, strings.Repeat(row, 100)),
		"row 2: the row is over 4 MiB": withRows(t, "", false, "<row><c><v>"+strings.Repeat("1", 5<<20)+"</v></c></row>"+sheetEnd),
		"nested too deeply":            withRows(t, "", false, strings.Repeat("<a>", 100)),
		"out of order":                 withRows(t, "", false, `<row r="1"/>`+sheetEnd),
		"unpacks to over 16 MiB":       withRows(t, "", false, strings.Repeat(" ", 17<<20)+sheetEnd),
		"has over 50 million cells":    withRows(t, "", false, strings.Repeat(`<row><c r="XFD1"><v>1</v></c></row>`, 4000)+sheetEnd),
		"cell A2: the text is longer ": withRows(t, "", false, `<row><c t="str"><v>`+strings.Repeat("x", 1<<20)+"</v></c></row>"+sheetEnd),
	} {
		lines := read(t, "f.xlsx", content, "v", table.Options{})
		require.Regexp(t, "^end: .*"+want, lines[len(lines)-1])
	}
}
