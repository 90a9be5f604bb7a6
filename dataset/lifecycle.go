package dataset

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strconv"
	"sync"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/raftstore"
)

var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// A descriptor is the catalog's record of a dataset. A shard's number is never used again.
type descriptor struct {
	Shard   uint64    `json:"shard"`
	Name    string    `json:"name"`
	Created time.Time `json:"created"`
	Options Options   `json:"options"`
	// Pending hides a dataset while its first write is under way, so that a refusal leaves nothing.
	Pending bool `json:"pending,omitempty"`
	// Creator is the node that a pending dataset is being made on.
	Creator string `json:"creator,omitempty"`
}

func (d descriptor) key() string { return descriptorKeys + strconv.FormatUint(d.Shard, 10) }

func (tx *transaction) forget(desc descriptor) {
	tx.deleteRecord(desc.key())
	tx.deleteRecord(placementKey(desc.Shard))
}

func lastShard(records raftstore.Records) (uint64, error) {
	last := uint64(catalogShard)
	_, err := getJSON(records, lastShardKey, &last)
	return last, err
}

func findDescriptor(tx *transaction, name string) (descriptor, error) {
	descriptors, err := scanJSON[descriptor](tx.records, descriptorKeys)
	if err != nil {
		return descriptor{}, err
	}
	for _, desc := range descriptors {
		if desc.Name == name && !desc.Pending {
			return desc, nil
		}
	}
	return descriptor{}, errNoDataset(name)
}

func forgetPending(tx *transaction) error {
	descriptors, err := scanJSON[descriptor](tx.records, descriptorKeys)
	for _, desc := range descriptors {
		if desc.Pending {
			tx.forget(desc)
		}
	}
	return err
}

// Create makes an empty dataset. A name is up to 64 letters, digits, dots, hyphens and underscores.
func (c *Catalog) Create(ctx context.Context, name string, options Options) (*Dataset, error) {
	if err := c.config.checkOptions(name, options); err != nil {
		return nil, err
	}
	var made *Dataset
	existing, err := c.getOrCreate(ctx, name, options, func(d *Dataset) (bool, error) {
		made = d
		return true, nil
	})
	if _, named := c.Options(name); existing != nil || named && err != nil {
		return nil, errNameTaken(name)
	} else if err != nil {
		return nil, err
	}
	return made, nil
}

// getOrCreate returns the dataset with a name. If there is none it returns nil, having run fill on a
// hidden new one, which takes the name only if fill succeeds and asks to keep it.
func (c *Catalog) getOrCreate(ctx context.Context, name string, options Options, fill func(*Dataset) (keep bool, err error)) (*Dataset, error) {
	if !namePattern.MatchString(name) {
		return nil, fault.New(fault.InvalidArguments,
			"%q is not a dataset name: use up to 64 letters, digits, '.', '-' and '_', starting with a letter or digit", name)
	}
	unlock, err := c.names.lock(ctx, name)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if _, named := c.Options(name); !named {
		if err := c.Refresh(ctx); err != nil {
			return nil, err
		}
	}
	if d, err := c.Get(name); !fault.Is(err, fault.NotFound) {
		return d, err
	}
	desc := descriptor{Name: name, Created: now(), Options: replacingOptions(options, DefaultOptions()), Pending: true, Creator: c.node.ID()}
	named := false
	defer func() {
		if !named && desc.Shard != 0 {
			c.abandon(desc)
		}
	}()
	d, err := c.reserve(ctx, &desc)
	if err != nil {
		return nil, err
	}
	if keep, err := fill(d); err != nil || !keep {
		return nil, err
	}
	err = c.change(context.WithoutCancel(ctx), func(tx *transaction) error {
		if _, err := findDescriptor(tx, name); !fault.Is(err, fault.NotFound) {
			return cmp.Or(err, error(fault.New(fault.Unavailable, "another member has created dataset %q meanwhile: %w", name, ErrElsewhere)))
		}
		if stored, err := tx.records.Get(desc.key()); stored == nil {
			return cmp.Or(err, errClosed())
		}
		desc.Pending, desc.Creator = false, ""
		return tx.putJSON(desc.key(), desc)
	})
	named = err == nil
	return nil, err
}

// reserve gives a pending dataset its shard, and starts it.
func (c *Catalog) reserve(ctx context.Context, desc *descriptor) (*Dataset, error) {
	if err := c.shard.CheckSpace(0); err != nil {
		return nil, err
	}
	var shard uint64
	err := c.change(ctx, func(tx *transaction) error {
		last, err := lastShard(tx.records)
		reserved := *desc
		shard, reserved.Shard = last+1, last+1
		if err == nil && c.cluster != nil {
			err = c.cluster.place(tx, shard)
		}
		if err != nil {
			return err
		}
		return errors.Join(tx.putJSON(lastShardKey, shard), tx.putJSON(reserved.key(), reserved))
	})
	if stored := c.contents.Load().descriptors[shard]; stored != nil && stored.Creator == desc.Creator && stored.Name == desc.Name {
		desc.Shard = shard
	}
	if err != nil {
		return nil, nothingMade(err)
	}
	err = c.host()
	d := c.contents.Load().running[shard]
	if d == nil {
		return nil, cmp.Or(err, errClosed())
	}
	return d, interrupted(d.shard.Campaign(ctx))
}

// nothingMade turns a reservation's unknown outcome into a known one: it is cleared away in any case.
func nothingMade(err error) error {
	if fault.Is(err, fault.Timeout) && !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
		return fault.New(fault.Unavailable, "the dataset was not created: no quorum answered")
	}
	return err
}

// abandon drops a dataset that is still pending. If it cannot, the next start or the cluster will.
func (c *Catalog) abandon(desc descriptor) {
	err := c.change(context.Background(), func(tx *transaction) error {
		var stored descriptor
		_, err := getJSON(tx.records, desc.key(), &stored)
		if stored.Pending {
			tx.forget(desc)
		}
		return err
	})
	if err != nil {
		c.config.Logger.Warn("an unfinished dataset was not removed", "dataset", desc.Name, "error", err)
	}
}

// Drop deletes a dataset with its history. Open readers stay valid.
func (c *Catalog) Drop(ctx context.Context, name string) error {
	if err := c.CheckNotBundled(name); err != nil {
		return err
	}
	return c.withdraw(ctx, func(tx *transaction) error {
		desc, err := findDescriptor(tx, name)
		tx.forget(desc)
		return err
	})
}

// SetOptions replaces the options of a dataset. Options that say nothing of the union keep its choice.
func (c *Catalog) SetOptions(ctx context.Context, name string, options Options) error {
	if err := c.config.checkOptions(name, options); err != nil {
		return err
	}
	return c.withdraw(ctx, func(tx *transaction) error {
		desc, err := findDescriptor(tx, name)
		if err != nil {
			return err
		}
		if err := checkReplacingOptions(options, desc.Options); err != nil {
			return err
		}
		desc.Options = replacingOptions(options, desc.Options)
		return tx.putJSON(desc.key(), desc)
	})
}

func errNameTaken(name string) error {
	return fault.New(fault.AlreadyExists, "there is already a dataset named %q", name)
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
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, interrupted(ctx.Err())
		}
	}
}
