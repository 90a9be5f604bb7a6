package chat_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/onticdb/ontic/agent/chat"
)

const finish = `{"choices":[{"delta":{},"finish_reason":"stop"}]}`

func modelAt(t *testing.T, config chat.Config, handler http.HandlerFunc) *chat.Model {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	config.URL = server.URL
	if config.Name == "" {
		config.Name = "test"
	}
	model, err := chat.New(config)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func streaming(chunks ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for _, chunk := range chunks {
			fmt.Fprintf(w, "data: %s\n\n", chunk)
		}
	}
}

func ask(t *testing.T, model *chat.Model, allowance float64) (chat.Reply, error) {
	return model.Complete(t.Context(), []chat.Message{chat.User("hello")}, nil, allowance)
}

func TestBadConfigurationsAreRefused(t *testing.T) {
	const local = "http://127.0.0.1:8080/v1"
	for name, config := range map[string]chat.Config{
		"no URL":           {Name: "m", Key: "secret"},
		"unknown API":      {URL: local, Name: "m", API: "grpc"},
		"no name":          {URL: local},
		"password":         {URL: "http://a:b@127.0.0.1/v1", Name: "m"},
		"remote, unpriced": {URL: "https://models.example.org/v1", Name: "m"},
		"negative price":   {URL: local, Name: "m", Prices: &chat.Prices{Input: -1}},
		"NaN price":        {URL: local, Name: "m", Prices: &chat.Prices{Output: math.NaN()}},
	} {
		if _, err := chat.New(config); err == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}

func TestKeyGoesOnlyToTheEndpoint(t *testing.T) {
	var strayed atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayed.Store(true) }))
	defer other.Close()
	redirecting := modelAt(t, chat.Config{Key: "secret"}, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
	})
	if _, err := ask(t, redirecting, 1); err == nil || strayed.Load() {
		t.Errorf("after a redirect: error %v, followed %v", err, strayed.Load())
	}
	quoting := modelAt(t, chat.Config{Key: "secret"}, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "refused: "+r.Header.Get("Authorization"), http.StatusUnauthorized)
	})
	if _, err := ask(t, quoting, 1); err == nil || !strings.Contains(err.Error(), "refused: Bearer [key]") {
		t.Errorf("got %v, want the key sent and then masked", err)
	}
}

func TestCallsAreAssembledFromChunks(t *testing.T) {
	part := func(call string) string { return `{"choices":[{"delta":{"tool_calls":[` + call + `]}}]}` }
	for name, chunks := range map[string][]string{
		"interleaved": {
			part(`{"index":0,"id":"x","function":{"name":"a","arguments":"{\"n\""}}`), part(`{"index":1,"id":"y","function":{"name":"b"}}`),
			part(`{"index":0,"function":{"arguments":":1}"}}`),
		},
		"one index": {part(`{"index":0,"id":"x","function":{"name":"a","arguments":"{\"n\":1}"}}`), part(`{"index":0,"id":"y","function":{"name":"b"}}`)},
		"neither":   {part(`{"function":{"name":"a","arguments":"{\"n\":1}"}}`), part(`{"function":{"name":"b","arguments":"{}"}}`)},
		"no IDs":    {part(`{"index":0,"function":{"name":"a","arguments":"{\"n\":1}"}}`), part(`{"index":1,"function":{"name":"b"}}`)},
	} {
		reply, err := ask(t, modelAt(t, chat.Config{}, streaming(append(chunks, finish)...)), 1)
		got := ""
		for _, call := range reply.Message.ToolCalls {
			got += fmt.Sprint(call.Function.Name, call.Function.Arguments, call.ID != "", " ")
		}
		if want := `a{"n":1}true b{}true `; err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestBrokenReplyIsNoReply(t *testing.T) {
	if _, err := ask(t, modelAt(t, chat.Config{}, streaming(`{"choices":[{"delta":{"content":"The order is"}}]}`)), 1); err == nil {
		t.Error("half a reply was accepted")
	}
}

func TestAReplyThatTheEndpointCutIsNoReply(t *testing.T) {
	cut := func(reason string) http.HandlerFunc {
		return streaming(`{"choices":[{"delta":{"content":"ord-1 was"}}]}`, `{"choices":[{"delta":{},"finish_reason":"`+reason+`"}]}`, "[DONE]")
	}
	for _, reason := range []string{"length", "content_filter", "abort", "model_length", "insufficient_system_resource"} {
		if _, err := ask(t, modelAt(t, chat.Config{}, cut(reason)), 1); err == nil || errors.Is(err, chat.ErrTooCostly) {
			t.Errorf("%s: got %v, want a failure of the model", reason, err)
		}
	}
	priced := modelAt(t, chat.Config{Prices: &chat.Prices{Output: 1000}}, cut("length"))
	if _, err := ask(t, priced, 0.1); !errors.Is(err, chat.ErrTooCostly) {
		t.Errorf("cut at what the allowance buys: got %v", err)
	}
}

func TestAFreeReplyIsLimitedHereAlone(t *testing.T) {
	endless := modelAt(t, chat.Config{}, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "max_tokens") {
			http.Error(w, "max_tokens is too large for the context", http.StatusBadRequest)
			return
		}
		for r.Context().Err() == nil {
			streaming(`{"choices":[{"delta":{"reasoning":"hm"}}]}`)(w, r)
		}
	})
	if reply, err := ask(t, endless, 1); err == nil || reply.OutputTokens != 4097 {
		t.Errorf("stopped at %d tokens: %v", reply.OutputTokens, err)
	}
}

