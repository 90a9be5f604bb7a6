package objects

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/edsrzf/mmap-go"

	"github.com/onticdb/ontic/internal/damage"
)

func TestInterleavedWorkSurvivesAFileThatIsCutShort(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "mapped"))
	check(err)
	defer file.Close()
	check(file.Truncate(1))
	data, err := mmap.Map(file, mmap.RDONLY, 0)
	check(err)
	defer func() { check(data.Unmap()) }()
	if file.Truncate(0) != nil {
		t.Skip("skipped: this system does not cut a mapped file short")
	}
	scan := interleaver{work: func(yield func(int) bool) { yield(int(data[0])) }}
	defer scan.stop()
	err = damage.Catch(func() error {
		scan.finishes()
		return nil
	})
	if err == nil {
		t.Error("a file that is gone was read")
	}
}
