package api

import (
	"net/http"
	"slices"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/graph/traverse"
	"github.com/onticdb/ontic/internal/jsonshape"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/validation/report"
)

// A route is one operation. The table of them drives the router, the check of rights and of
// parameters, and the OpenAPI document.
type route struct {
	method, path string
	need         right
	handle       func(*call) error
	runs         site
	summary      string
	params       []parameter
	// lenient admits the unknown and repeated parameters that SPARQL clients send, unless they protect.
	lenient bool
	// conditions are the conditional headers that the handler honours. Any other is refused.
	conditions conditions
	takes      []string // the media types of the body
	gives      []offer  // nil: no content

	// These are only for the OpenAPI document: an optional name and longer text for the
	// operation, and the schemas of its JSON body and answer.
	id, details   string
	input, output schema
}

type parameter struct{ name, meaning string }

const datasetPath = datasetsPath + "/:dataset"

var (
	asOfParam    = parameter{"as-of", "Read as of this commit ID or RFC 3339 time"}
	dryRunParam  = parameter{"dry-run", "Answer as the write would, and change nothing"}
	timeoutParam = parameter{"timeout", "A time limit shorter than the server's, such as 500ms or 30s"}
	baseParam    = parameter{"base", "The base IRI for relative IRIs"}
	graphParam   = parameter{"graph", "The IRI of a named graph"}
	defaultParam = parameter{"default", "Names the default graph"}
	afterParam   = parameter{"after", "Start after this commit ID, or `now`; by default with the oldest retained commit"}
	limitParam   = parameter{"limit", "The most commits to return: 100 by default, at most 10,000"}

	takesJSON = []string{jsonOffer.mediaType}
	givesJSON = []offer{jsonOffer}
)

func takesRDF() []string {
	types := []string{multipartType}
	for _, o := range graphOffers {
		types = append(types, o.mediaType)
	}
	return types
}

func (s *Server) routes() []route {
	return placed(slices.Concat(
		s.sessionRoutes(), s.outlineRoutes(), s.nodeRoutes(),
		s.serverRoutes(), s.queryRoutes(), s.dataRoutes(), s.historyRoutes(), s.ontologyRoutes(), s.objectRoutes(),
		s.toolRoutes(), s.mcpRoutes(), s.requestRoutes(), s.controlRoutes(), s.auditRoutes(),
		s.clusterRoutes(), s.enclaveRoutes(),
	))
}

func (s *Server) serverRoutes() []route {
	return []route{
		{method: http.MethodGet, path: "/healthz", handle: s.health, summary: "Whether the process is alive", gives: givesJSON, output: jsonshape.Refer[health]},
		{method: http.MethodGet, path: "/readyz", handle: s.readiness, summary: "Whether this node has caught up, and its datasets have leaders", gives: givesJSON, output: jsonshape.Refer[health]},
		{method: http.MethodGet, path: "/openapi.json", handle: s.openAPI, summary: "This document", gives: givesJSON, output: jsonshape.Refer[openAPIDocument]},

		{method: http.MethodGet, path: "/v1/tokens", need: manageTokens, handle: s.listTokens, summary: "List tokens, without their secrets", gives: givesJSON, output: jsonshape.Refer[TokenList]},
		{method: http.MethodPost, path: "/v1/tokens", need: manageTokens, handle: s.createToken, summary: "Create a token", takes: takesJSON, gives: givesJSON, output: jsonshape.Refer[NewToken], input: inline(jsonshape.OfInput[dataset.Grant])},
		{method: http.MethodDelete, path: "/v1/tokens/:id", need: manageTokens, handle: s.revokeToken, summary: "Revoke a token"},

		{method: http.MethodGet, path: datasetsPath, need: anyToken, handle: s.listDatasets, summary: "List the datasets that the token covers", gives: givesJSON, output: jsonshape.Refer[DatasetList]},
		{method: http.MethodGet, path: datasetPath, need: readDataset, handle: s.getDataset, summary: "Describe a dataset", gives: givesJSON, output: jsonshape.Refer[dataset.Info]},
		{method: http.MethodPut, path: datasetPath, need: manageDataset, handle: s.putDataset, conditions: onlyIfAbsent, summary: "Create a dataset, or change the options given", takes: takesJSON, gives: givesJSON, output: jsonshape.Refer[dataset.Info], input: inline(jsonshape.OfInput[dataset.Options])},
		{method: http.MethodPatch, path: datasetPath, need: manageDataset, handle: s.putDataset, conditions: onlyIfAbsent, summary: "Change an existing dataset's options", takes: takesJSON, gives: givesJSON, output: jsonshape.Refer[dataset.Info], input: inline(jsonshape.OfInput[dataset.Options])},
		{method: http.MethodDelete, path: datasetPath, need: manageDataset, runs: onMember, handle: s.dropDataset, summary: "Drop a dataset, with its history"},
	}
}

