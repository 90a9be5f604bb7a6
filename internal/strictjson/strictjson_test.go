package strictjson_test

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/onticdb/ontic/internal/strictjson"
)

type Grant struct {
	Roles []string `json:"roles"`
	Limit uint     `json:"limit"`
}

type token struct {
	Grant
	Open    bool                       `json:"open"`
	Expires time.Time                  `json:"expires"`
	More    map[string]json.RawMessage `json:"more"`
}

func TestDecodesAFileAsAnEditorSavesIt(t *testing.T) {
	var got token
	err := strictjson.Decode([]byte("\uFEFF{\r\n\"roles\": [\"a\"]\r\n}\r\n"), &got)
	if err != nil || !slices.Equal(got.Roles, []string{"a"}) {
		t.Fatalf("got %+v, %v", got, err)
	}
}

func TestErrorsAreInTheWritersTerms(t *testing.T) {
	for text, want := range map[string]string{
		`{"role": []}`:              `unknown field "role"`,
		`{"roles": "a"}`:            "roles must be an array",
		`{"roles": [1]}`:            "roles must be a string",
		`{"limit": -1}`:             "limit must be a whole number that is not negative",
		`{"open": "yes"}`:           "open must be true or false",
		`[]`:                        "the value must be a JSON object",
		"{\n\"open\": true,\n}":     "line 3: invalid character '}' looking for beginning of object key string",
		`{"open": true`:             "the JSON ends too early",
		``:                          "the JSON ends too early",
		`{} {}`:                     "there is text after the JSON value",
		`{}}`:                       "there is text after the JSON value",
		"{\n\"roles\": [\"\xe9\"]}": "line 2: the text is not UTF-8",
	} {
		if err := strictjson.Decode([]byte(text), new(token)); err == nil || err.Error() != want {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestNoKeyOverrulesAnother(t *testing.T) {
	for text, want := range map[string]string{
		`{"open": false, "OPEN": true}`:       `unknown field "OPEN"`,
		`{"Open": true}`:                      `unknown field "Open"`,
		"{\"open\": false,\n\"open\": true}":  `line 2: the key "open" is repeated`,
		`{"open": false, "\u006fpen": true}`:  `line 1: the key "open" is repeated`,
		`{"more": {"a": 1, "a": 2}}`:          `line 1: the key "a" is repeated`,
		`{"more": {"a": [{"b": 1, "b": 2}]}}`: `line 1: the key "b" is repeated`,
		`{"expires": "soon"}`:                 "expires must be a time such as 2026-01-31T09:00:00Z",
	} {
		if err := strictjson.Decode([]byte(text), new(token)); err == nil || err.Error() != want {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestNullResetsNoSetting(t *testing.T) {
	got := token{Open: true, Grant: Grant{Limit: 3}}
	err := strictjson.Decode([]byte(`{"open": null, "limit": null, "more": {"a": null, "A": 1}}`), &got)
	if err != nil || !got.Open || got.Limit != 3 || string(got.More["a"]) != "null" || string(got.More["A"]) != "1" {
		t.Fatalf("got %+v, %v", got, err)
	}
}

func TestAmbiguousTextIsToldFromMalformedText(t *testing.T) {
	for text, refused := range map[string]bool{
		`[{"a": {"b": 1, "b": 1}}]`: true, "\"\xe9\"": true, `"\ud800"`: true,
		`{"a": 1, "A": 2}`: false, "\uFEFF{}": false, `{"a"`: false, ``: false,
	} {
		if err := strictjson.CheckUnambiguous([]byte(text)); (err != nil) != refused {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
