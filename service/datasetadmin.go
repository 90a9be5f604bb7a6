package service

import (
	"context"
	"errors"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/dataset/catalog"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/sources"
	"github.com/onticdb/ontic/wire"
)

// A DatasetAdmin manages a dataset, which need not exist yet.
type DatasetAdmin struct {
	caller *Caller
	name   string
}

// DatasetAdmin needs [wire.ToManageDataset].
func (c *Caller) DatasetAdmin(name string) (DatasetAdmin, error) {
	if err := c.Require(wire.ToManageDataset, name); err != nil {
		return DatasetAdmin{}, err
	}
	return DatasetAdmin{c, name}, nil
}

// A ConfigureMode says whether [DatasetAdmin.Configure] may create a dataset or change one.
type ConfigureMode int

// The modes.
const (
	CreateOrChange ConfigureMode = iota
	CreateOnly
	ChangeOnly
)

// Configure lets edit change the dataset's options, or the default options of a new dataset.
func (a DatasetAdmin) Configure(ctx context.Context, mode ConfigureMode, edit func(*wire.DatasetOptions) error) (created bool, _ error) {
	node := a.caller.node
	node.configuring.Lock()
	defer node.configuring.Unlock()
	d, missing := node.catalog.Get(a.name)
	if errors.Is(missing, ErrElsewhere) || missing != nil && mode == ChangeOnly {
		return false, missing
	}
	create, options := missing != nil || mode == CreateOnly, catalog.DefaultOptions()
	if !create {
		options = d.Options()
	}
	if err := edit(&options); err != nil {
		return false, err
	}
	if !create && options == d.Options() {
		return false, nil
	}
	options.NoUnionDefaultGraph = !options.UnionDefaultGraph
	if create {
		_, err := node.catalog.Create(ctx, a.name, options)
		return true, err
	}
	return false, node.catalog.SetOptions(ctx, a.name, options)
}

// Load adds documents in one commit, and creates the dataset if there is none.
func (a DatasetAdmin) Load(ctx context.Context, l Load) (wire.Result, error) {
	return a.caller.node.catalog.Load(ctx, a.name, a.caller.load(l))
}

// Drop deletes the dataset and its history.
func (a DatasetAdmin) Drop(ctx context.Context) error { return a.caller.node.catalog.Drop(ctx, a.name) }

// An Installer changes a dataset's ontology.
type Installer DatasetAdmin

// Installer needs [wire.ToManageDataset]. At an enclave nobody has one for the dataset that follows
// signed bundles.
func (c *Caller) Installer(name string) (Installer, error) {
	admin, err := c.DatasetAdmin(name)
	if err == nil {
		err = c.node.catalog.CheckNotBundled(name)
	}
	if err != nil {
		return Installer{}, err
	}
	return Installer(admin), nil
}

// Apply is a [dataset.Apply] in the caller's name.
type Apply struct {
	Write
	Package        *ontology.Package
	Migration      string
	AcceptExisting bool
	RemovePolicy   bool
	// Wait is that of [actions.Service.Install].
	Wait time.Duration
}

// Apply installs a package as the next version, and creates the dataset if there is none.
func (i Installer) Apply(ctx context.Context, a Apply) (wire.Applied, error) {
	if a.Package != nil {
		if err := sources.Check(a.Package); err != nil {
			return wire.Applied{}, err
		}
	}
	node := i.caller.node
	if d, err := node.catalog.Get(i.name); err == nil {
		return node.actions.Install(ctx, d, i.caller.apply(a), a.Wait)
	}
	return node.catalog.Apply(ctx, i.name, i.caller.apply(a))
}

// RollBack installs an earlier version again, as the next one.
func (i Installer) RollBack(ctx context.Context, number int, a Apply) (wire.Applied, error) {
	d, err := i.caller.node.catalog.Get(i.name)
	if err != nil {
		return wire.Applied{}, err
	}
	if a.Package, _, err = d.Ontology(ctx, number); err != nil {
		return wire.Applied{}, err
	}
	return i.caller.node.actions.Install(ctx, d, i.caller.apply(a), a.Wait)
}

func (c *Caller) apply(a Apply) dataset.Apply {
	return dataset.Apply{Write: c.write(a.Write), Package: a.Package, Migration: a.Migration, AcceptExisting: a.AcceptExisting, RemovePolicy: a.RemovePolicy}
}
