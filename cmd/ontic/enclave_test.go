package main

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/onticdb/ontic/internal/rafttest"
)

type sitesKey struct{}

// sites are the running servers of one script, by name.
type sites map[string]*process

func TestEnclaveScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", "enclave"),
		RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exitsWith, "model": startModel, "capture": capture, "mode": hasMode,
			"addresses": pickAddresses, "up": bringUp, "down": takeDown(os.Kill), "rest": takeDown(os.Interrupt),
			"at": addressSite, "until": repeatUntil, "append": appendFile,
		},
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", filepath.Join(env.WorkDir, ".home"))
			env.Values[sitesKey{}] = sites{}
			return os.CopyFS(filepath.Join(env.WorkDir, "rail"), os.DirFS("../../examples/rail"))
		},
	})
}

// pickAddresses is "addresses NAME...": it sets each variable to two free addresses, as a member has.
func pickAddresses(ts *testscript.TestScript, _ bool, names []string) {
	for _, name := range names {
		var pair [2]net.Addr
		for i := range pair {
			claim, err := rafttest.ClaimAddress()
			ts.Check(err)
			ts.Defer(func() { _ = claim.Close() })
			pair[i] = claim.LocalAddr()
		}
		ts.Setenv(name, fmt.Sprintf("%s,%s", pair[0], pair[1]))
	}
}

// bringUp is "up NODE...": it starts members of fleet/fleet.yaml.
func bringUp(ts *testscript.TestScript, _ bool, nodes []string) {
	env := []string{"PATH=" + ts.Getenv("PATH"), "HOME=" + ts.Getenv("HOME")}
	for _, node := range nodes {
		p, err := startProcess(ts.MkAbs("."), env, "serve", "--config", "fleet/fleet.yaml", "--node", node, "--data-dir", "data/"+node)
		ts.Check(err)
		ts.Defer(func() { _ = p.stop(os.Kill) })
		ts.Value(sitesKey{}).(sites)[node] = p
	}
}

// takeDown is "down NODE...", which kills them, and "rest NODE...", which lets them save their state.
func takeDown(signal os.Signal) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, _ bool, nodes []string) {
		for _, node := range nodes {
			_ = ts.Value(sitesKey{}).(sites)[node].stop(signal)
		}
	}
}

// addressSite is "at NODE TOKEN": later commands go to that member with that token.
func addressSite(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv("ONTIC_SERVER", ts.Value(sitesKey{}).(sites)[args[0]].url)
	ts.Setenv("ONTIC_TOKEN", args[1])
}

// repeatUntil is "until REGEXP COMMAND...": it runs the command until it succeeds and prints a match.
func repeatUntil(ts *testscript.TestScript, _ bool, args []string) {
	wanted := regexp.MustCompile("(?s)" + args[0])
	for deadline := time.Now().Add(30 * time.Second); ts.Exec(args[1], args[2:]...) != nil || !wanted.MatchString(ts.ReadFile("stdout")); {
		if time.Now().After(deadline) {
			ts.Fatalf("no match for %s", args[0])
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// appendFile is "append FROM TO".
func appendFile(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(ts.ReadFile(args[1])+ts.ReadFile(args[0])), 0o600))
}
