// Package scripted is a stand-in for a language model: an OpenAI-compatible chat endpoint that plays
// a script. It exercises the agent's guards, and says nothing about any real model.
package scripted

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sashabaranov/go-openai"
	"go.yaml.in/yaml/v3"

	"github.com/onticdb/ontic/internal/sleep"
)

// A Turn is one reply.
type Turn struct {
	// Sees are texts that must have reached the model since its last turn, and Hidden are texts that
	// must never have. Otherwise the turn fails, so a script cannot act on what it was not told.
	Sees   []string `yaml:"sees"`
	Hidden []string `yaml:"hidden"`
	Calls  []Call   `yaml:"calls"`
	// Say is plain text.
	Say   string        `yaml:"say"`
	Delay time.Duration `yaml:"delay"`
	// Repeat plays this turn for ever.
	Repeat bool `yaml:"repeat"`
}

// A Call is a use of a tool, which must be among those that the model was shown. In its arguments
// the string "$version(ID)" stands for the last version of that object in the conversation.
type Call struct {
	Tool      string
	Arguments string // JSON
}

// UnmarshalYAML reads `tool: {arguments}`. Arguments given as a string are sent as they are.
func (c *Call) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode || len(node.Content) != 2 {
		return fmt.Errorf("line %d: a call is written as `tool: {arguments}`", node.Line)
	}
	c.Tool = node.Content[0].Value
	if node.Content[1].Kind == yaml.ScalarNode {
		return node.Content[1].Decode(&c.Arguments)
	}
	var arguments map[string]any
	if err := node.Content[1].Decode(&arguments); err != nil {
		return err
	}
	text, err := json.Marshal(arguments)
	c.Arguments = string(text)
	return err
}

// A Model is an http.Handler for POST /chat/completions. It plays its turns once, in order, to
// whichever conversation asks next.
type Model struct {
	mu    sync.Mutex
	turns []Turn
}

// New returns a model at the start of a script.
func New(turns []Turn) *Model { return &Model{turns: turns} }

func (m *Model) next() (Turn, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.turns) == 0 {
		return Turn{}, errors.New("the script has ended")
	}
	turn := m.turns[0]
	if !turn.Repeat {
		m.turns = m.turns[1:]
	}
	return turn, nil
}

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request openai.ChatCompletionRequest
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil || !request.Stream || r.URL.Path != "/chat/completions" {
		refuse(w, errors.New("only streamed chat completions are served"))
		return
	}
	turn, err := m.next()
	if err == nil {
		err = turn.check(request)
	}
	if err != nil {
		refuse(w, err)
		return
	}
	if sleep.For(r.Context(), turn.Delay) {
		turn.play(w, request.Messages, int(r.ContentLength))
	}
}

func refuse(w http.ResponseWriter, err error) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusBadRequest)
	_ = json.NewEncoder(w).Encode(openai.ErrorResponse{Error: &openai.APIError{Message: err.Error()}}) // fails only if the caller has gone
}

func (t Turn) check(request openai.ChatCompletionRequest) error {
	all, news := receivedText(request.Messages)
	for _, text := range t.Sees {
		if !strings.Contains(news, text) {
			return fmt.Errorf("the script expected to see %q in: %s", text, news)
		}
	}
	for _, text := range t.Hidden {
		if strings.Contains(all, text) {
			return fmt.Errorf("the model was shown %q", text)
		}
	}
	for _, call := range t.Calls {
		if !slices.ContainsFunc(request.Tools, func(shown openai.Tool) bool { return shown.Function != nil && shown.Function.Name == call.Tool }) {
			return fmt.Errorf("the script calls %s, which the model was not shown", call.Tool)
		}
	}
	return nil
}

// receivedText returns all that others have said to the model, and the part of it that is new.
func receivedText(messages []openai.ChatCompletionMessage) (all, news string) {
	var text strings.Builder
	start := 0
	for _, message := range messages {
		if message.Role == openai.ChatMessageRoleAssistant {
			start = text.Len()
		} else {
			text.WriteString(message.Content + "\n")
		}
	}
	return text.String(), text.String()[start:]
}

// play streams the turn as real servers do, with each call's arguments split across chunks.
func (t Turn) play(w http.ResponseWriter, conversation []openai.ChatCompletionMessage, promptBytes int) {
	const bytesPerToken = 4
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(chunk openai.ChatCompletionStreamResponse) {
		text, _ := json.Marshal(chunk) // strings and numbers only
		fmt.Fprintf(w, "data: %s\n\n", text)
	}
	choose := func(choice openai.ChatCompletionStreamChoice) {
		send(openai.ChatCompletionStreamResponse{Choices: []openai.ChatCompletionStreamChoice{choice}})
	}
	sendPart := func(part openai.ToolCall) {
		choose(openai.ChatCompletionStreamChoice{Delta: openai.ChatCompletionStreamChoiceDelta{ToolCalls: []openai.ToolCall{part}}})
	}
	choose(openai.ChatCompletionStreamChoice{Delta: openai.ChatCompletionStreamChoiceDelta{Role: openai.ChatMessageRoleAssistant, Content: t.Say}})
	all, _ := receivedText(conversation)
	reason, replyBytes := openai.FinishReasonStop, len(t.Say)
	for i, call := range t.Calls {
		arguments := withVersions(call.Arguments, all)
		id := fmt.Sprintf("call_%d_%d", len(conversation), i)
		sendPart(openai.ToolCall{Index: &i, ID: id, Type: openai.ToolTypeFunction, Function: openai.FunctionCall{Name: call.Tool}})
		for piece := range strings.SplitAfterSeq(arguments, ",") {
			sendPart(openai.ToolCall{Index: &i, Function: openai.FunctionCall{Arguments: piece}})
		}
		reason, replyBytes = openai.FinishReasonToolCalls, replyBytes+len(arguments)
	}
	choose(openai.ChatCompletionStreamChoice{FinishReason: reason})
	send(openai.ChatCompletionStreamResponse{Usage: &openai.Usage{PromptTokens: promptBytes / bytesPerToken, CompletionTokens: 1 + replyBytes/bytesPerToken}})
	fmt.Fprint(w, "data: [DONE]\n\n")
}

var versionOf = regexp.MustCompile(`"\$version\(([^)]+)\)"`)

// withVersions fills in each $version(ID), with null if the conversation has none.
func withVersions(arguments, conversation string) string {
	return versionOf.ReplaceAllStringFunc(arguments, func(placeholder string) string {
		id := versionOf.FindStringSubmatch(placeholder)[1]
		found := regexp.MustCompile(`"id":"`+regexp.QuoteMeta(id)+`","type":"[^"]*","version":(\d+)`).FindAllStringSubmatch(conversation, -1)
		if len(found) == 0 {
			return "null"
		}
		return found[len(found)-1][1]
	})
}
