package catalog

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/onticdb/ontic/cluster"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/raftstore/records"
	"github.com/onticdb/ontic/raftstore/writer"
	"github.com/onticdb/ontic/wire"
)

var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// The keys of the datasets' records.
const (
	lastShardKey = "last-shard"
	datasetKeys  = "dataset/" // by shard
)

func datasetKey(shard uint64) string { return datasetKeys + strconv.FormatUint(shard, 10) }

func forget(tx *writer.Tx, shard uint64) {
	tx.Delete(datasetKey(shard))
	cluster.Unplace(tx, shard)
}

func lastShard(stored raftstore.Records) (uint64, error) {
	last := uint64(cluster.CatalogShard)
	_, err := records.Get(stored, lastShardKey, &last)
	return last, err
}

func findDataset(tx *writer.Tx, name string) (cluster.Dataset, error) {
	datasets, err := records.Scan[cluster.Dataset](tx.Records, datasetKeys)
	if err != nil {
		return cluster.Dataset{}, err
	}
	for _, dataset := range datasets {
		if dataset.Name == name && !dataset.Pending {
			return dataset, nil
		}
	}
	return cluster.Dataset{}, errNoDataset(name)
}

func forgetPending(tx *writer.Tx) error {
	datasets, err := records.Scan[cluster.Dataset](tx.Records, datasetKeys)
	for _, dataset := range datasets {
		if dataset.Pending {
			forget(tx, dataset.Shard)
		}
	}
	return err
}

// Options returns the settings of a dataset, whichever member holds it.
func (c *Catalog[D]) Options(name string) (_ wire.DatasetOptions, exists bool) {
	if dataset := c.tables.Load().Named[name]; dataset != nil {
		return dataset.Options, true
	}
	return wire.DatasetOptions{}, false
}

// Names returns the names of all datasets in order, whichever members hold them.
func (c *Catalog[D]) Names() []string { return slices.Sorted(maps.Keys(c.tables.Load().Named)) }

// Create makes an empty dataset.
func (c *Catalog[D]) Create(ctx context.Context, name string, options wire.DatasetOptions) (made D, err error) {
	if err := c.checkOptions(name, options); err != nil {
		return made, err
	}
	existed, err := c.CreateWith(ctx, name, options, func(d D) (bool, error) {
		made = d
		return true, nil
	})
	if _, named := c.Options(name); existed || named && err != nil {
		err = fault.New(fault.AlreadyExists, "there is already a dataset named %q", name)
	}
	if err != nil {
		return *new(D), err
	}
	return made, nil
}

// CreateWith runs fill on a hidden new dataset, which takes its name only if fill succeeds and asks to
// keep it. If a dataset has the name already, it does nothing.
func (c *Catalog[D]) CreateWith(ctx context.Context, name string, options wire.DatasetOptions, fill func(D) (keep bool, err error)) (existed bool, _ error) {
	if !namePattern.MatchString(name) {
		return false, fault.New(fault.InvalidArguments,
			"%q is not a dataset name: use up to 64 letters, digits, '.', '-' and '_', starting with a letter or digit", name)
	}
	unlock, err := c.names.lock(ctx, name)
	if err != nil {
		return false, err
	}
	defer unlock()
	if _, named := c.Options(name); !named {
		if err := c.Cluster.Refresh(ctx); err != nil {
			return false, err
		}
	}
	if _, named := c.Options(name); named {
		return true, nil
	}
	dataset := cluster.Dataset{Name: name, Created: writer.Now(), Options: replacing(options, DefaultOptions()), Pending: true, Creator: c.Node.ID()}
	named := false
	defer func() {
		if !named && dataset.Shard != 0 {
			c.abandon(&dataset)
		}
	}()
	d, err := c.reserve(ctx, &dataset)
	if err != nil {
		return false, err
	}
	if keep, err := fill(d); err != nil || !keep {
		return false, err
	}
	err = c.change(context.WithoutCancel(ctx), func(tx *writer.Tx) error {
		if _, err := findDataset(tx, name); !fault.Is(err, fault.NotFound) {
			return cmp.Or(err, error(fault.New(fault.Unavailable, "another member has created dataset %q meanwhile: %w", name, cluster.ErrElsewhere)))
		}
		if stored, err := tx.Records.Get(datasetKey(dataset.Shard)); stored == nil {
			return cmp.Or(err, writer.ErrClosed())
		}
		dataset.Pending, dataset.Creator = false, ""
		return tx.PutJSON(datasetKey(dataset.Shard), dataset)
	})
	named = err == nil
	return false, err
}

