package api

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/onticdb/ontic/graph/traverse"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/jsonshape"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/syntax"
	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

func queryRoutes() []route {
	answers := slices.Concat(solutionOffers, graphOffers, []offer{jsonOffer})
	traversals := options{
		runs: service.OnReplica, takes: []string{textOffer.mediaType, jsonOffer.mediaType}, input: jsonshape.Refer[wire.TraversalRequest],
	}
	return []route{
		bind(routes.GetSPARQL, sparqlProtocol, options{lenient: true, gives: answers, output: jsonshape.Refer[sparql.Plan]}),
		bind(routes.PostSPARQL, sparqlProtocol, options{
			runs: service.OnReplica, lenient: true, conditions: allConditions, takes: []string{wire.QueryType, wire.UpdateType, formType}, gives: answers,
			output: either(jsonshape.Refer[wire.Result], jsonshape.Refer[sparql.Plan]),
		}),
		bind(routes.Gizmo, traversalHandler(traverse.Gizmo), traversals),
		bind(routes.GraphQL, traversalHandler(traverse.GraphQL), traversals),
	}
}

// sparqlProtocol is the SPARQL 1.1 Protocol, section 2.
func sparqlProtocol(c *call) error {
	posted := c.Request().Method == http.MethodPost
	if posted {
		if err := readOperation(c); err != nil {
			return err
		}
	}
	queries, updates := c.params.count("query"), c.params.count("update")
	switch {
	case queries+updates == 0 && !posted:
		return describeService(c)
	case queries+updates == 0:
		return fault.New(fault.InvalidArguments, "the form has no field query or update; to post the text alone, give the Content-Type application/sparql-query or application/sparql-update")
	case queries+updates != 1:
		return fault.New(fault.InvalidArguments, "the request must have exactly one query or one update, not %d", queries+updates)
	case queries == 1:
		return sparqlQuery(c)
	case !posted:
		return fault.New(fault.InvalidArguments, "an update must be sent with POST")
	default:
		return guarded(sparqlUpdate)(c)
	}
}

// readOperation adds what a POST's body holds to the parameters.
func readOperation(c *call) error {
	mediaType, err := mediaTypeOf(c.Request().Header.Get("Content-Type"))
	if err != nil {
		return err
	}
	if mediaType != formType && mediaType != wire.QueryType && mediaType != wire.UpdateType {
		return badRequest(http.StatusUnsupportedMediaType, "the Content-Type must be %s, %s or %s", wire.QueryType, wire.UpdateType, formType)
	}
	text, err := c.bytes()
	switch {
	case err != nil:
	case mediaType == formType:
		c.params, err = c.params.decode(text)
	default:
		c.params = append(c.params, field{strings.TrimPrefix(mediaType, "application/sparql-"), string(text)})
	}
	return err
}

func sparqlQuery(c *call) error {
	if err := refuseParameters(c, "updates, not to queries", "using-graph-uri", "using-named-graph-uri"); err != nil {
		return err
	}
	parsing, options, err := sparqlOptions(c, "default-graph-uri", "named-graph-uri")
	if err != nil {
		return err
	}
	query, err := syntax.ParseQuery(c.params.get("query"), parsing)
	if err != nil {
		return err
	}
	explain, err := c.params.flag("explain")
	if err != nil {
		return err
	}
	if options.ExactCSV, err = c.params.flag("exact"); err != nil {
		return err
	}
	chosen, err := c.negotiate(offersFor(query.Form, explain))
	if err != nil {
		return err
	}
	asIf, err := readAsIf(c, parsing, options)
	if err != nil {
		return err
	}
	return runQuery(c, func(ctx context.Context, reader service.Reader) (err error) {
		if err := asIf(ctx, reader); err != nil {
			return err
		}
		if explain || chosen.mediaType == textOffer.mediaType {
			if options.Prefixes, err = reader.Prefixes(); err != nil {
				return err
			}
		}
		options.Datasets, options.Functions = localServicesOf(c).reading(reader), reader.Functions()
		answer := sparql.Query(ctx, reader.Snapshot(), query, options)
		if explain {
			return sendPlan(c, answer, chosen)
		}
		return send(c, http.StatusOK, chosen, func(w *reply) error { return answer.Write(w, chosen.format) })
	})
}

func offersFor(form algebra.Form, explain bool) []offer {
	switch {
	case explain:
		return planOffers
	case form == algebra.Select || form == algebra.Ask:
		return solutionOffers
	default:
		return graphOffers
	}
}

func sendPlan(c *call, answer *sparql.Answer, chosen *offer) error {
	plan, err := answer.Explain()
	if err != nil {
		return err
	}
	if chosen.format == jsonOffer.format {
		return sendJSON(c, http.StatusOK, plan)
	}
	return send(c, http.StatusOK, chosen, func(w *reply) error {
		_, err := io.WriteString(w, plan.String())
		return err
	})
}

func sparqlUpdate(c *call) error {
	if err := c.caller.Require(wire.ToWrite, c.op.Dataset); err != nil {
		return err
	}
	if err := c.server.node.MustLead(c.op.Dataset); err != nil {
		return err
	}
	if err := refuseParameters(c, "queries, not to updates", "as-of", "as-if", "as-if-request", "as-if-action", "explain", "default-graph-uri", "named-graph-uri"); err != nil {
		return err
	}
	parsing, options, err := sparqlOptions(c, "using-graph-uri", "using-named-graph-uri")
	if err != nil {
		return err
	}
	update, err := syntax.ParseUpdate(c.params.get("update"), parsing)
	if err != nil {
		return err
	}
	writer, write, err := beginWrite(c, nil)
	if err != nil {
		return err
	}
	timeout, err := c.params.duration("timeout")
	if err != nil {
		return err
	}
	result, err := writer.Update(c.ctx(), write, timeout, update, options)
	return sendResult(c, http.StatusOK, result, err)
}

// refuseParameters refuses those of the other kind of operation, whose sender would count on them to
// narrow this one.
func refuseParameters(c *call, appliesTo string, names ...string) error {
	for _, name := range names {
		if c.params.has(name) {
			return fault.New(fault.InvalidArguments, "%s applies to %s", name, appliesTo)
		}
	}
	return nil
}

func sparqlOptions(c *call, defaultGraphs, namedGraphs string) (parsing syntax.Options, options sparql.Options, err error) {
	parsing, options = c.caller.SPARQLOptions()
	if parsing.Base, err = c.base(c.datasetURL("/sparql")); err != nil {
		return parsing, options, err
	}
	local := localServicesOf(c)
	options.Datasets = local.open
	if c.server.node.Clustered() {
		options.Services = local
	}
	if options.DefaultGraphs, err = c.params.iris(defaultGraphs); err != nil {
		return parsing, options, err
	}
	options.NamedGraphs, err = c.params.iris(namedGraphs)
	return parsing, options, err
}
