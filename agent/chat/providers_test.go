package chat_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/onticdb/ontic/agent/chat"
)

// A provider is a stand-in that keeps the requests that it gets.
type provider struct{ paths, bodies []string }

func (p *provider) serving(answer func(path, body string) http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		p.paths, p.bodies = append(p.paths, r.URL.Path), append(p.bodies, string(body))
		answer(r.URL.Path, string(body))(w, r)
	}
}

func (p *provider) wantLast(t *testing.T, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if last := p.bodies[len(p.bodies)-1]; !strings.Contains(last, part) {
			t.Errorf("the request lacks %s: %s", part, last)
		}
	}
}

func refusing(status int, message string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, fmt.Sprintf(`{"error":{"message":%q}}`, message), status)
	}
}

// converse asks twice. Between the two, the conversation is saved as JSON and gains a call that the model did not make.
func converse(t *testing.T, model *chat.Model) chat.Reply {
	t.Helper()
	tools := []chat.Tool{{Name: "look", Parameters: json.RawMessage(`{"type":"object"}`)}}
	first, err := model.Complete(t.Context(), []chat.Message{chat.User("hello")}, tools, 1)
	if err != nil || len(first.Message.ToolCalls) == 0 {
		t.Fatalf("the first step gave %+v, %v", first, err)
	}
	messages := []chat.Message{chat.User("hello"), first.Message, chat.Result(first.Message.ToolCalls[0], "found"), chat.Calling("check", "{}")}
	saved, err := json.Marshal(messages)
	var restored []chat.Message
	if err = errors.Join(err, json.Unmarshal(saved, &restored)); err == nil {
		_, err = model.Complete(t.Context(), restored, tools, 1)
	}
	if err != nil {
		t.Fatal(err)
	}
	return first
}

const (
	lookCall      = `{"choices":[{"delta":{"tool_calls":[{"id":"c1","function":{"name":"look","arguments":"{}"}}]}}]}`
	reasoningItem = `{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"sealed"}`
	callItem      = `{"type":"function_call","id":"fc_1","call_id":"c1","name":"look","arguments":"{}"}`
)

func TestAnEndpointThatAsksForTheResponsesAPIGetsIt(t *testing.T) {
	var p provider
	handler := p.serving(func(path, _ string) http.HandlerFunc {
		if path != "/responses" {
			return refusing(http.StatusBadRequest, "Function tools are not supported for this model in /v1/chat/completions. Please use /v1/responses instead.")
		}
		return streaming(`{"type":"response.created","response":{"usage":null,"error":null}}`, `{"type":"response.function_call_arguments.delta","delta":"{}"}`,
			`{"type":"response.output_item.done","item":`+reasoningItem+`}`, `{"type":"response.output_item.done","item":`+callItem+`}`,
			`{"type":"response.completed","response":{"usage":{"input_tokens":1000,"output_tokens":100,"total_tokens":1100}}}`)
	})
	reply := converse(t, modelAt(t, chat.Config{Name: "gpt-6-astra", ReasoningEffort: "low", Prices: &chat.Prices{Input: 2, Output: 10}}, handler))
	if got := fmt.Sprint(p.paths, reply.Cost); got != "[/chat/completions /responses /responses] 0.003" {
		t.Errorf("got %s", got)
	}
	p.wantLast(t, reasoningItem+","+callItem+`,{"type":"function_call_output","call_id":"c1","output":"found"},{"type":"function_call","call_id":`,
		`"store":false`, `"reasoning":{"effort":"low"}`, `"max_output_tokens":4096`, `"reasoning.encrypted_content"`,
		`{"type":"function","name":"look","parameters":{"type":"object"},"strict":false}`)

	if _, err := ask(t, modelAt(t, chat.Config{API: chat.Completions}, handler), 1); !strings.Contains(fmt.Sprint(err), "Please use /v1/responses") {
		t.Errorf("with the API chosen, got %v", err)
	}
}

