package enclave

import (
	"cmp"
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

func newChange(removed, added []rdf.Quad) change {
	encode := func(quads []rdf.Quad) string {
		var text []byte
		for _, q := range quads {
			text = append(q.Append(text), '\n')
		}
		return string(text)
	}
	return change{encode(removed), encode(added)}
}

func (c change) inverse() change { return change{Removed: c.Added, Added: c.Removed} }

// apply makes the change to data that may have moved on, and returns what that really changed. A
// field that holds one value loses whichever it has now.
func (c change) apply(txn *graph.Txn, types *objects.Schema) (change, error) {
	removed, badRemoved := parseQuads(c.Removed)
	added, badAdded := parseQuads(c.Added)
	if err := cmp.Or(badRemoved, badAdded); err != nil {
		return change{}, err
	}
	before := objects.View{Schema: types, Data: txn.Snapshot()}
	for _, q := range added {
		if isSingleValued(before.TypeOf(q.S), q.P) {
			removed = append(removed, valuesOf(txn, q.S, q.P)...)
		}
	}
	removed = slices.DeleteFunc(removed, func(q rdf.Quad) bool { return !txn.DeleteTerms(q) })
	added = slices.DeleteFunc(added, func(q rdf.Quad) bool { return !txn.InsertTerms(q) })
	return newChange(removed, added), nil
}

func parseQuads(text string) ([]rdf.Quad, error) {
	return rdfio.NewReader(strings.NewReader(text), rdfio.NQuads, rdfio.Options{Name: "a logged action"}).All()
}

func isSingleValued(t *objects.Type, predicate rdf.Term) bool {
	return t != nil && slices.ContainsFunc(t.Fields(), func(f *objects.Field) bool {
		return f.Single && !f.Inverse && f.Predicate == predicate
	})
}

func valuesOf(txn *graph.Txn, subject, predicate rdf.Term) (quads []rdf.Quad) {
	field := graph.Quad{S: txn.Intern(subject), P: txn.Intern(predicate)}
	data := txn.Snapshot()
	for _, field.G = range [...]graph.ID{graph.DefaultGraph, graph.AnyNamedGraph} {
		for match := range data.Match(field) {
			if q := data.Decode(match); !dataset.Protected(q.G) {
				quads = append(quads, q)
			}
		}
	}
	return quads
}
