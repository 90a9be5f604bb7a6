package dataset

import "github.com/onticdb/ontic/raftstore"

// Watch returns what tells of the dataset's next commit or change of leader, so that background work
// need not poll. It fails if the dataset has been dropped or closed.
func (d *Dataset) Watch() (raftstore.Watch, error) { return d.replica.Shard.Watch() }

// Changed returns a channel that is closed once [Catalog.List] may give another answer.
func (c *Catalog) Changed() <-chan struct{} { return c.inner.Changed() }
