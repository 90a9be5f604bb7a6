package routes

import (
	"encoding/json"

	"github.com/onticdb/ontic/wire"
)

var (
	toolset    = Param{"toolset", "Only the tools of these toolsets, with commas"}
	schemas    = Param{"schemas", "Write the input schemas for a provider that takes only part of JSON Schema: openai-strict or gemini"}
	onlyAction = Param{"action", "Only this action"}
	onlyObject = Param{"object", "Only the object with this ID"}
	onlyActor  = Param{"actor", "Only this actor"}
	pageSize   = Param{"limit", "The most to return: 100 by default, at most 1,000"}

	leftInState = Param{"state", "Only events that left a request in this state"}

	auditSubject = []Param{
		onlyActor, onlyAction, onlyObject,
		{"request", "Only the request with this ID"},
		{"kind", "Only this kind of event"},
		leftInState,
		{"since", "Only from this RFC 3339 time on"},
		{"until", "Only before this RFC 3339 time"},
	}
	auditFilters = append(auditSubject, Param{"after", "Start after the event with this number, such as the previous page's next"})
)

// The agents' tools. The server also describes CallTool once for each built-in tool, by its definition.
var (
	ListTools = get[wire.ToolList]("/tools", wire.ToRead, "List the caller's own tools", toolset, schemas)
	CallTool  = send[json.RawMessage, json.RawMessage]("POST", "/tools/:name", wire.ToRead, "Call one of the caller's tools, such as an action's own", toolset)
	MCP       = send[json.RawMessage, json.RawMessage]("POST", "/mcp", wire.ToRead, "The caller's tools over the Model Context Protocol, without sessions", toolset, schemas)
)

// Action requests.
var (
	ListRequests = get[wire.RequestPage]("/requests", wire.ToRead, "List the action requests that the caller may see, newest first",
		Param{"state", "Only requests in this state; needs_approval lists the approval tasks"}, onlyAction, onlyObject, onlyActor,
		pageSize, Param{"cursor", "The previous page's cursor"})
	Propose    = send[wire.Proposal, wire.ActionRequest]("POST", "/requests", wire.ToAct, "Propose an action, as the tool "+wire.ProposeAction+" does")
	Act        = send[wire.Proposal, wire.ActionRequest]("POST", "/actions/:action", wire.ToAct, "Propose the action in the path")
	GetRequest = get[*wire.ActionRequest]("/requests/:id", wire.ToRead, "Read an action request")
	GetVerbs   = get[wire.RequestVerbs]("/requests/:id/verbs", wire.ToRead, "Whether the policy lets the caller approve, reject or settle a request")
	Approve    = send[wire.Verdict, *wire.ActionRequest]("POST", "/requests/:id/approve", wire.ToAct, "Approve another actor's request, or agree with a shadow one")
	Reject     = send[wire.Verdict, *wire.ActionRequest]("POST", "/requests/:id/reject", wire.ToAct, "Reject another actor's request, or disagree with a shadow one")
	Settle     = send[wire.Settlement, *wire.ActionRequest]("POST", "/requests/:id/settle", wire.ToAct, "Record what became of a request whose outcome is unknown")
)

// The controls over actions.
var (
	GetControls = get[wire.Controls]("/controls", wire.ToRead, "The rollout stages, shadow agreement, kill switch and retention")
	SetStage    = send[wire.StageChange, wire.Controls]("PUT", "/controls/stage", wire.ToManageDataset, "Set the rollout stage of the dataset or of one action")
	Suspend     = send[wire.SuspendRequest, wire.Controls]("PUT", "/controls/suspension", wire.ToAct, "Stop all execution; for the roles admin and operator")
	Resume      = send[None, wire.Controls]("DELETE", "/controls/suspension", wire.ToManageDataset, "Let execution go on",
		Param{"id", "Only if the suspension still has this ID"})
	SetRetention = send[wire.ArgumentRetention, wire.Controls]("PUT", "/controls/retention", wire.ToManageDataset, "Set how long arguments stay in the audit log")
)

// The audit log.
var (
	ListAudit = get[wire.AuditPage]("/audit", wire.ToRead, "List the audit events that policy lets the caller read, oldest first",
		append(auditFilters, pageSize)...)
	ExportAudit    = get[None]("/audit/export", wire.ToRead, "The same events as JSON lines, without a limit", auditFilters...)
	AuditHead      = get[wire.AuditHead]("/audit/head", wire.ToRead, "The signed head of the audit chain")
	VerifyAudit    = get[wire.AuditVerification]("/audit/verify", wire.ToRead, "Check the whole audit chain")
	EraseArguments = send[wire.Erasure, wire.Erased]("POST", "/audit/erase", wire.ToManageDataset, "Erase the arguments of earlier events, keeping the chain whole")
)
