package dataset

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/raftstore"
)

// A Dataset is a set of graphs with one history and one ontology. It is safe for concurrent use.
type Dataset struct {
	shard      *raftstore.Shard
	writer     *writer
	descriptor atomic.Pointer[descriptor]
	embedder   objects.Embedder

	// Decoded records, each kept with the bytes that it came from.
	schema       atomic.Pointer[schema]
	prefixes     atomic.Pointer[prefixTable]
	reservations atomic.Pointer[reservationTable]

	earlier earlierSchemas
}

func startDataset(shard *raftstore.Shard, desc descriptor, cfg Config) *Dataset {
	d := &Dataset{shard: shard, embedder: cfg.Embedder}
	d.descriptor.Store(&desc)
	d.writer = startWriter(shard, cfg, func() Retention { return d.Options().History })
	return d
}

// Name returns the dataset's name.
func (d *Dataset) Name() string { return d.descriptor.Load().Name }

// Options returns the dataset's present settings.
func (d *Dataset) Options() Options { return d.descriptor.Load().Options }

// Describe returns the dataset's settings and present size.
func (d *Dataset) Describe(ctx context.Context) (Info, error) { return d.As(nil).Describe(ctx) }

func (r *Reader) info() (Info, error) {
	desc := r.dataset.descriptor.Load()
	info := Info{Name: desc.Name, Created: desc.Created, Options: desc.Options, Quads: r.snapshot.Len(), Commit: r.Commit()}
	for range r.snapshot.Graphs() {
		info.Graphs++
	}
	_, err := getJSON(r.view.Records, installedKey, &info.Ontology)
	return info, err
}

// interrupted gives the bare error of a context its code.
func interrupted(err error) error {
	if _, coded := errors.AsType[*Error](err); coded {
		return err
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fault.New(fault.Timeout, "the request ran out of time and changed nothing (%w)", err)
	case errors.Is(err, context.Canceled):
		return fault.New(fault.Timeout, "the request was cancelled and changed nothing (%w)", err)
	default:
		return err
	}
}

// now returns the time to the precision at which it is stored.
func now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }
