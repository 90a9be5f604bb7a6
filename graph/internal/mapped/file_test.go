package mapped

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

// FuzzOpen holds that a damaged file is refused. The readers of layers and dictionary segments rely
// on that, and check nothing themselves.
func FuzzOpen(f *testing.F) {
	sections := [][]byte{[]byte("first"), {}, []byte("the third")}
	file, err := Create(f.TempDir(), ".test", func(w *Writer) error {
		for _, section := range sections {
			w.Section(section)
		}
		return nil
	})
	if err != nil {
		f.Fatal(err)
	}
	whole := bytes.Clone(file.data)
	file.Release()
	f.Add(whole)
	f.Add(whole[1:])
	f.Add([]byte{})
	f.Fuzz(func(t *testing.T, data []byte) {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		opened, err := Open(path)
		if (err == nil) != bytes.Equal(data, whole) {
			t.Fatalf("opening %q: %v", data, err)
		}
		if err != nil {
			return
		}
		defer opened.Release()
		for i, want := range sections {
			if !bytes.Equal(opened.Section(i), want) {
				t.Errorf("section %d is %q", i, opened.Section(i))
			}
		}
	})
}
