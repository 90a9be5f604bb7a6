package enclave

import (
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/enclave/bundle"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
)

func readSnapshot(f *bundle.Folder, visit func(rdf.Quad) error) error {
	snapshot, err := rdfio.OpenAs(f.Part(dataPart), rdfio.NQuads, rdfio.Options{Name: dataPart})
	if err != nil {
		return err
	}
	defer snapshot.Close()
	return snapshot.Each(visit)
}

// loadSnapshot replaces the data by changing only what differs, and tells removed of each quad that goes. Blank nodes
// keep the core's labels, so an object that did not change keeps its version.
func loadSnapshot(tx *dataset.Tx, data *graph.Txn, f *bundle.Folder, removed func(graph.Quad)) error {
	old := data.Snapshot()
	missing := make(map[graph.Quad]struct{}, old.Len())
	for _, id := range writableGraphs(old) {
		for q := range old.Match(graph.Quad{G: id}) {
			missing[q] = struct{}{}
		}
	}
	err := readSnapshot(f, func(terms rdf.Quad) error {
		if dataset.Protected(terms.G) {
			return nil
		}
		q := graph.Quad{S: data.Intern(terms.S), P: data.Intern(terms.P), O: data.Intern(terms.O), G: data.Intern(terms.G)}
		if _, held := missing[q]; held {
			delete(missing, q)
		} else {
			data.Insert(q)
		}
		return tx.Context().Err()
	})
	if err != nil {
		return err
	}
	for q := range missing {
		removed(q)
		data.Delete(q)
	}
	return adoptIncarnations(tx, f)
}

// writableGraphs returns the graphs that do not follow from the ontology.
func writableGraphs(data *graph.Snapshot) []graph.ID {
	graphs := []graph.ID{graph.DefaultGraph}
	for id := range data.Graphs() {
		if !dataset.Protected(data.Term(id)) {
			graphs = append(graphs, id)
		}
	}
	return graphs
}
