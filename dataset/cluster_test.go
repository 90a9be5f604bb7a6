package dataset

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onticdb/ontic/cluster"
	"github.com/onticdb/ontic/dataset/catalog"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/rafttest"
)

// openMembers opens a member on each directory.
func openMembers(t testing.TB, dirs ...string) []*Catalog {
	t.Helper()
	var authority rafttest.Cluster
	var roster []Member
	for n := range dirs {
		roster = append(roster, Member{Name: fmt.Sprint("n", n+1), Raft: rafttest.FreeAddress(t)})
	}
	var members []*Catalog
	for n, dir := range dirs {
		settings := &cluster.Settings{Credentials: authority.Credentials(t, roster[n].Name), Members: func() []Member { return roster }}
		members = append(members, open(t, dir, Config{Cluster: settings}))
	}
	return members
}

func openThree(t testing.TB) []*Catalog {
	t.Helper()
	members := openMembers(t, t.TempDir(), t.TempDir(), t.TempDir())
	for _, c := range members {
		rafttest.Retry(t, c.Cluster.Ready)
	}
	return members
}

func TestOneHostCarriesAHundredDatasets(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs 303 replicas")
	}
	const datasets = 100
	members := openThree(t)
	for n := range datasets {
		creator := members[n%3]
		if n < 12 { // Some leads have to move.
			creator = members[0]
		}
		rafttest.Retry(t, func() error {
			_, err := creator.Load(t.Context(), fmt.Sprint("d", n), loadOf(filler("p", n+1)))
			return err
		})
	}
	rafttest.Eventually(t, "the leaders are spread", func() bool {
		led := map[string]int{}
		for _, shard := range members[1].Cluster.Status(t.Context(), false).Shards {
			led[shard.Leader]++
		}
		return min(led["n1"], led["n2"], led["n3"]) == (datasets+1)/3
	})
	for n := range datasets {
		rafttest.Retry(t, func() error {
			info, err := members[2].Describe(t.Context(), fmt.Sprint("d", n), nil)
			if err == nil && info.Quads != n+1 {
				t.Fatalf("dataset %d has %d quads", n, info.Quads)
			}
			return err
		})
	}
	if hosted := len(members[2].List()); hosted != datasets {
		t.Errorf("the third member hosts %d datasets", hosted)
	}
}

func TestTwoDirectoriesWithDataMakeNoCluster(t *testing.T) {
	t.Parallel()
	dirs := []string{t.TempDir(), t.TempDir()}
	for _, dir := range dirs {
		must(t, open(t, dir, Config{}).Close())
	}
	members := openMembers(t, dirs...)
	var err error
	select {
	case err = <-members[0].Cluster.Failed():
	case err = <-members[1].Cluster.Failed():
	}
	if !strings.Contains(err.Error(), "hold data") {
		t.Fatal(err)
	}
}

func TestInstalledTokenStaysRevoked(t *testing.T) {
	t.Parallel()
	c, grant := open(t, t.TempDir(), Config{}), Grant{Actor: "admin"}
	must(t, c.Tokens.Install(t.Context(), "id", "old", grant))
	must(t, c.Tokens.Install(t.Context(), "id", "new", grant))
	must(t, c.Tokens.Install(t.Context(), "id", "old", grant))
	_, err := c.Tokens.Authenticate("new")
	must(t, err)
	must(t, c.Tokens.Revoke(t.Context(), "id"))
	must(t, c.Tokens.Install(t.Context(), "id", "new", grant))
	for _, secret := range []string{"old", "new"} {
		_, err := c.Tokens.Authenticate(secret)
		wantCode(t, err, fault.Unauthenticated)
	}
}

func TestBackupUnderWritesRestoresOneCommit(t *testing.T) {
	t.Parallel()
	c := open(t, t.TempDir(), Config{})
	d := create(t, c, Options{})
	apply(t, d, personShapes)
	secret, _, err := c.Tokens.Create(t.Context(), Grant{Actor: "ana"})
	must(t, err)
	var backup bytes.Buffer
	_, err = d.Load(t.Context(), loadOf(filler("p", bulk), pause(func() {
		awaitStage(t, d)
		done := make(chan error)
		go func() { done <- c.Backup(t.Context(), &backup, nil) }()
		for n := range 50 {
			update(t, d, fmt.Sprintf("INSERT DATA { :a :left %d; :right %[1]d }", n))
		}
		must(t, <-done)
	})))
	must(t, err)

	dir, whole := filepath.Join(t.TempDir(), "new"), backup.Bytes()
	flipped := bytes.Clone(whole)
	flipped[len(flipped)/2] ^= 1
	for _, bad := range [][]byte{nil, whole[:20], whole[:len(whole)-1], flipped} {
		if _, err := catalog.Restore(t.Context(), dir, bytes.NewReader(bad), int64(len(bad))); err == nil {
			t.Fatal("a damaged backup was restored")
		}
		if _, err := os.Stat(dir); err == nil {
			t.Fatal("a refused restore left a directory")
		}
	}
	_, err = catalog.Restore(t.Context(), dir, bytes.NewReader(whole), int64(len(whole)))
	must(t, err)
	if _, err := catalog.Restore(t.Context(), dir, bytes.NewReader(whole), int64(len(whole))); err == nil {
		t.Fatal("a restore overwrote a directory")
	}

	restored := open(t, dir, Config{})
	_, err = restored.Tokens.Authenticate(secret)
	must(t, err)
	copied := get(t, restored)
	info, err := copied.Describe(t.Context())
	must(t, err)
	wantSet(t, "the restored data", contentAt(t, copied, At{}), contentAt(t, d, At{Commit: info.Commit.ID}))
	_, err = tryUpdate(copied, `INSERT DATA { :nameless a :Person }`)
	wantCode(t, err, fault.ShapeViolation)
}
