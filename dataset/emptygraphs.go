package dataset

import (
	"crypto/sha256"
	"encoding/hex"

	"github.com/onticdb/ontic/dataset/commit"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
)

// createdGraphKeys are the records of the graphs that CREATE has named. The store has no empty graphs, so only these tell
// one from a misspelt name when it is the source of a later COPY.
const createdGraphKeys = "graph/"

func createdGraphKey(name rdf.Term) string {
	sum := sha256.Sum256([]byte(name.Value()))
	return createdGraphKeys + hex.EncodeToString(sum[:16])
}

// wasCreated reports whether CREATE has named a graph that the change's actor may see.
func wasCreated(e *commit.Evaluation, name rdf.Term) (bool, error) {
	record, err := e.Records.Get(createdGraphKey(name))
	return record != nil && e.Visible.ShowsGraph(name), err
}

// recordGraphs notes the graphs that an update creates, and forgets those that it drops.
func recordGraphs(e *commit.Evaluation, update *algebra.Update) error {
	var exists map[rdf.Term]bool
	note := func(name rdf.Term, created bool) {
		if exists == nil {
			exists = map[rdf.Term]bool{}
		}
		exists[name] = created
	}
	for _, operation := range update.Operations {
		switch operation := operation.(type) {
		case *algebra.Create:
			note(operation.Graph, true)
		case *algebra.Transfer:
			if operation.Mode == algebra.Move && operation.From != operation.To {
				note(operation.From, false)
			}
		case *algebra.Drop:
			if scope := operation.Target.Scope; scope == algebra.OneGraph || scope == algebra.DefaultGraph {
				note(operation.Target.Graph, false)
				continue
			}
			clear(exists)
			err := e.Records.Scan(createdGraphKeys, func(record raftstore.Record) error {
				note(rdf.IRI(string(record.Value)), false)
				return nil
			})
			if err != nil {
				return err
			}
		}
	}
	for name, created := range exists {
		switch recorded, err := wasCreated(e, name); {
		case err != nil:
			return err
		case recorded && !created:
			e.Delete(createdGraphKey(name))
		case created && !recorded && e.Visible.ShowsGraph(name) && !Protected(name):
			e.Put(createdGraphKey(name), []byte(name.Value()))
		}
	}
	return nil
}
