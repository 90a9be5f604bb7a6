package main

import (
	"database/sql"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/internal/databasetest"
	"github.com/onticdb/ontic/sources/database"
	"github.com/onticdb/ontic/wire"
)

func TestDatabaseGuide(t *testing.T) {
	db := databasetest.New(t, database.PostgreSQL)
	if _, err := exec.LookPath("psql"); err != nil {
		t.Skip("the guide needs psql")
	}
	page, config := readGuide(t, "docs/database.md"), filepath.Join(t.TempDir(), "server.yaml")
	blocks := fencedBlock.FindAllStringSubmatch(page, -1)
	settings := blocks[slices.IndexFunc(blocks, func(block []string) bool { return block[1] == "yaml" })][2]
	require.NoError(t, os.WriteFile(config, []byte(settings), 0o600))
	followGuideWith(t, page, []string{"LIBRARY_URL=" + db.URL}, "serve", "--config", config)
}

func TestDemoWritesBackToItsWarehouse(t *testing.T) {
	d := startDemo(t)
	run := func(args ...string) string {
		output, err := d.command(append(args, "--dataset", demoDataset)...).Output()
		require.NoError(t, err)
		return string(output)
	}
	home := d.env[slices.IndexFunc(d.env, func(v string) bool { return strings.HasPrefix(v, "HOME=") })][len("HOME="):]
	db, err := sql.Open("sqlite", filepath.Join(home, ".local", "share", "ontic", "demo", warehouseFile)+"?_busy_timeout=10000")
	require.NoError(t, err)
	defer db.Close()
	require.Regexp(t, `warehouse +current +\S+ +12 +0 +0`, run("source", "sync", "warehouse"))
	require.NotContains(t, run("history", "list"), "source:warehouse", "the sample data and the database agree")

	lead := d.rest(d.token("lead", "support-lead", "KR", 25))
	request, err := lead.Propose(t.Context(), actions.Proposal{
		Action: "record_stock_count", ObjectID: "stk-icn-cbl-905", IdempotencyKey: "count", Params: json.RawMessage(`{"counted": 138}`),
	})
	require.NoError(t, err)
	require.Equal(t, actions.Succeeded, request.State)
	var onHand int
	require.NoError(t, db.QueryRow("UPDATE stock SET on_hand = on_hand - 1 WHERE id = 'stk-icn-cbl-905' RETURNING on_hand").Scan(&onHand))
	require.Equal(t, 137, onHand)
	require.Regexp(t, `warehouse +current +\S+ +12 +0 +0`, run("source", "sync", "warehouse"))
	require.Contains(t, run("object", "get", "StockLevel", "stk-icn-cbl-905"), "137")

	// The commit names its request to those who can read the request.
	requestsIn := func(dataset *client.Dataset) (ids []string) {
		commits, err := dataset.Commits(t.Context(), "2", 10)
		require.NoError(t, err)
		for _, commit := range commits {
			ids = append(ids, commit.Request)
		}
		return ids
	}
	require.Equal(t, []string{request.ID, ""}, requestsIn(lead))
	require.Equal(t, []string{request.ID, ""}, requestsIn(d.rest(d.token("peer", "approver", "KR", 100))))
	require.Equal(t, []string{"", ""}, requestsIn(d.rest(d.token("stranger", "approver", "US", 100))))
	require.Contains(t, run("history", "changes", "--after", "2"), `by "lead" for `+request.ID)
	var page wire.ChangePage
	require.NoError(t, json.NewDecoder(strings.NewReader(run("history", "changes", "--after", "2", "--format", "json"))).Decode(&page))
	require.Equal(t, request.ID, page.Commits[0].Request)
}
