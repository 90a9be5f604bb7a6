package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

const (
	// historyWindow is how many commits one request for a node's history looks through.
	historyWindow = 1000
	// maxNodeChanges is how many of a commit's changes to one node are listed.
	maxNodeChanges = 200
)

func describeNode(c *call) error {
	return runQuery(c, func(_ context.Context, reader service.Reader) error {
		view, err := reader.Objects()
		if err != nil {
			return err
		}
		term, err := view.Schema.Node(c.params.get("id"))
		if err != nil {
			return err
		}
		node := wire.Node{Term: term.String(), ID: view.Schema.ID(term)}
		if t := view.TypeOf(term); t != nil {
			node.Type = t.Name
		}
		return sendJSON(c, http.StatusOK, node)
	})
}

func nodeHistory(c *call) error {
	return runQuery(c, func(ctx context.Context, reader service.Reader) error {
		view, err := reader.Objects()
		if err != nil {
			return err
		}
		node, err := view.Schema.Node(c.params.get("id"))
		if err != nil {
			return err
		}
		history, err := c.history()
		if err != nil {
			return err
		}
		found, err := historyOf(ctx, history, node, cmp.Or(c.params.get("until"), reader.Commit().ID))
		if err != nil {
			return err
		}
		return sendJSON(c, http.StatusOK, found)
	})
}

func historyOf(ctx context.Context, d service.History, node rdf.Term, until string) (wire.NodeHistory, error) {
	history := wire.NodeHistory{Commits: []wire.NodeCommit{}}
	page, err := d.PageUntil(ctx, until, historyWindow)
	if err != nil || page.Count == 0 {
		return history, err
	}
	if page.HasEarlier {
		history.Earlier = page.After
	}
	err = d.Changes(ctx, page.After, page.Count, func(commit wire.Commit, changes service.Changes) error {
		entry := wire.NodeCommit{ChangedCommit: wire.ChangedCommit{Commit: commit}}
		err := changes(func(added bool, q rdf.Quad) error {
			if q.S == node || q.O == node {
				addChange(&entry, added, q)
			}
			return nil
		})
		if len(entry.Changes) > 0 {
			history.Commits = append(history.Commits, entry)
		}
		return err
	})
	slices.Reverse(history.Commits)
	return history, err
}

func addChange(n *wire.NodeCommit, added bool, q rdf.Quad) {
	n.Truncated = len(n.Changes) == maxNodeChanges
	if !n.Truncated {
		n.Changes = append(n.Changes, wire.NewQuadChange(added, q.Clone()))
	}
}
