package chat

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

type completionsRequest struct {
	Model               string            `json:"model"`
	Messages            []Message         `json:"messages"`
	Tools               []completionsTool `json:"tools,omitempty"`
	MaxTokens           int               `json:"max_tokens,omitempty"`
	MaxCompletionTokens int               `json:"max_completion_tokens,omitempty"`
	ReasoningEffort     string            `json:"reasoning_effort,omitempty"`
	Stream              bool              `json:"stream"`
	StreamOptions       struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
}

type completionsTool struct {
	Type     string `json:"type"`
	Function Tool   `json:"function"`
}

func completionsTools(tools []Tool) (wrapped []completionsTool) {
	for _, tool := range tools {
		wrapped = append(wrapped, completionsTool{functionType, tool})
	}
	return wrapped
}

func (r request) forCompletions(newerLimit bool) completionsRequest {
	body := completionsRequest{
		Model: r.config.Name, Messages: completionsMessages(r.messages), Tools: completionsTools(r.tools),
		MaxTokens: r.limit, ReasoningEffort: r.config.ReasoningEffort, Stream: true,
	}
	body.StreamOptions.IncludeUsage = true
	if newerLimit {
		body.MaxTokens, body.MaxCompletionTokens = 0, r.limit
	}
	return body
}

// unsignedCall is the signature that Gemini documents for a call which its model did not make.
const unsignedCall = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

// completionsMessages returns a conversation as it is sent. Gemini and DeepSeek refuse a call without
// reasoning among calls that have it, so one from [Calling] gets a placeholder.
func completionsMessages(conversation []Message) []Message {
	isSigned := func(call ToolCall) bool { return bytes.Contains(call.ExtraContent, []byte(`"thought_signature"`)) }
	messages, signs, reasons := slices.Clone(conversation), false, false
	for i := range messages {
		m := &messages[i]
		signed := slices.ContainsFunc(m.ToolCalls, isSigned)
		m.Items, signs, reasons = nil, signs || signed, reasons || m.ReasoningContent != nil
		if len(m.ToolCalls) == 0 {
			continue
		}
		if signs && !signed {
			m.ToolCalls = slices.Clone(m.ToolCalls)
			m.ToolCalls[0].ExtraContent = json.RawMessage(unsignedCall)
		}
		if reasons && m.ReasoningContent == nil {
			m.ReasoningContent = new("")
		}
	}
	return messages
}

type completionsChunk struct {
	Choices []struct {
		Delta struct {
			Content, Refusal, Reasoning string
			ReasoningContent            string          `json:"reasoning_content"`
			ExtraContent                json.RawMessage `json:"extra_content"`
			ToolCalls                   []callPart      `json:"tool_calls"`
		}
		FinishReason string `json:"finish_reason"`
	}
	Usage struct {
		Input  int `json:"prompt_tokens"`
		Output int `json:"completion_tokens"`
		Total  int `json:"total_tokens"`
	}
	Error json.RawMessage
}

// A callPart begins or continues the tool call at an index.
type callPart struct {
	ToolCall
	Index int
}

// addChunk takes an event of the chat completions API.
func (r *partialReply) addChunk(data []byte) error {
	var chunk completionsChunk
	if err := json.Unmarshal(data, &chunk); err != nil {
		return fmt.Errorf("its reply is not a stream of chat completion chunks: %w", err)
	}
	if isPresent(chunk.Error) {
		return errors.New(messageOf(chunk.Error))
	}
	if len(chunk.Choices) > 0 {
		delta := chunk.Choices[0].Delta
		r.finish = cmp.Or(r.finish, chunk.Choices[0].FinishReason)
		r.chunks++
		r.bytes += len(delta.Content) + len(delta.Refusal) + max(len(delta.Reasoning), len(delta.ReasoningContent))
		r.text.WriteString(delta.Content)
		r.refusal.WriteString(delta.Refusal)
		r.reasoning.WriteString(delta.Reasoning)
		r.reasoningContent.WriteString(delta.ReasoningContent)
		if isPresent(delta.ExtraContent) {
			r.extraContent = delta.ExtraContent
		}
		for _, part := range delta.ToolCalls {
			r.addCallPart(part)
		}
	}
	r.count(chunk.Usage.Input, chunk.Usage.Output, chunk.Usage.Total)
	return nil
}

// addCallPart starts a new call even at an old index if the part has a new ID, or no ID and a name after
// whole arguments, as some servers number every call 0.
func (r *partialReply) addCallPart(part callPart) {
	call := r.byIndex[part.Index]
	if call == nil || part.ID != "" && part.ID != call.id || part.ID == "" && call.isFollowedBy(part.Function) {
		if r.byIndex == nil {
			r.byIndex = map[int]*partialCall{}
		}
		call = &partialCall{id: part.ID}
		r.calls, r.byIndex[part.Index] = append(r.calls, call), call
	}
	call.name = cmp.Or(call.name, part.Function.Name)
	call.arguments.WriteString(part.Function.Arguments)
	if isPresent(part.ExtraContent) {
		call.extraContent = part.ExtraContent
	}
	r.bytes += len(part.Function.Name) + len(part.Function.Arguments)
}

func (c *partialCall) isFollowedBy(next FunctionCall) bool {
	return next.Name != "" && next.Arguments != "" && json.Valid([]byte(c.arguments.String()))
}
