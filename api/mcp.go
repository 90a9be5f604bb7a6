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
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/jsonshape"
	"github.com/onticdb/ontic/internal/weburl"
)

const (
	mcpPath = datasetPath + "/mcp"
	// metadataPath goes before a resource's path (RFC 9728, section 3.1).
	metadataPath = "/.well-known/oauth-protected-resource"
	// maxBatch bounds a batch, which the oldest protocol allows. The SDK starts all its calls at once.
	maxBatch   = 32
	parseError = `{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"the message is not JSON"}}`
)

// resourceMetadata tells an OAuth client where to get a token (RFC 9728).
type resourceMetadata struct {
	Resource             string   `json:"resource"`
	Name                 string   `json:"resource_name"`
	AuthorizationServers []string `json:"authorization_servers,omitempty"`
	BearerMethods        []string `json:"bearer_methods_supported"`
}

func (s *Server) mcpRoutes() []route {
	metadata := func(path, summary string) route {
		return route{
			method: http.MethodGet, path: path, handle: s.describeResource, summary: summary,
			gives: givesJSON, output: jsonshape.Refer[resourceMetadata],
		}
	}
	return []route{
		{
			method: http.MethodPost, path: mcpPath, need: readDataset, runs: onReplica, handle: s.serveMCP, params: []parameter{toolsetParam},
			summary: "The caller's tools over the Model Context Protocol, without sessions", takes: takesJSON, gives: givesJSON,
			output: jsonshape.Refer[json.RawMessage], input: jsonshape.Refer[json.RawMessage],
		},
		metadata(metadataPath, "OAuth metadata of the server"),
		metadata(metadataPath+mcpPath, "OAuth metadata of a dataset's MCP endpoint"),
	}
}

// describeResource answers alike whether or not the dataset exists.
func (s *Server) describeResource(c *call) error {
	return sendJSON(c, http.StatusOK, resourceMetadata{
		Resource: c.origin() + strings.TrimPrefix(c.Request().URL.EscapedPath(), metadataPath),
		Name:     "Ontic", AuthorizationServers: s.authorizationServers, BearerMethods: []string{"header"},
	})
}

// challenges returns the WWW-Authenticate of a request that lacks a valid token.
func (c *call) challenges() []string {
	if c.Path() == mcpPath {
		return []string{`Bearer realm="ontic", resource_metadata="` + c.origin() + metadataPath + c.Request().URL.EscapedPath() + `"`}
	}
	if !offersBasic(c.Request()) {
		return []string{`Bearer realm="ontic"`}
	}
	// Jena reads the first challenge of each header, and sends no password if one of those is Bearer.
	return []string{`Basic realm="ontic", charset="UTF-8", Bearer realm="ontic"`}
}

// serveMCP gives each request a server of its own, which is what lets any member answer it.
func (s *Server) serveMCP(c *call) error {
	r := c.Request()
	if origin := r.Header.Get("Origin"); origin != "" && !s.cors.allows(origin) && !c.isOwnOrigin(origin) {
		return fault.New(fault.Forbidden, "the origin %.200q is not among the server's cors.origins", origin)
	}
	caller, err := c.toolCaller()
	if err != nil {
		return err
	}
	// The SDK would refuse these in plain text.
	if _, err := negotiate(r.Header, []offer{newOffer("json", "application/json")}); err != nil {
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
		return tooLarge("an MCP message may have up to %s", Size(mcp.DefaultMaxRequestBodyBytes))
	}
	if !json.Valid(message) {
		return sendJSON(c, http.StatusBadRequest, json.RawMessage(parseError))
	}
	if err := checkEnvelopes(message); err != nil {
		return err
	}
	if mayWrite(message) {
		if err := c.mustLead(); err != nil {
			return err
		}
	}
	r.Body = io.NopCloser(bytes.NewReader(message))
	server := tools.NewMCPServer(&publicTools{caller: caller, server: s, request: r})
	mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true, PropagateRequestCancellation: true,
		// A proxy on this host passes on the public name. The origin has then been held to publicURL.
		DisableLocalhostProtection: s.publicURL != "",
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
		return tooLarge("an MCP batch may have up to %d messages", maxBatch)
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

func (c *call) isOwnOrigin(origin string) bool {
	own := weburl.Parse(c.origin())
	return own != nil && strings.EqualFold(origin, own.Scheme+"://"+own.Host)
}

// publicTools does for tools that run on the SDK's goroutines what the router does for a handler:
// it survives a panic, and shows the caller only errors that are meant for it.
type publicTools struct {
	caller  *tools.Caller
	server  *Server
	request *http.Request
	// calling makes a batch's calls take turns, as they share one request's claim on memory.
	calling sync.Mutex
}

func (p *publicTools) Tools(ctx context.Context) (_ []tools.Definition, err error) {
	defer p.publish(&err)
	defer recoverInto(&err)
	return p.caller.Tools(ctx)
}

func (p *publicTools) CallTool(ctx context.Context, name string, arguments json.RawMessage) (_ json.RawMessage, err error) {
	defer p.publish(&err)
	defer recoverInto(&err)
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
