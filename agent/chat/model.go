// Package chat calls a model at an OpenAI-compatible endpoint without spending more than it is
// allowed to.
package chat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/sashabaranov/go-openai"

	"github.com/onticdb/ontic/internal/weburl"
)

// The parts of a conversation, as the chat completions protocol has them.
type (
	// A Message is one turn.
	Message = openai.ChatCompletionMessage
	// A ToolCall is the model's wish to use a tool.
	ToolCall = openai.ToolCall
	// A Tool is a function that the model may call.
	Tool = openai.FunctionDefinition
)

const (
	maxReplyTokens = 4096
	// minReplyTokens is the least that is worth asking for: about one tool call.
	minReplyTokens = 64
	// promptBytesPerToken errs towards more tokens: JSON and Korean both run to about three bytes.
	promptBytesPerToken = 2
)

// ErrTooCostly means that a call would have passed its allowance, or was cut off as it did.
var ErrTooCostly = errors.New("the call costs more than is left")

// Prices are in dollars for a million tokens.
type Prices struct{ Input, Output float64 }

func (p Prices) of(input, output int) float64 {
	return (float64(input)*p.Input + float64(output)*p.Output) / 1e6
}

// Config names a model.
type Config struct {
	// URL is the API's base, such as http://127.0.0.1:11434/v1. It has no default.
	URL  string
	Name string
	// Key is sent to URL and nowhere else. It may be empty.
	Key string
	// Prices may be nil only for a model on this machine, which is then free.
	Prices *Prices
}

// A Model is safe for concurrent use.
type Model struct {
	name, key string
	prices    Prices
	client    *openai.Client
}

// New checks the configuration. It makes no request.
func New(c Config) (*Model, error) {
	address := weburl.Parse(c.URL)
	if address == nil {
		return nil, errors.New("the model's URL must be like http://127.0.0.1:11434/v1, without a password or parameters")
	}
	if c.Name == "" {
		return nil, errors.New("the model needs a name")
	}
	m := &Model{name: c.Name, key: c.Key}
	if c.Prices != nil {
		m.prices = *c.Prices
	} else if !weburl.IsLoopback(address) {
		return nil, errors.New("a model on another machine needs its prices, or the cost ceiling would mean nothing; give 0 if it is free")
	}
	if least := min(m.prices.Input, m.prices.Output); !(least >= 0) || math.IsInf(m.prices.of(1, 1), 0) {
		return nil, errors.New("a price must be a number, zero or more")
	}
	settings := openai.DefaultConfig(c.Key)
	settings.BaseURL = strings.TrimRight(c.URL, "/")
	settings.HTTPClient = endpoint{}
	m.client = openai.NewClientWithConfig(settings)
	return m, nil
}

// Name returns the model's name.
func (m *Model) Name() string { return m.name }

// Prices returns what the model charges.
func (m *Model) Prices() Prices { return m.prices }

// A Reply is the model's next message and what it cost.
type Reply struct {
	Message                   Message
	InputTokens, OutputTokens int
	Cost                      float64
}

// Complete asks for the next message, spending at most allowance dollars. The reply's cost is set
// even beside an error.
func (m *Model) Complete(ctx context.Context, messages []Message, tools []Tool, allowance float64) (Reply, error) {
	request := openai.ChatCompletionRequest{Model: m.name, Messages: messages, StreamOptions: &openai.StreamOptions{IncludeUsage: true}}
	for _, tool := range tools {
		request.Tools = append(request.Tools, openai.Tool{Type: openai.ToolTypeFunction, Function: &tool})
	}
	prompt, err := json.Marshal(request)
	if err != nil {
		return Reply{}, err
	}
	inputTokens := len(prompt) / promptBytesPerToken
	if m.prices.of(inputTokens, minReplyTokens) > allowance {
		return Reply{}, ErrTooCostly
	}
	limit := m.affordable(allowance - m.prices.of(inputTokens, 0))
	if m.prices.Output > 0 { // vLLM refuses a limit that its context has no room for, so a free reply is only cut off here
		limitReply(&request, limit)
	}
	stream, err := m.client.CreateChatCompletionStream(ctx, request)
	if err != nil {
		return Reply{}, m.explain(err)
	}
	defer stream.Close()
	d := partialReply{prices: m.prices, inputTokens: inputTokens, limit: limit}
	err = d.read(stream, allowance)
	return d.reply(), m.explain(err)
}

func (m *Model) affordable(dollars float64) (tokens int) {
	if m.prices.of(0, maxReplyTokens) <= dollars {
		return maxReplyTokens
	}
	return int(dollars / m.prices.of(0, 1))
}

// limitReply prefers max_tokens, which is the only limit that some local servers know.
//
//nolint:staticcheck // max_tokens is deprecated only by OpenAI
func limitReply(request *openai.ChatCompletionRequest, tokens int) {
	request.MaxTokens = tokens
	if errors.Is(openai.NewReasoningValidator().Validate(*request), openai.ErrReasoningModelMaxTokensDeprecated) {
		request.MaxTokens, request.MaxCompletionTokens = 0, tokens
	}
}

// explain also keeps a key that the endpoint quotes out of traces.
func (m *Model) explain(err error) error {
	if refusal, ok := errors.AsType[*openai.RequestError](err); ok { // a body that is not in OpenAI's form
		err = fmt.Errorf("%s: %s", refusal.HTTPStatus, strings.TrimSpace(string(refusal.Body)))
	}
	switch {
	case err == nil || errors.Is(err, ErrTooCostly):
		return err
	case m.key != "" && strings.Contains(err.Error(), m.key):
		err = errors.New(strings.ReplaceAll(err.Error(), m.key, "[key]"))
	}
	return fmt.Errorf("the model %s failed: %w", m.name, err)
}

// System returns standing instructions.
func System(text string) Message { return Message{Role: openai.ChatMessageRoleSystem, Content: text} }

// User returns a message from whoever set the goal.
func User(text string) Message { return Message{Role: openai.ChatMessageRoleUser, Content: text} }

// Result returns the answer to a tool call.
func Result(call ToolCall, text string) Message {
	return Message{Role: openai.ChatMessageRoleTool, ToolCallID: call.ID, Content: text}
}

// Calling returns a message in which the model calls one tool.
func Calling(tool, arguments string) Message {
	call := ToolCall{ID: newCallID(), Type: openai.ToolTypeFunction, Function: openai.FunctionCall{Name: tool, Arguments: arguments}}
	return Message{Role: openai.ChatMessageRoleAssistant, ToolCalls: []ToolCall{call}}
}
