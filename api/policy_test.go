package api_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/api"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/policytest"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/ontology/outline"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

const worldPrefix = "PREFIX : <" + policytest.Namespace + "> "

func inKorea(roles ...string) dataset.Grant {
	return dataset.Grant{Actor: "kim", Roles: roles, Attributes: map[string]json.RawMessage{"region": []byte(`"KR"`)}}
}

// A replica is a server that holds a sequence of worlds, and a token to read it with.
type replica struct {
	*server
	reader  string
	world   policytest.World
	commits []string // one for each world
}

func startReplica(t *testing.T, rego string, grant dataset.Grant) *replica {
	s := start(t, service.Config{}, api.Config{PublicURL: "http://ontic.example"})
	applied := must(s.catalog.Apply(t.Context(), "d", dataset.Apply{Package: must(policytest.Package(ontology.Report, rego))(t)}))(t)
	return &replica{server: s, reader: s.token(grant), commits: []string{applied.Commit.ID}}
}

func (r *replica) become(world policytest.World) {
	result, err := must(r.catalog.Get("d"))(r.t).Transact(r.t.Context(), dataset.Write{Actor: "sync"}, func(_ context.Context, txn *graph.Txn) error {
		for q := range r.world.Minus(world) {
			txn.DeleteTerms(q)
		}
		for q := range world.Minus(r.world) {
			txn.InsertTerms(q)
		}
		return nil
	})
	check(r.t, err)
	r.world, r.commits = maps.Clone(world), append(r.commits, result.Commit.ID)
}

// incidental is what differs between any two servers: commits, times, hashes and object versions.
var incidental = regexp.MustCompile(`\b\d+-[0-9a-z]{8,}|"(time|created|hash|actor)":"[^"]*"|"(number|version)":\d+|"commit":\{[^}]*\}|(named|graph)\d`)

// answer returns a status and a body, in pieces that are sorted because IDs decide their order.
func (r *replica) answer(ask request) string {
	got := r.do(ask.as(r.reader))
	pieces := strings.FieldsFunc(incidental.ReplaceAllString(got.body, ""), func(c rune) bool {
		return c == '\n' || strings.HasPrefix(got.body, "{") && strings.ContainsRune("[]{},", c)
	})
	slices.Sort(pieces)
	return fmt.Sprintln(got.StatusCode, strings.Join(pieces, "\n"))
}

// feed returns the changes that led to the latest world, having checked the counts given for them.
func (r *replica) feed() (changes []string) {
	after := "?after=" + r.commits[len(r.commits)-2]
	page := decode[struct {
		Commits []struct {
			dataset.Commit
			Changes []wire.QuadChange
		}
	}](r.t, r.expect(http.StatusOK, request{path: d + "/changes" + after, token: r.reader}).body)
	listed := decode[wire.CommitList](r.t, r.expect(http.StatusOK, request{path: d + "/commits" + after, token: r.reader}).body)
	for i, commit := range page.Commits {
		equal(r.t, "the commit as listed", listed.Commits[i], commit.Commit)
		equal(r.t, "the commit's count", commit.Added+commit.Removed, len(commit.Changes))
		equal(r.t, "the commit has an actor", commit.Actor != "", len(commit.Changes) > 0)
		for _, change := range commit.Changes {
			changes = append(changes, fmt.Sprint(change))
		}
	}
	slices.Sort(changes)
	return changes
}

// counts returns the number of objects of each type that has any.
func (r *replica) counts() map[string]int {
	counts := map[string]int{}
	for _, described := range decode[outline.Overview](r.t, r.expect(http.StatusOK, request{path: d + "/ontology/types", token: r.reader}).body).Types {
		if described.Objects > 0 {
			counts[described.Name] = described.Objects
		}
	}
	return counts
}

