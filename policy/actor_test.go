package policy

import (
	"encoding/json"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
)

func TestLazyInputAgreesWithOPA(t *testing.T) {
	for _, text := range []string{`"KR"`, ` "a\"\u00e9" `, "\"\xff\"", `""`, `-1.50`, `1e3`, `true`, `false`, `null`, `[1,{"a":"b"}]`, `"open`, ``} {
		input := map[string]any{"value": json.RawMessage(text), "list": []string{text}, "inner": map[string]any{"n": 1, "f": 0.25}}
		prepared, err := toJSONObject(input)
		got := ast.LazyObject(prepared)
		want, wantErr := ast.InterfaceToValue(input)
		if (err == nil) != (wantErr == nil) || err == nil && got.Compare(want) != 0 {
			t.Errorf("%q: got %v (%v), want %v (%v)", text, got, err, want, wantErr)
		}
	}
}
