package dataset

import "github.com/onticdb/ontic/ontology/outline"

// Outline returns the ontology of the reader's commit, to be described. It is valid until the reader
// is closed.
func (r *Reader) Outline() (outline.Ontology, error) {
	view, err := r.Objects()
	if err != nil {
		return outline.Ontology{}, err
	}
	s, err := r.schema()
	if err != nil {
		return outline.Ontology{}, err
	}
	return outline.Ontology{View: view, Model: s.model, Contracts: s.contracts}, nil
}
