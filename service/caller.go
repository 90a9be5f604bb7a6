package service

import (
	"context"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/memory/spill"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/wire"
)

// Credentials are what a request says about its sender.
type Credentials interface {
	// Secret returns the token or JWT, if the request has given one. An error says that it has tried
	// to, in a form that cannot be read.
	Secret() (secret string, given bool, err error)
	// Address names the client's host, against which requests without an actor are counted.
	Address() string
	// Resources returns the URLs that stand for what the request addresses. A JWT may have one as its
	// audience (RFC 8707), so none may rest on the sender's word alone.
	Resources() []string
}

// A Caller is the sender of one request, with all that the request holds. It is anonymous
// until it has been authorized. It must be closed, and must not be copied.
type Caller struct {
	node        *Node
	credentials Credentials
	token       *wire.Token // nil: anonymous

	// These are set by Begin.
	share      string // names whose share of the node the request counts against
	task       *schedule.Task
	connection Holding
	stream     Holding
	decoders   Holding
	memory     requestMemory
	spill      *spill.Space
}

// NewCaller returns a value, so that it can be part of the interface's own record of the request.
func (n *Node) NewCaller(credentials Credentials) Caller {
	return Caller{node: n, credentials: credentials}
}

// Grant returns what the caller's token grants, or false if the caller is anonymous.
func (c *Caller) Grant() (wire.Grant, bool) {
	if c.token == nil {
		return wire.Grant{}, false
	}
	return c.token.Grant, true
}

func (c *Caller) actor() *policy.Actor {
	if c.token == nil {
		return &policy.Actor{}
	}
	return dataset.Identity(&c.token.Grant)
}

// Authorize checks the credentials, and then a right on a dataset. Wrong credentials are an error even
// where anonymous callers have the right. A long request repeats this, so as not to outlive its token.
func (c *Caller) Authorize(ctx context.Context, right wire.Right, name string) error {
	if right == wire.NoToken {
		return nil
	}
	secret, given, err := c.credentials.Secret()
	if err == nil && given {
		c.token, err = c.authenticate(ctx, secret)
	}
	if err != nil {
		return err
	}
	return c.Require(right, name)
}

func (c *Caller) authenticate(ctx context.Context, secret string) (*wire.Token, error) {
	n := c.node
	token, err := n.catalog.Tokens.Authenticate(secret)
	if err != nil && n.issuer != nil && looksLikeJWT(secret) {
		return n.issuer.authenticate(ctx, secret, c.credentials.Resources())
	}
	return token, err
}

// Require checks a right on a dataset. A caller without it gets the same answer whether or not the
// dataset exists.
func (c *Caller) Require(right wire.Right, name string) error {
	err := checkToken(c.token, right, name)
	if err != nil && right == wire.ToQuery {
		if options, _ := c.node.catalog.Options(name); options.AnonymousRead {
			return nil
		}
	}
	return err
}

// open returns a dataset on which the caller has a right.
func (c *Caller) open(right wire.Right, name string) (*dataset.Dataset, error) {
	if err := c.Require(right, name); err != nil {
		return nil, err
	}
	return c.node.catalog.Get(name)
}

func checkToken(token *wire.Token, right wire.Right, name string) error {
	switch {
	case token == nil:
		return fault.New(fault.Unauthenticated, "a token is required: send Authorization: Bearer TOKEN")
	case right == wire.AnyToken:
		return nil
	case right >= wire.ToManageServer && len(token.Datasets) > 0:
		return fault.New(fault.Forbidden, "a token that is limited to datasets cannot manage tokens or the server")
	case right == wire.ToMonitor && (token.HasRole(wire.RoleMonitor) || token.HasRole(wire.RoleAdmin)):
		return nil
	case right == wire.ToMonitor:
		return fault.New(fault.Forbidden, "this needs a token with the role %s or %s", wire.RoleMonitor, wire.RoleAdmin)
	case !token.Covers(name):
		return fault.New(fault.Forbidden, "this token does not cover dataset %q", name)
	case right <= wire.ToRead:
		return nil
	case token.ReadOnly:
		return fault.New(fault.Forbidden, "this token is read-only")
	case right == wire.ToAct, token.HasRole(wire.RoleAdmin):
		return nil
	case right != wire.ToWrite:
		return fault.New(fault.Forbidden, "this needs a token with the role %s", wire.RoleAdmin)
	case !token.HasRole(wire.RoleWriter):
		return fault.New(fault.Forbidden, "writing directly needs a token with the role %s or %s", wire.RoleWriter, wire.RoleAdmin)
	}
	return nil
}
