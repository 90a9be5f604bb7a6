package api_test

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/onticdb/ontic/api"
	"github.com/onticdb/ontic/api/tools"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

// What an operation is, for the purpose of rights.
const (
	open    = "open"
	listing = "list"
	current = "current"
	reading = "read"
	acting  = "act"
	writing = "write"
	manage  = "manage"
	tokens  = "tokens"
	watch   = "watch"
)

// kinds classifies every operation in the OpenAPI document; "~" is the dataset's path.
var kinds = map[string][]string{
	open: {"delete /v1/session", "get /healthz", "get /readyz", "get /openapi.json", "get /.well-known/oauth-protected-resource", "get /.well-known/oauth-protected-resource~/mcp",
		"get /v1/session/options", "post /v1/session/authorization", "post /v1/session/code", "post /v1/session/renewal"},
	listing: {"get /v1/datasets", "get /v1/session", "post /v1/session"},
	current: {"get ~/sparql", "post ~/sparql", "post ~/gizmo", "post ~/graphql", "get ~/data", "get ~/data/{path}",
		"get ~/objects", "get ~/objects/{type}", "get ~/objects/{type}/{id}", "get ~/objects/{type}/{id}/links/{link}", "get ~/aggregates/{type}", "get ~/resolve/{type}", "get ~/node", "get ~/context",
		"post ~/search/{type}", "post ~/objects/{type}/{id}/links/{link}", "post ~/aggregates/{type}", "get ~/node/statements"},
	reading: {"get ~", "post ~/validate", "get ~/violations", "get ~/why", "get ~/ontology", "get ~/ontology/diff", "get ~/commits", "get ~/diff", "get ~/changes",
		"get ~/objects/{type}/{id}/annotations", "get ~/tools", "post ~/tools/{name}", "post ~/mcp", "get ~/requests", "get ~/requests/{id}", "get ~/controls",
		"get ~/audit", "get ~/audit/export", "get ~/audit/head", "get ~/audit/verify", "get ~/prefixes", "get ~/ontology/types", "get ~/node/history",
		"get ~/objects/{type}/{id}/provenance", "get ~/requests/events", "get ~/audit/events", "get ~/openapi.json", "get ~/requests/{id}/verbs"},
	// The kill switch checks its own role, once it has been given an owner.
	acting: {"post ~/objects/{type}/{id}/annotations", "post ~/actions/{action}",
		"post ~/requests", "post ~/requests/{id}/approve", "post ~/requests/{id}/reject", "post ~/requests/{id}/settle", "put ~/controls/suspension"},
	writing: {"post ~/load", "post ~/revert", "post ~/patch", "put ~/data", "post ~/data", "delete ~/data", "put ~/data/{path}", "post ~/data/{path}", "delete ~/data/{path}",
		"post ~/objects", "put ~/objects/{type}/{id}", "patch ~/objects/{type}/{id}", "delete ~/objects/{type}/{id}"},
	manage: {"put ~", "patch ~", "delete ~", "put ~/ontology", "post ~/ontology/rollback",
		"get ~/enclave", "put ~/enclave/bundle", "get ~/enclave/delta", "post ~/enclave/delta", "get ~/enclave/imports", "get ~/enclave/briefing",
		"get ~/enclave/writes", "delete ~/enclave/writes",
		"put ~/controls/stage", "put ~/controls/retention", "delete ~/controls/suspension", "post ~/audit/erase",
		"get ~/sources", "get ~/sources/{name}", "post ~/sources/{name}/sync", "get ~/webhooks", "post ~/webhooks/{name}/discard"},
	tokens: {"get /v1/tokens", "post /v1/tokens", "delete /v1/tokens/{id}",
		"get /v1/backup", "post /v1/cluster/members", "delete /v1/cluster/members/{name}"},
	watch: {"get /metrics", "get /v1/cluster"},
}