func (s *Server) queryRoutes() []route {
	answers := slices.Concat(solutionOffers, graphOffers, givesJSON)
	queryParams := []parameter{
		{"query", "The query"},
		{"default-graph-uri", "A graph of the query's default graph; repeats"},
		{"named-graph-uri", "A named graph of the query; repeats"},
		{"explain", "Run the query and return its plan, with estimated and actual rows"},
		{"exact", "In CSV, put no apostrophe before text that a spreadsheet would run as a formula"},
		asOfParam, timeoutParam, baseParam,
	}
	updateParams := []parameter{{"using-graph-uri", "As USING; repeats"}, {"using-named-graph-uri", "As USING NAMED; repeats"}, dryRunParam}
	traversalRoute := func(path, summary string, run traversal, answer schema) route {
		return route{
			method: http.MethodPost, path: datasetPath + path, need: queryDataset, runs: onReplica, handle: s.traversalHandler(run), summary: summary,
			params: []parameter{asOfParam, timeoutParam, baseParam}, takes: []string{textOffer.mediaType, jsonOffer.mediaType}, gives: givesJSON, output: answer, input: jsonshape.Refer[traversalRequest],
		}
	}
	return []route{
		{
			method: http.MethodGet, path: datasetPath + "/sparql", need: queryDataset, handle: s.sparqlProtocol, lenient: true,
			summary: "Run a SPARQL query, or without one get the service description", params: queryParams, gives: answers, output: jsonshape.Refer[sparql.Plan],
		},
		{
			method: http.MethodPost, path: datasetPath + "/sparql", need: queryDataset, runs: onReplica, handle: s.sparqlProtocol, lenient: true, conditions: allConditions,
			summary: "Run a SPARQL query, or with the role writer or admin an update", params: slices.Concat(queryParams, updateParams),
			takes: []string{QueryType, UpdateType, formType}, gives: answers,
			output: either(jsonshape.Refer[dataset.Result], jsonshape.Refer[sparql.Plan]),
		},
		traversalRoute("/gizmo", "Run Gizmo chains", traverse.Gizmo, jsonshape.Refer[gizmoAnswer]),
		traversalRoute("/graphql", "Run a query in Cayley's dialect of GraphQL", traverse.GraphQL, jsonshape.Refer[graphQLAnswer]),
	}
}

func (s *Server) dataRoutes() []route {
	routes := []route{{
		method: http.MethodPost, path: datasetPath + "/load", need: writeDataset, handle: s.streams.bound(guarded(s.load)), conditions: allConditions,
		summary: "Add documents in one commit; an admin's load creates the dataset",
		params: []parameter{graphParam, {"max-errors", "The number of syntax errors at which reading stops; 100 by default"},
			{"replace", "Remove the other triples of each graph that the documents put a triple in"}, baseParam, dryRunParam},
		takes: takesRDF(), gives: givesJSON, output: jsonshape.Refer[dataset.Result],
	}}
	for _, path := range []string{datasetPath + "/data", datasetPath + "/data/*"} {
		routes = append(routes,
			route{
				method: http.MethodGet, path: path, need: queryDataset, handle: s.streams.bound(s.getData), conditions: allConditions,
				summary: "Read a graph, or the whole dataset", params: []parameter{graphParam, defaultParam, asOfParam}, gives: graphOffers,
			},
			route{
				method: http.MethodPut, path: path, need: writeDataset, handle: s.streams.bound(guarded(s.writeData)), conditions: allConditions,
				summary: "Replace a graph", params: []parameter{graphParam, defaultParam, baseParam, dryRunParam}, takes: takesRDF(), gives: givesJSON, output: jsonshape.Refer[dataset.Result],
			},
			route{
				method: http.MethodPost, path: path, need: writeDataset, handle: s.streams.bound(guarded(s.writeData)), conditions: allConditions,
				summary: "Add to a graph; with none named, add quads or make a new graph of triples",
				params:  []parameter{graphParam, defaultParam, baseParam, dryRunParam}, takes: takesRDF(), gives: givesJSON, output: jsonshape.Refer[dataset.Result],
			},
			route{
				method: http.MethodDelete, path: path, need: writeDataset, handle: guarded(s.deleteData), conditions: allConditions,
				summary: "Remove a graph", params: []parameter{graphParam, defaultParam, dryRunParam}, gives: givesJSON, output: jsonshape.Refer[dataset.Result],
			})
	}
	return routes
}

