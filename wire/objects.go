package wire

import "encoding/json"

// GetRequest asks for one object.
type GetRequest struct {
	Type string `json:"object_type"`
	ID   string `json:"object_id"`
	// Fields are by default all of the object's. A path such as customer.tier gives a linked object in place of its reference.
	Fields Names `json:"fields,omitempty"`
}

// SearchRequest asks for a page of the objects of a type.
type SearchRequest struct {
	Type   string          `json:"object_type"`
	Filter json.RawMessage `json:"filter,omitempty"`
	// Text, Vector or Meaning, a text that the server embeds, ranks the objects that meet the filter.
	Text    string    `json:"text,omitempty"`
	Vector  []float32 `json:"vector,omitempty"`
	Meaning string    `json:"meaning,omitempty"`
	// SearchFields are the properties that they are compared with: by default all, and for Text the ID.
	SearchFields Names `json:"search_fields,omitempty"`
	// OrderBy holds fields, with "-" before those that descend.
	OrderBy Names `json:"order_by,omitempty"`
	// Fields are by default all but the inverse links.
	Fields Names  `json:"fields,omitempty"`
	Limit  int    `json:"limit,omitempty"`
	Cursor string `json:"cursor,omitempty"`
}

// IsRanked reports whether a request orders objects by how well they match.
func (r SearchRequest) IsRanked() bool { return r.Text != "" || len(r.Vector) > 0 || r.Meaning != "" }

// LinksRequest asks for a page of the objects that one links to. Type is that of the one, and the
// rest is as in a [SearchRequest] for the others.
type LinksRequest struct {
	Type    string          `json:"object_type"`
	ID      string          `json:"object_id"`
	Link    string          `json:"link"`
	Filter  json.RawMessage `json:"filter,omitempty"`
	OrderBy Names           `json:"order_by,omitempty"`
	Fields  Names           `json:"fields,omitempty"`
	Limit   int             `json:"limit,omitempty"`
	Cursor  string          `json:"cursor,omitempty"`
}

// Search returns what the request asks of the linked objects.
func (r LinksRequest) Search() SearchRequest {
	return SearchRequest{Filter: r.Filter, OrderBy: r.OrderBy, Fields: r.Fields, Limit: r.Limit, Cursor: r.Cursor}
}

// AggregateRequest asks for figures about the objects of a type.
type AggregateRequest struct {
	Type   string          `json:"object_type"`
	Filter json.RawMessage `json:"filter,omitempty"`
	// GroupBy holds fields, and periods such as "month(placedAt)".
	GroupBy Names `json:"group_by,omitempty"`
	// Aggregates are such as "count", the default, "max(total) as largest" and "avg(days(deliveredAt - placedAt))".
	Aggregates Names `json:"aggregates,omitempty"`
	// OrderBy holds names from GroupBy and Aggregates.
	OrderBy Names `json:"order_by,omitempty"`
	Limit   int   `json:"limit,omitempty"`
}

// DescribeRequest asks for one type in full, or for a page of the types.
type DescribeRequest struct {
	Type string `json:"object_type,omitempty"`
	// Search keeps the types, or the one type's fields, whose names hold all of its words.
	Search string `json:"search,omitempty"`
	Cursor string `json:"cursor,omitempty"`
}

// ResolveRequest asks which object of a type some words name.
type ResolveRequest struct {
	Type string `json:"object_type"`
	// Text is a name or an ID, as a person wrote it.
	Text   string          `json:"text"`
	Filter json.RawMessage `json:"filter,omitempty"`
}

// Object is the answer to a [GetRequest]. A field is absent if it has no value, and an array unless
// the shapes allow it only one. A link's value is {"id", "type"}.
type Object struct {
	ID string `json:"id"`
	// Type is empty for a linked node that has no known class.
	Type       string                     `json:"type,omitempty"`
	Version    uint64                     `json:"version,omitempty"`
	Properties map[string]json.RawMessage `json:"properties"`
	Links      map[string]json.RawMessage `json:"links"`
	// Truncated names the fields that were too large to give whole.
	Truncated []string `json:"truncated,omitempty"`
	// Score is set by a ranked search. Higher is better.
	Score *float64 `json:"score,omitempty"`
}

