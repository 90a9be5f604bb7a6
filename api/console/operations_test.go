package console_test

// These stories show what comes from outside the server: a source's rows, and an enclave's actions.

import (
	"database/sql"
	"encoding/base64"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/api"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/enclave"
	"github.com/onticdb/ontic/enclave/bundle"
	"github.com/onticdb/ontic/examples/commerce/warehouse"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/sources"
	"github.com/onticdb/ontic/wire"
)

func heldRows(t *testing.T, browser driver) {
	path := filepath.Join(t.TempDir(), "warehouse.db")
	check(t, warehouse.Create(t.Context(), path))
	b := &tab{startWith(t, service.Config{Sources: map[string]sources.Location{warehouse.Source: {URL: "sqlite:" + path}}}, api.Config{}), browser}
	sync := func() { b.call("engineer", "POST", commercePath+"/sources/warehouse/sync", "application/json", "{}") }
	sync()
	b.call("engineer", "PATCH", commercePath+"/objects/StockLevel/stk-icn-cbl-905", "application/json", `{"properties": {"onHand": 777}}`)
	db, err := sql.Open("sqlite", path+"?_pragma=busy_timeout(30000)")
	check(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), `UPDATE stock SET on_hand = 555 WHERE id = 'stk-icn-cbl-905'; INSERT INTO stock VALUES ('stk-bad', 'KR', 'fac-icn', 'CBL-905', -1)`)
	check(t, err)
	sync()

	b.enterDemo().visit("#/commerce/operations/sources")
	b.see("dd", "a lag of")
	b.await(find("tr", "stk-bad") + `?.textContent.includes('at least 0')`)
	b.see("tr", "stk-icn-cbl-905c:onHand777xsd:integer555")
}

const railPath = "/v1/datasets/rail"

// signParts makes an archive of a server's multipart answer, signs it with a key, and returns its path.
func (s *server) signParts(route, key string, manifest *bundle.Manifest, begin func(*bundle.Writer) error) string {
	answer := s.call("engineer", "GET", railPath+route, "", "")
	boundary, _, _ := strings.Cut(strings.TrimPrefix(answer, "--"), "\r\n")
	parts := multipart.NewReader(strings.NewReader(answer), boundary)
	private, err := bundle.ReadPrivateKey(key, nil)
	check(s.t, err)
	path := filepath.Join(s.t.TempDir(), "archive")
	check(s.t, bundle.Create(path, private, manifest, func(w *bundle.Writer) error {
		err := begin(w)
		for err == nil {
			var part *multipart.Part
			if part, err = parts.NextPart(); err == nil {
				err = w.AddStream(part.FormName(), part)
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	}))
	return path
}

func (s *server) installBundle(path string) {
	archive, err := os.Open(path)
	check(s.t, err)
	defer archive.Close()
	signature, err := bundle.ReadSignature(path)
	check(s.t, err)
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodPut, s.url+railPath+"/enclave/bundle", archive)
	check(s.t, err)
	request.Header.Set("Content-Type", "application/x-tar")
	request.Header.Set(wire.SignatureHeader, base64.StdEncoding.EncodeToString(signature))
	s.send("engineer", request)
}

func originAndFate(t *testing.T, browser driver) {
	keys := t.TempDir()
	coreKey, northKey := filepath.Join(keys, "core"), filepath.Join(keys, "north")
	for _, key := range []string{coreKey, northKey} {
		_, err := bundle.GenerateKey(key, "")
		check(t, err)
	}
	inspector := enclave.Identity{Roles: []string{"inspector"}}
	terms := map[string]enclave.Terms{"north": {
		Dataset: "rail", BundleKeys: []string{coreKey + ".pub"}, DeltaKeys: []string{northKey + ".pub"}, ReadAs: &inspector,
		Actors: map[string]enclave.Identity{"ivo": inspector}, Actions: []string{"flag_wagon"},
	}}
	start := func(name string) *tab {
		config := enclave.Config{Name: name, Enclaves: terms}
		s := openServer(t, dataset.Config{Local: name != "", Bundled: config.Dataset()})
		for actor, role := range map[string]string{"engineer": wire.RoleAdmin, "ivo": "inspector"} {
			_, err := s.catalog.Tokens.Put(t.Context(), actor, secretOf(actor), dataset.Grant{Actor: actor, Roles: []string{role}})
			check(t, err)
		}
		s.serve(service.Config{Enclave: config}, api.Config{})
		return &tab{s, browser}
	}
	core, north := start(""), start("north")
	pkg, err := ontology.Read("../../examples/rail")
	check(t, err)
	_, err = core.catalog.Apply(t.Context(), "rail", dataset.Apply{Package: pkg})
	check(t, err)
	data, err := rdfio.Open("../../examples/rail/data/freight.ttl", rdfio.Options{})
	check(t, err)
	defer data.Close()
	_, err = core.catalog.Load(t.Context(), "rail", dataset.Load{Documents: slices.Values([]dataset.Document{data.Each})})
	check(t, err)
	brief := func(serial uint64) {
		manifest := &bundle.Manifest{Kind: bundle.Bundle, Serial: serial, Enclave: "north", Dataset: "rail"}
		north.installBundle(core.signParts("/enclave/briefing?enclave=north&ontology="+pkg.Hash(), coreKey+".key", manifest,
			func(w *bundle.Writer) error { return enclave.AddPackage(w, manifest, pkg, []byte("[]")) }))
	}
	brief(1)
	north.call("ivo", "POST", railPath+"/requests", "application/json",
		`{"action_type": "flag_wagon", "object_id": "wag-417", "idempotency_key": "1", "params": {"defect": "The brake hose leaks."}}`)
	north.signIn(north.url, "ivo", "#/rail/approvals?state=mine")
	north.see(".card > header .badge", "Provisional")
	north.see("dd", "Not judged yet")

	delta := north.signParts("/enclave/delta", northKey+".key", &bundle.Manifest{Kind: bundle.Delta, Enclave: "north", Dataset: "rail"}, func(*bundle.Writer) error { return nil })
	core.signIn(core.url, "engineer", "#/rail/operations/enclaves")
	core.choose(delta, delta+".minisig")
	core.click("button", "Verify and import")
	core.click("td a", "Flag wagon")
	core.see("dd", "north, as req-1")

	brief(2)
	north.open(north.url + "/#/rail/approvals?state=mine")
	north.see("dd", "Accepted")
	north.see(".card > header .badge", "Succeeded")
}