func (s *Server) historyRoutes() []route {
	return []route{
		{
			method: http.MethodGet, path: datasetPath + "/commits", need: readDataset, handle: s.listCommits,
			summary: "List commits, oldest first", params: []parameter{afterParam, limitParam}, gives: givesJSON, output: jsonshape.Refer[CommitList],
		},
		{
			method: http.MethodGet, path: datasetPath + "/diff", need: readDataset, handle: s.streams.bound(guarded(s.diff)),
			summary: "The net difference between two commits", gives: diffOffers, output: jsonshape.Refer[Diff],
			params: []parameter{{"from", "A commit ID"}, {"to", "A commit ID; by default the current one"}},
		},
		{
			method: http.MethodGet, path: datasetPath + "/changes", need: readDataset, handle: s.streams.bound(s.changes),
			summary: "The change feed, polled or as server-sent events", gives: feedOffers, output: jsonshape.Refer[ChangePage],
			params: []parameter{
				afterParam, limitParam,
				{"wait", "How long a poll waits for a commit, at most 5m"},
				{"format", "The data of each event: json (the default) or patch"},
			},
		},
	}
}

func (s *Server) ontologyRoutes() []route {
	applyParams := []parameter{
		{"accept-existing", "Install although existing data violates the shapes"},
		{"remove-policy", "Install although the version has no policy and the installed one has"},
		{"dry-run", "Report what would change and break, and change nothing"},
	}
	return []route{
		{
			method: http.MethodPost, path: datasetPath + "/validate", need: readDataset, runs: onReplica, handle: guarded(s.validate),
			summary: "Validate now, against the shapes in the body or else the installed ones",
			params:  []parameter{asOfParam, timeoutParam, baseParam}, takes: takesRDF(), gives: reportOffers, output: jsonshape.Refer[report.Report],
		},
		{
			method: http.MethodGet, path: datasetPath + "/violations", need: readDataset, handle: s.streams.bound(guarded(s.violations)),
			summary: "The current validation results, without validating again", gives: reportOffers, output: jsonshape.Refer[report.Report],
		},
		{
			method: http.MethodGet, path: datasetPath + "/ontology", need: readDataset, handle: s.getOntology,
			summary: "The installed ontology and all its versions, or in an RDF format its triples",
			params:  []parameter{{"version", "A version's number; by default the installed one"}}, gives: ontologyOffers, output: jsonshape.Refer[Ontology],
		},
		{
			method: http.MethodPut, path: datasetPath + "/ontology", need: manageDataset, handle: s.unlessBundled(s.streams.bound(guarded(s.putOntology))), conditions: allConditions,
			summary: "Install shapes or a package as the next version; creates the dataset if needed",
			params:  append(applyParams, baseParam), takes: append(takesRDF(), PackageType), gives: givesJSON, output: jsonshape.Refer[dataset.Applied],
		},
		{
			method: http.MethodGet, path: datasetPath + "/ontology/diff", need: readDataset, handle: s.diffOntology,
			summary: "Compare two ontology versions", gives: givesJSON, output: jsonshape.Refer[ontology.Diff],
			params: []parameter{{"from", "A version's number"}, {"to", "A version's number; by default the installed one"}},
		},
		{
			method: http.MethodPost, path: datasetPath + "/ontology/rollback", need: manageDataset, handle: s.unlessBundled(s.streams.bound(guarded(s.rollBackOntology))), conditions: allConditions,
			summary: "Install an earlier version again, as the next one",
			params:  append(applyParams, parameter{"version", "A version's number"}), takes: []string{UpdateType}, gives: givesJSON, output: jsonshape.Refer[dataset.Applied],
		},
	}
}
