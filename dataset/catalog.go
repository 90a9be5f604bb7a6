package dataset

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/onticdb/ontic/cluster"
	"github.com/onticdb/ontic/dataset/catalog"
	"github.com/onticdb/ontic/dataset/history"
	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/memory/spill"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/raftstore/peer"
)

const defaultWriteTimeout = time.Minute

// Error is the type of every failure that a caller can act on. Its Code never changes meaning.
type Error = fault.Error

// Config holds the settings of a data directory. The zero value gives the defaults.
type Config struct {
	// Logger receives panics and failures of background work. Nil discards them.
	Logger *slog.Logger
	// WriteTimeout is how long one evaluation of a write may take: by default a minute. A load or an
	// ontology gets ten times as long.
	WriteTimeout time.Duration
	// ReserveBytes is the free disk space below which writes are refused: by default 256 MiB.
	ReserveBytes uint64
	// Cluster is nil for a lone node.
	Cluster *cluster.Settings
	// Prepare, if set, runs in a cluster once a quorum answers and before the member is ready, until it
	// succeeds.
	Prepare func(context.Context, *Catalog) error
	// Local marks every commit as an enclave's own, which the core has not judged.
	Local bool
	// Bundled names the enclave's dataset that follows signed bundles, which no option may weaken.
	Bundled string
	// Embedder, unless nil, serves searches by meaning. No commit calls it.
	Embedder objects.Embedder
}

// A Catalog is an open data directory. It is safe for concurrent use.
type Catalog struct {
	// Cluster is the node's part in its cluster. A lone node has one too.
	Cluster *cluster.Membership
	// Tokens are the credentials that the server accepts.
	Tokens *catalog.Tokens

	config        Config
	dir, spillDir string
	inner         *catalog.Catalog[*Dataset]
	past          history.Cache
	spill         atomic.Pointer[spill.Space]
}

// Open opens a data directory, creating it if needed. Only one process at a time can have a directory
// open. A lone node returns once all its datasets can be read and written. A member of a cluster
// returns at once, and [cluster.Membership.Ready] tells when it has caught up.
func Open(dir string, config Config) (_ *Catalog, err error) {
	c := &Catalog{dir: dir, spillDir: filepath.Join(dir, spillFolder), config: config}
	c.inner, err = catalog.New(catalog.Config[*Dataset]{
		Logger: cmp.Or(config.Logger, slog.New(slog.DiscardHandler)), WriteTimeout: c.writeTimeout(),
		ReserveBytes: config.ReserveBytes, Cluster: config.Cluster, Bundled: config.Bundled, Prepare: c.prepare, NewHandle: c.newDataset,
		Serve: func(endpoint *peer.Endpoint) { peer.Handle(endpoint, describeCall, c.describeHere) },
	})
	if err != nil {
		return nil, err
	}
	c.Cluster, c.Tokens = c.inner.Cluster, c.inner.Tokens
	if err := c.inner.Open(dir); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Catalog) prepare(ctx context.Context) error {
	if c.config.Prepare == nil {
		return nil
	}
	return c.config.Prepare(ctx, c)
}

// Close hands over this member's leads, refuses the writes that are waiting and releases the
// directory. Open readers stay valid.
func (c *Catalog) Close() error {
	c.past.Clear()
	return c.inner.Close()
}

// Dir returns the data directory.
func (c *Catalog) Dir() string { return c.dir }

// spillFolder, in the data directory, always looks empty: its files are unlinked as they are made.
const spillFolder = "spill"

// NewSpace returns a space for temporary files in the data directory. They leave the reserve free, so writes go on
// however long they stay.
func (c *Catalog) NewSpace() *spill.Space {
	return &spill.Space{Dir: c.spillDir, Reserve: c.checkReserve}
}

func (c *Catalog) checkReserve(bytes int64) error {
	free, err := c.FreeBytes()
	if err == nil && free < uint64(bytes) {
		return fmt.Errorf("%w, and what does not fit in memory may not use the space that diskReserve keeps free", raftstore.ErrDiskFull)
	}
	return err
}

// SetSpill says where the SPARQL of a commit's shapes, rules and migration spills, unless the write's context has a
// space ([spill.NewContext]). By default that is the system's temporary folder.
func (c *Catalog) SetSpill(space *spill.Space) { c.spill.Store(space) }

