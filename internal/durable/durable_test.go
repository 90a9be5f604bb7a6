package durable_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/onticdb/ontic/internal/durable"
)

func TestAFailedReplacementLeavesOnlyTheOldFile(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "file")
	for _, content := range []string{"first", "second"} {
		if err := durable.Replace(path, []byte(content)); err != nil {
			t.Fatal(err)
		}
	}
	failure := errors.New("the source broke off")
	err := durable.ReplaceWith(path, func(file *os.File) error {
		_, err := file.WriteString("half")
		return errors.Join(err, failure)
	})
	if !errors.Is(err, failure) {
		t.Errorf("got the error %v", err)
	}
	if content, err := os.ReadFile(path); err != nil || string(content) != "second" {
		t.Errorf("the file holds %q, %v", content, err)
	}
	if entries, err := os.ReadDir(folder); err != nil || len(entries) != 1 {
		t.Errorf("the folder holds %v, %v", entries, err)
	}
}
