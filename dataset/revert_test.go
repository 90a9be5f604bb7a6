package dataset

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/wire"
)

func TestRevertKeepsLaterWork(t *testing.T) {
	const (
		first   = `:a :size 1 ; :tag :x ; :near :b . :b :size 1 .`
		resize  = `DELETE DATA { :a :size 1 } ; INSERT DATA { :a :size 2 ; :tag :y }`
		unlink  = `DELETE DATA { :a :near :b }`
		refused = "" // The revert names :a, and with SkipConflicts leaves the data as in skipped.
	)
	d := newDataset(t)
	for _, c := range []struct{ name, commit, later, want, skipped string }{
		{"other properties", resize, `INSERT DATA { :a :name "A" ; :tag :z }`, first + `:a :name "A" ; :tag :z .`, ""},
		{"an addition has gone", resize, `DELETE DATA { :a :tag :y }`, first, ""},
		{"undone already", resize, `DELETE DATA { :a :size 2 } ; INSERT DATA { :a :size 1 }`, first, ""},
		{"another graph", resize, `INSERT DATA { GRAPH :g { :a :size 3 } }`, first + `:g { :a :size 3 }`, ""},
		{"changed again", resize, `DELETE DATA { :a :size 2 } ; INSERT DATA { :a :size 3 }`, refused, `:a :size 3 ; :tag :x ; :near :b . :b :size 1 .`},
		{"the new value was deleted", resize, `DELETE DATA { :a :size 2 }`, refused, `:a :tag :x ; :near :b . :b :size 1 .`},
		{"set anew", unlink, `INSERT DATA { :a :near :c }`, refused, `:a :size 1 ; :tag :x ; :near :c . :b :size 1 .`},
		{"its object was deleted", unlink, `DELETE WHERE { :b ?p ?o }`, refused, `:a :size 1 ; :tag :x .`},
		{"its subject was deleted", unlink, `DELETE WHERE { :a ?p ?o }`, refused, `:b :size 1 .`},
	} {
		t.Run(c.name, func(t *testing.T) {
			update(t, d, `DROP ALL ; INSERT DATA { `+first+` }`)
			undone := update(t, d, c.commit).Commit
			later := update(t, d, c.later).Commit
			revert := Revert{Write: tester, Commit: undone.ID}
			_, err := d.Revert(t.Context(), revert)
			if c.want == refused {
				wantCode(t, err, fault.StaleVersion)
				revert.SkipConflicts, c.want = true, c.skipped
				var reverted wire.Reverted
				reverted, err = d.Revert(t.Context(), revert)
				require.Len(t, reverted.Listed, 1)
				require.Equal(t, wire.RevertConflict{Subject: "<urn:x:a>", Predicate: reverted.Listed[0].Predicate, Commit: later.Number}, reverted.Listed[0])
			}
			require.NoError(t, err)
			wantData(t, d, c.want)
		})
	}
}

func TestRevertingEveryCommitRetracesTheHistory(t *testing.T) {
	d, random := newDataset(t), rand.New(rand.NewPCG(1, 2))
	states, commits := []quadSet{{}}, []string{}
	for len(commits) < 30 {
		triple := func() string { return fmt.Sprintf(":s%d :p%d %d", random.IntN(2), random.IntN(2), random.IntN(3)) }
		if result := update(t, d, "DELETE DATA { "+triple()+" } ; INSERT DATA { "+triple()+" . :n :blank [] }"); result.Changed {
			states, commits = append(states, contentAt(t, d, At{})), append(commits, result.Commit.ID)
		}
	}
	for i := len(commits) - 1; i >= 0; i-- {
		_, err := d.Revert(t.Context(), Revert{Write: tester, Commit: commits[i]})
		require.NoError(t, err, "commit %d", i+1)
		wantSet(t, fmt.Sprint("the state before commit ", i+1), contentAt(t, d, At{}), states[i])
	}
}

func TestLargeChangesArePreviewedAndReverted(t *testing.T) {
	d := newDataset(t)
	_, err := d.Load(t.Context(), loadOf(filler("old", bulk/2)))
	require.NoError(t, err)
	replace := loadOf(filler("new", bulk))
	replace.ReplaceLoaded, replace.DryRun = true, true
	preview, err := d.Load(t.Context(), replace)
	require.NoError(t, err)
	require.Equal(t, [3]int{bulk, bulk / 2, wire.SampleSize}, [3]int{preview.Added, preview.Removed, len(preview.Sample.Added)})
	require.Equal(t, [2]string{"<urn:x:old>", "<urn:x:new>"}, [2]string{preview.Sample.Removed[0].Predicate, preview.Sample.Added[0].Predicate})

	replace.DryRun = false
	bad, err := d.Load(t.Context(), replace)
	require.NoError(t, err)
	update(t, d, `INSERT DATA { :new1 :later 1 }`)
	_, err = d.Revert(t.Context(), Revert{Write: tester, Commit: bad.Commit.ID})
	require.NoError(t, err)
	wantCount(t, d, "new", 0)
	wantCount(t, d, "old", bulk/2)
	wantCount(t, d, "later", 1)
}

