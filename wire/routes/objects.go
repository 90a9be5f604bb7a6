package routes

import (
	"encoding/json"

	"github.com/onticdb/ontic/wire"
)

const objectPath = "/objects/:type/:id"

var (
	filter      = Param{"filter", wire.FilterHelp}
	fields      = Param{"fields", "The properties and links to give, with commas"}
	orderBy     = Param{"order_by", "Fields with commas, and - before those that descend"}
	objectLimit = Param{"limit", "The most to return: 20 by default, at most 1,000"}
	cursor      = Param{"cursor", "The next_cursor of the previous page"}
)

// Typed objects, and their annotations.
var (
	ObjectTypes = get[wire.ObjectTypes]("/objects", wire.ToQuery, "Describe the object types",
		Param{"type", "One type, to describe in full"}, Param{"search", "Words that the names must hold"}, cursor, asOf, timeout)
	SearchObjects = get[wire.ObjectPage]("/objects/:type", wire.ToQuery, "Search the objects of a type", filter, orderBy, fields, objectLimit, cursor,
		Param{"text", "Words to rank the objects by"}, Param{"vector", "A JSON array of numbers to rank the objects by"},
		Param{"meaning", "A text whose embedding ranks the objects"},
		Param{"search_fields", "The properties that text, vector or meaning is compared with, with commas"}, asOf, timeout)
	Resolve = get[wire.Resolution]("/resolve/:type", wire.ToQuery, "Find the object that a name stands for, or the candidates",
		Param{"text", "A name or an ID"}, filter, asOf, timeout)
	GetObject = get[wire.Object](objectPath, wire.ToQuery, "Read an object, with its version as the ETag", fields, asOf, timeout)
	GetLinks  = get[wire.ObjectPage](objectPath+"/links/:link", wire.ToQuery, "List the objects that one links to",
		filter, orderBy, fields, objectLimit, cursor, asOf, timeout)
	Aggregate = get[wire.Groups]("/aggregates/:type", wire.ToQuery, "Count and sum the objects of a type, in groups",
		filter, orderBy, objectLimit, Param{"group_by", "Fields with commas"}, Param{"aggregates", "Such as count,sum(total)"}, asOf, timeout)

	PostSearch = send[wire.SearchRequest, wire.ObjectPage]("POST", "/search/:type", wire.ToQuery, "Search the objects of a type, by a JSON body", asOf, timeout)
	PostLinks  = send[wire.LinksRequest, wire.ObjectPage]("POST", objectPath+"/links/:link", wire.ToQuery,
		"List the objects that one links to, by a JSON body", asOf, timeout)
	PostAggregate = send[wire.AggregateRequest, wire.Groups]("POST", "/aggregates/:type", wire.ToQuery,
		"Count and sum the objects of a type, by a JSON body", asOf, timeout)

	DatasetOpenAPI = get[json.RawMessage]("/openapi.json", wire.ToRead, "The object and action routes, typed by the ontology as the caller may see it",
		Param{"types", "Only these object types, with commas"})

	PutObject    = send[wire.Edit, wire.WrittenObject]("PUT", objectPath, wire.ToWrite, "Create or replace an object; takes If-Match", dryRun)
	PatchObject  = send[wire.Edit, wire.WrittenObject]("PATCH", objectPath, wire.ToWrite, "Set some of an object's fields; takes If-Match", dryRun)
	DeleteObject = send[wire.Edit, wire.WrittenObject]("DELETE", objectPath, wire.ToWrite, "Delete an object and the links to it; takes If-Match", dryRun)
	EditObjects  = send[wire.EditBatch, wire.ObjectsResult]("POST", "/objects", wire.ToWrite, "Put, patch and delete objects in one commit", dryRun)

	GetAnnotations = get[wire.Annotations](objectPath+"/annotations", wire.ToRead, "Read an object's tags, notes and counters")
	Annotate       = send[wire.Annotate, wire.Annotations]("POST", objectPath+"/annotations", wire.ToAct,
		"Edit an object's tags, notes and counters, without a quorum")
)