// classified adds the built-in tools to kinds.
func classified() map[string][]string {
	all := maps.Clone(kinds)
	for _, tool := range tools.Builtins() {
		kind := acting
		if tool.Annotations.ReadOnly {
			kind = reading
		}
		all[kind] = append(slices.Clip(all[kind]), "post ~/tools/"+tool.Name)
	}
	return all
}

func TestEveryRouteIsClassified(t *testing.T) {
	s := start(t, service.Config{})
	var listed []string
	document := decode[struct {
		Paths map[string]map[string]json.RawMessage
	}](t, s.expect(http.StatusOK, request{path: "/openapi.json"}).body)
	for path, operations := range document.Paths {
		for method := range operations {
			listed = append(listed, method+" "+strings.Replace(path, "/v1/datasets/{dataset}", "~", 1))
		}
	}
	known := slices.Concat(slices.Collect(maps.Values(classified()))...)
	slices.Sort(listed)
	slices.Sort(known)
	equal(t, "operations", strings.Join(known, ", "), strings.Join(listed, ", "))
}

func TestRightsOnEveryRoute(t *testing.T) {
	root := start(t, service.Config{})
	admin, writer := []string{wire.RoleAdmin}, []string{wire.RoleWriter}
	grant := func(g dataset.Grant) string {
		g.Actor = "someone"
		return root.token(g)
	}
	reader := []string{open, listing, current, reading}
	actor := slices.Concat(reader, []string{acting})
	for _, c := range []struct {
		name, token string
		public      bool
		allowed     []string
		refusal     int
	}{
		{"no token", anonymous, false, []string{open}, 401},
		{"no token on a public dataset", anonymous, true, []string{open, current}, 401},
		{"a wrong token on a public dataset", "wrong", true, []string{open}, 401},
		{"an expired admin", grant(dataset.Grant{Roles: admin, Expires: time.Now().Add(-time.Hour)}), false, []string{open}, 401},
		{"no role", grant(dataset.Grant{}), false, actor, 403},
		{"another role", grant(dataset.Grant{Roles: []string{"support-lead"}}), false, actor, 403},
		{"a partner", grant(dataset.Grant{Datasets: []string{"d"}, ReadOnly: true}), false, reader, 403},
		{"a read-only admin", grant(dataset.Grant{Roles: admin, ReadOnly: true}), false, append(reader[:4:4], watch), 403},
		{"an admin of another dataset", grant(dataset.Grant{Roles: admin, Datasets: []string{"e"}}), false, []string{open, listing}, 403},
		{"the same on a public dataset", grant(dataset.Grant{Roles: admin, Datasets: []string{"e"}}), true, []string{open, listing, current}, 403},
		{"a writer", grant(dataset.Grant{Roles: writer}), false, append(reader[:4:4], acting, writing), 403},
		{"a monitor", grant(dataset.Grant{Roles: []string{wire.RoleMonitor}}), false, append(reader[:4:4], acting, watch), 403},
		{"an admin of this dataset", grant(dataset.Grant{Roles: admin, Datasets: []string{"d"}}), false, append(reader[:4:4], acting, writing, manage), 403},
		{"an admin", root.admin, false, slices.Collect(maps.Keys(kinds)), 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := root.in(t)
			check(t, s.catalog.SetOptions(t.Context(), "d", dataset.Options{AnonymousRead: c.public}))
			try := func(kind string, r request) {
				status := s.do(r.as(c.token)).StatusCode
				refused := status == http.StatusUnauthorized || status == http.StatusForbidden
				if allowed := slices.Contains(c.allowed, kind); allowed == refused || refused && status != c.refusal || status >= 500 {
					t.Errorf("%s %s: status %d, allowed: %t", r.method, r.path, status, allowed)
				}
				if r.method == "DELETE" && r.path == d && !refused {
					must(s.catalog.Create(t.Context(), "d", dataset.Options{}))(t)
				}
			}
			for kind, operations := range classified() {
				for _, operation := range operations {
					method, path, _ := strings.Cut(strings.NewReplacer("~", d, "{path}", "g", "{id}", "x").Replace(operation), " ")
					try(kind, request{method: strings.ToUpper(method), path: path})
				}
			}
			try(writing, update("CLEAR ALL"))
			try(writing, request{method: "POST", path: d + "/sparql", contentType: "application/x-www-form-urlencoded", body: "update=CLEAR+ALL"})
			try(reading, query("ASK {}").with("as-of=0"))
			try(reading, request{path: d + "/data?as-of=0"})
		})
	}
}

