//go:build unix

package clustertest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"syscall"
	"testing"

	"github.com/onticdb/ontic/internal/databasetest"
	"github.com/onticdb/ontic/sources/database"
	"github.com/onticdb/ontic/wire"
)

const accountMapping = prologue + `PREFIX rr: <http://www.w3.org/ns/r2rml#>
:Accounts rr:logicalTable [ rr:tableName "accounts" ]; rr:subjectMap [ rr:template "https://example.org/shop#account{id}" ];
	rr:predicateObjectMap [ rr:predicate :balance; rr:objectMap [ rr:column "balance" ] ] .`

// Every transaction moves money between accounts, so each commit must leave their sum as it was.
func TestASourceIsFollowedThroughKills(t *testing.T) {
	t.Parallel()
	for _, system := range []database.System{database.SQLite, database.PostgreSQL} {
		t.Run(string(system), func(t *testing.T) {
			db, f := databasetest.New(t, system), newFleet(t, 3, 0)
			db.Exec(t, `CREATE TABLE accounts (id integer PRIMARY KEY, balance integer);
				WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 2999) INSERT INTO accounts SELECT i, 100 FROM n`)
			f.settings = fmt.Sprintf("sources: {bank: {url: %q, every: 50ms}}\n", db.URL)
			f.start(f.members...)
			f.settle()
			must(t, os.MkdirAll(f.path("bank/sources"), 0o700))
			must(t, os.WriteFile(f.path("bank/sources/bank.ttl"), []byte(accountMapping), 0o600))
			must(t, os.WriteFile(f.path("bank/terms.ttl"), []byte(prologue+":balance :means 'cents' ."), 0o600))
			f.run(f.members[0], "apply", "--dataset", shop, f.path("bank"))
			f.run(f.members[1], "source", "sync", "--dataset", shop, "bank")
			insert(t, f.members[0].admin.Dataset(shop), ":account1 :note 'mine' .")

			random := rand.New(rand.NewPCG(3, 18))
			for round := range 3 {
				leader := f.leader(shop)
				witness, killAt := f.except(leader)[0].admin.Dataset(shop), random.IntN(20)
				for n := range 20 {
					// Some are large enough to be staged.
					half := []int{1, 1, 1, 1500}[random.IntN(4)]
					db.Exec(t, fmt.Sprintf("UPDATE accounts SET balance = balance + CASE WHEN id < %d THEN %d ELSE -%[2]d END WHERE id < 2 * %[1]d", half, 1+random.IntN(9)))
					if n == killAt {
						f.stop(syscall.SIGKILL, leader)
					}
					wantRows(t, witness, "SELECT (SUM(?n) AS ?sum) (COUNT(*) AS ?count) { ?account :balance ?n }", "[[300000 3000]]")
				}
				status := patiently(t, func() (wire.SourceStatus, error) { return witness.SyncSource(t.Context(), "bank", wire.SyncRequest{}) })
				if status.ConflictCount+status.HeldCount > 0 || (status.Polled == "") != (system == database.PostgreSQL) {
					t.Fatalf("round %d: %+v", round, status)
				}
				var first, last int
				must(t, db.DB.QueryRow("SELECT a.balance, b.balance FROM accounts a, accounts b WHERE a.id = 1 AND b.id = 2999").Scan(&first, &last))
				wantRows(t, witness, "SELECT ?a ?b ?note { :account1 :balance ?a; :note ?note . :account2999 :balance ?b }", fmt.Sprintf("[[%d %d mine]]", first, last))
				f.start(leader)
				f.settle()
			}
		})
	}
}
