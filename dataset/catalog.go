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
	// Cluster is nil for a lone node.
	Cluster *Cluster
	// Local marks every commit as an enclave's own, which the core has not judged.
	Local bool
	// Bundled names the enclave's dataset that follows signed bundles, which no option may weaken.
	Bundled string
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
	dir      string
	node     *raftstore.Node
	shard    *raftstore.Shard
	writer   *writer
	contents atomic.Pointer[contents]
	names    nameLocks
	cluster  *cluster // nil on a lone node

	hosting    sync.Mutex // held to start or remove replicas; guards closed
	closed     bool
	publishing sync.Mutex // held to replace contents
}

// Open opens a data directory, creating it if needed. Only one process at a time can have a directory
// open. A lone node returns once all its datasets can be read and written. A member of a cluster
// returns at once, and [Catalog.Ready] tells when it has caught up.
func Open(dir string, cfg Config) (_ *Catalog, err error) {
	c := &Catalog{dir: dir, config: cfg.withDefaults()}
	c.contents.Store(&contents{lastShard: catalogShard})
	nodeConfig := raftstore.Config{Logger: c.config.Logger, ReserveBytes: cfg.ReserveBytes}
	if cfg.Cluster != nil {
		if c.cluster, err = newCluster(c, *cfg.Cluster); err != nil {
			return nil, err
		}
		nodeConfig.Network = c.cluster.network()
	}
	if c.node, err = raftstore.Open(dir, nodeConfig); err != nil {
		return nil, err
	}
	if err := c.start(dir); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Catalog) start(dir string) error {
	restoring, restoringErr := c.node.Note(restoringNote)
	member, err := c.node.Note(memberNote)
	switch {
	case err != nil || restoringErr != nil:
		return cmp.Or(err, restoringErr)
	case restoring != "":
		return fmt.Errorf("a restore into %s did not finish: empty the directory, and restore again", dir)
	case member != "" && (c.cluster == nil || c.cluster.name != member):
		return fmt.Errorf("%s belongs to member %s of a cluster: start it with its fleet file and --node %[2]s", dir, member)
	case c.cluster != nil:
		return c.cluster.start(member != "")
	}
	shard, err := c.node.Start(catalogShard)
	if err != nil {
		return err
	}
	c.startCatalog(shard)
	return c.resume(context.Background())
}

func (c *Catalog) startCatalog(shard *raftstore.Shard) {
	c.shard, c.writer = shard, startWriter(shard, c.config, func() Retention { return Retention{} })
}

// resume starts a lone node's datasets, and clears away what the last process was creating or dropping.
func (c *Catalog) resume(ctx context.Context) error {
	if err := c.shard.CatchUp(ctx); err != nil {
		return err
	}
	stored, err := c.node.Stored()
	if err != nil {
		return err
	}
	if err := c.change(ctx, forgetPending); err != nil {
		return err
	}
	now := c.contents.Load()
	if id := slices.Max(stored); id > now.lastShard {
		return fmt.Errorf("the catalog is older than the datasets: it does not know shard %d", id)
	}
	err = c.sweep()
	for _, d := range now.running {
		err = errors.Join(err, d.shard.CatchUp(ctx))
	}
	return err
}

// change commits a transaction on the catalog's records, and acts on it. It does so even on a
// nearly full disk, where an operator must still be able to drop a dataset or revoke a token.
func (c *Catalog) change(ctx context.Context, run func(*transaction) error) error {
	if m := c.cluster; m != nil && !m.hasJoined() {
		return m.unready()
	}
	if _, err := c.writer.submit(&job{ctx: ctx, run: run, trusted: true}); err != nil {
		return err
	}
	if err := c.decode(); err != nil || c.cluster != nil { // A member hosts in the background.
		return err
	}
	return c.host()
}

// Get returns the dataset with a name. In a cluster it must have a replica on this member.
func (c *Catalog) Get(name string) (*Dataset, error) {
	now := c.contents.Load()
	desc := now.named[name]
	if desc == nil {
		return nil, errNoDataset(name)
	}
	if d := now.running[desc.Shard]; d != nil {
		return d, nil
	}
	return nil, fault.New(fault.Unavailable, "dataset %q is not on this member: %w", name, ErrElsewhere)
}

// Options returns the settings of a dataset, whichever member holds it.
func (c *Catalog) Options(name string) (_ Options, exists bool) {
	if desc := c.contents.Load().named[name]; desc != nil {
		return desc.Options, true
	}
	return Options{}, false
}

// Names returns the names of all datasets in order, whichever members hold them.
func (c *Catalog) Names() []string { return slices.Sorted(maps.Keys(c.contents.Load().named)) }

// List returns the datasets that have a replica on this node, in order of name.
func (c *Catalog) List() []*Dataset {
	now := c.contents.Load()
	var hosted []*Dataset
	for _, desc := range now.sortedNames() {
		if d := now.running[desc.Shard]; d != nil {
			hosted = append(hosted, d)
		}
	}
	return hosted
}

// Ready returns nil if this node has caught up and each of its shards has a leader. The error names no
// dataset, so anybody may see it.
func (c *Catalog) Ready() error {
	if c.cluster != nil {
		if err := c.cluster.unready(); err != nil {
			return err
		}
	}
	if !c.shard.HasLeader() {
		return fault.New(fault.Unavailable, "the catalog has no leader")
	}
	now := c.contents.Load()
	for _, desc := range now.named {
		d, place := now.running[desc.Shard], now.placements[desc.Shard]
		if d != nil && (place == nil || place.Settled()) && !d.shard.HasLeader() {
			return fault.New(fault.Unavailable, "a dataset has no leader")
		}
	}
	return nil
}

// Close hands over this member's leads, refuses the writes that are waiting and releases the
// directory. Open readers stay valid.
func (c *Catalog) Close() error {
	if c.cluster != nil {
		c.cluster.close()
	}
	if c.writer != nil {
		c.writer.close()
	}
	c.hosting.Lock()
	defer c.hosting.Unlock()
	for _, d := range c.contents.Load().running {
		d.writer.close()
	}
	c.closed = true
	return c.node.Close()
}

func errNoDataset(name string) error {
	return fault.New(fault.NotFound, "there is no dataset named %q", name)
}

func errClosed() error {
	return fault.New(fault.Unavailable, "the dataset has been dropped or closed")
}
