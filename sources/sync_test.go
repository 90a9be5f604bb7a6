package sources_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sources"
	"github.com/onticdb/ontic/wire"
)

const someRows = `INSERT INTO customers VALUES (1, 11, 'Ana', 'gold'), (2, 12, 'Ben', NULL);
INSERT INTO orders VALUES (1, 11, 5), (2, 12, 7); INSERT INTO tags VALUES (1, 'rush'), (1, 'gift')`

func newSyncedShop(t *testing.T, more files) *shop {
	t.Helper()
	s := newShop(t, someRows, more)
	s.sync("erp")
	return s
}

func id(name string) rdf.Term { return rdf.IRI("https://example.org/shop/id/" + name) }

func TestOnlyTheDifferenceIsCommitted(t *testing.T) {
	t.Parallel()
	s := newSyncedShop(t, nil)
	s.want("c1 name Ana, tier gold, type Customer", "o1 customer c1, quantity 5, tag gift, tag rush, type Order")
	before := s.commits()
	s.sync("erp")
	require.Equal(t, before, s.commits())

	status := s.change(`UPDATE customers SET id = 3, tier = NULL WHERE id = 1; DELETE FROM tags WHERE tag = 'gift'; DELETE FROM orders WHERE id = 2`)
	s.want("c1", "c3 name Ana, type Customer", "o1 customer c3, quantity 5, tag rush, type Order", "o2")
	require.Equal(t, before+1, s.commits())
	require.Equal(t, "[{table customers 2} {table orders 1} {table tags 1}] 0 0", fmt.Sprint(status.Tables, status.HeldCount, status.ConflictCount))
}

func TestASourceIsReadWithoutBeingAsked(t *testing.T) {
	t.Parallel()
	s := newSyncedShop(t, nil)
	s.close()
	s.locations["erp"] = sources.Location{URL: s.locations["erp"].URL, Every: 10 * time.Millisecond}
	s.open()
	for _, name := range []string{"Anna", "Annie"} {
		s.exec(`UPDATE customers SET name = '` + name + `' WHERE id = 1`)
		rafttest.Eventually(t, "the change comes in", func() bool { return s.data()[0] == "c1 name "+name })
	}
}

func TestAnEditStandsUntilTheSourceChangesItsField(t *testing.T) {
	t.Parallel()
	s := newSyncedShop(t, nil)
	s.edit(`DELETE DATA { id:c1 :tier "gold" . id:o1 :quantity 5; :tag "gift" . id:o2 :quantity 7 } ;
		INSERT DATA { id:c1 :tier "silver"; :note "call"; a :Friend . id:o1 :quantity 6 . id:o2 :quantity 8 . GRAPH :archive { id:o1 :tag "old" } }`)
	s.close()
	s.open()
	status := s.change(`UPDATE customers SET name = 'Anna' WHERE id = 1; UPDATE orders SET quantity = 8 WHERE id = 2`)
	s.want("c1 name Anna, note call, tier silver, type Customer, type Friend", "o1 customer c1, quantity 6, tag old archive, tag rush, type Order")
	require.Empty(t, status.Conflicts, "the source's echo of an edit is no conflict")

	status = s.change(`UPDATE customers SET tier = 'iron' WHERE id = 1; INSERT INTO tags VALUES (1, 'fragile')`)
	s.want("c1 name Anna, note call, tier iron, type Customer, type Friend", "o1 customer c1, quantity 6, tag fragile, tag gift, tag old archive, tag rush, type Order")
	require.Equal(t, 2, status.ConflictCount)
	first := status.Conflicts[0]
	require.Equal(t, `c1 https://example.org/shop#tier ["silver"] ["iron"]`, fmt.Sprint(first.Object, " ", first.Property, " ", first.Edited, first.Source))

	status = s.change(`DELETE FROM orders WHERE id = 1; DELETE FROM customers WHERE id = 1; UPDATE tags SET order_id = 2`)
	s.want("c1 note call, type Friend", "o1 tag old archive")
	require.Equal(t, 3, status.ConflictCount)
}

