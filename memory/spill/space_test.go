package spill

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/onticdb/ontic/internal/fault"
)

func create(t *testing.T, space *Space) *File {
	t.Helper()
	file, err := space.Create()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := file.Close(); err != nil {
			t.Error(err)
		}
	})
	return file
}

func TestAFileReadsBack(t *testing.T) {
	for _, space := range []*Space{nil, {}, {Dir: filepath.Join(t.TempDir(), "new")}} {
		file := create(t, space)
		for _, text := range []string{"one ", "two"} {
			if _, err := io.WriteString(file, text); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := io.ReadAll(io.NewSectionReader(file, 2, 100)); err != nil || string(got) != "e two" || file.Size() != 7 {
			t.Errorf("read %q of %d bytes: %v", got, file.Size(), err)
		}
	}
}

func TestAFileIsPrivateAndHasNoName(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file keeps its name")
	}
	space := &Space{Dir: t.TempDir()}
	info, err := create(t, space).file.Stat()
	if err != nil || info.Mode().Perm() != fs.FileMode(0o600) {
		t.Errorf("the file is %v: %v", info, err)
	}
	if names, err := os.ReadDir(space.Dir); err != nil || len(names) > 0 {
		t.Errorf("the folder holds %v: %v", names, err)
	}
}

func TestFilesShareTheQuota(t *testing.T) {
	space := &Space{Dir: t.TempDir(), Quota: 10}
	first, second := create(t, space), create(t, space)
	if _, err := first.Write(make([]byte, 6)); err != nil {
		t.Fatal(err)
	}
	if _, err := second.Write(make([]byte, 6)); !errors.Is(err, ErrNoRoom) || !fault.Is(err, fault.LimitExceeded) {
		t.Errorf("past the quota: %v", err)
	}
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := second.Write(make([]byte, 10)); err != nil || space.Used() != 10 || space.Written() != 16 {
		t.Errorf("%d bytes used and %d written: %v", space.Used(), space.Written(), err)
	}
}

func TestTheReserveRefusesAWrite(t *testing.T) {
	low := errors.New("the disk is nearly full")
	space := &Space{Dir: t.TempDir(), Reserve: func(int64) error { return low }}
	_, err := create(t, space).Write([]byte("x"))
	if !errors.Is(err, low) || !errors.Is(err, ErrNoRoom) || !fault.Is(err, fault.Unavailable) || space.Used() != 0 {
		t.Errorf("%d bytes used: %v", space.Used(), err)
	}
}

func TestAFullDiskIsNamed(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip("this system has no /dev/full")
	}
	file := &File{space: new(Space), file: full}
	defer file.Close()
	_, err = file.Write([]byte("x"))
	if !errors.Is(err, ErrNoRoom) || !strings.Contains(err.Error(), "the disk is full") || file.space.Used() != 0 {
		t.Errorf("%d bytes used: %v", file.space.Used(), err)
	}
}