func readRequests() (requests []request) {
	for _, text := range []string{
		"SELECT * { ?s ?p ?o }",
		"SELECT * { GRAPH ?g { ?s ?p ?o } }",
		"SELECT ?g { GRAPH ?g {} }",
		"SELECT (COUNT(*) AS ?n) { ?s :risk ?o }",
		"SELECT (COUNT(DISTINCT ?o) AS ?n) { ?s :region ?o }",
		"SELECT ?p (COUNT(*) AS ?n) { ?s ?p ?o } GROUP BY ?p",
		"SELECT * { ?s (:about|:customer)* ?o }",
		"SELECT * { ?s a :Order OPTIONAL { ?s :customer [ :risk ?r ] } FILTER NOT EXISTS { ?m :about ?s } }",
		"SELECT * { SERVICE <urn:ontic:dataset:d> { ?s :region ?o } FILTER isIRI(?s) }",
		"SELECT * FROM :n1 { ?s ?p ?o }",
		`SELECT * { SERVICE <urn:ontic:search> { ?s <urn:ontic:search#text> "high KR" ; <urn:ontic:search#score> ?score } }`,
	} {
		requests = append(requests, query(worldPrefix+text))
	}
	requests = append(requests,
		query(worldPrefix+"DESCRIBE :n1 :n2").header("Accept", "application/n-triples"),
		query(worldPrefix+`SELECT * { ?s a :Order ; :region "US" }`).with("explain=true").header("Accept", "text/plain"),
		query(worldPrefix+"SELECT * { :n3 :risk ?o }").with("explain=true").header("Accept", "text/plain"),
		request{path: d}, request{path: d + "/prefixes"}, request{path: "/v1/datasets"},
		request{path: d + "/sparql"}.header("Accept", "application/n-triples"),
		request{path: d + "/data"}.header("Accept", "application/n-quads"),
		request{path: d + "/node/statements?term=" + url.QueryEscape("<"+policytest.Namespace+"n2>")},
		request{path: d + "/data?graph=" + url.QueryEscape(policytest.Namespace+"n1")}.header("Accept", "application/n-triples"),
		request{method: "POST", path: d + "/gizmo", body: `g.V().tag("from").out(null, "via").all()`},
		request{method: "POST", path: d + "/gizmo", body: `g.V(iri("id:n2")).count()`},
		request{method: "POST", path: d + "/graphql", body: `{ nodes { id id:risk } }`},
		turtle("POST", "/validate", worldPrefix+`PREFIX sh: <http://www.w3.org/ns/shacl#> :S sh:targetObjectsOf :risk ; sh:nodeKind sh:IRI .`),
	)
	for _, path := range []string{
		"/objects/Order", "/objects/Memo", "/objects/Customer?order_by=-note",
		"/objects/Customer?filter=" + url.QueryEscape(`{"note": {"exists": true}}`),
		"/objects/Memo?filter=" + url.QueryEscape(`{"about": {"region": "US"}}`),
		"/objects/Customer?text=high+low", "/objects/Customer?text=hihg&search_fields=note", "/objects/Order?text=KR+US+n2&limit=2",
		"/resolve/Order?text=n4", "/resolve/Customer?text=high",
		"/aggregates/Order?group_by=region&aggregates=count",
	} {
		requests = append(requests, request{path: d + path})
	}
	requests = append(requests,
		toolCall("search_objects", `{"object_type": "Customer", "filter": {"note": {"exists": true}}}`),
		toolCall("aggregate_objects", `{"object_type": "Order", "group_by": ["customer.note"]}`),
		toolCall("get_object", `{"object_type": "Customer", "object_id": "n1"}`),
		toolCall("get_links", `{"object_type": "Order", "object_id": "n2", "link": "customer"}`))
	for i := range policytest.Nodes {
		requests = append(requests,
			request{path: fmt.Sprintf("%s/node?id=n%d", d, i)},
			request{path: fmt.Sprintf("%s/objects/Customer/n%d", d, i)}, request{path: fmt.Sprintf("%s/objects/Order/n%d/links/customer", d, i)})
	}
	return requests
}

