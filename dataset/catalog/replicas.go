package catalog

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync/atomic"
	"time"

	"github.com/onticdb/ontic/cluster"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/raftstore/writer"
	"github.com/onticdb/ontic/wire"
)

// A Replica is a dataset's shard that runs on this node.
type Replica struct {
	Shard  *raftstore.Shard
	Writer *writer.Writer
	record atomic.Pointer[cluster.Dataset]
}

// StartReplica starts the writer of a dataset's shard.
func StartReplica(shard *raftstore.Shard, record *cluster.Dataset, log *slog.Logger, writeTimeout time.Duration) *Replica {
	r := &Replica{Shard: shard}
	r.record.Store(record)
	r.Writer = writer.Start(shard, writer.Config{
		Logger: log, Timeout: writeTimeout, Retention: func() wire.HistoryRetention { return r.Record().Options.History },
	})
	return r
}

// Record returns the catalog's present record of the dataset, which must not be changed.
func (r *Replica) Record() *cluster.Dataset { return r.record.Load() }

type hosted[D any] struct {
	*Replica
	handle D
}

// Get returns the dataset with a name. In a cluster it must have a replica on this member.
func (c *Catalog[D]) Get(name string) (none D, _ error) {
	now := c.tables.Load()
	dataset := now.Named[name]
	if dataset == nil {
		return none, errNoDataset(name)
	}
	if running, ok := now.running[dataset.Shard]; ok {
		return running.handle, nil
	}
	return none, fault.New(fault.Unavailable, "dataset %q is not on this member: %w", name, cluster.ErrElsewhere)
}

// List returns the datasets that have a replica on this node, in order of name.
func (c *Catalog[D]) List() (list []D) {
	now := c.tables.Load()
	for _, dataset := range now.Shards() {
		if running, ok := now.running[dataset.Shard]; ok {
			list = append(list, running.handle)
		}
	}
	return list
}

func (c *Catalog[D]) publishLocked(next *tables[D], running map[uint64]hosted[D]) {
	next.running, next.Replicas = running, make(map[uint64]*raftstore.Shard, len(running))
	for id, replica := range running {
		next.Replicas[id] = replica.Shard
		if dataset := next.Datasets[id]; dataset != nil {
			if earlier := replica.record.Swap(dataset); earlier.Options.History != dataset.Options.History {
				replica.Writer.ExpireSoon()
			}
		}
	}
	next.replaced = make(chan struct{})
	close(c.tables.Swap(next).replaced)
}

// Changed returns a channel that is closed once a lookup may give another answer.
func (c *Catalog[D]) Changed() <-chan struct{} { return c.tables.Load().replaced }

// editRunning publishes a changed copy of the replicas that run here.
func (c *Catalog[D]) editRunning(edit func(map[uint64]hosted[D])) {
	c.publishing.Lock()
	defer c.publishing.Unlock()
	next, running := *c.tables.Load(), map[uint64]hosted[D]{}
	maps.Copy(running, next.running)
	edit(running)
	c.publishLocked(&next, running)
}

// host starts and removes replicas, so that this node runs those that the catalog gives it.
func (c *Catalog[D]) host() (err error) {
	c.hosting.Lock()
	defer c.hosting.Unlock()
	if c.closed {
		return writer.ErrClosed()
	}
	now := c.tables.Load()
	for id, replica := range now.running {
		if now.isRetired(id, replica.Shard.Replica()) {
			c.editRunning(func(running map[uint64]hosted[D]) { delete(running, id) })
			replica.Writer.Close()
			err = errors.Join(err, c.Node.Remove(id))
		}
	}
	for id, dataset := range now.Datasets {
		if c.tables.Load().Replicas[id] == nil {
			err = errors.Join(err, c.startLocked(&now.State, dataset))
		}
	}
	return err
}

// isRetired reports whether a replica has been dropped or moved away. A catalog that is replaying its
// log may not have heard of the replica yet, which is not the same.
func (t *tables[D]) isRetired(shard, replica uint64) bool {
	if t.Datasets[shard] == nil {
		return shard != cluster.CatalogShard && shard <= t.lastShard
	}
	return t.MovedAway(shard, replica)
}

func (c *Catalog[D]) startLocked(now *cluster.State, dataset *cluster.Dataset) error {
	shard, err := c.Cluster.StartReplica(now, dataset.Shard)
	if err != nil {
		return fmt.Errorf("dataset %q: %w", dataset.Name, err)
	}
	if shard != nil {
		replica := StartReplica(shard, dataset, c.config.Logger, c.config.WriteTimeout)
		c.editRunning(func(running map[uint64]hosted[D]) {
			running[dataset.Shard] = hosted[D]{replica, c.config.NewHandle(replica)}
		})
	}
	return nil
}

// removeStopped deletes the files of the replicas that were retired while they did not run.
func (c *Catalog[D]) removeStopped() error {
	c.hosting.Lock()
	defer c.hosting.Unlock()
	stored, err := c.Node.Stored()
	if err != nil {
		return err
	}
	now := c.tables.Load()
	for _, id := range stored {
		replica, err := c.Node.Replica(id)
		if err == nil && now.Replicas[id] == nil && now.isRetired(id, replica) {
			err = c.Node.Remove(id)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
