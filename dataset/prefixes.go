package dataset

import (
	"bytes"
	"slices"

	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/rdf"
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

func addPrefixes(tx *transaction, offered []prefix) error {
	var kept []prefix
	if _, err := getJSON(tx.records, prefixesKey, &kept); err != nil {
		return err
	}
	before := len(kept)
	for _, p := range offered {
		if len(kept) < maxPrefixes && !slices.ContainsFunc(kept, func(k prefix) bool { return k.Name == p.Name }) {
			kept = append(kept, p)
		}
	}
	if len(kept) == before {
		return nil
	}
	return tx.putJSON(prefixesKey, kept)
}

// Prefixes returns the prefixes of the installed ontology and of the documents that were loaded, for
// writing RDF. The result must not be modified.
func (r *Reader) Prefixes() (*rdf.Prefixes, error) {
	s, err := r.dataset.installed(r.view.Records)
	if err != nil {
		return nil, err
	}
	record, err := r.view.Records.Get(prefixesKey)
	if err != nil {
		return nil, err
	}
	if table := r.dataset.prefixes.Load(); table != nil && table.schema == s && bytes.Equal(table.record, record) {
		return table.prefixes, nil
	}
	var list []prefix
	if record != nil {
		if err := decodeRecord(raftstore.Record{Key: prefixesKey, Value: record}, &list); err != nil {
			return nil, err
		}
	}
	var loaded, all rdf.Prefixes
	for _, p := range list {
		loaded.Set(p.Name, p.Namespace)
	}
	if s != nil {
		all.Merge(s.prefixes)
	}
	all.Merge(&loaded)
	r.dataset.prefixes.Store(&prefixTable{s, record, &all})
	return &all, nil
}
