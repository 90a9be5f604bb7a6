package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/onticdb/ontic/api/tools"
	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/weburl"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

const (
	// maxBatch bounds a batch, which the oldest protocol allows. The SDK starts all its calls at once.
	maxBatch   = 32
	parseError = `{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"the message is not JSON"}}`
)

// serveMCP gives each request a server of its own, which is what lets any member answer it.
func serveMCP(c *call) error {
	r := c.Request()
	if origin := r.Header.Get("Origin"); origin != "" && !c.server.cors.allows(origin) && !isOwnOrigin(c, origin) {
		return fault.New(fault.Forbidden, "the origin %.200q is not among the server's cors.origins", origin)
	}
	caller, err := toolCaller(c)
	if err != nil {
		return err
	}
	// The SDK would refuse these in plain text.
	if _, err := c.negotiate([]offer{jsonOffer}); err != nil {
		return err
	}
	if mediaType, _ := mediaTypeOf(r.Header.Get("Content-Type")); mediaType != "application/json" {
		return badRequest(http.StatusUnsupportedMediaType, "an MCP message needs the Content-Type application/json")
	}
	r.Header.Set("Accept", "application/json, text/event-stream") // It wants both, though it never streams here.
	message, err := c.jsonText()
	if err != nil {
		return err
	}
	if len(message) > mcp.DefaultMaxRequestBodyBytes {
		return service.TooLarge("an MCP message may have up to %s", service.Size(mcp.DefaultMaxRequestBodyBytes))
	}
	if !json.Valid(message) {
		return sendJSON(c, http.StatusBadRequest, json.RawMessage(parseError))
	}
	if err := checkEnvelopes(message); err != nil {
		return err
	}
	if mayWrite(message) {
		if err := c.server.node.MustLead(c.op.Dataset); err != nil {
			return err
		}
	}
	r.Body = io.NopCloser(bytes.NewReader(message))
	server := tools.NewMCPServer(&publicTools{caller: caller, server: c.server, request: r})
	mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true, PropagateRequestCancellation: true,
		// A proxy on this host passes on the public name. The origin has then been held to publicURL.
		DisableLocalhostProtection: c.server.publicURL != "",
	}).ServeHTTP(c.Response(), r)
	return nil
}

// checkEnvelopes checks the keys around the arguments of one message, or of each in a batch.
func checkEnvelopes(message []byte) error {
	var batch []json.RawMessage
	if message[0] != '[' || json.Unmarshal(message, &batch) != nil {
		batch = []json.RawMessage{message}
	}
	if len(batch) > maxBatch {
		return service.TooLarge("an MCP batch may have up to %d messages", maxBatch)
	}
	for _, one := range batch {
		var envelope, params map[string]json.RawMessage
		// The SDK answers for a message of the wrong form.
		_ = json.Unmarshal(one, &envelope)
		_ = json.Unmarshal(envelope["params"], &params)
		if err := cmp.Or(checkKeys(envelope, "jsonrpc", "id", "method", "params"), checkKeys(params, "name", "arguments")); err != nil {
			return err
		}
	}
	return nil
}

// checkKeys admits the keys that later protocols add. It refuses a known key in another case, and a
// tool's safeguard outside its arguments, both of which the SDK would pass over.
func checkKeys(object map[string]json.RawMessage, known ...string) error {
	for key := range object {
		miswritten := slices.ContainsFunc(known, func(name string) bool { return name != key && strings.EqualFold(name, key) })
		if miswritten || isProtective(key) {
			return errNotHonoured("the key " + strconv.Quote(key))
		}
	}
	return nil
}

// mayWrite reports whether an MCP message is one for the dataset's leader. A batch is.
func mayWrite(message []byte) bool {
	var peeked struct {
		Method string
		Params struct{ Name string }
	}
	return json.Unmarshal(message, &peeked) != nil || peeked.Method == "tools/call" && tools.Writes(peeked.Params.Name)
}

func isOwnOrigin(c *call, origin string) bool {
	own := weburl.Parse(c.origin())
	return own != nil && strings.EqualFold(origin, own.Scheme+"://"+own.Host)
}

// publicTools does for tools that run on the SDK's goroutines what the router does for a handler:
// it survives a panic, and shows the caller only errors that are meant for it.
type publicTools struct {
	caller  tools.Provider
	server  *Server
	request *http.Request
	// calling makes a batch's calls take turns, as they share one request's claim on memory.
	calling sync.Mutex
}

func (p *publicTools) Tools(ctx context.Context) (_ []wire.ToolDefinition, err error) {
	defer p.publish(&err)
	defer damage.Guard(&err)()
	return p.caller.Tools(ctx)
}

func (p *publicTools) CallTool(ctx context.Context, name string, arguments json.RawMessage) (_ json.RawMessage, err error) {
	defer p.publish(&err)
	defer damage.Guard(&err)()
	p.calling.Lock()
	defer p.calling.Unlock()
	// Before the protocol of 2026-07-28, the SDK lets a call outlive its client and a shutdown.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.request.Context(), cancel)()
	return p.caller.CallTool(ctx, name, arguments)
}

func (p *publicTools) publish(err *error) {
	if *err != nil {
		_, *err = p.server.report(*err, p.request)
	}
}
