package enclave

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/dataset/catalog"
	"github.com/onticdb/ontic/enclave/bundle"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/syntax"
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
}

// A fleet is a core and the enclave north, on the rail example with an outside call added to rerouting.
type fleet struct {
	t           testing.TB
	dir         string
	terms       map[string]Terms
	core, north *site
	dirs        map[string]string // of the sites that were restored
	serial      uint64
}

var dispatcher = Identity{Roles: []string{"dispatcher"}, Attributes: map[string]any{"delayLimit": 24}}

func newFleet(t *testing.T) *fleet {
	t.Parallel()
	return startFleet(t)
}

func startFleet(t testing.TB) *fleet {
	f := &fleet{t: t, dir: t.TempDir(), terms: map[string]Terms{}, dirs: map[string]string{}}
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

func (f *fleet) replaceIn(name, old, text string) {
	path := f.path(rail, name)
	content := string(must(os.ReadFile(path)))
	if !strings.Contains(content, old) {
		f.t.Fatalf("%s lacks %q", name, old)
	}
	check(f.t, os.WriteFile(path, []byte(strings.Replace(content, old, text, 1)), 0o600))
}

func (f *fleet) changeTerms(change func(*Terms)) {
	terms := f.terms["north"]
	terms.Actors = maps.Clone(terms.Actors)
	change(&terms)
	f.terms["north"] = terms
}

func (f *fleet) write(name, text string) {
	check(f.t, os.WriteFile(f.path(rail, name), []byte(text), 0o600))
}

func (f *fleet) readPackage() *ontology.Package { return must(ontology.Read(f.path(rail))) }

func (f *fleet) apply() {
	must(f.core.catalog.Apply(f.t.Context(), rail, dataset.Apply{Package: f.readPackage()}))
}

func (f *fleet) start(name string) (*site, error) {
	config := Config{Name: name, Enclaves: f.terms}
	catalog := must(dataset.Open(cmp.Or(f.dirs[name], f.path("data-"+name)), dataset.Config{Local: name != "", Bundled: config.Dataset()}))
	service, err := Start(f.t.Context(), catalog, config)
	if err != nil {
		check(f.t, catalog.Close())
		return nil, err
	}
	s := &site{Service: service, t: f.t}
	s.actions = actions.Start(catalog, actions.Config{Executors: map[string]actions.Executor{"signals": &s.signals}, Journal: Journal, Admit: s.Admit})
	f.t.Cleanup(s.shutDown)
	return s, nil
}

func (s *site) backup() []byte {
	var backup bytes.Buffer
	check(s.t, s.Backup(s.t.Context(), &backup))
	return backup.Bytes()
}

// restore stops a site, and starts it again on a new directory that is made from a backup.
func (f *fleet) restore(s *site, backup []byte) (*site, error) {
	s.shutDown()
	f.dirs[s.config.Name] = f.t.TempDir()
	must(catalog.Restore(f.t.Context(), f.dirs[s.config.Name], bytes.NewReader(backup), int64(len(backup))))
	return f.start(s.config.Name)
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

func (f *fleet) deltaSignedBy(signer string) string { return f.deltaOf(f.north, signer) }

func (f *fleet) deltaOf(s *site, signer string) string {
	return f.sign(signer, &bundle.Manifest{Kind: bundle.Delta, Enclave: s.config.Name, Dataset: rail}, func(_ *bundle.Writer, sink PartSink) error {
		return s.Export(f.t.Context(), rail, sink)
	})
}

func open(path string) (io.Reader, []byte) {
	return bytes.NewReader(must(os.ReadFile(path))), must(bundle.ReadSignature(path))
}

func (s *site) install(path string) (Installed, error) {
	archive, signature := open(path)
	return s.Install(s.t.Context(), s.actions, rail, "admin", archive, signature)
}

func (s *site) take(path string) (Report, error) {
	archive, signature := open(path)
	return s.Import(s.t.Context(), s.dataset(), s.actions, Delta{Archive: archive, Signature: signature})
}

// exchange carries a delta to the core and a bundle back.
func (f *fleet) exchange() (Report, Installed) {
	report := must(f.core.take(f.delta()))
	return report, must(f.north.install(f.bundle(true)))
}

// firstLogged returns the oldest action that is not settled.
func (s *site) firstLogged() (a localAction) {
	check(s.t, s.dataset().Inspect(s.t.Context(), func(tx *dataset.Tx) error {
		a = must(recentEntries(tx, 0))[0].localAction
		return nil
	}))
	return a
}

func (s *site) admin() actions.Session {
	return s.as("admin", Identity{Roles: []string{policy.RoleAdmin}})
}

// standing returns a request's state and fate, and the code of its error.
func (s *site) standing(id string) string {
	r := must(s.admin().Request(s.t.Context(), id))
	return strings.TrimSpace(fmt.Sprint(r.State, " ", r.Fate.Outcome, " ", cmp.Or(r.Error, new(fault.Error)).Code))
}

func (s *site) events(kind actions.Kind) (events []actions.Event) {
	for _, entry := range must(s.admin().Audit(s.t.Context(), actions.AuditFilter{Kind: string(kind), Limit: 1000})).Entries {
		events = append(events, must(entry.Decode()))
	}
	return events
}

func (s *site) update(text string) (dataset.Result, error) {
	return s.dataset().Update(s.t.Context(), dataset.Write{Actor: "admin"}, must(syntax.ParseUpdate(text, syntax.Options{})), sparql.Options{})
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
	request, err := s.as(actor, dispatcher).Propose(s.t.Context(), actions.Proposal{
		Action: action, ObjectID: id, Params: json.RawMessage(params), IdempotencyKey: rand.Text(),
	})
	check(s.t, err)
	equal(s.t, action, request.State, actions.Succeeded)
	return request.ID
}

func (s *site) reroute(shipment, route string) string {
	s.t.Helper()
	_, version := s.object("Shipment", shipment)
	return s.act("ann", "reroute_shipment", shipment, fmt.Sprintf(`{"shipmentVersion":%d,"routeId":%q,"reason":"The line is flooded."}`, version, route))
}

func (s *site) flag(actor, wagon string) string {
	s.t.Helper()
	return s.act(actor, "flag_wagon", wagon, `{"defect":"The brake hose leaks."}`)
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