// FreeBytes returns the disk space that may still be taken before writes are refused.
func (c *Catalog) FreeBytes() (uint64, error) { return c.inner.Node.FreeBytes() }

// Get returns the dataset with a name. In a cluster it must have a replica on this member.
func (c *Catalog) Get(name string) (*Dataset, error) { return c.inner.Get(name) }

// List returns the datasets that have a replica on this node, in order of name.
func (c *Catalog) List() []*Dataset { return c.inner.List() }

// Names returns the names of all datasets in order, whichever members hold them.
func (c *Catalog) Names() []string { return c.inner.Names() }

// Options returns the settings of a dataset, whichever member holds it.
func (c *Catalog) Options(name string) (_ Options, exists bool) { return c.inner.Options(name) }

// Create makes an empty dataset. A name is up to 64 letters, digits, dots, hyphens and underscores.
func (c *Catalog) Create(ctx context.Context, name string, options Options) (*Dataset, error) {
	return c.inner.Create(ctx, name, options)
}

// SetOptions replaces the options of a dataset. Options that say nothing of the union keep its choice.
func (c *Catalog) SetOptions(ctx context.Context, name string, options Options) error {
	return c.inner.SetOptions(ctx, name, options)
}

// Drop deletes a dataset with its history. Open readers stay valid.
func (c *Catalog) Drop(ctx context.Context, name string) error { return c.inner.Drop(ctx, name) }

// Backup writes all datasets with their history and control records, and the tokens, while other
// work goes on. The annex, unless it is nil, writes state that is kept outside Raft. [catalog.Restore]
// reads it back.
func (c *Catalog) Backup(ctx context.Context, w io.Writer, annex func(io.Writer) error) error {
	return c.inner.Backup(ctx, w, annex)
}

// Authority is [history.LocalAuthority] if the catalog is an enclave's, and otherwise empty.
func (c *Catalog) Authority() string {
	if c.config.Local {
		return history.LocalAuthority
	}
	return ""
}

// Bundled is the name of the dataset that follows signed bundles, or empty.
func (c *Catalog) Bundled() string { return c.config.Bundled }

// CheckNotBundled refuses a change that only a signed bundle may make to a dataset.
func (c *Catalog) CheckNotBundled(name string) error { return c.inner.CheckNotBundled(name) }

// writeOrCreate makes a write to a dataset, which it creates if needed. A refusal or a dry run leaves none.
func (c *Catalog) writeOrCreate(ctx context.Context, name string, dryRun bool, write func(*Dataset) error) (created bool, _ error) {
	existed, err := c.inner.CreateWith(ctx, name, Options{}, func(d *Dataset) (keep bool, _ error) { return !dryRun, write(d) })
	if !existed {
		return err == nil && !dryRun, err
	}
	d, err := c.Get(name)
	if err != nil {
		return false, err
	}
	return false, write(d)
}

const describeCall = "describe"

type describeRequest struct {
	Name  string        `json:"name"`
	Actor *policy.Actor `json:"actor"`
}

// Describe returns the settings of a dataset and its size as an actor sees it, whichever member holds it.
func (c *Catalog) Describe(ctx context.Context, name string, actor *policy.Actor) (Info, error) {
	to, err := c.Cluster.Locate(name, cluster.NeedsReplica)
	if err != nil {
		return Info{}, err
	}
	if to != nil {
		return peer.Call[Info](ctx, c.inner.Node.Endpoint(), *to, describeCall, describeRequest{name, actor})
	}
	return c.describeHere(ctx, describeRequest{name, actor})
}

func (c *Catalog) describeHere(ctx context.Context, r describeRequest) (_ Info, err error) {
	defer damage.Guard(&err)()
	d, err := c.Get(r.Name)
	if fault.Is(err, fault.NotFound) && c.Cluster.Refresh(ctx) == nil {
		d, err = c.Get(r.Name)
	}
	if err != nil {
		return Info{}, err
	}
	return d.As(r.Actor).Describe(ctx)
}

func (c *Catalog) writeTimeout() time.Duration {
	return cmp.Or(c.config.WriteTimeout, defaultWriteTimeout)
}
