package api

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/onticdb/ontic/api/tools"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/jsonshape"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/wire"
)

// EditBatch is the body of POST /objects.
type EditBatch struct {
	Edits []objects.Edit `json:"edits"`
}

// WrittenObject is the answer to a write to one object.
type WrittenObject struct {
	dataset.EditedObject
	// Write is what every write answers.
	Write dataset.Result `json:"write"`
}

func (s *Server) objectRoutes() []route {
	const typePath, objectPath = datasetPath + "/objects/:type", datasetPath + "/objects/:type/:id"
	filter := parameter{"filter", objects.FilterHelp}
	fields := parameter{"fields", "The properties and links to give, with commas"}
	order := parameter{"order_by", "Fields with commas, and - before those that descend"}
	limit := parameter{"limit", "The most to return: 20 by default, at most 1,000"}
	cursor := parameter{"cursor", "The next_cursor of the previous page"}
	read := func(path, summary string, answer objectRead, output schema, params ...parameter) route {
		return route{
			method: http.MethodGet, path: path, need: queryDataset, handle: s.objectReader(answer), summary: summary,
			params: append(params, asOfParam, timeoutParam), gives: givesJSON, output: output,
		}
	}
	write := func(method string, op objects.Op, summary string) route {
		return route{
			method: method, path: objectPath, need: writeDataset, handle: guarded(s.objectWriter(op)), summary: summary,
			params: []parameter{dryRunParam}, conditions: allConditions,
			takes: takesJSON, gives: givesJSON, output: jsonshape.Refer[WrittenObject], input: inline(jsonshape.OfInput[objects.Edit]),
		}
	}
	get := read(objectPath, "Read an object, with its version as the ETag", getObject, jsonshape.Refer[objects.Object], fields)
	get.conditions = allConditions
	return []route{
		read(datasetPath+"/objects", "Describe the object types", describeTypes,
			jsonshape.Refer[objects.Description],
			parameter{"type", "One type, to describe in full"}, parameter{"search", "Words that the names must hold"}, cursor),
		read(typePath, "Search the objects of a type", searchObjects,
			jsonshape.Refer[objects.Page], append([]parameter{filter, order, fields, limit, cursor}, rankingParams...)...),
		read(datasetPath+"/resolve/:type", "Find the object that a name stands for, or the candidates", resolveEntity,
			jsonshape.Refer[objects.Resolution], parameter{"text", "A name or an ID"}, filter),
		get,
		read(objectPath+"/links/:link", "List the objects that one links to", getLinks,
			jsonshape.Refer[objects.Page], filter, order, fields, limit, cursor),
		read(datasetPath+"/aggregates/:type", "Count and sum the objects of a type, in groups", aggregateObjects,
			jsonshape.Refer[objects.Groups], filter, order, limit,
			parameter{"group_by", "Fields with commas"}, parameter{"aggregates", "Such as count,sum(total)"}),
		write(http.MethodPut, objects.Put, "Create or replace an object; takes If-Match"),
		write(http.MethodPatch, objects.Patch, "Set some of an object's fields; takes If-Match"),
		write(http.MethodDelete, objects.Delete, "Delete an object and the links to it; takes If-Match"),
		{
			method: http.MethodPost, path: datasetPath + "/objects", need: writeDataset, handle: guarded(s.editObjects),
			params: []parameter{dryRunParam}, conditions: allConditions,
			summary: "Put, patch and delete objects in one commit", takes: takesJSON, gives: givesJSON, output: jsonshape.Refer[dataset.ObjectsResult], input: inline(jsonshape.OfInput[EditBatch]),
		},
	}
}

type objectRead func(context.Context, *call, objects.View) (json.RawMessage, error)

func (s *Server) objectReader(read objectRead) func(*call) error {
	return func(c *call) error {
		var answer json.RawMessage
		err := c.withReader(func(ctx context.Context, reader *dataset.Reader) error {
			session, err := c.session()
			if err != nil {
				return err
			}
			wanted := tools.Wanted{Type: c.segment("type"), ID: c.segment("id"), Filter: []byte(c.params.get("filter"))}
			if wanted.Type == "" {
				wanted = tools.SchemaOf(c.params.get("type"))
			}
			view, err := tools.ViewOf(ctx, reader, session, wanted)
			if view.MemoryBudget, view.ClaimMemory = int64(s.limits.QueryMemory), c.claimMemory; err == nil {
				answer, err = read(ctx, c, view)
			}
			return err
		})
		if err != nil {
			return err
		}
		return sendEncoded(c, answer)
	}
}

func (c *call) names(param string) objects.Names { return wire.SplitNames(c.params.get(param)) }

