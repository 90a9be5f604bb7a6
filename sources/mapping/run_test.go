package mapping_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/internal/databasetest"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/slab"
	"github.com/onticdb/ontic/memory/spill"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sources/database"
	"github.com/onticdb/ontic/sources/mapping"
)

// folderOf writes files, given as names and texts in turn.
func folderOf(t *testing.T, files ...string) string {
	folder := t.TempDir()
	for file := range slices.Chunk(files, 2) {
		require.NoError(t, os.WriteFile(filepath.Join(folder, file[0]), []byte(file[1]), 0o600))
	}
	return folder
}

// lines returns the distinct quads of a run, sorted and without the namespace e:.
func lines(t *testing.T, m *mapping.Mapping, from *mapping.Snapshot, options ...mapping.Option) []string {
	defer from.Close()
	quads, err := collect(t, m, from, options...)
	require.NoError(t, err)
	var all []string
	for _, q := range quads {
		all = append(all, shorten(q))
	}
	slices.Sort(all)
	return slices.Compact(all)
}

var shortener = strings.NewReplacer("<e:", "", ">", "", " .", "", "<"+vocab.XSD, "")

func shorten(q rdf.Quad) string { return shortener.Replace(q.String()) }

func fromDatabase(t *testing.T, db *databasetest.Database) *mapping.Snapshot {
	return &mapping.Snapshot{Database: db.Snapshot(t)}
}

func TestABadRowGivesNoQuadOfAnyTriplesMap(t *testing.T) {
	m := parse(t, `
:A rml:logicalSource _:s ; rr:subjectMap [ rr:template "e:a{id}" ] ;
	rr:predicateObjectMap [ rr:predicate :n ; rr:objectMap [ rr:column "n" ; rr:datatype xsd:integer ] ] .
:B rml:logicalSource _:s ; rr:subjectMap [ rr:template "e:b{id}" ] ;
	rr:predicateObjectMap [ rr:predicate :home ; rr:objectMap [ rr:column "home" ; rr:termType rr:IRI ] ] .
_:s rml:source "t.csv" .`)
	folder := folderOf(t, "t.csv", "id,n,home\n1,1,e:x\n2,2,e:x y\n3,many,e:x\n4,4,e:z\n")
	var bad []*mapping.DataError
	counts := map[string]int{}
	skip := mapping.OnDataError(func(err *mapping.DataError) error { bad = append(bad, err); return nil })
	got := lines(t, m, mapping.FromFolder(folder), skip, mapping.OnSourceRead(func(s *mapping.LogicalSource, rows int) { counts[s.String()] = rows }))
	want := []string{`a1 n "1"^^integer`, `a4 n "4"^^integer`, "b1 home x", "b4 home z"}
	require.Equal(t, want, got)
	require.Equal(t, map[string]int{"t.csv": 4}, counts)
	require.Len(t, bad, 2)
	assert.Equal(t, []rdf.Term{rdf.IRI("e:b2"), rdf.IRI("e:a2")}, bad[0].Subjects)
	assert.ErrorContains(t, bad[0], `t.csv, row 3: "e:x y" in home is not a valid IRI`)
	assert.ErrorContains(t, bad[1], "t.csv, cell B4")
	assert.Contains(t, bad[1].Subjects, rdf.IRI("e:a3"))

	from := mapping.FromFolder(folder)
	defer from.Close()
	got = nil
	require.NoError(t, m.RunDistinct(t.Context(), from, func(q rdf.Quad) error { got = append(got, shorten(q)); return nil }, skip))
	require.ElementsMatch(t, want, got)

	var origins []string
	note := func(o mapping.Origin, _ rdf.Quad) error {
		origins = append(origins, fmt.Sprint(o.Map.Name, " ", o.Row))
		return nil
	}
	require.NoError(t, m.Run(t.Context(), from, note, skip))
	require.Equal(t, []string{":A 1", ":B 1", ":A 4", ":B 4"}, origins)
	require.ErrorAs(t, m.Run(t.Context(), from, note), new(*mapping.DataError))
}

