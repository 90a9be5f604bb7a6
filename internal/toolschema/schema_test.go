package toolschema_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/internal/toolschema"
)

func written(schema string, d toolschema.Dialect) string {
	return string(toolschema.New(json.RawMessage(schema)).In(d, "", true))
}

func TestThePortableFormStandsAlone(t *testing.T) {
	for schema, want := range map[string]string{
		`{"properties":{"a":{"$ref":"#/$defs/a b~1c","description":"d"}},"$defs":{"a b/c":{"enum":["x"],"description":"e"}}}`: `{"properties":{"a":{"description":"d","enum":["x"],"type":"string"}},"type":"object"}`,
		`{"items":{"$id":"urn:inner","$ref":"#/$defs/n","$defs":{"n":{"const":1}}},"$defs":{"n":{"type":"string"}}}`:          `{"items":{"enum":[1],"type":"integer"}}`,
		`{"items":{"$ref":"#n"},"$defs":{"n":{"$anchor":"n","enum":[1,2.5,null]}}}`:                                           `{"items":{"enum":[1,2.5,null],"type":["null","number"]}}`,
		`{"type":"object","properties":{"next":{"$ref":"#"},"$ref":{"type":"array"}}}`:                                        `{"properties":{"$ref":{"type":"array","items":{}},"next":{"type":"object"}},"type":"object"}`,
		`{"properties":{"a":{}},"required":["a"],"allOf":[{"properties":{"a":{"type":"string"},"b":true},"required":["b"]}]}`: `{"properties":{"a":{"type":"string"},"b":{}},"required":["a","b"],"type":"object"}`,
		`{"oneOf":[{"type":"string"},{"$ref":"https://json-schema.org/draft/2020-12/schema"}]}`:                               `{"anyOf":[{"type":"string"},{}]}`,
	} {
		require.JSONEq(t, want, written(schema, toolschema.Portable), schema)
	}
}

func TestReferencesCannotMultiplyWithoutBound(t *testing.T) {
	definitions := []string{`"d40":{"type":"string"}`}
	for i := range 40 {
		definitions = append(definitions, fmt.Sprintf(`"d%d":{"properties":{"a":{"$ref":"#/$defs/d%d"},"b":{"$ref":"#/$defs/d%[2]d"}}}`, i, i+1))
	}
	require.Less(t, len(written(`{"$ref":"#/$defs/d0","$defs":{`+strings.Join(definitions, ",")+`}}`, toolschema.Portable)), 100_000)
}

const params = `{"type":"object","additionalProperties":false,"required":["count"],"properties":{
	"count":{"type":"integer","minimum":1},"level":{"enum":[1,2]},"urgent":{"type":"boolean"},
	"note":{"type":["string","null"],"minLength":3,"description":"Why."},"extra":{"type":"object"},
	"lines":{"type":"array","items":{"type":"object","properties":{"units":{"type":"integer"}}}}}}`

func TestDialects(t *testing.T) {
	require.JSONEq(t, `{"type":"object","additionalProperties":false,"required":["count","extra","level","lines","note","urgent"],"properties":{
		"count":{"type":"integer","minimum":1},"level":{"type":["integer","null"],"enum":[1,2,null]},"urgent":{"type":["boolean","null"]},
		"note":{"type":["string","null"],"description":"Why. (minLength: 3)"},
		"extra":{"type":["string","null"],"description":"Write the JSON object as a string."},
		"lines":{"type":["array","null"],"items":{"type":"object","additionalProperties":false,"required":["units"],"properties":{"units":{"type":["integer","null"]}}}}}}`,
		written(params, toolschema.OpenAIStrict))
	require.JSONEq(t, `{"type":"object","required":["count"],"properties":{
		"count":{"type":"integer","minimum":1},"level":{"type":"integer","description":"(enum: [1,2])"},"urgent":{"type":"boolean"},
		"note":{"type":"string","nullable":true,"minLength":3,"description":"Why."},
		"extra":{"type":"string","description":"Write the JSON object as a string."},
		"lines":{"type":"array","items":{"type":"object","required":[],"properties":{"units":{"type":"integer"}}}}}}`,
		written(params, toolschema.Gemini))
}

func TestCoercionChangesTheFormAlone(t *testing.T) {
	schema := toolschema.New(json.RawMessage(params))
	for value, want := range map[string]string{
		`{"count":2.0,"level":"1e0","urgent":"true"}`:           `{"count":2,"level":1,"urgent":true}`,
		`"{\"count\":\"9007199254740993\"}"`:                    `{"count":9007199254740993}`,
		`{"extra":"{\"a\":\"1\"}","lines":"[{\"units\":3.0}]"}`: `{"extra":{"a":"1"},"lines":[{"units":3}]}`,
		`{"level":null,"extra":"","lines":[{"units":null}]}`:    `{"lines":[{}]}`,

		`{"count":2.5,"note":"12","lines":[]}`:      "",
		`{"count":null,"note":null,"unknown":null}`: "",
		`{"count":"two","urgent":"","note":""}`:     "",
		`{"count":1e999,"urgent":"null"}`:           "",
		`"{\"count\":1,\"count\":2}"`:               "",
	} {
		if want == "" {
			want = value
		}
		require.Equal(t, want, string(schema.Coerce(json.RawMessage(value))))
	}
}

func TestAlternativesKeepTheirForm(t *testing.T) {
	const payment = `{"description":"How.","oneOf":[{"properties":{"card":{"type":"integer"},"pin":{"type":"string"}}},{"properties":{"iban":{"type":"string"}}}]}`
	require.JSONEq(t, `{"anyOf":[{"type":"object","description":"How.","required":[],"properties":{"card":{"type":"integer"},"pin":{"type":"string"}}},
		{"type":"object","required":[],"properties":{"iban":{"type":"string"}}}]}`, written(payment, toolschema.Gemini))
	require.Equal(t, `{"card":7}`, string(toolschema.New(json.RawMessage(payment)).Coerce(json.RawMessage(`{"card":7.0,"pin":null}`))))
}
