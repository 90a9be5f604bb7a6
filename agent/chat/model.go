// Package chat calls a model at an OpenAI-compatible endpoint without spending more than it is
// allowed to.
//
// It speaks two APIs: chat completions (completions.go) and Responses (responses.go). Nothing follows
// from a model's name, which for a deployment or a gateway says nothing. An endpoint that needs another
// form of request says so in its refusal (dialect.go).
package chat

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync/atomic"

	"github.com/onticdb/ontic/internal/weburl"
)

// DefaultReplyTokens bounds a reply, with the model's thinking.
const DefaultReplyTokens = 4096

const (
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
	// API is by default [Completions], unless the endpoint asks for [Responses].
	API API
	// ReasoningEffort, unless empty, is passed on. The endpoint knows which values its model takes.
	ReasoningEffort string
	// ReplyTokens is by default [DefaultReplyTokens].
	ReplyTokens int
}

// A Model is safe for concurrent use.
type Model struct {
	config  Config
	prices  Prices
	dialect *atomic.Pointer[dialect]
	// reserved are output tokens that a call's allowance must cover beside its reply.
	reserved int
}

// New checks the configuration. It makes no request.
func New(c Config) (*Model, error) {
	address := weburl.Parse(c.URL)
	c.URL, c.ReplyTokens = strings.TrimRight(c.URL, "/"), cmp.Or(c.ReplyTokens, DefaultReplyTokens)
	switch {
	case address == nil:
		return nil, errors.New("the model's URL must be like http://127.0.0.1:11434/v1, without a password or parameters")
	case c.Name == "":
		return nil, errors.New("the model needs a name")
	case c.API != "" && c.API != Completions && c.API != Responses:
		return nil, fmt.Errorf("the model's API must be %s or %s, not %q", Completions, Responses, c.API)
	case c.ReplyTokens < minReplyTokens:
		return nil, fmt.Errorf("a reply needs at least %d tokens", minReplyTokens)
	}
	m := &Model{config: c, dialect: new(atomic.Pointer[dialect])}
	m.dialect.Store(&dialect{api: cmp.Or(c.API, Completions)})
	if c.Prices != nil {
		m.prices = *c.Prices
	} else if !weburl.IsLoopback(address) {
		return nil, errors.New("a model on another machine needs its prices, or the cost ceiling would mean nothing; give 0 if it is free")
	}
	if least := min(m.prices.Input, m.prices.Output); !(least >= 0) || math.IsInf(m.prices.of(1, 1), 0) {
		return nil, errors.New("a price must be a number, zero or more")
	}
	return m, nil
}

// Name returns the model's name.
func (m *Model) Name() string { return m.config.Name }

// Prices returns what the model charges.
func (m *Model) Prices() Prices { return m.prices }

// Reserving returns the same model, whose calls keep back the price of some output tokens. Give it the
// most [Reply.UnseenTokens] so far: thinking that no stream shows cannot be cut off, and not every
// endpoint counts it against a reply's limit.
func (m *Model) Reserving(tokens int) *Model {
	reserving := *m
	reserving.reserved = tokens
	return &reserving
}

// A Reply is the model's next message and what it cost.
type Reply struct {
	Message                   Message
	InputTokens, OutputTokens int
	// UnseenTokens are those of OutputTokens that the endpoint counted in its total alone, or past the limit that it was given.
	UnseenTokens int
	Cost         float64
}

// LeastCost returns the allowance below which [Model.Complete] makes no call.
func (m *Model) LeastCost(messages []Message, tools []Tool) float64 {
	return m.prices.of(promptTokens(messages, tools), m.reserved+minReplyTokens)
}

func promptTokens(messages []Message, tools []Tool) int {
	prompt, _ := json.Marshal(completionsRequest{Messages: messages, Tools: completionsTools(tools)}) // The request reports what cannot be encoded.
	return len(prompt) / promptBytesPerToken
}

// Complete asks for the next message, spending at most allowance dollars. The reply's cost is set
// even beside an error.
func (m *Model) Complete(ctx context.Context, messages []Message, tools []Tool, allowance float64) (Reply, error) {
	input := promptTokens(messages, tools)
	if m.prices.of(input, m.reserved+minReplyTokens) > allowance {
		return Reply{}, ErrTooCostly
	}
	r := &partialReply{prices: m.prices, allowance: allowance, input: input, most: m.config.ReplyTokens, limit: m.config.ReplyTokens}
	if left := allowance - m.prices.of(input, m.reserved); m.prices.of(0, r.most) > left {
		r.limit = int(left / m.prices.of(0, 1))
	}
	asked := request{config: &m.config, messages: messages, tools: tools}
	if m.prices.Output > 0 { // vLLM refuses a limit that its context has no room for, so a free reply is only cut off here
		asked.limit = r.limit
	}
	events, spoken, err := m.open(ctx, asked)
	if err != nil {
		return Reply{}, m.explain(err)
	}
	defer events.Close()
	add := r.addChunk
	if spoken.api == Responses {
		add = r.addEvent
	}
	err = r.read(events, add)
	return r.reply(), m.explain(err)
}

// explain also keeps a key that the endpoint quotes out of traces.
func (m *Model) explain(err error) error {
	switch key := m.config.Key; {
	case err == nil || errors.Is(err, ErrTooCostly):
		return err
	case key != "" && strings.Contains(err.Error(), key):
		err = errors.New(strings.ReplaceAll(err.Error(), key, "[key]"))
	}
	return fmt.Errorf("the model %s failed: %w", m.Name(), err)
}