func (c *call) tagVersion(version uint64) {
	if version > 0 {
		c.Response().Header()["Etag"] = []string{entityTag(strconv.FormatUint(version, 10), "")}
	}
}

func describeTypes(_ context.Context, c *call, view objects.View) (json.RawMessage, error) {
	return view.Describe(objects.DescribeRequest{Type: c.params.get("type"), Search: c.params.get("search"), Cursor: c.params.get("cursor")})
}

func getObject(_ context.Context, c *call, view objects.View) (json.RawMessage, error) {
	answer, version, err := view.Get(objects.GetRequest{Type: c.segment("type"), ID: c.segment("id"), Fields: c.names("fields")})
	c.tagVersion(version)
	if match := c.Request().Header["If-Match"]; err == nil && match != nil && !listsCommit(match, strconv.FormatUint(version, 10)) {
		return nil, fault.New(fault.StaleVersion, "If-Match failed: the object is at version %d", version)
	}
	return answer, err
}

func (c *call) search() (objects.SearchRequest, error) {
	limit, err := c.params.number("limit", objects.DefaultLimit, objects.MaxLimit)
	return objects.SearchRequest{
		Type: c.segment("type"), Filter: json.RawMessage(c.params.get("filter")),
		OrderBy: c.names("order_by"), Fields: c.names("fields"), Limit: limit, Cursor: c.params.get("cursor"),
	}, err
}

func getLinks(ctx context.Context, c *call, view objects.View) (json.RawMessage, error) {
	s, err := c.search()
	if err != nil {
		return nil, err
	}
	return view.Links(ctx, objects.LinksRequest{
		Type: s.Type, ID: c.segment("id"), Link: c.segment("link"),
		Filter: s.Filter, OrderBy: s.OrderBy, Fields: s.Fields, Limit: s.Limit, Cursor: s.Cursor,
	})
}

func aggregateObjects(ctx context.Context, c *call, view objects.View) (json.RawMessage, error) {
	s, err := c.search()
	if err != nil {
		return nil, err
	}
	return view.Aggregate(ctx, objects.AggregateRequest{
		Type: s.Type, Filter: s.Filter, GroupBy: c.names("group_by"), Aggregates: c.names("aggregates"), OrderBy: s.OrderBy, Limit: s.Limit,
	})
}

func (s *Server) objectWriter(op objects.Op) func(*call) error {
	return func(c *call) error {
		edit, err := c.objectEdit(op)
		if err != nil {
			return err
		}
		result, err := c.edit([]objects.Edit{edit})
		if err != nil {
			return err
		}
		written, status := WrittenObject{result.Objects[0], result.Result}, http.StatusOK
		if result.DryRun {
			return sendJSON(c, status, written) // A tag or a location would name what does not exist.
		}
		c.tagVersion(written.Version)
		if written.Created {
			status = http.StatusCreated
			c.Response().Header().Set("Location", c.datasetURL("/objects/"+url.PathEscape(written.Type)+"/"+url.PathEscape(written.ID)))
		}
		return sendJSON(c, status, written)
	}
}

// objectEdit reads a write to one object. Its body may be an object as it was read, whose version is
// then a condition too.
func (c *call) objectEdit(op objects.Op) (edit objects.Edit, err error) {
	if err := decodeJSON(c, &edit); err != nil {
		return edit, err
	}
	if err := edit.Address(op, c.segment("type"), c.segment("id")); err != nil {
		return edit, err
	}
	version, err := c.wantedVersion()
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
func (c *call) wantedVersion() (wanted *uint64, err error) {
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

func (s *Server) editObjects(c *call) error {
	var batch EditBatch
	if err := decodeJSON(c, &batch); err != nil {
		return err
	}
	if wanted, err := c.wantedVersion(); batch.Edits == nil || wanted != nil || err != nil {
		return fault.New(fault.InvalidArguments, `a batch is {"edits": [...]}, and each edit's "version" takes the place of If-Match`)
	}
	result, err := c.edit(batch.Edits)
	if err != nil {
		return err
	}
	return sendJSON(c, http.StatusOK, result)
}

func (c *call) edit(edits []objects.Edit) (dataset.ObjectsResult, error) {
	d, err := c.dataset()
	if err != nil {
		return dataset.ObjectsResult{}, err
	}
	write, err := c.unconditionalWrite()
	if err != nil {
		return dataset.ObjectsResult{}, err
	}
	result, err := d.EditObjects(c.ctx(), write, edits)
	if err == nil {
		c.nameCommit(result.Commit.ID)
	}
	return result, err
}
