//go:build unix

package clustertest

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/internal/databasetest"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sources/database"
	"github.com/onticdb/ontic/sources/mapping"
	"github.com/onticdb/ontic/wire"
)

var sourceSeed = flag.Uint64("source-seed", 18, "the seed of the test of a source under kills")

// The rows from 100 on make the first sync a large one, and keep the tables from becoming empty.
const erpTables = `CREATE TABLE customers (id integer PRIMARY KEY, code integer, name text NOT NULL, tier text);
	CREATE TABLE orders (id integer PRIMARY KEY, customer integer, quantity integer NOT NULL);
	CREATE TABLE journal (object text);
	INSERT INTO customers SELECT i, i, 'A', 'A' FROM generate_series(0, 2199) i WHERE i < 4 OR i >= 100;
	INSERT INTO orders SELECT i, i, 1 FROM generate_series(0, 101) i WHERE i < 4 OR i >= 100`

const erpObjects = `SELECT ?s ?p ?o { ?s ?p ?o FILTER REGEX(STR(?s), "#[co][0-9]") }`

// A field is a subject and a property, and fields has the sorted values of each, joined by commas.
type (
	field  [2]string
	fields map[field]string
)

func fieldsOf(triples [][]string) fields {
	slices.SortFunc(triples, slices.Compare)
	all := fields{}
	for _, triple := range slices.CompactFunc(triples, slices.Equal) {
		all[field(triple)] = strings.TrimPrefix(all[field(triple)]+","+triple[2], ",")
	}
	return all
}

// differences returns the fields in which two states differ.
func (a fields) differences(b fields) map[field]bool {
	found := map[field]bool{}
	for _, side := range []fields{a, b} {
		for f := range side {
			if a[f] != b[f] {
				found[f] = true
			}
		}
	}
	return found
}

// A sourceTrial changes a source and a dataset at random, kills the server, and knows what the dataset must hold.
type sourceTrial struct {
	*fleet
	random  *rand.Rand
	db      *databasetest.Database
	mapping *mapping.Mapping

	// synced is the source's mapping at the last sync, and edits are those that stood then or were made since.
	synced, edits fields
	// touched has the fields that the source has had another value in since.
	touched                                   map[field]bool
	proposals, kills, written, won, conflicts int
}

func TestASourceEqualsItsMappingAndTheEditsThroughKills(t *testing.T) {
	t.Parallel()
	s := &sourceTrial{db: databasetest.New(t, database.PostgreSQL), fleet: newFleet(t, 1, 0), random: rand.New(rand.NewPCG(*sourceSeed, 1))}
	text, err := os.ReadFile("testdata/erp/sources/erp.ttl")
	must(t, err)
	s.mapping, err = mapping.ParseTurtle("erp.ttl", "package:/erp.ttl", string(text))
	must(t, err)
	s.db.Exec(t, erpTables)
	must(t, os.WriteFile(s.path("server.yaml"), fmt.Appendf(nil, "sources: {erp: {url: %q, write: true}}", s.db.URL), 0o600))
	s.startAlone()
	secret, err := os.ReadFile(filepath.Join(s.members[0].data, "admin.token"))
	must(t, err)
	s.token = strings.TrimSpace(string(secret))
	s.members[0].admin = s.client(s.members[0], s.token)
	s.run(s.members[0], "apply", "--dataset", shop, "testdata/erp")
	s.synced, s.edits, s.touched = s.mapped(), fields{}, map[field]bool{}
	s.killDuring(100*time.Millisecond, func() {}, func() {})
	s.syncAndCompare("the first sync", 0)

	const steps = 45
	stood := 0
	for step := range steps {
		// An edit is made only while the dataset is in step. Otherwise either it or the source could come last.
		for range s.random.IntN(4) {
			s.edit()
		}
		standing := len(s.edits)
		for range 1 + s.random.IntN(4) {
			if s.random.IntN(2) == 0 {
				s.writeBack()
			} else {
				s.sometimesKillDuring(s.transact, s.transact)
			}
		}
		s.syncAndCompare(fmt.Sprint("step ", step), standing)
		stood += len(s.edits)
	}
	t.Logf("%d kills, %d write-backs, %d edits that the source replaced, %.1f that stood at a time", s.kills, s.written, s.won, float64(stood)/steps)
	require.GreaterOrEqual(t, min(s.kills, s.written, s.won, stood), 3)
}

