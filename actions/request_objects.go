package actions

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/wire"
)

// RequestType is the name of the object type of requests.
const RequestType = "ActionRequest"

// AnyRequest is given in place of an ID to ask for one request, if the actor may read any. That is
// enough to describe the type.
const AnyRequest = "any"

const requestNamespace = "urn:ontic:request:"

func requestTerm(name string) rdf.Term { return rdf.IRI(requestNamespace + name) }

// RequestObjects returns requests as objects, linked to what they affect and to the policy that
// governed them: the one with an ID, or with none at least those that meet a filter and that the actor
// may read. The linked objects have only their IDs and types.
func (s Session) RequestObjects(ctx context.Context, id string, filter json.RawMessage) (objects.View, error) {
	return inspect(ctx, s, func(t *txn) (objects.View, error) {
		if _, err := t.Tx.Governance(); err != nil {
			return objects.View{}, err
		}
		v, err := t.reader()
		if err != nil {
			return objects.View{}, err
		}
		g := &requestGraph{requestReader: v, classes: map[rdf.Term]bool{}, versions: map[rdf.Term]uint64{}}
		switch id {
		case "":
			err = g.addMatching(filter)
		case AnyRequest:
			err = g.addNewest(requestQuery{}, 1)
		default:
			err = g.addOne(id)
		}
		if err != nil {
			return objects.View{}, err
		}
		schema, err := g.schema()
		version := func(node rdf.Term) (uint64, error) { return g.versions[node], nil }
		return objects.View{Schema: schema, Data: graph.FromQuads(g.quads), Version: version}, err
	})
}

// A requestGraph is some requests as triples, made for one reader.
type requestGraph struct {
	*requestReader
	quads    []rdf.Quad
	classes  map[rdf.Term]bool // of the linked objects
	versions map[rdf.Term]uint64
}

// A requestField is a property of requests. Its value is empty where a request lacks it.
type requestField struct {
	name     string
	datatype rdf.Term
	value    func(*Request) string
}

func requestFields() []requestField {
	text := vocab.XSDString
	return []requestField{
		{"state", text, func(r *Request) string { return string(r.State) }},
		{"action", text, func(r *Request) string { return r.Action }},
		{"actionVersion", vocab.XSDInteger, func(r *Request) string { return strconv.Itoa(r.ActionVersion) }},
		{"actor", text, func(r *Request) string { return r.Actor }},
		{"params", text, func(r *Request) string { return string(r.Params) }},
		{"result", text, func(r *Request) string { return string(r.Result) }},
		{"decision", text, func(r *Request) string { return string(orZero(r.Decision).Outcome) }},
		{"policyVersion", text, func(r *Request) string { return orZero(r.Decision).PolicyVersion }},
		{"reviewer", text, func(r *Request) string { return orZero(r.Review).Actor }},
		{"error", text, func(r *Request) string { return string(orZero(r.Error).Code) }},
		{"authority", text, func(r *Request) string { return r.Authority }},
		{"origin", text, func(r *Request) string { return orZero(r.Origin).Authority }},
		{"fate", text, func(r *Request) string { return string(orZero(r.Fate).Outcome) }},
		{"created", vocab.XSDDateTime, func(r *Request) string { return r.Created.Format(time.RFC3339Nano) }},
		{"updated", vocab.XSDDateTime, func(r *Request) string { return r.Updated.Format(time.RFC3339Nano) }},
	}
}

func orZero[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

func (g *requestGraph) add(r *record, request *Request) {
	node, _ := g.Types.Node(r.ID) // A request's ID is always a valid one.
	g.versions[node] = r.Saves
	g.quads = append(g.quads, rdf.Quad{S: node, P: vocab.RDFType, O: requestTerm(RequestType)})
	for _, f := range requestFields() {
		if value := f.value(request); value != "" {
			g.quads = append(g.quads, rdf.Quad{S: node, P: requestTerm(f.name), O: rdf.Typed(value, f.datatype)})
		}
	}
	g.link(node, "target", r.target())
	g.link(node, "affects", r.target())
	for _, change := range request.Diff {
		g.linkID(node, "affects", change.Object)
	}
	var governing string
	if json.Unmarshal(r.GovernedBy, &governing) == nil {
		g.linkID(node, "policy", governing)
	}
}

func (g *requestGraph) linkID(from rdf.Term, name, id string) {
	if to, err := g.Types.Node(id); err == nil {
		g.link(from, name, to)
	}
}

func (g *requestGraph) link(from rdf.Term, name string, to rdf.Term) {
	if t := (objects.View{Schema: g.Types, Data: g.data}).TypeOf(to); t != nil {
		g.classes[t.Class] = true
		g.quads = append(g.quads, rdf.Quad{S: from, P: requestTerm(name), O: to}, rdf.Quad{S: to, P: vocab.RDFType, O: t.Class})
	}
}

// enumerations returns the values of the fields that have only a few.
func (g *requestGraph) enumerations() map[string][]string {
	values := map[string][]string{"decision": {string(policy.Allow), string(policy.NeedsApproval), string(policy.Deny)}}
	for _, outcome := range []wire.FateOutcome{wire.FateUnjudged, wire.FateWaiting, wire.FateNeedsApproval, wire.FateAccepted, wire.FateRefused} {
		values["fate"] = append(values["fate"], string(outcome))
	}
	for _, state := range States() {
		values["state"] = append(values["state"], string(state))
	}
	for _, contract := range g.Contracts.All() {
		if slices.ContainsFunc(contract.Types, func(t *objects.Type) bool { return g.view.ShowsClass(t.Class) }) {
			values["action"] = append(values["action"], contract.Name)
		}
	}
	return values
}

// schema describes requests with shapes, as an ontology describes any other type.
func (g *requestGraph) schema() (*objects.Schema, error) {
	class, shape, one := requestTerm(RequestType), requestTerm("Shape"), rdf.Typed("1", vocab.XSDInteger)
	var quads []rdf.Quad
	add := func(s, p, o rdf.Term) { quads = append(quads, rdf.Quad{S: s, P: p, O: o}) }
	field := func(name string, single bool, parameter, value rdf.Term) {
		add(shape, vocab.SHProperty, rdf.Blank(name))
		add(rdf.Blank(name), vocab.SHPath, requestTerm(name))
		add(rdf.Blank(name), parameter, value)
		if single {
			add(rdf.Blank(name), vocab.SHMaxCount, one)
		}
	}
	add(shape, vocab.SHTargetClass, class)
	add(class, vocab.RDFSComment, rdf.String(requestTypeComment))
	for _, f := range requestFields() {
		field(f.name, true, vocab.SHDatatype, f.datatype)
	}
	for name, values := range g.enumerations() {
		list := vocab.RDFNil
		for i, value := range slices.Backward(values) {
			cell := rdf.Blank(name + strconv.Itoa(i))
			add(cell, vocab.RDFFirst, rdf.String(value))
			add(cell, vocab.RDFRest, list)
			list = cell
		}
		add(rdf.Blank(name), vocab.SHIn, list)
	}
	for _, link := range requestLinks() {
		field(link.Name, !link.Many, vocab.SHNodeKind, vocab.SHBlankNodeOrIRI)
	}
	for linked := range g.classes {
		add(linked, vocab.RDFType, vocab.RDFSClass)
	}
	model, err := shapes.Compile(quads, shapes.Options{Prefixes: g.Prefixes})
	if err != nil {
		return nil, err
	}
	return objects.NewExcerptSchema(model, quads), nil
}
