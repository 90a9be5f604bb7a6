package federation_test

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/federation"
)

const (
	triple  = "<urn:s> <urn:p> <urn:o> .\n"
	oneRow  = `{"head":{"vars":["x"]},"results":{"bindings":[{"x":{"type":"uri","value":"urn:o"}}]}}`
	jsonSRJ = "application/sparql-results+json"
)

// serve starts a server, and returns its address and a client that may reach it alone.
func serve(t *testing.T, config federation.Config, handler http.HandlerFunc) (string, *federation.Client) {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	config.AllowedHosts = []string{server.Listener.Addr().String()}
	client, err := federation.NewClient(config)
	if err != nil {
		t.Fatal(err)
	}
	return server.URL, client
}

func load(ctx context.Context, client *federation.Client, address string) (quads []rdf.Quad, err error) {
	err = client.Load(ctx, address, func(quad rdf.Quad) error {
		quads = append(quads, quad.Clone())
		return nil
	})
	return quads, err
}

func wantCode(t *testing.T, what string, err error, code fault.Code) {
	t.Helper()
	if !fault.Is(err, code) {
		t.Errorf("%s: got error %v, want one with code %s", what, err, code)
	}
}

func TestOnlyListedHostsAreReached(t *testing.T) {
	unlisted, _ := serve(t, federation.Config{}, func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("the unlisted server was asked for %s", r.URL)
	})
	file := filepath.Join(t.TempDir(), "data.nt")
	if err := os.WriteFile(file, []byte(triple), 0o600); err != nil {
		t.Fatal(err)
	}
	listed, client := serve(t, federation.Config{}, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.FormValue("to"), http.StatusTemporaryRedirect)
	})
	listedHost, unlistedHost := strings.TrimPrefix(listed, "http://"), strings.TrimPrefix(unlisted, "http://")
	for _, address := range []string{
		unlisted, "file://" + file, "file://" + listedHost + file,
		listed + "/?to=" + unlisted, listed + "/?to=file://" + file,
		"http://" + listedHost + "@" + unlistedHost, "http://user:password@" + listedHost,
	} {
		_, err := load(t.Context(), client, address)
		wantCode(t, "LOAD "+address, err, fault.Forbidden)
		_, err = client.Select(t.Context(), address, "SELECT * {}")
		wantCode(t, "SERVICE "+address, err, fault.Forbidden)
	}

	portless, _, _ := strings.Cut(unlistedHost, ":")
	for _, hosts := range [][]string{nil, {portless}} {
		client, err := federation.NewClient(federation.Config{AllowedHosts: hosts})
		if err != nil {
			t.Fatal(err)
		}
		_, err = load(t.Context(), client, unlisted)
		wantCode(t, fmt.Sprint("allowing ", hosts), err, fault.Forbidden)
	}
}

func TestMalformedHostsAreRefused(t *testing.T) {
	for _, host := range []string{"", "https://example.org", "example.org/sparql", "*.example.org", "me@example.org", ":80", "example.org:web"} {
		_, err := federation.NewClient(federation.Config{AllowedHosts: []string{host}})
		wantCode(t, host, err, fault.InvalidArguments)
	}
}

func TestSelect(t *testing.T) {
	var method, query string
	address, client := serve(t, federation.Config{}, func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("key") != "kept" || r.Header.Get("Authorization") != "" {
			t.Errorf("got %s with headers %v", r.URL, r.Header)
		}
		method, query = r.Method, r.FormValue("query")
		w.Header().Set("Content-Type", jsonSRJ+"; charset=utf-8")
		fmt.Fprint(w, oneRow)
	})
	for want, text := range map[string]string{http.MethodGet: `ASK { ?s ?p "a&b=c+é" }`, http.MethodPost: strings.Repeat("# long\n", 1000)} {
		answer, err := client.Select(t.Context(), address+"/?key=kept", text)
		if err != nil || answer.Rows[0][0] != rdf.IRI("urn:o") || method != want || query != text {
			t.Errorf("by %s, not %s: got %v, %v for %q", method, want, answer, err, query)
		}
	}
}

