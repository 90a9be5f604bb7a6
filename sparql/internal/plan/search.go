package plan

import (
	"math"
	"strconv"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	textsearch "github.com/onticdb/ontic/search"
	"github.com/onticdb/ontic/sparql/algebra"
)

// searchService names text search, and with "#" is the namespace of its parameters:
//
//	SERVICE <urn:ontic:search> { ?node search:text "words" ; search:score ?score }
const searchService = "urn:ontic:search"

// hitBytes is about what a hit takes, as a row and while it is ranked.
const hitBytes = 256

func isSearch(pattern *algebra.Service) bool {
	return pattern.Endpoint.IsTerm() && pattern.Endpoint.Term.Value() == searchService
}

// A searchCall is what the triples of a search say.
type searchCall struct {
	node, score algebra.Var
	scope       textsearch.Scope
	text        *string
}

// textSearch searches the active graph while planning, so that the hits are joined as VALUES are,
// in an order that is chosen from their real number.
func (p *planner) textSearch(pattern *algebra.Service, source Source) *node {
	p.Volatile = true
	call, err := parseSearch(pattern.Input)
	if err == nil && source.Var != NoVar {
		err = invalidSearch("it cannot stand inside GRAPH with a variable")
	}
	var hits []textsearch.Hit
	if err == nil {
		call.scope.Data = p.Snapshot
		hits, err = textsearch.Text(p.ctx, call.scope, textsearch.TextQuery{Text: *call.text, Graph: source.Graph, Among: source.Among})
	}
	if err == nil {
		err = p.Env.Reserve(len(hits) * hitBytes)
	}
	if err != nil && pattern.Silent && fault.Is(err, fault.InvalidArguments) {
		return p.emptyGroup()
	} else if err != nil {
		p.fail(err)
		return p.emptyGroup()
	}
	rows := &algebra.Values{Vars: []algebra.Var{call.node}}
	if call.score != NoVar {
		rows.Vars = append(rows.Vars, call.score)
	}
	for _, hit := range hits {
		score := rdf.Typed(strconv.FormatFloat(hit.Score, 'f', 6, 64), vocab.XSDDecimal)
		rows.Rows = append(rows.Rows, []rdf.Term{hit.Term, score}[:len(rows.Vars)])
	}
	return p.inlineData(rows)
}

func parseSearch(pattern algebra.Pattern) (searchCall, error) {
	call := searchCall{score: NoVar, scope: textsearch.Scope{Limit: math.MaxInt}}
	triples, ok := pattern.(*algebra.BGP)
	if !ok || len(triples.Triples) == 0 {
		return call, invalidSearch("it takes only triples")
	}
	call.node = triples.Triples[0].S.Var
	for _, triple := range triples.Triples {
		if !triple.S.IsVar() || triple.S.Var != call.node {
			return call, invalidSearch("its triples must have one variable as their subject")
		}
		if err := call.set(triple.P.Term, triple.O); err != nil {
			return call, err
		}
	}
	if call.text == nil {
		return call, invalidSearch("search:text is missing")
	}
	return call, nil
}

func (c *searchCall) set(parameter rdf.Term, value algebra.Node) error {
	switch name, _ := strings.CutPrefix(parameter.Value(), searchService+"#"); name {
	case "text":
		if kind := value.Term.Kind(); kind != rdf.KindString && kind != rdf.KindLangString || c.text != nil {
			return invalidSearch("search:text takes one string, and no variable")
		}
		c.text = new(value.Term.Value())
	case "property":
		if !value.Term.IsIRI() {
			return invalidSearch("search:property takes IRIs")
		}
		c.scope.Predicates = append(c.scope.Predicates, value.Term)
	case "score":
		if !value.IsVar() || value.Var == c.node || c.score != NoVar {
			return invalidSearch("search:score takes one variable of its own")
		}
		c.score = value.Var
	case "limit":
		limit, err := strconv.Atoi(value.Term.Value())
		if err != nil || limit < 1 || c.scope.Limit != math.MaxInt {
			return invalidSearch("search:limit takes one positive integer")
		}
		c.scope.Limit = limit
	default:
		return invalidSearch("its predicates are search:text, search:property, search:score and search:limit")
	}
	return nil
}

func invalidSearch(reason string) error {
	return fault.New(fault.InvalidArguments,
		`SERVICE <%[1]s>: %[2]s. With PREFIX search: <%[1]s#>, write { ?node search:text "words" ; search:score ?score }`, searchService, reason)
}
