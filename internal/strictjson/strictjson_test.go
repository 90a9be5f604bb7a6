package strictjson_test

import (
	"slices"
	"testing"

	"github.com/onticdb/ontic/internal/strictjson"
)

type Grant struct {
	Roles []string `json:"roles"`
	Limit uint     `json:"limit"`
}

type token struct {
	Grant
	Open bool `json:"open"`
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
