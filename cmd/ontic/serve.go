package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/netip"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/api"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/sources"
	"github.com/onticdb/ontic/wire"
)

const defaultAddress = "127.0.0.1:7470"

// A server is what serve and demo run.
type server struct {
	dataDir, listen, configFile string
	node, raftListen            string
	// folder is the default data directory, under the user's.
	folder string
	// services are the outside systems that the command runs itself, unless the settings name others.
	services map[string]actions.HTTPService
	// sources are likewise those that the command makes itself. Their paths begin at the data directory.
	sources map[string]sources.Location
	// demo is the actors among whom the console can switch.
	demo []wire.DemoActor
	// prepare, if set, runs before the first request.
	prepare func(ctx context.Context, catalog *dataset.Catalog, url, dataDir string) error
}

func newServeCommand() *cobra.Command {
	s := &server{folder: "data"}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Long: "Run the server. The first start writes an admin token to " + adminTokenFile + " in the data directory,\n" +
			"unless " + adminTokenVariable + " gives one. Commands on this machine find it by themselves.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return s.run(cmd) },
	}
	s.register(cmd)
	return cmd
}

func (s *server) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.dataDir, "data-dir", "", "`folder` for the data (default ~/.local/share/ontic/"+s.folder+")")
	cmd.Flags().StringVar(&s.listen, "listen", "", "`HOST:PORT` to listen on (default "+defaultAddress+")")
	cmd.Flags().StringVar(&s.configFile, "config", "", "YAML `file` of settings, or a fleet file")
	cmd.Flags().StringVar(&s.node, "node", "", "`name` of this member in the fleet file")
	cmd.Flags().StringVar(&s.raftListen, "raft-listen", "", "`HOST:PORT` to listen on for other members (default: its address in the fleet file)")
}

func (s *server) run(cmd *cobra.Command) (err error) {
	settings, err := s.settings()
	if err != nil {
		return err
	}
	debug.SetMemoryLimit(memory.Available()) // Garbage must not be what fills the memory.
	settings.OwnsProcess = true
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	listener, err := listen(settings.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	log := settings.Log.logger(cmd.ErrOrStderr())
	cluster, err := s.cluster(ctx, settings, log)
	if err != nil {
		return err
	}
	prepare, err := clusterAdminToken(settings)
	if err != nil {
		return err
	}
	embedder, release, err := settings.embedder()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, release()) }()
	catalog, err := dataset.Open(settings.DataDir, dataset.Config{
		Logger: log, Cluster: cluster, Local: settings.Enclave.Name != "", ReserveBytes: uint64(settings.DiskReserve), Embedder: embedder,
		Bundled: settings.Enclave.Dataset(), Prepare: prepare,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, catalog.Close()) }()
	return s.serve(ctx, catalog, listener, settings, log)
}

// settings puts the flags over the configuration file, and that over the defaults.
func (s *server) settings() (config, error) {
	c, err := readConfigOf(s.configFile, s.node)
	if err != nil {
		return c, err
	}
	services := map[string]actions.HTTPService{}
	maps.Copy(services, s.services)
	maps.Copy(services, c.Services)
	c.Services, c.Demo = services, s.demo
	member, err := s.member(c)
	if err != nil {
		return c, err
	}
	c.Listen = cmp.Or(s.listen, c.Listen, member.HTTP, defaultAddress)
	c.DataDir = cmp.Or(s.dataDir, c.DataDir)
	if c.DataDir == "" {
		home, err := homeDir()
		if err != nil {
			return c, fmt.Errorf("give --data-dir: %w", err)
		}
		c.DataDir = filepath.Join(home, strings.TrimSuffix(s.folder+"-"+s.node, "-"))
	}
	c.DataDir, err = filepath.Abs(c.DataDir)
	locations := map[string]sources.Location{}
	for name, location := range s.sources {
		location.Folder = c.DataDir
		locations[name] = location
	}
	maps.Copy(locations, c.Sources)
	c.Sources = locations
	return c, err
}

func listen(address string) (*net.TCPListener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--listen takes HOST:PORT: %w", err)
	}
	listener, err := net.ListenTCP("tcp", resolved)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s is in use: stop the server that is there, or choose another address with --listen", address)
	}
	return listener, err
}

// localAddress is where programs on this machine reach a listener.
func localAddress(l *net.TCPListener) netip.AddrPort {
	address := netip.MustParseAddrPort(l.Addr().String())
	if address.Addr().IsUnspecified() {
		return netip.AddrPortFrom(netip.MustParseAddr("127.0.0.1"), address.Port())
	}
	return address
}

func (s *server) serve(ctx context.Context, catalog *dataset.Catalog, listener *net.TCPListener, settings config, log *slog.Logger) error {
	node, err := service.New(catalog, settings.Config, log)
	if err != nil {
		return err
	}
	handler, err := api.New(node, settings.HTTP, log)
	if err != nil {
		return err
	}
	address, tokenFile := localAddress(listener), filepath.Join(settings.DataDir, adminTokenFile)
	if !catalog.Cluster.Clustered() { // A member does it once it has a quorum.
		if err := ensureAdminToken(ctx, catalog, tokenFile); err != nil {
			return fmt.Errorf("setting up the admin token: %w", err)
		}
	}
	scheme := "http"
	if settings.HTTP.TLS != nil { // the note would have commands send the token in the clear
		scheme = "https"
	} else if withdraw, err := announce(address, tokenFile); err != nil {
		log.Warn("commands on this machine will need ONTIC_TOKEN", "cause", err)
	} else {
		// The note goes as the listener does, not after the last request.
		withdraw = sync.OnceFunc(withdraw)
		context.AfterFunc(ctx, withdraw)
		defer withdraw()
	}
	url := scheme + "://" + address.String()
	log.Info("listening", "url", url, "data", settings.DataDir)
	if settings.HTTP.TLS == nil && !netip.MustParseAddrPort(listener.Addr().String()).Addr().IsLoopback() {
		log.Warn("tokens cross the network in the clear unless tls is configured or a proxy adds it", "listen", settings.Listen)
	}
	if s.prepare != nil {
		if err := whenReady(ctx, catalog, func() error { return s.prepare(ctx, catalog, url, settings.DataDir) }); err != nil {
			return err
		}
	}
	return node.Run(ctx, func(ctx context.Context) error { return handler.Serve(ctx, listener) })
}