func TestATextThatMeansNullJoinsNothing(t *testing.T) {
	databasetest.Each(t, func(t *testing.T, db *databasetest.Database) {
		collation := map[database.System]string{database.SQLite: "COLLATE NOCASE"}[db.System]
		db.Exec(t, "CREATE TABLE t (id integer, code varchar(9) "+collation+"); INSERT INTO t VALUES (1, 'none'), (2, 'x')")
		m := parse(t, `:A rml:logicalSource [ rr:tableName "t" ; rml:null "none" ] ; rr:subjectMap [ rr:template "e:a{id}" ] ;
			rr:predicateObjectMap [ rr:predicate :same ; rr:objectMap [ rr:parentTriplesMap :A ; rr:joinCondition [ rr:child "code" ; rr:parent "code" ] ] ] .`)
		require.Equal(t, []string{"a2 same a2"}, lines(t, m, fromDatabase(t, db)))
	})
}

func TestBlankNodesFollowFromValues(t *testing.T) {
	m := parse(t, `:A rml:logicalSource [ rml:source "t.csv" ] ; rr:subjectMap [ rr:termType rr:BlankNode ] ;
	rr:predicateObjectMap [ rr:predicate :p ; rr:objectMap [ rr:column "v" ; rr:termType rr:BlankNode ] ] .`)
	before := lines(t, m, mapping.FromFolder(folderOf(t, "t.csv", "v\na b\na_20b\na b\n")))
	after := lines(t, m, mapping.FromFolder(folderOf(t, "t.csv", "v\nnew\na_20b\na b\na b\n")))
	require.Len(t, before, 3, "equal rows have nodes of their own")
	require.Subset(t, after, before)
	objects := map[string]bool{}
	for _, line := range before {
		objects[strings.Fields(line)[2]] = true
	}
	require.Len(t, objects, 2)
}

func TestNoTwoGraphsOfR2RMLShareABlankNode(t *testing.T) {
	m := parse(t, `:A rr:logicalTable [ rr:sqlQuery "SELECT 1 AS v" ] ;
	rr:subjectMap [ rr:column "v" ; rr:termType rr:BlankNode ; rr:class :C ; rr:graph :g, :h ] .`)
	got := lines(t, m, fromDatabase(t, databasetest.New(t, database.SQLite)))
	require.Len(t, got, 2)
	require.NotEqual(t, strings.Fields(got[0])[0], strings.Fields(got[1])[0])
}

func TestNullsOfTheMappingHoldForEveryFormat(t *testing.T) {
	folder := folderOf(t, "t.csv", "id,v\n1,n/a\n2,x\n", "t.json", `[{"id": 1, "v": "n/a"}, {"id": 2, "v": "x"}]`)
	for _, file := range []string{"t.csv", "t.json"} {
		m := parse(t, `:A rml:logicalSource [ rml:source [ rml:path "`+file+`" ; rml:null "n/a" ] ; rml:iterator "$[*]" ] ;
		rr:subjectMap [ rr:template "e:{id}" ] ; rr:predicateObjectMap [ rr:predicate :p ; rr:objectMap [ rml:reference "v" ] ] .`)
		require.Equal(t, []string{`2 p "x"`}, lines(t, m, mapping.FromFolder(folder)))
	}
}

func TestTooManyCombinationsAreRefused(t *testing.T) {
	m := parse(t, `:A rml:logicalSource [ rml:source "t.json" ] ; rr:subjectMap [ rr:template "e:`+strings.Repeat("{v[*]}", 70)+`" ] .`)
	from := mapping.FromFolder(folderOf(t, "t.json", `{"v": [1, 2]}`))
	defer from.Close()
	_, err := collect(t, m, from)
	require.ErrorContains(t, err, "combinations")
}

// joining maps a table, with a link to the rows of another where some pairs of columns are equal.
func joining(child, parent string, columns ...string) string {
	text := fmt.Sprintf(`:%s rr:logicalTable [ rr:tableName %[1]q ] ; rr:subjectMap [ rr:template "e:%[1]s{id}" ] ;
	rr:predicateObjectMap [ rr:predicate :to ; rr:objectMap [ rr:parentTriplesMap :%s`, child, parent)
	for pair := range slices.Chunk(columns, 2) {
		text += fmt.Sprintf(" ; rr:joinCondition [ rr:child %q ; rr:parent %q ]", pair[0], pair[1])
	}
	return text + " ] ] .\n"
}

