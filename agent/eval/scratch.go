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
)

const scratchDataset = "scratch"

// A scratch is one case's own server and mocks, on loopback and in a temporary folder.
type scratch struct {
	pkg     *casePackage
	folder  string
	catalog *dataset.Catalog
	address string
	mocks   []http.Handler
	admin   *client.Dataset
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

// open starts the server with a case's data in it. Call close even if it fails.
func (s *scratch) open(ctx context.Context, c *Case, mocks map[string]Mock) (err error) {
	s.pkg = c.pkg
	if s.folder, err = os.MkdirTemp("", "ontic-eval-"); err != nil {
		return err
	}
	s.onClose(func() error { return os.RemoveAll(s.folder) })
	if s.catalog, err = dataset.Open(s.folder, dataset.Config{}); err != nil {
		return err
	}
	s.onClose(s.catalog.Close)
	write := dataset.Write{Actor: "evaluation"}
	if _, err := s.catalog.Load(ctx, scratchDataset, dataset.Load{Write: write, Documents: c.pkg.documents}); err != nil {
		return fmt.Errorf("loading the sample data: %w", err)
	}
	if _, err := s.catalog.Apply(ctx, scratchDataset, dataset.Apply{Write: write, Package: c.pkg.Package}); err != nil {
		return fmt.Errorf("installing the package: %w", err)
	}
	services, err := s.hostMocks(c, mocks)
	if err != nil {
		return err
	}
	if err := s.serve(service.Config{Services: services}); err != nil {
		return err
	}
	if s.admin, err = s.as(ctx, Actor{ID: write.Actor, Roles: []string{policy.RoleAdmin}}); err != nil || c.Data == "" {
		return err
	}
	if err := s.update(ctx, c.Data); err != nil {
		return fmt.Errorf("data: %w", err)
	}
	return nil
}

func listen() (*net.TCPListener, error) {
	return net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
}

// host serves a mock, and returns its URL.
func (s *scratch) host(mock http.Handler) (string, error) {
	listener, err := listen()
	if err != nil {
		return "", err
	}
	server := &http.Server{Handler: mock, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // a failure shows as the mock's silence
	s.onClose(server.Close)
	return "http://" + listener.Addr().String(), nil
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
	s.address = listener.Addr().String()
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() {
		stopped <- node.Run(ctx, func(ctx context.Context) error { return server.Serve(ctx, listener) })
	}()
	s.onClose(func() error {
		stop()
		return <-stopped
	})
	return nil
}

// as returns a client with a new token of the actor's own.
func (s *scratch) as(ctx context.Context, actor Actor) (*client.Dataset, error) {
	secret, _, err := s.catalog.Tokens.Create(ctx, dataset.Grant{Actor: actor.ID, Roles: actor.Roles, Attributes: actor.Attributes})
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

func (s *scratch) update(ctx context.Context, sparql string) error {
	_, err := s.admin.Update(ctx, client.Update{Text: s.pkg.withPrefixes(sparql)})
	return err
}
