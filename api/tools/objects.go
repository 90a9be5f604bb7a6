package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/jsonshape"
	"github.com/onticdb/ontic/ontology/objects"
)

// MaxLimit bounds a page, which has to fit a model's context.
const MaxLimit = 50

var (
	reads = Annotations{ReadOnly: true, Idempotent: true}

	typeArgument   = required("object_type", text, "A type's name from describe_ontology.")
	idArgument     = required("object_id", text, "An object's id, exactly as the user or an earlier answer gave it. Never guess one.")
	filterArgument = optional("filter", record, objects.FilterHelp)
	fieldsArgument = optional("fields", textList, "Give only these properties and links.")
	orderArgument  = optional("order_by", textList, `Properties to sort by; "-total" descends.`)
	cursorArgument = optional("cursor", text, "The next_cursor of the previous answer, with the other arguments unchanged.")
	limitArgument  = optional("limit", fmt.Sprintf(`{"type":"integer","minimum":1,"maximum":%d}`, MaxLimit),
		fmt.Sprintf("The most to return; %d by default.", objects.DefaultLimit))
)

func searchObjects() *tool {
	return &tool{
		name: "search_objects", title: "Search objects", toolsets: []string{ReadToolset}, annotations: reads,
		description: "Find the objects of one type that match a filter, a text or both. Answers a page of objects with their ids, versions, " +
			"properties and links; next_cursor is set if there are more. To count or sum, use aggregate_objects. To learn whether an " +
			"action was already tried, search the type " + actions.RequestType + ` with the filter {"target": OBJECT_ID}.`,
		arguments: append([]argument{typeArgument, filterArgument, orderArgument, fieldsArgument, limitArgument, cursorArgument}, rankingArguments...),
		output:    jsonshape.Of[objects.Page],
		query: typed(func(ctx context.Context, s *scope, in objects.SearchRequest) (json.RawMessage, error) {
			view, err := s.objects(ctx, Wanted{Type: in.Type, Filter: in.Filter}, in.Limit)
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
		output:    jsonshape.Of[objects.Object],
		query: typed(func(ctx context.Context, s *scope, in objects.GetRequest) (json.RawMessage, error) {
			view, err := s.objects(ctx, Wanted{Type: in.Type, ID: in.ID}, 0)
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
		output: jsonshape.Of[objects.Page],
		query: typed(func(ctx context.Context, s *scope, in objects.LinksRequest) (json.RawMessage, error) {
			view, err := s.objects(ctx, Wanted{Type: in.Type, ID: in.ID}, in.Limit)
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
			optional("group_by", textList, `Fields to group by, also across a link: ["status", "customer.tier"].`),
			optional("aggregates", textList, `Such as ["count", "sum(total)"], with count, sum, avg, min and max. By default a count.`),
			optional("order_by", textList, `Entries of group_by or aggregates; "-count" descends.`), limitArgument,
		},
		output: jsonshape.Of[objects.Groups],
		query: typed(func(ctx context.Context, s *scope, in objects.AggregateRequest) (json.RawMessage, error) {
			view, err := s.objects(ctx, Wanted{Type: in.Type, Filter: in.Filter}, in.Limit)
			if err != nil {
				return nil, err
			}
			return view.Aggregate(ctx, in)
		}),
	}
}

// objects returns the view in which to look for up to limit objects.
func (s *scope) objects(ctx context.Context, wanted Wanted, limit int) (objects.View, error) {
	if limit < 0 || limit > MaxLimit {
		return objects.View{}, fault.New(fault.InvalidArguments, "limit must be from 1 to %d, not %d", MaxLimit, limit)
	}
	view, err := ViewOf(ctx, s.reader, s.Actions, wanted)
	view.MemoryBudget, view.ClaimMemory = s.MemoryBudget, s.ClaimMemory
	return view, err
}

// Wanted names objects of a type: the one with an ID, or with none those that meet a filter.
type Wanted struct {
	Type, ID string
	Filter   json.RawMessage
}

// SchemaOf wants only a type's description, which says whether it has any object.
func SchemaOf(typeName string) Wanted { return Wanted{Type: typeName, ID: actions.AnyRequest} }

// ViewOf returns a view that holds at least the wanted objects. Requests are kept apart from the
// graph, so they have a view of their own.
func ViewOf(ctx context.Context, reader *dataset.Reader, session actions.Session, wanted Wanted) (objects.View, error) {
	view, err := reader.Objects()
	isAsked := func(t *objects.Type) bool { return t.Name == wanted.Type }
	if err != nil || wanted.Type != actions.RequestType || slices.ContainsFunc(view.Schema.Types(), isAsked) {
		return view, err
	}
	return session.RequestObjects(ctx, wanted.ID, wanted.Filter)
}
