package enclave

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/enclave/bundle"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf/rdfio"
)

const rail = "rail"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func failsWith(t testing.TB, err error, code fault.Code, words string) {
	t.Helper()
	if !fault.Is(err, code) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %s with %q", err, code, words)
	}
}

// signals stands for the outside system that a reroute calls.
type signals struct{ calls atomic.Int64 }

func (s *signals) Call(context.Context, actions.Call) (actions.Outcome, error) {
	s.calls.Add(1)
	return actions.Outcome{Status: actions.StatusSucceeded, Result: json.RawMessage(`{"slot":7}`)}, nil
}

func (*signals) Lookup(context.Context, actions.Call) (actions.Outcome, error) {
	return actions.Outcome{Status: actions.StatusNotFound}, nil
}

// A site is one running server.
type site struct {
	*Service
	t       testing.TB
	actions *actions.Service
	signals signals
	keys    int
}

// A fleet is a core and the enclave north, on the rail example with an outside call added to rerouting.
type fleet struct {
	t           testing.TB
	dir         string
	terms       map[string]Terms
	core, north *site
	serial      uint64
}

var dispatcher = Identity{Roles: []string{"dispatcher"}, Attributes: map[string]any{"delayLimit": 24}}

func newFleet(t *testing.T) *fleet {
	t.Parallel()
	return startFleet(t)
}

func startFleet(t testing.TB) *fleet {
	f := &fleet{t: t, dir: t.TempDir(), terms: map[string]Terms{}}
	check(t, os.CopyFS(f.path(rail), os.DirFS("../examples/rail")))
	f.appendTo("actions/reroute_shipment.yaml", "calls: [{service: signals, operation: book}]")
	for _, name := range []string{"core", "north", "south"} {
		must(bundle.GenerateKey(f.path(name), ""))
		f.terms[name] = Terms{
			Dataset: rail, BundleKeys: []string{f.path("core.pub")}, DeltaKeys: []string{f.path(name + ".pub")}, ReadAs: &dispatcher,
			Actors:  map[string]Identity{"ann": dispatcher, "ivo": {Roles: []string{"inspector"}}},
			Actions: []string{"reroute_shipment", "flag_wagon"},
		}
	}
	f.core, f.north = must(f.start("")), must(f.start("north"))
	f.apply()
	data := must(rdfio.Open(f.path(rail, "data", "freight.ttl"), rdfio.Options{}))
	defer data.Close()
	must(f.core.catalog.Load(t.Context(), rail, dataset.Load{Documents: slices.Values([]dataset.Document{data.Each})}))
	must(f.north.install(f.bundle(true)))
	return f
}

func (f *fleet) path(names ...string) string { return filepath.Join(f.dir, filepath.Join(names...)) }

func (f *fleet) appendTo(name, text string) {
	path := f.path(rail, name)
	check(f.t, os.WriteFile(path, fmt.Appendln(must(os.ReadFile(path)), text), 0o600))
}

func (f *fleet) apply() {
	must(f.core.catalog.Apply(f.t.Context(), rail, dataset.Apply{Package: must(ontology.Read(f.path(rail)))}))
}

func (f *fleet) start(name string) (*site, error) {
	config := Config{Name: name, Enclaves: f.terms}
	catalog := must(dataset.Open(f.path("data-"+name), dataset.Config{Local: name != "", Bundled: config.Dataset()}))
	service, err := Start(f.t.Context(), catalog, config)
	if err != nil {
		check(f.t, catalog.Close())
		return nil, err
	}
	s := &site{Service: service, t: f.t}
	s.actions = actions.Start(catalog, actions.Config{Executors: map[string]actions.Executor{"signals": &s.signals}, Journal: Journal})
	f.t.Cleanup(s.shutDown)
	return s, nil
}

func (s *site) shutDown() {
	if s.actions != nil {
		s.actions.Close()
		s.actions = nil
		check(s.t, s.Close())
		check(s.t, s.catalog.Close())
	}
}

// sign writes an archive of the parts that fill produces, and returns its path.
func (f *fleet) sign(signer string, m *bundle.Manifest, fill func(*bundle.Writer, PartSink) error) string {
	path := filepath.Join(f.t.TempDir(), "archive")
	check(f.t, bundle.Create(path, must(bundle.ReadPrivateKey(f.path(signer+".key"), nil)), m, func(w *bundle.Writer) error {
		parts := map[string]*bytes.Buffer{}
		err := fill(w, func(name string) (io.Writer, error) {
			parts[name] = new(bytes.Buffer)
			return parts[name], nil
		})
		for name, content := range parts {
			check(f.t, w.AddStream(name, content))
		}
		return err
	}))
	return path
}

