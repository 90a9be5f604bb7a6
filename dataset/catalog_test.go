package dataset

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/onticdb/ontic/cluster"
	"github.com/onticdb/ontic/internal/fault"
)

func TestDatasetsAreCreatedKeptAndDropped(t *testing.T) {
	t.Parallel()
	ctx, dir := t.Context(), t.TempDir()
	c := open(t, dir, Config{})
	d := create(t, c, Options{UnionDefaultGraph: true})
	first, err := d.Describe(ctx)
	must(t, err)
	update(t, d, `INSERT DATA { :a :p 1 . GRAPH :g { :a :p 2 } }`)
	_, err = c.Create(ctx, "test", Options{})
	wantCode(t, err, fault.AlreadyExists)
	for _, name := range []string{"", "..", "a/b", "-a", "a\n", strings.Repeat("a", 65)} {
		_, err = c.Create(ctx, name, Options{})
		wantCode(t, err, fault.InvalidArguments)
	}
	options := Options{UnionDefaultGraph: true, AnonymousRead: true, History: Retention{Commits: 5}}
	must(t, c.SetOptions(ctx, "test", options))
	wantCode(t, c.SetOptions(ctx, "other", options), fault.NotFound)
	wantCode(t, c.SetOptions(ctx, "test", Options{History: Retention{Bytes: -1}}), fault.InvalidArguments)
	must(t, c.Close())

	c = open(t, dir, Config{})
	must(t, c.Cluster.Ready())
	d = get(t, c)
	info, err := d.Describe(ctx)
	if err != nil || info.Options != options || info.Quads != 2 || info.Graphs != 1 || info.Commit.Actor != "tester" {
		t.Fatalf("after a restart: %+v, %v", info, err)
	}
	must(t, c.Drop(ctx, "test"))
	wantCode(t, c.Drop(ctx, "test"), fault.NotFound)
	_, err = tryUpdate(d, `INSERT DATA { :a :p 3 }`)
	wantCode(t, err, fault.Unavailable)
	wantNoDatasets(t, c)

	again, err := create(t, c, Options{}).Describe(ctx)
	if err != nil || again.Quads != 0 || again.Commit.ID == first.Commit.ID {
		t.Fatalf("made again: %+v, %v", again, err)
	}
}

func wantNoDatasets(t *testing.T, c *Catalog) {
	t.Helper()
	stored, err := c.inner.Node.Stored()
	if err != nil || len(c.List()) > 0 || !slices.Equal(stored, []uint64{cluster.CatalogShard}) {
		t.Fatalf("%d datasets and the shards %v are left, %v", len(c.List()), stored, err)
	}
}

func TestRefusedFirstLoadLeavesNoDataset(t *testing.T) {
	t.Parallel()
	c := open(t, t.TempDir(), Config{})
	hidden := pause(func() {
		_, err := c.Get("test")
		wantCode(t, err, fault.NotFound)
	})
	for _, size := range []int{1, bulk} {
		_, err := c.Load(t.Context(), "test", loadOf(filler("p", size), hidden, trig(":a :b .")))
		wantCode(t, err, fault.SyntaxError)
		wantNoDatasets(t, c)
	}
}

func TestConcurrentFirstLoadsShareOneDataset(t *testing.T) {
	t.Parallel()
	c := open(t, t.TempDir(), Config{})
	names := []string{"a", "b", "c"}
	created := make([]bool, len(names))
	var loads sync.WaitGroup
	for i, name := range names {
		loads.Go(func() {
			result, err := c.Load(t.Context(), "test", loadOf(filler(name, 10)))
			if created[i] = result.Created; err != nil {
				t.Error(err)
			}
		})
	}
	loads.Wait()
	for _, name := range names {
		wantCount(t, get(t, c), name, 10)
	}
	if creators := slices.DeleteFunc(created, func(c bool) bool { return !c }); len(creators) != 1 {
		t.Errorf("%d loads created the dataset", len(creators))
	}
}

func TestTokens(t *testing.T) {
	t.Parallel()
	ctx, dir := t.Context(), t.TempDir()
	c := open(t, dir, Config{})
	grant := Grant{Actor: "ana", Roles: []string{"lead"}, Attributes: map[string]json.RawMessage{"limit": []byte("25")}, Datasets: []string{"a"}, ReadOnly: true}
	secret, token, err := c.Tokens.Create(ctx, grant)
	must(t, err)
	expired, _, err := c.Tokens.Create(ctx, Grant{Actor: "late", Expires: time.Now().Add(-time.Second)})
	must(t, err)
	for _, adminSecret := range []string{"first", "second", "second"} {
		_, err = c.Tokens.Put(ctx, "admin", adminSecret, Grant{Actor: "admin"})
		must(t, err)
	}
	_, err = c.Tokens.Put(ctx, "twin", "second", Grant{Actor: "twin"})
	wantCode(t, err, fault.AlreadyExists)
	_, _, err = c.Tokens.Create(ctx, Grant{})
	wantCode(t, err, fault.InvalidArguments)
	must(t, c.Close())
	must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(secret)) {
			t.Errorf("%s holds the secret", path)
		}
		return err
	}))

	c = open(t, dir, Config{})
	got, err := c.Tokens.Authenticate(secret)
	must(t, err)
	if got.Actor != "ana" || !got.HasRole("lead") || !got.Covers("a") || got.Covers("b") || !got.ReadOnly || string(got.Attributes["limit"]) != "25" {
		t.Errorf("got %+v", got)
	}
	if admin, err := c.Tokens.Authenticate("second"); err != nil || !admin.Covers("b") || len(c.Tokens.List()) != 3 {
		t.Errorf("got %+v, %v among %d tokens", admin, err, len(c.Tokens.List()))
	}
	must(t, c.Tokens.Revoke(ctx, token.ID))
	wantCode(t, c.Tokens.Revoke(ctx, token.ID), fault.NotFound)
	for _, refused := range []string{secret, expired, "first", ""} {
		_, err := c.Tokens.Authenticate(refused)
		wantCode(t, err, fault.Unauthenticated)
	}
}

func TestNearlyFullDiskRefusesWritesButNotReadsOrDrops(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	c := open(t, dir, Config{})
	update(t, create(t, c, Options{}), `INSERT DATA { :a :p 1 }`)
	must(t, c.Close())

	c = open(t, dir, Config{ReserveBytes: math.MaxInt64})
	d := get(t, c)
	_, err := tryUpdate(d, `INSERT DATA { :a :p 2 }`)
	wantCode(t, err, fault.Unavailable)
	_, err = d.Load(t.Context(), loadOf(filler("p", bulk)))
	wantCode(t, err, fault.Unavailable)
	wantData(t, d, `:a :p 1 .`)
	must(t, c.Drop(t.Context(), "test"))
}
