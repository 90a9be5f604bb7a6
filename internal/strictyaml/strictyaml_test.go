package strictyaml_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/internal/strictyaml"
)

func TestErrorsNameTheLineAndNoGoType(t *testing.T) {
	for text, want := range map[string]string{
		"wait: 1s\nwiat: 2s": `line 2: unknown key "wiat"`,
		"wait: 5":            "line 1: expected a duration with its unit, such as 30s",
		"hosts: a\nn: 1.5x":  "line 1: expected a list, such as [a, b]\nline 2: expected a whole number",
		"n: 1\n---\nn: 2":    "the file must hold one YAML document",
	} {
		var settings struct {
			Wait  time.Duration
			Hosts []string
			N     int
		}
		require.EqualError(t, strictyaml.Decode(text, &settings), want)
	}
}
