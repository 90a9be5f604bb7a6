// Package shareddata finds the outside test suites and published files, which lie in a folder
// named shared beside the repository.
package shareddata

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Path returns the absolute path of a slash-separated name under the shared folder. Where that is
// missing the test is skipped, or fails if CI=true.
func Path(t testing.TB, name string) string {
	t.Helper()
	_, source, _, _ := runtime.Caller(0)
	path := filepath.Join(filepath.Dir(source), "..", "..", "..", "shared", filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatalf("../shared/%s is required in CI: %v", name, err)
		}
		t.Skipf("skipped: ../shared/%s is not beside the repository", name)
	}
	return path
}
