package api_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// The tests of package service show that its handles lead to no dataset without an actor. This one
// closes the two ways that remain: importing what opens a dataset, and taking the filter off a snapshot,
// which the query engine must be able to do.
func TestDataIsReachedOnlyThroughService(t *testing.T) {
	const module = "github.com/onticdb/ontic/"
	belowService := []string{"actions", "cluster", "dataset", "enclave", "fleet", "policy", "raftstore"}
	pastTheFilter := []string{"Unfiltered", "Filtered", "Retained", "Without", "RowBlocks", "TermBlocks"}

	paths := slices.Concat(must(filepath.Glob("*.go"))(t), must(filepath.Glob("*/*.go"))(t))
	if !slices.Contains(paths, filepath.Join("tools", "tool.go")) {
		t.Fatalf("the sources are not among %v", paths)
	}
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		for node := range ast.Preorder(must(parser.ParseFile(token.NewFileSet(), path, nil, 0))(t)) {
			switch node := node.(type) {
			case *ast.ImportSpec:
				imported, ours := strings.CutPrefix(strings.Trim(node.Path.Value, `"`), module)
				folder, _, _ := strings.Cut(imported, "/")
				if ours && slices.Contains(belowService, folder) {
					t.Errorf("%s imports %s; it must go through package service", path, imported)
				}
			case *ast.SelectorExpr:
				if slices.Contains(pastTheFilter, node.Sel.Name) {
					t.Errorf("%s uses %s, which can show what the read policy hides", path, node.Sel.Name)
				}
			}
		}
	}
}
