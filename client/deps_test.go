package client_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestTheClientLinksNoServerPackage(t *testing.T) {
	listed, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	for path := range strings.FieldsSeq(string(listed)) {
		name, ours := strings.CutPrefix(path, "github.com/onticdb/ontic/")
		folder, _, _ := strings.Cut(name, "/")
		if ours && name != "validation/report" && !slices.Contains([]string{"client", "wire", "rdf", "internal"}, folder) {
			t.Errorf("the client depends on %s", name)
		}
	}
}
