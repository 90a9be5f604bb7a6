package enclave

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/dataset/history"
	"github.com/onticdb/ontic/enclave/bundle"
	"github.com/onticdb/ontic/enclave/crdt"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/raftstore/peer"
)

// Config says where a member stands in the fleet.
type Config struct {
	// Name is the enclave that the member belongs to, or empty at the core.
	Name string
	// Enclaves has the terms of each enclave, by name.
	Enclaves map[string]Terms
	Logger   *slog.Logger
}

// Dataset returns the name of the dataset that the member's enclave works on. It is empty at the core.
func (c Config) Dataset() string {
	if c.Name == "" {
		return ""
	}
	return c.Enclaves[c.Name].Dataset
}

// A Service is one member's part in disconnected operation. It is safe for concurrent use.
type Service struct {
	config  Config
	catalog *dataset.Catalog
	store   *crdt.Store
	// endpoint is nil on a lone server.
	endpoint *peer.Endpoint

	// receiving is held while an archive is taken in, and guards the fields below it.
	receiving sync.Mutex
	// heldBundles has the bundles that this member holds and has verified, by serial.
	heldBundles map[uint64]*bundle.Folder
	// published is the digest of the one that it presents as current.
	published string
	// verified has heldBundles again, by signedBundle, for those who must not wait for the lock, as the dataset's writer.
	verified sync.Map
	// withdrawing is held while withdrawn data is taken off this member's disk.
	withdrawing sync.Mutex

	stop       context.CancelFunc
	background sync.WaitGroup
}

// Start starts the service, which must be closed before the catalog. At an enclave it verifies the
// installed bundle first, and fails on any mismatch.
func Start(ctx context.Context, catalog *dataset.Catalog, config Config) (s *Service, err error) {
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	s = &Service{config: config, catalog: catalog, heldBundles: map[uint64]*bundle.Folder{}}
	if (config.Name != "") != (catalog.Authority() == history.LocalAuthority) || config.Dataset() != catalog.Bundled() {
		return nil, errors.New("an enclave's catalog, and no other, must be opened with dataset.Config.Local, and its dataset as Bundled")
	}
	if err := errors.Join(os.RemoveAll(s.path(inboxFolder)), os.MkdirAll(s.path(inboxFolder), 0o750)); err != nil {
		return nil, err
	}
	if s.store, err = crdt.Open(s.path(storeFile), cmp.Or(config.Name, CoreSite), time.Now); err != nil {
		return nil, err
	}
	if err = s.takeRestored(); err == nil {
		err = s.verifyAtStart(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.store.Close())
	}
	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.background.Go(func() { s.collectLoop(ctx) })
	if s.endpoint, _ = catalog.Cluster.Peers(); s.endpoint != nil {
		s.startSync(ctx)
	}
	return s, nil
}

// Close stops the background work and releases the annotations' file.
func (s *Service) Close() error {
	s.stop()
	s.background.Wait()
	return s.store.Close()
}

// The service's folder in the data directory, and its contents.
const (
	ownFolder     = "enclave"
	storeFile     = "annotations.db"
	inboxFolder   = "inbox"   // archives being received
	bundlesFolder = "bundles" // by serial
	filesLink     = "files"   // to the installed bundle's opaque files
	purgedFile    = "purged"  // has the serial of the last bundle whose withdrawn data has left the graph's files
)

func (s *Service) path(names ...string) string {
	return filepath.Join(s.catalog.Dir(), ownFolder, filepath.Join(names...))
}

func (s *Service) peers() []peer.Peer {
	_, others := s.catalog.Cluster.Peers()
	return others
}

func (s *Service) ownTerms() Terms { return s.config.Enclaves[s.config.Name] }

// requireEnclave refuses a request unless this is an enclave and the dataset is its own.
func (s *Service) requireEnclave(name string) error {
	if s.config.Name == "" {
		return fault.New(fault.InvalidArguments, "this server is not in an enclave: see the enclaves of fleet.yaml")
	} else if name != s.config.Dataset() {
		return fault.New(fault.InvalidArguments, "enclave %s works on dataset %q, not %q", s.config.Name, s.ownTerms().Dataset, name)
	}
	return nil
}

// ownDataset returns the dataset that the enclave works on.
func (s *Service) ownDataset(name string) (*dataset.Dataset, error) {
	if err := s.requireEnclave(name); err != nil {
		return nil, err
	}
	d, err := s.catalog.Get(name)
	if err != nil {
		return nil, errNoBundle(s.config.Name)
	}
	return d, nil
}

// inspectInstalled reads the enclave's dataset, if it has a bundle.
func (s *Service) inspectInstalled(ctx context.Context, name string, read func(*dataset.Tx, *installation) error) error {
	d, err := s.ownDataset(name)
	if err != nil {
		return err
	}
	return d.Inspect(ctx, s.withInstallation(read))
}

func (s *Service) withInstallation(run func(*dataset.Tx, *installation) error) func(*dataset.Tx) error {
	return func(tx *dataset.Tx) error {
		in, err := load[installation](tx.Get, installationKey)
		if err != nil || in == nil {
			return cmp.Or(err, errNoBundle(s.config.Name))
		}
		return run(tx, in)
	}
}

// termsWith returns the core's terms with an enclave that works on a dataset.
func (s *Service) termsWith(enclave string, d *dataset.Dataset) (*Terms, error) {
	terms, known := s.config.Enclaves[enclave]
	if s.config.Name != "" {
		return nil, s.errNotCore()
	} else if !known || terms.Dataset != d.Name() {
		return nil, fault.New(fault.NotFound, "the core's settings have no enclave %.200q on dataset %q", enclave, d.Name())
	}
	return &terms, nil
}

func (s *Service) errNotCore() error {
	return fault.New(fault.InvalidArguments, "this server is in enclave %s, and only the core can do this", s.config.Name)
}
