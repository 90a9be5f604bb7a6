package mapping_test

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/internal/databasetest"
	"github.com/onticdb/ontic/internal/shareddata"
	"github.com/onticdb/ontic/internal/w3c"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/sources/database"
	"github.com/onticdb/ontic/sources/mapping"
)

const (
	caseBlind = "the database ignores the case of a column's name, so Name is a valid identifier for \"Name\""
	noPadding = "the database does not pad a CHAR(15) with spaces"
)

// exceptions are the cases that do not pass, each with its reason. One that starts to pass fails the run.
var exceptions = map[string]string{
	"sqlite/R2RMLTC0002f": caseBlind,
	"sqlite/R2RMLTC0018a": noPadding,
	"mysql/R2RMLTC0002f":  caseBlind,
	"mysql/R2RMLTC0018a":  noPadding,

	"RMLTC0027b-JSON": "it expects an IRI with a space in it, which no RDF syntax can hold",
	"RMLTC0007h-CSV":  "its mapping is invalid, as its own description says, yet it expects no error",
}

// partial are the cases that expect the good rows of a source with a data error, where their twins in the
// other suites expect the error. They must fail by default, and pass when bad rows are skipped.
var partial = []string{"RMLTC0019b-CSV", "RMLTC0020b-CSV"}

// A suiteCase without an output expects an error.
type suiteCase struct{ name, mapping, output, base string }

func (c suiteCase) check(t *testing.T, from *mapping.Snapshot) {
	defer from.Close()
	failure := c.failure(t, from)
	if reason, excepted := exceptions[c.name]; excepted {
		require.NotEmpty(t, failure, "it passes, so remove its exception")
		t.Skip(reason)
	}
	require.Empty(t, failure)
}

func (c suiteCase) failure(t *testing.T, from mapping.Source) string {
	text, err := os.ReadFile(c.mapping)
	require.NoError(t, err)
	var got []rdf.Quad
	m, err := mapping.ParseTurtle(filepath.Base(c.mapping), "package:/mapping.ttl", string(text))
	if err == nil {
		if c.base != "" {
			m.Base = c.base
		}
		got, err = collect(t, m, from)
		if slices.Contains(partial, c.name) {
			require.ErrorAs(t, err, new(*mapping.DataError))
			got, err = collect(t, m, from, mapping.OnDataError(func(*mapping.DataError) error { return nil }))
		}
	}
	switch {
	case c.output == "" && err == nil:
		return fmt.Sprintf("no error, and %d quads", len(got))
	case c.output == "":
		t.Log(err)
		return ""
	case err != nil:
		return err.Error()
	}
	want, err := rdfio.ReadFile(c.output, rdfio.Options{})
	if err != nil {
		return err.Error()
	}
	return w3c.Diff(got, want)
}

func TestR2RMLSuite(t *testing.T) {
	const vocabulary = "http://purl.org/NET/rdb2rdf-test#"
	folder := shareddata.Path(t, "suites/r2rml")
	manifest, err := rdfio.ReadFile(filepath.Join(folder, "manifest.ttl"), rdfio.Options{})
	require.NoError(t, err)
	values := map[[2]string]string{}
	var tests []string
	for _, q := range manifest {
		values[[2]string{q.S.Value(), strings.TrimPrefix(q.P.Value(), vocabulary)}] = q.O.Value()
		if q.O.Value() == vocabulary+"R2RML" {
			tests = append(tests, q.S.Value())
		}
	}
	require.Len(t, tests, 62)
	databasetest.Each(t, func(t *testing.T, db *databasetest.Database) {
		for _, test := range tests {
			get := func(property string) string { return values[[2]string{test, property}] }
			_, name, _ := strings.Cut(test, "#")
			t.Run(name, func(t *testing.T) {
				c := suiteCase{name: string(db.System) + "/" + name, mapping: filepath.Join(folder, name, get("mappingDocument"))}
				if get("hasExpectedOutput") == "true" {
					c.output = filepath.Join(folder, name, get("output"))
				}
				load(t, db, filepath.Join(folder, "databases", values[[2]string{get("database"), "sqlScriptFile"}]))
				c.check(t, fromDatabase(t, db))
			})
		}
	})
}

var createdTable = regexp.MustCompile(`CREATE TABLE ("[^"]+")`)

// load runs a suite's script, and drops its tables when the test ends.
func load(t *testing.T, db *databasetest.Database, path string) {
	script, err := os.ReadFile(strings.TrimSuffix(path, ".sql") + "-postgresql.sql")
	if err != nil || db.System != database.PostgreSQL {
		script, err = os.ReadFile(path)
	}
	require.NoError(t, err)
	db.Exec(t, strings.ReplaceAll(string(script), " cascade;", ";")) // which SQLite lacks
	for _, match := range createdTable.FindAllStringSubmatch(string(script), -1) {
		t.Cleanup(func() { db.Exec(t, "DROP TABLE "+match[1]) })
	}
}

func TestRMLSuites(t *testing.T) {
	for _, suite := range []struct {
		name, errorColumn, base string
		cases                   int
	}{
		{"core", "error", "http://example.com/", 76},
		{"csv", "error expected?", "", 39},
	} {
		t.Run(suite.name, func(t *testing.T) {
			folder := shareddata.Path(t, "suites/rml/"+suite.name)
			fails := readMetadata(t, filepath.Join(folder, "metadata.csv"), suite.errorColumn)
			cases, err := filepath.Glob(filepath.Join(folder, "RMLTC*"))
			require.NoError(t, err)
			require.Len(t, cases, suite.cases)
			for _, path := range cases {
				name := filepath.Base(path)
				t.Run(name, func(t *testing.T) {
					require.Contains(t, fails, name)
					c := suiteCase{name: name, mapping: filepath.Join(path, "mapping.ttl"), base: suite.base}
					if !fails[name] {
						c.output = filepath.Join(path, "output.nq")
					}
					c.check(t, mapping.FromFolder(path))
				})
			}
		})
	}
}

// readMetadata returns whether each case expects an error.
func readMetadata(t *testing.T, path, errorColumn string) map[string]bool {
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	records, err := csv.NewReader(file).ReadAll()
	require.NoError(t, err)
	fails := map[string]bool{}
	for _, record := range records[1:] {
		for i, heading := range records[0] {
			if heading == errorColumn {
				fails[record[0]] = strings.EqualFold(record[i], "true")
			}
		}
	}
	return fails
}

func collect(t *testing.T, m *mapping.Mapping, from mapping.Source, options ...mapping.Option) ([]rdf.Quad, error) {
	var quads rdfio.Collector
	err := m.Run(t.Context(), from, func(_ mapping.Origin, q rdf.Quad) error { return quads.Add(q) }, options...)
	return quads.Quads(), err
}