// mapped runs the mapping afresh.
func (s *sourceTrial) mapped() fields {
	from := &mapping.Snapshot{Database: s.db.Snapshot(s.t)}
	defer from.Close()
	var triples [][]string
	short := func(term rdf.Term) string {
		return strings.TrimPrefix(term.Clone().Value(), "https://example.org/shop#")
	}
	must(s.t, s.mapping.Run(s.t.Context(), from, func(_ mapping.Origin, q rdf.Quad) error {
		triples = append(triples, []string{short(q.S), short(q.P), short(q.O)})
		return nil
	}))
	return fieldsOf(triples)
}

// startAlone starts the server outside a cluster, where it need not wait for an election.
func (s *sourceTrial) startAlone() {
	server := s.members[0]
	s.launch(server, "--listen", server.http, "--config", s.path("server.yaml"))
	eventually(s.t, "the server listens", func() bool { return strings.Count(s.log(server), "msg=listening") > s.kills })
}

// killDuring kills the server up to some time after an operation begins, and starts it again after another.
func (s *sourceTrial) killDuring(within time.Duration, operation, whileDown func()) {
	server, killed := s.members[0], make(chan error)
	process := server.process.Process
	time.AfterFunc(time.Duration(s.random.Int64N(int64(within))), func() { killed <- process.Kill() })
	operation()
	must(s.t, <-killed)
	s.stop(syscall.SIGKILL, server)
	whileDown()
	s.kills++
	s.startAlone()
}

func (s *sourceTrial) sometimesKillDuring(operation, whileDown func()) {
	if s.random.IntN(5) == 0 {
		s.killDuring(20*time.Millisecond, operation, whileDown)
	} else {
		operation()
	}
}

func (s *sourceTrial) pick(choices ...string) string { return choices[s.random.IntN(len(choices))] }

// transact commits some statements over so few keys that they often meet.
func (s *sourceTrial) transact() {
	var statements []string
	for range 1 + s.random.IntN(3) {
		a := s.random.IntN(4)
		statements = append(statements, strings.NewReplacer(
			"$a", fmt.Sprint(a), "$b", fmt.Sprint(s.random.IntN(4)), "$other", fmt.Sprint((a+1+s.random.IntN(3))%4), "$text", s.pick("'A'", "'B'", "'C'"),
		).Replace(s.pick(
			"INSERT INTO customers VALUES ($a, $b, $text, $text), ($other, $a, $text, NULL) ON CONFLICT DO NOTHING",
			"INSERT INTO orders VALUES ($a, $b, 1), ($other, $a, 2) ON CONFLICT DO NOTHING",
			"DELETE FROM customers WHERE id = $other; UPDATE customers SET id = $other WHERE id = $a",
			"DELETE FROM customers WHERE id = $a; INSERT INTO customers VALUES ($a, $b, $text, $text)",
			"DELETE FROM orders WHERE id = $a", "DELETE FROM customers WHERE id = $a",
			"UPDATE customers SET code = $b WHERE id = $a",
			"UPDATE customers SET name = $text WHERE id <= $a", "UPDATE customers SET name = $text WHERE id >= $a",
			"UPDATE customers SET tier = NULLIF($text, 'C') WHERE id = $a", "UPDATE orders SET customer = $b, quantity = $b WHERE id = $a",
			"DELETE FROM orders; INSERT INTO orders SELECT i, $a, $b FROM generate_series(0, 101) i WHERE i < 4 OR i >= 100",
		)))
	}
	s.exec(strings.Join(statements, ";"))
}

func (s *sourceTrial) exec(statements string) {
	s.db.Exec(s.t, statements)
	maps.Copy(s.touched, s.synced.differences(s.mapped()))
}

