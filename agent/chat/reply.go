package chat

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

const (
	replyBytesPerToken = 4
	// finishedAtLimit is the finish reason of a reply that ran out of tokens or of context.
	finishedAtLimit = "length"
)

// A partialReply is a reply as it arrives, by either API. Streaming is what lets a call be cut off when
// an endpoint ignores its token limit.
type partialReply struct {
	prices    Prices
	allowance float64
	// most is the most tokens that any reply may have, and limit the most that this one can afford.
	most, limit int

	// input is an estimate until the endpoint gives its own counts, which come last or never.
	input, output, unseen int
	// chunks and bytes have arrived since those counts.
	chunks, bytes int

	text, refusal               strings.Builder
	reasoning, reasoningContent strings.Builder
	extraContent                json.RawMessage
	items                       []json.RawMessage
	calls                       []*partialCall
	byIndex                     map[int]*partialCall
	finish                      string
}

type partialCall struct {
	id, name     string
	arguments    strings.Builder
	extraContent json.RawMessage
}

// read gives add the data of each server-sent event. Both APIs put an event's JSON on one line.
func (r *partialReply) read(events io.Reader, add func(data []byte) error) error {
	lines := bufio.NewScanner(events)
	lines.Buffer(nil, maxReplyBytes)
	for lines.Scan() {
		field, data, _ := bytes.Cut(lines.Bytes(), []byte(":"))
		data = bytes.TrimSpace(data)
		switch {
		case string(field) == "error": // Some builds of llama.cpp report a failure so, such as a full context.
			return errors.New(messageOf(data))
		case string(field) != "data" || len(data) == 0:
			continue
		case string(data) == "[DONE]":
			return r.checkWhole()
		}
		if err := add(data); err != nil {
			return cmp.Or(lines.Err(), err)
		}
		if r.prices.of(r.input, r.outputTokens()) > r.allowance {
			return ErrTooCostly
		}
		if r.outputTokens() > r.most && r.finish == "" {
			return fmt.Errorf("its reply ran past %d tokens", r.most)
		}
	}
	return cmp.Or(lines.Err(), r.checkWhole())
}

// checkWhole refuses a reply that the model did not end itself. Half a sentence could pass for an
// answer, and half a list of calls for a plan.
func (r *partialReply) checkWhole() error {
	if r.refusal.Len() > 0 {
		return fmt.Errorf("it refused: %s", r.refusal.String())
	}
	switch r.finish {
	case "":
		return errors.New("its reply broke off, or was not a stream of events")
	case finishedAtLimit:
		if r.limit < r.most {
			return ErrTooCostly
		}
		return fmt.Errorf("its reply was cut off at the limit of %d tokens, or because its context is full", r.most)
	case "content_filter", "abort", "error", "model_length", "insufficient_system_resource":
		return fmt.Errorf("the endpoint cut its reply off: %s", r.finish)
	}
	return nil
}

// count takes the endpoint's counts so far. Gemini and xAI bill thinking as output, but count it only in the total.
func (r *partialReply) count(input, output, total int) {
	billed := max(output, total-input)
	if input <= 0 || billed <= 0 {
		return
	}
	r.input, r.output, r.chunks, r.bytes = input, billed, 0, 0
	r.unseen = billed - min(output, r.limit)
}

func (r *partialReply) outputTokens() int {
	return r.output + max(r.chunks, r.bytes/replyBytesPerToken)
}

func (r *partialReply) reply() Reply {
	m := Message{
		Role: assistantRole, Content: withoutThoughts(r.text.String()),
		Reasoning: r.reasoning.String(), ExtraContent: r.extraContent, Items: r.items,
	}
	if r.reasoningContent.Len() > 0 {
		m.ReasoningContent = new(r.reasoningContent.String())
	}
	for _, call := range r.calls {
		m.ToolCalls = append(m.ToolCalls, ToolCall{
			ID: cmp.Or(call.id, newCallID()), Type: functionType, ExtraContent: call.extraContent,
			Function: FunctionCall{call.name, cmp.Or(call.arguments.String(), "{}")},
		})
	}
	return Reply{Message: m, InputTokens: r.input, OutputTokens: r.outputTokens(), UnseenTokens: r.unseen, Cost: r.prices.of(r.input, r.outputTokens())}
}

// withoutThoughts drops the reasoning that a server without a reasoning parser leaves in the text. The
// opening tag may have been part of the prompt.
func withoutThoughts(text string) string {
	if _, said, found := strings.Cut(text, "</think>"); found {
		return strings.TrimSpace(said)
	}
	return text
}
