package actions

import (
	"encoding/json"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/sparql/algebra"
)

// maxRequestObjects bounds the requests that are made into objects for one search.
const maxRequestObjects = 10_000

// addOne adds the request with an ID, if the actor can see one.
func (g *requestGraph) addOne(id string) error {
	r, err := g.visibleRecord(id)
	if err == nil {
		g.add(r, g.show(r))
	} else if refusalOf(err) == nil {
		return err
	}
	return nil
}

// addMatching adds every request that could meet a filter, or fails. A search never covers only some.
func (g *requestGraph) addMatching(filter json.RawMessage) error {
	comparisons, err := g.comparisonsOf(filter)
	if err != nil {
		return err
	}
	var narrow requestQuery
	for _, d := range comparisons {
		if d.Field == "id" && d.Operator == algebra.FuncEqual {
			return g.addOne(g.Types.ID(d.Value))
		}
		narrow.narrowBy(d, g.Types)
	}
	if err := g.addNewest(narrow, maxRequestObjects+1); err != nil || len(g.versions) <= maxRequestObjects {
		return err
	}
	return fault.New(fault.LimitExceeded, "more than %d requests would have to be searched: in the filter, give one target, "+
		`state, action or actor, or a start such as {"created": {"gte": %q}}`, maxRequestObjects, g.Time().Add(-time.Hour).Format(time.RFC3339))
}

// addNewest adds up to limit requests, however many it must pass over.
func (g *requestGraph) addNewest(f requestQuery, limit int) (err error) {
	for {
		f.Cursor, err = g.visit(f, limit-len(g.versions), g.add)
		if err != nil || f.Cursor == "" || len(g.versions) == limit {
			return err
		}
	}
}

func (g *requestGraph) comparisonsOf(filter json.RawMessage) ([]objects.Comparison, error) {
	schema, err := g.schema()
	if err != nil {
		return nil, err
	}
	requests, err := schema.Type(RequestType)
	if err != nil {
		return nil, err
	}
	parsed, err := requests.ParseFilter(filter)
	if err != nil {
		return nil, err
	}
	return parsed.ImpliedComparisons(), nil
}

// narrowBy adds a comparison to the query, if the query has a field for it.
func (f *requestQuery) narrowBy(d objects.Comparison, types *objects.Schema) {
	if d.Field == "created" && (d.Operator == algebra.FuncGreater || d.Operator == algebra.FuncGreaterOrEqual) {
		f.since, _ = time.Parse(time.RFC3339Nano, d.Value.Value()) // Another form, such as one without a zone, narrows nothing.
	}
	if d.Operator != algebra.FuncEqual {
		return
	}
	switch d.Field {
	case "target", "affects":
		f.Object = types.ID(d.Value)
	case "state":
		f.State = State(d.Value.Value())
	case "action":
		f.Action = d.Value.Value()
	case "actor":
		f.Actor = d.Value.Value()
	}
}
