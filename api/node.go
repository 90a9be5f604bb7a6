package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/jsonshape"
	"github.com/onticdb/ontic/rdf"
)

const (
	// historyWindow is how many commits one request for a node's history looks through.
	historyWindow = 1000
	// maxNodeChanges is how many of a commit's changes to one node are listed.
	maxNodeChanges = 200
)

// Node is the answer to GET /node. It joins a node's names as an RDF term and as an object.
type Node struct {
	// Term is written as in N-Triples.
	Term string `json:"term"`
	ID   string `json:"id"`
	// Type is empty unless the node is an object that the caller can see.
	Type string `json:"type,omitempty"`
}

// NodeHistory is the answer to GET /node/history.
type NodeHistory struct {
	// Commits are those that changed a triple with the node as its subject or object, newest first.
	Commits []NodeCommit `json:"commits"`
	// Earlier, if set, is the until parameter that gives older commits.
	Earlier string `json:"earlier,omitempty"`
}

// A NodeCommit is what one commit did to a node.
type NodeCommit struct {
	ChangedCommit
	Truncated bool `json:"truncated,omitempty"`
}

func (s *Server) nodeRoutes() []route {
	id := parameter{"id", "An object's ID, a prefixed name, an IRI or a blank node's label"}
	return []route{
		{
			method: http.MethodGet, path: datasetPath + "/node", need: queryDataset, handle: s.describeNode,
			summary: "A node's RDF term, and its ID and type as an object", params: []parameter{id}, gives: givesJSON, output: jsonshape.Refer[Node],
		},
		{
			method: http.MethodGet, path: datasetPath + "/node/history", need: readDataset, handle: s.nodeHistory,
			summary: "The commits that changed a node, among the latest 1,000", gives: givesJSON, output: jsonshape.Refer[NodeHistory],
			params: []parameter{id, {"until", "The newest commit to look at"}, timeoutParam},
		},
	}
}

func (s *Server) describeNode(c *call) error {
	return c.withReader(func(_ context.Context, reader *dataset.Reader) error {
		view, err := reader.Objects()
		if err != nil {
			return err
		}
		term, err := view.Schema.Node(c.params.get("id"))
		if err != nil {
			return err
		}
		node := Node{Term: term.String(), ID: view.Schema.ID(term)}
		if t := view.TypeOf(term); t != nil {
			node.Type = t.Name
		}
		return sendJSON(c, http.StatusOK, node)
	})
}

func (s *Server) nodeHistory(c *call) error {
	return c.withReader(func(ctx context.Context, reader *dataset.Reader) error {
		view, err := reader.Objects()
		if err != nil {
			return err
		}
		node, err := view.Schema.Node(c.params.get("id"))
		if err != nil {
			return err
		}
		d, err := c.dataset()
		if err != nil {
			return err
		}
		history, err := historyOf(ctx, d, d.As(c.actor()), node, cmp.Or(c.params.get("until"), reader.Commit().ID))
		if err != nil {
			return err
		}
		return sendJSON(c, http.StatusOK, history)
	})
}

// historyOf takes only the IDs of commits from d, and all that it says about them from access.
func historyOf(ctx context.Context, d *dataset.Dataset, access dataset.Access, node rdf.Term, until string) (NodeHistory, error) {
	history := NodeHistory{Commits: []NodeCommit{}}
	retained, err := d.Commits(ctx, "", 0)
	if err != nil {
		return history, err
	}
	end := slices.IndexFunc(retained, func(c dataset.Commit) bool { return c.ID == until })
	if end < 0 {
		return history, fault.New(fault.NotFound, "commit %q is not in the retained history", until)
	}
	start := max(0, end-historyWindow)
	if start == end {
		return history, nil
	} else if start > 0 {
		history.Earlier = retained[start].ID
	}
	err = access.Changes(ctx, retained[start].ID, end-start, func(commit dataset.Commit, changes dataset.Changes) error {
		entry := NodeCommit{ChangedCommit: ChangedCommit{Commit: commit}}
		err := changes(func(added bool, q rdf.Quad) error {
			if q.S == node || q.O == node {
				entry.add(added, q)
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

func (n *NodeCommit) add(added bool, q rdf.Quad) {
	if n.Truncated = len(n.Changes) == maxNodeChanges; !n.Truncated {
		n.Changes = append(n.Changes, changeOf(added, q.Clone()))
	}
}
