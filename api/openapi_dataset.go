package api

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/onticdb/ontic/api/objectschema"
	"github.com/onticdb/ontic/api/tools"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/jsonshape"
	"github.com/onticdb/ontic/internal/toolschema"
	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

// maxTypedFields bounds the fields of all the types in one document, which generators must get through.
const maxTypedFields = 4000

// typedRoutes are the routes of which a dataset's document has typed copies, as the server's own document has them.
type typedRoutes struct {
	paths      map[string]string // by the route's path
	operations map[[2]string]openAPIOperation
	schemas    map[string]json.RawMessage
}

func describeTypedRoutes(table []route) typedRoutes {
	copied := []routes.Operation{
		routes.SearchObjects.Operation, routes.PostSearch.Operation, routes.GetObject.Operation, routes.PostLinks.Operation, routes.PostAggregate.Operation,
		routes.Resolve.Operation, routes.PutObject.Operation, routes.PatchObject.Operation, routes.DeleteObject.Operation,
		routes.Act.Operation, routes.GetRequest.Operation, routes.ListRequests.Operation, routes.Approve.Operation, routes.Reject.Operation,
	}
	named := jsonshape.Components{Names: wire.SchemaNames()}
	described := typedRoutes{paths: map[string]string{}, operations: map[[2]string]openAPIOperation{}}
	for _, r := range table {
		if slices.ContainsFunc(copied, func(o routes.Operation) bool { return o.Method == r.Method && o.Path == r.Path }) {
			described.paths[r.Path], described.operations[[2]string{r.Method, r.Path}] = r.describe(&named)
		}
	}
	described.schemas = named.Schemas()
	return described
}

// A datasetDocument is a dataset's OpenAPI document under construction.
type datasetDocument struct {
	openAPIDocument
	generic typedRoutes
	dataset string
	objects *objectschema.Set
	// schemaNames and operationNames keep the names of generated classes and functions apart.
	schemaNames, operationNames objectschema.Names
}

func serveDatasetOpenAPI(c *call) error {
	caller, err := toolCaller(c)
	if err != nil {
		return err
	}
	var document openAPIDocument
	err = runQuery(c, func(ctx context.Context, reader service.Reader) error {
		actions, err := caller.Actions(ctx, reader)
		if err == nil {
			document, err = documentDataset(ctx, c, reader, actions)
		}
		return err
	})
	if err != nil {
		return err
	}
	return sendJSON(c, http.StatusOK, document)
}

func documentDataset(ctx context.Context, c *call, reader service.Reader, actions []*contracts.Contract) (openAPIDocument, error) {
	version, _, err := reader.Installed()
	if err != nil {
		return openAPIDocument{}, err
	}
	types, note, err := typesToDescribe(ctx, reader, nameList(c, "types"))
	if err != nil {
		return openAPIDocument{}, err
	}
	d := datasetDocument{
		openAPIDocument: newOpenAPIDocument(c.op.Dataset, strconv.Itoa(version.Number)), generic: c.server.typedRoutes(), dataset: c.op.Dataset,
		schemaNames: objectschema.Names{}, operationNames: objectschema.Names{},
	}
	d.Info["description"] = strings.TrimSpace("The objects and actions of this dataset, as one actor may see them. " + note)
	d.Servers, d.Components = []map[string]string{{"url": c.origin()}}, openAPIComponents{json.RawMessage(securitySchemes), maps.Clone(d.generic.schemas)}
	for name := range d.generic.schemas {
		d.schemaNames.Take(name)
	}
	d.objects = objectschema.NewSet(types, d.schemaNames)
	d.addRequestRoutes()
	for _, t := range types {
		d.addReads(t)
		// Requests, which have a view of their own, are changed only by actions.
		if c.caller.Require(wire.ToWrite, c.op.Dataset) == nil && t.Class.Value() != service.RequestClass {
			d.addWrites(t)
		}
	}
	for _, contract := range actions {
		if err := d.addAction(contract); err != nil {
			return openAPIDocument{}, err
		}
	}
	maps.Copy(d.Components.Schemas, d.objects.Components())
	return d.openAPIDocument, nil
}

