package sources_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/internal/databasetest"
)

// withWriteBacks has actions on a nullable column, and on a table of many values.
func withWriteBacks() files {
	all := withContract("")
	for name, rest := range map[string]string{
		"set_tier": `targets: [Customer]
reads: [":tier"]
modifies: {Customer: [tier]}
effects: DELETE WHERE { $this :tier ?old } ; INSERT { $this :tier $value } WHERE {}
calls: [{source: erp, sql: [{run: UPDATE customers SET tier = lower($value) WHERE 'c' || id = $this, rows: 1}]}]`,
		"tag": `targets: [Order]
modifies: {Order: [tag]}
effects: INSERT { $this :tag $value } WHERE {}
calls: [{source: erp, sql: [{run: "INSERT INTO tags VALUES (1, $value)"}]}]`,
		"untag": `targets: [Order]
modifies: {Order: [tag]}
effects: DELETE { $this :tag $value } WHERE {}
calls: [{source: erp, sql: [{run: DELETE FROM tags WHERE order_id = 1 AND tag = $value, rows: 1}]}]`,
	} {
		all["actions/"+name+".yaml"] = "name: " + name + "\nversion: 1\ninput: {type: object, required: [value], properties: {value: {type: string}}}\n" + rest
	}
	return all
}

func (d desk) take(action, object, value string) (*actions.Request, error) {
	return d.as("clerk").Propose(d.t.Context(), actions.Proposal{
		Action: action, ObjectID: object, IdempotencyKey: fmt.Sprint(rand.Uint64()), Params: fmt.Appendf(nil, `{"value": %q}`, value),
	})
}

func (d desk) setTier(tier string) {
	d.t.Helper()
	request, err := d.take("set_tier", "c1", tier)
	require.NoError(d.t, err)
	require.Equal(d.t, actions.Succeeded, request.State, request.Error)
}

func TestSyncThatNeverSeesTheEcho(t *testing.T) {
	s := newShop(t, twoOrders, withWriteBacks())
	s.sync("erp")
	d := s.desk(s.writable())
	for _, step := range []struct{ name, written, then, want string }{
		{"the source moves on", "silver", "'iron'", " tier iron,"},
		{"it goes back", "silver", "'iron'", " tier iron,"},
		{"it writes the value in its own way", "GOLD", "tier", " tier gold,"},
		{"it clears the column", "silver", "NULL", ""},
		{"it goes back to null", "silver", "NULL", ""},
	} {
		d.setTier(step.written)
		require.Zero(t, s.change("UPDATE customers SET tier = "+step.then).ConflictCount, step.name)
		s.want("c1 name Ana," + step.want + " type Customer")
	}

	d.setTier("silver")
	s.edit(`DELETE WHERE { id:c1 :tier ?old } ; INSERT DATA { id:c1 :tier "edited" }`)
	require.Zero(t, s.sync("erp").ConflictCount)
	s.want("c1 name Ana, tier edited, type Customer")
	require.Equal(t, 1, s.change("UPDATE customers SET tier = 'gold'").ConflictCount, "a later edit is one like any other")
}

func TestWriteBackLeavesAnEditOfAnUnmappedField(t *testing.T) {
	unmapped := withWriteBacks()
	unmapped["sources/erp.ttl"] = `:Customers rr:logicalTable [ rr:tableName "customers" ] ;
		rr:subjectMap [ rr:template "https://example.org/shop/id/c{id}" ; rr:class :Customer ] ;
		rr:predicateObjectMap [ rr:predicate :name ; rr:objectMap [ rr:column "name" ] ] .`
	s := newShop(t, twoOrders, unmapped)
	s.sync("erp")
	s.desk(s.writable()).setTier("silver")
	s.change("UPDATE customers SET name = 'Anna', tier = NULL")
	s.want("c1 name Anna, tier silver, type Customer")
}

// Whatever write-backs and changes in the source come between two syncs, the dataset ends as the source is.
func TestWriteBacksEqualTheSource(t *testing.T) {
	databasetest.Each(t, func(t *testing.T, db *databasetest.Database) {
		s := openShop(t, db, twoOrders+"; INSERT INTO tags VALUES (2, 'kept')", withWriteBacks())
		s.sync("erp")
		d, random, succeeded := s.desk(s.writable()), rand.New(rand.NewPCG(18, 1)), 0
		for range 25 {
			for range 1 + random.IntN(4) {
				value := string(rune('a' + random.IntN(3)))
				switch choice := random.IntN(7); choice {
				case 0, 1, 2: // It may be refused, or fail, if the dataset is behind.
					request, _ := d.take([]string{"set_tier", "tag", "untag"}[choice], []string{"c1", "o1", "o1"}[choice], value)
					if request != nil && request.State == actions.Succeeded {
						succeeded++
					}
				default:
					s.exec(strings.ReplaceAll([]string{
						"UPDATE customers SET tier = '?'", "UPDATE customers SET tier = NULL",
						"DELETE FROM tags WHERE tag = '?'", "DELETE FROM tags WHERE tag = '?'; INSERT INTO tags VALUES (1, '?')",
					}[choice-3], "?", value))
				}
			}
			require.Zero(t, s.sync("erp").ConflictCount)
			var want []string
			rows, err := s.db.Query("SELECT 'c1 tier ' || tier FROM customers WHERE tier IS NOT NULL UNION SELECT 'o' || order_id || ' tag ' || tag FROM tags")
			require.NoError(t, err)
			for rows.Next() {
				want = append(want, "")
				require.NoError(t, rows.Scan(&want[len(want)-1]))
			}
			require.NoError(t, errors.Join(rows.Err(), rows.Close()))
			require.ElementsMatch(t, want, slices.DeleteFunc(s.data(), func(line string) bool {
				return !strings.Contains(line, " tier ") && !strings.Contains(line, " tag ")
			}))
		}
		require.Greater(t, succeeded, 10)
	})
}
