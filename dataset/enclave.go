package dataset

import (
	"time"

	"github.com/onticdb/ontic/internal/fault"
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

// Bundled is the name of the dataset that follows signed bundles, or empty.
func (c *Catalog) Bundled() string { return c.config.Bundled }

// CheckNotBundled refuses a change that only a signed bundle may make to a dataset.
func (c *Catalog) CheckNotBundled(name string) error {
	if name != "" && name == c.config.Bundled {
		return fault.New(fault.Forbidden, "dataset %q follows signed bundles: change it at the core, then use 'ontic enclave install'", name)
	}
	return nil
}

// optionsUnderBundle turns off the options that would admit what a bundle's shapes refuse, or show the core's
// data to callers without a token.
func optionsUnderBundle(o Options) Options {
	o.ReportOnly, o.AnonymousRead = false, false
	return o
}

// checkOptions refuses options that a dataset may not have.
func (c Config) checkOptions(name string, options Options) error {
	if name == c.Bundled && options != optionsUnderBundle(options) {
		return fault.New(fault.Forbidden, "dataset %q follows signed bundles, which reportOnly and anonymousRead would weaken", name)
	}
	return checkRetention(options.History)
}

// holdToBundle overrules the options that were stored before the dataset followed bundles, or by a
// release that allowed them.
func (c Config) holdToBundle(descriptors map[uint64]*descriptor) {
	for _, desc := range descriptors {
		if desc.Name == c.Bundled {
			desc.Options = optionsUnderBundle(desc.Options)
		}
	}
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
