package contracts_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/ontology/contracts"
)

func TestParamsAreRefusedUnlessTheSchemaAdmitsThem(t *testing.T) {
	const (
		point = "{type: object, properties: {x: {}}}"
		ref   = "{$ref: '#/$defs/a~1b c'}"
	)
	for _, c := range []struct{ note, rest, admitted, refused string }{
		{"{}", "", `"note": {"any": 1}`, `"nite": 1`},
		{"{type: object}", "", `"note": {"any": 1}`, `"Note": 1`},
		{"{}", "additionalProperties: true", `"any": 1`, ""},
		{"{}", "additionalProperties: {type: integer}", `"any": 1`, `"any": "a"`},
		{"{}", "unevaluatedProperties: true", `"any": 1`, ""},
		{"{}", "patternProperties: {'^x-': {}}", `"x-any": 1`, `"any": 1`},
		{"{}", "allOf: [{additionalProperties: true}]", `"any": 1`, ""},
		{"{}", "allOf: [{properties: {more: {type: integer}}}, {patternProperties: {'^x-': {}}}]", `"more": 1, "x-a": 1`, `"less": 1`},
		{"{}", "oneOf: [{required: [a]}, {required: [b]}]", `"a": 1`, `"a": 1, "c": 1`},
		{point, "", `"note": {"x": 1}`, `"note": {"y": 1}`},
		{"{type: array, items: " + point + "}", "", `"note": [{"x": 1}]`, `"note": [{"y": 1}]`},
		{"{type: object, additionalProperties: " + point + "}", "", `"note": {"k": {"x": 1}}`, `"note": {"k": {"y": 1}}`},
		{"{anyOf: [{type: string}, " + point + "]}", "", `"note": "a"`, `"note": {"y": 1}`},
		{point, "allOf: [{properties: {note: {properties: {z: {}}}}}]", `"note": {"x": 1, "z": 1}`, `"note": {"y": 1}`},
		{ref, "$defs: {'a/b c': {properties: {x: " + point + ", next: " + ref + "}}}", `"note": {"next": {"x": {"x": 1}}}`, `"note": {"next": {"x": {"y": 1}}}`},
		{"{allOf: [" + ref + "], properties: {z: {}}}", "$defs: {'a/b c': " + point + "}", `"note": {"x": 1, "z": 1}`, `"note": {"y": 1}`},
		{"{additionalProperties: true}", "if: {properties: {note: {properties: {x: {const: 1}}}}}, then: {required: [why]}", `"note": {"x": 2, "y": 1}`, `"note": {"x": 1, "y": 1}`},
	} {
		set, err := compile(t, strings.Replace(paint, "note: {type: string}}", "note: "+c.note+"}, "+c.rest, 1))
		require.NoError(t, err, c)
		check := func(members string) error {
			params, err := contracts.DecodeParams([]byte(`{"colour": "red", ` + members + `}`))
			require.NoError(t, err)
			_, err = set.All()[0].CheckParams(params)
			return err
		}
		require.NoError(t, check(c.admitted), c)
		if c.refused != "" {
			require.Error(t, check(c.refused), c)
		}
	}
	set, err := compile(t, paint)
	require.NoError(t, err)
	require.JSONEq(t, `{"type": "object", "required": ["colour"], "additionalProperties": false,
		"properties": {"colour": {"type": "string"}, "note": {"type": "string"}}}`, string(set.All()[0].Input))
}

func TestARepeatedKeyIsRefusedInParamsButNotInAResult(t *testing.T) {
	text := []byte(`{"a": [{"n": 1, "\u006e": 2}]}`)
	_, err := contracts.DecodeParams(text)
	require.ErrorContains(t, err, `"n" is repeated`)
	_, err = contracts.DecodeResult(text)
	require.NoError(t, err)
}

func TestAnApprovalRuleComparesTimesByValue(t *testing.T) {
	set, err := compile(t, strings.Replace(paint, "cost > actor.limit", "params.note > actor.until", 1))
	require.NoError(t, err)
	for note, needed := range map[string]bool{
		"2026-03-02T09:00:00-05:00": true, "2026-03-02T20:00:00+09:00": false, "2026-03-02": true, "2026-03-02T11:00:00": true, "1 March": true,
	} {
		facts := &contracts.ApprovalFacts{Params: contracts.Values{"note": note}, Attributes: map[string]json.RawMessage{"until": []byte(`"2026-03-02T12:00:00Z"`)}}
		require.Equal(t, needed, len(set.All()[0].NeedsApproval(facts, false)) > 0, note)
	}
}
