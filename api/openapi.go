package api

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
	"unicode"
)

// The parts of OpenAPI 3.1 that the route table fills.
type (
	openAPIDocument struct {
		OpenAPI    string                                 `json:"openapi"`
		Info       map[string]string                      `json:"info"`
		Paths      map[string]map[string]openAPIOperation `json:"paths"`
		Components json.RawMessage                        `json:"components"`
	}
	openAPIOperation struct {
		ID          string                 `json:"operationId"`
		Summary     string                 `json:"summary"`
		Description string                 `json:"description"`
		Security    []map[string][]string  `json:"security"`
		Parameters  []openAPIParameter     `json:"parameters,omitempty"`
		RequestBody openAPIBody            `json:"requestBody,omitzero"`
		Responses   map[string]openAPIBody `json:"responses"`
	}
	openAPIParameter struct {
		Name        string            `json:"name"`
		In          string            `json:"in"`
		Description string            `json:"description,omitempty"`
		Required    bool              `json:"required,omitempty"`
		Schema      map[string]string `json:"schema"`
	}
	openAPIBody struct {
		Description string                  `json:"description,omitempty"`
		Content     map[string]openAPIMedia `json:"content,omitempty"`
	}
	openAPIMedia struct {
		Schema json.RawMessage `json:"schema,omitempty"`
	}
)

const openAPIComponents = `{
	"securitySchemes": {
		"bearer": {"type": "http", "scheme": "bearer"},
		"basic": {"type": "http", "scheme": "basic", "description": "Any user name, with the token as the password"}
	},
	"schemas": {
		"Error": {
			"type": "object",
			"required": ["code", "message", "retryable", "details"],
			"properties": {
				"code": {"type": "string"},
				"message": {"type": "string"},
				"retryable": {"type": "boolean"},
				"details": {"type": ["object", "null"]}
			}
		}
	}
}`

func (s *Server) openAPI(c *call) error {
	document := openAPIDocument{
		OpenAPI:    "3.1.0",
		Info:       map[string]string{"title": "Ontic", "version": "1"},
		Paths:      map[string]map[string]openAPIOperation{},
		Components: json.RawMessage(openAPIComponents),
	}
	for _, r := range s.routes() {
		path, operation := r.describe()
		if document.Paths[path] == nil {
			document.Paths[path] = map[string]openAPIOperation{}
		}
		document.Paths[path][strings.ToLower(r.method)] = operation
	}
	return sendJSON(c, http.StatusOK, document)
}

func (r route) describe() (path string, o openAPIOperation) {
	o = openAPIOperation{
		ID: cmp.Or(r.id, r.derivedID()), Summary: r.summary, Security: []map[string][]string{},
		Description: strings.TrimSpace(r.details + " Needs " + r.need.String() + "."),
	}
	if r.need != nothing {
		o.Security = append(o.Security, map[string][]string{"bearer": {}}, map[string][]string{"basic": {}})
	}
	if r.need == queryDataset {
		o.Security = append(o.Security, map[string][]string{})
	}
	text := map[string]string{"type": "string"}
	segments := strings.Split(strings.Replace(r.path, "*", ":path", 1), "/")
	for i, segment := range segments {
		if name, ok := strings.CutPrefix(segment, ":"); ok {
			segments[i] = "{" + name + "}"
			o.Parameters = append(o.Parameters, openAPIParameter{Name: name, In: "path", Required: true, Schema: text})
		}
	}
	for _, p := range r.params {
		o.Parameters = append(o.Parameters, openAPIParameter{Name: p.name, In: "query", Description: p.meaning, Schema: text})
	}
	if r.takes != nil {
		o.RequestBody.Content = map[string]openAPIMedia{}
	}
	for _, mediaType := range r.takes {
		o.RequestBody.Content[mediaType] = describeMedia(mediaType, r.input)
	}
	success := openAPIBody{Description: "Success", Content: map[string]openAPIMedia{}}
	for _, given := range r.gives {
		success.Content[given.mediaType] = describeMedia(given.mediaType, r.output)
	}
	o.Responses = map[string]openAPIBody{
		"2XX":     success,
		"default": {"An error", map[string]openAPIMedia{jsonOffer.mediaType: {json.RawMessage(`{"$ref": "#/components/schemas/Error"}`)}}},
	}
	return strings.Join(segments, "/"), o
}

// derivedID names an operation after its method and path: get_requests_id.
func (r route) derivedID() string {
	path := strings.Replace(strings.Replace(r.path, datasetPath+"/", "/", 1), "*", "path", 1)
	words := strings.FieldsFunc(path, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
	return strings.ToLower(r.method) + "_" + strings.Join(words, "_")
}

func describeMedia(mediaType string, schema func() json.RawMessage) openAPIMedia {
	if schema == nil || mediaType != jsonOffer.mediaType {
		return openAPIMedia{}
	}
	return openAPIMedia{schema()}
}

func (r right) String() string {
	return [...]string{
		nothing:       "no token",
		anyToken:      "a token",
		queryDataset:  "a token that covers the dataset, unless that allows anonymous reading",
		readDataset:   "a token that covers the dataset",
		actOnDataset:  "a token that covers the dataset and is not read-only",
		writeDataset:  "the role writer or admin",
		manageDataset: "the role admin",
		manageTokens:  "the role admin on all datasets",
		monitor:       "the role monitor or admin on all datasets",
	}[r]
}