// joinedBySQL returns the links of a mapping from joining, as the database finds them.
func joinedBySQL(t *testing.T, db *databasetest.Database, child, parent string, columns ...string) (links []string) {
	query := fmt.Sprintf("SELECT DISTINCT c.id, p.id FROM %s c JOIN %s p ON c.id + p.id IS NOT NULL", child, parent)
	for pair := range slices.Chunk(columns, 2) {
		query += fmt.Sprintf(" AND c.%s = p.%s", pair[0], pair[1])
	}
	rows, err := db.DB.Query(query)
	require.NoError(t, err)
	defer rows.Close()
	for rows.Next() {
		var from, to int
		require.NoError(t, rows.Scan(&from, &to))
		links = append(links, fmt.Sprintf("%s%d to %s%d", child, from, parent, to))
	}
	require.NoError(t, rows.Err())
	return links
}

// The tables join in chains and cycles, by keys of one or two columns that repeat and may be null.
func TestJoinsEqualSQLs(t *testing.T) {
	db, tables := databasetest.New(t, database.SQLite), []string{"a", "b", "c"}
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		spread := 2 + random.IntN(300)
		cell := func() string { return fmt.Sprintf("nullif(%d, 1)", random.IntN(spread)) }
		for _, name := range tables {
			script := fmt.Sprintf("DROP TABLE IF EXISTS %s; CREATE TABLE %[1]s (id INT, x INT, y TEXT); INSERT INTO %[1]s VALUES (0, NULL, '')", name)
			for range random.IntN(400) {
				script += fmt.Sprintf(", (%s, %s, %s)", cell(), cell(), cell())
			}
			db.Exec(t, script)
		}
		var text string
		var want []string
		for _, child := range tables {
			parent, columns := tables[random.IntN(3)], [][]string{{"x", "id"}, {"y", "x"}, {"x", "x", "y", "y"}}[random.IntN(3)]
			text, want = text+joining(child, parent, columns...), append(want, joinedBySQL(t, db, child, parent, columns...)...)
		}
		slices.Sort(want)
		m := parse(t, text)
		require.Equal(t, want, lines(t, m, fromDatabase(t, db)), "seed %d", seed)

		var distinct []string
		from := fromDatabase(t, db)
		pool := slab.NewPool(nil, int64(seed%2)<<12) // The tables lie wholly or partly in files.
		err := m.RunDistinct(t.Context(), from, func(q rdf.Quad) error { distinct = append(distinct, shorten(q)); return nil }, mapping.InPool(pool))
		require.True(t, pool.HasFiles())
		pool.Close()
		require.NoError(t, errors.Join(err, from.Close()))
		slices.Sort(distinct)
		require.Equal(t, want, distinct, "seed %d", seed)
	}
}

func TestJoinsCompareAsTheDatabaseDoes(t *testing.T) {
	const numbers, words = "(1, 1), (2, 10), (3, 2.5)", "(1, 'us'), (2, 'US'), (3, 'é'), (4, 'É'), (5, 'e')"
	cases := map[database.System][][3]string{
		database.SQLite:     {{"TEXT COLLATE NOCASE", "TEXT COLLATE NOCASE", words}},
		database.PostgreSQL: {{"CHAR(4)", "VARCHAR(9)", words}, {"CHAR(4)", "CHAR(9)", words}, {"citext", "citext", words[:20]}},
		database.MySQL:      {{"CHAR(4)", "VARCHAR(9)", words + ", (6, 'us ')"}, {"TEXT COLLATE utf8mb4_bin", "TEXT", words}},
	}
	databasetest.Each(t, func(t *testing.T, db *databasetest.Database) {
		if db.System == database.PostgreSQL {
			db.Exec(t, "CREATE EXTENSION citext")
		}
		for _, c := range append(cases[db.System], [3]string{"INT", "DECIMAL(9,2)", numbers}, [3]string{"DOUBLE PRECISION", "DECIMAL(9,2)", numbers}, [3]string{"TEXT", "TEXT", words}) {
			for i, name := range []string{"a", "b"} {
				db.Exec(t, fmt.Sprintf("DROP TABLE IF EXISTS %s; CREATE TABLE %[1]s (id INT, v %s); INSERT INTO %[1]s VALUES %[3]s", name, c[i], c[2]))
			}
			want := append(joinedBySQL(t, db, "a", "b", "v", "v"), joinedBySQL(t, db, "b", "a", "v", "v")...)
			assert.ElementsMatch(t, want, lines(t, parse(t, joining("a", "b", "v", "v")+joining("b", "a", "v", "v")), fromDatabase(t, db)), c)
		}
	})
}

