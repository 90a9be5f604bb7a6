package dataset

import (
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/onticdb/ontic/dataset/objectversion"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

func newItemDataset(t *testing.T, c *Catalog) *Dataset {
	t.Helper()
	var quads []rdf.Quad
	must(t, trig(`:Item a rdfs:Class, sh:NodeShape ; sh:property [ sh:path :n ; sh:datatype xsd:integer ; sh:maxCount 1 ] .`)(func(q rdf.Quad) error {
		quads = append(quads, q.Clone())
		return nil
	}))
	d := create(t, c, Options{})
	_, err := d.Apply(t.Context(), Apply{Write: tester, Package: ontology.FromQuads(quads, nil)})
	must(t, err)
	update(t, d, `INSERT DATA { :a a :Item ; :n 1 . :b a :Item }`)
	return d
}

func wantVersion(t *testing.T, d *Dataset, at At, local string, want uint64) {
	t.Helper()
	r, err := d.Read(t.Context(), at)
	must(t, err)
	defer r.Close()
	view, err := r.Objects()
	must(t, err)
	if got, err := view.Version(iri(local)); err != nil || got != want {
		t.Errorf("%s at %q has version %d (%v), want %d", local, at.Commit, got, err, want)
	}
}

func TestEveryWriteRaisesWhatItTouches(t *testing.T) {
	dir := t.TempDir()
	c := open(t, dir, Config{})
	d := newItemDataset(t, c)
	load := func(l Load) func() { return func() { _, err := d.Load(t.Context(), l); must(t, err) } }
	run := func(text string) func() { return func() { _, _ = tryUpdate(d, text) } }
	replacing := loadOf(filler("f", bulk))
	replacing.Replace = []rdf.Term{iri("g")}
	history := map[string][2]uint64{}
	for _, step := range []struct {
		write func()
		a, b  uint64
	}{
		{run(`INSERT DATA { :a :n 1 }`), 1, 1}, // no change
		{run(`INSERT DATA { :a :n 2 }`), 1, 1}, // refused
		{run(`DELETE DATA { :a :n 1 }; INSERT DATA { :a :n 2 ; :link :b }`), 2, 1},
		{run(`DELETE WHERE { :a ?p ?o }`), 3, 1},
		{run(`INSERT DATA { :a a :Item ; :n 1 }`), 3, 1},
		{load(loadOf(trig(`:b :n 1 .`))), 3, 2},
		{load(loadOf(filler("f", bulk), trig(`:a :n 1 . :g { :b :note 1 }`))), 3, 3},
		{load(replacing), 3, 4},
		{load(loadOf(items(bulk, vocab.RDFType, iri("Item")))), 3, 4},
		{load(loadOf(filler("h", bulk), trig(`:a :note 1 .`))), 4, 4},
	} {
		step.write()
		wantVersion(t, d, At{}, "a", step.a)
		wantVersion(t, d, At{}, "b", step.b)
		info, err := d.Describe(t.Context())
		must(t, err)
		history[info.Commit.ID] = [2]uint64{step.a, step.b}
	}
	must(t, c.Close())
	d = get(t, open(t, dir, Config{}))
	for commit, versions := range history {
		wantVersion(t, d, At{Commit: commit}, "a", versions[0])
		wantVersion(t, d, At{Commit: commit}, "b", versions[1])
	}
}

func items(count int, predicate, object rdf.Term) Document {
	return func(add func(rdf.Quad) error) (err error) {
		for n := 0; n < count && err == nil; n++ {
			err = add(rdf.Quad{S: iri(fmt.Sprint("item", n)), P: predicate, O: object})
		}
		return err
	}
}

func TestAVeryLargeChangeRaisesEveryObject(t *testing.T) {
	d := newItemDataset(t, open(t, t.TempDir(), Config{}))
	for i, document := range []Document{items(objectversion.MaxRaised+1, vocab.RDFType, iri("Item")), items(objectversion.MaxRaised+1, iri("note"), iri("x"))} {
		_, err := d.Load(t.Context(), loadOf(document))
		must(t, err)
		wantVersion(t, d, At{}, "item7", uint64(i+1))
		wantVersion(t, d, At{}, "a", uint64(i+1))
	}
}

func TestOldVersionsAreRightOrUnknown(t *testing.T) {
	d := newItemDataset(t, open(t, t.TempDir(), Config{}))
	var commits []string
	for n := range objectversion.KeptRaises + 2 {
		commits = append(commits, update(t, d, fmt.Sprintf(`INSERT DATA { :a :note %d }`, n)).Commit.ID)
	}
	wantVersion(t, d, At{Commit: commits[0]}, "a", 0)
	for n := 2; n < len(commits); n++ {
		wantVersion(t, d, At{Commit: commits[n]}, "a", uint64(n+2))
	}
}

func setItem(local string, version uint64, n any) objects.Edit {
	return objects.Edit{Type: "Item", ID: "urn:x:" + local, Version: &version, Properties: map[string]json.RawMessage{"n": fmt.Append(nil, n)}}
}

func TestEditsAreAtomicAndConditional(t *testing.T) {
	d := newItemDataset(t, open(t, t.TempDir(), Config{}))
	for code, last := range map[fault.Code]objects.Edit{
		fault.StaleVersion: setItem("b", 2, 1), fault.ShapeViolation: setItem("b", 1, "[1, 2]"), fault.InvalidArguments: setItem("b", 1, "true"),
	} {
		_, err := d.EditObjects(t.Context(), tester, []objects.Edit{setItem("a", 1, 5), setItem("c", 0, 5), last})
		wantCode(t, err, code)
		wantData(t, d, `:a a :Item ; :n 1 . :b a :Item .`)
	}
	result, err := d.EditObjects(t.Context(), tester, []objects.Edit{setItem("a", 1, 5), setItem("c", 0, 6), setItem("b", 1, "null")})
	must(t, err)
	if got := fmt.Sprint(result.Objects); got != "[{urn:x:a Item 2 false false} {urn:x:c Item 1 true false} {urn:x:b Item 1 false false}]" {
		t.Errorf("the outcomes are %s", got)
	}

	var wins atomic.Int32
	var writers sync.WaitGroup
	for n := range 20 {
		writers.Go(func() {
			if _, err := d.EditObjects(t.Context(), tester, []objects.Edit{setItem("a", 2, 100+n)}); err == nil {
				wins.Add(1)
			} else if !fault.Is(err, fault.StaleVersion) {
				t.Error(err)
			}
		})
	}
	if writers.Wait(); wins.Load() != 1 {
		t.Errorf("%d writers of one version succeeded", wins.Load())
	}
	wantVersion(t, d, At{}, "a", 3)
}
