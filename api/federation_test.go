package api_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

func joinWith(endpoint string) request {
	return query(fmt.Sprintf("SELECT ?here ?there { ?s <urn:p> ?here SERVICE <%s> { ?s <urn:q> ?there } }", endpoint))
}

func allowing(url string) service.Config {
	return service.Config{Federation: service.Federation{AllowedHosts: []string{strings.TrimPrefix(url, "http://")}}}
}

func TestLocalServiceRunsUnderTheCallersRights(t *testing.T) {
	s := start(t, service.Config{})
	s.commit("INSERT DATA { <urn:s> <urn:p> 1 }")
	s.expect(http.StatusCreated, request{method: "POST", path: "/v1/datasets/e/load", contentType: "text/turtle", body: "<urn:s> <urn:q> 2 ."})
	scoped := s.token(dataset.Grant{Actor: "partner", Roles: []string{wire.RoleWriter}, Datasets: []string{"d"}})
	for _, endpoint := range []string{"urn:ontic:dataset:e", "../e/sparql", s.url + "/v1/datasets/e/sparql"} {
		equal(t, endpoint, s.rows(joinWith(endpoint)), "1,2")
		s.fails(http.StatusForbidden, fault.Forbidden, joinWith(endpoint).as(scoped))
	}
	copyAll := update("INSERT { ?s ?p ?o } WHERE { SERVICE <urn:ontic:dataset:e> { ?s ?p ?o } }")
	s.fails(http.StatusForbidden, fault.Forbidden, copyAll.as(scoped))
	equal(t, "size", s.size(), 1)
	s.expect(http.StatusOK, copyAll)
	equal(t, "size", s.size(), 2)
}

func TestServiceJoinsAnotherServer(t *testing.T) {
	far := start(t, service.Config{})
	far.commit("INSERT DATA { <urn:s> <urn:q> 2 . <urn:other> <urn:q> 3 }")
	check(t, far.catalog.SetOptions(t.Context(), "d", dataset.Options{AnonymousRead: true}))
	near := start(t, allowing(far.url))
	near.commit("INSERT DATA { <urn:s> <urn:p> 1 }")
	equal(t, "join", near.rows(joinWith(far.url+d+"/sparql")), "1,2")
	near.commit("LOAD <" + far.url + d + "/data?default> INTO GRAPH <urn:copy>")
	equal(t, "size", near.size(), 3)
}

func TestOnlyListedHostsAreReachedAndNeverWithTheToken(t *testing.T) {
	var requests, credentials atomic.Int32
	mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		credentials.Add(int32(len(r.Header["Authorization"])))
		w.Header().Set("Content-Type", "application/sparql-results+json")
		_, _ = io.WriteString(w, `{"head":{"vars":[]},"results":{"bindings":[{}]}}`)
	}))
	defer mock.Close()
	ask := query("ASK { SERVICE <" + mock.URL + "> { } }")

	closed := start(t, service.Config{})
	closed.fails(http.StatusForbidden, fault.Forbidden, ask)
	closed.fails(http.StatusForbidden, fault.Forbidden, update("LOAD <"+mock.URL+">"))
	equal(t, "requests by default", requests.Load(), 0)

	start(t, allowing(mock.URL)).expect(http.StatusOK, ask)
	equal(t, "requests", requests.Load(), 1)
	equal(t, "credentials passed on", credentials.Load(), 0)
}