func TestAVisitorsErrorEndsADistinctRun(t *testing.T) {
	m := parse(t, `:A rr:subjectMap [ rr:template "e:{i}" ; rr:class :C ] ;
	rr:logicalTable [ rr:sqlQuery "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n" ] .`)
	from := fromDatabase(t, databasetest.New(t, database.SQLite))
	defer from.Close()
	require.ErrorIs(t, m.RunDistinct(t.Context(), from, func(rdf.Quad) error { return os.ErrClosed }), os.ErrClosed)
}

func reading(files ...string) (text string) {
	for i, file := range files {
		text += fmt.Sprintf(`:m%d rml:logicalSource [ rml:source %q ] ; rr:subjectMap [ rr:template "e:{id}" ; rr:class :C ] .`+"\n", i, file)
	}
	return text
}

func TestAMappingReachesOnlyTheNamedFiles(t *testing.T) {
	const rows = "id\n1\n"
	outside, folder := filepath.Join(folderOf(t, "out.csv", rows), "out.csv"), folderOf(t, "in.csv", rows)
	require.NoError(t, os.Symlink(outside, filepath.Join(folder, "link.csv")))
	relative, err := filepath.Rel(folder, outside)
	require.NoError(t, err)
	require.Len(t, lines(t, parse(t, reading("in.csv")), mapping.FromFolder(folder)), 1)
	for _, name := range []string{outside, relative, "link.csv", "file://" + outside} {
		m := parse(t, reading(name))
		require.Len(t, lines(t, m, mapping.RelativeTo(folder)), 1)
		_, err := collect(t, m, mapping.FromFolder(folder))
		require.Error(t, err, name)
		_, err = collect(t, m, &mapping.Snapshot{})
		require.ErrorContains(t, err, "the source is a database")
	}
	_, err = collect(t, parse(t, reading("gone.csv")), mapping.FromFolder(folder))
	require.True(t, fault.Is(err, fault.NotFound), err)

	_, err = collect(t, parse(t, reading("t.csv")), mapping.FromFolder(folderOf(t, "t.csv", "key\n1\n")))
	require.True(t, fault.Is(err, fault.NotFound), err)

	require.Len(t, lines(t, parse(t, reading("any.csv")), mapping.FromFile(outside)), 1)
	from := mapping.FromFile(outside)
	defer from.Close()
	_, err = collect(t, parse(t, reading("a.csv", "b.csv")), from)
	require.ErrorContains(t, err, "the source is one file")
}

func TestAFileThatChangesDuringARunFailsIt(t *testing.T) {
	folder := folderOf(t, "t.csv", "id\n1\n2\n")
	from := mapping.FromFolder(folder)
	defer from.Close()
	err := parse(t, reading("t.csv")).Run(t.Context(), from, func(mapping.Origin, rdf.Quad) error {
		return os.Truncate(filepath.Join(folder, "t.csv"), 5)
	})
	require.True(t, fault.Is(err, fault.Unavailable), err)
}

func TestARunThatFindsNoRoomForItsJoinsFails(t *testing.T) {
	db := databasetest.New(t, database.SQLite)
	db.Exec(t, "CREATE TABLE a AS WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < 9000) SELECT id, id / 2 AS x FROM n")
	pool, from := slab.NewPool(&spill.Space{Quota: 64 << 10}, 0), fromDatabase(t, db)
	defer pool.Close()
	defer from.Close()
	emit := func(mapping.Origin, rdf.Quad) error { return errors.New("a quad came from half of an index") }
	require.ErrorIs(t, parse(t, joining("a", "a", "id", "x")).Run(t.Context(), from, emit, mapping.InPool(pool)), spill.ErrNoRoom)
}
