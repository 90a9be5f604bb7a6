package sources_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/databasetest"
	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/sources"
	"github.com/onticdb/ontic/wire"
)

func TestABadRowDoesNotKeepAnotherOfItsObjectFromGoing(t *testing.T) {
	t.Parallel()
	s := newSyncedShop(t, nil)
	s.change(`INSERT INTO tags VALUES (1, 'far too long')`)
	require.Equal(t, 1, s.change(`DELETE FROM tags WHERE tag = 'rush'`).HeldCount)
	s.want("o1 customer c1, quantity 5, tag gift, type Order")
}

func TestOneOfAnObjectsRowsKeepsWhatItGaveWhenItGoesBad(t *testing.T) {
	t.Parallel()
	s := newSyncedShop(t, files{"sources/erp.ttl": `:Flat rr:logicalTable [ rr:sqlQuery "SELECT order_id, tag, rowid AS line FROM tags" ];
		rr:subjectMap [ rr:template "https://example.org/shop/id/o{order_id}"; rr:class :Order ];
		rr:predicateObjectMap [ rr:predicate :quantity; rr:object 1 ], [ rr:predicate :tag; rr:objectMap [ rr:column "tag" ] ],
			[ rr:predicate :line; rr:objectMap [ rr:column "line" ] ] .`})
	require.Equal(t, 1, s.change(`UPDATE tags SET tag = 'far too long' WHERE tag = 'rush'`).HeldCount)
	s.want("o1 line 1, line 2, quantity 1, tag gift, tag rush, type Order")
}

func TestAWrongMappingOfAnotherTableDeletesNothing(t *testing.T) {
	t.Parallel()
	for name, column := range map[string]string{"breaks a shape": `rr:column "id"`, "makes no RDF": `rr:column "name"; rr:datatype xsd:integer`} {
		s := newSyncedShop(t, nil)
		s.apply(files{"sources/erp.ttl": `:Customers rr:logicalTable [ rr:sqlQuery "SELECT * FROM customers" ];
			rr:subjectMap [ rr:template "https://example.org/shop/id/c{id}"; rr:class :Customer ];
			rr:predicateObjectMap [ rr:predicate :name; rr:objectMap [ ` + column + ` ] ] .`})
		require.Equal(t, "c1 c2", heldObjects(s.sync("erp")), name)
		s.want("c1 name Ana, tier gold, type Customer", "o1")
	}
}

func TestARowWithTooLongASubjectIsHeldAlone(t *testing.T) {
	t.Parallel()
	databasetest.Each(t, func(t *testing.T, db *databasetest.Database) {
		s := openShop(t, db, someRows, files{"sources/erp.ttl": `:Names rr:logicalTable [ rr:tableName "customers" ];
			rr:subjectMap [ rr:template "https://example.org/shop/id/{name}"; rr:class :Name ];
			rr:predicateObjectMap [ rr:predicate :code; rr:objectMap [ rr:column "code" ] ] .`})
		s.sync("erp")
		s.change(`INSERT INTO customers VALUES (3, 13, '` + strings.Repeat("x", 4500) + `', NULL)`)
		status := s.change(`DELETE FROM customers WHERE id = 2`)
		require.Equal(t, []string{"Ana code 11", "Ana type Name"}, s.data())
		require.Equal(t, 1, status.HeldCount)
		require.Contains(t, status.Held[0].Reason, "longer than 4096 bytes")
		require.Zero(t, s.change(`DELETE FROM customers WHERE id = 3`).HeldCount)
	})
}

func TestABlankNodeInANamedGraphIsKeptInStep(t *testing.T) {
	t.Parallel()
	databasetest.Each(t, func(t *testing.T, db *databasetest.Database) {
		s := openShop(t, db, `INSERT INTO customers VALUES (1, 11, '5', NULL)`, files{"sources/erp.ttl": `:Blanks rr:logicalTable [ rr:tableName "customers" ];
			rr:subjectMap [ rr:template "c{id}"; rr:termType rr:BlankNode; rr:graph :people ];
			rr:predicateObjectMap [ rr:predicate :age; rr:objectMap [ rr:column "name"; rr:datatype xsd:integer ] ] .`})
		s.sync("erp")
		s.change(`UPDATE customers SET name = '6'`)
		s.want("_ age 6 people")
		require.Equal(t, 1, s.change(`UPDATE customers SET name = 'seven'`).HeldCount)
		s.want("_ age 6 people")
	})
}

