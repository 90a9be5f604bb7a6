package api

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

// readTarget returns the dataset, and the commit that the parameter as-of asks for.
func readTarget(c *call) (d service.Dataset, at service.At, err error) {
	if err := checkLenient(c); err != nil {
		return d, at, err
	}
	if c.params.has("as-of") {
		at, err = parseAsOf(c.params.get("as-of"))
		if err := cmp.Or(c.caller.Require(wire.ToRead, c.op.Dataset), err); err != nil {
			return d, at, err
		}
	}
	d, err = c.dataset()
	return d, at, err
}

func parseAsOf(text string) (service.At, error) {
	if text != "" && !strings.Contains(text, ":") {
		return service.At{Commit: text}, nil
	}
	moment, err := time.Parse(time.RFC3339, text)
	if err != nil || moment.IsZero() {
		return service.At{}, fault.New(fault.InvalidArguments, "as-of must be a commit ID or a time such as 2026-01-31T09:00:00Z, not %q", text)
	}
	return service.At{Time: moment}, nil
}

// openReader opens the dataset as the parameter as-of asks, and names the commit in the response.
func openReader(c *call) (service.Reader, error) {
	d, at, err := readTarget(c)
	if err != nil {
		return service.Reader{}, err
	}
	reader, err := d.Read(c.ctx(), at)
	if err == nil {
		c.nameCommit(reader.Commit().ID)
	}
	return reader, err
}

// runQuery is openReader for a query of any language, which has a slot and a time limit. The body has
// been read by now, so a slow sender holds no slot.
func runQuery(c *call, query func(context.Context, service.Reader) error) error {
	timeout, err := c.params.duration("timeout")
	if err != nil {
		return err
	}
	d, at, err := readTarget(c)
	if err != nil {
		return err
	}
	return d.Query(c.ctx(), at, timeout, func(ctx context.Context, reader service.Reader) error {
		c.nameCommit(reader.Commit().ID)
		return query(ctx, reader)
	})
}

// readLatest returns what read finds in the latest commit.
func readLatest[T any](c *call, read func(service.Reader) (T, error)) (found T, _ error) {
	d, err := c.dataset()
	if err != nil {
		return found, err
	}
	reader, err := d.Read(c.ctx(), service.At{})
	if err != nil {
		return found, err
	}
	defer reader.Close()
	return read(reader)
}
