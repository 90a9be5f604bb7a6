package enclave

import (
	"maps"
	"strconv"
	"strings"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/enclave/bundle"
	"github.com/onticdb/ontic/enclave/crdt"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/rdf/vocab"
)

// An incarnation is one of the objects that have had an ID: the one after so many deletions.
// Annotations belong to an incarnation, so they end with their object.
type incarnation struct {
	node      rdf.Term
	deletions uint32
}

// A deletionCounter is a reader or a transaction.
type deletionCounter interface {
	Incarnation(rdf.Term) (uint32, error)
}

func currentIncarnation(r deletionCounter, node rdf.Term) (incarnation, error) {
	deletions, err := r.Incarnation(node)
	return incarnation{node, deletions}, err
}

// String is the name of the object in the convergent store and in archives.
func (in incarnation) String() string {
	if in.deletions == 0 {
		return in.node.String()
	}
	return in.node.String() + " " + strconv.FormatUint(uint64(in.deletions), 10)
}

func parseIncarnation(text string) (in incarnation, ok bool) {
	term, count, _ := strings.Cut(text, " ")
	node, err := rdfio.ParseTerm(term)
	deletions, _ := strconv.ParseUint(count, 10, 32)
	in = incarnation{node, uint32(deletions)}
	return in, err == nil && in.String() == text
}

// isOfDeleted reports whether an entry is on an object that a reader knows to have been deleted.
func isOfDeleted(r *dataset.Reader, e *crdt.Entry) bool {
	in, ok := parseIncarnation(e.Object)
	current, err := r.Incarnation(in.node)
	return ok && err == nil && in.deletions < current
}

// writeIncarnations lists the reader's objects whose IDs others have had before.
func writeIncarnations(r *dataset.Reader, sink PartSink) error {
	return writeLines(sink, incarnationsPart, func(write func(string) error) error {
		data := r.Snapshot()
		rdfType, known := data.Lookup(vocab.RDFType)
		if !known {
			return nil
		}
		last, types := graph.None, data.Cursor(graph.PSO)
		types.Seek(graph.Quad{P: rdfType, G: graph.UnionGraph})
		for q, ok := types.Next(); ok; q, ok = types.Next() {
			if q.S == last {
				continue
			}
			last = q.S
			in, err := currentIncarnation(r, data.Term(q.S))
			if err == nil && in.deletions > 0 {
				err = write(in.String())
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// adoptIncarnations makes the enclave count as the core did when it took a bundle's snapshot. An
// object that merely leaves the enclave's view is thus not taken for deleted.
func adoptIncarnations(tx *dataset.Tx, f *bundle.Folder) error {
	counts := map[rdf.Term]uint32{}
	err := readLines(f, incarnationsPart, func(text *string) error {
		if in, ok := parseIncarnation(*text); ok {
			counts[in.node] = in.deletions
		}
		return nil
	})
	if err != nil {
		return err
	}
	return tx.SetIncarnations(maps.All(counts))
}
