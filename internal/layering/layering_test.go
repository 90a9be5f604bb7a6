// Package layering_test holds the imports to the order that docs/architecture.md gives.
package layering_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/onticdb/ontic/"

// levelOf returns the place in the table of the row that names a package or a file most closely, or -1.
func levelOf(order []string, name string) int {
	for ; name != "."; name = path.Dir(name) {
		if level := slices.Index(order, name); level >= 0 {
			return level
		}
	}
	return -1
}

// documentedOrder reads the table of packages, from the top down.
func documentedOrder(t *testing.T, root fs.FS) (order []string) {
	t.Helper()
	page, err := fs.ReadFile(root, "docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z/]+)` \\|").FindAllSubmatch(page, -1) {
		order = append(order, string(row[1]))
	}
	return order
}

func TestImportsPointDown(t *testing.T) {
	root := os.DirFS("../..")
	order, checked := documentedOrder(t, root), 0
	err := fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, err error) error {
		folder, _, _ := strings.Cut(name, "/")
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") ||
			slices.Contains([]string{"bench", "examples", "internal"}, folder) {
			return err
		}
		level := levelOf(order, name)
		if level < 0 {
			t.Errorf("%s: its folder is not in the table", name)
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../../"+name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
			if at := levelOf(order, imported); ours && at >= 0 {
				checked++
				if at < level {
					t.Errorf("%s imports %s, which is above it", name, imported)
				}
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d imports: %v", checked, err)
	}
}

func TestTheClientLinksNothingOfTheServer(t *testing.T) {
	order := documentedOrder(t, os.DirFS("../.."))
	listed, err := exec.CommandContext(t.Context(), "go", "list", "-deps", module+"client").Output()
	if err != nil || !strings.Contains(string(listed), module+"wire") {
		t.Fatalf("go list: %v", err)
	}
	for dependency := range strings.FieldsSeq(string(listed)) {
		own, ours := strings.CutPrefix(dependency, module)
		level := levelOf(order, own)
		isHeavy := regexp.MustCompile(`open-policy-agent|dragonboat|pebble|bbolt|labstack`).MatchString(dependency)
		if isHeavy || ours && level >= 0 && level < levelOf(order, "client") {
			t.Errorf("the client links %s", dependency)
		}
	}
}