func TestReloadingKeepsBlankNodes(t *testing.T) {
	const text = `:A :sub [ :on :p ; :some [ :or ( :x :y :x ) ] ], [ :on :p ], [ :on :p ] . [] :members ( [] [] ) .
		_:r1 :next _:r2 . _:r2 :next _:r3 . _:r3 :next _:r1 . :a :b :c {| :said [ :by "Z" ] |} .
		:g { :A :sub _:shared } :B :sub _:shared . _:graph { [] :in 1 } `
	d := newDataset(t)
	load := func(replace bool, documents ...Document) Result {
		l := loadOf(documents...)
		l.ReplaceLoaded = replace
		result, err := d.Load(t.Context(), l)
		require.NoError(t, err)
		return result
	}
	load(false, trig(text), trig(`:A :sub [ :on :p ] .`), filler("f", bulk))
	require.False(t, load(true, filler("f", bulk), trig(`:A :sub [ :on :p ] .`), trig(strings.ReplaceAll(text, "_:", "_:other"))).Changed)
	edited := load(true, trig(strings.Replace(text, `:by "Z"`, `:by "Y"`, 1)), filler("f", bulk))
	require.Equal(t, [2]int{3, 5}, [2]int{edited.Added, edited.Removed}, "only the edited annotation and one of three alike nodes change")

	tight := loadOf(trig(text), filler("f", bulk))
	tight.ReplaceLoaded, tight.LoadMemory, tight.DryRun = true, 1<<10, true
	result, err := d.Load(t.Context(), tight)
	require.NoError(t, err)
	require.Equal(t, result.Added, result.Removed+1, "without room the nodes are new, and only the graph with a blank name is added to")
}

func TestAPatchIsAppliedInOrder(t *testing.T) {
	d := newDataset(t)
	apply := func(text string) error {
		_, err := d.ApplyChanges(t.Context(), tester, func(visit func(bool, rdf.Quad) error) error {
			return rdfio.ReadPatch(strings.NewReader(text), rdfio.Options{}, visit)
		})
		return err
	}
	long := strings.Repeat("x", 10_000)
	require.NoError(t, apply("\uFEFFH id <urn:1> .\r\n# note\nTX .\nPA x: <urn:x:> .\nA _:b <urn:x:p> \""+long+"\" <urn:x:g> .\n  A <urn:x:a> <urn:x:p> <urn:x:o> .\nTC .\n"+
		"TX .\nD <urn:x:a> <urn:x:p> <urn:x:o> .\nA <urn:x:a> <urn:x:p> <urn:x:o> <urn:ontic:inferred> .\nTC ."))
	want := quadSet{{S: rdf.Blank("b"), P: iri("p"), O: rdf.String(long), G: iri("g")}: true}
	wantSet(t, "the data", contentAt(t, d, At{}), want)
	const row = "A <urn:x:a> <urn:x:p> <urn:x:o> .\n"
	for text, message := range map[string]string{
		"TX .\n" + row: "cut short", "TX .\n" + row + "TA .": "aborts", row + row[2:]: "line 2, column 1: expected a row",
		row + "D <urn:x:a> oops": "line 2, column 13", row + "A\n": "no statement", "# x\r" + row[2:]: "must end with LF",
	} {
		require.ErrorContains(t, apply(text), message, text)
	}
	require.True(t, maps.Equal(contentAt(t, d, At{}), want))

	// Jena writes blank nodes, numbers and booleans in other ways.
	require.NoError(t, apply("D <_:b> <urn:x:p> \""+long+"\" <urn:x:g> .\nA <urn:x:a> <urn:x:p> 1.50 <urn:x:g> .\nA <urn:x:a> <urn:x:p> true .\nA <urn:x:a> <urn:x:p> -1 ."))
	wantData(t, d, `:a :p true, -1 . :g { :a :p 1.50 }`)
	require.ErrorContains(t, apply("A <_:b/c> <urn:x:p> 1 ."), "only absolute IRIs")
}

func TestACreatedGraphIsAnEmptySource(t *testing.T) {
	d := newDataset(t)
	const fill = `INSERT DATA { GRAPH :to { :a :p 1 } }`
	for _, requests := range [][]string{
		{fill + `; CREATE GRAPH :to ; CREATE GRAPH :one ; COPY :one TO :to`},
		{fill, `CREATE GRAPH :two`, `ADD :two TO :to`, `MOVE :two TO :to`},
	} {
		for _, request := range requests {
			update(t, d, request)
		}
		wantData(t, d, "")
	}
	update(t, d, fill)
	for _, request := range []string{`COPY :two TO :to`, `COPY :misspelt TO :to`, `DROP GRAPH :one ; COPY :one TO :to`} {
		_, err := tryUpdate(d, request)
		wantCode(t, err, fault.NotFound)
	}
	update(t, d, `DROP NAMED`)
	_, err := tryUpdate(d, `COPY :one TO :to`)
	wantCode(t, err, fault.NotFound)
}
