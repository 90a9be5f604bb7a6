//go:build unix

package clustertest

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/rafttest"
)

const (
	secret      = "the-value-that-was-written"
	secretQuery = "SELECT ?o { :a :secret ?o }"
	secretRows  = "[[" + secret + "]]"
)

// graphFiles matches those of the first dataset.
func (m *member) graphFiles() string { return filepath.Join(m.data, "shards", "2", "*", "graph", "*") }

// damage changes one byte of one of a member's graph files.
func (f *fleet) damage(m *member, random *rand.Rand) {
	retry(f.t, func() error {
		paths, _ := filepath.Glob(m.graphFiles())
		if len(paths) == 0 {
			return os.ErrNotExist
		}
		path := paths[random.IntN(len(paths))]
		info, err := os.Stat(path)
		if err != nil { // A merge has just deleted it.
			return err
		}
		f.flipped = append(f.flipped, path)
		return rafttest.Flip(path, random.IntN(int(info.Size())+1), byte(1+random.IntN(255)))
	})
}

// awaitRepairs waits until no damaged file is left, so that the next fault cannot take the last good copy.
func (f *fleet) awaitRepairs() {
	f.t.Helper()
	eventually(f.t, fmt.Sprint(f.flipped, " are gone"), func() bool {
		f.flipped = slices.DeleteFunc(f.flipped, func(path string) bool {
			_, err := os.Stat(path)
			return err != nil
		})
		return len(f.flipped) == 0
	})
	f.settle()
}

// flipText damages a text once a checkpoint has stored it, and returns the file's name.
func (f *fleet) flipText(pattern, text string) (name string) {
	retry(f.t, func() error {
		paths, err := rafttest.FlipText(pattern, text)
		if f.flipped = append(f.flipped, paths...); err == nil {
			name = filepath.Base(paths[0])
		}
		return err
	})
	return name
}

func secretTriples() string { return filler("p", 5000) + fmt.Sprintf(":a :secret %q .", secret) }

func TestDamageIsRepairedAndNeverCopied(t *testing.T) {
	t.Parallel()
	f := startFleet(t, 3, 0)
	insert(t, f.members[0].admin.Dataset(shop), secretTriples())
	f.wantSameStates()
	leader := f.leader(shop)
	lagging := f.except(leader)[0]
	wantRows(t, leader.admin.Dataset(shop), secretQuery, secretRows)

	// The damaged leader takes another load, and then a member with a new disk needs all that it has.
	f.stop(syscall.SIGKILL, lagging)
	must(t, os.RemoveAll(lagging.data))
	name := f.flipText(leader.graphFiles(), secret)
	insert(t, leader.admin.Dataset(shop), filler("q", 5000)+":b :secret 'another' .")
	f.start(lagging)
	f.awaitRepairs()
	f.wantSameStates()
	wantText(t, f.log(leader), name, "a replica has been repaired")
	_, _, metrics := f.get(leader, "/metrics")
	wantText(t, metrics, "ontic_replica_damage_total 1", "ontic_replica_repairs_total 1", `ontic_replica_damaged{dataset="shop"} 0`)

	// With two of three damaged, the very reads that meet it are answered by the third.
	for _, m := range f.except(lagging) {
		f.flipText(m.graphFiles(), secret)
	}
	for _, m := range f.members {
		rows, err := query(t.Context(), m.admin.WithFreshness(dataset.Freshness{Local: true}).Dataset(shop), secretQuery)
		if err != nil || fmt.Sprint(rows) != secretRows {
			t.Errorf("%s answers %v, %v", m.name, rows, err)
		}
	}
	f.awaitRepairs()
	f.wantSameStates()
}

func TestDamagedCatalogIsRepairedAtTheStart(t *testing.T) {
	t.Parallel()
	f := startFleet(t, 3, 0)
	insert(t, f.members[0].admin.Dataset(shop), ":a :b 1 .")
	founder := f.members[0]
	f.stop(syscall.SIGTERM, founder)
	f.flipText(filepath.Join(founder.data, "shards", "1", "*", "state.db"), "cluster/member/n2")
	must(t, os.RemoveAll(filepath.Join(founder.data, "shards", "2")))
	f.start(founder)
	f.awaitRepairs()
	f.wantSameStates()
	wantText(t, f.log(founder), "state.db is damaged")
}

func TestLoneNodeServesItsOtherDatasets(t *testing.T) {
	t.Parallel()
	f, ctx := newFleet(t, 1, 0), t.Context()
	m := f.members[0]
	f.launch(m, "--listen", m.http)
	retry(t, func() error {
		token, err := os.ReadFile(filepath.Join(m.data, "admin.token"))
		f.token = strings.TrimSpace(string(token))
		return err
	})
	m.admin = f.client(m, f.token)
	insert(t, m.admin.Dataset(shop), secretTriples())
	insert(t, m.admin.Dataset("other"), ":a :b 0 .")
	f.run(m, "backup", "--out", f.path("backup"))
	name := f.flipText(m.graphFiles(), secret)

	for n := range 2 { // while the file is open, and at a start
		_, readErr := query(ctx, m.admin.Dataset(shop), secretQuery)
		_, writeErr := update(ctx, m.admin.Dataset(shop), "INSERT DATA { :a :b 1 }")
		_, backupErr := f.try(m, "backup", "--out", f.path("refused"))
		if !fault.Is(readErr, fault.Unavailable) || !fault.Is(writeErr, fault.Unavailable) || backupErr == nil {
			t.Fatalf("a read gave %v, a write %v and a backup %v", readErr, writeErr, backupErr)
		}
		status, _, readiness := f.get(m, "/readyz")
		list := patiently(t, func() ([]dataset.Info, error) { return m.admin.Datasets(ctx) })
		if status != http.StatusServiceUnavailable || len(list) != 2 {
			t.Fatalf("readiness is %d, and the list %+v", status, list)
		}
		for _, text := range []string{readErr.Error(), writeErr.Error(), readiness, list[1].Failure} {
			wantText(t, text, name, "restore a backup")
		}
		wantText(t, f.run(m, "dataset", "list"), "damaged")
		_, _, metrics := f.get(m, "/metrics")
		wantText(t, metrics, `ontic_replica_damaged{dataset="shop"} 1`, `ontic_replica_damaged{dataset="other"} 0`)
		f.stop(syscall.SIGTERM, m)
		f.launch(m, "--listen", m.http)
		insert(t, m.admin.Dataset("other"), fmt.Sprintf(":a :b %d .", n+1))
	}
	wantRows(t, m.admin.Dataset("other"), countAll, "[[3]]")
	must(t, m.admin.Dataset(shop).Drop(ctx))
	if status, _, text := f.get(m, "/readyz"); status != http.StatusOK {
		t.Errorf("after the drop: %s", text)
	}

	f.stop(syscall.SIGTERM, m)
	m.data = f.path("restored")
	f.run(nil, "restore", f.path("backup"), "--data-dir", m.data)
	f.launch(m, "--listen", m.http)
	insert(t, m.admin.Dataset("other"), ":a :b 0 .")
	wantRows(t, m.admin.Dataset(shop), secretQuery, secretRows)
}
