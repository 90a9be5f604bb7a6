package api

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
	"unicode"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/jsonshape"
	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

// The parts of OpenAPI 3.1 that the route table fills.
type (
	openAPIDocument struct {
		OpenAPI    string                                 `json:"openapi"`
		Info       map[string]string                      `json:"info"`
		Servers    []map[string]string                    `json:"servers,omitempty"`
		Paths      map[string]map[string]openAPIOperation `json:"paths"`
		Components openAPIComponents                      `json:"components"`
	}
	openAPIComponents struct {
		SecuritySchemes json.RawMessage            `json:"securitySchemes"`
		Schemas         map[string]json.RawMessage `json:"schemas"`
	}
	openAPIOperation struct {
		ID          string                 `json:"operationId"`
		Tags        []string               `json:"tags,omitempty"`
		Summary     string                 `json:"summary"`
		Description string                 `json:"description"`
		Security    []map[string][]string  `json:"security"`
		Parameters  []openAPIParameter     `json:"parameters,omitempty"`
		RequestBody openAPIBody            `json:"requestBody,omitzero"`
		Responses   map[string]openAPIBody `json:"responses"`
	}
	openAPIParameter struct {
		Name        string          `json:"name"`
		In          string          `json:"in"`
		Description string          `json:"description,omitempty"`
		Required    bool            `json:"required,omitempty"`
		Schema      json.RawMessage `json:"schema"`
	}
	openAPIBody struct {
		Description string                  `json:"description,omitempty"`
		Required    bool                    `json:"required,omitempty"`
		Content     map[string]openAPIMedia `json:"content,omitempty"`
	}
	openAPIMedia struct {
		Schema json.RawMessage `json:"schema,omitempty"`
	}
)

const securitySchemes = `{
	"bearer": {"type": "http", "scheme": "bearer"},
	"basic": {"type": "http", "scheme": "basic", "description": "Any user name, with the token as the password"}
}`

// A schema describes a JSON body, and adds the types that it names to the document's components.
type schema func(*jsonshape.Components) json.RawMessage

func inline(whole func() json.RawMessage) schema {
	return func(*jsonshape.Components) json.RawMessage { return whole() }
}

func either(a, b schema) schema {
	return func(c *jsonshape.Components) json.RawMessage { return jsonshape.AnyOf(a(c), b(c)) }
}

func anyObject(c *jsonshape.Components) json.RawMessage {
	return jsonshape.Refer[map[string]json.RawMessage](c)
}

func serveOpenAPI(c *call) error { return sendJSON(c, http.StatusOK, c.server.description()) }

func newOpenAPIDocument(title, version string) openAPIDocument {
	return openAPIDocument{OpenAPI: "3.1.0", Info: map[string]string{"title": title, "version": version}, Paths: map[string]map[string]openAPIOperation{}}
}

func (d openAPIDocument) add(method, path string, o openAPIOperation) {
	if d.Paths[path] == nil {
		d.Paths[path] = map[string]openAPIOperation{}
	}
	d.Paths[path][strings.ToLower(method)] = o
}

func describeRoutes(table []route) openAPIDocument {
	named := jsonshape.Components{Names: wire.SchemaNames()}
	document := newOpenAPIDocument("Ontic", "1")
	for _, r := range table {
		path, operation := r.describe(&named)
		document.add(r.Method, path, operation)
	}
	document.Components = openAPIComponents{json.RawMessage(securitySchemes), named.Schemas()}
	return document
}

func (r route) describe(named *jsonshape.Components) (path string, o openAPIOperation) {
	o = openAPIOperation{
		ID: cmp.Or(r.id, r.derivedID()), Summary: r.Summary, Security: []map[string][]string{},
		Description: strings.TrimSpace(r.details + " Needs " + r.Right.String() + "."),
	}
	if r.Right != wire.NoToken {
		o.Security = append(o.Security, map[string][]string{"bearer": {}}, map[string][]string{"basic": {}})
	}
	if r.Right == wire.ToQuery {
		o.Security = append(o.Security, map[string][]string{})
	}
	text := json.RawMessage(`{"type":"string"}`)
	segments := strings.Split(strings.Replace(r.Path, "*", ":path", 1), "/")
	for i, segment := range segments {
		if name, ok := strings.CutPrefix(segment, ":"); ok {
			segments[i] = "{" + name + "}"
			o.Parameters = append(o.Parameters, openAPIParameter{Name: name, In: "path", Required: true, Schema: text})
		}
	}
	for _, p := range r.Params {
		o.Parameters = append(o.Parameters, openAPIParameter{Name: p.Name, In: "query", Description: p.Meaning, Schema: text})
	}
	if r.takes != nil {
		o.RequestBody.Content = map[string]openAPIMedia{}
	}
	for _, mediaType := range r.takes {
		o.RequestBody.Content[mediaType] = describeMedia(mediaType, r.input, r.jsonIn, named)
	}
	success := openAPIBody{Description: "Success", Content: map[string]openAPIMedia{}}
	for _, given := range r.gives {
		success.Content[given.mediaType] = describeMedia(given.mediaType, r.output, r.jsonOut, named)
	}
	o.Responses = map[string]openAPIBody{
		"2XX":     success,
		"default": {Description: "An error", Content: map[string]openAPIMedia{jsonOffer.mediaType: {jsonshape.Refer[fault.Error](named)}}},
	}
	return strings.Join(segments, "/"), o
}

// derivedID names an operation after its method and path: get_requests_id.
func (r route) derivedID() string {
	path := strings.Replace(strings.Replace(r.Path, routes.DatasetPath+"/", "/", 1), "*", "path", 1)
	words := strings.FieldsFunc(path, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
	return strings.ToLower(r.Method) + "_" + strings.Join(words, "_")
}

// describeMedia leaves the formats that others specify, such as SPARQL's results, to their media types.
func describeMedia(mediaType string, body, declared schema, named *jsonshape.Components) openAPIMedia {
	if body == nil {
		body = declared
	}
	if body == nil || mediaType != jsonOffer.mediaType {
		return openAPIMedia{}
	}
	return openAPIMedia{body(named)}
}