// typesToDescribe returns the types that are named, or else all that the reader may see. If those are too
// many it returns the ones that have objects, with a note that says so.
func typesToDescribe(ctx context.Context, reader service.Reader, names wire.Names) (types []objectschema.Type, note string, _ error) {
	view, err := reader.Objects()
	if err != nil {
		return nil, "", err
	}
	wantsAll := names == nil
	if wantsAll {
		names = wire.Names{service.RequestType}
		for _, t := range view.Schema.Types() {
			if !view.HidesType(t) && t.Name != service.RequestType {
				types = append(types, objectschema.Type{View: view, Type: t})
			}
		}
	}
	if !fitOneDocument(types) {
		used := view.TypesInUse()
		types = slices.DeleteFunc(types, func(t objectschema.Type) bool { return !used[t.Type] })
		note = "The ontology is large, so types without objects are left out. Choose types with the parameter types."
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		t, err := typeNamed(ctx, reader, name)
		if wantsAll && fault.Is(err, fault.InvalidArguments) { // The ontology's own type of that name is hidden.
			continue
		}
		if err != nil {
			return nil, "", err
		}
		if !slices.ContainsFunc(types, func(other objectschema.Type) bool { return other.Type == t.Type }) {
			types = append(types, t)
		}
	}
	if !fitOneDocument(types) {
		return nil, "", fault.New(fault.LimitExceeded, "the types have more than %d fields in all; choose some with ?types=A,B", maxTypedFields)
	}
	return types, note, nil
}

func typeNamed(ctx context.Context, reader service.Reader, name string) (objectschema.Type, error) {
	view, err := reader.ViewOf(ctx, service.SchemaOf(name))
	if err != nil {
		return objectschema.Type{}, err
	}
	t, err := view.ShownType(name)
	return objectschema.Type{View: view, Type: t}, view.Redact(err)
}

func fitOneDocument(types []objectschema.Type) bool {
	fields := 0
	for _, t := range types {
		if fields += 1 + len(t.Fields()); fields > maxTypedFields {
			return false
		}
	}
	return true
}

// A typedCopy says how one operation differs from its route. A nil schema stays the route's own.
type typedCopy struct {
	// name is the words of the operation's ID, and tag the group that generators put it in.
	name, tag string
	// segments are the values of some parameters of the path.
	segments      map[string]string
	input, output json.RawMessage
	params        map[string]json.RawMessage
	summary       string
}

func (d datasetDocument) addCopy(route routes.Operation, typed typedCopy) {
	path, o := d.generic.paths[route.Path], d.generic.operations[[2]string{route.Method, route.Path}]
	id := d.operationNames.Take(typed.name)
	o.ID, o.Tags = strings.ToLower(id[:1])+id[1:], []string{typed.tag}
	if typed.summary != "" {
		o.Summary = typed.summary
	}
	fixed := map[string]string{"dataset": d.dataset}
	maps.Copy(fixed, typed.segments)
	general := o.Parameters
	o.Parameters = nil
	for _, p := range general {
		if p.In == "path" && fixed[p.Name] != "" {
			path = strings.Replace(path, "{"+p.Name+"}", url.PathEscape(fixed[p.Name]), 1)
			continue
		}
		if schema := typed.params[p.Name]; schema != nil {
			p.Schema = schema
		}
		o.Parameters = append(o.Parameters, p)
	}
	if route.Method == http.MethodDelete {
		o.RequestBody = openAPIBody{}
	} else if typed.input != nil {
		o.RequestBody = openAPIBody{Required: true, Content: jsonContent(typed.input)}
	}
	success := o.Responses["2XX"]
	if typed.output != nil {
		success.Content = jsonContent(typed.output)
	}
	o.Responses = map[string]openAPIBody{"200": success, "default": o.Responses["default"]} // Not every generator knows 2XX.
	if route.Method == http.MethodPut {
		o.Responses["201"] = success
	}
	d.add(route.Method, path, o)
}

func jsonContent(schema json.RawMessage) map[string]openAPIMedia {
	return map[string]openAPIMedia{jsonOffer.mediaType: {schema}}
}

