package dataset

import (
	"time"

	"github.com/onticdb/ontic/rdf"
)

// What marks the commits of an enclave, which the core has yet to judge.
const (
	LocalAuthority = "local"
	LocalCommit    = "local_commit"
)

// Authority is [LocalAuthority] if the catalog is an enclave's, and otherwise empty.
func (c *Catalog) Authority() string { return c.config.authority() }

func (c Config) authority() string {
	if c.Local {
		return LocalAuthority
	}
	return ""
}

// CommitKind is [LocalCommit] if the dataset is an enclave's, and otherwise empty.
func (d *Dataset) CommitKind() string {
	if d.writer.config.Local {
		return LocalCommit
	}
	return ""
}

// Dir returns the data directory.
func (c *Catalog) Dir() string { return c.dir }

// Created tells the dataset from others that have had its name.
func (d *Dataset) Created() time.Time { return d.descriptor.Load().Created }

// Dataset returns the dataset that the reader is of.
func (r *Reader) Dataset() *Dataset { return r.dataset }

// Record is [Tx.Get] on the latest state that the reader knows.
func (r *Reader) Record(key string) ([]byte, error) { return r.view.Records.Get(controlKeys + key) }

// Installed returns the latest ontology version that the reader knows.
func (r *Reader) Installed() (version OntologyVersion, _ error) {
	found, err := getJSON(r.view.Records, installedKey, &version)
	if err == nil && !found {
		err = r.dataset.errNoOntology()
	}
	return version, err
}

// ObjectVersionAt returns an object's version as an earlier commit left it, or 0 if it has changed
// too often since to tell. It needs no history.
func (t *Tx) ObjectVersionAt(node rdf.Term, commit uint64) (uint64, error) {
	all, err := t.tx.records.Get(allObjectsKey)
	if err != nil {
		return 0, err
	}
	return versionAt(t.tx.records, all, node, commit)
}