func (f *fleet) bundle(withData bool) string { return f.bundleFor("north", "core", withData) }

func (f *fleet) bundleFor(enclave, signer string, withData bool) string {
	f.serial++
	pkg, m := must(ontology.Read(f.path(rail))), &bundle.Manifest{Kind: bundle.Bundle, Serial: f.serial, Enclave: enclave, Dataset: rail}
	return f.sign(signer, m, func(w *bundle.Writer, sink PartSink) error {
		check(f.t, AddPackage(w, m, pkg, []byte("[]")))
		check(f.t, AddFiles(w, f.path(rail, "questions")))
		return f.core.Brief(f.t.Context(), f.core.dataset(), f.core.actions, Briefing{Enclave: enclave, Ontology: pkg.Hash(), NoData: !withData}, sink)
	})
}

func (f *fleet) delta() string { return f.deltaSignedBy("north") }

func (f *fleet) deltaSignedBy(signer string) string {
	return f.sign(signer, &bundle.Manifest{Kind: bundle.Delta, Enclave: "north", Dataset: rail}, func(_ *bundle.Writer, sink PartSink) error {
		return f.north.Export(f.t.Context(), rail, sink)
	})
}

func open(path string) (io.Reader, []byte) {
	return bytes.NewReader(must(os.ReadFile(path))), must(bundle.ReadSignature(path))
}

func (s *site) install(path string) (Installed, error) {
	archive, signature := open(path)
	return s.Install(s.t.Context(), rail, "admin", archive, signature)
}

func (s *site) take(path string) (Report, error) {
	archive, signature := open(path)
	return s.Import(s.t.Context(), s.dataset(), s.actions, archive, signature)
}

func (s *site) dataset() *dataset.Dataset { return must(s.catalog.Get(rail)) }

func (s *site) as(id string, identity Identity) actions.Session {
	return s.actions.As(s.dataset(), must(identity.actor(id)))
}

func (s *site) read(actor *policy.Actor) *dataset.Reader {
	r := must(s.dataset().As(actor).Read(s.t.Context(), dataset.At{}))
	s.t.Cleanup(r.Close)
	return r
}

// object returns an object's JSON and version.
func (s *site) object(typeName, id string) (string, uint64) {
	text, version, err := must(s.read(nil).Objects()).Get(objects.GetRequest{Type: typeName, ID: id})
	check(s.t, err)
	return string(text), version
}

func (s *site) has(typeName, id, fragment string) {
	s.t.Helper()
	if text, _ := s.object(typeName, id); !strings.Contains(text, fragment) {
		s.t.Errorf("%s lacks %s", text, fragment)
	}
}

func (s *site) route(shipment, route string) {
	s.t.Helper()
	s.has("Shipment", shipment, `"route":{"id":"`+route+`"`)
}

// act returns the ID of a request that has succeeded.
func (s *site) act(actor, action, id, params string) string {
	s.t.Helper()
	s.keys++
	request, err := s.as(actor, dispatcher).Propose(s.t.Context(), actions.Proposal{
		Action: action, ObjectID: id, Params: json.RawMessage(params), IdempotencyKey: fmt.Sprint(s.keys),
	})
	check(s.t, err)
	equal(s.t, action, request.State, actions.Succeeded)
	return request.ID
}

func (s *site) reroute(shipment, route string) {
	s.t.Helper()
	_, version := s.object("Shipment", shipment)
	s.act("ann", "reroute_shipment", shipment, fmt.Sprintf(`{"shipmentVersion":%d,"routeId":%q,"reason":"The line is flooded."}`, version, route))
}

func (s *site) flag(actor, wagon string) {
	s.t.Helper()
	s.act(actor, "flag_wagon", wagon, `{"defect":"The brake hose leaks."}`)
}

func (s *site) patch(typeName, id, property, value string) {
	edit := objects.Edit{Op: objects.Patch, Type: typeName, ID: id, Properties: map[string]json.RawMessage{property: must(json.Marshal(value))}}
	must(s.dataset().EditObjects(s.t.Context(), dataset.Write{}, []objects.Edit{edit}))
}

// mark is all that an import could change in the dataset.
func (s *site) mark() string {
	page := must(s.as("admin", Identity{Roles: []string{policy.RoleAdmin}}).Audit(s.t.Context(), actions.AuditFilter{}))
	return fmt.Sprint(s.read(nil).Commit().ID, len(page.Entries))
}

func outcomes(fates []Fate) string {
	var words []string
	for _, fate := range fates {
		words = append(words, strings.TrimSuffix(string(fate.Outcome)+":"+string(fate.Code), ":"))
	}
	return strings.Join(words, " ")
}
