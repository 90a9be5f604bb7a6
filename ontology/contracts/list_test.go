package contracts_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
)

// byCodes is a contract whose list selects doors by their codes. Tests add keys to it.
const byCodes = `name: lock
version: 1
targets: [Door]
reads: [d:locked, d:price, d:code]
modifies: {Door: [locked]}
input:
  type: object
  required: [codes]
  properties:
    codes: {type: array, items: {type: integer}}
    spare: {type: array, items: {type: integer}, minItems: 0, default: []}
    notes: {type: array, items: {type: string}}
`

const callsBell = "\ncalls: [{service: bell, operation: ring}]"

func compileByCodes(t *testing.T, keys string) (*contracts.Contract, error) {
	t.Helper()
	set, err := compileFiles(t, map[string]string{"actions/lock.yaml": byCodes + keys, "sources/erp.ttl": ""})
	if err != nil {
		return nil, err
	}
	return set.All()[0], nil
}

func mustCompileByCodes(t *testing.T, keys string) *contracts.Contract {
	t.Helper()
	c, err := compileByCodes(t, keys)
	require.NoError(t, err)
	return c
}

func bindParams(t *testing.T, c *contracts.Contract, text string) contracts.Bindings {
	t.Helper()
	params, err := contracts.DecodeParams(json.RawMessage(text))
	require.NoError(t, err)
	params, err = c.CheckParams(params)
	require.NoError(t, err)
	b, err := c.Bind(contracts.Invocation{Target: rdf.IRI("urn:d:front"), Request: "r1", Params: params}, objects.View{})
	require.NoError(t, err)
	return b
}

func doorsOf(t *testing.T, turtle string) *graph.Snapshot {
	t.Helper()
	var quads []rdf.Quad
	require.NoError(t, rdfio.NewReader(strings.NewReader(lockPrefixes+turtle), rdfio.Turtle, rdfio.Options{}).Each(func(q rdf.Quad) error {
		quads = append(quads, q)
		return nil
	}))
	return graph.FromQuads(quads)
}

func TestListsAgreeWithASimpleModel(t *testing.T) {
	c := mustCompileByCodes(t, `preconditions:
  - {name: open, message: Locked., ask: 'ASK { ?door d:code $codes ; d:locked false }'}
  - {name: cheap, known: [], ask: 'ASK { { SELECT (SUM(?price) AS ?sum) { ?door d:code $codes ; d:price ?price } } FILTER(?sum <= 10) }'}
context: SELECT (SUM(?price) AS ?cost) (COUNT(*) AS ?count) (COUNT(DISTINCT $codes) AS ?doors) { ?door d:code $codes ; d:price ?price }
effects: DELETE { ?door d:locked false } INSERT { ?door d:locked true } WHERE { ?door d:code $codes ; d:locked false }
verify: [{name: locked, ask: 'ASK { ?door d:code $codes ; d:locked true }'}]`)
	random, ctx, seen := rand.New(rand.NewPCG(19, 1)), t.Context(), map[string]int{}
	for range 300 {
		var turtle string
		var prices [6]int // 0 if there is none
		var locked [6]bool
		for n := range prices {
			prices[n], locked[n] = random.IntN(7), random.IntN(7) == 0
			turtle += fmt.Sprintf("d:d%d a d:Door ; d:code %[1]d ; d:locked %t .", n, locked[n])
			if prices[n] > 0 {
				turtle += fmt.Sprintf("d:d%d d:price %d .", n, prices[n])
			}
		}
		codes, cost := make([]int, 1+random.IntN(4)), 0
		for i := range codes {
			codes[i] = random.IntN(len(prices))
			cost += prices[codes[i]]
		}
		data, b := doorsOf(t, turtle), bindParams(t, c, `{"codes": `+strings.ReplaceAll(fmt.Sprint(codes), " ", ",")+`}`)
		err, txn := c.CheckPreconditions(ctx, data, b), data.Begin()
		effects := c.ApplyEffects(ctx, txn, b, func(rdf.Term) bool { return false })
		shut := slices.IndexFunc(codes, func(n int) bool { return locked[n] })
		unpriced := slices.IndexFunc(codes, func(n int) bool { return prices[n] == 0 })
		switch {
		case shut >= 0:
			seen["locked"]++
			require.ErrorContains(t, err, fmt.Sprintf("Locked. (codes[%d])", shut))
			require.ErrorContains(t, effects, fmt.Sprintf("are not there (codes[%d])", shut))
		case unpriced >= 0:
			seen["unpriced"]++
			require.True(t, fault.Is(err, fault.Precondition("cheap")), err)
			_, err = c.BindContext(ctx, data, b)
			require.ErrorContains(t, err, fmt.Sprintf("(codes[%d])", unpriced))
		case cost > 10:
			seen["dear"]++
			require.True(t, fault.Is(err, fault.Precondition("cheap")), err)
		default:
			seen["done"]++
			require.NoError(t, err)
			require.NoError(t, effects)
			require.Error(t, c.Verify(ctx, data, b, false))
			require.NoError(t, c.Verify(ctx, txn.Snapshot(), b, false))
			values, err := c.BindContext(ctx, data, b)
			require.NoError(t, err)
			doors := len(slices.Compact(slices.Sorted(slices.Values(codes))))
			require.Equal(t, fmt.Sprint(cost, len(codes), doors), fmt.Sprintf("%s %s %s", values["cost"], values["count"], values["doors"]))
		}
	}
	require.Len(t, seen, 4)
}