func TestBadRowsWaitWithWhatDependsOnThem(t *testing.T) {
	t.Parallel()
	s := newSyncedShop(t, nil)
	status := s.change(`INSERT INTO customers VALUES (3, 13, NULL, 'gold'), (4, 14, 'Di', NULL);
		INSERT INTO orders VALUES (3, 13, 1), (4, 14, 1); INSERT INTO tags VALUES (3, 'new'), (4, 'fine'), (4, 'far too long');
		UPDATE orders SET quantity = 0, customer = 12 WHERE id = 1; INSERT INTO tags VALUES (1, 'more'); UPDATE orders SET quantity = 9 WHERE id = 2`)
	s.want("c3", "o3", "o4 customer c4, quantity 1, tag fine, type Order", "o2 customer c2, quantity 9, type Order",
		"o1 customer c1, quantity 5, tag gift, tag more, tag rush, type Order")
	require.Equal(t, "c3 o1 o3 o4", heldObjects(status))
	require.Equal(t, 5, status.HeldCount)
	text, err := json.Marshal(status.Held)
	require.NoError(t, err)
	require.Contains(t, string(text), "MinCountConstraintComponent")
	require.Contains(t, string(text), "it links to c3, which is held back")

	// The order that is held back still has its customer, so that must stay too.
	status = s.change(`DELETE FROM customers WHERE id = 1`)
	require.Equal(t, "c1 c3 o1 o3 o4", heldObjects(status))
	s.want("c1 name Ana, tier gold, type Customer")

	status = s.change(`UPDATE customers SET name = 'Cy' WHERE id = 3; UPDATE orders SET quantity = 2 WHERE id = 1; DELETE FROM tags WHERE tag = 'far too long'`)
	s.want("c1", "c3 name Cy, tier gold, type Customer", "o3 customer c3, quantity 1, tag new, type Order")
	require.Equal(t, "0 []", fmt.Sprint(status.HeldCount, status.Held))
}

func TestARowIsFoundThatBreaksAShapeOfAnotherNode(t *testing.T) {
	t.Parallel()
	for name, shape := range map[string]string{
		"by an inverse path": `:Few sh:targetClass :Customer; sh:property [ sh:path [ sh:inversePath :customer ]; sh:maxCount 1 ] .`,
		"by a query": `:Total sh:targetNode :shop; sh:sparql [ sh:select """SELECT $this { ?order <https://example.org/shop#quantity> ?n }
			GROUP BY $this HAVING (SUM(?n) > 50)""" ] .`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSyncedShop(t, files{"more.ttl": shape})
			status := s.change(`INSERT INTO orders VALUES (3, NULL, 1), (4, 11, 60), (5, NULL, 1); UPDATE customers SET name = 'Anna' WHERE id = 1;
				UPDATE orders SET quantity = 6 WHERE id = 1`)
			require.Equal(t, "o4", heldObjects(status))
			s.want("c1 name Anna, tier gold, type Customer", "o3 quantity 1, type Order", "o4", "o5 quantity 1, type Order")
		})
	}
}

func TestARowWhoseObjectIsReservedWaits(t *testing.T) {
	t.Parallel()
	s := newSyncedShop(t, nil)
	require.NoError(t, s.dataset.Control(t.Context(), "", func(tx *dataset.Tx) error {
		draft, err := tx.Draft(dataset.Intent{Target: id("o1"), Make: func(txn *graph.Txn) error {
			txn.InsertTerms(rdf.Quad{S: id("o1"), P: rdf.IRI("https://example.org/shop#customer"), O: id("c1"), G: id("log")})
			return nil
		}})
		require.NoError(t, err)
		return tx.Reserve("req-1", draft)
	}))
	status := s.change(`UPDATE orders SET quantity = 1`)
	require.Equal(t, "o1", heldObjects(status))
	require.Contains(t, status.Held[0].Reason, "req-1")
	s.want("o2 customer c2, quantity 1, type Order")
	require.NoError(t, s.dataset.Control(t.Context(), "", func(tx *dataset.Tx) error { return tx.Release("req-1") }))
	require.Empty(t, s.sync("erp").Held)
	s.want("o1 customer c1, quantity 1, tag gift, tag rush, type Order")
}