func (d datasetDocument) about(t objectschema.Type, verb string, input, output json.RawMessage) typedCopy {
	name := d.objects.Identifier(t)
	return typedCopy{name: verb + " " + name, tag: name, segments: map[string]string{"type": t.Name}, input: input, output: output}
}

func (d datasetDocument) addReads(t objectschema.Type) {
	part := func(p objectschema.Part) json.RawMessage { return d.objects.Refer(t, p) }
	listOf := func(p objectschema.Part) json.RawMessage {
		return slices.Concat([]byte(`{"type":"array","items":`), part(p), []byte("}"))
	}
	get, list := d.about(t, "get", nil, part(objectschema.Object)), d.about(t, "list", nil, part(objectschema.Page))
	get.params = map[string]json.RawMessage{
		"fields": listOf(objectschema.Field), "search_fields": listOf(objectschema.Field), "order_by": listOf(objectschema.Order), "limit": []byte(`{"type":"integer"}`),
	}
	list.params = get.params
	d.addCopy(routes.GetObject.Operation, get)
	d.addCopy(routes.SearchObjects.Operation, list)
	d.addCopy(routes.PostSearch.Operation, d.about(t, "search", part(objectschema.Search), part(objectschema.Page)))
	d.addCopy(routes.PostAggregate.Operation, d.about(t, "aggregate", part(objectschema.Aggregate), nil))
	d.addCopy(routes.Resolve.Operation, d.about(t, "resolve", nil, nil))
	for _, f := range t.Fields() {
		if f.Link {
			d.addLink(t, f)
		}
	}
}

func (d datasetDocument) addLink(t objectschema.Type, f *objects.Field) {
	follow := d.about(t, "follow", nil, nil)
	follow.name, follow.segments["link"] = follow.name+" "+strings.Replace(f.Name, "^", "inverse ", 1), f.Name
	if target, known := d.objects.Target(t, f); known {
		follow.input, follow.output = d.objects.Refer(target, objectschema.Listing), d.objects.Refer(target, objectschema.Page)
	}
	d.addCopy(routes.PostLinks.Operation, follow)
}

func (d datasetDocument) addWrites(t objectschema.Type) {
	edit := d.objects.Refer(t, objectschema.Edit)
	d.addCopy(routes.PutObject.Operation, d.about(t, "put", edit, nil))
	d.addCopy(routes.PatchObject.Operation, d.about(t, "patch", edit, nil))
	d.addCopy(routes.DeleteObject.Operation, d.about(t, "delete", nil, nil))
}

func (d datasetDocument) addRequestRoutes() {
	const tag = "requests"
	d.addCopy(routes.ListRequests.Operation, typedCopy{name: "list requests", tag: tag})
	d.addCopy(routes.GetRequest.Operation, typedCopy{name: "get request", tag: tag})
	d.addCopy(routes.Approve.Operation, typedCopy{name: "approve request", tag: tag})
	d.addCopy(routes.Reject.Operation, typedCopy{name: "reject request", tag: tag})
}

// addAction answers with a copy of a request's schema that has the action's own params and result.
func (d datasetDocument) addAction(contract *contracts.Contract) error {
	define := func(part string, schema json.RawMessage) json.RawMessage {
		name := d.schemaNames.Take(contract.Name, part)
		d.Components.Schemas[name] = schema
		return jsonshape.ComponentNamed(name)
	}
	var request struct {
		Type       string                     `json:"type"`
		Required   []string                   `json:"required"`
		Properties map[string]json.RawMessage `json:"properties"`
	}
	if err := json.Unmarshal(d.generic.schemas[wire.SchemaNames()["wire.ActionRequest"]], &request); err != nil {
		return err
	}
	params := contract.ParamsSchema.In(toolschema.Portable, "", true)
	request.Properties["params"] = define("params", params)
	if contract.ResultSchema != nil {
		request.Properties["result"] = define("result", contract.ResultSchema.In(toolschema.Portable, "", true))
	}
	answer, err := json.Marshal(request)
	d.addCopy(routes.Act.Operation, typedCopy{
		name: contract.Name, tag: "actions", summary: contract.Description, segments: map[string]string{"action": contract.Name},
		input: define("proposal", tools.ProposalSchema(request.Properties["params"])), output: define("request", answer),
	})
	return err
}
