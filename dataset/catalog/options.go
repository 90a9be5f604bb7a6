package catalog

import (
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/wire"
)

// checkOptions refuses options that a dataset may not have.
func (c *Catalog[D]) checkOptions(name string, options wire.DatasetOptions) error {
	switch {
	case name == c.config.Bundled && options != underBundle(options):
		return fault.New(fault.Forbidden, "dataset %q follows signed bundles, which reportOnly and anonymousRead would weaken", name)
	case options.History.Seconds < 0 || options.History.Bytes < 0:
		return fault.New(fault.InvalidArguments, "the history's seconds and bytes cannot be negative; to keep none, make its commits -1")
	default:
		return nil
	}
}

// checkReplacing refuses a request for the union that would have no effect.
func checkReplacing(o, present wire.DatasetOptions) error {
	if present.StrictDefaultGraph && o.StrictDefaultGraph && o.UnionDefaultGraph && !o.NoUnionDefaultGraph {
		return fault.New(fault.InvalidArguments, "the default graph cannot be both strict and the union: turn strictDefaultGraph off as well")
	}
	return nil
}

// replacing returns the options to store in place of a dataset's present ones.
func replacing(o, present wire.DatasetOptions) wire.DatasetOptions {
	o.UnionDefaultGraph = (o.UnionDefaultGraph || present.UnionDefaultGraph) && !o.NoUnionDefaultGraph && !o.StrictDefaultGraph
	o.NoUnionDefaultGraph = false
	return o
}

// CheckNotBundled refuses a change that only a signed bundle may make to a dataset.
func (c *Catalog[D]) CheckNotBundled(name string) error {
	if name != "" && name == c.config.Bundled {
		return fault.New(fault.Forbidden, "dataset %q follows signed bundles: change it at the core, then use 'ontic enclave install'", name)
	}
	return nil
}

// underBundle turns off the options that would admit what a bundle's shapes refuse, or show the core's
// data to callers without a token.
func underBundle(o wire.DatasetOptions) wire.DatasetOptions {
	o.ReportOnly, o.AnonymousRead = false, false
	return o
}

// DefaultOptions returns the options that a dataset has if it was created with the zero value.
func DefaultOptions() wire.DatasetOptions { return wire.DatasetOptions{UnionDefaultGraph: true} }
