package contracts_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
)

const (
	lockPrefixes = "PREFIX d: <urn:d:> PREFIX sh: <http://www.w3.org/ns/shacl#>\n"
	lockShapes   = lockPrefixes + `
d:DoorShape sh:targetClass d:Door ; sh:property [ sh:path d:locked ], [ sh:path d:code ], [ sh:path d:price ], [ sh:path d:secret ],
	[ sh:name "key" ; sh:path [ sh:inversePath d:opens ] ; sh:class d:Key ] .
d:KeyShape sh:targetClass d:Key ; sh:property [ sh:path d:opens ; sh:class d:Door ] .
d:Priced sh:property [ sh:path d:price ; sh:minCount 1 ] .
d:Closed sh:closed true .
d:Compared sh:property [ sh:path d:price ; sh:lessThan d:secret ] .
d:Nested sh:not [ sh:property [ sh:path ( d:price d:secret ) ; sh:minCount 1 ] ] .
d:Queried sh:sparql [ sh:select "SELECT $this { $this <urn:d:secret> 1 }" ] .`

	// lock uses every key of a contract, each on one line, so that a test can replace it.
	lock = `name: lock
version: 2
description: Lock a door.
targets: [Door]
toolsets: [caretaker]
reversible: true
input: {type: object, required: [door, seen], properties: {door: {type: string}, seen: {type: integer}, key: {type: string}, turns: {type: integer, default: 1}}}
output: {type: object, required: [code], properties: {code: {type: string}}}
idParam: door
versionParam: seen
references: {key: Key}
reads: [d:locked, <urn:d:price>, d:opens, d:code]
modifies: {Door: [locked, code], Key: [type]}
preconditions: [{name: open, message: It is locked., known: [^d:opens], ask: 'ASK { $this d:locked false }'}, {name: priced, shape: d:Priced, known: []}]
context: SELECT ?price (?price * $turns AS ?cost) { $this d:price ?price }
evidence: [cost]
governedBy: price
approval: {when: [cost > actor.limit, match.confidence < 0.9], expires: 2h}
calls: [{service: smith, operation: lock, compensate: unlock}]
retries: {attempts: 3, timeout: 2s, backoff: 1s}
effects: DELETE { $this d:locked ?was } INSERT { $this d:locked true } WHERE { $this d:locked ?was }
onResult: INSERT { $this d:code $result_code } WHERE {}
verify: [{name: locked, ask: 'ASK { $this d:locked true }'}, {name: coded, ask: 'ASK { $this d:code $result_code }'}]`
)

// lockWith returns the lock contract with some of its lines replaced. A bare key removes its line.
func lockWith(changes string) string {
	lines := strings.Split(lock, "\n")
	for change := range strings.Lines(changes) {
		key, _, hasValue := strings.Cut(strings.TrimSpace(change), ":")
		lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, key+":") })
		if hasValue {
			lines = append(lines, strings.TrimSpace(change))
		}
	}
	return strings.Join(lines, "\n")
}

