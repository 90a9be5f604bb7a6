package embeddings_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/sashabaranov/go-openai"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/search/embeddings"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// An endpoint embeds a text as its numbers of "x" and of "y", and answers in reverse order.
type endpoint struct {
	mu    sync.Mutex
	texts []string
	// busy is the number of requests that are yet to be turned away.
	busy int
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request openai.EmbeddingRequestStrings
	if json.NewDecoder(r.Body).Decode(&request) != nil || r.URL.Path != "/v1/embeddings" || r.Header.Get("Authorization") != "Bearer s3cret" {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.busy > 0 {
		e.busy--
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(http.StatusTooManyRequests)
		return
	}
	if slices.Contains(request.Input, "unwelcome") {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	e.texts = append(e.texts, request.Input...)
	var answer openai.EmbeddingResponse
	for i, text := range slices.Backward(request.Input) {
		answer.Data = append(answer.Data, openai.Embedding{Index: i, Embedding: []float32{float32(strings.Count(text, "x")), float32(strings.Count(text, "y"))}})
	}
	_ = json.NewEncoder(w).Encode(answer) // the client reports what it misses
}

// want checks the texts that have arrived since the last call.
func (e *endpoint) want(t *testing.T, texts ...string) {
	t.Helper()
	e.mu.Lock()
	defer e.mu.Unlock()
	if slices.Sort(e.texts); !slices.Equal(e.texts, texts) {
		t.Errorf("the endpoint got %q, want %q", e.texts, texts)
	}
	e.texts = nil
}

func configFor(t *testing.T, handler http.Handler) embeddings.Config {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	t.Setenv("TEST_EMBEDDINGS_TOKEN", "s3cret\n") // as a secret read from a file ends
	return embeddings.Config{URL: server.URL + "/v1/", Model: "m", TokenEnv: "TEST_EMBEDDINGS_TOKEN", BatchSize: 2, Properties: []string{"urn:x:body"}}
}

func TestVectorsAreKeptByModel(t *testing.T) {
	e := &endpoint{busy: 2}
	config, file := configFor(t, e), filepath.Join(t.TempDir(), "cache")
	config.MaxTextBytes = 4
	embed := func(texts ...string) [][]float32 {
		client := must(embeddings.New(config, file))(t)
		defer func() { must(0, client.Close())(t) }()
		return must(client.EmbedTexts(t.Context(), texts))(t)
	}
	if got, want := embed("yy", "x", "xxyé and more", "x"), [][]float32{{0, 2}, {1, 0}, {2, 1}, {1, 0}}; !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %v, want %v", got, want)
	}
	e.want(t, "x", "xxy", "yy")
	embed("x", "y")
	e.want(t, "y")
	config.Model = "another"
	embed("x")
	e.want(t, "x")
}

func TestFailuresOfTheEndpoint(t *testing.T) {
	for _, c := range []struct {
		status    int
		body      string
		retryable bool
	}{
		{http.StatusUnauthorized, `{"error": {"message": "s3cret is wrong"}}`, false},
		{http.StatusTooManyRequests, `s3cret`, true},
		{http.StatusTemporaryRedirect, ``, false},
		{http.StatusOK, `<html>`, true},
		{http.StatusOK, `{"data": []}`, true},
		{http.StatusOK, `{"data": [{"index": 7, "embedding": [1]}]}`, true},
		{http.StatusOK, `{"data": [{"index": 0, "embedding": [0]}]}`, true},
	} {
		config := configFor(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/elsewhere" {
				t.Error("a redirect was followed")
			}
			w.Header().Set("Location", "/elsewhere")
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(c.status)
			_, _ = w.Write([]byte(c.body)) // the client reports what it misses
		}))
		_, err := must(embeddings.New(config, ""))(t).EmbedQuery(t.Context(), "x")
		text := string(must(json.Marshal(err))(t))
		if !fault.Is(err, fault.Unavailable) || strings.Contains(text, "s3cret") || strings.Contains(text, `"retryable":true`) != c.retryable {
			t.Errorf("%d %s: got %s", c.status, c.body, text)
		}
	}
}

