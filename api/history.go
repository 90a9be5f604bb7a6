package api

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

const (
	defaultPageSize = 100
	maxPageSize     = 10_000
	maxWait         = 5 * time.Minute
	// heartbeat keeps proxies from closing a quiet stream of events.
	heartbeat = 15 * time.Second
)

func historyRoutes() []route {
	return []route{
		answering(routes.ListCommits, listCommits),
		bind(routes.Diff, negotiating(diff), options{stream: true, guard: true, gives: diffOffers}),
		bind(routes.Changes, negotiating(changeFeed), options{stream: true, gives: feedOffers}),
		bind(routes.GetNode, describeNode, options{}),
		bind(routes.NodeHistory, nodeHistory, options{}),
	}
}

// A feed is a place in a dataset's history.
type feed struct {
	history service.History
	after   string
	limit   int
}

func feedOf(c *call) (f feed, err error) {
	if f.history, err = c.history(); err != nil {
		return f, err
	}
	if f.limit, err = c.params.number("limit", defaultPageSize, maxPageSize); err != nil {
		return f, err
	}
	// A browser that reconnects repeats the URL, so the header is the later of the two.
	f.after = cmp.Or(c.Request().Header.Get("Last-Event-ID"), c.params.get("after"))
	if f.after == "now" {
		f.after, err = currentCommit(c)
	}
	return f, err
}

func currentCommit(c *call) (string, error) {
	return readLatest(c, func(reader service.Reader) (string, error) { return reader.Commit().ID, nil })
}

// next returns the next page of commits, waiting up to wait for there to be one, or until stopping ends.
// A feed without a place gets the oldest one, so that a commit which expires before it is read is an error
// and not a gap.
func (f *feed) next(ctx, stopping context.Context, wait time.Duration) (service.Page, error) {
	page, err := f.history.PageAfter(ctx, f.after, f.limit)
	if err != nil || page.Count > 0 || wait == 0 {
		return page, err
	}
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	defer context.AfterFunc(stopping, cancel)()
	if err := f.history.Wait(waiting, page.After); err != nil && waiting.Err() == nil {
		return page, err
	}
	return f.history.PageAfter(ctx, page.After, f.limit)
}

// visit passes on the changes of a page of commits.
func (f *feed) visit(ctx context.Context, page service.Page, visit commitVisitor) error {
	if page.Count == 0 {
		return nil
	}
	return f.history.Changes(ctx, page.After, page.Count, visit)
}

func listCommits(c *call) (wire.CommitList, error) {
	f, err := feedOf(c)
	if err != nil {
		return wire.CommitList{}, err
	}
	commits, err := f.history.Commits(c.ctx(), f.after, f.limit)
	return wire.CommitList{Commits: commits}, err
}

func diff(c *call, chosen *offer) error {
	history, err := c.history()
	if err != nil {
		return err
	}
	from, to := c.params.get("from"), c.params.get("to")
	if from == "" {
		return fault.New(fault.InvalidArguments, "the parameter from must name a commit")
	}
	if to == "" {
		if to, err = currentCommit(c); err != nil {
			return err
		}
	}
	changes := func(visit func(bool, rdf.Quad) error) error { return history.Diff(c.ctx(), from, to, visit) }
	c.nameCommit(to)
	return send(c, http.StatusOK, chosen, func(w *reply) error {
		return newChangeWriter(w, chosen.format).diff(from, to, changes)
	})
}

// changeFeed is the feed, polled or as server-sent events.
func changeFeed(c *call, chosen *offer) error {
	f, err := feedOf(c)
	if err != nil {
		return err
	}
	if chosen.format == eventsOffer.format {
		return streamChanges(c, f)
	}
	wait, err := c.params.duration("wait")
	if err != nil {
		return err
	}
	page, err := f.next(c.ctx(), c.server.node.Stopping(), min(wait, maxWait))
	if err != nil {
		return err
	}
	if err := c.caller.Authorize(c.ctx(), wire.ToRead, c.op.Dataset); err != nil { // the token may have been revoked during the wait
		return err
	}
	c.nameCommit(page.Last)
	c.Response().Header().Set(wire.CountHeader, strconv.Itoa(page.Count))
	return send(c, http.StatusOK, chosen, func(w *reply) error {
		return newChangeWriter(w, chosen.format).page(page.After, page.Last, func(visit commitVisitor) error {
			return f.visit(c.ctx(), page, visit)
		})
	})
}

func streamChanges(c *call, f feed) error {
	format := c.params.get("format")
	if format != "" && format != jsonOffer.format && format != patchOffer.format {
		return fault.New(fault.InvalidArguments, "format must be json or patch, not %q", format)
	}
	c.Response().Header().Set("Cache-Control", "no-cache")
	return send(c, http.StatusOK, &eventsOffer, func(w *reply) error {
		// The first round does not wait, so that a bad place gets its status and a good one its headers.
		for wait := time.Duration(0); c.server.node.Stopping().Err() == nil; wait = heartbeat {
			page, err := f.next(c.ctx(), c.server.node.Stopping(), wait)
			if err == nil {
				err = c.caller.Authorize(c.ctx(), wire.ToRead, c.op.Dataset) // a stream does not outlive its token
			}
			if err != nil {
				return endEvents(c, w, err)
			}
			if err := f.sendEvents(c.ctx(), w, format, page); err != nil || c.Request().Method == http.MethodHead {
				return err
			}
		}
		return nil
	})
}

// sendEvents sends a page of commits, or a heartbeat, and moves past them.
func (f *feed) sendEvents(ctx context.Context, w *reply, format string, page service.Page) error {
	out := newChangeWriter(w, format)
	if err := f.visit(ctx, page, out.event); err != nil {
		return err
	}
	f.after = page.Last
	if err := out.place(f.after); err != nil {
		return err
	}
	return w.flush()
}

// endEvents tells a client that is already reading events why they stop.
func endEvents(c *call, w *reply, cause error) error {
	if !c.Response().Committed {
		return cause
	}
	_, failure := describeError(cause, c.Request())
	_, err := io.WriteString(w, "event: error\ndata: ")
	if err == nil && encodeJSON(w, failure) == nil {
		_, err = io.WriteString(w, "\n")
	}
	return errors.Join(cause, err, w.flush())
}
