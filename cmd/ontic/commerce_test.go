package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/api/tools"
	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/wire"
)

// A demo is a running "ontic demo".
type demo struct {
	t   *testing.T
	url string
	env []string
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startDemo(t *testing.T) *demo {
	dir := t.TempDir()
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
	p, err := startProcess(dir, env, "demo", "--listen", "127.0.0.1:0")
	succeed(t, err)
	t.Cleanup(func() { succeed(t, p.stop(os.Interrupt)) })
	return &demo{t, p.url, append(env, "ONTIC_SERVER="+p.url)}
}

func (d *demo) command(args ...string) *exec.Cmd {
	cmd := exec.Command("ontic", args...)
	cmd.Env, cmd.Stderr = slices.Clone(d.env), d.t.Output()
	return cmd
}

func (d *demo) token(actor, role, region string, limit int) string {
	secret, err := d.command("token", "create", "--actor", actor, "--role", role,
		"--attr", "region="+region, "--attr", fmt.Sprint("approvalLimit=", limit)).Output()
	succeed(d.t, err)
	return strings.TrimSpace(string(secret))
}

func (d *demo) rest(token string) *client.Dataset {
	c, err := client.New(d.url, token)
	succeed(d.t, err)
	d.t.Cleanup(c.Close)
	return c.Dataset(demoDataset)
}

// An agent calls tools over one surface, and holds each answer to the tool's output schema.
type agentUnderTest struct {
	t     *testing.T
	tools []wire.ToolDefinition
	send  func(name string, arguments json.RawMessage) (json.RawMessage, error)
}

func (d *demo) overREST(token string) *agentUnderTest {
	dataset := d.rest(token)
	defined, err := dataset.Tools(d.t.Context())
	succeed(d.t, err)
	return &agentUnderTest{d.t, defined, func(name string, arguments json.RawMessage) (json.RawMessage, error) {
		return dataset.CallTool(d.t.Context(), name, arguments)
	}}
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

func (d *demo) overMCP(transport mcp.Transport, version string) *agentUnderTest {
	t := d.t
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).
		Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	succeed(t, err)
	t.Cleanup(func() { succeed(t, session.Close()) })
	if got := session.InitializeResult().ProtocolVersion; got != version {
		t.Fatalf("protocol %s, want %s", got, version)
	}
	listed, err := session.ListTools(t.Context(), nil)
	succeed(t, err)
	encoded, err := json.Marshal(listed.Tools)
	succeed(t, err)
	a := &agentUnderTest{t: t, send: func(name string, arguments json.RawMessage) (json.RawMessage, error) {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: arguments})
		succeed(t, err)
		if result.IsError {
			failure := new(fault.Error)
			succeed(t, json.Unmarshal([]byte(result.Content[0].(*mcp.TextContent).Text), failure))
			return nil, failure
		}
		return json.Marshal(result.StructuredContent)
	}}
	succeed(t, json.Unmarshal(encoded, &a.tools))
	return a
}

func fits(schema, value json.RawMessage) error {
	document, badSchema := jsonschema.UnmarshalJSON(bytes.NewReader(schema))
	instance, badValue := jsonschema.UnmarshalJSON(bytes.NewReader(value))
	compiler := jsonschema.NewCompiler()
	if err := errors.Join(badSchema, badValue, compiler.AddResource("urn:schema", document)); err != nil {
		return err
	}
	compiled, err := compiler.Compile("urn:schema")
	if err != nil {
		return err
	}
	return compiled.Validate(instance)
}

func ask[T any](a *agentUnderTest, name, arguments string) (answer T) {
	a.t.Helper()
	text, err := a.send(name, json.RawMessage(arguments))
	succeed(a.t, err)
	tool := a.tools[slices.IndexFunc(a.tools, func(d wire.ToolDefinition) bool { return d.Name == name })]
	succeed(a.t, errors.Join(fits(tool.InputSchema, []byte(arguments)), fits(tool.OutputSchema, text), json.Unmarshal(text, &answer)))
	return answer
}