func TestWhatAQueryMeansForAList(t *testing.T) {
	data := doorsOf(t, `d:a d:code 1 ; d:price 5 . d:b d:code 2 ; d:price 5 . d:c d:code 3 ; d:price 7 . d:d d:code 4 .`)
	const priced = "{ ?door d:code $codes ; d:price ?price }"
	for _, c := range []struct{ context, params, want string }{
		{"SELECT ?price " + priced, `"codes": [1, 2]`, `{"price":5}`},
		{"SELECT ?price " + priced, `"codes": [1, 3]`, "more than one answer"},
		{"SELECT ?price " + priced, `"codes": [1, 4]`, "(codes[1])"},
		{"SELECT (SUM($codes) AS ?n) {}", `"codes": [2, 2, 3]`, `{"n":7}`},
		{"SELECT (COUNT(?price) AS ?n) { ?door d:code $codes OPTIONAL { ?door d:price ?price } }", `"codes": [1, 4]`, `{"n":1}`},
		{"SELECT (MAX(?sum) AS ?n) { SELECT (SUM(?price) AS ?sum) " + priced + " GROUP BY ?price }", `"codes": [1, 2, 3]`, `{"n":10}`},
		{"SELECT (COUNT(*) AS ?n) " + priced + " GROUP BY $codes", `"codes": [1, 2]`, `{"n":1}`},
		{"SELECT (SUM(?price) AS ?n) " + priced + " HAVING(COUNT(*) > 1)", `"codes": [1, 3]`, `{"n":12}`},
		{"SELECT (SUM(?price) AS ?n) { ?door d:code ?code ; d:price ?price FILTER(?code = $codes) }", `"codes": [1, 3]`, `{"n":12}`},
		{"SELECT ?n { ?other d:code $codes { SELECT (SUM(?price) AS ?n) " + priced + " } }", `"codes": [1, 3]`, `{"n":12}`},
		{"SELECT (SUM(?price) AS ?n) { ?door d:code $spare ; d:price ?price }", `"codes": [1]`, `{"n":0}`},
		{"SELECT (COUNT(*) AS ?n) { FILTER($codes < $spare) }", `"codes": [1, 2], "spare": [3, 4]`, `{"n":4}`},
		{"SELECT (COUNT(*) AS ?n) { FILTER($codes < $spare) }", `"codes": [1, 3], "spare": [3, 4]`, "(codes[1], spare[0])"},
		{"SELECT ?price { ?door d:code $codes ; d:price ?price . ?other d:code $spare }", `"codes": [1]`, "(codes[0])"},
		{"SELECT ($codes - $spare AS ?n) {}", fmt.Sprintf(`"codes": [%s1], "spare": [%[1]s1]`, strings.Repeat("1,", 100)), "10000 combinations"},
	} {
		contract := mustCompileByCodes(t, "context: '"+c.context+"'"+callsBell)
		values, err := contract.BindContext(t.Context(), data, bindParams(t, contract, "{"+c.params+"}"))
		got, _ := json.Marshal(values)
		require.Contains(t, fmt.Sprint(string(got), err), c.want, c.context)
	}
}

