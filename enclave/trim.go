package enclave

import (
	"cmp"
	"context"
	"errors"
	"io/fs"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/enclave/bundle"
	"github.com/onticdb/ontic/enclave/crdt"
)

// trimAnnotations deletes what merging alone would keep at an enclave for ever. Other sites' annotations must be on
// objects that the enclave has, and as its bundle has them, since a restored core may have lost some. Its own go
// only if their object has, and the core has them: should the object come back, its bundle brings them too.
func (s *Service) trimAnnotations(ctx context.Context, d *dataset.Dataset) error {
	// The entries are listed before the dataset is read, so that none of them is from a later bundle.
	listed := map[string]crdt.Version{}
	err := s.store.Each(spaceOf(d), func(e *crdt.Entry) error {
		listed[e.Digest()] = e.Version()
		return nil
	})
	if err != nil || len(listed) == 0 {
		return err
	}
	r, err := d.Read(ctx, dataset.At{})
	if err != nil {
		return err
	}
	defer r.Close()
	view, noOntology := r.Objects()
	in, err := load[installation](r.Record, installationKey)
	if err = cmp.Or(noOntology, err); err != nil || in == nil {
		return err
	}
	f := s.heldBundle(in.Bundle)
	sent, received, err := annotationVersions(f)
	if errors.Is(err, fs.ErrNotExist) { // A later bundle has just taken its place, and brings on another trim.
		return nil
	} else if err != nil {
		return err
	}
	differed := false
	err = s.store.Forget(spaceOf(d), func(e *crdt.Entry) bool {
		switch digest := e.Digest(); {
		case listed[digest] != e.Version():
			return false
		case e.Site == s.config.Name:
			return received[digest].Compare(e.Version()) >= 0 && !isOfVisible(r, view, e)
		case sent != nil && sent[digest] != e.Version():
			differed = true
			return true
		default:
			return !isOfVisible(r, view, e)
		}
	})
	if err != nil || !differed {
		return err
	}
	_, err = s.mergeAnnotations(d, f, crdt.Judge{Object: func(e *crdt.Entry) *crdt.Objection {
		if !isOfVisible(r, view, e) {
			return &crdt.Objection{Reason: "the enclave does not have its object"}
		}
		return nil
	}})
	return err
}

// annotationVersions returns those that a bundle carries and those that it has receipts for, by the entry's digest.
// Both are nil if there is no bundle, or if the core had no part in it.
func annotationVersions(f *bundle.Folder) (sent, received map[string]crdt.Version, _ error) {
	if f == nil || !f.Has(corePart) {
		return nil, nil, nil
	}
	sent, received = map[string]crdt.Version{}, map[string]crdt.Version{}
	return sent, received, cmp.Or(
		readLines(f, annotationsPart, func(e *crdt.Entry) error {
			sent[e.Digest()] = e.Version()
			return nil
		}),
		readLines(f, receiptsPart, func(r *receipt) error {
			received[r.Entry] = r.Version
			return nil
		}))
}