func TestAFileOfWhichTheMappingMakesNothingCountsAsEmpty(t *testing.T) {
	t.Parallel()
	s := newShop(t, "", files{"sources/sheets.ttl": strings.NewReplacer(
		"people.csv", "people.json", "rml:CSV", `rml:JSONPath; rml:iterator "$[*]"`, "{id}", "{$.id}", `reference "`, `reference "$.`).Replace(sheetMapping)})
	s.save("people.json", `[{"id": 1, "name": "Ana"}]`)
	s.sync("sheets")
	s.save("people.json", `[{"error": "try again later"}]`)
	_, err := s.trySync("sheets")
	require.ErrorContains(t, err, "--confirm-empty")
	s.want("c1 home _, name Ana, type Customer")
}

func TestAFileThatIsStillBeingWrittenDeletesNothing(t *testing.T) {
	t.Parallel()
	s := newShop(t, "", files{"sources/sheets.ttl": sheetMapping})
	s.save("people.csv", "id,name,age\n1,Ana,30\n2,Ben,40\n")
	s.sync("sheets")
	s.service.Close()
	s.save("people.csv", "id,name,age\n1,Ana,30\n")

	path, later := filepath.Join(s.dir, "people.csv"), time.Now()
	s.service = sources.Start(s.catalog, sources.Config{Locations: s.locations})
	rafttest.Eventually(t, "the poll gives up", func() bool {
		later = later.Add(time.Second)
		require.NoError(t, os.Chtimes(path, later, later))
		status, err := s.service.Status(t.Context(), s.dataset, "sheets")
		require.NoError(t, err)
		return strings.Contains(status.Problem, "changed while it was being read")
	})
	s.want("c2 age 40, home _, name Ben, type Customer")
}

// countAttempts syncs, and counts the times that the dataset is asked to judge or commit a change.
func (s *shop) countAttempts() (status wire.SourceStatus, attempts int64) {
	s.t.Helper()
	var count atomic.Int64
	s.service = sources.Start(s.catalog, sources.Config{Locations: s.locations, Run: func(ctx context.Context, actor string, sync sources.Work) error {
		count.Store(0)
		return sync(ctx, dataset.Write{Actor: actor, ClaimLoadMemory: func(int64) error { count.Add(1); return nil }}, func(int64) error { return nil })
	}})
	return s.sync("erp"), count.Load()
}

func TestManyRowsThatBreakShapesOfOtherNodesAreFoundTogether(t *testing.T) {
	t.Parallel()
	attempts := map[int]int64{}
	for _, bad := range []int{8, 64} {
		s := newShop(t, strings.Replace(manyRows, "2500", "128", 1), files{"more.ttl": `:Order sh:property [ sh:path (:customer :tier); sh:in ("gold") ] .`})
		s.sync("erp")
		s.service.Close()
		s.exec(fmt.Sprintf(`UPDATE customers SET tier = CASE WHEN id %% %d = 0 THEN 'tin' ELSE 'gold' END`, 128/bad))
		var status wire.SourceStatus
		status, attempts[bad] = s.countAttempts()
		require.Equal(t, bad, status.HeldCount)
		s.want("c127 name N, tier gold, type Customer", "c128 name N, type Customer")
		require.Contains(t, fmt.Sprint(status.Held[bad-1].Report.Results[0].Focus), "/o"+status.Held[bad-1].Object[1:], "each has its own report")
	}
	require.Positive(t, attempts[8])
	require.Less(t, attempts[64], 2*attempts[8])
}

func TestAnEditInTheSourcesGraphGoesWithItsField(t *testing.T) {
	t.Parallel()
	s := newSyncedShop(t, files{"sources/erp.ttl": `:Customers rr:logicalTable [ rr:tableName "customers" ];
		rr:subjectMap [ rr:template "https://example.org/shop/id/c{id}"; rr:class :Person; rr:graph :people ];
		rr:predicateObjectMap [ rr:predicate :tier; rr:objectMap [ rr:column "tier" ] ] .`})
	s.edit(`DELETE DATA { GRAPH :people { id:c1 :tier "gold" } }; INSERT DATA { GRAPH :people { id:c1 :tier "tin" } GRAPH :archive { id:c1 :tier "old" } }`)
	require.Equal(t, 1, s.change(`UPDATE customers SET tier = NULL`).ConflictCount)
	s.want("c1 tier old archive, type Person people")
}
