package api

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
)

const (
	defaultPageSize = 100
	maxPageSize     = 10_000
	maxWait         = 5 * time.Minute
	// heartbeat keeps proxies from closing a quiet stream of events.
	heartbeat = 15 * time.Second
)

// CountHeader names the response header with the number of commits in a page of the feed.
const CountHeader = "Ontic-Commit-Count"

// CommitList is the answer to GET /commits.
type CommitList struct {
	Commits []dataset.Commit `json:"commits"`
}

// A feed is a place in a dataset's history.
type feed struct {
	dataset dataset.Access
	after   string
	limit   int
}

func (c *call) feed() (f feed, err error) {
	if f.dataset, err = c.access(); err != nil {
		return f, err
	}
	if f.limit, err = c.params.number("limit", defaultPageSize, maxPageSize); err != nil {
		return f, err
	}
	// A browser that reconnects repeats the URL, so the header is the later of the two.
	if f.after = c.Request().Header.Get("Last-Event-ID"); f.after == "" {
		f.after = c.params.get("after")
	}
	if f.after == "now" {
		f.after, err = currentCommit(c.ctx(), f.dataset)
	}
	return f, err
}

// anchor gives a feed without a place the oldest one, so that a commit which expires before it is
// read is an error and not a gap.
func (f *feed) anchor(ctx context.Context) error {
	if f.after != "" {
		return nil
	}
	oldest, err := f.dataset.Commits(ctx, "", 1)
	if err == nil {
		f.after = oldest[0].ID
	}
	return err
}

func currentCommit(ctx context.Context, d dataset.Access) (string, error) {
	reader, err := d.Read(ctx, dataset.At{})
	if err != nil {
		return "", err
	}
	defer reader.Close()
	return reader.Commit().ID, nil
}

// next returns the next page of commits, waiting up to wait for there to be one.
func (s *Server) next(ctx context.Context, f feed, wait time.Duration) ([]dataset.Commit, error) {
	commits, err := f.dataset.Commits(ctx, f.after, f.limit)
	if err != nil || len(commits) > 0 || wait == 0 {
		return commits, err
	}
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	defer context.AfterFunc(s.stopping, cancel)()
	if err := f.dataset.Wait(waiting, f.after); err != nil && waiting.Err() == nil {
		return nil, err
	}
	return f.dataset.Commits(ctx, f.after, f.limit)
}

// visit passes on the changes of a page of commits.
func (f feed) visit(ctx context.Context, page []dataset.Commit, visit commitVisitor) error {
	if len(page) == 0 {
		return nil
	}
	return f.dataset.Changes(ctx, f.after, len(page), visit)
}

func (s *Server) listCommits(c *call) error {
	f, err := c.feed()
	if err != nil {
		return err
	}
	commits, err := f.dataset.Commits(c.ctx(), f.after, f.limit)
	if err != nil {
		return err
	}
	return sendJSON(c, http.StatusOK, CommitList{commits})
}

func (s *Server) diff(c *call) error {
	chosen, err := c.negotiate(diffOffers)
	if err != nil {
		return err
	}
	d, err := c.access()
	if err != nil {
		return err
	}
	from, to := c.params.get("from"), c.params.get("to")
	if from == "" {
		return fault.New(fault.InvalidArguments, "the parameter from must name a commit")
	}
	if to == "" {
		if to, err = currentCommit(c.ctx(), d); err != nil {
			return err
		}
	}
	changes := func(visit func(bool, rdf.Quad) error) error { return d.Diff(c.ctx(), from, to, visit) }
	c.nameCommit(to)
	return send(c, http.StatusOK, chosen, func(w *reply) error {
		return newChangeWriter(w, chosen.format).diff(from, to, changes)
	})
}

// changes is the feed, polled or as server-sent events.
func (s *Server) changes(c *call) error {
	chosen, err := c.negotiate(feedOffers)
	if err != nil {
		return err
	}
	f, err := c.feed()
	if err != nil {
		return err
	}
	if err := f.anchor(c.ctx()); err != nil {
		return err
	}
	if chosen.format == eventsOffer.format {
		return s.streamChanges(c, f)
	}
	wait, err := c.duration("wait")
	if err != nil {
		return err
	}
	page, err := s.next(c.ctx(), f, min(wait, maxWait))
	if err != nil {
		return err
	}
	if err := c.authorize(readDataset); err != nil { // the token may have been revoked during the wait
		return err
	}
	last := f.after
	if len(page) > 0 {
		last = page[len(page)-1].ID
	}
	c.nameCommit(last)
	c.Response().Header().Set(CountHeader, strconv.Itoa(len(page)))
	return send(c, http.StatusOK, chosen, func(w *reply) error {
		return newChangeWriter(w, chosen.format).page(f.after, last, func(visit commitVisitor) error {
			return f.visit(c.ctx(), page, visit)
		})
	})
}

func (s *Server) streamChanges(c *call, f feed) error {
	format := c.params.get("format")
	if format != "" && format != jsonOffer.format && format != patchOffer.format {
		return fault.New(fault.InvalidArguments, "format must be json or patch, not %q", format)
	}
	c.Response().Header().Set("Cache-Control", "no-cache")
	return send(c, http.StatusOK, &eventsOffer, func(w *reply) error {
		// The first round does not wait, so that a bad place gets its status and a good one its headers.
		for wait := time.Duration(0); s.stopping.Err() == nil; wait = heartbeat {
			page, err := s.next(c.ctx(), f, wait)
			if err == nil {
				err = c.authorize(readDataset) // a stream does not outlive its token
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
func (f *feed) sendEvents(ctx context.Context, w *reply, format string, page []dataset.Commit) error {
	out := newChangeWriter(w, format)
	if err := f.visit(ctx, page, out.event); err != nil {
		return err
	}
	if len(page) > 0 {
		f.after = page[len(page)-1].ID
	}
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
