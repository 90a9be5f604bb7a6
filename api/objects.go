package api

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/search"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

func objectRoutes() []route {
	writes := options{conditions: allConditions, guard: true}
	postedRead := options{runs: service.OnReplica}
	return []route{
		bind(routes.ObjectTypes, objectReader(describeTypes), options{}),
		bind(routes.SearchObjects, objectReader(searchObjects), options{}),
		bind(routes.Resolve, objectReader(resolveEntity), options{}),
		bind(routes.GetObject, objectReader(getObject), options{conditions: allConditions}),
		bind(routes.GetLinks, objectReader(getLinks), options{}),
		bind(routes.Aggregate, objectReader(aggregateObjects), options{}),
		bind(routes.PostSearch, postSearch, postedRead),
		bind(routes.PostLinks, postLinks, postedRead),
		bind(routes.PostAggregate, postAggregate, postedRead),
		bind(routes.DatasetOpenAPI, serveDatasetOpenAPI, options{id: "get_dataset_openapi_json", output: anyObject}),
		answering(routes.PutObject, objectWriter(wire.OpPut)).with(writes),
		answering(routes.PatchObject, objectWriter(wire.OpPatch)).with(writes),
		answering(routes.DeleteObject, objectWriter(wire.OpDelete)).with(writes),
		answering(routes.EditObjects, editObjects).with(writes),
	}
}

type objectRead func(context.Context, *call, objects.View) (json.RawMessage, error)

func objectReader(read objectRead) func(*call) error {
	return func(c *call) error {
		wanted := service.Wanted{Type: c.segment("type"), ID: c.segment("id"), Filter: []byte(c.params.get("filter"))}
		if wanted.Type == "" {
			wanted = service.SchemaOf(c.params.get("type"))
		}
		return readObjects(c, wanted, func(ctx context.Context, view objects.View) (json.RawMessage, error) { return read(ctx, c, view) })
	}
}

func readObjects(c *call, wanted service.Wanted, read func(context.Context, objects.View) (json.RawMessage, error)) error {
	var answer json.RawMessage
	err := runQuery(c, func(ctx context.Context, reader service.Reader) error {
		view, err := reader.ViewOf(ctx, wanted)
		if err == nil {
			answer, err = read(ctx, view)
		}
		return err
	})
	if err != nil {
		return err
	}
	return sendEncoded(c, answer)
}

// isNameList reports whether a parameter is a list of names. Generated clients repeat one for each of its elements.
func isNameList(param string) bool {
	return slices.Contains([]string{"fields", "order_by", "group_by", "aggregates", "search_fields"}, param)
}

func nameList(c *call, param string) (names wire.Names) {
	for _, field := range c.params {
		if field.name == param {
			names = append(names, wire.SplitNames(field.value)...)
		}
	}
	return names
}

func tagVersion(c *call, version uint64) {
	if version > 0 {
		c.Response().Header()["Etag"] = []string{entityTag(strconv.FormatUint(version, 10), "")}
	}
}

func describeTypes(_ context.Context, c *call, view objects.View) (json.RawMessage, error) {
	return view.Describe(wire.DescribeRequest{Type: c.params.get("type"), Search: c.params.get("search"), Cursor: c.params.get("cursor")})
}

func getObject(_ context.Context, c *call, view objects.View) (json.RawMessage, error) {
	answer, version, err := view.Get(wire.GetRequest{Type: c.segment("type"), ID: c.segment("id"), Fields: nameList(c, "fields")})
	tagVersion(c, version)
	if match := c.Request().Header["If-Match"]; err == nil && match != nil && !listsCommit(match, strconv.FormatUint(version, 10)) {
		return nil, fault.New(fault.StaleVersion, "If-Match failed: the object is at version %d", version)
	}
	return answer, err
}

func searchRequest(c *call) (wire.SearchRequest, error) {
	limit, err := c.params.number("limit", objects.DefaultLimit, objects.MaxLimit)
	return wire.SearchRequest{
		Type: c.segment("type"), Filter: json.RawMessage(c.params.get("filter")),
		OrderBy: nameList(c, "order_by"), Fields: nameList(c, "fields"), Limit: limit, Cursor: c.params.get("cursor"),
	}, err
}

func searchObjects(ctx context.Context, c *call, view objects.View) (json.RawMessage, error) {
	request, err := searchRequest(c)
	if vector := c.params.get("vector"); vector != "" && err == nil {
		request.Vector, err = search.ParseVector(vector)
	}
	if err != nil {
		return nil, err
	}
	request.Text, request.Meaning, request.SearchFields = c.params.get("text"), c.params.get("meaning"), nameList(c, "search_fields")
	return view.Search(ctx, request)
}

