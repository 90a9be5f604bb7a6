package api

import (
	"errors"
	"net/http"
	"strings"

	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

// readConsistency makes the call's reads only as recent as the caller asks.
func readConsistency(c *call) error {
	if c.op.Dataset == "" || c.op.Right >= wire.ToWrite {
		return nil
	}
	ctx, err := c.op.SetConsistency(c.ctx(), parameterOrHeader(c, "consistency", wire.ConsistencyHeader), parameterOrHeader(c, "min-commit", wire.MinCommitHeader))
	if ctx != c.ctx() {
		c.SetRequest(c.Request().WithContext(ctx))
	}
	return err
}

func parameterOrHeader(c *call, parameter, header string) string {
	if c.params.has(parameter) {
		return c.params.get(parameter)
	}
	if values := c.Request().Header[header]; values != nil {
		return values[0]
	}
	return ""
}

// dispatch has a request answered by the member that the node chooses, as often as it chooses another.
func dispatch(c *call) error {
	if c.op.Forwarded {
		return answerForwarded(c)
	}
	body := newReplay(c)
	defer body.stop()
	return c.server.node.Route(c.ctx(), c.op, func(to *service.Member) (bool, error) {
		elsewhere, err := attempt(c, to, body)
		return elsewhere && body.rewind(), err
	})
}

// attempt reports whether the request changed nothing, and may fare better on another member.
func attempt(c *call, to *service.Member, body *replay) (elsewhere bool, err error) {
	if to != nil {
		return forward(c, to, body)
	}
	params := c.params
	c.Request().Body = body.begin(0)
	err = handleHere(c)
	c.params = params
	return misplaced(c, err), err
}

// handleHere returns the damage that a handler meets as its error, so that another member can be asked.
func handleHere(c *call) error { return damage.Catch(func() error { return c.route.handle(c) }) }

func misplaced(c *call, err error) bool {
	return (errors.Is(err, service.ErrElsewhere) || c.op.Safe && c.server.node.HasHealthyCopy(c.op.Dataset, err)) && !c.Response().Committed
}

// answerForwarded answers a request here, or tells its sender to look elsewhere.
func answerForwarded(c *call) error {
	if c.server.node.Accepts(c.op) {
		if err := handleHere(c); !misplaced(c, err) {
			return err
		}
	}
	return c.NoContent(http.StatusMisdirectedRequest)
}

// isSafe reports whether a request can change nothing.
func isSafe(r *http.Request) bool {
	return r.Method == http.MethodGet || r.Method == http.MethodHead || strings.HasPrefix(r.Header.Get("Content-Type"), wire.QueryType)
}
