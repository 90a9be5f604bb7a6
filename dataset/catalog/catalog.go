// Package catalog keeps the datasets of a data directory: their names and options, the access tokens,
// and the replicas that run on this node. It also backs them up.
//
// The catalog is a shard of its own, whose records every member holds. After each change a node
// decodes them into lookup tables, and starts or removes replicas to match.
package catalog

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/onticdb/ontic/cluster"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/raftstore/peer"
	"github.com/onticdb/ontic/raftstore/records"
	"github.com/onticdb/ontic/raftstore/writer"
	"github.com/onticdb/ontic/wire"
)

// Config holds the settings of a catalog whose users know each replica by a handle of type D.
type Config[D any] struct {
	Logger       *slog.Logger
	WriteTimeout time.Duration
	ReserveBytes uint64
	// Cluster is nil for a lone node. Prepare is [cluster.Catalog.Prepare].
	Cluster *cluster.Settings
	Prepare func(context.Context) error
	// Serve may add handlers for the calls of other members, before the first can come.
	Serve func(*peer.Endpoint)
	// Bundled names the enclave's dataset that follows signed bundles, which no option may weaken.
	Bundled string
	// NewHandle is called once for each replica that starts.
	NewHandle func(*Replica) D
}

// A Catalog is a data directory. It is safe for concurrent use.
type Catalog[D any] struct {
	Node    *raftstore.Node
	Cluster *cluster.Membership
	Tokens  *Tokens

	config Config[D]
	shard  *raftstore.Shard
	writer *writer.Writer
	tables atomic.Pointer[tables[D]]
	names  nameLocks

	hosting    sync.Mutex // held to start or remove replicas; guards closed
	closed     bool
	publishing sync.Mutex // held to replace tables
}

// tables are the catalog's records, decoded. They are replaced whole, so lookups take no lock.
type tables[D any] struct {
	cluster.State
	lastShard uint64
	tokens    *tokenTable
	mark      raftstore.RecordsMark
	running   map[uint64]hosted[D] // by shard
	replaced  chan struct{}        // closed when the next tables are published
}

// New returns a catalog that is yet to be opened.
func New[D any](config Config[D]) (c *Catalog[D], err error) {
	c = &Catalog[D]{config: config}
	c.tables.Store(&tables[D]{lastShard: cluster.CatalogShard, tokens: &tokenTable{}, replaced: make(chan struct{})})
	c.Tokens = &Tokens{change: c.change, withdraw: c.withdraw, table: func() *tokenTable { return c.tables.Load().tokens }}
	c.Cluster, err = cluster.New(member[D]{c}, config.Cluster, config.Logger)
	return c, err
}

// Open opens a data directory, creating it if needed. A lone node returns once all its datasets can
// be read and written, and a member of a cluster at once.
func (c *Catalog[D]) Open(dir string) (err error) {
	c.Node, err = raftstore.Open(dir, raftstore.Config{Logger: c.config.Logger, ReserveBytes: c.config.ReserveBytes, Network: c.Cluster.Network()})
	if err != nil {
		return err
	}
	if err := c.start(dir); err != nil {
		return errors.Join(err, c.Close())
	}
	return nil
}

func (c *Catalog[D]) start(dir string) error {
	if restoring, err := c.Node.Note(restoringNote); err != nil {
		return err
	} else if restoring != "" {
		return fmt.Errorf("a restore into %s did not finish: empty the directory, and restore again", dir)
	}
	if c.Cluster.Clustered() {
		c.config.Serve(c.Node.Endpoint())
	}
	if err := c.Cluster.Start(dir, c.Node); err != nil || c.Cluster.Clustered() {
		return err
	}
	return c.resume(context.Background())
}

// resume starts a lone node's datasets, and clears away what the last process was creating or dropping.
func (c *Catalog[D]) resume(ctx context.Context) error {
	if err := c.shard.CatchUp(ctx); err != nil {
		return err
	}
	stored, err := c.Node.Stored()
	if err != nil {
		return err
	}
	if err := c.change(ctx, forgetPending); err != nil {
		return err
	}
	now := c.tables.Load()
	if id := slices.Max(stored); id > now.lastShard {
		return fmt.Errorf("the catalog is older than the datasets: it does not know shard %d", id)
	}
	err = c.removeStopped()
	for _, shard := range now.Replicas {
		if caught := shard.CatchUp(ctx); shard.Failure() == nil { // The other datasets go on without a damaged one.
			err = errors.Join(err, caught)
		}
	}
	return err
}