func TestBadAnswersAreErrors(t *testing.T) {
	for name, c := range map[string]struct {
		header, value string
		status        int
		body          string
		code          fault.Code
	}{
		"refused":   {status: http.StatusBadRequest, code: fault.InvalidArguments},
		"down":      {status: http.StatusBadGateway, code: fault.Unavailable},
		"a page":    {"Content-Type", "text/html", http.StatusOK, oneRow, fault.InvalidArguments},
		"cut short": {status: http.StatusOK, body: oneRow[:len(oneRow)-3], code: fault.InvalidArguments},
		"broken":    {"Content-Length", "500", http.StatusOK, oneRow, fault.Unavailable},
		"a boolean": {status: http.StatusOK, body: `{"head":{},"boolean":true}`, code: fault.InvalidArguments},
		"partial":   {"X-SPARQL-MaxRows", "1", http.StatusOK, oneRow, fault.LimitExceeded},
		"too long":  {status: http.StatusOK, body: oneRow + strings.Repeat(" ", 1000), code: fault.LimitExceeded},
		"a loop":    {"Location", "/", http.StatusFound, "", fault.InvalidArguments},
	} {
		address, client := serve(t, federation.Config{MaxResponseBytes: 1000}, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", jsonSRJ)
			if c.header != "" {
				w.Header().Set(c.header, c.value)
			}
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		_, err := client.Select(t.Context(), address, "SELECT * {}")
		wantCode(t, name, err, c.code)
	}
}

func TestLoad(t *testing.T) {
	address, client := serve(t, federation.Config{MaxResponseBytes: 1000}, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/new/place", http.StatusSeeOther)
		case "/new/place":
			w.Header().Set("Content-Type", "text/turtle")
			fmt.Fprint(w, "<s> <p> <o> .")
		default:
			compressed := gzip.NewWriter(w)
			defer compressed.Close()
			fmt.Fprint(compressed, strings.Repeat(triple, len(r.URL.RawQuery)*100+1))
		}
	})
	for path, want := range map[string]string{"/moved": address + "/new/o", "/data.nt.gz": "urn:o"} {
		if quads, err := load(t.Context(), client, address+path); err != nil || len(quads) != 1 || quads[0].O != rdf.IRI(want) {
			t.Errorf("%s: got %v, %v", path, quads, err)
		}
	}
	_, err := load(t.Context(), client, address+"/data.nt.gz?large")
	wantCode(t, "large once decompressed", err, fault.LimitExceeded)
	_, err = load(t.Context(), client, address+"/picture.png")
	wantCode(t, "not RDF", err, fault.InvalidArguments)
}

func TestLoadRefusesWhatIsNotTheWholeDocument(t *testing.T) {
	for name, c := range map[string]struct {
		header, value string
		status        int
		body          string
		code          fault.Code
	}{
		"timed out":  {"X-SQL-State", "S1TAT", http.StatusOK, triple, fault.LimitExceeded},
		"capped":     {"X-SPARQL-MaxRows", "1", http.StatusOK, triple, fault.LimitExceeded},
		"a range":    {status: http.StatusPartialContent, body: triple, code: fault.LimitExceeded},
		"broken":     {"Content-Length", "500", http.StatusOK, triple, fault.Unavailable},
		"a page":     {"Content-Type", "text/html; charset=utf-8", http.StatusOK, triple, fault.InvalidArguments},
		"empty":      {status: http.StatusOK, code: fault.InvalidArguments},
		"no content": {status: http.StatusNoContent, code: fault.InvalidArguments},
	} {
		address, client := serve(t, federation.Config{}, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/turtle")
			if c.header != "" {
				w.Header().Set(c.header, c.value)
			}
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		_, err := load(t.Context(), client, address+"/data.ttl")
		wantCode(t, name, err, c.code)
	}
}

func TestAStalledResponseEnds(t *testing.T) {
	stall := func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, triple)
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}
	address, client := serve(t, federation.Config{Timeout: 50 * time.Millisecond}, stall)
	_, err := load(t.Context(), client, address+"/data.nt")
	wantCode(t, "the client's limit", err, fault.Timeout)

	address, client = serve(t, federation.Config{}, stall)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err = load(ctx, client, address+"/data.nt"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("past the caller's deadline: got %v", err)
	}
}

func TestAnEndpointThatWantsCredentialsIsExplained(t *testing.T) {
	address, client := serve(t, federation.Config{}, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	if _, err := client.Select(t.Context(), address, "SELECT * {}"); err == nil || !strings.Contains(err.Error(), "send no credentials") {
		t.Errorf("got %v", err)
	}
}
