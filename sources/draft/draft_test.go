package draft_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sources/draft"
	"github.com/onticdb/ontic/sources/mapping"
)

// A result is a draft, and the triples that its mapping gives, without their namespaces.
type result struct{ shapes, triples, notes string }

// try requires that a draft passes its own check on the data that its mapping gives.
func try(t *testing.T, schema *draft.Schema, source *mapping.Snapshot) result {
	t.Helper()
	defer source.Close()
	files, err := schema.Files("test")
	require.NoError(t, err)
	folder := t.TempDir()
	_, err = files.Write(folder)
	require.NoError(t, err)
	pkg, err := ontology.Read(folder)
	require.NoError(t, err)
	file := pkg.Mappings()[0]
	m, err := mapping.ParseTurtle(file.Path, file.Base, file.Text)
	require.NoError(t, err)

	var quads []rdf.Quad
	var lines []string
	short := strings.NewReplacer("https://example.org/test/id/", "", "https://example.org/test/ns#", "", "http://www.w3.org/2001/XMLSchema#", "")
	require.NoError(t, m.Run(t.Context(), source, func(_ mapping.Origin, q rdf.Quad) error {
		quads, lines = append(quads, q.Clone()), append(lines, short.Replace(q.String()))
		return nil
	}))
	findings, err := pkg.Check(t.Context(), graph.FromQuads(quads))
	require.NoError(t, err)
	require.Empty(t, findings.Warnings)
	require.Empty(t, findings.Report.Results)
	require.Positive(t, findings.Report.FocusNodes)
	slices.Sort(lines)
	return result{string(files[draft.ShapesFile]), strings.Join(lines, "\n"), strings.Join(schema.Notes, "\n")}
}

func requireAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%s is not in:\n%s", part, text)
		}
	}
}

func tryFile(t *testing.T, name, content string) result {
	t.Helper()
	folder := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	schema, err := draft.FromFile(strings.NewReader(content), name)
	require.NoError(t, err)
	return try(t, schema, mapping.FromFolder(folder))
}

func TestFromCSV(t *testing.T) {
	r := tryFile(t, "Parts.csv", "Stock list\n\nID;Bin;Unit price;Checked on;Due;Sold;Zip;{Note}\n"+
		"007;1;1.234,50;31/01/2024;01/02/2024;TRUE;10115;\n010;1;2;01/02/2024;;false;20095;new\n")
	requireAll(t, r.shapes,
		"sh:path ex:partId ; sh:datatype xsd:string ; sh:minCount 1",
		"sh:path ex:zip ; sh:datatype xsd:string",
		"sh:path ex:note ; sh:datatype xsd:string ; sh:maxCount 1")
	requireAll(t, r.triples,
		`<part-007> <bin> "1"^^<integer>`, `<part-007> <unitPrice> "1234.50"^^<decimal>`, `<part-007> <sold> "true"^^<boolean>`,
		`<part-010> <checkedOn> "2024-02-01"^^<date>`, `<part-007> <due> "01/02/2024" .`)
	requireAll(t, r.notes, `Parts.csv, cell E4: in the column "Due", "01/02/2024" could be`)
}

func TestAFilesKey(t *testing.T) {
	for content, id := range map[string]string{
		"name,row_id\nBo,1\nAl,2\n":                          "row-1",
		"city,name,SKU\nX,a,s1\nX,b,s2\n":                    "row-s1",
		"order_id,line,product_id\n1,1,7\n1,2,8\n2,1,9\n":    "row-1-1",
		"day,sensor,value\n2024-01-01,a,1.5\n2024-01-02,a,2": "row-2024-01-01,a",
		"code,n\na,1\na,1\nb,1\n":                            "row-a",
		"site,weight\na,1.5\na,2.5\n":                        "row-a,1.5",
	} {
		requireAll(t, tryFile(t, "rows.csv", content).triples, "<"+id+"> ")
	}
	for content, want := range map[string]string{"a,b\n1,\n1,2\n": "add a column with an ID", "a,b\n": "no row follows the header"} {
		_, err := draft.FromFile(strings.NewReader(content), "rows.csv")
		require.ErrorContains(t, err, want)
	}
}

func TestEachSheetIsAClass(t *testing.T) {
	f := excelize.NewFile()
	for _, sheet := range []string{"Sites", "Old sites"} {
		_, err := f.NewSheet(sheet)
		require.NoError(t, err)
		require.NoError(t, f.SetSheetRow(sheet, "A1", &[]any{"id", "area"}))
		require.NoError(t, f.SetSheetRow(sheet, "A2", &[]any{100000, 1.234}))
	}
	saved, err := f.WriteToBuffer()
	require.NoError(t, err)
	requireAll(t, tryFile(t, "plant.xlsx", saved.String()).triples, `<site-100000> <area> "1.234"^^<decimal>`, "<old_site-100000> <oldSiteId>")
}