func TestAResponseThatIsNotWholeIsNoReply(t *testing.T) {
	for last, want := range map[string]string{
		`{"type":"response.output_text.delta","delta":"ord-1 was"}`:                                                  "broke off",
		`{"type":"response.incomplete","response":{"incomplete_details":{"reason":"max_output_tokens"}}}`:            "limit of 4096 tokens",
		`{"type":"response.incomplete","response":{"incomplete_details":{"reason":"content_filter"}}}`:               "content_filter",
		`{"type":"response.failed","response":{"error":{"message":"overloaded"}}}`:                                   "overloaded",
		`{"type":"error","message":"no quota"}`:                                                                      "no quota",
		`{"type":"response.completed","response":{"output":[{"type":"message","content":[{"refusal":"I won't"}]}]}}`: "I won't",
	} {
		model := modelAt(t, chat.Config{API: chat.Responses}, streaming(`{"type":"response.output_item.done","item":`+callItem+`}`, last))
		if _, err := ask(t, model, 1); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v", last, err)
		}
	}
}

func TestADeploymentNamesItsTokenLimit(t *testing.T) {
	var p provider
	converse(t, modelAt(t, chat.Config{Name: "support-prod", Prices: &chat.Prices{Output: 10}}, p.serving(func(_, body string) http.HandlerFunc {
		if strings.Contains(body, `"max_tokens"`) {
			return refusing(http.StatusBadRequest, "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.")
		}
		return streaming(lookCall, finish)
	})))
	p.wantLast(t, `"max_completion_tokens":4096`)
	if len(p.bodies) != 3 {
		t.Errorf("%d requests, want one refused and two answered", len(p.bodies))
	}
}

func TestReasoningGoesBackAsItCame(t *testing.T) {
	const signature = `"extra_content":{"google":{"thought_signature":"c2ln"}}`
	for chunk, want := range map[string][]string{
		strings.Replace(lookCall, `"id"`, signature+`,"id"`, 1):                                {`"arguments":"{}"},` + signature, "skip_thought_signature_validator"},
		strings.Replace(lookCall, `"tool_calls"`, `"reasoning":"Hm.","tool_calls"`, 1):         {`"reasoning":"Hm."`},
		strings.Replace(lookCall, `"tool_calls"`, `"reasoning_content":"Hm.","tool_calls"`, 1): {`"reasoning_content":"Hm."`, `"reasoning_content":""`},
		lookCall: nil,
	} {
		var p provider
		converse(t, modelAt(t, chat.Config{}, p.serving(func(_, _ string) http.HandlerFunc { return streaming(chunk, finish) })))
		p.wantLast(t, want...)
		if got := strings.Count(p.bodies[1], `"reasoning`) + strings.Count(p.bodies[1], "extra_content"); got != len(want) {
			t.Errorf("%d members about reasoning, want %d: %s", got, len(want), p.bodies[1])
		}
	}
}

func TestThinkingIsChargedWhereverItIsCounted(t *testing.T) {
	for usage, want := range map[string]string{
		`"completion_tokens":100,"total_tokens":3000`:  "0.022 1900",
		`"completion_tokens":0,"total_tokens":3000`:    "0.022 2000",
		`"completion_tokens":2000,"total_tokens":3000`: "0.022 0",
	} {
		handler := streaming(finish, `{"usage":{"prompt_tokens":1000,`+usage+`}}`)
		reply, err := ask(t, modelAt(t, chat.Config{Prices: &chat.Prices{Input: 2, Output: 10}}, handler), 1)
		if got := fmt.Sprint(reply.Cost, reply.UnseenTokens); err != nil || got != want {
			t.Errorf("%s: got %s, %v; want %s", usage, got, err, want)
		}
	}
}

func TestAnEarlyCountDoesNotStopTheCounting(t *testing.T) {
	model := modelAt(t, chat.Config{Prices: &chat.Prices{Output: 1000}}, func(w http.ResponseWriter, r *http.Request) {
		streaming(`{"usage":{"prompt_tokens":10,"completion_tokens":1}}`)(w, r)
		for r.Context().Err() == nil {
			streaming(`{"choices":[{"delta":{"content":"more"}}]}`)(w, r)
		}
	})
	if reply, err := ask(t, model, 0.1005); !errors.Is(err, chat.ErrTooCostly) || reply.OutputTokens != 101 {
		t.Errorf("stopped at %d tokens: %v", reply.OutputTokens, err)
	}
}
