package eval

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/onticdb/ontic/api"
	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

const (
	scratchDataset = "scratch"
	scratchAdmin   = "evaluation"
)

// A scratch is one case's own server and stand-ins, on loopback and in a temporary folder.
type scratch struct {
	pkg      *casePackage
	folder   string
	catalog  *dataset.Catalog
	node     *service.Node
	clock    *clock
	address  string
	standIns *standIns
	admin    *client.Dataset
	// cleanups run in reverse.
	cleanups []func() error
}

func (s *scratch) close() (err error) {
	for _, cleanup := range slices.Backward(s.cleanups) {
		err = errors.Join(err, cleanup())
	}
	return err
}

func (s *scratch) onClose(cleanup func() error) { s.cleanups = append(s.cleanups, cleanup) }

// open starts the server with a package and its data. A proposal waits for its outcome as long as wait
// says, or as usual if that is zero. The context that open returns ends if a stand-in cannot go on.
// Call close even if open fails.
func (s *scratch) open(ctx context.Context, pkg *casePackage, wait time.Duration) (_ context.Context, err error) {
	ctx, abandon := context.WithCancelCause(ctx)
	s.onClose(func() error {
		abandon(nil)
		return nil
	})
	s.pkg, s.clock = pkg, newClock()
	s.standIns = newStandIns(pkg, s.clock, abandon)
	if s.folder, err = os.MkdirTemp("", "ontic-eval-"); err != nil {
		return nil, err
	}
	s.onClose(func() error { return os.RemoveAll(s.folder) })
	if s.catalog, err = dataset.Open(s.folder, dataset.Config{}); err != nil {
		return nil, err
	}
	s.onClose(s.catalog.Close)
	write := dataset.Write{Actor: scratchAdmin}
	if _, err := s.catalog.Load(ctx, scratchDataset, dataset.Load{Write: write, Documents: pkg.documents}); err != nil {
		return nil, fmt.Errorf("loading the sample data: %w", err)
	}
	if _, err := s.catalog.Apply(ctx, scratchDataset, dataset.Apply{Write: write, Package: pkg.Package}); err != nil {
		return nil, fmt.Errorf("installing the package: %w", err)
	}
	config := service.Config{Actions: s.standIns.config()}
	config.Actions.Wait = wait
	if err := s.serve(config); err != nil {
		return nil, err
	}
	s.admin, err = s.as(ctx, Actor{ID: scratchAdmin, Roles: []string{policy.RoleAdmin}})
	return ctx, err
}

func listen() (*net.TCPListener, error) {
	return net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
}

// host serves a stand-in for a service or a model, until stop is called.
func host(standIn http.Handler) (url string, stop func() error, _ error) {
	listener, err := listen()
	if err != nil {
		return "", nil, err
	}
	server := &http.Server{Handler: standIn, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // a failure shows as its silence
	return "http://" + listener.Addr().String(), server.Close, nil
}

func (s *scratch) serve(config service.Config) error {
	log := slog.New(slog.DiscardHandler)
	node, err := service.New(s.catalog, config, log)
	if err != nil {
		return err
	}
	server, err := api.New(node, api.Config{}, log)
	if err != nil {
		return err
	}
	listener, err := listen()
	if err != nil {
		return err
	}
	s.node, s.address = node, listener.Addr().String()
	ctx, stop := context.WithCancel(context.Background())
	started, stopped := make(chan struct{}), make(chan error)
	go func() {
		stopped <- node.Run(ctx, func(ctx context.Context) error {
			close(started)
			return server.Serve(ctx, listener)
		})
	}()
	select {
	case err := <-stopped:
		stop()
		return errors.Join(errors.New("the scratch server did not start"), err, listener.Close())
	case <-started:
	}
	s.onClose(func() error {
		stop()
		return <-stopped
	})
	return nil
}

// as returns a client with a new token of the actor's own.
func (s *scratch) as(ctx context.Context, actor Actor) (*client.Dataset, error) {
	secret, _, err := s.catalog.Tokens.Create(ctx, *actor.grant())
	if err != nil {
		return nil, fmt.Errorf("actor %s: %w", actor.ID, err)
	}
	c, err := client.New(s.address, secret)
	if err != nil {
		return nil, err
	}
	s.onClose(func() error {
		c.Close()
		return nil
	})
	return c.Dataset(scratchDataset), nil
}

func (s *scratch) update(ctx context.Context, sparql string) (wire.Result, error) {
	return s.admin.Update(ctx, client.Update{Text: s.pkg.withPrefixes(sparql)})
}
