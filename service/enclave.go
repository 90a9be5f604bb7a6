package service

import (
	"context"
	"io"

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
	return e.caller.node.enclave.Install(ctx, e.name, e.caller.token.Actor, archive, signature)
}

// Export writes the parts of a delta.
func (e Enclave) Export(ctx context.Context, sink PartSink) error {
	return e.caller.node.enclave.Export(ctx, e.name, sink)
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
func (c Core) Import(ctx context.Context, archive io.Reader, signature []byte) (wire.ImportReport, error) {
	return c.node.enclave.Import(ctx, c.dataset, c.node.actions, archive, signature)
}

// Imports returns the fates of each enclave's latest actions.
func (c Core) Imports(ctx context.Context) ([]wire.Imports, error) {
	return c.node.enclave.Imports(ctx, c.dataset, c.node.actions)
}