func TestAFailingSourceChangesNothing(t *testing.T) {
	t.Parallel()
	s := newSyncedShop(t, nil)
	before := s.data()
	wantFailure := func(state wire.SourceState, text string) {
		t.Helper()
		_, err := s.trySync("erp")
		require.ErrorContains(t, err, text)
		status, err := s.service.Status(t.Context(), s.dataset, "erp")
		require.NoError(t, err)
		require.Equal(t, state, status.State)
		require.Contains(t, status.Problem, text)
		require.Equal(t, before, s.data())
	}
	s.exec(`ALTER TABLE customers RENAME COLUMN tier TO level; UPDATE orders SET quantity = 1`)
	wantFailure(wire.SourceStopped, "tier")
	s.exec(`ALTER TABLE customers RENAME COLUMN level TO tier; DELETE FROM tags`)
	wantFailure(wire.SourceEmpty, "table tags had rows")

	_, err := s.service.Sync(t.Context(), s.dataset, "erp", wire.SyncRequest{ConfirmEmpty: true})
	require.NoError(t, err)
	require.Empty(t, s.sync("erp").Problem)
	s.want("o1 customer c1, quantity 1, type Order")

	_, err = s.trySync("crm")
	require.True(t, fault.Is(err, fault.NotFound), err)
}

func TestOnlyTheOperatorSaysWhatAPackageReads(t *testing.T) {
	t.Parallel()
	s := newSyncedShop(t, files{"sources/sheets.ttl": strings.Replace(sheetMapping, "people.csv", "../people.csv", 1), "sources/other.ttl": sheetMapping})
	_, err := s.trySync("sheets")
	require.ErrorContains(t, err, "not within the source's folder")
	_, err = s.trySync("other")
	require.ErrorContains(t, err, "no sources.other")

	s.close()
	s.locations["erp"] = sources.Location{URL: s.locations["erp"].URL, Datasets: []string{"another"}}
	s.open()
	_, err = s.trySync("erp")
	require.ErrorContains(t, err, "no sources.erp that this dataset may read")
}

const sheetMapping = `:People rml:logicalSource [ rml:source [ a rml:RelativePathSource; rml:root rml:MappingDirectory; rml:path "people.csv" ];
		rml:referenceFormulation rml:CSV ];
	rml:subjectMap [ rml:template "https://example.org/shop/id/c{id}"; rml:class :Customer ];
	rml:predicateObjectMap [ rml:predicate :name; rml:objectMap [ rml:reference "name" ] ],
		[ rml:predicate :age; rml:objectMap [ rml:reference "age"; rml:datatype xsd:integer ] ],
		[ rml:predicate :home; rml:objectMap [ rml:reference "id"; rml:termType rml:BlankNode ] ] .`

func TestWhatTwoSourcesGiveStaysUntilBothDropIt(t *testing.T) {
	t.Parallel()
	s := newSyncedShop(t, files{"sources/sheets.ttl": sheetMapping})
	s.save("people.csv", "id,name,age\n2,Ben,40\n9,Ivy,20\n")
	require.Empty(t, s.sync("sheets").Conflicts)
	before := s.commits()
	s.sync("sheets")
	require.Equal(t, before, s.commits(), "a blank node keeps its label")
	status := s.change(`DELETE FROM orders WHERE id = 2; DELETE FROM customers WHERE id = 2`)
	require.Empty(t, status.Conflicts)
	s.want("c2 age 40, home _, name Ben, type Customer")
	s.save("people.csv", "id,name,age\n9,Ivy,20\n")
	s.sync("sheets")
	s.want("c2")
}

func TestARowThatCannotBeReadIsNotTakenForDeleted(t *testing.T) {
	t.Parallel()
	s := newShop(t, "", files{"sources/sheets.ttl": sheetMapping})
	s.save("people.csv", "id,name,age\n1,Ana,30\n2,Ben,40\n3,Cy,50\n")
	s.sync("sheets")
	s.save("people.csv", "id,name,age\n1,Anna,thirty\n2,Ben,41\n")
	status := s.sync("sheets")
	s.want("c1 age 30, home _, name Ana, type Customer", "c2 age 41, home _, name Ben, type Customer", "c3")
	require.Equal(t, "c1 1", fmt.Sprint(heldObjects(status), " ", status.HeldCount))
	require.Contains(t, status.Held[0].Reason, "thirty")
}