// compileFiles compiles a package of the lock shapes and some other files, by name.
func compileFiles(t *testing.T, texts map[string]string) (*contracts.Set, error) {
	t.Helper()
	files := fstest.MapFS{"shapes.ttl": {Data: []byte(lockShapes)}}
	for name, text := range texts {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	pkg, err := ontology.ReadFS(files)
	require.NoError(t, err)
	return contracts.Compile(pkg)
}

func compileLock(t *testing.T, changes string) *contracts.Contract {
	t.Helper()
	set, err := compileFiles(t, map[string]string{"actions/lock.yaml": lockWith(changes)})
	require.NoError(t, err)
	require.NoError(t, set.CheckEnforceable())
	return set.All()[0]
}

func TestEveryKeyOfAContractIsCompiled(t *testing.T) {
	c := compileLock(t, "")
	require.Equal(t, []any{"lock", 2, "Lock a door.", true}, []any{c.Name, c.Version, c.Description, c.Reversible})
	require.Equal(t, []string{"door", "seen", "price"}, []string{c.IDParam, c.VersionParam, c.GovernedBy})
	require.Len(t, c.Types, 1)
	require.Equal(t, rdf.IRI("urn:d:Door"), c.Types[0].Class)
	require.Equal(t, []string{"caretaker"}, c.Toolsets)
	require.Equal(t, []string{"price", "cost"}, c.ContextColumns())
	require.Equal(t, []string{"cost"}, c.Evidence)
	require.Equal(t, []contracts.Call{{Service: "smith", Operation: "lock", Compensate: "unlock"}}, c.Calls)
	require.Equal(t, contracts.Retries{Within: 6 * time.Hour, Attempts: 3, Timeout: 2 * time.Second, Backoff: time.Second, UnknownAfter: 6 * time.Second}, c.Retries)
	require.Equal(t, 2*time.Hour, c.Approval.Expires)
	require.Equal(t, contracts.Guards{
		Preconditions: []string{"open", "priced"}, ApprovalWhen: []string{"cost > actor.limit", "match.confidence < 0.9"},
	}, c.Guards())
	require.JSONEq(t, `{"type": "object", "required": ["code"], "properties": {"code": {"type": "string"}}}`, string(c.Output))
	require.True(t, c.RecordsResult())
	for name, want := range map[string]bool{"locked": true, "price": true, "secret": false} {
		require.Equal(t, want, c.Reads(rdf.IRI("urn:d:"+name)), name)
	}
}

func TestAMinimalContractGetsTheDefaults(t *testing.T) {
	set, err := compileFiles(t, map[string]string{"actions/a.yml": "{name: ring, version: 1, targets: [Door], calls: [{service: bell, operation: ring}]}"})
	require.NoError(t, err)
	c := set.All()[0]
	require.Equal(t, contracts.Retries{Within: 6 * time.Hour, Timeout: 5 * time.Second, Backoff: 100 * time.Millisecond, UnknownAfter: time.Minute}, c.Retries)
	require.Equal(t, 24*time.Hour, c.Approval.Expires)
	require.JSONEq(t, `{"type": "object", "additionalProperties": false}`, string(c.Input))
	require.Nil(t, c.Output)
	require.Empty(t, c.ContextColumns())
	require.Zero(t, c.Guards())
	require.False(t, c.Reversible || c.RecordsResult())
}

func TestACompiledContractRuns(t *testing.T) {
	snapshot := func(turtle string) *graph.Snapshot {
		var quads []rdf.Quad
		require.NoError(t, rdfio.NewReader(strings.NewReader(lockPrefixes+turtle), rdfio.Turtle, rdfio.Options{}).Each(func(q rdf.Quad) error {
			quads = append(quads, q)
			return nil
		}))
		return graph.FromQuads(quads)
	}
	const door, key = "d:front a d:Door ; d:locked false ; d:price 4 .", "d:k d:opens d:front ."
	c, ctx, data := compileLock(t, ""), t.Context(), snapshot(door+key)
	params, err := c.CheckParams(contracts.Values{"door": "front", "seen": json.Number("1")})
	require.NoError(t, err)
	b, err := c.Bind(contracts.Invocation{Target: rdf.IRI("urn:d:front"), Request: "r1", Params: params}, objects.View{})
	require.NoError(t, err)

	require.NoError(t, c.CheckPreconditions(ctx, data, b))
	for turtle, failed := range map[string]string{
		door: "open", key + "d:front d:locked true ; d:price 4 .": "open", key + "d:front d:locked false .": "priced",
	} {
		require.True(t, fault.Is(c.CheckPreconditions(ctx, snapshot(turtle), b), fault.Precondition(failed)), turtle)
	}
	for _, turtle := range []string{key, door + "d:front d:price 5 ."} {
		_, err := c.BindContext(ctx, snapshot(turtle), b)
		require.True(t, fault.Is(err, fault.Precondition("context")), turtle)
	}
	values, err := c.BindContext(ctx, data, b)
	require.NoError(t, err)
	require.Equal(t, contracts.Context{"price": json.RawMessage("4"), "cost": json.RawMessage("4")}, values)
	facts := &contracts.ApprovalFacts{Context: values, Attributes: map[string]json.RawMessage{"limit": json.RawMessage("3")}, Confidence: 1}
	require.Equal(t, []string{"cost > actor.limit"}, c.NeedsApproval(facts, false))
	require.Empty(t, c.NeedsApproval(facts, true))

	txn, unprotected := data.Begin(), func(rdf.Term) bool { return false }
	require.Error(t, c.Verify(ctx, data, b, false))
	require.NoError(t, c.ApplyEffects(ctx, txn, b, unprotected))
	require.NoError(t, c.Verify(ctx, txn.Snapshot(), b, false))
	require.Error(t, c.BindResult(b, json.RawMessage(`{}`)))
	require.NoError(t, c.BindResult(b, json.RawMessage(`{"code": "42"}`)))
	require.True(t, fault.Is(c.Verify(ctx, txn.Snapshot(), b, true), fault.Precondition("coded")))
	require.NoError(t, c.ApplyResult(ctx, txn, b, unprotected))
	require.NoError(t, c.Verify(ctx, txn.Snapshot(), b, true))

	require.True(t, fault.Is(c.ApplyEffects(ctx, snapshot(key).Begin(), b, unprotected), fault.Precondition("effects")))
	require.True(t, fault.Is(c.ApplyEffects(ctx, snapshot("d:front a d:Key ; d:locked false .").Begin(), b, unprotected), fault.Forbidden))
}

func TestEachErrorNamesTheFileAndTheKey(t *testing.T) {
	const (
		nameRule   = "must be a name of its own, of up to 64 letters, digits and underscores"
		retryRule  = "retries: attempts must be from 1 to 20, and timeout and backoff from 1ms to 10m0s"
		notInReads = "it reads d:secret, which is not listed under reads"
		onlyModify = "effects: only DELETE and INSERT with a WHERE are allowed, without WITH or USING"
		template   = "effects: a template may have neither GRAPH nor a variable predicate"
	)
	condition := func(keys string) string { return "preconditions: [{name: p, " + keys + "}]" }
	for changes, want := range map[string]string{
		"description: " + strings.Repeat("a", 256<<10): "a contract may take up to 256 KiB",
		"version: 1.5": "line 23: version: expected a whole number",

		"name: 1st":       `name: "1st" must be up to 64 letters, digits and underscores`,
		"version":         "version: give a whole number from 1",
		"targets: []":     "targets: name at least one object type",
		"targets: [Dor]":  "targets: there is no object type",
		"calls\neffects":  "the action does nothing: give it effects or calls",
		"calls\noutput":   "output and onResult are about the result of calls, and there are none",
		"calls\nonResult": "output and onResult are about the result of calls, and there are none",

		"calls: [" + strings.Repeat("{service: s, operation: o}, ", 17) + "]": "calls: there may be at most 16",
		"calls: [{operation: o}]":                              `calls: a service or an operation is up to 64 letters, digits, '_' and '-', not ""`,
		"calls: [{service: s, operation: o, compensate: a/b}]": `calls: a service or an operation is up to 64 letters, digits, '_' and '-', not "a/b"`,
		"retries: {attempts: -1}":                              retryRule,
		"retries: {attempts: 21}":                              retryRule,
		"retries: {timeout: 11m}":                              retryRule,
		"retries: {backoff: 1us}":                              retryRule,

		"reads: [x:locked]":         `reads: "x:locked" is neither a name with one of the package's prefixes nor an <IRI>`,
		"modifies: {Dor: [locked]}": "modifies: there is no object type",
		"modifies: {Door: [lockt]}": "modifies: Door has no",
		"modifies: {Door: [key]}":   "modifies: key of Door is an inverse link: list the field at its other end",

		"input: {type: array}":                                                                      `input: the schema must have "type: object"`,
		"input: {type: object, maximum: .inf}":                                                      "input: the schema is not JSON",
		"input: {type: object, required: 1}":                                                        "input: it is not a JSON Schema: at '/required'",
		"input: {type: object, properties: {a-b: {}}}":                                              `input: the property "a-b" must be named with letters, digits and underscores`,
		"input: {type: object, properties: {now: {}}}":                                              "input: the name now is taken by another variable",
		"input: {type: object, title: " + strings.Repeat("a", 64<<10) + "}":                         "input: the limit is 64 KiB of JSON",
		"input: {type: object, default: " + strings.Repeat("[", 40) + strings.Repeat("]", 40) + "}": "input: values may nest 32 deep",
		"idParam: key":            `idParam: "key" is not a required string or number of the input`,
		"versionParam: none":      `versionParam: "none" is not a required string or number of the input`,
		"references: {none: Key}": `references: "none" is not a property of the input`,
		"references: {key: Kay}":  "references: there is no object type",
		"output: {type: string}":  `output: the schema must have "type: object"`,

		"preconditions: [{ask: 'ASK {}'}]":                             `preconditions: "" ` + nameRule,
		"verify: [{name: p, ask: 'ASK {}'}, {name: p, ask: 'ASK {}'}]": `verify: "p" ` + nameRule,
		condition("message: m"):                                        `preconditions: p: give either "ask" or "shape"`,
		condition("ask: 'ASK {}', shape: d:Priced"):                    `preconditions: p: give either "ask" or "shape"`,
		condition("ask: 'ASK {}', known: ['']"):                        "preconditions: p: known: a path is empty",
		condition("ask: 'ASK {}', known: [d:price/d:secret]"):          "preconditions: p: known: " + notInReads,
		condition("ask: 'ASK {'"):                                      "preconditions: p: line 1",
		condition("ask: 'SELECT * {}'"):                                "preconditions: p: the query must be an ASK without FROM",
		condition("ask: 'ASK FROM d:g {}'"):                            "preconditions: p: the query must be an ASK without FROM",
		condition("ask: 'ASK { SERVICE d:s {} }'"):                     "preconditions: p: SERVICE is not allowed",
		condition("ask: 'ASK { $this d:price $cost }'"):                "preconditions: p: $cost is not bound here; these are: $this $actor $request $now $door $key $seen $turns",
		condition("ask: 'ASK { $key d:opens $this }'"):                 "preconditions: p: $key is matched against the data but may have no single value",
		condition("ask: 'ASK { OPTIONAL { $this d:code 1 } }'"):        "preconditions: p: it can hold merely because a fact is missing",
		condition("shape: d:Priced"):                                   "preconditions: p: it can hold merely because a fact is missing",
		condition("known: [], shape: Priced"):                          `preconditions: p: "Priced" is neither a name`,
		condition("known: [], shape: d:None"):                          "preconditions: p: the package has no shape d:None with constraints",
		condition("known: [], shape: d:Closed"):                        "preconditions: p: it can read any predicate, so reads cannot bound it",
		condition("known: [], shape: d:Compared"):                      "preconditions: p: " + notInReads,
		condition("known: [], shape: d:Nested"):                        "preconditions: p: " + notInReads,
		condition("known: [], shape: d:Queried"):                       "preconditions: p: " + notInReads,

		"context: ASK {}":                 "context: the query must be a SELECT without FROM",
		"context: SELECT (1 AS ?door) {}": "context: the name door is taken by another variable",
		"evidence: [none]":                `evidence and governedBy name columns of the context, and "none" is not one`,
		"governedBy: none":                `evidence and governedBy name columns of the context, and "none" is not one`,

		"approval: {expires: -1h}":          "approval: expires must be a time such as 24h",
		"approval: {when: sometimes}":       `approval: "sometimes" must be "always" or one comparison`,
		"approval: {when: 1 < params.none}": "approval: params.none is not a context column, params.NAME, actor.ATTRIBUTE, match.confidence or a JSON value",

		"effects: INSERT {":                                               "effects: line 1",
		"effects: INSERT DATA { d:a d:locked true }":                      onlyModify,
		"effects: WITH d:g INSERT { $this d:locked true } WHERE {}":       onlyModify,
		"effects: INSERT { $this d:locked true } USING d:g WHERE {}":      onlyModify,
		"effects: INSERT { GRAPH d:g { $this d:locked true } } WHERE {}":  template,
		"effects: INSERT { $this ?p true } WHERE {}":                      template,
		"effects: INSERT { $this d:code ?t } WHERE { BIND(NOW() AS ?t) }": "effects: what is approved must be what is done",
		"effects: INSERT { $this d:code $result_code } WHERE {}":          "effects: $result_code is not bound here",
		"effects: INSERT { $this d:code ?s } WHERE { $this d:secret ?s }": "effects: " + notInReads,
		"onResult: INSERT { $this d:price 1 } WHERE {}":                   "onResult: it changes d:price, which is not listed under modifies",
	} {
		_, err := compileFiles(t, map[string]string{"actions/lock.yaml": lockWith(changes)})
		if !fault.Is(err, fault.InvalidArguments) || !strings.HasPrefix(err.Error(), "actions/lock.yaml: "+want) {
			t.Errorf("%.80s\ngot  %v\nwant %s", changes, err, want)
		}
	}
}

func TestASetHoldsEachNameOnce(t *testing.T) {
	_, err := compileFiles(t, map[string]string{"actions/a.yaml": lock, "actions/b.yaml": lock})
	require.EqualError(t, err, "actions/b.yaml: actions/a.yaml also defines the action lock")

	set, err := compileFiles(t, map[string]string{"actions/a.yaml": lock, "actions/b.yaml": lockWith("name: bolt")})
	require.NoError(t, err)
	c, err := set.Get("lock")
	require.NoError(t, err)
	require.Same(t, set.All()[1], c)
	_, err = set.Get("open")
	require.EqualError(t, err, `there is no action "open"; the actions are: bolt, lock`)
	_, err = (*contracts.Set)(nil).Get("open")
	require.EqualError(t, err, `there is no action "open"; the actions are: none`)
}

func TestTheModelHashCoversShapesAndContractsButNotThePolicy(t *testing.T) {
	hashWith := func(name, text string) string {
		files := map[string]string{"actions/lock.yaml": lock}
		files[name] = text
		set, err := compileFiles(t, files)
		require.NoError(t, err)
		return set.ModelHash()
	}
	original := hashWith("actions/lock.yaml", lock)
	require.Equal(t, original, hashWith("policies/a.rego", "package ontic.action"))
	require.NotEqual(t, original, hashWith("actions/lock.yaml", lockWith("version: 3")))
	require.NotEqual(t, original, hashWith("shapes.ttl", lockShapes+"d:Priced sh:name 'p' ."))
}
