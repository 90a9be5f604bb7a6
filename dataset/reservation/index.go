package reservation

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"slices"

	"github.com/onticdb/ontic/dataset/schema"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/rdf"
)

// The families of index records. Each record holds the name of a holder. A key has digests of terms,
// and that of a triple ends with the holder, since several promises can infer one triple.
const (
	byObject    = indexKeys + "o" // a reserved object
	bySubject   = indexKeys + "s" // subject, predicate, object
	byPredicate = indexKeys + "p" // predicate, object, subject
)

// indexKey returns the key of some terms, as far as the first that is zero.
func indexKey(family string, terms ...rdf.Term) string {
	const digestBytes = 12
	key := append(make([]byte, 0, 64), family...)
	for _, term := range terms {
		if term.IsZero() {
			break
		}
		digest := sha256.Sum256([]byte(term.Key()))
		key = append(key, digest[:digestBytes]...)
	}
	return string(key)
}

func (r *promise) indexKeys() (keys []string) {
	for node := range r.objects {
		keys = append(keys, indexKey(byObject, node))
	}
	for _, q := range r.indexed {
		keys = append(keys, indexKey(bySubject, q.S, q.P, q.O)+r.Holder, indexKey(byPredicate, q.P, q.O, q.S)+r.Holder)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// put stores a promise with its index records.
func (t *Table) put(r *promise) error {
	holder, known := []byte(r.Holder), len(t.Predicates)
	for _, key := range r.indexKeys() {
		t.tx.Put(key, holder)
	}
	for _, q := range r.indexed {
		if !slices.Contains(t.Predicates, q.P.Value()) {
			t.Predicates = append(t.Predicates, q.P.Value())
		}
	}
	if !t.exists || len(t.Predicates) > known {
		if err := t.tx.PutJSON(summaryKey, t.summary); err != nil {
			return err
		}
	}
	return t.tx.PutJSON(promiseKeys+r.Holder, r)
}

func (t *Table) remove(r *promise) {
	for _, key := range r.indexKeys() {
		t.tx.Delete(key)
	}
	t.tx.Delete(promiseKeys + r.Holder)
}

// updateEntailed indexes what some promises would infer on the state that the transaction leaves. It
// returns the quads of those for which that has changed.
func (t *Table) updateEntailed(some Set, s *schema.Schema) (quads []rdf.Quad, _ error) {
	if s == nil || !s.Infers() {
		return nil, nil
	}
	for _, r := range some {
		txn, err := r.entail(t.tx.Context, s, t.tx.Data.Snapshot())
		if known, ok := errors.AsType[*fault.Error](err); ok && !known.Code.Inconclusive() {
			continue // The rules fail on this promise, which must not keep another from being committed.
		} else if err != nil {
			return nil, err
		}
		next := *r
		if next.Entailed = txn.AppendPatch(nil); bytes.Equal(next.Entailed, r.Entailed) {
			continue
		}
		if err := next.readPatches(); err != nil {
			return nil, err
		}
		t.remove(r)
		if err := t.put(&next); err != nil {
			return nil, err
		}
		quads = append(quads, next.indexed...)
	}
	return quads, nil
}

// A search collects reservations from the index.
type search struct {
	*Table
	// except is a holder that is passed over.
	except string
	// everything is set once the index cannot narrow the search.
	everything bool
	found      Set
	seen       map[string]bool // holders, and the prefixes that have been scanned
}

func (t *Table) newSearch(except string) *search {
	return &search{Table: t, except: except, everything: len(t.Unindexed) > 0, seen: map[string]bool{}}
}

func (s *search) result() (Set, error) {
	if s.everything {
		return s.allBut(s.except)
	}
	return s.found, nil
}

func (s *search) add(holder []byte) error {
	if holder == nil || string(holder) == s.except || s.seen[string(holder)] {
		return nil
	}
	s.seen[string(holder)] = true
	r, err := s.get(string(holder))
	if r != nil {
		s.found = append(s.found, r)
	}
	return err
}

// addHolderOf adds the reservation that has a node among its objects.
func (s *search) addHolderOf(node rdf.Term) error {
	holder, err := s.tx.Records.Get(indexKey(byObject, node))
	if err != nil {
		return err
	}
	return s.add(holder)
}

// addMatching adds at least the reservations that change a triple which matches a pattern.
func (s *search) addMatching(subject, predicate, object rdf.Term) error {
	switch {
	case !subject.IsZero():
		return s.scan(indexKey(bySubject, subject, predicate, object))
	case !predicate.IsZero():
		return s.scan(indexKey(byPredicate, predicate, object))
	}
	for _, iri := range s.Predicates {
		if err := s.scan(indexKey(byPredicate, rdf.IRI(iri), object)); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) scan(prefix string) error {
	if s.seen[prefix] {
		return nil
	}
	s.seen[prefix] = true
	return s.tx.Records.Scan(prefix, func(record raftstore.Record) error { return s.add(record.Value) })
}