func resolveEntity(ctx context.Context, c *call, view objects.View) (json.RawMessage, error) {
	resolution, err := view.Resolve(ctx, wire.ResolveRequest{
		Type: c.segment("type"), Text: c.params.get("text"), Filter: json.RawMessage(c.params.get("filter")),
	})
	if err != nil {
		return nil, err
	}
	return json.Marshal(resolution)
}

func getLinks(ctx context.Context, c *call, view objects.View) (json.RawMessage, error) {
	s, err := searchRequest(c)
	if err != nil {
		return nil, err
	}
	return view.Links(ctx, wire.LinksRequest{
		Type: s.Type, ID: c.segment("id"), Link: c.segment("link"),
		Filter: s.Filter, OrderBy: s.OrderBy, Fields: s.Fields, Limit: s.Limit, Cursor: s.Cursor,
	})
}

func aggregateObjects(ctx context.Context, c *call, view objects.View) (json.RawMessage, error) {
	s, err := searchRequest(c)
	if err != nil {
		return nil, err
	}
	return view.Aggregate(ctx, wire.AggregateRequest{
		Type: s.Type, Filter: s.Filter, GroupBy: nameList(c, "group_by"), Aggregates: nameList(c, "aggregates"), OrderBy: s.OrderBy, Limit: s.Limit,
	})
}

func objectWriter(op wire.Op) func(*call) (wire.WrittenObject, error) {
	return func(c *call) (written wire.WrittenObject, _ error) {
		edit, err := objectEdit(c, op)
		if err != nil {
			return written, err
		}
		result, err := commitEdits(c, []wire.Edit{edit})
		if err != nil {
			return written, err
		}
		written = wire.WrittenObject{EditedObject: result.Objects[0], Write: result.Result}
		if result.DryRun {
			return written, nil // A tag or a location would name what does not exist.
		}
		tagVersion(c, written.Version)
		if written.Created {
			c.status = http.StatusCreated
			c.Response().Header().Set("Location", c.origin()+routes.GetObject.Expand(c.op.Dataset, written.Type, written.ID))
		}
		return written, nil
	}
}

// objectEdit reads a write to one object. Its body may be an object as it was read, whose version is
// then a condition too.
func objectEdit(c *call, op wire.Op) (edit wire.Edit, err error) {
	if err := decodeJSON(c, &edit); err != nil {
		return edit, err
	}
	if err := edit.Address(op, c.segment("type"), c.segment("id")); err != nil {
		return edit, err
	}
	version, err := wantedVersion(c)
	switch {
	case version == nil:
	case edit.Version == nil:
		edit.Version = version
	case *version != *edit.Version && (*version != objects.AnyVersion || *edit.Version == 0):
		err = fault.New(fault.StaleVersion, "the body's version is %d and the header asks for another, so both cannot hold", *edit.Version)
	}
	return edit, err
}

// wantedVersion reads the conditions of a write to an object, or returns nil if there are none.
func wantedVersion(c *call) (wanted *uint64, err error) {
	match, noneMatch := c.Request().Header["If-Match"], c.Request().Header["If-None-Match"]
	switch {
	case match == nil && noneMatch == nil:
		return wanted, nil
	case match == nil && slices.Equal(noneMatch, []string{"*"}):
		return new(uint64(0)), nil
	case noneMatch == nil && slices.Equal(match, []string{"*"}):
		return new(objects.AnyVersion), nil
	}
	version, err := strconv.ParseInt(strings.Trim(strings.TrimPrefix(strings.Join(match, ","), "W/"), `"`), 10, 64)
	if err != nil || version < 1 || noneMatch != nil {
		return nil, fault.New(fault.InvalidArguments, `a write to an object takes If-Match with one version, such as "3", or *; or If-None-Match: *`)
	}
	return new(uint64(version)), nil
}

func editObjects(c *call) (result wire.ObjectsResult, _ error) {
	var batch wire.EditBatch
	if err := decodeJSON(c, &batch); err != nil {
		return result, err
	}
	if wanted, err := wantedVersion(c); batch.Edits == nil || wanted != nil || err != nil {
		return result, fault.New(fault.InvalidArguments, `a batch is {"edits": [...]}, and each edit's "version" takes the place of If-Match`)
	}
	return commitEdits(c, batch.Edits)
}

func commitEdits(c *call, edits []wire.Edit) (wire.ObjectsResult, error) {
	writer, err := c.writer()
	if err != nil {
		return wire.ObjectsResult{}, err
	}
	write, err := unconditionalWrite(c)
	if err != nil {
		return wire.ObjectsResult{}, err
	}
	result, err := writer.EditObjects(c.ctx(), write, edits)
	if err == nil {
		c.nameCommit(result.Commit.ID)
	}
	return result, err
}
