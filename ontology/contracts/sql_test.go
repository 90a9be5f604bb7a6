package contracts_test

import (
	"encoding/json"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

func compileWithSource(t *testing.T, changes string) (*contracts.Set, error) {
	t.Helper()
	return compileFiles(t, map[string]string{"actions/lock.yaml": lockWith(changes), "sources/erp.ttl": ""})
}

func running(sql string) string {
	return "calls: [{source: erp, sql: [{run: " + strconv.Quote(sql) + "}]}]"
}

func TestStatementsAreChecked(t *testing.T) {
	for changes, want := range map[string]string{
		running("COMMIT"):                             "calls[0].sql[0]: run: begin with INSERT",
		running("ATTACH 'other.db' AS other"):         "begin with INSERT",
		running("DELETE FROM doors; COMMIT"):          "an entry of its own",
		running(`SELECT 'a\'; COMMIT; '`):             "an entry of its own",
		running("SELECT 1 INTO OUTFILE 'x'"):          "may not use OUTFILE",
		running(`DELETE FROM "ontic_calls"`):          "may not use ontic_calls",
		running("SELECT 1 -- $door"):                  "comment",
		running("SELECT 1 /*! , 2 */"):                "comment",
		running("SELECT 'open"):                       "is not closed",
		running("SELECT ?"):                           "as $NAME",
		running("SELECT $1"):                          "there is no variable $1",
		running("SELECT $turn"):                       "did you mean $turns?",
		running("DELETE FROM doors WHERE id='$this'"): "leave the quotes out",
		running("SELECT $result_code"):                "has no value until a call has succeeded",
		running("SELECT $turns") + "\ninput: {type: object, properties: {turns: {type: array}}}\nidParam\nversionParam\nreferences\ncontext\nevidence\ngovernedBy\napproval": "$turns cannot be a parameter",

		"calls: [{source: erp}]":                                             "needs sql",
		"calls: [{source: crm, sql: [{run: SELECT 1}]}]":                     `no source "crm"`,
		"calls: [{service: smith, operation: a, sql: [{run: SELECT 1}]}]":    "need a source",
		"calls: [{service: smith, source: erp, sql: [{run: SELECT 1}]}]":     "not to both",
		"calls: [{source: erp, compensate: a, sql: [{run: SELECT 1}]}]":      "as undo",
		"calls: [{source: erp, sql: [{run: SELECT 1, rows: -1}]}]":           "negative",
		"calls: [{source: erp, sql: [{run: SELECT 1, message: Gone.}]}]":     "needs rows",
		"calls: [{source: erp, sql: [{run: SELECT 1}], undo: [{run: END}]}]": "calls[0].undo[0]",
		"fresh: {crm: 5m}": `fresh: the package has no source "crm"`,
		"fresh: {erp: 0s}": "such as 5m",
		"fresh: {erp: }":   "such as 5m",
	} {
		_, err := compileWithSource(t, changes)
		require.ErrorContains(t, err, want, changes)
	}
}

func TestStatementsAreBound(t *testing.T) {
	set, err := compileWithSource(t, `calls: [{source: erp, sql: [{run: SELECT 1}], undo: [{run: "UPDATE a$b SET c = '$5 it''s?' || $turns, d = $key, e = $result_code WHERE id = $this;"}]}]`)
	require.NoError(t, err)
	lock := set.All()[0]
	params, err := lock.CheckParams(contracts.Values{"door": "d:front", "seen": json.Number("1")})
	require.NoError(t, err)
	b, err := lock.Bind(contracts.Invocation{Target: rdf.IRI("urn:other:front"), Params: params}, objects.View{})
	require.NoError(t, err)
	require.Equal(t, []contracts.BoundStatement{{
		Text:   []string{"UPDATE a$b SET c = '$5 it''s?' || ", ", d = ", ", e = ", " WHERE id = ", ""},
		Values: []rdf.Term{rdf.Typed("1", vocab.XSDInteger), {}, rdf.String("X1"), rdf.String("urn:other:front")},
	}}, lock.BindStatements(lock.Calls[0].Undo, b, []byte(`{"code": "X1"}`)))
}
