package catalog

import (
	"bytes"
	"crypto/sha256"
	"os"
	"slices"
	"testing"
)

// The checksum is made to match, so that the readers behind it see the damage.
func FuzzRestore(f *testing.F) {
	stored, err := os.ReadFile("../../testdata/stored/format-1/all.backup")
	if err != nil {
		f.Fatal(err)
	}
	whole := stored[len(backupHeader) : len(stored)-sha256.Size]
	for _, body := range [][]byte{whole, whole[:len(whole)/2], nil, []byte("1\n0\r\n"), []byte("2\n4\r\n\x02{}\x00\r\n0\r\n")} {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		dir, backup := t.TempDir(), slices.Concat([]byte(backupHeader), body)
		sum := sha256.Sum256(backup)
		backup = append(backup, sum[:]...)
		names, err := Restore(t.Context(), dir, bytes.NewReader(backup), int64(len(backup)))
		if left, _ := os.ReadDir(dir); err != nil && len(left) > 0 {
			t.Errorf("%v, and %d files are left", err, len(left))
		}
		if bytes.Equal(body, whole) && len(names) == 0 {
			t.Errorf("a whole backup gave no dataset: %v", err)
		}
	})
}
