package api

import (
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/syntax"
)

// sparqlProtocol is the SPARQL 1.1 Protocol, section 2.
func (s *Server) sparqlProtocol(c *call) error {
	posted := c.Request().Method == http.MethodPost
	if posted {
		if err := c.readOperation(); err != nil {
			return err
		}
	}
	queries, updates := c.params.count("query"), c.params.count("update")
	switch {
	case queries+updates == 0 && !posted:
		return s.describeService(c)
	case queries+updates == 0:
		return fault.New(fault.InvalidArguments, "the form has no field query or update; to post the text alone, give the Content-Type application/sparql-query or application/sparql-update")
	case queries+updates != 1:
		return fault.New(fault.InvalidArguments, "the request must have exactly one query or one update, not %d", queries+updates)
	case queries == 1:
		return s.query(c)
	case !posted:
		return fault.New(fault.InvalidArguments, "an update must be sent with POST")
	default:
		return guarded(s.update)(c)
	}
}

// readOperation adds what a POST's body holds to the parameters.
func (c *call) readOperation() error {
	mediaType, err := mediaTypeOf(c.Request().Header.Get("Content-Type"))
	if err != nil {
		return err
	}
	if mediaType != formType && mediaType != QueryType && mediaType != UpdateType {
		return badRequest(http.StatusUnsupportedMediaType, "the Content-Type must be %s, %s or %s", QueryType, UpdateType, formType)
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

func (s *Server) query(c *call) error {
	if err := c.refuseParameters("updates, not to queries", "using-graph-uri", "using-named-graph-uri"); err != nil {
		return err
	}
	parsing, options, err := c.sparqlOptions("default-graph-uri", "named-graph-uri")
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
	return c.withReader(func(ctx context.Context, reader *dataset.Reader) (err error) {
		if explain || chosen.mediaType == textOffer.mediaType {
			if options.Prefixes, err = reader.Prefixes(); err != nil {
				return err
			}
		}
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

func (s *Server) update(c *call) error {
	if err := c.require(writeDataset); err != nil {
		return err
	}
	if err := c.mustLead(); err != nil {
		return err
	}
	if err := c.refuseParameters("queries, not to updates", "as-of", "explain", "default-graph-uri", "named-graph-uri"); err != nil {
		return err
	}
	parsing, options, err := c.sparqlOptions("using-graph-uri", "using-named-graph-uri")
	if err != nil {
		return err
	}
	update, err := syntax.ParseUpdate(c.params.get("update"), parsing)
	if err != nil {
		return err
	}
	d, err := c.dataset()
	if err != nil {
		return err
	}
	write, err := c.write(nil)
	if err != nil {
		return err
	}
	ctx, cancel, err := c.limited()
	if err != nil {
		return err
	}
	defer cancel()
	result, err := d.Update(ctx, write, update, options)
	return c.sendResult(http.StatusOK, result, err)
}

// refuseParameters refuses those of the other kind of operation, whose sender would count on them to
// narrow this one.
func (c *call) refuseParameters(appliesTo string, names ...string) error {
	for _, name := range names {
		if c.params.has(name) {
			return fault.New(fault.InvalidArguments, "%s applies to %s", name, appliesTo)
		}
	}
	return nil
}

func (c *call) sparqlOptions(defaultGraphs, namedGraphs string) (parsing syntax.Options, options sparql.Options, err error) {
	endpoint := c.datasetURL("/sparql")
	if parsing.Base, err = c.base(endpoint); err != nil {
		return parsing, options, err
	}
	s := c.server
	local := localServices{c, endpoint[:len(endpoint)-len(c.name)-len("/sparql")]}
	parsing.MemoryBudget, parsing.ClaimMemory = int64(s.limits.QueryMemory), c.claimSyntax
	options = sparql.Options{
		MemoryBudget: int64(s.limits.QueryMemory), ClaimMemory: c.claimMemory,
		Services: s.remote, Loader: s.remote, Datasets: local.open,
	}
	if s.peers != nil {
		options.Services = local
	}
	if options.DefaultGraphs, err = c.params.iris(defaultGraphs); err != nil {
		return parsing, options, err
	}
	options.NamedGraphs, err = c.params.iris(namedGraphs)
	return parsing, options, err
}
