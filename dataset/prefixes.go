package dataset

import (
	"bytes"
	"slices"

	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/validation/report"
)

// Prefixes only make output shorter, so those past these limits are left out and refuse nothing.
const (
	maxPrefixes    = 1024
	maxPrefixBytes = 1024
)

type prefix struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

// A prefixTable is the prefixes of an ontology, then those of the loaded documents.
type prefixTable struct {
	schema   *schema
	record   []byte
	prefixes *rdf.Prefixes
}

func listPrefixes(prefixes *rdf.Prefixes) (list []prefix) {
	for name, namespace := range prefixes.All() {
		if len(list) < maxPrefixes && len(name)+len(namespace) <= maxPrefixBytes {
			list = append(list, prefix{name, namespace})
		}
	}
	return list
}

// keepPrefixes stores those of the transaction's prefixes whose names are free.
func keepPrefixes(tx *transaction) error {
	var kept []prefix
	if _, err := getJSON(tx.records, prefixesKey, &kept); err != nil {
		return err
	}
	before := len(kept)
	for _, p := range tx.prefixes {
		if len(kept) < maxPrefixes && !slices.ContainsFunc(kept, func(k prefix) bool { return k.Name == p.Name }) {
			kept = append(kept, p)
		}
	}
	if len(kept) == before {
		return nil
	}
	return tx.putJSON(prefixesKey, kept)
}

// extendPrefixes returns a table of the bindings in first, and those in more whose names are free.
func extendPrefixes(first *rdf.Prefixes, more []prefix) *rdf.Prefixes {
	var all, later rdf.Prefixes
	for _, p := range more {
		later.Set(p.Name, p.Namespace)
	}
	all.Merge(first)
	all.Merge(&later)
	return &all
}

// knownPrefixes returns the prefixes of an ontology, which may be nil, and of the loaded documents.
func (d *Dataset) knownPrefixes(records raftstore.Records, s *schema) (*rdf.Prefixes, error) {
	record, err := records.Get(prefixesKey)
	if err != nil {
		return nil, err
	}
	if table := d.prefixes.Load(); table != nil && table.schema == s && bytes.Equal(table.record, record) {
		return table.prefixes, nil
	}
	var loaded []prefix
	if record != nil {
		if err := decodeRecord(raftstore.Record{Key: prefixesKey, Value: record}, &loaded); err != nil {
			return nil, err
		}
	}
	var own *rdf.Prefixes
	if s != nil {
		own = s.prefixes
	}
	table := &prefixTable{s, record, extendPrefixes(own, loaded)}
	d.prefixes.Store(table)
	return table.prefixes, nil
}

// shorten gives a report about a transaction the prefixes that its writer knows.
func (d *Dataset) shorten(r *report.Report, tx *transaction, s *schema) (err error) {
	if r.Prefixes, err = d.knownPrefixes(tx.records, s); len(tx.prefixes) > 0 {
		r.Prefixes = extendPrefixes(r.Prefixes, tx.prefixes)
	}
	return err
}

// Prefixes returns the prefixes of the installed ontology and of the documents that were loaded, for
// writing RDF. The result must not be modified.
func (r *Reader) Prefixes() (*rdf.Prefixes, error) {
	s, err := r.dataset.installed(r.view.Records)
	if err != nil {
		return nil, err
	}
	return r.dataset.knownPrefixes(r.view.Records, s)
}
