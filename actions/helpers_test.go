package actions_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/examples/commerce/carrier"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/syntax"
)

const prologue = "PREFIX : <https://example.org/shop#> PREFIX id: <https://example.org/shop/id/> "

func person(id, role, region string, limit int) *policy.Actor {
	return &policy.Actor{ID: id, Roles: []string{role}, Attributes: map[string]json.RawMessage{
		"region": fmt.Appendf(nil, "%q", region), "approvalLimit": fmt.Append(nil, limit),
	}}
}

func clerk() *policy.Actor    { return person("clerk", "clerk", "KR", 25) }
func approver() *policy.Actor { return person("approver", "approver", "KR", 100) }
func admin() *policy.Actor    { return &policy.Actor{ID: "admin", Roles: []string{policy.RoleAdmin}} }

// shopPackage returns the test ontology, with pairs of old and new text replaced in all its files.
func shopPackage(t testing.TB, replacements ...string) *ontology.Package {
	t.Helper()
	source, files := os.DirFS("testdata/shop"), fstest.MapFS{}
	must(t, fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(source, name)
		files[name] = &fstest.MapFile{Data: []byte(strings.NewReplacer(replacements...).Replace(string(text)))}
		return err
	}))
	pkg, err := ontology.ReadFS(files)
	must(t, err)
	return pkg
}

// A shop is a dataset with parcels p0 to p9 in KR and "far" in US, a service and a carrier.
type shop struct {
	t       testing.TB
	catalog *dataset.Catalog
	dataset *dataset.Dataset
	service *actions.Service
	carrier *carrier.Carrier
	config  actions.Config
}

func openShop(t testing.TB, dir string, pkg *ontology.Package) *shop {
	t.Helper()
	catalog, err := dataset.Open(dir, dataset.Config{})
	must(t, err)
	s := &shop{t: t, catalog: catalog}
	_, err = catalog.Apply(t.Context(), "shop", dataset.Apply{Package: pkg})
	must(t, err)
	s.dataset, err = catalog.Get("shop")
	must(t, err)
	return s
}

func (s *shop) stock(parcels int) {
	var data strings.Builder
	for n := range parcels {
		fmt.Fprintf(&data, `id:p%d a :Parcel; :region "KR"; :service "standard"; :held false .`, n)
	}
	must(s.t, s.update(`INSERT DATA { `+data.String()+` id:far a :Parcel; :region "US"; :service "standard"; :held false .
		id:two a :Rate; :service "two_day"; :price 18 . id:next a :Rate; :service "next_day"; :price 42 .
		id:rocket a :Rate; :service "rocket"; :price 1 }`))
}

func carrierAt(t testing.TB, url string) map[string]actions.Executor {
	t.Helper()
	executor, err := actions.NewHTTPExecutor(actions.HTTPService{URL: url})
	must(t, err)
	return map[string]actions.Executor{carrier.Service: executor}
}

func newShop(t testing.TB, replacements ...string) *shop {
	t.Helper()
	s := openShop(t, t.TempDir(), shopPackage(t, replacements...))
	s.stock(10)
	s.serve()
	return s
}

func (s *shop) serve() {
	s.carrier = carrier.New()
	server := httptest.NewServer(s.carrier)
	s.config = actions.Config{Executors: carrierAt(s.t, server.URL), Wait: time.Minute}
	s.service = actions.Start(s.catalog, s.config)
	s.t.Cleanup(func() {
		s.service.Close()
		server.Close()
		must(s.t, s.catalog.Close())
	})
}

func (s *shop) restart() {
	s.service.Close()
	s.service = actions.Start(s.catalog, s.config)
}

func (s *shop) as(actor *policy.Actor) actions.Session { return s.service.As(s.dataset, actor) }

func (s *shop) update(text string) error {
	update, err := syntax.ParseUpdate(prologue+text, syntax.Options{})
	if err == nil {
		_, err = s.dataset.Update(context.Background(), dataset.Write{}, update, sparql.Options{})
	}
	return err
}

func (s *shop) wantData(pattern string) {
	s.t.Helper()
	query, err := syntax.ParseQuery(prologue+"ASK {"+pattern+"}", syntax.Options{})
	must(s.t, err)
	r, err := s.dataset.Read(s.t.Context(), dataset.At{})
	must(s.t, err)
	defer r.Close()
	if holds, err := sparql.Query(s.t.Context(), r.Snapshot(), query, sparql.Options{}).Boolean(); err != nil || !holds {
		s.t.Fatalf("the data does not match %s (%v)", pattern, err)
	}
}

func (s *shop) propose(p actions.Proposal, want actions.State) *actions.Request {
	s.t.Helper()
	return s.in(want)(s.as(clerk()).Propose(s.t.Context(), p))
}

// in returns a check that an answer is a request in a state.
func (s *shop) in(want actions.State) func(*actions.Request, error) *actions.Request {
	return func(r *actions.Request, err error) *actions.Request {
		s.t.Helper()
		must(s.t, err)
		if r.State != want {
			s.t.Fatalf("want the state %s, got %s", want, jsonOf(r))
		}
		return r
	}
}

func (s *shop) refused(want fault.Code) func(*actions.Request, error) {
	return func(_ *actions.Request, err error) {
		s.t.Helper()
		wantCode(s.t, err, want)
	}
}

func (s *shop) awaitState(id string, want actions.State) {
	s.t.Helper()
	rafttest.Eventually(s.t, "the request is "+string(want), func() bool {
		r, err := s.as(admin()).Request(s.t.Context(), id)
		return err == nil && r.State == want
	})
}

func upgrade(parcel, service string) actions.Proposal {
	return actions.Proposal{
		Action: "upgrade", ObjectID: parcel, IdempotencyKey: parcel + service,
		Params: fmt.Appendf(nil, `{"version": 1, "targetService": %q}`, service),
	}
}

func relabel(parcel, label string) actions.Proposal {
	return actions.Proposal{Action: "relabel", ObjectID: parcel, IdempotencyKey: parcel + label, Params: fmt.Appendf(nil, `{"label": %q}`, label)}
}

func with(p actions.Proposal, params string) actions.Proposal {
	p.Params = json.RawMessage(params)
	return p
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantCode(t testing.TB, err error, code fault.Code) {
	t.Helper()
	if !fault.Is(err, code) {
		t.Fatalf("want %s, got %s (%v)", code, jsonOf(err), err)
	}
}

func jsonOf(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

func wantJSON(t testing.TB, got any, want string) {
	t.Helper()
	if text := jsonOf(got); text != want {
		t.Fatalf("got %s, want %s", text, want)
	}
}