// take reports whether an action succeeded. It is proposed under one key until it has ended.
func (s *sourceTrial) take(action, object, value string, whileDown func()) (succeeded bool) {
	s.proposals++
	// Some of the objects are gone, and an actor who kept asking for those would be stopped for probing.
	clerk := s.client(s.members[0], s.newToken(fmt.Sprint("clerk", s.proposals), "clerk").Secret).Dataset(shop)
	proposal := actions.Proposal{Action: action, ObjectID: object, IdempotencyKey: "once", Params: fmt.Appendf(nil, `{"value": %q}`, value)}
	s.sometimesKillDuring(func() { _, _ = clerk.Propose(s.t.Context(), proposal) }, whileDown)
	var request *actions.Request
	eventually(s.t, action+" has ended", func() bool {
		request = patiently(s.t, func() (*actions.Request, error) {
			request, err := clerk.Propose(s.t.Context(), proposal)
			if fault.Is(err, fault.NotFound) {
				return &actions.Request{State: actions.Rejected}, nil
			}
			return request, err
		})
		return !request.State.Open()
	})
	return request.State == actions.Succeeded
}

func (s *sourceTrial) edit() {
	edited, value := field{s.pick("c0", "c1", "c2", "c3"), s.pick("name", "tier", "note")}, s.pick("A", "x", "y")
	succeeded := s.take("edit_"+edited[1], edited[0], value, func() {})
	require.Equal(s.t, s.synced[field{edited[0], "name"}] != "", succeeded, "editing %s", edited)
	if succeeded {
		s.edits[edited] = value
	}
}

// writeBack fails if the source has ceased to have the row.
func (s *sourceTrial) writeBack() {
	written, value := field{s.pick("c0", "c1", "c2", "c3"), "tier"}, s.pick("A", "B", "x")
	if s.random.IntN(2) == 0 {
		written = field{s.pick("o0", "o1", "o2", "o3"), "quantity"}
	}
	if !s.take("write_"+written[1], written[0], value, s.transact) {
		return
	}
	s.written++
	s.touched[written] = true
	if s.edits[written] != value {
		delete(s.edits, written)
	}
	// The sync may then never see the write, and must still take it back.
	if s.random.IntN(3) == 0 {
		back := map[string]string{"tier": "customers SET tier = NULLIF('" + s.synced[written] + "', '')", "quantity": "orders SET quantity = quantity - 1"}
		s.exec("UPDATE " + back[written[1]] + " WHERE id = " + written[0][1:])
	}
}

// syncAndCompare is told how many edits stood before the source was changed.
func (s *sourceTrial) syncAndCompare(when string, standing int) {
	admin := s.members[0].admin.Dataset(shop)
	status := patiently(s.t, func() (wire.SourceStatus, error) { return admin.SyncSource(s.t.Context(), "erp", wire.SyncRequest{}) })
	require.Zero(s.t, status.HeldCount, "%s: %+v", when, status.Held)
	got := fieldsOf(patiently(s.t, func() ([][]string, error) { return query(s.t.Context(), admin, erpObjects) }))
	now := s.mapped()
	for edited := range s.edits {
		// A value that came and went replaces an edit only if the server was there to see it.
		if now[edited] != s.synced[edited] || s.touched[edited] && got[edited] == now[edited] {
			delete(s.edits, edited)
			s.won++
		}
	}
	want := maps.Clone(now)
	maps.Copy(want, s.edits)
	for f := range want.differences(got) {
		s.t.Fatalf("%s: %s is %q, not %q; the source had %q at the last sync, and has %q", when, f, got[f], want[f], s.synced[f], now[f])
	}
	require.LessOrEqual(s.t, status.ConflictCount-s.conflicts, standing, "%s: only an edit makes a conflict: %+v", when, status.Conflicts)
	var journal int
	must(s.t, s.db.DB.QueryRow("SELECT count(*) FROM journal").Scan(&journal))
	require.Equal(s.t, s.written, journal, "%s: each write-back that succeeded was made once, and no other", when)
	s.synced, s.touched, s.conflicts = now, map[field]bool{}, status.ConflictCount
}