// reserve gives a pending dataset its shard, and starts it.
func (c *Catalog[D]) reserve(ctx context.Context, dataset *cluster.Dataset) (none D, _ error) {
	if err := c.shard.CheckSpace(0); err != nil {
		return none, err
	}
	var shard uint64
	err := c.change(ctx, func(tx *writer.Tx) error {
		last, err := lastShard(tx.Records)
		reserved := *dataset
		shard, reserved.Shard = last+1, last+1
		if err == nil {
			err = c.Cluster.Place(tx, shard)
		}
		if err != nil {
			return err
		}
		return errors.Join(tx.PutJSON(lastShardKey, shard), tx.PutJSON(datasetKey(shard), reserved))
	})
	if stored := c.tables.Load().Datasets[shard]; stored != nil && stored.Creator == dataset.Creator && stored.Name == dataset.Name {
		dataset.Shard = shard
	}
	if err != nil {
		return none, nothingMade(err)
	}
	err = c.host()
	replica, running := c.tables.Load().running[shard]
	if !running {
		return none, cmp.Or(err, writer.ErrClosed())
	}
	return replica.handle, fault.Interrupted(replica.Shard.Campaign(ctx))
}

// nothingMade turns a reservation's unknown outcome into a known one: it is cleared away in any case.
func nothingMade(err error) error {
	if fault.Is(err, fault.Timeout) && !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
		return fault.New(fault.Unavailable, "the dataset was not created: no quorum answered")
	}
	return err
}

// abandon drops a dataset that is still pending. If it cannot, the next start or the cluster will.
func (c *Catalog[D]) abandon(dataset *cluster.Dataset) {
	err := c.change(context.Background(), func(tx *writer.Tx) error {
		var stored cluster.Dataset
		_, err := records.Get(tx.Records, datasetKey(dataset.Shard), &stored)
		if stored.Pending {
			forget(tx, dataset.Shard)
		}
		return err
	})
	if err != nil {
		c.config.Logger.Warn("an unfinished dataset was not removed", "dataset", dataset.Name, "error", err)
	}
}

// Drop deletes a dataset with its history. Open readers stay valid.
func (c *Catalog[D]) Drop(ctx context.Context, name string) error {
	if err := c.CheckNotBundled(name); err != nil {
		return err
	}
	return c.withdraw(ctx, func(tx *writer.Tx) error {
		dataset, err := findDataset(tx, name)
		forget(tx, dataset.Shard)
		return err
	})
}

// SetOptions replaces the options of a dataset. Options that say nothing of the union keep its choice.
func (c *Catalog[D]) SetOptions(ctx context.Context, name string, options wire.DatasetOptions) error {
	if err := c.checkOptions(name, options); err != nil {
		return err
	}
	return c.withdraw(ctx, func(tx *writer.Tx) error {
		dataset, err := findDataset(tx, name)
		if err != nil {
			return err
		}
		if err := checkReplacing(options, dataset.Options); err != nil {
			return err
		}
		dataset.Options = replacing(options, dataset.Options)
		return tx.PutJSON(datasetKey(dataset.Shard), dataset)
	})
}

func errNoDataset(name string) error {
	return fault.New(fault.NotFound, "there is no dataset named %q", name)
}

// nameLocks makes those who would create the same dataset take turns, so that the second finds the
// first one's dataset rather than losing its work at the end.
type nameLocks struct {
	held sync.Map // name to a channel that is closed on release
}

func (l *nameLocks) lock(ctx context.Context, name string) (unlock func(), err error) {
	released := make(chan struct{})
	for {
		other, taken := l.held.LoadOrStore(name, released)
		if !taken {
			return func() {
				l.held.Delete(name)
				close(released)
			}, nil
		}
		schedule.Pause(ctx)
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, fault.Interrupted(ctx.Err())
		}
	}
}

func (l *nameLocks) isHeld(name string) bool {
	_, held := l.held.Load(name)
	return held
}
