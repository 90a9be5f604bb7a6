package client_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/onticdb/ontic/client"
)

// The tests of package api and of the command line run the client against the real server. These
// hold it against what only something else in between would do.

func connect(t *testing.T, handler http.HandlerFunc) *client.Dataset {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	c, err := client.New(server.URL, "secret")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c.Dataset("d")
}

func requireError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the token went to another server") }))
	defer other.Close()
	d := connect(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, other.URL, http.StatusFound) })
	_, err := d.Describe(t.Context())
	requireError(t, err, "302 Found")
}

func TestACutAnswerIsAnError(t *testing.T) {
	d := connect(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "s\r\nurn:a\r\n")
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	})
	answer, err := d.Query(t.Context(), client.Query{Text: "SELECT ?s { ?s ?p ?o }"})
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Close()
	_, err = io.ReadAll(answer)
	requireError(t, err, "incomplete")
}

func TestAnUnansweredWriteHasAnUnknownOutcome(t *testing.T) {
	d := connect(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	_, err := d.Update(t.Context(), client.Update{Text: "CLEAR ALL"})
	requireError(t, err, "outcome is unknown")
}

func TestParseServer(t *testing.T) {
	for server, want := range map[string]string{
		"127.0.0.1:7470":             "http://127.0.0.1:7470",
		"[::1]:7470":                 "http://[::1]:7470",
		"https://example.org/ontic/": "https://example.org/ontic",
		"ftp://example.org":          "",
		"http://me:pw@example.org":   "",
		"":                           "",
	} {
		got := ""
		if address, err := client.ParseServer(server); err == nil {
			got = address.String()
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", server, got, want)
		}
	}
}
