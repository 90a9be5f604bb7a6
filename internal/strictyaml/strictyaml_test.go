package strictyaml_test

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/internal/strictyaml"
)

type Counts struct{ N int }

type settings struct {
	Counts `yaml:",inline"`
	Wait   time.Duration
	Hosts  []netip.Addr
	Pools  map[string]*Counts `yaml:"byName"`
	Secret string             `yaml:"-"`
}

func TestErrorsNameTheLineAndNoGoType(t *testing.T) {
	for text, want := range map[string]string{
		"wait: 1s\nwiat: 2s":          `line 2: unknown key "wiat"; the keys here are byName, hosts, n, wait`,
		"byName:\n  a: {m: 1}":        `line 2: unknown key "m"; the keys here are n`,
		"byName: {a: 5}":              "line 1: a: expected keys with values, among n",
		"wait: 5":                     "line 1: wait: expected a duration in h, m, s or ms, such as 30s",
		"hosts: a\nn: 1.5":            "line 1: hosts: expected a list, such as [a, b]\nline 2: n: expected a whole number",
		"hosts:\n- '::1'\n- x":        `line 3: hosts: ParseAddr("x"): unable to parse IP`,
		"n: 1\nn: 2":                  `line 2: mapping key "n" already defined at line 1`,
		"n: 1\nN: 2":                  `line 2: unknown key "N"; the keys here are byName, hosts, n, wait`,
		"byName:\n  a: {}\n  'a': {}": `line 3: mapping key "a" already defined at line 2`,
		"n: 1\n---\nn: 2":             "the file must hold one YAML document",
		"byName:\n\ta: {}":            "line 2: found character that cannot start any token: indent with spaces, not tabs, and quote a value that starts with @, ` or %",
		"# caf\xe9\nn: 1\n# ok":       "invalid trailing UTF-8 octet: save the file as UTF-8",
	} {
		require.EqualError(t, strictyaml.Decode(text, new(settings)), want)
	}
}

func TestAliasesAndEmptyValuesAreRead(t *testing.T) {
	var got settings
	require.NoError(t, strictyaml.Decode("\uFEFF---\r\nhosts:\r\nn: 2.0\r\nbyName: {a: &one {n: 1}, b: *one, c: {<<: *one}}", &got))
	require.Equal(t, settings{Counts: Counts{2}, Pools: map[string]*Counts{"a": {1}, "b": {1}, "c": {1}}}, got)
	require.NoError(t, strictyaml.Decode("# nothing\n", &got))
	require.Error(t, strictyaml.Decode("byName: &pools {a: {}}\n<<: *pools", &got), "an unknown key behind an alias")
}
