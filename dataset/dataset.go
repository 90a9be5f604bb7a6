package dataset

import (
	"context"
	"time"

	"github.com/onticdb/ontic/dataset/catalog"
	"github.com/onticdb/ontic/dataset/commit"
	"github.com/onticdb/ontic/dataset/history"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/raftstore/writer"
)

// A Dataset is a set of graphs with one history and one ontology. It is safe for concurrent use.
//
// It has the methods of [Access], for an actor whom no policy restricts.
type Dataset struct {
	Access
	catalog  *Catalog
	replica  *catalog.Replica
	pipeline *commit.Pipeline
}

func (c *Catalog) newDataset(replica *catalog.Replica) *Dataset {
	d, record := &Dataset{catalog: c, replica: replica}, replica.Record()
	d.Access = Access{dataset: d}
	d.pipeline = &commit.Pipeline{
		Shard: replica.Shard, Writer: replica.Writer, Options: d.Options, Spill: c.spill.Load,
		Timeline: history.Timeline{Dataset: record.Name, Created: record.Created, Local: c.config.Local},
	}
	if record.Name == c.config.Bundled {
		d.pipeline.Journal = d.journalDirectWrite
	}
	return d
}

// Name returns the dataset's name.
func (d *Dataset) Name() string { return d.pipeline.Timeline.Dataset }

// Created tells the dataset from others that have had its name.
func (d *Dataset) Created() time.Time { return d.pipeline.Timeline.Created }

// Options returns the dataset's present settings.
func (d *Dataset) Options() Options { return d.replica.Record().Options }

// Leads reports whether this node believes that it leads the dataset. Only a commit proves it.
func (d *Dataset) Leads() bool { return d.replica.Shard.Leads() }

// WriterStats returns the figures of the dataset's writer on this node.
func (d *Dataset) WriterStats() writer.Stats { return d.replica.Writer.Stats() }

// Purge takes what the dataset no longer has, even in its history, out of this node's files.
func (d *Dataset) Purge(ctx context.Context) error { return d.replica.Shard.Purge(ctx) }

// CommitKind is [history.LocalCommit] if the dataset is an enclave's, and otherwise empty.
func (d *Dataset) CommitKind() string {
	if d.pipeline.Timeline.Local {
		return history.LocalCommit
	}
	return ""
}

// As returns an actor's access to the dataset.
func (d *Dataset) As(actor *policy.Actor) Access { return Access{dataset: d, actor: actor} }

func (d *Dataset) errNoOntology() error {
	return fault.New(fault.NotFound, "dataset %q has no ontology: install one with \"ontic apply\"", d.Name())
}
