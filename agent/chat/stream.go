package chat

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/sashabaranov/go-openai"
)

const replyBytesPerToken = 4

// A partialReply is a reply as it arrives. Streaming is what lets a call be cut off when an endpoint
// ignores its token limit.
type partialReply struct {
	prices      Prices
	inputTokens int           // an estimate
	limit       int           // the most tokens that the reply may have
	usage       *openai.Usage // the endpoint's own count, which comes last or never

	text, reasoning, refusal strings.Builder
	calls                    []*partialCall
	byIndex                  map[int]*partialCall
	chunks, bytes            int
	finish                   openai.FinishReason
}

type partialCall struct {
	id, name  string
	arguments strings.Builder
}

func (d *partialReply) read(stream *openai.ChatCompletionStream, allowance float64) error {
	for {
		chunk, err := stream.Recv()
		switch {
		case errors.Is(err, io.EOF):
			return d.checkWhole()
		case err != nil:
			return err
		}
		d.add(chunk)
		if d.prices.of(d.tokens()) > allowance {
			return ErrTooCostly
		}
		if _, output := d.tokens(); output > maxReplyTokens && d.finish == "" {
			return fmt.Errorf("its reply ran past %d tokens", maxReplyTokens)
		}
	}
}

// checkWhole refuses a reply that the model did not end itself. Half a sentence could pass for an
// answer, and half a list of calls for a plan.
func (d *partialReply) checkWhole() error {
	if d.refusal.Len() > 0 {
		return fmt.Errorf("it refused: %s", d.refusal.String())
	}
	switch d.finish {
	case "":
		return errors.New("its reply broke off, or was not a stream of chat completion chunks")
	case openai.FinishReasonLength:
		if d.limit < maxReplyTokens {
			return ErrTooCostly
		}
		return errors.New("its reply was cut off at the token limit, or because its context is full")
	case openai.FinishReasonContentFilter, "abort", "error", "model_length", "insufficient_system_resource":
		return fmt.Errorf("the endpoint cut its reply off: %s", d.finish)
	}
	return nil
}

func (d *partialReply) add(chunk openai.ChatCompletionStreamResponse) {
	if chunk.Usage != nil && chunk.Usage.PromptTokens > 0 && chunk.Usage.CompletionTokens > 0 {
		d.usage = chunk.Usage
	}
	if len(chunk.Choices) == 0 {
		return
	}
	delta := chunk.Choices[0].Delta
	d.finish = cmp.Or(d.finish, chunk.Choices[0].FinishReason)
	d.chunks++
	d.bytes += len(delta.Content) + len(delta.ReasoningContent) + len(delta.Refusal)
	d.reasoning.WriteString(delta.ReasoningContent)
	d.refusal.WriteString(delta.Refusal)
	d.text.WriteString(delta.Content)
	for _, part := range delta.ToolCalls {
		call := d.callOf(part)
		call.name = cmp.Or(call.name, part.Function.Name)
		call.arguments.WriteString(part.Function.Arguments)
		d.bytes += len(part.Function.Name) + len(part.Function.Arguments)
	}
}

// callOf finds the call that a part continues. A new ID starts a new call even at an old index, as
// some servers number every call 0.
func (d *partialReply) callOf(part ToolCall) *partialCall {
	index := 0
	if part.Index != nil {
		index = *part.Index
	}
	call := d.byIndex[index]
	if call == nil || part.ID != "" && part.ID != call.id {
		if d.byIndex == nil {
			d.byIndex = map[int]*partialCall{}
		}
		call = &partialCall{id: part.ID}
		d.calls, d.byIndex[index] = append(d.calls, call), call
	}
	return call
}

func (d *partialReply) tokens() (input, output int) {
	if d.usage != nil {
		return d.usage.PromptTokens, d.usage.CompletionTokens
	}
	return d.inputTokens, max(d.chunks, d.bytes/replyBytesPerToken)
}

func (d *partialReply) reply() Reply {
	r := Reply{Message: Message{Role: openai.ChatMessageRoleAssistant, Content: withoutThoughts(d.text.String())}}
	r.Message.ReasoningContent = d.reasoning.String() // DeepSeek refuses a conversation that has lost it.
	r.InputTokens, r.OutputTokens = d.tokens()
	r.Cost = d.prices.of(r.InputTokens, r.OutputTokens)
	for _, call := range d.calls {
		r.Message.ToolCalls = append(r.Message.ToolCalls, ToolCall{
			ID: cmp.Or(call.id, newCallID()), Type: openai.ToolTypeFunction,
			Function: openai.FunctionCall{Name: call.name, Arguments: cmp.Or(call.arguments.String(), "{}")},
		})
	}
	return r
}

// withoutThoughts drops the reasoning that a server without a reasoning parser leaves in the text. The
// opening tag may have been part of the prompt.
func withoutThoughts(text string) string {
	if _, said, found := strings.Cut(text, "</think>"); found {
		return strings.TrimSpace(said)
	}
	return text
}

// newCallID returns nine letters and digits, the one form that every chat template takes.
func newCallID() string { return rand.Text()[:9] }