func TestBadSettings(t *testing.T) {
	for want, spoil := range map[string]func(*embeddings.Config){
		"url":        func(c *embeddings.Config) { c.URL = "" },
		"parameters": func(c *embeddings.Config) { c.URL += "?api-version=1" },
		"model":      func(c *embeddings.Config) { c.Model = "" },
		"not set":    func(c *embeddings.Config) { c.TokenEnv = "TEST_EMBEDDINGS_UNSET" },
		"full IRI":   func(c *embeddings.Config) { c.Properties = []string{"c:note"} },
		"negative":   func(c *embeddings.Config) { c.BatchSize = -1 },
	} {
		config := configFor(t, &endpoint{})
		spoil(&config)
		if _, err := embeddings.New(config, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

var notes = fstest.MapFS{
	"shapes.ttl": {Data: []byte(`PREFIX : <urn:x:> PREFIX sh: <http://www.w3.org/ns/shacl#>
		[] sh:targetClass :Note ; sh:property [ sh:path :body ], [ sh:path :owner ] .`)},
	"policies/read.rego": {Data: []byte(`package ontic.read
		allow contains {"type": "Note", "filter": {"owner": input.actor.id}}`)},
}

func TestSearchByMeaning(t *testing.T) {
	e := &endpoint{}
	client := must(embeddings.New(configFor(t, e), filepath.Join(t.TempDir(), "cache")))(t)
	defer client.Close()
	catalog := must(dataset.Open(t.TempDir(), dataset.Config{Embedder: client}))(t)
	defer catalog.Close()
	must(catalog.Apply(t.Context(), "d", dataset.Apply{Package: must(ontology.ReadFS(notes))(t)}))(t)
	d := must(catalog.Get("d"))(t)
	put := func(id, body, owner string) dataset.At {
		properties := map[string]json.RawMessage{"body": []byte(`"` + body + `"`), "owner": []byte(`"` + owner + `"`)}
		result := must(d.EditObjects(t.Context(), dataset.Write{}, []objects.Edit{{Op: objects.Put, Type: "Note", ID: id, Properties: properties}}))(t)
		return dataset.At{Commit: result.Commit.ID}
	}
	search := func(actor *policy.Actor, at dataset.At, want ...string) (hint string) {
		t.Helper()
		reader := must(d.As(actor).Read(t.Context(), at))(t)
		defer reader.Close()
		var page objects.Page
		answer := must(must(reader.Objects())(t).Search(t.Context(), objects.SearchRequest{Type: "Note", Meaning: "x?"}))(t)
		must(0, json.Unmarshal(answer, &page))(t)
		if !slices.EqualFunc(page.Objects, want, func(o objects.Object, id string) bool { return o.ID == id }) {
			t.Errorf("got %s, want %v", answer, want)
		}
		return page.Hint
	}
	put("a", "xyy", "kim")
	put("b", "xx", "lee")
	before := put("c", "xxy", "kim")
	e.want(t)

	search(&policy.Actor{ID: "kim"}, dataset.At{}, "c", "a")
	e.want(t, "x?", "xxy", "xyy")
	search(nil, dataset.At{}, "b", "c", "a")
	e.want(t, "x?", "xx")
	put("b", "yyy", "lee")
	search(nil, dataset.At{}, "c", "a", "b")
	search(nil, before, "b", "c", "a")
	search(&policy.Actor{ID: "lee"}, dataset.At{}, "b")
	e.want(t, "x?", "x?", "x?", "yyy")

	put("refused", "unwelcome", "lee")
	put("zero", "no letter of those", "lee")
	put("d", "x", "lee")
	for range 2 {
		if hint := search(&policy.Actor{ID: "lee"}, dataset.At{}, "d", "b"); !strings.Contains(hint, "a text of refused, zero,") {
			t.Errorf("the hint is %q", hint)
		}
	}
	if hint := search(&policy.Actor{ID: "kim"}, dataset.At{}, "c", "a"); hint != "" {
		t.Errorf("an actor who cannot see the object is told %q", hint)
	}
}

func TestAnEndpointThatRefusesEveryTextFailsTheSearch(t *testing.T) {
	config := configFor(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadRequest) }))
	client := must(embeddings.New(config, filepath.Join(t.TempDir(), "cache")))(t)
	defer client.Close()
	if _, err := client.EmbedTexts(t.Context(), []string{"x", "y"}); !fault.Is(err, fault.Unavailable) {
		t.Errorf("got %v", err)
	}
}
