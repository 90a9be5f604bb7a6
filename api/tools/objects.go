package tools

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

// MaxLimit bounds a page, which has to fit a model's context.
const MaxLimit = 50

var (
	reads = wire.ToolHints{ReadOnly: true, Idempotent: true}

	typeArgument   = required("object_type", text, "A type's name from describe_ontology.")
	idArgument     = required("object_id", text, "Exactly as the user or an answer gave it. Never guess.")
	filterArgument = optional("filter", record, `As in search_objects: {"region": "KR", "total": {"gt": 100}, "customer.tier": "gold"}.`)
	fieldsArgument = optional("fields", textList, `Give only these fields, also across links: ["total", "customer.tier"].`)
	orderArgument  = optional("order_by", textList, `Properties to sort by; "-total" descends.`)
	cursorArgument = optional("cursor", text, "The previous answer's next_cursor.")
	limitArgument  = optional("limit", schemaOf(fmt.Sprintf(`{"type":"integer","minimum":1,"maximum":%d}`, MaxLimit)),
		fmt.Sprintf("The most to return; %d by default.", objects.DefaultLimit))
)

func searchObjects() *tool {
	return &tool{
		name: "search_objects", title: "Search objects", toolsets: []string{ReadToolset}, annotations: reads,
		description: "Find the objects of one type that match a filter, a text or both. Answers a page of objects with their ids, versions, " +
			"properties and links; next_cursor is set if there are more. To count or sum, use aggregate_objects. To learn whether an " +
			"action was already tried, search the type " + service.RequestType + ` with the filter {"target": OBJECT_ID}.`,
		arguments: append([]argument{
			typeArgument, optional("filter", record, wire.FilterHelp), orderArgument, fieldsArgument, limitArgument, cursorArgument,
		}, rankingArguments...),
		output: pageOutput,
		query: typed(func(ctx context.Context, s *scope, in wire.SearchRequest) (json.RawMessage, error) {
			view, err := s.objects(ctx, service.Wanted{Type: in.Type, Filter: in.Filter}, in.Limit)
			if err != nil {
				return nil, err
			}
			return view.Search(ctx, in)
		}),
	}
}

func getObject() *tool {
	return &tool{
		name: "get_object", title: "Get an object", toolsets: []string{ReadToolset}, annotations: reads,
		description: "Read one object: its properties, the id and type of each object it links to, and its version, which " +
			"actions ask for. A property that is absent is unknown, not false. NOT_FOUND also means that you may not see it.",
		arguments: []argument{typeArgument, idArgument, fieldsArgument},
		output:    outputOf[wire.Object]("id", "type", "version", "properties", "links"),
		query: typed(func(ctx context.Context, s *scope, in wire.GetRequest) (json.RawMessage, error) {
			view, err := s.objects(ctx, service.Wanted{Type: in.Type, ID: in.ID}, 0)
			if err != nil {
				return nil, err
			}
			answer, _, err := view.Get(in)
			return answer, err
		}),
	}
}

func getLinks() *tool {
	return &tool{
		name: "get_links", title: "Follow a link", toolsets: []string{ReadToolset}, annotations: reads,
		description: "Follow one link of an object, and read the objects at its other end. The filter, order and fields " +
			"apply to those objects.",
		arguments: []argument{
			typeArgument, idArgument, required("link", text, "A link's name, as under links in get_object or describe_ontology."),
			filterArgument, orderArgument, fieldsArgument, limitArgument, cursorArgument,
		},
		output: pageOutput,
		query: typed(func(ctx context.Context, s *scope, in wire.LinksRequest) (json.RawMessage, error) {
			view, err := s.objects(ctx, service.Wanted{Type: in.Type, ID: in.ID}, in.Limit)
			if err != nil {
				return nil, err
			}
			return view.Links(ctx, in)
		}),
	}
}

func aggregateObjects() *tool {
	return &tool{
		name: "aggregate_objects", title: "Aggregate objects", toolsets: []string{ReadToolset}, annotations: reads,
		description: "Count, sum or average all the objects of a type that match a filter, in groups if you like. " +
			"Use it instead of adding up pages of search results.",
		arguments: []argument{
			typeArgument, filterArgument,
			optional("group_by", textList, `Fields, or periods of times (hour, day, week, month, quarter, year): ["customer.tier", "month(createdAt)"].`),
			optional("aggregates", textList, `count (the default), or count, count_distinct, sum, avg, min or max of a field or of the seconds, minutes, `+
				`hours or days between two times: ["sum(total)", "avg(days(closedAt - createdAt))", "max(hours(now - createdAt))"].`),
			optional("order_by", textList, `Entries of group_by or aggregates; "-count" descends.`), limitArgument,
		},
		output: outputOf[wire.Groups]("groups", "truncated", "hint"),
		query: typed(func(ctx context.Context, s *scope, in wire.AggregateRequest) (json.RawMessage, error) {
			view, err := s.objects(ctx, service.Wanted{Type: in.Type, Filter: in.Filter}, in.Limit)
			if err != nil {
				return nil, err
			}
			return view.Aggregate(ctx, in)
		}),
	}
}

// objects returns the view in which to look for up to limit objects.
func (s *scope) objects(ctx context.Context, wanted service.Wanted, limit int) (objects.View, error) {
	if limit < 0 || limit > MaxLimit {
		return objects.View{}, fault.New(fault.InvalidArguments, "limit must be from 1 to %d, not %d", MaxLimit, limit)
	}
	return s.reader.ViewOf(ctx, wanted)
}