func TestEveryReadEqualsThatOfAFilteredCopy(t *testing.T) {
	steps := 60
	if testing.Short() {
		steps = 8
	}
	for seed, role := range []string{"narrow", "wide", "open"} {
		t.Run(role, func(t *testing.T) {
			governed, filtered := startReplica(t, policytest.Rego, inKorea(role)), startReplica(t, "", inKorea())
			same := func(what string, ask func(*replica) string) {
				t.Helper()
				if got, want := ask(governed), ask(filtered); got != want || !slices.Contains([]string{"200", "404", "422"}, got[:3]) {
					t.Fatalf("%s: the view gives\n%s\nand the copy\n%s", what, got, want)
				}
			}
			r, world := rand.New(rand.NewPCG(uint64(seed), 3)), policytest.World{}
			shown, hidden := 0, 0
			for step := range steps {
				world.Step(r, 8)
				world.Admit(r)
				world.Admit(r)
				for _, c := range []*replica{governed, filtered} {
					check(t, c.catalog.SetOptions(t.Context(), "d", dataset.Options{UnionDefaultGraph: step%3 == 2, NoUnionDefaultGraph: step%3 != 2}))
				}
				governed.become(world)
				filtered.become(world.Visible(role))
				for _, ask := range readRequests() {
					same(ask.path+ask.body, func(c *replica) string { return c.answer(ask) })
				}
				from, to := r.IntN(step+2), r.IntN(step+2)
				same("as of", func(c *replica) string {
					return c.answer(query("SELECT * { ?s ?p ?o }").with("as-of=" + c.commits[from]))
				})
				same("diff", func(c *replica) string {
					return c.answer(request{path: d + "/diff?from=" + c.commits[from] + "&to=" + c.commits[to]})
				})
				same("feed", func(c *replica) string { return fmt.Sprint("200 ", c.feed()) })
				same("a node's history", func(c *replica) string {
					return c.answer(request{path: fmt.Sprintf("%s/node/history?id=n%d", d, step%policytest.Nodes)})
				})
				same("the outline's counts", func(c *replica) string { return fmt.Sprint("200 ", c.counts()) })
				checkResults(t, governed, filtered)
				shown, hidden = shown+len(filtered.world), hidden+len(governed.world)-len(filtered.world)
			}
			if hidden < 5*steps || shown < 3*steps {
				t.Errorf("in %d steps %d quads were hidden and %d shown: the test is too easy", steps, hidden, shown)
			}
		})
	}
}

// checkResults requires a view's validation results to be those of the copy that are also real.
func checkResults(t *testing.T, governed, filtered *replica) {
	type result struct{ FocusNode, Path, Value, Component, Message string }
	for _, ask := range []request{{path: d + "/violations"}, {method: "POST", path: d + "/validate"}} {
		results := func(r *replica, token string) []result {
			return decode[struct{ Results []result }](t, r.expect(http.StatusOK, ask.as(token)).body).Results
		}
		actual := results(governed, governed.admin)
		want := slices.DeleteFunc(results(filtered, filtered.reader), func(r result) bool {
			return !slices.ContainsFunc(actual, func(a result) bool { a.Message = r.Message; return a == r })
		})
		if got := results(governed, governed.reader); !slices.Equal(got, want) {
			t.Fatalf("%s: got %v, want %v", ask.path, got, want)
		}
	}
}

