package draft_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/internal/databasetest"
	"github.com/onticdb/ontic/sources/database"
	"github.com/onticdb/ontic/sources/draft"
	"github.com/onticdb/ontic/sources/mapping"
)

func tryDatabase(t *testing.T, system database.System, script string) result {
	text, err := os.ReadFile(filepath.Join("testdata", script))
	require.NoError(t, err)
	db := databasetest.New(t, system)
	db.Exec(t, string(text))
	address, err := database.Parse(db.URL)
	require.NoError(t, err)
	schema, err := draft.FromDatabase(t.Context(), address)
	require.NoError(t, err)
	return try(t, schema, &mapping.Snapshot{Database: db.Snapshot(t)})
}

func TestEverySystemGivesTheSameDraft(t *testing.T) {
	for _, system := range []database.System{database.SQLite, database.PostgreSQL, database.MySQL} {
		t.Run(string(system), func(t *testing.T) {
			r := tryDatabase(t, system, "shop.sql")
			requireAll(t, r.shapes,
				"sh:path ex:name ; sh:datatype xsd:string ; sh:minCount 1 ; sh:maxCount 1 ; sh:maxLength 20 ; sh:minLength 1 ]",
				`sh:in ( "gold" "it's new" )`,
				"sh:path ex:price ; sh:datatype xsd:decimal ; sh:minCount 1 ; sh:maxCount 1 ; sh:minExclusive 0 ]",
				"sh:minInclusive -5 ; sh:maxInclusive 99 ]",
				"sh:path ex:inStock ; sh:datatype xsd:boolean",
				"sh:path ex:customer ; sh:class ex:Customer ; sh:minCount 1 ; sh:maxCount 1 ]",
				"sh:path ex:category ; sh:class ex:Category ]",
				"# Not drafted: CHECK ")
			require.NotContains(t, r.shapes, "ProductCategory")
			require.NotContains(t, r.shapes, "Gold")
			requireAll(t, r.triples,
				"<customer-2> <referredBy> <customer-1>",
				"<order-7> <payerEmail> <customer-1>",
				"<order_line-7-1> <product> <product-A%201%2F2>",
				"<refund-1> <orderLine> <order_line-7-2>",
				"<product-B> <category> <category-1>", "<product-B> <category> <category-2>",
				"<odd_name-a-b,c> <oddNameNot> \"2\"", "<odd_name-a,b-c> <oddNameXY> \"4\"", "<odd_name-a,b-c> <顧客> \"7\"")
			require.Equal(t, 4, strings.Count(r.triples, "<Visit>"))
			requireAll(t, r.notes, "visits has no key")
		})
	}
}

func TestPostgreSQL(t *testing.T) {
	r := tryDatabase(t, database.PostgreSQL, "postgres.sql")
	requireAll(t, r.shapes,
		`rdfs:comment "What \"happened\".\nIt's partitioned."`,
		`sh:in ( "sad" "ok" "a\\b" ) ; sh:description "How it felt."`,
		"sh:path ex:code ; sh:datatype xsd:string ; sh:minCount 1 ; sh:maxCount 1 ; sh:maxLength 6 ; sh:minLength 2 ]",
		"sh:minInclusive -1.5 ; sh:maxExclusive 10 ]")
	require.NotContains(t, r.shapes, "2024")
	requireAll(t, r.triples, "<sales_event-1> <event> <event-a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11,2024-03-01T01%3A00%3A00Z>")
	requireAll(t, r.notes, "sales.notes has no key")
}

func TestMySQL(t *testing.T) {
	r := tryDatabase(t, database.MySQL, "mysql.sql")
	requireAll(t, r.shapes, `rdfs:comment "What happened."`, `sh:in ( "sad" "it's, ok" "a\\b" ) ; sh:description "How it felt."`,
		"sh:maxLength 6 ; sh:minLength 2 ]", `sh:in ( "a\\b" )`)
	requireAll(t, r.triples, `<event-1> <seen> "true"`)
}

func TestSQLite(t *testing.T) {
	r := tryDatabase(t, database.SQLite, "sqlite.sql")
	requireAll(t, r.shapes, "sh:path ex:anything ; sh:nodeKind sh:Literal", "sh:path ex:born ; sh:datatype xsd:integer", "sh:minLength 2 ; sh:maxLength 2 ]")
	require.NotContains(t, r.shapes, "Not drafted")
	require.NotContains(t, r.shapes, "Lyric")
	requireAll(t, r.triples, "<album-a> <artist> <artist-1>", "<artist-1> <followee> <artist-2>", "<sleeve-a> <album> <album-a>", `<album-a> <twice> "8"`)
	require.Equal(t, "Artist.name holds text longer than its declared 3 characters, so its shape has no limit\n"+
		"Artist.anything holds values of several types, so its shape names none", r.notes)
}
