package routes

import (
	"slices"

	"github.com/onticdb/ontic/wire"
)

var (
	asOf         = Param{"as-of", "Read as of this commit ID or RFC 3339 time"}
	dryRun       = Param{"dry-run", "Answer as the write would, and change nothing"}
	timeout      = Param{"timeout", "A time limit shorter than the server's, such as 500ms or 30s"}
	base         = Param{"base", "The base IRI for relative IRIs"}
	graph        = Param{"graph", "The IRI of a named graph"}
	defaultGraph = Param{"default", "Names the default graph"}
	afterCommit  = Param{"after", "Start after this commit ID, or `now`; by default with the oldest retained commit"}
	commitLimit  = Param{"limit", "The most commits to return: 100 by default, at most 10,000"}
	nodeID       = Param{"id", "An object's ID, a prefixed name, an IRI or a blank node's label"}

	queryParams = []Param{
		{"query", "The query"},
		{"default-graph-uri", "A graph of the query's default graph; repeats"},
		{"named-graph-uri", "A named graph of the query; repeats"},
		{"explain", "Run the query and return its plan, with estimated and actual rows"},
		{"exact", "In CSV, put no apostrophe before text that a spreadsheet would run as a formula"},
		{"as-if", "Answer as if this SPARQL update had been committed; needs the right to write"},
		{"as-if-request", "Answer as if the open action request with this ID had succeeded"},
		{"as-if-action", "Answer as if this proposal, the JSON of action_type, object_id and params, had succeeded"},
		asOf, timeout, base,
	}
	updateParams = []Param{{"using-graph-uri", "As USING; repeats"}, {"using-named-graph-uri", "As USING NAMED; repeats"}, dryRun}
)

// The query languages.
var (
	GetSPARQL  = get[None]("/sparql", wire.ToQuery, "Run a SPARQL query, or without one get the service description", queryParams...)
	PostSPARQL = send[None, wire.Result]("POST", "/sparql", wire.ToQuery, "Run a SPARQL query, or with the role writer or admin an update",
		slices.Concat(queryParams, updateParams)...)
	Gizmo   = send[wire.TraversalRequest, wire.GizmoAnswer]("POST", "/gizmo", wire.ToQuery, "Run Gizmo chains", asOf, timeout, base)
	GraphQL = send[wire.TraversalRequest, wire.GraphQLAnswer]("POST", "/graphql", wire.ToQuery, "Run a query in Cayley's dialect of GraphQL", asOf, timeout, base)
)

// Loads, and the Graph Store Protocol. The server also takes the last four with a graph's own path
// after theirs.
var (
	Load = send[None, wire.Result]("POST", "/load", wire.ToWrite, "Add documents in one commit; an admin's load creates the dataset",
		graph, Param{"max-errors", "The number of syntax errors at which reading stops; 100 by default"},
		Param{"replace", "Remove the other triples of each graph that the documents put a triple in"}, base, dryRun)
	GetData  = get[None]("/data", wire.ToQuery, "Read a graph, or the whole dataset", graph, defaultGraph, asOf)
	PutData  = send[None, wire.Result]("PUT", "/data", wire.ToWrite, "Replace a graph", graph, defaultGraph, base, dryRun)
	PostData = send[None, wire.Result]("POST", "/data", wire.ToWrite, "Add to a graph; with none named, add quads or make a new graph of triples",
		graph, defaultGraph, base, dryRun)
	DeleteData = send[None, wire.Result]("DELETE", "/data", wire.ToWrite, "Remove a graph", graph, defaultGraph, dryRun)
)

// The history of a dataset, and of one node.
var (
	ListCommits = get[wire.CommitList]("/commits", wire.ToRead, "List commits, oldest first", afterCommit, commitLimit,
		Param{"until", "List the last commits up to this commit ID, in place of those after one"})
	Diff = get[wire.CommitDiff]("/diff", wire.ToRead, "The net difference between two commits",
		Param{"from", "A commit ID"}, Param{"to", "A commit ID; by default the current one"})
	Changes = get[wire.ChangePage]("/changes", wire.ToRead, "The change feed, polled or as server-sent events", afterCommit, commitLimit,
		Param{"wait", "How long a poll waits for a commit, at most 5m"}, Param{"format", "The data of each event: json (the default) or patch"})
	Revert = send[None, wire.Reverted]("POST", "/revert", wire.ToWrite, "Undo one commit, as a new one",
		Param{"commit", "The ID or the number of the commit"}, Param{"skip-conflicts", "Undo the rest where later commits have changed the same properties"}, dryRun)
	ApplyPatch     = send[None, wire.Result]("POST", "/patch", wire.ToWrite, "Apply an RDF Patch in one commit", dryRun)
	GetNode        = get[wire.Node]("/node", wire.ToQuery, "A node's RDF term, and its ID and type as an object", nodeID)
	NodeStatements = get[wire.NodeStatements]("/node/statements", wire.ToQuery, "The quads from and to a node, up to 100 for each predicate and direction",
		Param{"term", "An IRI in angle brackets, or a blank node as _:label"}, timeout)
	NodeHistory = get[wire.NodeHistory]("/node/history", wire.ToRead, "The commits that changed a node, among the latest 1,000",
		nodeID, Param{"until", "The newest commit to look at"}, timeout)
)
