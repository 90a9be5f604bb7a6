package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/onticdb/ontic/dataset/placement"
	"github.com/onticdb/ontic/raftstore"
)

// contents is the catalog's records, decoded. It is replaced whole, so lookups take no lock.
type contents struct {
	position    uint64
	lastShard   uint64
	descriptors map[uint64]*descriptor // by shard, pending ones included
	named       map[string]*descriptor
	tokens      map[secretHash]*Token
	topology

	// running is the datasets that have a replica on this node, by shard.
	running map[uint64]*Dataset
}

func readContents(view *raftstore.View) (*contents, error) {
	c := &contents{position: view.Position(), descriptors: map[uint64]*descriptor{}, named: map[string]*descriptor{}}
	descriptors, err := scanJSON[*descriptor](view.Records, descriptorKeys)
	if err != nil {
		return nil, err
	}
	for _, desc := range descriptors {
		if c.descriptors[desc.Shard] = desc; !desc.Pending {
			c.named[desc.Name] = desc
		}
	}
	if c.lastShard, err = lastShard(view.Records); err != nil {
		return nil, err
	}
	if c.tokens, err = readTokens(view.Records); err != nil {
		return nil, err
	}
	c.topology, err = readTopology(view.Records)
	return c, err
}

// sortedNames returns the descriptors of the datasets that have a name, in its order.
func (c *contents) sortedNames() []*descriptor {
	return slices.SortedFunc(maps.Values(c.named), func(a, b *descriptor) int { return cmp.Compare(a.Name, b.Name) })
}

// decode brings the lookup tables up to what this node has applied.
func (c *Catalog) decode() error {
	c.publishing.Lock()
	defer c.publishing.Unlock()
	view, err := c.shard.View()
	if err != nil {
		return err
	}
	defer view.Release()
	old := c.contents.Load()
	if view.Position() == old.position {
		return nil
	}
	next, err := readContents(view)
	if err == nil {
		c.config.holdToBundle(next.descriptors)
		c.publishLocked(next, old.running)
	}
	return err
}

func (c *Catalog) publishLocked(next *contents, running map[uint64]*Dataset) {
	for id, d := range running {
		if desc := next.descriptors[id]; desc != nil {
			d.descriptor.Store(desc)
		}
	}
	next.running = running
	c.contents.Store(next)
}

// setRunning records that a dataset runs here or, if d is nil, that it no longer does.
func (c *Catalog) setRunning(shard uint64, d *Dataset) {
	c.publishing.Lock()
	defer c.publishing.Unlock()
	next := *c.contents.Load()
	running := map[uint64]*Dataset{shard: d}
	maps.Copy(running, next.running)
	if d == nil {
		delete(running, shard)
	}
	c.publishLocked(&next, running)
}

// host starts and removes replicas, so that this node runs those that the catalog gives it.
func (c *Catalog) host() (err error) {
	c.hosting.Lock()
	defer c.hosting.Unlock()
	if c.closed {
		return errClosed()
	}
	now := c.contents.Load()
	for id, d := range now.running {
		if now.retired(id, d.shard.Replica()) {
			c.setRunning(id, nil)
			d.writer.close()
			err = errors.Join(err, c.node.Remove(id))
		}
	}
	for id, desc := range now.descriptors {
		if c.contents.Load().running[id] == nil {
			err = errors.Join(err, c.startLocked(desc, now.placements[id]))
		}
	}
	return err
}

// retired reports whether a replica has been dropped or moved away. A catalog that is replaying its
// log may not have heard of the replica yet, which is not the same.
func (c *contents) retired(shard, replica uint64) bool {
	if c.descriptors[shard] == nil {
		return shard != catalogShard && shard <= c.lastShard
	}
	place := c.placements[shard]
	return place != nil && replica <= place.Last && place.Numbered(replica) == nil
}

func (c *Catalog) startLocked(desc *descriptor, place *placement.Shard) (err error) {
	var shard *raftstore.Shard
	switch {
	case c.cluster == nil:
		shard, err = c.node.Start(desc.Shard)
	case place != nil:
		shard, err = c.cluster.startReplica(place)
	}
	if err != nil {
		return fmt.Errorf("dataset %q: %w", desc.Name, err)
	}
	if shard != nil {
		c.setRunning(desc.Shard, startDataset(shard, *desc, c.config))
	}
	return nil
}

// sweep deletes the files of the replicas that were retired while they did not run.
func (c *Catalog) sweep() error {
	c.hosting.Lock()
	defer c.hosting.Unlock()
	stored, err := c.node.Stored()
	if err != nil {
		return err
	}
	now := c.contents.Load()
	for _, id := range stored {
		replica, err := c.node.Replica(id)
		if err == nil && now.running[id] == nil && now.retired(id, replica) {
			err = c.node.Remove(id)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// pending reports whether a shard's first write is under way, on the member that is creating it.
func (c *contents) pending(shard uint64) bool {
	return c.descriptors[shard] != nil && c.descriptors[shard].Pending
}
