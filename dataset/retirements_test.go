package dataset

import (
	"errors"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/dataset/commit"
	"github.com/onticdb/ontic/graph"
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
