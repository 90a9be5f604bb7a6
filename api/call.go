package api

import (
	"context"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/policy"
)

// CommitHeader names the response header with the ID of the commit that an answer reflects.
const CommitHeader = "Ontic-Commit"

const datasetsPath = "/v1/datasets"

// A call is one request.
type call struct {
	echo.Context
	server *Server
	route  *route
	name   string         // the dataset in the path
	token  *dataset.Token // nil: anonymous
	// forwarded says that another member sent the request, and relaxed that it may read locally.
	forwarded, relaxed bool
	params             form
	body               body
	// Of the bytes that the request is seen to hold, those past the first few are charged to a quota.
	seen, charged            int64
	queryClaim, loadClaim    claim
	parsingBytes, builtBytes int64 // the parts of loadClaim
	syntaxBytes              int64 // of the parsed request, which is held beside what it computes
}

func (c *call) ctx() context.Context { return c.Request().Context() }

func (c *call) dataset() (*dataset.Dataset, error) { return c.server.catalog.Get(c.name) }

// actor is who the call's credential names.
func (c *call) actor() *policy.Actor { return actorOf(c.token) }

func actorOf(token *dataset.Token) *policy.Actor {
	if token == nil {
		return &policy.Actor{}
	}
	return dataset.Identity(&token.Grant)
}

// access returns the dataset as the caller may read it. No answer may come from anywhere else.
func (c *call) access() (dataset.Access, error) {
	d, err := c.dataset()
	return d.As(c.actor()), err
}

func (c *call) negotiate(offers []offer) (*offer, error) {
	return negotiate(c.Request().Header, offers)
}

// origin is the server's address as this client knows it.
func (c *call) origin() string {
	if c.server.publicURL != "" {
		return c.server.publicURL
	}
	return c.scheme() + "://" + c.Request().Host
}

// datasetURL returns the address of a route under the call's dataset.
func (c *call) datasetURL(route string) string {
	return c.origin() + datasetsPath + "/" + c.name + route
}

// limited returns a context that ends at the query time limit, or the caller's shorter one.
func (c *call) limited() (context.Context, context.CancelFunc, error) {
	limit := c.server.limits.QueryTimeout
	asked, err := c.duration("timeout")
	if err != nil {
		return nil, nil, err
	}
	if asked > 0 {
		limit = min(limit, asked)
	}
	ctx, cancel := context.WithTimeout(c.ctx(), limit)
	return ctx, cancel, nil
}

// duration reads a parameter such as 500ms or 2m. A bare number is seconds, and no parameter is 0.
func (c *call) duration(name string) (time.Duration, error) {
	text := c.params.get(name)
	if text == "" {
		return 0, nil
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		return 0, fault.New(fault.InvalidArguments, "%s must be a duration such as 500ms or 30s, not %q", name, c.params.get(name))
	}
	return d, nil
}

// read opens the dataset as the as-of parameter asks, and names the commit in the response.
func (c *call) read(ctx context.Context) (*dataset.Reader, error) {
	if err := c.checkLenient(); err != nil {
		return nil, err
	}
	at, err := c.asOf()
	if err != nil {
		return nil, err
	}
	d, err := c.access()
	if err != nil {
		return nil, err
	}
	reader, err := d.Read(ctx, at)
	if err == nil {
		c.nameCommit(reader.Commit().ID)
	}
	return reader, err
}

func (c *call) nameCommit(id string) { c.Response().Header()[CommitHeader] = []string{id} }

func (c *call) asOf() (dataset.At, error) {
	if !c.params.has("as-of") {
		return dataset.At{}, nil
	}
	if err := c.require(readDataset); err != nil {
		return dataset.At{}, err
	}
	text := c.params.get("as-of")
	if text != "" && !strings.Contains(text, ":") {
		return dataset.At{Commit: text}, nil
	}
	moment, err := time.Parse(time.RFC3339, text)
	if err != nil || moment.IsZero() {
		return dataset.At{}, fault.New(fault.InvalidArguments, "as-of must be a commit ID or a time such as 2026-01-31T09:00:00Z, not %q", text)
	}
	return dataset.At{Time: moment}, nil
}

// withReader runs a query of any language on the dataset, in a slot and within the time limit.
// The body has been read by now, so a slow sender holds no slot.
func (c *call) withReader(query func(context.Context, *dataset.Reader) error) error {
	return c.server.inSlot(c.ctx(), func() error {
		ctx, cancel, err := c.limited()
		if err != nil {
			return err
		}
		defer cancel()
		reader, err := c.read(ctx)
		if err != nil {
			return err
		}
		defer reader.Close()
		return query(ctx, reader)
	})
}

// base returns the IRI against which the request's relative IRIs resolve.
func (c *call) base(fallback string) (string, error) {
	if !c.params.has("base") {
		return fallback, nil
	}
	return c.params.get("base"), checkIRI("base", c.params.get("base"))
}

// segment returns a parameter of the path. The router decodes it only if no escape in the path
// could have been written plainly or hides a slash.
func (c *call) segment(name string) string {
	if c.Request().URL.RawPath == "" {
		return c.Param(name)
	}
	decoded, _ := url.PathUnescape(c.Param(name)) // net/http has refused bad escapes
	return decoded
}