func TestAFailureInTheStreamKeepsItsMessage(t *testing.T) {
	const failure = `{"code":400,"message":"the context is full","type":"invalid_request_error"}`
	for _, event := range []string{"error: " + failure, `data: {"error":` + failure + "}", `data: {"error": ` + failure + "}"} {
		model := modelAt(t, chat.Config{}, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, event, "\n\ndata: [DONE]\n\n") })
		if _, err := ask(t, model, 1); !strings.Contains(fmt.Sprint(err), "the context is full") {
			t.Errorf("%s: got %v", event, err)
		}
	}
}

func TestARefusalInAnotherFormIsQuoted(t *testing.T) {
	const body = `{"object":"error","message":"tool choice is not enabled","code":400}`
	model := modelAt(t, chat.Config{}, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, http.StatusBadRequest) })
	if _, err := ask(t, model, 1); fmt.Sprint(err) != "the model test failed: 400 Bad Request: "+body {
		t.Errorf("got %v", err)
	}
}

func TestOnlyABusyEndpointIsAskedAgain(t *testing.T) {
	for _, c := range []struct {
		status, refusals int
		retryAfter       string
		requests         int
	}{
		{503, 1, "", 2}, {429, 2, "0", 3}, {503, 9, "0", 5}, {429, 1, "3600", 1}, {500, 1, "0", 1}, {502, 1, "0", 2}, {529, 1, "0", 2},
		{429, 1, "3600.5", 1}, {429, 1, "Fri, 01 Jan 2100 00:00:00 GMT", 1}, {429, 1, "Sat, 01 Jan 2000 00:00:00 GMT", 2},
	} {
		var requests atomic.Int64
		model := modelAt(t, chat.Config{}, func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); int(requests.Add(1)) > c.refusals && strings.Contains(string(body), "hello") {
				streaming(finish)(w, r)
				return
			}
			w.Header().Set("Retry-After", c.retryAfter)
			http.Error(w, `{"error":{"message":"Loading model"}}`, c.status)
		})
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		_, err := model.Complete(ctx, []chat.Message{chat.User("hello")}, nil, 1)
		cancel()
		refused := strings.Contains(fmt.Sprint(err), "Loading model")
		if int(requests.Load()) != c.requests || refused != (c.requests <= c.refusals) || !refused && err != nil {
			t.Errorf("%v: %d requests, %v", c, requests.Load(), err)
		}
	}
}

func TestThoughtsAreNotPartOfTheReply(t *testing.T) {
	for _, text := range []string{`<think>Or ord-9?</think>\n\nLate.`, `Or ord-9?</think>Late.`, "Late."} {
		reply, err := ask(t, modelAt(t, chat.Config{}, streaming(`{"choices":[{"delta":{"content":"`+text+`"}}]}`, finish)), 1)
		if err != nil || reply.Message.Content != "Late." {
			t.Errorf("%s: got %q, %v", text, reply.Message.Content, err)
		}
	}
}

func TestCostComesFromReportedUsage(t *testing.T) {
	handler := streaming(finish, `{"usage":{"prompt_tokens":1000,"completion_tokens":100}}`)
	reply, err := ask(t, modelAt(t, chat.Config{Prices: &chat.Prices{Input: 2, Output: 10}}, handler), 1)
	if err != nil || reply.Cost != 0.003 {
		t.Errorf("cost %v, %v; want 0.003", reply.Cost, err)
	}
}

func TestAllowanceHoldsBeforeAndDuringACall(t *testing.T) {
	var requests, limit atomic.Int64
	const dollarsPerToken = 0.001
	endless := modelAt(t, chat.Config{Prices: &chat.Prices{Output: dollarsPerToken * 1e6}}, func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Limit int64 `json:"max_tokens"`
		}
		if json.NewDecoder(r.Body).Decode(&request) == nil {
			limit.Store(request.Limit)
		}
		for requests.Add(1); r.Context().Err() == nil; {
			streaming(`{"choices":[{"delta":{"content":"more"}}]}`)(w, r)
		}
	})
	if reply, err := ask(t, endless, 0.01); !errors.Is(err, chat.ErrTooCostly) || reply.Cost != 0 || requests.Load() != 0 {
		t.Errorf("an unaffordable call: %v, cost %v, %d requests", err, reply.Cost, requests.Load())
	}
	reply, err := ask(t, endless, 0.2505)
	if !errors.Is(err, chat.ErrTooCostly) || limit.Load() != 250 || reply.OutputTokens != 251 {
		t.Errorf("an endless reply: %v, asked for %d tokens, stopped at %d; want 250 and 251", err, limit.Load(), reply.OutputTokens)
	}
}

func TestMillisecondsComeBeforeRetryAfter(t *testing.T) {
	var asked atomic.Bool
	model := modelAt(t, chat.Config{}, func(w http.ResponseWriter, r *http.Request) {
		if asked.Swap(true) {
			streaming(finish)(w, r)
			return
		}
		w.Header().Set("Retry-After", "3600")
		w.Header().Set("Retry-After-Ms", "1")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if _, err := model.Complete(ctx, []chat.Message{chat.User("hello")}, nil, 1); err != nil {
		t.Error(err)
	}
}

func TestCommentsNeitherEndAStreamNorHideItsError(t *testing.T) {
	for last, want := range map[string]string{finish: "<nil>", `{"error":{"message":"the provider has gone"}}`: "the provider has gone"} {
		model := modelAt(t, chat.Config{}, func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, strings.Repeat(": still working\n\n", 1000))
			streaming(last)(w, r)
		})
		if _, err := ask(t, model, 1); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestARefusalOfTheModelIsReported(t *testing.T) {
	model := modelAt(t, chat.Config{}, streaming(`{"choices":[{"delta":{"refusal":"I cannot help."}}]}`, finish))
	if _, err := ask(t, model, 1); !strings.Contains(fmt.Sprint(err), "I cannot help.") {
		t.Errorf("got %v", err)
	}
}
