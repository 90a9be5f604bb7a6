// Package prefixes keeps the prefixes of the documents that were loaded into a dataset, with which its
// RDF and its reports are written.
package prefixes

import (
	"bytes"
	"slices"
	"sync/atomic"

	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/raftstore/records"
	"github.com/onticdb/ontic/raftstore/writer"
	"github.com/onticdb/ontic/rdf"
)

const recordKey = "prefixes"

// Prefixes only make output shorter, so those past these limits are left out and refuse nothing.
const (
	maxPrefixes    = 1024
	maxPrefixBytes = 1024
)

type prefix struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

// A List is some prefixes, in the form in which they are stored.
type List []prefix

// ListOf copies a table, which may be nil.
func ListOf(table *rdf.Prefixes) (list List) {
	for name, namespace := range table.All() {
		if len(list) < maxPrefixes && len(name)+len(namespace) <= maxPrefixBytes {
			list = append(list, prefix{name, namespace})
		}
	}
	return list
}

// Keep stores those of the prefixes whose names are free.
func (l List) Keep(tx *writer.Tx) error {
	if len(l) == 0 {
		return nil
	}
	var kept List
	if _, err := records.Get(tx.Records, recordKey, &kept); err != nil {
		return err
	}
	before := len(kept)
	for _, p := range l {
		if len(kept) < maxPrefixes && !slices.ContainsFunc(kept, func(k prefix) bool { return k.Name == p.Name }) {
			kept = append(kept, p)
		}
	}
	if len(kept) == before {
		return nil
	}
	return tx.PutJSON(recordKey, kept)
}

// After returns a table of the bindings in first, and of those in the list whose names are free.
func (l List) After(first *rdf.Prefixes) *rdf.Prefixes {
	var all, later rdf.Prefixes
	for _, p := range l {
		later.Set(p.Name, p.Namespace)
	}
	all.Merge(first)
	all.Merge(&later)
	return &all
}

// A Cache keeps the last table that it made, with what it was made of. It is safe for concurrent use.
type Cache struct{ last atomic.Pointer[table] }

type table struct {
	ofOntology, all *rdf.Prefixes
	record          []byte
}

// Known returns the prefixes of an ontology, which may be nil, and then those of the loaded documents.
// The result must not be modified.
func (c *Cache) Known(stored raftstore.Records, ofOntology *rdf.Prefixes) (*rdf.Prefixes, error) {
	record, err := stored.Get(recordKey)
	if err != nil {
		return nil, err
	}
	if last := c.last.Load(); last != nil && last.ofOntology == ofOntology && bytes.Equal(last.record, record) {
		return last.all, nil
	}
	var loaded List
	if _, err := records.Get(stored, recordKey, &loaded); err != nil {
		return nil, err
	}
	all := loaded.After(ofOntology)
	c.last.Store(&table{ofOntology, all, record})
	return all, nil
}
