package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Each job fails on a wrong or empty answer, so this keeps them all in step with the product.
func TestEveryJobRuns(t *testing.T) {
	if testing.Short() {
		t.Skip("builds the binary")
	}
	binary := filepath.Join(t.TempDir(), "ontic")
	if output, err := exec.Command("go", "build", "-o", binary, "../cmd/ontic").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	var out strings.Builder
	if err := execute([]string{"-ontic", binary, "-triples", "2000", "-each", "1us"}, &out); err != nil {
		t.Fatal(err)
	}
	for _, job := range []string{
		"cli/read jsonld", "cli/map", "cli/eval of two cases", "mcp/get_object", "restricted sparql/triangles", "delta/sort", "write/actions",
		"search/by meaning", "history/diff over the backlog", "actions/with an HTTP call", "audit/verify, events", "enclave/install that",
		"console/violations", "apply/a new shape", "backup/restore", "cluster/a member replaces a lost disk",
	} {
		if !strings.Contains(out.String(), "\n"+job+" ") {
			t.Errorf("no figure for %s in:\n%s", job, out.String())
		}
	}
}