// ObjectPage is the answer to a [SearchRequest] or a [LinksRequest].
type ObjectPage struct {
	Objects []Object `json:"objects"`
	// NextCursor is set if there are more.
	NextCursor string `json:"next_cursor,omitempty"`
	// Hint says why objects may be missing: a filter's letter case, or a text that has no embedding.
	Hint string `json:"hint,omitempty"`
}

// Groups is the answer to an [AggregateRequest].
type Groups struct {
	Groups    []Group `json:"groups"`
	Truncated bool    `json:"truncated,omitempty"`
	// Hint is set if no object meets the filter, and some would in another letter case.
	Hint string `json:"hint,omitempty"`
}

// A Group is the objects that share the values of its key, in which null is a missing value.
type Group struct {
	Key    map[string]json.RawMessage `json:"key"`
	Values map[string]json.RawMessage `json:"values"`
}

// ObjectTypes is the answer to a [DescribeRequest].
type ObjectTypes struct {
	Types []TypeDescription `json:"types"`
	// Total counts the types on all pages.
	Total      int    `json:"total"`
	NextCursor string `json:"next_cursor,omitempty"`
}

// TypeDescription has fields only if the type was asked for by name, or is one of a few.
type TypeDescription struct {
	Name        string   `json:"name"`
	IRI         string   `json:"iri,omitempty"`
	Description string   `json:"description,omitempty"`
	Parents     []string `json:"parents,omitempty"`
	Subtypes    []string `json:"subtypes,omitempty"`
	// Empty says that the type has no objects.
	Empty      bool               `json:"empty,omitempty"`
	Properties []FieldDescription `json:"properties,omitempty"`
	Links      []FieldDescription `json:"links,omitempty"`
	// Truncated says that some subtypes or fields are left out.
	Truncated bool `json:"truncated,omitempty"`
}

// FieldDescription describes a property or a link.
type FieldDescription struct {
	Name string `json:"name"`
	// Type names a property's datatypes or a link's targets.
	Type        string            `json:"type"`
	Required    bool              `json:"required,omitempty"`
	Many        bool              `json:"many,omitempty"`
	Values      []json.RawMessage `json:"values,omitempty"`
	InverseOf   string            `json:"inverse_of,omitempty"`
	Description string            `json:"description,omitempty"`
}

// Resolution is the answer to a [ResolveRequest]: one object, some candidates, or neither.
type Resolution struct {
	Status     ResolutionStatus `json:"status"`
	Ambiguous  bool             `json:"ambiguous"`
	Object     *Match           `json:"object,omitempty"`
	Candidates []Match          `json:"candidates,omitempty"`
}

// ResolutionStatus says how many objects some words could name.
type ResolutionStatus string

// The statuses. Words are also ambiguous if they fit only one object, and that poorly.
const (
	Resolved   ResolutionStatus = "resolved"
	Ambiguous  ResolutionStatus = "ambiguous"
	Unresolved ResolutionStatus = "not_found"
)

// A Match is an object that some words could name.
type Match struct {
	ID      string `json:"id"`
	Type    string `json:"type"`
	Version uint64 `json:"version,omitempty"`
	Label   string `json:"label,omitempty"`
	// Confidence is from 0 to 1: the text score, less up to half for a rival that fits as well.
	Confidence float64 `json:"confidence"`
	// Properties and Links are a few of the fields in which a candidate differs from the others, as in an [Object].
	Properties map[string]json.RawMessage `json:"properties,omitempty"`
	Links      map[string]json.RawMessage `json:"links,omitempty"`
}

// FilterHelp explains the filter language to a model.
const FilterHelp = `A JSON object whose conditions must all hold. Equality: {"region": "KR"}. ` +
	`Operators: {"total": {"gt": 100}}, with eq, ne, gt, gte, lt, lte, in, nin, exists, contains, startsWith, endsWith and regex. ` +
	`Logic: {"or": [{...}, {...}]}, and, not. By ID: {"id": "x"} or {"customer": "x"}. ` +
	`Across a link: {"customer": {"tier": "gold"}}. A field with several values matches if any does. ` +
	`A date means that whole day.`
