package chat

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// A responsesRequest carries the whole conversation, and asks the endpoint to store none of it.
type responsesRequest struct {
	Model           string            `json:"model"`
	Input           []json.RawMessage `json:"input"`
	Tools           []responsesTool   `json:"tools,omitempty"`
	MaxOutputTokens int               `json:"max_output_tokens,omitempty"`
	Reasoning       struct {
		Effort string `json:"effort"`
	} `json:"reasoning,omitzero"`
	Include []string `json:"include"`
	Store   bool     `json:"store"`
	Stream  bool     `json:"stream"`
}

type responsesTool struct {
	Type string `json:"type"`
	Tool
	// Strict is sent as false, since by default the API would make every optional argument required.
	Strict bool `json:"strict"`
}

// An item is a message, a call or a call's result.
type item struct {
	Type    string `json:"type"`
	ID      string `json:"id,omitempty"`
	Role    string `json:"role,omitempty"`
	Content string `json:"content,omitempty"`
	CallID  string `json:"call_id,omitempty"`
	FunctionCall
	Output *string `json:"output,omitempty"`
}

const callItem = "function_call"

func (i item) encode() json.RawMessage {
	text, _ := json.Marshal(i) // It has only strings.
	return text
}

// An outputItem is what is read of an item that the model made.
type outputItem struct {
	Type, ID string
	CallID   string `json:"call_id"`
	FunctionCall
	Content []struct{ Text, Refusal string }
}

func (r request) forResponses() responsesRequest {
	body := responsesRequest{Model: r.config.Name, MaxOutputTokens: r.limit, Include: []string{"reasoning.encrypted_content"}, Stream: true}
	body.Reasoning.Effort = r.config.ReasoningEffort
	for _, tool := range r.tools {
		body.Tools = append(body.Tools, responsesTool{Type: functionType, Tool: tool})
	}
	for _, message := range r.messages {
		body.Input = append(body.Input, message.asItems()...)
	}
	return body
}

// asItems gives the model's own items back in their order, which ties its reasoning to its calls.
func (m Message) asItems() (items []json.RawMessage) {
	if m.Role == toolRole {
		return append(items, item{Type: "function_call_output", CallID: m.ToolCallID, Output: &m.Content}.encode())
	}
	if m.Items == nil && m.Content != "" {
		items = append(items, item{Type: "message", Role: m.Role, Content: m.Content}.encode())
	}
	// The calls are taken from ToolCalls, where the caller may have mended their arguments.
	calls := m.ToolCalls
	for _, given := range m.Items {
		var made outputItem
		if json.Unmarshal(given, &made) == nil && made.Type == callItem && len(calls) > 0 {
			given, calls = calls[0].asItem(made.ID), calls[1:]
		}
		items = append(items, given)
	}
	for _, call := range calls {
		items = append(items, call.asItem(""))
	}
	return items
}

func (c ToolCall) asItem(id string) json.RawMessage {
	return item{Type: callItem, ID: id, CallID: c.ID, FunctionCall: c.Function}.encode()
}

type responsesEvent struct {
	Type        string
	Delta, Item json.RawMessage
	Error       json.RawMessage
	Response    struct {
		Output     []json.RawMessage
		Error      json.RawMessage
		Incomplete struct{ Reason string } `json:"incomplete_details"`
		Usage      struct {
			Input  int `json:"input_tokens"`
			Output int `json:"output_tokens"`
			Total  int `json:"total_tokens"`
		}
	}
}

// addEvent takes an event of the Responses API. Deltas are only counted, since each item comes again whole.
func (r *partialReply) addEvent(data []byte) error {
	var event responsesEvent
	if err := json.Unmarshal(data, &event); err != nil {
		return fmt.Errorf("its reply is not a stream of the Responses API's events: %w", err)
	}
	response := event.Response
	r.count(response.Usage.Input, response.Usage.Output, response.Usage.Total)
	switch {
	case isPresent(event.Error):
		return errors.New(messageOf(event.Error))
	case event.Type == "error":
		return errors.New(messageOf(data))
	case event.Type == "response.failed":
		return errors.New(messageOf(response.Error))
	case strings.HasSuffix(event.Type, ".delta"):
		r.chunks++
		r.bytes += len(event.Delta)
	case event.Type == "response.output_item.done":
		r.items = append(r.items, event.Item)
	case event.Type == "response.incomplete" && response.Incomplete.Reason == "max_output_tokens":
		r.finish = finishedAtLimit
	case event.Type == "response.incomplete":
		return fmt.Errorf("the endpoint cut its reply off: %s", cmp.Or(response.Incomplete.Reason, "it gave no reason"))
	case event.Type == "response.completed":
		if len(response.Output) > 0 {
			r.items = response.Output
		}
		r.finish = "stop"
		return r.readItems()
	}
	return nil
}

func (r *partialReply) readItems() error {
	for _, given := range r.items {
		var made outputItem
		if err := json.Unmarshal(given, &made); err != nil {
			return fmt.Errorf("its reply has a malformed item: %w", err)
		}
		switch made.Type {
		case callItem:
			call := &partialCall{id: made.CallID, name: made.Name}
			call.arguments.WriteString(made.Arguments)
			r.calls = append(r.calls, call)
		case "message":
			for _, part := range made.Content {
				r.text.WriteString(part.Text)
				r.refusal.WriteString(part.Refusal)
			}
		}
	}
	return nil
}
