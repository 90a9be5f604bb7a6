package sources_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/internal/databasetest"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sources/mapping"
	"github.com/onticdb/ontic/wire"
)

// A model is some quads, as [shop.data] writes them.
type model map[string]bool

func (m model) lines() []string { return slices.Sorted(maps.Keys(m)) }

// field returns the lines with the subject and the property of one.
func (m model) field(line string) []string {
	prefix := line[:strings.LastIndexByte(line, ' ')+1]
	return slices.DeleteFunc(m.lines(), func(other string) bool { return !strings.HasPrefix(other, prefix) })
}

// mapped runs the mapping afresh.
func (s *shop) mapped() model {
	s.t.Helper()
	text, err := os.ReadFile("testdata/shop/sources/erp.ttl")
	require.NoError(s.t, err)
	m, err := mapping.ParseTurtle("erp.ttl", "package:/erp.ttl", string(text))
	require.NoError(s.t, err)
	from := &mapping.Snapshot{Database: s.database.Snapshot(s.t)}
	defer from.Close()
	quads := model{}
	require.NoError(s.t, m.Run(s.t.Context(), from, func(_ mapping.Origin, q rdf.Quad) error {
		quads[lineOf(q)] = true
		return nil
	}))
	return quads
}

// The rows with these keys stay, so that no table becomes empty.
const lastingRows = `INSERT INTO customers VALUES (99, 99, 'Z', NULL); INSERT INTO orders VALUES (99, 99, 1); INSERT INTO tags VALUES (99, 'z')`

// transaction returns some statements over so few keys that they often meet. Some make invalid rows.
func transaction(r *rand.Rand) (statements string) {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	for range 1 + r.IntN(4) {
		a, b := r.IntN(6), r.IntN(6)
		statements += strings.NewReplacer(
			"$a", fmt.Sprint(a), "$b", fmt.Sprint(b), "$c", fmt.Sprint((a+1+r.IntN(5))%6),
			"$name", pick("'A'", "'B'", "'C'", "NULL"), "$tag", pick("'x'", "'y'", "'z'", "'far-too-long'"),
		).Replace(pick(
			"DELETE FROM customers WHERE id = $a; INSERT INTO customers VALUES ($a, $b, $name, $name)",
			"DELETE FROM orders WHERE id = $a; INSERT INTO orders VALUES ($a, $b, $c)",
			"DELETE FROM tags WHERE order_id = $a AND tag = $tag; INSERT INTO tags VALUES ($a, $tag)",
			"DELETE FROM customers WHERE id = $c; UPDATE customers SET id = $c WHERE id = $a",
			"DELETE FROM orders WHERE id = $c; UPDATE orders SET id = $c WHERE id = $a",
			"UPDATE customers SET code = $b WHERE id = $a", "UPDATE customers SET name = $name WHERE id <= $a", "UPDATE customers SET tier = $name WHERE id = $a",
			"UPDATE orders SET customer = $b WHERE id = $a", "UPDATE orders SET quantity = $b WHERE id = $a",
			"DELETE FROM customers WHERE id = $a", "DELETE FROM orders WHERE id = $a", "DELETE FROM tags WHERE order_id = $a",
		)) + ";"
	}
	return statements
}

func TestTheDatasetEqualsAFreshMappingAndTheEditsThatStand(t *testing.T) {
	t.Parallel()
	databasetest.Each(t, func(t *testing.T, db *databasetest.Database) {
		r, s := rand.New(rand.NewPCG(1, 18)), openShop(t, db, lastingRows, files{"ontic.yaml": "mode: report"})
		s.sync("erp")
		before := s.mapped()
		want, conflicts := maps.Clone(before), 0
		for step := range 120 {
			for range r.IntN(3) {
				line := fmt.Sprintf([]string{"c%d name %c", "c%d note %c", "o%d tag %c"}[r.IntN(3)], r.IntN(6), "ABxy"[r.IntN(4)])
				parts, verb := strings.Fields(line), map[bool]string{true: "DELETE", false: "INSERT"}[want[line]]
				s.edit(fmt.Sprintf("%s DATA { id:%s :%s %q }", verb, parts[0], parts[1], parts[2]))
				if want[line] = !want[line]; !want[line] {
					delete(want, line)
				}
			}
			statements, restarts := transaction(r), r.IntN(12) == 0
			if s.exec(statements); restarts { // The sync of that may have begun, or not.
				s.close()
				s.open()
			}
			status, after := s.sync("erp"), s.mapped()
			for _, line := range slices.Concat(before.lines(), after.lines()) {
				if now := want.field(line); !slices.Equal(before.field(line), after.field(line)) && !slices.Equal(now, after.field(line)) {
					if !slices.Equal(now, before.field(line)) {
						conflicts++
					}
					maps.DeleteFunc(want, func(other string, _ bool) bool { return slices.Contains(now, other) })
					for _, given := range after.field(line) {
						want[given] = true
					}
				}
			}
			require.Equal(t, want.lines(), s.data(), "step %d: %s", step, statements)
			require.Equal(t, conflicts, status.ConflictCount, "step %d: %s", step, statements)
			before = after
		}
		require.Greater(t, conflicts, 10)
	})
}

func TestEveryRowComesInOrIsListedAsHeld(t *testing.T) {
	t.Parallel()
	databasetest.Each(t, func(t *testing.T, db *databasetest.Database) {
		r, s, held := rand.New(rand.NewPCG(2, 18)), openShop(t, db, lastingRows, nil), 0
		for step := range 120 {
			for range r.IntN(8) {
				s.exec(transaction(r))
			}
			mends := step%10 == 9
			if mends {
				s.exec(`UPDATE customers SET code = id; UPDATE customers SET name = 'M' WHERE name IS NULL; UPDATE orders SET quantity = 1 WHERE quantity = 0;
					DELETE FROM tags WHERE tag = 'far-too-long'`)
			}
			status := s.sync("erp")
			s.wantAllButHeld(status, step)
			require.False(t, mends && status.HeldCount > 0, "step %d: %+v", step, status.Held)
			require.Zero(t, status.ConflictCount, "step %d", step)
			held += status.HeldCount
		}
		require.Greater(t, held, 100)
	})
}

func (s *shop) wantAllButHeld(status wire.SourceStatus, step int) {
	s.t.Helper()
	held := strings.Fields(heldObjects(status))
	isHeld := func(line string) bool { return slices.Contains(held, strings.Fields(line)[0]) }
	require.Equal(s.t, slices.DeleteFunc(s.mapped().lines(), isHeld), slices.DeleteFunc(s.data(), isHeld), "step %d", step)
}
