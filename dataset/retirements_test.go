package dataset

import (
	"errors"
	"fmt"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/dataset/commit"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/policy"
)

// The ontology renames a hidden class, and the data still has the old name. A dataset of format 1
// may have no record of that, and then works it out from its ontology versions.
func TestARetiredClassStaysHiddenAfterARestart(t *testing.T) {
	dir := t.TempDir()
	c, err := Open(dir, Config{})
	require.NoError(t, err)
	for _, class := range []string{"Informant", "Source"} {
		pkg, err := ontology.ReadFS(fstest.MapFS{
			"model.ttl": {Data: []byte(prologue + `:Person a rdfs:Class . :` + class + ` a rdfs:Class .
				:Shape sh:targetClass :Person ; sh:property [ sh:path :name ] .`)},
			"read.rego": {Data: []byte("package ontic.read\nallow contains {\"type\": \"*\"}\nhide contains {\"type\": \"" + class + "\"}")},
		})
		require.NoError(t, err)
		_, err = c.Apply(t.Context(), "test", Apply{Write: tester, Package: pkg})
		require.NoError(t, err)
		if class == "Informant" {
			update(t, get(t, c), `INSERT DATA { :ann a :Person ; :name "Ann" . :bob a :Person, :Informant ; :name "Bob" }`)
		}
	}
	restart := func() {
		require.NoError(t, c.Close())
		c, err = Open(dir, Config{})
		require.NoError(t, err)
	}
	defer func() { require.NoError(t, c.Close()) }()
	visibleNames := func() (names []string) {
		r, err := get(t, c).As(&policy.Actor{}).Read(t.Context(), At{})
		require.NoError(t, err)
		defer r.Close()
		name, _ := r.Snapshot().Lookup(iri("name"))
		for q := range r.Snapshot().Match(graph.Quad{P: name}) {
			names = append(names, r.Snapshot().Decode(q).O.Value())
		}
		return names
	}

	require.Equal(t, []string{"Ann"}, visibleNames(), "after the apply")
	restart()
	require.Equal(t, []string{"Ann"}, visibleNames(), "from the record")
	_, err = get(t, c).pipeline.Commit(t.Context(), &commit.Change{Finish: func(e *commit.Evaluation) error {
		record, err := e.Records.Get("retirements")
		if err == nil && record == nil {
			err = errors.New("there is no record to delete")
		}
		e.Put("retirements", nil)
		return err
	}})
	require.NoError(t, err)
	restart()
	require.Equal(t, []string{"Ann"}, visibleNames(), "from the versions")
}

func TestARollbackDoesNotPutAnOldFilterOverMigratedValues(t *testing.T) {
	c, err := Open(t.TempDir(), Config{})
	require.NoError(t, err)
	defer func() { require.NoError(t, c.Close()) }()
	apply := func(hidden, migration string) {
		pkg, err := ontology.ReadFS(fstest.MapFS{
			"model.ttl": {Data: []byte(prologue + `:Shape sh:targetClass :Case ; sh:property [ sh:path :status ], [ sh:path :title ] .`)},
			"read.rego": {Data: []byte("package ontic.read\n" + `allow contains {"type": "Case", "filter": {"not": {"status": "` + hidden + `"}}}`)},
		})
		require.NoError(t, err)
		_, err = c.Apply(t.Context(), "test", Apply{Write: tester, Package: pkg, Migration: migration})
		require.NoError(t, err)
	}
	rename := func(property, old, value string) string {
		return fmt.Sprintf(`DELETE { ?c %[1]s %[2]q } INSERT { ?c %[1]s %[3]q } WHERE { ?c %[1]s %[2]q }`, iri(property), old, value)
	}
	rollBack := func(number int, migration string) error {
		_, err := get(t, c).RollBack(t.Context(), number, Apply{Write: tester, Migration: migration})
		return err
	}
	apply("secret", "")
	update(t, get(t, c), `INSERT DATA { :a a :Case ; :status "secret" ; :title "A" }`)
	apply("sealed", rename("status", "secret", "sealed"))
	apply("closed", rename("title", "A", "B"))

	require.NoError(t, rollBack(2, ""), "that migration wrote nothing that a filter reads")
	err = rollBack(1, "")
	require.True(t, fault.Is(err, fault.Precondition("migration")), err)
	require.ErrorContains(t, err, `the migration to version 2 wrote: any token with no role would read Case where {"not":{"status":"secret"}}`)
	require.NoError(t, rollBack(1, rename("status", "sealed", "secret")))
	require.ErrorContains(t, rollBack(2, ""), "the migration to version 5 wrote", "a rollback's migration counts too")

	apply("sealed", rename("status", "secret", "sealed"))
	_, version, err := get(t, c).Ontology(t.Context(), 0)
	require.NoError(t, err)
	revert := Revert{Write: tester, Commit: version.Commit}
	update(t, get(t, c), `INSERT DATA { :b a :Case ; :status "sealed" . :c a :Case ; :status "open" }`)
	_, err = get(t, c).Revert(t.Context(), revert)
	require.ErrorContains(t, err, "the migration to version 6 wrote", "a revert would leave the later case sealed")
	update(t, get(t, c), `DELETE WHERE { :b ?p ?o }`)
	reverted, err := get(t, c).Revert(t.Context(), revert)
	require.NoError(t, err)
	require.Len(t, reverted.Widens, 1)
}
