package chat

import (
	"crypto/rand"
	"encoding/json"
)

const (
	assistantRole = "assistant"
	toolRole      = "tool"
	functionType  = "function"
)

// A Message is one turn of a conversation, in the form of the chat completions API.
type Message struct {
	Role       string     `json:"role"`
	Content    string     `json:"content,omitempty"`
	ToolCalls  []ToolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`

	// The rest is the model's reasoning, which goes back in the member that it came in. DeepSeek and
	// llama.cpp use ReasoningContent, Ollama and vLLM use Reasoning, and Gemini signs in ExtraContent.
	ReasoningContent *string         `json:"reasoning_content,omitempty"`
	Reasoning        string          `json:"reasoning,omitempty"`
	ExtraContent     json.RawMessage `json:"extra_content,omitempty"`
	// Items are the message as the Responses API gave it, with its encrypted reasoning.
	Items []json.RawMessage `json:"items,omitempty"`
}

// A ToolCall is the model's wish to use a tool.
type ToolCall struct {
	ID       string       `json:"id,omitempty"`
	Type     string       `json:"type"`
	Function FunctionCall `json:"function"`
	// ExtraContent holds Gemini's thought signature.
	ExtraContent json.RawMessage `json:"extra_content,omitempty"`
}

// A FunctionCall names a tool and gives its arguments, which ought to be JSON.
type FunctionCall struct {
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments,omitempty"`
}

// A Tool is a function that the model may call.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Parameters is a JSON Schema.
	Parameters json.RawMessage `json:"parameters"`
}

// System returns standing instructions.
func System(text string) Message { return Message{Role: "system", Content: text} }

// User returns a message from whoever set the goal.
func User(text string) Message { return Message{Role: "user", Content: text} }

// Result returns the answer to a tool call.
func Result(call ToolCall, text string) Message {
	return Message{Role: toolRole, ToolCallID: call.ID, Content: text}
}

// Calling returns a message in which the model calls one tool.
func Calling(tool, arguments string) Message {
	return Message{Role: assistantRole, ToolCalls: []ToolCall{{ID: newCallID(), Type: functionType, Function: FunctionCall{tool, arguments}}}}
}

// newCallID returns nine letters and digits, the one form that every chat template takes.
func newCallID() string { return rand.Text()[:9] }