func basic(token string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte("anyone:"+token))
}

func TestTokenLifeCycle(t *testing.T) {
	s := start(t, service.Config{})
	s.expect(http.StatusCreated, request{method: "PUT", path: "/v1/datasets/hidden"})
	token := must(s.client().CreateToken(t.Context(), dataset.Grant{Actor: "partner", Datasets: []string{"d"}}))(t)

	s.expect(http.StatusOK, query("ASK {}").header("Authorization", basic(token.Secret)))
	visible := decode[wire.DatasetList](t, s.expect(http.StatusOK, request{path: "/v1/datasets", token: token.Secret}).body)
	equal(t, "datasets listed", len(visible.Datasets), 1)
	for _, name := range []string{"hidden", "missing"} {
		s.fails(http.StatusForbidden, fault.Forbidden, request{path: "/v1/datasets/" + name, token: token.Secret})
	}
	list := s.expect(http.StatusOK, request{path: "/v1/tokens"}).body
	contains(t, list, token.ID)
	equal(t, "the list shows a secret", strings.Contains(list, token.Secret), false)

	check(t, s.client().RevokeToken(t.Context(), token.ID))
	s.fails(http.StatusUnauthorized, fault.Unauthenticated, query("ASK {}").as(token.Secret))
	challenge := s.do(query("ASK {}").as(anonymous)).Header.Values("WWW-Authenticate")
	equal(t, "the challenges", strings.Join(challenge, "\n"), `Basic realm="ontic", charset="UTF-8", Bearer realm="ontic"`)
	challenge = s.do(query("ASK {}").as(anonymous).header("User-Agent", "Java-http-client/17")).Header.Values("WWW-Authenticate")
	equal(t, "the challenge for Jena", strings.Join(challenge, "\n"), `Basic realm="ontic", charset="UTF-8"`)
}

func TestOnlyAnAdminsLoadCreatesADataset(t *testing.T) {
	s := start(t, service.Config{})
	load := request{method: "POST", path: "/v1/datasets/new/load", contentType: "text/turtle", body: numbers(1)}
	s.fails(http.StatusNotFound, fault.NotFound, load.as(s.token(dataset.Grant{Actor: "etl", Roles: []string{wire.RoleWriter}})))
	s.expect(http.StatusCreated, load)
}

func TestCrossOriginRequests(t *testing.T) {
	const listed, other = "https://app.example.org", "https://other.example.org"
	s := start(t, service.Config{}, api.Config{CORS: api.CORS{Origins: []string{listed}}})
	preflight := request{method: "OPTIONS", path: d + "/sparql", token: anonymous}.header("Access-Control-Request-Method", "POST")
	contains(t, s.expect(http.StatusNoContent, preflight.header("Origin", listed)).Header.Get("Access-Control-Allow-Headers"), "Authorization")
	for origin, want := range map[string]string{listed: listed, other: ""} {
		for _, r := range []request{preflight, query("ASK {}"), query("ASK {}").as(anonymous)} {
			equal(t, "allowed origin", s.do(r.header("Origin", origin)).Header.Get("Access-Control-Allow-Origin"), want)
		}
	}
	form := update("INSERT DATA { <urn:s> <urn:p> 1 }").header("Authorization", basic(s.admin))
	s.fails(http.StatusForbidden, fault.Forbidden, form.header("Origin", other))
	equal(t, "size", s.size(), 0)
	s.expect(http.StatusOK, form.header("Origin", listed))
}