func TestListsAreCheckedAtCompileTime(t *testing.T) {
	const priced = "?door d:code $codes ; d:price ?price"
	for keys, want := range map[string]string{
		"context: SELECT ?door { ?door d:code $notes }" + callsBell:                                     "$notes is matched against the data but may have no single value",
		"context: SELECT (SUM(?price) AS ?n) { SELECT DISTINCT ?price { " + priced + " } }" + callsBell: "DISTINCT or LIMIT under an aggregate",
		"context: SELECT (SUM($spare) AS ?n) { " + priced + " } GROUP BY $codes" + callsBell:            "grouped by one list and cover another",
		"idParam: codes" + callsBell: "not a required string or number",
		"verify: [{name: v, known: [$codes/d:price], ask: 'ASK {}'}]" + callsBell: "listed under references",
		running("DELETE FROM doors WHERE code IN ($codes)"):                       "compare with it by =",
		running("DELETE FROM doors WHERE code <> $codes"):                         "compare with it by =",
		running("SELECT $codes, $spare"):                                          "a statement may name one list",
		running("SELECT $notes"):                                                  "must be required or have a default",
	} {
		_, err := compileByCodes(t, keys)
		require.ErrorContains(t, err, want, keys)
	}
}

func TestTheSchemaStatesTheLimitsOfAList(t *testing.T) {
	c := mustCompileByCodes(t, "context: SELECT ?door { ?door d:code $codes, $spare }"+callsBell)
	require.JSONEq(t, `{"type": "object", "required": ["codes"], "additionalProperties": false, "properties": {
		"codes": {"type": "array", "items": {"type": "integer"}, "minItems": 1, "maxItems": 1000},
		"spare": {"type": "array", "items": {"type": "integer"}, "minItems": 0, "maxItems": 1000, "default": []},
		"notes": {"type": "array", "items": {"type": "string"}}}}`, string(c.Input))
}

func TestAReferenceIsNeverLeftUnchecked(t *testing.T) {
	c := compileLock(t, "input: {type: object, required: [door, seen], properties: {door: {type: string}, seen: {type: integer}, key: {}, turns: {type: integer}}}")
	_, err := c.Bind(contracts.Invocation{Params: contracts.Values{"key": []any{"hidden"}}}, objects.View{})
	require.ErrorContains(t, err, "params.key must be one ID")
}

func TestAStatementRunsForEachMember(t *testing.T) {
	c := mustCompileByCodes(t, `calls: [{source: erp, sql: [{run: DELETE FROM doors WHERE code = $codes, rows: 1, message: Gone.}, {run: SELECT $spare}]}]`)
	var stored contracts.Bindings // as a restart would read them
	text, err := json.Marshal(bindParams(t, c, `{"codes": [4, 7]}`))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &stored))
	var got []string
	for _, s := range c.BindStatements(c.Calls[0].SQL, stored, nil) {
		got = append(got, s.Values[0].Value()+" "+s.Message)
	}
	require.Equal(t, []string{"4 Gone. (codes[0])", "7 Gone. (codes[1])"}, got)
}

func TestAnApprovalRuleLooksAtEachMember(t *testing.T) {
	const rule = "params.spare > actor.limit"
	c := mustCompileByCodes(t, "approval: {when: "+rule+"}"+callsBell)
	for list, want := range map[string]string{
		"[1, 25]": "", "[1, 42, 50]": "the spare[1] of 42 is over ivy's limit of 25", "[]": "it cannot be told whether",
	} {
		params, err := contracts.DecodeParams(json.RawMessage(`{"spare": ` + list + `}`))
		require.NoError(t, err)
		facts := &contracts.ApprovalFacts{Params: params, Requester: "ivy", Attributes: map[string]json.RawMessage{"limit": json.RawMessage("25")}}
		require.Equal(t, want != "", len(c.NeedsApproval(facts, false)) > 0, list)
		require.Contains(t, contracts.Explain(rule, facts, facts), want)
		require.NotRegexp(t, `\d`, contracts.Explain(rule, facts, &contracts.ApprovalFacts{Requester: "ivy"}))
	}
}

func TestAnExplanationDoesNotMeasureAHiddenValueWithAList(t *testing.T) {
	t.Parallel()
	params, err := contracts.DecodeParams([]byte(`{"loads": [1, 2, 3, 4]}`))
	require.NoError(t, err)
	facts := &contracts.ApprovalFacts{Params: params, Context: contracts.Context{"cap": []byte("2")}}
	require.Equal(t, "the loads[2] of 3 is over the cap of 2", contracts.Explain("params.loads > cap", facts, facts))
	shown := &contracts.ApprovalFacts{Params: params}
	require.Equal(t, "one of the loads is over the cap", contracts.Explain("params.loads > cap", facts, shown))
	require.Equal(t, "the cap is under one of the loads", contracts.Explain("cap < params.loads", facts, shown))
}
