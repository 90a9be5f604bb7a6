package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// drainTimeout outlasts a proposal's wait for its outcome.
const drainTimeout = 15 * time.Second

// ServeStdio serves a provider's tools over MCP on standard input and output, until the input has
// ended and its calls are answered.
func ServeStdio(ctx context.Context, provider Provider) error {
	err := NewMCPServer(provider).Run(ctx, drainingTransport{&mcp.StdioTransport{}})
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("standard input must have one JSON-RPC message a line: %w", err)
	}
	return err
}

type drainingTransport struct{ mcp.Transport }

func (t drainingTransport) Connect(ctx context.Context) (mcp.Connection, error) {
	connection, err := t.Transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &drainingConnection{Connection: connection, open: map[jsonrpc.ID]bool{}, answered: make(chan struct{}, 1)}, nil
}

// A drainingConnection holds back the end of its input, or a bad line, while calls are open. The SDK
// drops their answers on either, which would hide from a script whether its action happened.
type drainingConnection struct {
	mcp.Connection
	answered chan struct{}

	mu   sync.Mutex
	open map[jsonrpc.ID]bool
}

func (c *drainingConnection) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := c.Connection.Read(ctx)
	if err != nil {
		c.drain(ctx)
	}
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.open[request.ID] = true
	}
	return message, err
}

func (c *drainingConnection) Write(ctx context.Context, message jsonrpc.Message) error {
	err := c.Connection.Write(ctx, message)
	if response, ok := message.(*jsonrpc.Response); ok {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.open, response.ID)
		select {
		case c.answered <- struct{}{}:
		default:
		}
	}
	return err
}

func (c *drainingConnection) drain(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	for ctx.Err() == nil && c.busy() {
		select {
		case <-c.answered:
		case <-ctx.Done():
		}
	}
}

func (c *drainingConnection) busy() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.open) > 0
}
