package contracts_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/ontology/contracts"
)

func TestLintNamesWhatAContractDoesNotCheck(t *testing.T) {
	note := func(schema string) string { return strings.Replace(paint, "note: {type: string}", "note: "+schema, 1) }
	for _, c := range []struct{ file, text, want string }{
		{"paint.yaml", note("{type: object, x-unit: m, default: {any: 1}, properties: {maximun: {format: date}}}"), ""},
		{"paint.yaml.txt", paint, "actions/paint.yaml.txt defines no action: only .yaml and .yml files are read"},
	} {
		pkg, err := ontology.ReadFS(fstest.MapFS{"shapes.ttl": {Data: []byte(doorShapes)}, "actions/" + c.file: {Data: []byte(c.text)}})
		require.NoError(t, err)
		warnings, err := contracts.Lint(pkg)
		require.NoError(t, err)
		require.Equal(t, c.want, strings.Join(warnings, "\n"))
	}
	set, err := compile(t, note("{not: {maximun: 5}}"))
	require.NoError(t, err)
	require.ErrorContains(t, set.CheckEnforceable(), `action paint: input.properties.note.not: "maximun" is not a JSON Schema keyword`)
	set, err = compile(t, note("{anyOf: [true, {format: dtae}]}"))
	require.NoError(t, err)
	require.ErrorContains(t, set.CheckEnforceable(), `action paint: input.properties.note.anyOf[1]: the format "dtae" is unknown`)
	_, err = compile(t, note("{type: date}"))
	require.ErrorContains(t, err, "input: it is not a JSON Schema: at '/properties/note/type': value must be one of 'array',")
	require.NotContains(t, err.Error(), "\n")
}
