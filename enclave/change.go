package enclave

import (
	"slices"
	"strings"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
)

// A change is the quads that a local action removed and added, as N-Quads. It stays in the enclave.
type change struct {
	Removed string `json:"removed"`
	Added   string `json:"added"`
}

func changeOf(draft *dataset.Draft) change {
	encode := func(quads []rdf.Quad) string {
		var text []byte
		for _, q := range quads {
			text = append(q.Append(text), '\n')
		}
		return string(text)
	}
	return change{encode(draft.Removed), encode(draft.Added)}
}

func (c change) inverse() change { return change{Removed: c.Added, Added: c.Removed} }

// apply makes the change to data that may have moved on. A field that holds one value loses whichever
// it has now.
func (c change) apply(txn *graph.Txn, types *objects.Schema) error {
	removed, err := parseQuads(c.Removed)
	if err != nil {
		return err
	}
	added, err := parseQuads(c.Added)
	if err != nil {
		return err
	}
	before := objects.View{Schema: types, Data: txn.Snapshot()}
	for _, q := range removed {
		txn.DeleteTerms(q)
	}
	for _, q := range added {
		if holdsOne(before.TypeOf(q.S), q.P) {
			clearField(txn, q)
		}
	}
	for _, q := range added {
		txn.InsertTerms(q)
	}
	return nil
}

func parseQuads(text string) ([]rdf.Quad, error) {
	return rdfio.NewReader(strings.NewReader(text), rdfio.NQuads, rdfio.Options{Name: "a logged action"}).All()
}

func holdsOne(t *objects.Type, predicate rdf.Term) bool {
	return t != nil && slices.ContainsFunc(t.Fields(), func(f *objects.Field) bool {
		return f.Single && !f.Inverse && f.Predicate == predicate
	})
}

func clearField(txn *graph.Txn, q rdf.Quad) {
	field := graph.Quad{S: txn.Intern(q.S), P: txn.Intern(q.P)}
	data := txn.Snapshot()
	for old := range data.Match(field) {
		if !dataset.Protected(data.Decode(old).G) {
			txn.Delete(old)
		}
	}
}
