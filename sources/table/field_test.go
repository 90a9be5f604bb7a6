package table_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sources/table"
)

// column returns a file whose column v has the cells, which are given with | between them.
func column(delimiter, cells string) string {
	return "k" + delimiter + "v\nx" + delimiter + `"` + strings.ReplaceAll(cells, "|", "\"\nx"+delimiter+`"`) + "\"\n"
}

func TestValues(t *testing.T) {
	for _, c := range []struct{ delimiter, datatype, cells, want string }{
		{",", "decimal", "1.234|+01.50|.5", "1.234|+01.50|.5"},
		{",", "decimal", "1.234|2,5", "1234|2.5"},
		{",", "decimal", "1,234|2.5|1,23,456.7", "1234|2.5|123456.7"},
		{",", "decimal", "1,234|1.234", "bad|1.234"},
		{";", "decimal", "1.234|7", "bad|7"},
		{";", "decimal", "1.234|0.125", "1.234|0.125"},
		{";", "decimal", "1.234|1,234|1.000.000", "1234|1.234|1000000"},
		{";", "decimal", "1.5|1.234|2,5", "1.5|bad|2.5"},
		{";", "decimal", "−1,5|(2,50)|3-|1'234.5|1,5E3|1E-2", "-1.5|-2.50|-3|1234.5|1500|0.01"},
		{";", "decimal", "12 34|1,2,3|€5|5%|--1|1E999999|1e|-|NaN|1e+-1", "bad|bad|bad|bad|bad|bad|bad|bad|bad|bad"},
		{",", "double", "30.0E0|1,5e3|INF", "30.0E0|1.5e3|INF"},
		{",", "integer", "007|12.0|1.0E+5|1.5|1.23457E+11|1,234,567", "007|12|100000|bad|bad|1234567"},
		{",", "byte", "127|128", "127|bad"},
		{",", "boolean", "TRUE|No|1|maybe", "true|false|1|bad"},
		{",", "date", "01/02/2024|02/02/2024", "bad|2024-02-02"},
		{",", "date", "01/02/2024|13/2/2024", "2024-02-01|2024-02-13"},
		{",", "date", "01/02/2024|2/13/2024", "2024-01-02|2024-02-13"},
		{",", "date", "13/01/2024|01/02/2024|01/13/2024", "2024-01-13|bad|2024-01-13"},
		{",", "date", "01.02.2024|2024/2/1|1 Feb 2024|February 1, 2024|01-FEB-2024|20240201", strings.Repeat("|2024-02-01", 6)[1:]},
		{",", "date", "2024-02-01Z|2024-02-01 00:00:00|2024-02-01 10:00|31/01/24|2023-02-29|45322", "2024-02-01Z|2024-02-01|bad|bad|bad|bad"},
		{",", "dateTime", "2024-02-01|2024-02-01 9:30+01|1/31/2024 12:05 AM", "2024-02-01T00:00:00|2024-02-01T09:30:00+01:00|2024-01-31T00:05:00"},
		{",", "dateTime", "2024-02-01 09:30:00.25 UTC|2024-02-01T09:30+0000|2024-02-01 25:00", "2024-02-01T09:30:00.25Z|2024-02-01T09:30:00Z|bad"},
		{",", "time", "1:30 pm|13:30 pm", "13:30:00|bad"},
		{",", "string", " 1,5 |01/02/2024", " 1,5 |01/02/2024"},
	} {
		got := read(t, "f.csv", column(c.delimiter, c.cells), "v:"+c.datatype, table.Options{})
		for i, line := range got {
			if strings.HasPrefix(line, "bad: f.csv, cell B") {
				got[i] = "bad"
			}
		}
		require.Equal(t, c.want, strings.Join(got, "|"), c.cells)
	}
}

func TestAnAmbiguityGivesBothReadings(t *testing.T) {
	require.Equal(t, []string{`bad: f.csv, cell B2: in the column "v", "01/02/2024" could be 2024-02-01 or 2024-01-02, ` +
		`and no other cell shows which; write dates as in 2024-01-31, or give the mapping's source a csvw:format such as "dd/MM/yyyy"`},
		read(t, "f.csv", column(",", "01/02/2024"), "v:date", table.Options{}))
}

func TestTheLastOfManyRowsSettlesTheFirst(t *testing.T) {
	got := read(t, "f.csv", column(";", strings.Repeat("1.234|", 30_000)+"2,5"), "v:decimal", table.Options{})
	require.Equal(t, "1234", got[0])
}

func TestDescribeInfersDatatypes(t *testing.T) {
	for cells, want := range map[string]string{
		"1|-20||0": "integer", "1|2.0": "decimal", "1,5|1.234": "decimal", "0.5|1e-7": "double", "TRUE|false": "boolean",
		"2024-01-31|1.2.2024": "date", "2024-01-31|2024-01-31 10:00": "dateTime", "9:30": "time",
		"10|007": "", "+4930123": "", "555 123 456": "", "12E3": "", "4111111111111111": "", "NO|N": "", "NaN": "", "": "",
		"01/02/2024": "note", "1.234": "note", "1|2|n/a": "note",
	} {
		found, err := table.Describe(strings.NewReader(column(";", cells)), "f.csv", table.Options{})
		require.NoError(t, err)
		got := strings.TrimPrefix(found[0].Columns[1].Datatype.Value(), vocab.XSD)
		if len(found[0].Notes) > 0 {
			got += "note"
		}
		require.Equal(t, want, got, cells)
	}
}

func TestDescribeFindsTheHeader(t *testing.T) {
	for content, want := range map[string]string{
		"a,b\n1,2\n":                       "a|b",
		"a\nx\ny;z\nw\n":                   "a",
		"Sales, 2024\n\na;b;c\n1;2,5;3\n":  "a|b|c",
		"# by: me\n# on: Monday\na,b\n1,2": "a|b",
		"Who,,What\na,b,c\nx,y,z\n":        "a|b|c",
		"Sales\nland,2023,2024\nKR,1,2\n":  "land|2023|2024",
		",a\n0,x\n1,y\n":                   "a",
		"a,b,\nx,y,\nv,w,see me\np,q,\n":   "a|b",
		"a;b, c\n1;2,5\n":                  "error",
		"a,a\n1,2\n":                       "error",
	} {
		names := []string{"error"}
		if found, err := table.Describe(strings.NewReader(content), "f.csv", table.Options{}); err == nil {
			names = nil
			for _, c := range found[0].Columns {
				names = append(names, c.Name)
			}
		}
		require.Equal(t, want, strings.Join(names, "|"), content)
	}
}