func TestANewMappingTakesBackWhatTheOldOneGave(t *testing.T) {
	t.Parallel()
	s := newSyncedShop(t, nil)
	s.apply(files{"sources/erp.ttl": `:Customers rr:logicalTable [ rr:sqlQuery "SELECT id, upper(name) AS name FROM customers" ];
		rr:subjectMap [ rr:template "https://example.org/shop/id/c{id}"; rr:class :Customer ];
		rr:predicateObjectMap [ rr:predicate :name; rr:objectMap [ rr:column "name" ]; rr:graph :people ] .`})
	require.Empty(t, s.sync("erp").Conflicts)
	require.Equal(t, []string{"c1 name ANA people", "c1 type Customer", "c2 name BEN people", "c2 type Customer"}, s.data())
}

func TestProvenanceNamesTheSourceOfEachVisibleValue(t *testing.T) {
	t.Parallel()
	s := newSyncedShop(t, files{"policies/read.rego": `package ontic.read
		allow contains {"type": "Order"}
		hide contains {"type": "Order", "property": "quantity"}`})
	s.edit(`INSERT DATA { id:o1 :tag "mine" }`)
	r, err := s.dataset.As(&policy.Actor{ID: "clerk"}).Read(t.Context(), dataset.At{})
	require.NoError(t, err)
	defer r.Close()
	found, err := sources.ProvenanceOf(r, id("o1"))
	require.NoError(t, err)
	origins := map[string]string{}
	for _, v := range found.Values {
		origins[v.Value] = fmt.Sprint(v.Source, v.SyncedAt.IsZero())
	}
	require.Equal(t, map[string]string{`"gift"`: "erpfalse", `"rush"`: "erpfalse", `"mine"`: "true", "<https://example.org/shop#Order>": "erpfalse"}, origins)
}

// manyRows inserts more customers than one commit takes records for, each with an order.
const manyRows = `INSERT INTO customers WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2500) SELECT i, i, 'N', NULL FROM n;
	INSERT INTO orders SELECT id, id, 1 FROM customers`

func TestALargeSyncIsOneCommitOrNone(t *testing.T) {
	t.Parallel()
	s := newShop(t, manyRows+`; UPDATE customers SET name = NULL WHERE id = 7`, nil)
	require.Equal(t, "c7 o7", heldObjects(s.sync("erp")))
	require.EqualValues(t, 2, s.commits())
	before := s.data()
	require.Len(t, before, 2499*5)

	// This one stages its records and then fails.
	s.service.Close()
	s.exec(`UPDATE orders SET quantity = 2; UPDATE customers SET tier = 'gold'`)
	failing := sources.Start(s.catalog, sources.Config{Locations: s.locations, Run: failingLoads})
	_, err := failing.Sync(t.Context(), s.dataset, "erp", wire.SyncRequest{})
	failing.Close()
	require.ErrorContains(t, err, "no memory")
	require.Equal(t, before, s.data())

	s.exec(`UPDATE customers SET tier = NULL; UPDATE customers SET name = 'N' WHERE id = 7`)
	s.service = sources.Start(s.catalog, sources.Config{Locations: s.locations})
	require.Zero(t, s.sync("erp").ConflictCount)
	s.want("c7 name N, type Customer", "o9 customer c9, quantity 2, type Order")
	require.Zero(t, s.change(`UPDATE customers SET tier = 'gold' WHERE id = 9`).ConflictCount)
	s.want("c9 name N, tier gold, type Customer")
	s.change(`DELETE FROM orders WHERE id > 1; DELETE FROM customers WHERE id > 1`)
	require.Len(t, s.data(), 5)
}

func failingLoads(ctx context.Context, actor string, sync sources.Work) error {
	refuse := func(int64) error { return fault.New(fault.LimitExceeded, "no memory") }
	return sync(ctx, dataset.Write{Actor: actor, ClaimLoadMemory: refuse}, func(int64) error { return nil })
}
