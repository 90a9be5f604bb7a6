package api

import (
	"context"
	"io"
	"net/http"
	"strconv"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

const (
	defaultPageSize = 100
	maxPageSize     = 10_000
)

func historyRoutes() []route {
	return []route{
		answering(routes.ListCommits, listCommits),
		bind(routes.Diff, negotiating(diff), options{stream: true, guard: true, gives: diffOffers}),
		bind(routes.Changes, negotiating(changeFeed), options{stream: true, gives: feedOffers}),
		bind(routes.Revert, withoutBody(revertCommit), options{conditions: allConditions, stream: true, guard: true}),
		bind(routes.ApplyPatch, applyPatch, options{conditions: allConditions, stream: true, guard: true, takes: []string{wire.PatchType}}),
		bind(routes.GetNode, describeNode, options{}),
		bind(routes.NodeStatements, nodeStatements, options{}),
		bind(routes.NodeHistory, nodeHistory, options{}),
	}
}

// A commitFeed is a place in a dataset's history.
type commitFeed struct {
	history service.History
	after   string
	limit   int
}

func feedOf(c *call) (f commitFeed, err error) {
	if f.history, err = c.history(); err != nil {
		return f, err
	}
	if f.limit, err = c.params.number("limit", defaultPageSize, maxPageSize); err != nil {
		return f, err
	}
	f.after = startOfFeed(c)
	if f.after == wire.Now {
		f.after, err = currentCommit(c)
	}
	return f, err
}

func currentCommit(c *call) (string, error) {
	return readLatest(c, func(reader service.Reader) (string, error) { return reader.Commit().ID, nil })
}

// read gives a feed without a place the oldest one, so that a commit which expires before it is read is an
// error and not a gap.
func (f *commitFeed) read(ctx context.Context) (_ service.Page, empty bool, _ error) {
	page, err := f.history.PageAfter(ctx, f.after, f.limit)
	f.after = page.Last
	return page, page.Count == 0, err
}

func (f *commitFeed) wait(ctx context.Context) error { return f.history.Wait(ctx, f.after) }

// visit passes on the changes of a page of commits.
func (f *commitFeed) visit(ctx context.Context, page service.Page, visit commitVisitor) error {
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
	if c.params.has("until") {
		return commitsUntil(c, f)
	}
	commits, err := f.history.Commits(c.ctx(), f.after, f.limit)
	return wire.CommitList{Commits: commits}, err
}

func commitsUntil(c *call, f commitFeed) (wire.CommitList, error) {
	list := wire.CommitList{Commits: []wire.Commit{}}
	if f.after != "" {
		return list, fault.New(fault.InvalidArguments, "give only one of after and until")
	}
	page, err := f.history.PageUntil(c.ctx(), c.params.get("until"), f.limit)
	if err != nil || page.Count == 0 {
		return list, err
	}
	if page.HasEarlier {
		list.Earlier = page.After
	}
	list.Commits, err = f.history.Commits(c.ctx(), page.After, page.Count)
	return list, err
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
	page, err := pollFeed(c, &f)
	if err != nil {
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

func streamChanges(c *call, f commitFeed) error {
	format := c.params.get("format")
	if format != "" && format != jsonOffer.format && format != patchOffer.format {
		return fault.New(fault.InvalidArguments, "format must be json or patch, not %q", format)
	}
	return streamFeed(c, &f, func(w io.Writer, page service.Page) (string, error) {
		out := newChangeWriter(w, format)
		if err := f.visit(c.ctx(), page, out.event); err != nil {
			return "", err
		}
		return page.Last, out.out.Flush()
	})
}