func (a *agentUnderTest) refused(code fault.Code, name, arguments string) {
	a.t.Helper()
	if answer, err := a.send(name, json.RawMessage(arguments)); !fault.Is(err, code) {
		a.t.Errorf("%s %s: got %s %v, want %s", name, arguments, answer, err, code)
	}
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func expedite(order string, version uint64, service, key string) string {
	return fmt.Sprintf(`{"action_type": "expedite_shipment", "object_id": %q, "idempotency_key": %q, "params":
		{"orderId": %[1]q, "orderVersion": %[3]d, "targetService": %[4]q, "reason": "The carrier missed the pickup."}}`, order, key, version, service)
}

func TestCommerceExample(t *testing.T) {
	surfaces := map[string]func(*demo, string) *agentUnderTest{"REST": (*demo).overREST}
	for _, version := range []string{"2026-07-28", "2025-11-25"} {
		surfaces["MCP "+version] = func(d *demo, token string) *agentUnderTest {
			endpoint := d.url + "/v1/datasets/commerce/mcp"
			return d.overMCP(&mcp.StreamableClientTransport{Endpoint: endpoint, HTTPClient: &http.Client{Transport: bearer(token)}}, version)
		}
		surfaces["stdio "+version] = func(d *demo, token string) *agentUnderTest {
			cmd := d.command("mcp", "--dataset", "commerce")
			cmd.Env = append(cmd.Env, "ONTIC_TOKEN="+token)
			return d.overMCP(&mcp.CommandTransport{Command: cmd}, version)
		}
	}
	for name, connect := range surfaces {
		t.Run(name, func(t *testing.T) {
			d := startDemo(t)
			lead := connect(d, d.token("lead", "support-lead", "KR", 25))
			readsOneRegion(t, lead)
			buysWithinTheLimit(t, lead)
			needsApprovalAboveIt(t, d, lead)
			movesStock(t, lead)
			succeed(t, d.command("audit", "verify", "--dataset", "commerce").Run())
		})
	}
}

const lateOrder = `{"object_type": "Order", "object_id": "ord-4821"}`

func readsOneRegion(t *testing.T, lead *agentUnderTest) {
	expect(t, "tools: seven that read, propose_action and two actions", len(lead.tools), 10)
	described := ask[tools.Ontology](lead, "describe_ontology", `{"object_type": "Order"}`)
	expect(t, "actions on an order", len(described.Actions), 1)
	expect(t, "params described", bytes.Contains(described.Actions[0].Params, []byte("targetService")), true)

	orders := ask[objects.Page](lead, "search_objects", `{"object_type": "Order", "limit": 50}`).Objects
	expect(t, "orders", len(orders), 5)
	for _, order := range orders {
		expect(t, "region of "+order.ID, string(order.Properties["region"]), `"KR"`)
	}
	counted := ask[objects.Groups](lead, "aggregate_objects", `{"object_type": "Order", "group_by": ["region"], "aggregates": ["count"]}`)
	expect(t, "groups", fmt.Sprintf("%d %s", len(counted.Groups), counted.Groups[0].Values["count"]), "1 5")

	order := ask[struct{ Properties struct{ Total float64 } }](lead, "get_object", lateOrder)
	expect(t, "total", order.Properties.Total, 340)
	customer := ask[json.RawMessage](lead, "get_links", `{"object_type": "Order", "object_id": "ord-4821", "link": "customer"}`)
	expect(t, "tier shown", bytes.Contains(customer, []byte(`"gold"`)), true)
	for _, answer := range []json.RawMessage{customer, ask[json.RawMessage](lead, "describe_ontology", `{}`)} {
		expect(t, "riskFlags shown", bytes.Contains(answer, []byte("riskFlags")), false)
	}
	lead.refused(fault.NotFound, "get_object", `{"object_type": "Order", "object_id": "ord-7310"}`)
	lead.refused(fault.NotFound, "propose_action", expedite("ord-7310", 1, "two_day", "abroad"))
	lead.refused(fault.InvalidArguments, "search_objects", `{"object_type": "Order", "limit": 51}`)
}

func cost(t *testing.T, request actions.Request) (dollars float64) {
	succeed(t, json.Unmarshal(request.Evidence["incrementalCost"], &dollars))
	return dollars
}

func buysWithinTheLimit(t *testing.T, lead *agentUnderTest) {
	version := ask[objects.Object](lead, "get_object", lateOrder).Version
	proposal := expedite("ord-4821", version, "two_day", "first")
	lead.refused(fault.InvalidArguments, "propose_action", strings.Replace(expedite("ord-4821", version, "two_day", "terse"), "The carrier missed the pickup.", "late", 1))
	lead.refused("PRECONDITION_FAILED:not_under_customs_hold", "propose_action", expedite("ord-4852", 1, "two_day", "held"))
	rehearsed := ask[actions.Request](lead, "propose_action", `{"dry_run": true, `+proposal[1:])
	expect(t, "a dry run has a diff", len(rehearsed.Diff) > 0, true)
	expect(t, "version after a dry run", ask[objects.Object](lead, "get_object", lateOrder).Version, version)

	request := ask[actions.Request](lead, "propose_action", proposal)
	expect(t, "state", request.State, actions.Succeeded)
	expect(t, "cost", cost(t, request), 18)
	expect(t, "a retry's request", ask[actions.Request](lead, "propose_action", proposal).ID, request.ID)
	expect(t, "version", ask[objects.Object](lead, "get_object", lateOrder).Version, version+1)
	lead.refused(fault.IdempotencyConflict, "propose_action", expedite("ord-4821", version, "next_day", "first"))
	lead.refused(fault.StaleVersion, "propose_action", expedite("ord-4821", version, "next_day", "stale"))

	tried := ask[objects.Page](lead, "search_objects", `{"object_type": "ActionRequest", "filter": {"target": "ord-4821", "state": "succeeded"}}`)
	expect(t, "already tried", len(tried.Objects) == 1 && tried.Objects[0].ID == request.ID, true)
}

func needsApprovalAboveIt(t *testing.T, d *demo, lead *agentUnderTest) {
	version := ask[objects.Object](lead, "get_object", lateOrder).Version
	request := ask[actions.Request](lead, "propose_action", expedite("ord-4821", version, "next_day", "second"))
	expect(t, "state", request.State, actions.NeedsApproval)
	expect(t, "cost", cost(t, request), 42)
	for who, c := range map[string]struct {
		token string
		code  fault.Code
	}{
		"the requester":        {d.token("lead", "approver", "KR", 100), fault.Forbidden},
		"another support lead": {d.token("peer", "support-lead", "KR", 100), fault.Forbidden},
		"too low a limit":      {d.token("junior", "approver", "KR", 41), fault.Forbidden},
		"another region":       {d.token("abroad", "approver", "US", 100), fault.NotFound},
	} {
		if _, err := d.rest(c.token).Approve(t.Context(), request.ID, ""); !fault.Is(err, c.code) {
			t.Errorf("approval by %s: got %v, want %s", who, err, c.code)
		}
	}
	manager := d.rest(d.token("manager", "approver", "KR", 42))
	task, err := manager.Request(t.Context(), request.ID)
	succeed(t, err)
	expect(t, "changes shown to the approver", len(task.Diff), len(request.Diff))
	logged, err := manager.Audit(t.Context(), actions.AuditFilter{Request: request.ID, Kind: string(actions.KindProposal)})
	succeed(t, err)
	expect(t, "proposals that the approver finds in the log", len(logged.Entries), 1)
	_, err = manager.Approve(t.Context(), request.ID, "")
	succeed(t, err)
	request = ask[actions.Request](lead, "get_request", fmt.Sprintf(`{"request_id": %q}`, request.ID))
	expect(t, "state after approval", request.State, actions.Succeeded)

	// The carrier numbers its purchases, so a second confirmation of 2 means that there were no others.
	bought := ask[objects.Page](lead, "get_links", `{"object_type": "Order", "object_id": "ord-4821", "link": "upgradeAttempts", "filter": {"service": "next_day"}}`)
	expect(t, "confirmation", string(bought.Objects[0].Properties["confirmation"]), `"QW-000002"`)
}

func movesStock(t *testing.T, lead *agentUnderTest) {
	const tool, arguments = "inventory_reservation_reassign_inventory", `{"object_id": %q, "idempotency_key": %[1]q,
		"params": {"reservationVersion": 1, "facilityId": "fac-pus", "reason": "Incheon has none left."}}`
	lead.refused("PRECONDITION_FAILED:stock_available", tool, fmt.Sprintf(arguments, "res-4840-1"))
	expect(t, "state", ask[actions.Request](lead, tool, fmt.Sprintf(arguments, "res-4840-2")).State, actions.Succeeded)
	moved := ask[objects.Object](lead, "get_object", `{"object_type": "InventoryReservation", "object_id": "res-4840-2"}`)
	expect(t, "status", string(moved.Properties["status"]), `"held"`)
}