func TestWritesStayWithinTheView(t *testing.T) {
	s := start(t, service.Config{})
	must(s.catalog.Apply(t.Context(), "d", dataset.Apply{Package: must(policytest.Package(ontology.Enforce, policytest.Rego))(t)}))(t)
	s.commit(worldPrefix + `INSERT DATA {
		:seoul a :Order ; :region "KR" ; :customer :acme . :acme a :Customer ; :risk "fraud" ; :note "old" .
		:boston a :Order ; :region "US" ; :customer :globex . :globex a :Customer . :memo a :Memo ; :about :boston }`)
	writer := s.token(inKorea("open", wire.RoleWriter))
	write := func(text string) request { return update(worldPrefix + text).as(writer) }

	for _, text := range []string{
		`INSERT DATA { :boston :region "KR" }`,
		`INSERT DATA { :acme :risk "fraud" }`,
		`INSERT DATA { :acme :risk "none" }`,
		`INSERT DATA { :new a :Order ; :region "US" }`,
		`INSERT DATA { :memo :about :seoul }`,
		`DELETE DATA { :acme a :Customer . :seoul :customer :acme }`,
	} {
		s.expect(http.StatusForbidden, write(text))
	}
	s.expect(http.StatusForbidden, turtle("POST", "/load", worldPrefix+`:boston :note "seen" .`).as(writer))
	s.expect(http.StatusForbidden, update("INSERT DATA { <urn:a> <urn:b> 1 }").as(s.token(inKorea("wide"))))

	for _, text := range []string{`INSERT { :seoul :note ?r } WHERE { ?c :risk ?r }`, `DELETE DATA { :boston :region "US" }`} {
		equal(t, text+" changed something", decode[dataset.Result](t, s.expect(http.StatusOK, write(text)).body).Changed, false)
	}
	contains(t, s.expect(http.StatusUnprocessableEntity, write(`INSERT DATA { :seoul :region "JP" }`)).body, "MaxCount")
	if refusal := s.expect(http.StatusUnprocessableEntity, write(`DELETE DATA { :globex a :Customer }`)).body; strings.Contains(refusal, "boston") {
		t.Errorf("the refusal names a hidden order: %s", refusal)
	}

	edit := func(method, path, body string) request {
		return request{method: method, path: d + "/objects/" + path, body: body, token: writer}
	}
	s.expect(http.StatusForbidden, edit("PUT", "Order/boston", `{"properties": {"region": "KR"}}`))
	s.expect(http.StatusNotFound, edit("DELETE", "Order/boston", ""))
	s.expect(http.StatusOK, edit("PUT", "Customer/acme", `{"properties": {"note": "replaced"}}`))

	s.expect(http.StatusOK, write(`INSERT DATA { :busan a :Order ; :region "KR" } ; INSERT { ?o :note "local" } WHERE { ?o a :Order }`))
	equal(t, "noted orders", s.rows(query(worldPrefix+`SELECT (COUNT(*) AS ?n) { ?o :note "local" }`)), "2")
	s.expect(http.StatusOK, turtle("PUT", "/data?default", worldPrefix+":acme a :Customer . :globex a :Customer .").as(writer))
	equal(t, "what a replacement leaves", s.rows(query(worldPrefix+"SELECT ?o { ?s :region|:risk ?o } ORDER BY ?o")), "US fraud")
}

func TestThePolicyGovernsAnonymousReadersAndThePast(t *testing.T) {
	s := start(t, service.Config{})
	s.expect(http.StatusOK, request{method: "PATCH", path: d, body: `{"anonymousRead": true}`})
	open := s.commit(worldPrefix + `INSERT DATA { :boston a :Rush ; :region "US" . :acme a :Customer ; :score 3 }`).Commit.ID
	regions, reader := query(worldPrefix+"SELECT ?r { ?o :region ?r }"), s.token(inKorea("narrow"))
	equal(t, "without a policy", s.rows(regions.as(anonymous)), "US")

	must(s.catalog.Apply(t.Context(), "d", dataset.Apply{Package: must(policytest.Package(ontology.Enforce, policytest.Rego))(t)}))(t)
	equal(t, "anonymous", s.rows(regions.as(anonymous)), "")
	equal(t, "before the policy", s.rows(regions.as(reader).with("as-of="+open)), "")
	equal(t, "a subproperty before the ontology", s.rows(query(worldPrefix+"SELECT ?o { :acme ?p ?o }").as(reader).with("as-of="+open)), policytest.Namespace+"Customer")
	equal(t, "admin", s.rows(regions), "US")
	if feed := s.expect(http.StatusOK, request{path: d + "/changes", token: reader}).body; strings.Contains(feed, "boston") {
		t.Errorf("the feed names a hidden order: %s", feed)
	}
}

func TestClaimsReachThePolicy(t *testing.T) {
	p := startProvider(t)
	s := start(t, service.Config{OIDC: &service.OIDC{Issuer: p.url, Audience: "ontic", Attributes: map[string]string{"region": "https://example.org/region"}}})
	must(s.catalog.Apply(t.Context(), "d", dataset.Apply{Package: must(policytest.Package(ontology.Enforce, policytest.Rego))(t)}))(t)
	s.commit(worldPrefix + `INSERT DATA { :boston a :Order ; :region "US" . :seoul a :Order ; :region "KR" }`)
	for _, region := range []string{"KR", "US"} {
		jwt := p.sign(jwtClaims{"roles": "narrow", "https://example.org/region": region})
		equal(t, "regions", s.rows(query(worldPrefix+"SELECT ?r { ?o :region ?r }").as(jwt)), region)
	}
}
