// Package dataset is the one way to read and write Ontic's data, for the server and for programs
// that embed it.
//
// [Open] gives the [Catalog] of a data directory, which holds datasets and access tokens. Every
// write to a [Dataset] takes the same path: it is evaluated in turn, validated against the installed
// ontology, and committed through Raft before it is acknowledged. Every read goes through a
// [Reader], which sees one commit.
//
// The package does not check rights: whoever holds a Catalog may do everything.
package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/raftstore"
)

const (
	catalogShard        = 1
	defaultWriteTimeout = time.Minute
)

// Error is the type of every failure that a caller can act on. Its Code never changes meaning.
type Error = fault.Error

// Config holds the settings of a data directory. The zero value gives the defaults.
type Config struct {
	// Logger receives panics and failures of background work. Nil discards them.
	Logger *slog.Logger
	// WriteTimeout is how long one transaction may keep a dataset's other writes waiting: by default
	// a minute. A load or an ontology gets ten times as long.
	WriteTimeout time.Duration
	// ReserveBytes is the free disk space below which writes are refused: by default 256 MiB.
	ReserveBytes uint64
	// Embedder, unless nil, serves searches by meaning. No commit calls it.
	Embedder objects.Embedder
}

func (c Config) withDefaults() Config {
	c.Logger = cmp.Or(c.Logger, slog.New(slog.DiscardHandler))
	c.WriteTimeout = cmp.Or(c.WriteTimeout, defaultWriteTimeout)
	return c
}

// A Catalog is an open data directory. It is safe for concurrent use.
type Catalog struct {
	config   Config
	node     *raftstore.Node
	shard    *raftstore.Shard
	writer   *writer
	contents atomic.Pointer[contents]
	names    nameLocks

	mu      sync.Mutex
	running map[uint64]*Dataset // by shard, pending ones included; nil once closed
}

// contents is the catalog's records, decoded. It is replaced whole, so lookups take no lock.
type contents struct {
	datasets map[string]*Dataset
	tokens   map[secretHash]*Token
}

// Open opens a data directory, creating it if needed, and returns once all its datasets can be read
// and written. Only one process at a time can have a directory open.
func Open(dir string, cfg Config) (*Catalog, error) {
	cfg = cfg.withDefaults()
	node, err := raftstore.Open(dir, raftstore.Config{Logger: cfg.Logger, ReserveBytes: cfg.ReserveBytes})
	if err != nil {
		return nil, err
	}
	shard, err := node.Start(catalogShard)
	if err != nil {
		return nil, errors.Join(err, node.Close())
	}
	c := &Catalog{config: cfg, node: node, shard: shard, running: map[uint64]*Dataset{}}
	c.writer = startWriter(shard, cfg, func() Retention { return Retention{} })
	if err := c.resume(context.Background()); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// resume starts the datasets, and clears away what the last process was creating or dropping.
func (c *Catalog) resume(ctx context.Context) error {
	if err := c.shard.CatchUp(ctx); err != nil {
		return err
	}
	stored, err := c.node.Stored()
	if err != nil {
		return err
	}
	var last uint64
	err = c.change(ctx, func(tx *transaction) (err error) {
		if last, err = lastShard(tx.records); err != nil {
			return err
		}
		return forgetPending(tx)
	})
	if err != nil {
		return err
	}
	for _, id := range stored {
		switch {
		case id > last:
			return fmt.Errorf("the catalog is older than the datasets: it does not know shard %d", id)
		case id != catalogShard && c.running[id] == nil:
			err = errors.Join(err, c.node.Remove(id))
		}
	}
	for _, d := range c.running {
		err = errors.Join(err, d.shard.CatchUp(ctx))
	}
	return err
}

// change commits a transaction on the catalog's records, and acts on it. It does so even on a
// nearly full disk, where an operator must still be able to drop a dataset or revoke a token.
func (c *Catalog) change(ctx context.Context, run func(*transaction) error) error {
	if _, err := c.writer.submit(&job{ctx: ctx, run: run, trusted: true}); err != nil {
		return err
	}
	return c.refresh()
}

// refresh brings the running datasets and the lookup tables into line with the records.
func (c *Catalog) refresh() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.running == nil {
		return errClosed()
	}
	view, err := c.shard.View()
	if err != nil {
		return err
	}
	defer view.Release()
	tokens, err := readTokens(view.Records)
	if err != nil {
		return err
	}
	descriptors, err := scanJSON[descriptor](view.Records, descriptorKeys)
	if err != nil {
		return err
	}
	next, dropped := &contents{datasets: map[string]*Dataset{}, tokens: tokens}, maps.Clone(c.running)
	for _, desc := range descriptors {
		delete(dropped, desc.Shard)
		d, startErr := c.runLocked(desc)
		if startErr == nil && !desc.Pending {
			next.datasets[desc.Name] = d
		}
		err = errors.Join(err, startErr)
	}
	c.contents.Store(next)
	for id, d := range dropped {
		delete(c.running, id)
		d.writer.close()
		err = errors.Join(err, c.node.Remove(id))
	}
	return err
}

func (c *Catalog) runLocked(desc descriptor) (*Dataset, error) {
	if d := c.running[desc.Shard]; d != nil {
		d.descriptor.Store(&desc)
		return d, nil
	}
	shard, err := c.node.Start(desc.Shard)
	if err != nil {
		return nil, fmt.Errorf("dataset %q: %w", desc.Name, err)
	}
	c.running[desc.Shard] = startDataset(shard, desc, c.config)
	return c.running[desc.Shard], nil
}

// Get returns the dataset with a name.
func (c *Catalog) Get(name string) (*Dataset, error) {
	if d := c.contents.Load().datasets[name]; d != nil {
		return d, nil
	}
	return nil, errNoDataset(name)
}

// List returns the datasets in order of name.
func (c *Catalog) List() []*Dataset {
	return slices.SortedFunc(maps.Values(c.contents.Load().datasets), func(a, b *Dataset) int {
		return cmp.Compare(a.Name(), b.Name())
	})
}

// Ready returns nil if the catalog and every dataset have a leader.
func (c *Catalog) Ready() error {
	if !c.shard.HasLeader() {
		return fault.New(fault.Unavailable, "the catalog has no leader")
	}
	for name, d := range c.contents.Load().datasets {
		if !d.shard.HasLeader() {
			return fault.New(fault.Unavailable, "dataset %q has no leader", name)
		}
	}
	return nil
}

// Close refuses the writes that are waiting and releases the directory. Open readers stay valid.
func (c *Catalog) Close() error {
	c.writer.close()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, d := range c.running {
		d.writer.close()
	}
	c.running = nil
	return c.node.Close()
}

func errNoDataset(name string) error {
	return fault.New(fault.NotFound, "there is no dataset named %q", name)
}

func errClosed() error {
	return fault.New(fault.Unavailable, "the dataset has been dropped or closed")
}
