package conformance

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net"
	"testing"

	"github.com/onticdb/ontic/api"
	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

// A server is the real one, with its store and Raft log in a temporary folder.
type server struct {
	*client.Client
	host string
}

// startServer serves on loopback, and lets SERVICE and LOAD reach only the given hosts.
func startServer(t *testing.T, allowedHosts ...string) *server {
	t.Helper()
	catalog := must(dataset.Open(t.TempDir(), dataset.Config{}))(t)
	t.Cleanup(func() { check(t, catalog.Close()) })
	token, _, err := catalog.Tokens.Create(t.Context(), dataset.Grant{Actor: "tester", Roles: []string{wire.RoleAdmin}})
	check(t, err)

	config := service.Config{Federation: service.Federation{AllowedHosts: allowedHosts}}
	log := slog.New(slog.DiscardHandler)
	node := must(service.New(catalog, config, log))(t)
	handler := must(api.New(node, api.Config{}, log))(t)
	listener := must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))(t)
	ctx, stop := context.WithCancel(context.Background())
	served := make(chan error)
	go func() {
		served <- node.Run(ctx, func(ctx context.Context) error { return handler.Serve(ctx, listener) })
	}()

	host := listener.Addr().String()
	s := &server{must(client.New("http://"+host, token))(t), host}
	t.Cleanup(func() {
		s.Close()
		stop()
		check(t, <-served)
	})
	return s
}

// A store is a dataset that tests use one after another.
type store struct {
	*client.Dataset
	endpoint string
}

func (s *server) create(t *testing.T, name string) store {
	t.Helper()
	d := store{s.Dataset(name), "http://" + s.host + "/v1/datasets/" + name + "/sparql"}
	must(d.Create(t.Context(), dataset.Options{AnonymousRead: true, StrictDefaultGraph: true}))(t)
	return d
}

// A source is a document for one graph; an empty name is the default graph.
type source struct {
	graph, base, text string
	format            rdfio.Format
}

// reset makes the store hold the sources and nothing else.
func (d store) reset(t *testing.T, sources ...source) {
	t.Helper()
	must(d.Update(t.Context(), client.Update{Text: "DROP ALL"}))(t)
	for _, s := range sources {
		document := client.Document{Name: "data", MediaType: s.format.MediaType(), Base: s.base, Write: client.Bytes([]byte(s.text))}
		must(d.Load(t.Context(), client.Load{Graph: s.graph, Documents: []client.Document{document}}))(t)
	}
}

// drain reads a whole response.
func drain(body io.ReadCloser, err error) (*bytes.Buffer, error) {
	if err != nil {
		return nil, err
	}
	defer body.Close()
	var content bytes.Buffer
	_, err = content.ReadFrom(body)
	return &content, err
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}
