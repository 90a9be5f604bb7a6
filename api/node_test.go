package api_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/policytest"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/ontology/outline"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

func startGoverned(t *testing.T) *server {
	s := start(t, service.Config{})
	must(s.catalog.Apply(t.Context(), "d", dataset.Apply{Package: must(policytest.Package(ontology.Report, policytest.Rego))(t)}))(t)
	s.commit(worldPrefix + `INSERT DATA { :seoul a :Order ; :region "KR" ; :customer :acme . :acme a :Customer . :boston a :Order ; :region "US" }`)
	return s
}

func TestANodesHistoryStaysWithinTheView(t *testing.T) {
	s := startGoverned(t)
	s.commit(worldPrefix + `INSERT DATA { :acme :risk "fraud" }`)
	s.commit(worldPrefix + `INSERT DATA { :boston :customer :acme }`)
	s.commit(worldPrefix + `INSERT DATA { :boston :note "elsewhere" }`)
	sizes := func(id, token string) (sizes []int) {
		for _, commit := range decode[wire.NodeHistory](t, s.expect(http.StatusOK, request{path: d + "/node/history?id=" + id, token: token}).body).Commits {
			sizes = append(sizes, len(commit.Changes))
		}
		return sizes
	}
	reader := s.token(inKorea("wide"))
	equal(t, "changes, newest first", fmt.Sprint(sizes("acme", s.admin)), "[1 1 2]")
	equal(t, "those that the reader sees", fmt.Sprint(sizes("acme", reader)), "[2]")
	equal(t, "those of a hidden order", len(sizes("boston", reader)), 0)
}

func TestANodesStatementsStayWithinTheView(t *testing.T) {
	s := startGoverned(t)
	s.commit(worldPrefix + `INSERT DATA { :acme :risk "fraud" . :boston :customer :acme }`)
	count := func(name, token string) int {
		path := d + "/node/statements?term=" + url.QueryEscape("<"+policytest.Namespace+name+">")
		return len(decode[wire.NodeStatements](t, s.expect(http.StatusOK, request{path: path, token: token}).body).Statements)
	}
	reader := s.token(inKorea("wide"))
	equal(t, "all of them", count("acme", s.admin), 4)
	equal(t, "those that the reader sees", count("acme", reader), 2)
	equal(t, "those of a hidden order", count("boston", reader), 0)
}

func TestANodesHistoryIsPaged(t *testing.T) {
	const commits, writers = 1040, 16
	s := startGoverned(t)
	var group sync.WaitGroup
	for w := range writers {
		group.Go(func() {
			for i := w; i < commits; i += writers {
				s.commit(worldPrefix + fmt.Sprintf(`INSERT DATA { :busy :note "%d" }`, i))
			}
		})
	}
	group.Wait()
	first := decode[wire.NodeHistory](t, s.expect(http.StatusOK, request{path: d + "/node/history?id=busy"}).body)
	second := decode[wire.NodeHistory](t, s.expect(http.StatusOK, request{path: d + "/node/history?id=busy&until=" + first.Earlier}).body)
	equal(t, "commits", len(first.Commits)+len(second.Commits), commits)
	equal(t, "the pages meet", second.Commits[0].Number+1, first.Commits[len(first.Commits)-1].Number)
	equal(t, "a third page", second.Earlier, "")
	s.expect(http.StatusNotFound, request{path: d + "/node/history?id=busy&until=9999-x"})
}

func TestTheOutlineStaysWithinTheView(t *testing.T) {
	s := startGoverned(t)
	for token, orders := range map[string]int{s.admin: 2, s.token(inKorea("wide")): 1} {
		overview := s.expect(http.StatusOK, request{path: d + "/ontology/types", token: token}).body
		counts := map[string]int{}
		for _, described := range decode[outline.Overview](t, overview).Types {
			counts[described.Name] = described.Objects
		}
		equal(t, "orders", counts["Order"], orders)
		detail := s.expect(http.StatusOK, request{path: d + "/ontology/types?type=Customer", token: token}).body
		equal(t, "a hidden property is named", strings.Contains(detail, ":risk") || strings.Contains(detail, "/risk"), token == s.admin)
	}
}
