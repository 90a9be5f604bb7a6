package main

import (
	"bufio"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/internal/webhooktest"
)

func (d *demo) proposeNextDay() *actions.Request {
	var proposal actions.Proposal
	require.NoError(d.t, json.Unmarshal([]byte(expedite("ord-4821", 1, "next_day", "key")), &proposal))
	request, err := d.rest(d.token("lead", "support-lead", "KR", 25)).Propose(d.t.Context(), proposal)
	require.NoError(d.t, err)
	return request
}

func TestWebhooksSurviveAKillAndTellOfSources(t *testing.T) {
	dir, receiver := t.TempDir(), webhooktest.Start(t)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "server.yaml"), fmt.Appendf(nil, "webhooks: [{url: %q, secretEnv: SECRET}]", receiver.URL), 0o600))
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "SECRET=" + webhooktest.Secret}
	start := func() (*process, *demo) {
		p, err := startProcess(dir, env, "demo", "--listen", "127.0.0.1:0", "--config", "server.yaml", "--data-dir", "data")
		require.NoError(t, err)
		t.Cleanup(func() { _ = p.stop(os.Kill) })
		return p, &demo{t, p.url, append(env, "ONTIC_SERVER="+p.url)}
	}
	receiver.Status.Store(http.StatusServiceUnavailable)
	p, d := start()
	request := d.proposeNextDay()
	receiver.Tried(1)
	require.Error(t, p.stop(os.Kill))

	receiver.Status.Store(http.StatusOK)
	_, d = start()
	require.Equal(t, request.ID, receiver.Taken(1)[0].Data.Request)
	db, err := sql.Open("sqlite", filepath.Join(dir, "data", warehouseFile)+"?_busy_timeout=10000")
	require.NoError(t, err)
	defer db.Close()
	for i, rename := range []string{"on_hand TO hidden", "hidden TO on_hand"} {
		_, err = db.Exec("ALTER TABLE stock RENAME COLUMN " + rename)
		require.NoError(t, err)
		for range 2 {
			require.Equal(t, i == 1, d.command("source", "sync", "--dataset", demoDataset, "warehouse").Run() == nil)
		}
	}
	posts := receiver.Taken(3)
	require.Equal(t, []string{"request.needs_approval", "source.stopped", "source.resumed"}, webhooktest.Types(posts))
	require.Contains(t, posts[1].Body, `"sequence":2,"authority":"core","source":"warehouse","state":"stopped"}`)
	require.NoError(t, d.command("audit", "verify", "--dataset", demoDataset).Run())
	status, err := d.command("webhook", "status", "--dataset", demoDataset).Output()
	require.NoError(t, err)
	require.Regexp(t, `webhook-\w+ +(current|sending)`, string(status))
}

func TestListsCanBeFollowed(t *testing.T) {
	d := startDemo(t)
	request := d.proposeNextDay()
	var outputs []*bufio.Reader
	for _, args := range [][]string{{"request", "list"}, {"audit", "list", "--format", "json"}} {
		cmd := d.command(append(args, "--dataset", demoDataset, "--follow")...)
		cmd.Stderr = io.Discard
		stdout, err := cmd.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
		outputs = append(outputs, bufio.NewReader(stdout))
	}
	want := func(output int, pattern string) {
		line, err := outputs[output].ReadString('\n')
		require.NoError(t, err)
		require.Regexp(t, pattern, line)
	}
	want(0, `^ID +STATE`)
	want(0, request.ID+` +needs_approval`)
	want(1, `^\{"hash".*"sequence":1,`)
	require.NoError(t, d.command("approval", "reject", "--dataset", demoDataset, request.ID).Run())
	want(0, request.ID+` +rejected`)
	want(1, `"sequence":2,.*"kind":"review"`)
}
