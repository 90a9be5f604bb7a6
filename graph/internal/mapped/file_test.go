package mapped

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/internal/damage"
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

func TestALargeFileIsVerifiedOnlyAsItIsRead(t *testing.T) {
	dir := NewDir(&spill.Space{Dir: t.TempDir()}, nil, nil)
	file, err := Create(dir, ".test", func(w *Writer) error {
		w.Section(bytes.Repeat([]byte("0123456789"), maxSmallFile/10+1))
		return nil
	})
	require.NoError(t, err)
	whole, sumsAt := bytes.Clone(file.data), len(file.body)
	file.Release()
	const place = 5 * blockSize
	for name, at := range map[string]int{"a block": place, "its checksum": sumsAt + 4*place/blockSize} {
		t.Run(name, func(t *testing.T) {
			changed := bytes.Clone(whole)
			changed[at]++
			require.NoError(t, os.WriteFile(filepath.Join(dir.Path(), "file"), changed, 0o600))
			opened, err := dir.Open("file")
			require.NoError(t, err)
			defer opened.Release()
			section := opened.Section(0)
			table := section.Table(0, len(section.Data))
			check := func(from int) error {
				return damage.Catch(func() error {
					table.Check(from, from+1)
					return nil
				})
			}
			require.NoError(t, check(0))
			require.True(t, damage.In(check(place)))
			require.True(t, damage.In(opened.Verify(io.Discard)))
		})
	}
}

func TestALargeFileStopsAtTheReserve(t *testing.T) {
	errFull := errors.New("full")
	dir := NewDir(&spill.Space{Dir: t.TempDir(), Reserve: func(int64) error { return errFull }}, nil, nil)
	_, err := Create(dir, ".test", func(w *Writer) error {
		w.Section(make([]byte, maxSmallFile+1))
		return nil
	})
	require.ErrorIs(t, err, errFull)
	left, err := os.ReadDir(dir.Path())
	require.NoError(t, err)
	require.Empty(t, left)
}