// change commits a transaction on the catalog's records, and acts on it.
func (c *Catalog[D]) change(ctx context.Context, run func(*writer.Tx) error) error {
	if err := c.Cluster.CheckJoined(); err != nil {
		return err
	}
	if _, err := c.writer.Submit(ctx, &writer.Job{Run: run}); err != nil {
		return err
	}
	if err := c.decode(); err != nil || c.Cluster.Clustered() { // A member hosts in the background.
		return err
	}
	return c.host()
}

// withdraw is change for a transaction that takes a right or a dataset away.
func (c *Catalog[D]) withdraw(ctx context.Context, run func(*writer.Tx) error) error {
	err := c.change(ctx, run)
	if err == nil {
		c.Cluster.OutwaitLeases()
	}
	return err
}

// decode brings the lookup tables up to what this node has applied.
func (c *Catalog[D]) decode() error {
	c.publishing.Lock()
	defer c.publishing.Unlock()
	view, err := c.shard.View()
	if err != nil {
		return err
	}
	defer view.Release()
	old := c.tables.Load()
	if view.Position() == old.Position {
		return nil
	}
	next := *old
	next.Position, next.mark = view.Position(), view.RecordsMark()
	changed, known := view.RecordsChangedSince(old.mark)
	changedTokens := slices.DeleteFunc(slices.Clone(changed), func(key string) bool { return !isTokenKey(key) })
	if known {
		next.tokens, err = old.tokens.updated(view.Records, changedTokens)
	} else {
		next.tokens, err = readTokens(view.Records)
	}
	if err == nil && (!known || len(changedTokens) < len(changed)) {
		err = c.decodeDatasets(&next, view.Records)
	}
	if err != nil {
		return err
	}
	c.publishLocked(&next, old.running)
	return nil
}

// decodeDatasets reads all the records but the tokens into next.
func (c *Catalog[D]) decodeDatasets(next *tables[D], stored raftstore.Records) error {
	next.Datasets, next.Named = map[uint64]*cluster.Dataset{}, map[string]*cluster.Dataset{}
	datasets, err := records.Scan[*cluster.Dataset](stored, datasetKeys)
	if err != nil {
		return err
	}
	for _, dataset := range datasets {
		// These options may have been stored before the dataset followed bundles.
		if dataset.Name == c.config.Bundled {
			dataset.Options = underBundle(dataset.Options)
		}
		next.Datasets[dataset.Shard] = dataset
		if !dataset.Pending {
			next.Named[dataset.Name] = dataset
		}
	}
	if next.lastShard, err = lastShard(stored); err != nil {
		return err
	}
	next.Topology, err = cluster.ReadTopology(stored)
	return err
}

// Close hands over this member's leads, refuses the writes that are waiting and releases the directory.
func (c *Catalog[D]) Close() error {
	c.Cluster.Stop()
	if c.Cluster.CheckJoined() == nil {
		c.writer.Close() // The cluster's work may be waiting for it.
	}
	c.Cluster.Wait()
	if c.writer != nil { // The member may have joined meanwhile.
		c.writer.Close()
	}
	c.hosting.Lock()
	defer c.hosting.Unlock()
	for _, running := range c.tables.Load().running {
		running.Writer.Close()
	}
	c.closed = true
	return c.Node.Close()
}

// member is the catalog as a [cluster.Catalog].
type member[D any] struct{ *Catalog[D] }

func (m member[D]) Attach(shard *raftstore.Shard) {
	m.shard = shard
	m.writer = writer.Start(shard, writer.Config{
		Logger: m.config.Logger, Timeout: m.config.WriteTimeout, Catalog: true, Retention: func() wire.HistoryRetention { return wire.HistoryRetention{} },
	})
}

func (m member[D]) State() *cluster.State { return &m.tables.Load().State }

func (m member[D]) Decode() error { return m.decode() }

func (m member[D]) Change(ctx context.Context, run func(*writer.Tx) error) error {
	return m.change(ctx, run)
}

func (m member[D]) Host() error { return errors.Join(m.removeStopped(), m.host()) }

func (m member[D]) Creating(name string) bool { return m.names.isHeld(name) }

func (m member[D]) Abandon(dataset *cluster.Dataset) { m.abandon(dataset) }

func (m member[D]) Prepare(ctx context.Context) error { return m.config.Prepare(ctx) }

func (member[D]) Shards(stored raftstore.Records) (shards []uint64, _ error) {
	datasets, err := records.Scan[cluster.Dataset](stored, datasetKeys)
	for _, dataset := range datasets {
		shards = append(shards, dataset.Shard)
	}
	return shards, err
}
