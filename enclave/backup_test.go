package enclave

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/onticdb/ontic/cluster"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/dataset/catalog"
	"github.com/onticdb/ontic/enclave/crdt"
	"github.com/onticdb/ontic/internal/rafttest"
)

func startOn(t *testing.T, dir string, config dataset.Config) *Service {
	catalog := must(dataset.Open(dir, config))
	t.Cleanup(func() { check(t, catalog.Close()) })
	s := must(Start(t.Context(), catalog, Config{}))
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

// startPair returns two members, and the space of a dataset that only the first holds.
func startPair(t *testing.T) (members []*Service, space string) {
	var authority rafttest.Cluster
	roster := []dataset.Member{{Name: "n1", Raft: rafttest.FreeAddress(t)}, {Name: "n2", Raft: rafttest.FreeAddress(t)}}
	for _, m := range roster {
		cluster := &cluster.Settings{Credentials: authority.Credentials(t, m.Name), Replicas: 1, Members: func() []dataset.Member { return roster }}
		members = append(members, startOn(t, t.TempDir(), dataset.Config{Cluster: cluster}))
	}
	rafttest.Retry(t, func() error {
		d, err := members[0].catalog.Create(t.Context(), "d", dataset.Options{})
		if err == nil {
			space = spaceOf(d)
		}
		return err
	})
	return members, space
}

func TestAMemberThatLeavesHandsItsAnnotationsOver(t *testing.T) {
	t.Parallel()
	members, space := startPair(t)
	for asked, member := range members {
		object := fmt.Sprint("<urn:", asked, ">")
		edit := crdt.Edit{Counters: map[string]int64{"seen": 2}}
		must(members[0].store.Edit(space, object, "cleo", "", edit))
		check(t, member.HandOver(t.Context(), "n1"))
		equal(t, "the counter, raised at the other member", must(members[1].store.Edit(space, object, "cleo", "", edit)).Counters["seen"], 4)
	}
}

func TestABackupHoldsTheAnnotationsOfADatasetOnAnotherMember(t *testing.T) {
	t.Parallel()
	members, space := startPair(t)
	const objects, perObject = 25, 50 // more than a page in all
	edit := crdt.Edit{Counters: map[string]int64{"seen": 2}}
	for n := range perObject - 1 {
		edit.AddTags = append(edit.AddTags, fmt.Sprint("tag", n))
	}
	for n := range objects {
		must(members[0].store.Edit(space, fmt.Sprint("<urn:", n, ">"), "cleo", "", edit))
	}
	var backup bytes.Buffer
	rafttest.Retry(t, func() error {
		backup.Reset()
		return members[1].Backup(t.Context(), &backup)
	})

	dir := t.TempDir()
	must(catalog.Restore(t.Context(), dir, bytes.NewReader(backup.Bytes()), int64(backup.Len())))
	restored := startOn(t, dir, dataset.Config{})
	for n := range objects {
		state := must(restored.store.Edit(spaceOf(must(restored.catalog.Get("d"))), fmt.Sprint("<urn:", n, ">"), "cleo", "", edit))
		equal(t, "the counter, raised once more", state.Counters["seen"], 4)
	}
	entries := 0
	check(t, restored.store.Each(space, func(*crdt.Entry) error { entries++; return nil }))
	equal(t, "entries of the old replica and the new", entries, 2*objects*perObject)
}

func TestRestoredAnnotationsThatCannotBeReadAreKept(t *testing.T) {
	t.Parallel()
	s := startOn(t, t.TempDir(), dataset.Config{})
	path := filepath.Join(s.catalog.Dir(), catalog.AnnexFile)
	check(t, os.WriteFile(path, []byte(`}{"space": "d"}`), 0o600))
	if err := s.takeRestored(); err == nil {
		t.Error("a damaged annex was taken for an empty one")
	}
	check(t, os.Remove(path))
}
