package service

import (
	"context"
	"io"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/enclave"
	"github.com/onticdb/ontic/wire"
)

// A PartSink returns the writer for the next part of a bundle or a delta.
type PartSink = enclave.PartSink

// An Enclave is a dataset's administration at an enclave. The first bundle creates the dataset.
type Enclave DatasetAdmin

// Enclave needs [wire.ToManageDataset].
func (c *Caller) Enclave(name string) (Enclave, error) {
	admin, err := c.DatasetAdmin(name)
	return Enclave(admin), err
}

// Status returns the installed bundle, and the actions that are not settled.
func (e Enclave) Status(ctx context.Context) (wire.EnclaveStatus, error) {
	return e.caller.node.enclave.Status(ctx, e.name)
}

// Install verifies a bundle and installs it.
func (e Enclave) Install(ctx context.Context, archive io.Reader, signature []byte) (wire.InstalledBundle, error) {
	return e.caller.node.enclave.Install(ctx, e.caller.node.actions, e.name, e.caller.token.Actor, archive, signature)
}

// Export writes the parts of a delta.
func (e Enclave) Export(ctx context.Context, sink PartSink) error {
	return e.caller.node.enclave.Export(ctx, e.name, sink)
}

// DirectWrites returns a page of the copies of the writes that were not actions.
func (e Enclave) DirectWrites(ctx context.Context, after string) (wire.DirectWritePage, error) {
	return e.caller.node.enclave.DirectWrites(ctx, e.name, after)
}

// ForgetDirectWrites deletes the copies up to a commit, as far as a bundle has replaced their changes.
func (e Enclave) ForgetDirectWrites(ctx context.Context, through string) (wire.ForgottenWrites, error) {
	return e.caller.node.enclave.ForgetDirectWrites(ctx, e.name, e.caller.token.Actor, through)
}

// A Core is the core's side of a dataset that it shares with enclaves.
type Core struct {
	node    *Node
	dataset *dataset.Dataset
}

// Core needs [wire.ToManageDataset].
func (c *Caller) Core(name string) (Core, error) {
	d, err := c.open(wire.ToManageDataset, name)
	return Core{c.node, d}, err
}

// Brief writes the parts that the core contributes to an enclave's next bundle.
func (c Core) Brief(ctx context.Context, b wire.Briefing, sink PartSink) error {
	return c.node.enclave.Brief(ctx, c.dataset, c.node.actions, b, sink)
}

// Import verifies an enclave's delta and imports it.
func (c Core) Import(ctx context.Context, archive io.Reader, signature []byte, dryRun bool) (wire.ImportReport, error) {
	return c.node.enclave.Import(ctx, c.dataset, c.node.actions, enclave.Delta{Archive: archive, Signature: signature, DryRun: dryRun})
}

// Imports returns the fates of each enclave's latest actions.
func (c Core) Imports(ctx context.Context) ([]wire.Imports, error) {
	return c.node.enclave.Imports(ctx, c.dataset)
}

func (n nodeCollector) collectEnclaves(emit emitter) {
	age := func(since time.Time) float64 {
		if since.IsZero() {
			return 0
		}
		return time.Since(since).Seconds()
	}
	for _, b := range n.enclave.Backlogs(context.Background()) {
		labels := prometheus.Labels{"enclave": b.Enclave, "dataset": b.Dataset}
		emit(gauge, "enclave_unjudged_actions", "At an enclave, actions without a final fate. At the core, those that it cannot judge yet.", float64(b.Actions), labels)
		emit(gauge, "enclave_unjudged_age_seconds", "The age of the oldest of those actions.", age(b.Oldest), labels)
		if b.Bundle != nil {
			emit(gauge, "enclave_bundle_age_seconds", "The time since the installed bundle was made.", age(b.Bundle.Created), labels)
			emit(gauge, "enclave_bundle_verified", "Whether this member has a verified copy of the installed bundle.", number(b.Verified), labels)
			emit(gauge, "enclave_direct_writes", "Writes that were not actions, and that the next snapshot will replace.", float64(b.DirectWrites), labels)
		}
	}
}
