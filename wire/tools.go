package wire

import "encoding/json"

// ProposeAction names the tool that proposes any action.
const ProposeAction = "propose_action"

// ToolList is the answer of GET /tools.
type ToolList struct {
	Tools []ToolDefinition `json:"tools"`
}

// A ToolDefinition describes a tool to its callers, in MCP's terms.
type ToolDefinition struct {
	Name         string          `json:"name"`
	Title        string          `json:"title"`
	Description  string          `json:"description"`
	InputSchema  json.RawMessage `json:"inputSchema"`
	OutputSchema json.RawMessage `json:"outputSchema"`
	Annotations  ToolHints       `json:"annotations"`
	// Action is set on an action's own tool.
	Action string `json:"action,omitempty"`
}

// ToolHints tell a client what calling a tool can do.
type ToolHints struct {
	ReadOnly    bool `json:"readOnlyHint"`
	Destructive bool `json:"destructiveHint"`
	Idempotent  bool `json:"idempotentHint"`
	// OpenWorld says that the tool may call a system outside Ontic.
	OpenWorld bool `json:"openWorldHint"`
}

// ResourceMetadata tells an OAuth client where to get a token (RFC 9728).
type ResourceMetadata struct {
	Resource             string   `json:"resource"`
	Name                 string   `json:"resource_name"`
	AuthorizationServers []string `json:"authorization_servers,omitempty"`
	Scopes               []string `json:"scopes_supported,omitempty"`
	BearerMethods        []string `json:"bearer_methods_supported"`
}
