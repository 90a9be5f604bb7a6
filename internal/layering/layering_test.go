// Package layering_test holds the imports to the order that docs/architecture.md gives.
package layering_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/onticdb/ontic/"

// folderOf returns the first element of a path.
func folderOf(path string) string {
	folder, _, _ := strings.Cut(path, "/")
	return folder
}

// documentedOrder reads the table of packages, from the top down.
func documentedOrder(t *testing.T, root fs.FS) (order []string) {
	t.Helper()
	page, err := fs.ReadFile(root, "docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z/]+)` \\|").FindAllSubmatch(page, -1) {
		order = append(order, folderOf(string(row[1])))
	}
	return order
}

func TestImportsPointDown(t *testing.T) {
	root := os.DirFS("../..")
	order, checked := documentedOrder(t, root), 0
	err := fs.WalkDir(root, ".", func(path string, _ fs.DirEntry, err error) error {
		folder := folderOf(path)
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") ||
			slices.Contains([]string{"bench", "examples", "internal"}, folder) {
			return err
		}
		level := slices.Index(order, folder)
		if level < 0 {
			t.Errorf("%s: its folder is not in the table", path)
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../../"+path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
			if at := slices.Index(order, folderOf(imported)); ours && at >= 0 {
				if checked++; at < level {
					t.Errorf("%s imports %s, which is above it", path, imported)
				}
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d imports: %v", checked, err)
	}
}
