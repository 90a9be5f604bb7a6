package sources_test

import (
	"database/sql"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/databasetest"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sources"
	"github.com/onticdb/ontic/sources/database"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/syntax"
	"github.com/onticdb/ontic/wire"
)

const prologue = `PREFIX : <https://example.org/shop#> PREFIX id: <https://example.org/shop/id/> PREFIX sh: <http://www.w3.org/ns/shacl#>
PREFIX rr: <http://www.w3.org/ns/r2rml#> PREFIX rml: <http://w3id.org/rml/> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
`

const tables = `CREATE TABLE customers (id integer PRIMARY KEY, code integer, name varchar(5000), tier varchar(20));
CREATE TABLE orders (id integer PRIMARY KEY, customer integer, quantity integer);
CREATE TABLE tags (order_id integer, tag varchar(20), PRIMARY KEY (order_id, tag))`

type files = map[string]string

// A shop is a dataset with the package in testdata, whose source erp is a database and whose source sheets
// is a folder.
type shop struct {
	t         *testing.T
	dir       string
	database  *databasetest.Database
	db        *sql.DB
	locations map[string]sources.Location
	catalog   *dataset.Catalog
	dataset   *dataset.Dataset
	service   *sources.Service
}

func newShop(t *testing.T, rows string, more files) *shop {
	t.Helper()
	return openShop(t, databasetest.New(t, database.SQLite), rows, more)
}

func openShop(t *testing.T, db *databasetest.Database, rows string, more files) *shop {
	t.Helper()
	s := &shop{t: t, dir: t.TempDir(), database: db, db: db.DB}
	s.locations = map[string]sources.Location{"erp": {URL: db.URL, Every: time.Hour}, "sheets": {URL: s.dir, Every: time.Hour}}
	s.exec(tables + ";" + rows)
	s.open()
	t.Cleanup(s.close)
	s.apply(more)
	return s
}

func (s *shop) open() {
	var err error
	s.catalog, err = dataset.Open(filepath.Join(s.dir, "data"), dataset.Config{})
	require.NoError(s.t, err)
	s.dataset, _ = s.catalog.Get("shop")
	s.service = sources.Start(s.catalog, sources.Config{Locations: s.locations})
}

func (s *shop) close() {
	s.service.Close()
	require.NoError(s.t, s.catalog.Close())
}

// apply installs the package with some more files, or other ones.
func (s *shop) apply(more files) {
	s.t.Helper()
	all := fstest.MapFS{}
	for _, name := range []string{"ontic.yaml", "shapes.ttl", "sources/erp.ttl"} {
		text, err := fs.ReadFile(os.DirFS("testdata/shop"), name)
		require.NoError(s.t, err)
		all[name] = &fstest.MapFile{Data: text}
	}
	for name, text := range more {
		if strings.HasSuffix(name, ".ttl") {
			text = prologue + text
		}
		all[name] = &fstest.MapFile{Data: []byte(text)}
	}
	pkg, err := ontology.ReadFS(all)
	require.NoError(s.t, err)
	_, err = s.catalog.Apply(s.t.Context(), "shop", dataset.Apply{Package: pkg})
	require.NoError(s.t, err)
	s.dataset, err = s.catalog.Get("shop")
	require.NoError(s.t, err)
}

// exec runs statements as one transaction.
func (s *shop) exec(statements string) {
	s.t.Helper()
	tx, err := s.db.Begin()
	require.NoError(s.t, err)
	for statement := range strings.SplitSeq(statements, ";") {
		if strings.TrimSpace(statement) != "" {
			_, err := tx.Exec(statement)
			require.NoError(s.t, err, statement)
		}
	}
	require.NoError(s.t, tx.Commit())
}

// save replaces a file of the source sheets at once.
func (s *shop) save(name, text string) {
	s.t.Helper()
	require.NoError(s.t, os.WriteFile(filepath.Join(s.dir, "next"), []byte(text), 0o600))
	require.NoError(s.t, os.Rename(filepath.Join(s.dir, "next"), filepath.Join(s.dir, name)))
}

func (s *shop) trySync(name string) (wire.SourceStatus, error) {
	return s.service.Sync(s.t.Context(), s.dataset, name, wire.SyncRequest{})
}

func (s *shop) sync(name string) wire.SourceStatus {
	s.t.Helper()
	status, err := s.trySync(name)
	require.NoError(s.t, err)
	require.Equal(s.t, wire.SourceCurrent, status.State)
	return status
}

// change changes the database, and syncs.
func (s *shop) change(statements string) wire.SourceStatus {
	s.t.Helper()
	s.exec(statements)
	return s.sync("erp")
}

func (s *shop) edit(text string) {
	s.t.Helper()
	update, err := syntax.ParseUpdate(prologue+text, syntax.Options{})
	require.NoError(s.t, err)
	_, err = s.dataset.Update(s.t.Context(), dataset.Write{Actor: "clerk"}, update, sparql.Options{})
	require.NoError(s.t, err)
}

// short returns the last part of an IRI, or any other term's value.
func short(term rdf.Term) string {
	if text := term.Value(); term.IsIRI() {
		return text[strings.LastIndexAny(text, "#/")+1:]
	} else if term.IsBlank() {
		return "_"
	}
	return term.Value()
}

func lineOf(q rdf.Quad) string {
	return strings.TrimSpace(fmt.Sprint(short(q.S), " ", short(q.P), " ", short(q.O), " ", short(q.G)))
}

// data returns the dataset's own quads, as in "c1 name Ana", in order.
func (s *shop) data() (lines []string) {
	s.t.Helper()
	r, err := s.dataset.Read(s.t.Context(), dataset.At{})
	require.NoError(s.t, err)
	defer r.Close()
	for stored := range r.Snapshot().All() {
		if q := r.Snapshot().Decode(stored); !dataset.Protected(q.G) {
			lines = append(lines, lineOf(q))
		}
	}
	slices.Sort(lines)
	return lines
}

// want compares what is said of some subjects, as in "c1 name Ana, type Customer". One with nothing after
// it must be absent.
func (s *shop) want(descriptions ...string) {
	s.t.Helper()
	said := map[string][]string{}
	for _, line := range s.data() {
		subject, rest, _ := strings.Cut(line, " ")
		said[subject] = append(said[subject], rest)
	}
	for _, description := range descriptions {
		subject, rest, _ := strings.Cut(description, " ")
		require.Equal(s.t, rest, strings.Join(said[subject], ", "), subject)
	}
}

func (s *shop) commits() uint64 {
	s.t.Helper()
	r, err := s.dataset.Read(s.t.Context(), dataset.At{})
	require.NoError(s.t, err)
	defer r.Close()
	return r.Commit().Number
}

func heldObjects(status wire.SourceStatus) string {
	objects := map[string]bool{}
	for _, held := range status.Held {
		objects[held.Object] = true
	}
	return strings.Join(slices.Sorted(maps.Keys(objects)), " ")
}
