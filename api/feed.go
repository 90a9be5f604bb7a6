package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/onticdb/ontic/wire"
)

const (
	maxWait = 5 * time.Minute
	// heartbeat keeps proxies from closing a quiet stream of events.
	heartbeat = 15 * time.Second
)

// A feed is a caller's place in something that grows: a dataset's history, or its audit log.
type feed[Page any] interface {
	// read returns the next page, as the policy shows it now, and moves past it.
	read(context.Context) (_ Page, empty bool, _ error)
	// wait returns when there is more to read.
	wait(context.Context) error
}

// startOfFeed returns the place after which the caller wants to go on. A browser that reconnects repeats the
// URL, so the header is the later of the two.
func startOfFeed(c *call) string {
	return cmp.Or(c.Request().Header.Get("Last-Event-ID"), c.params.get("after"))
}

// nextPage waits up to wait for a page that is not empty, or until the server stops.
func nextPage[Page any](c *call, f feed[Page], wait time.Duration) (Page, error) {
	waiting, cancel := context.WithTimeout(c.ctx(), wait)
	defer cancel()
	defer context.AfterFunc(c.server.node.Stopping(), cancel)()
	for {
		page, empty, err := f.read(c.ctx())
		if err != nil {
			return page, err
		}
		if !empty || waiting.Err() != nil {
			return page, c.caller.Authorize(c.ctx(), wire.ToRead, c.op.Dataset) // A feed does not outlive its token.
		}
		if err := f.wait(waiting); err != nil && waiting.Err() == nil {
			return page, err
		}
	}
}

// pollFeed returns the next page, for which it waits as long as the caller asks.
func pollFeed[Page any](c *call, f feed[Page]) (page Page, _ error) {
	wait, err := c.params.duration("wait")
	if err != nil {
		return page, err
	}
	return nextPage(c, f, min(wait, maxWait))
}

// streamFeed sends a feed as server-sent events. write writes those of a page, and returns the place after it.
func streamFeed[Page any](c *call, f feed[Page], write func(io.Writer, Page) (place string, _ error)) error {
	c.Response().Header().Set("Cache-Control", "no-cache")
	return send(c, http.StatusOK, &eventsOffer, func(w *reply) error {
		// The first round does not wait, so that a bad place gets its status and a good one its headers.
		for wait := time.Duration(0); c.server.node.Stopping().Err() == nil; wait = heartbeat {
			page, err := nextPage(c, f, wait)
			if err != nil {
				return endEvents(c, w, err)
			}
			place, err := write(w, page)
			if err != nil {
				return err
			}
			// An event without data is the heartbeat, and gives a client that started from now somewhere to resume.
			_, err = fmt.Fprintf(w, "id: %s\n\n", place)
			if err = cmp.Or(err, w.flush()); err != nil || c.Request().Method == http.MethodHead {
				return err
			}
		}
		return nil
	})
}

// endEvents tells a client that is already reading events why they stop.
func endEvents(c *call, w *reply, cause error) error {
	if !c.Response().Committed {
		return cause
	}
	_, failure := describeError(cause, c.Request())
	return errors.Join(cause, writeEvent(w, "event: error", failure), w.flush())
}

// writeEvent writes a server-sent event that has one more field than its JSON data.
func writeEvent[T any](w io.Writer, field string, data T) error {
	_, err := io.WriteString(w, field+"\ndata: ")
	if err == nil {
		err = encodeJSON(w, data)
	}
	if err == nil {
		_, err = io.WriteString(w, "\n")
	}
	return err
}
