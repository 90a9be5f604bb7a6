package contracts_test

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/ontology/contracts"
)

func mapped(keys string) string { return "calls: [{service: smith, http: {" + keys + "}}]" }

func TestMappingsAreChecked(t *testing.T) {
	const post, keyed = "method: POST, path: /locks, ", "method: POST, path: /locks, body: {ref: $call_key}, "
	for keys, want := range map[string]string{
		"path: /locks":   "method: give one of",
		post + "bdy: {}": `unknown key "bdy"`,
		"method: POST, path: 'http://other.test/'":    "begin it with /",
		"method: POST, path: //other.test":            "empty segment",
		"method: POST, path: /../admin":               "not a plain segment",
		"method: POST, path: /%2e%2e/admin":           "not a plain segment",
		"method: POST, path: '/locks?a=1'":            "as query",
		"method: POST, path: '/locks/{this}'":         "write a variable as $NAME",
		"method: POST, path: /locks/$codes":           "$codes is a list",
		"method: GET, path: /locks, body: {a: 1}":     "a GET has no body",
		"method: DELETE, path: /, query: {n: $notes}": "$notes must have a value here",

		post + "body: {a: $code}":                            "did you mean $codes?",
		post + "body: {a: $result_id}, result: {id: $.id}":   "$result_id has no value here",
		post + "body: {a: 1, a: 2}":                          "each key must be a string of its own",
		post + "body: {a: 0x10}":                             "not a number in JSON",
		post + "body: {$each: $codes}":                       "repeats an item of a sequence",
		post + "body: [{$each: $this}]":                      "not a list param",
		post + "body: {a: 1}, form: {a: 1}":                  "not both",
		post + "headers: {Authorization: x}":                 "cannot set or read Authorization",
		post + "headers: {Host: other.test}":                 "cannot set or read Host",
		post + "headers: {X-Forwarded-Host: other.test}":     "cannot set or read",
		post + "headers: {Idempotency-Key: $call_key}":       "add idempotent: true",
		post + "result: {id: id}":                            "not a JSONPath",
		post + "result: {id: {header: Set-Cookie}}":          "cannot set or read",
		post + "result: {id: {header: Location, patern: a}}": "optional pattern",
		post + "responses: [{code: 409, means: refused}]":    "means: give",
		post + "responses: [{code: 40, means: failed}]":      "code: give",
		post + "responses: [{code: 404, means: not_found}]":  "an answer to a lookup",
		post + "responses: [{code: 202, means: pending}]":    "add poll or lookup",

		post + "responses: [{when: {$.ok: false}, means: failed}]":                        "which answer means succeeded",
		post + "lookup: {path: /locks/$call_key}":                                         "which the call does not send",
		keyed + "lookup: {path: /locks/$call_key}":                                        "that it has nothing",
		keyed + "lookup: {path: /locks, find: $}":                                         "names no variable",
		keyed + "lookup: {method: DELETE, path: /locks/$call_key, find: $}":               "it must change nothing",
		keyed + "undo: {method: POST, path: /u, headers: {X-Idempotency-Key: $call_key}}": "must hold $undo_key",
	} {
		_, err := compileByCodes(t, mapped(keys))
		require.ErrorContains(t, err, want, keys)
	}
	_, err := compileByCodes(t, mapped(post)+"\noutput: {type: object, required: [id], properties: {id: {type: string}}}")
	require.ErrorContains(t, err, "output requires id, and no call gives it")
}

func TestRecoveryIsWhatTheMappingOffers(t *testing.T) {
	const (
		post   = "method: POST, path: /locks, body: {ref: $call_key}, "
		lookup = "lookup: {path: /locks, query: {ref: $call_key}, find: $}"
	)
	for keys, want := range map[string]contracts.Recovery{
		post: {}, post + "idempotent: true": {Idempotent: true}, post + lookup: {Lookup: true},
		post + "idempotent: true, " + lookup: {Lookup: true, Idempotent: true}, post + "poll: {path: /locks/$call_key, responses: [{when: {$.done: true}, means: succeeded}]}": {},
	} {
		call := mustCompileByCodes(t, mapped(post+"undo: {"+keys+"}")).Calls[0]
		require.Equal(t, []contracts.Recovery{{}, want}, []contracts.Recovery{call.Recovery(false, nil), call.Recovery(true, nil)}, keys)
		require.Equal(t, want, mustCompileByCodes(t, mapped(keys)).Calls[0].Recovery(false, nil), keys)
	}
}

func requestOf(t *testing.T, keys, params string) (*contracts.HTTPRequest, error) {
	t.Helper()
	c := mustCompileByCodes(t, mapped("method: POST, path: /locks, "+keys))
	return c.BindHTTP(c.Calls[0], contracts.CallValues{Bindings: bindParams(t, c, params), Params: json.RawMessage(params), Key: "k"}).Call(nil)
}

func TestBodiesKeepTheirTypes(t *testing.T) {
	r, err := requestOf(t, `body: {all: $codes, day: 2026-03-01, exact: 12345678901234567890.10, none: null, text: "7", on: true}, query: {code: $codes}`,
		`{"codes": [90071992547409931, 2]}`)
	require.NoError(t, err)
	require.Equal(t, `{"all":[90071992547409931,2],"day":"2026-03-01","exact":12345678901234567890.10,"none":null,"on":true,"text":"7"}`, string(r.Body))
	require.Equal(t, "code=90071992547409931&code=2", r.Query.Encode())

	r, err = requestOf(t, `form: {meta: {ref: $call_key}, note: $notes, lines: [{$each: $codes, code: $codes}]}`, `{"codes": [1, 2], "notes": ["a&b=c"]}`)
	require.NoError(t, err)
	require.Equal(t, url.Values{"meta[ref]": {"k"}, "note": {"a&b=c"}, "lines[0][code]": {"1"}, "lines[1][code]": {"2"}}.Encode(), string(r.Body))
	require.Equal(t, "application/x-www-form-urlencoded", r.Header.Get("Content-Type"))

	_, err = requestOf(t, `body: [{$each: $codes, notes: $notes}]`, `{"codes": [`+strings.Repeat("1,", 999)+`1], "notes": ["`+strings.Repeat("a", 2000)+`"]}`)
	require.ErrorContains(t, err, "more than 1 MiB")
}

func TestAChangeOfAMappingOrAListIsAChangeOfTheContract(t *testing.T) {
	original := byCodes + mapped("method: POST, path: /locks, body: {description: a, n: 12345678901234567890.1}, message: $.a, responses: [{code: 409, means: failed}]")
	compile := func(text string) *contracts.Set {
		set, err := compileFiles(t, map[string]string{"actions/lock.yaml": text})
		require.NoError(t, err)
		return set
	}
	was := compile(original)
	require.False(t, was.Changed(compile(original+"\ndescription: Other words."), "lock"))
	for old, next := range map[string]string{
		"POST": "PUT", "/locks": "/bolts", "description: a": "description: b", "$.a": "$.b", "409": "410", "failed": "retry",
		"message:": "idempotent: true, message:", "minItems: 0, default: []": "default: [1]", "890.1": "890.2",
	} {
		require.True(t, was.Changed(compile(strings.Replace(original, old, next, 1)), "lock"), next)
	}
}
