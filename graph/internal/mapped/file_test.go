package mapped

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/onticdb/ontic/memory/spill"
)

// FuzzOpen holds that a damaged file is refused. The readers of layers and dictionary segments rely
// on checksums, and do not check that what they read makes sense.
func FuzzOpen(f *testing.F) {
	sections := [][]byte{[]byte("first"), {}, []byte("the third")}
	file, err := Create(NewDir(&spill.Space{Dir: f.TempDir()}, nil, nil), ".test", func(w *Writer) error {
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
		opened, err := NewDir(&spill.Space{Dir: filepath.Dir(path)}, nil, nil).Open("file")
		if (err == nil) != bytes.Equal(data, whole) {
			t.Fatalf("opening %q: %v", data, err)
		}
		if err != nil {
			return
		}
		defer opened.Release()
		for i, want := range sections {
			if !bytes.Equal(opened.Section(i).CopyAll(), want) {
				t.Errorf("section %d is %q", i, opened.Section(i).CopyAll())
			}
		}
	})
}
