package traverse_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/graph/traverse"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
)

const base = "http://e/"

const depots = `
<ulsan> <ships> <busan>, <daegu> ; <docks> 4 ; <name> "Ulsan" .
<daegu> <ships> <busan> ; <docks> "04"^^<http://www.w3.org/2001/XMLSchema#int> .
<busan> <ships> <osaka> ; <docks> 12 ; <name> "Busan", "부산"@ko .
<osaka> <ships> <busan> ; <note> "<osaka>" .
<audit> { <busan> <grade> "A" . <osaka> <grade> "B" }`

type language func(context.Context, *graph.Snapshot, string, traverse.Options) (json.RawMessage, error)

func load(t testing.TB, trig string) *graph.Snapshot {
	t.Helper()
	quads, err := rdfio.NewReader(strings.NewReader(trig), rdfio.TriG, rdfio.Options{Base: base}).All()
	if err != nil {
		t.Fatal(err)
	}
	return graph.FromQuads(quads)
}

func options() traverse.Options {
	prefixes := new(rdf.Prefixes)
	prefixes.Set("e", base)
	return traverse.Options{Base: base, Prefixes: prefixes}
}

// summary writes JSON briefly, with arrays sorted.
func summary(value any) string {
	var parts []string
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			parts = append(parts, summary(item))
		}
		slices.Sort(parts)
		return "[" + strings.Join(parts, " ") + "]"
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, summary(key)+"="+summary(value[key]))
		}
		return "{" + strings.Join(parts, " ") + "}"
	default:
		return strings.NewReplacer(base, "", "http://www.w3.org/2001/XMLSchema#", "").Replace(fmt.Sprint(value))
	}
}

func requireAnswers(t *testing.T, ask language, key string, cases map[string]string) {
	t.Helper()
	snapshot := load(t, depots)
	for query, want := range cases {
		answer, err := ask(t.Context(), snapshot, query, options())
		var decoded map[string]any
		if err == nil {
			err = json.Unmarshal(answer, &decoded)
		}
		if got := summary(decoded[key]); err != nil || got != want {
			t.Errorf("%s\n got %s, %v\nwant %s", query, got, err, want)
		}
	}
}

var gizmoAnswers = map[string]string{
	`g.V("<ulsan>").out("<ships>").all()`:                                                 `[{id=<busan>} {id=<daegu>}]`,
	`graph.Vertex(iri('e:busan')).In(g.IRI("ships")).ToArray() // capitals`:               `[<daegu> <osaka> <ulsan>]`,
	`g.V("<daegu>").both("<ships>").toArray()`:                                            `[<busan> <ulsan>]`,
	`g.V("<nowhere>", 99).all()`:                                                          `[]`,
	`g.V([]).all(); g.V("<ulsan>").out([]).all(); g.V().is([]).all()`:                     `[]`,
	`g.V("<ulsan>").out("<unknown>").all()`:                                               `[]`,
	`g.V().count()`:                                                                       `[19]`,
	`g.emit(g.V().out("<ships>").count())`:                                                `[5]`,
	`g.V().out("<ships>").unique().count()`:                                               `[3]`,
	`g.V("<osaka>").out(null, "p").all()`:                                                 `[{id="<osaka>" p=<note>} {id=<busan> p=<ships>} {id=B p=<grade>}]`,
	`g.V("<ulsan>").out(["<name>", "<docks>"]).toArray()`:                                 `["4"^^<integer> Ulsan]`,
	`g.V("<ulsan>").out(g.V("<daegu>").outPredicates()).count()`:                          `[3]`,
	`g.V("<daegu>").out("<docks>").toValue()`:                                             `["04"^^<int>]`,
	`g.V('"<osaka>"').in().toArray(); g.V(lang("부산", "KO")).in().toArray()`:               `[<busan> <osaka>]`,
	`g.V().has("<docks>", 4).toArray()`:                                                   `[<ulsan>]`,
	`g.V().has("<docks>", typed("04", "xsd:int")).toArray()`:                              `[<daegu>]`,
	`g.V().has("<docks>", gte(4), lt(4.5)).toArray()`:                                     `[<daegu> <ulsan>]`,
	`g.V().has("<ships>").has("<name>").toArray()`:                                        `[<busan> <ulsan>]`,
	`g.V().hasR("<ships>", "<ulsan>", "<daegu>").toArray()`:                               `[<busan> <daegu>]`,
	`g.V().filter(regex("san$")).toArray()`:                                               `[Busan Ulsan]`,
	`g.V().filter(like("%/?usan")).toArray()`:                                             `[<busan>]`,
	`g.V().has("<ships>").filter(gt(iri("p"))).toArray()`:                                 `[<ulsan>]`,
	`g.V().tag("from").out("<ships>").is("<osaka>").back("from").all()`:                   `[{from=<busan> id=<busan>}]`,
	`g.V().save("<grade>", "g").all()`:                                                    `[{g=A id=<busan>} {g=B id=<osaka>}]`,
	`g.V("<busan>", "<ulsan>").saveOpt("<grade>").all()`:                                  `[{<grade>=A id=<busan>} {id=<ulsan>}]`,
	`g.V("<daegu>").saveR("<ships>", "by").saveInPredicates("p").all()`:                   `[{by=<ulsan> id=<daegu> p=<ships>}]`,
	`g.V("<busan>").inPredicates().toArray(); g.V().labels().toArray()`:                   `[<audit> <ships>]`,
	`g.V("<busan>").labelContext("<audit>", "in").out().all()`:                            `[{id=A in=<audit>}]`,
	`g.V("<busan>").labelContext("<unknown>").out().all()`:                                `[]`,
	`g.V("A").labelContext("<audit>").in().labelContext().out("<ships>").toArray()`:       `[<osaka>]`,
	`g.V("<ulsan>").out("<ships>").and(g.V().save("<grade>", "g")).all()`:                 `[{g=A id=<busan>}]`,
	`g.V().has("<ships>").except(g.V().has("<name>")).except(g.V("<none>")).toArray()`:    `[<daegu> <osaka>]`,
	`g.V("<ulsan>").or(g.V("<osaka>")).toArray()`:                                         `[<osaka> <ulsan>]`,
	"var two = g.M().out('<ships>').out('<ships>')\ng.V('<ulsan>').follow(two).toArray()": `[<busan> <osaka>]`,
	`m = g.M().has("<name>").out("<ships>"); g.V("<busan>").followR(m).toArray()`:         `[<ulsan>]`,
	`g.V("<daegu>").followRecursive("<ships>", "d").all()`:                                `[{d="1"^^<integer> id=<busan>} {d="2"^^<integer> id=<osaka>}]`,
	`g.V("<osaka>").followRecursive(g.M().in("<ships>"), 1).toArray()`:                    `[<busan>]`,
	`g.V().has("<ships>").order().skip(1).limit(2).toArray()`:                             `[<daegu> <osaka>]`,
	`g.V().has("<ships>").order().limit(2).is("<ulsan>").all()`:                           `[]`,
	`a = g.V("<daegu>"); a.out("<ships>").toArray(); a.getLimit(1)`:                       `[<busan> {id=<daegu>}]`,
	"\uFEFFg.addNamespace('x', 'http://e/bu');\r\n/* c */ g.V(iri('x:san')).toArray()":    `[<busan>]`,
}

func TestGizmo(t *testing.T) { requireAnswers(t, traverse.Gizmo, "result", gizmoAnswers) }

// A first step that is not an edge makes the chain visit every node instead of using an index.
func TestGizmoWithoutIndexedStarts(t *testing.T) {
	scans := map[string]string{}
	for query, want := range gizmoAnswers {
		scans[strings.ReplaceAll(query, "g.V()", "g.V().skip(0)")] = want
	}
	requireAnswers(t, traverse.Gizmo, "result", scans)
}

var graphqlAnswers = map[string]string{
	`{ port(id: <busan>) { id name docks } }`:                        `{port={docks="12"^^<integer> id=<busan> name=["부산"@ko Busan]}}`,
	`query Q { n(e:docks:4) { label: e:name, to: <ships> { id } } }`: `{n={label=Ulsan to=[{id=<busan>} {id=<daegu>}]}}`,
	`{ n { id grade } }`:                                                   `{n=[{grade=A id=<busan>} {grade=B id=<osaka>}]}`,
	`{ n(id: [daegu, osaka]) { id grade @opt } }`:                          `{n=[{grade=B id=<osaka>} {id=<daegu>}]}`,
	`{ n(id: daegu) { a: ships @rev b: ~ships { name } note { id } } }`:    `{n={a=<ulsan> b={name=Ulsan} note=<nil>}}`,
	`{ n @rev(ships: <ulsan>) { id } }`:                                    `{n=[{id=<busan>} {id=<daegu>}]}`,
	`{ n(id: ulsan) { ships(grade: "A") @unnest { to: id } } }`:            `{n={to=<busan>}}`,
	`{ n(id: ulsan) {*} }`:                                                 `{n={docks="4"^^<integer> name=Ulsan ships=[<busan> <daegu>] id=<ulsan>}}`,
	`{ n(id: busan) @label(v: <audit>) { grade name @opt docks @label } }`: `{n={docks="12"^^<integer> grade=A}}`,
	`{ n(id: [ulsan daegu busan], offset: 1, first:1) { id } } # paged`:    `{n={id=<daegu>}}`,
	`{ n(grade: []) m(name: "Seoul") { id } }`:                             `{m=<nil> n=[<busan> <osaka>]}`,
}

func TestGraphQL(t *testing.T) { requireAnswers(t, traverse.GraphQL, "data", graphqlAnswers) }

func TestRefusals(t *testing.T) {
	doubling := "a = g.M().out();" + strings.Repeat("a = a.follow(a);", 60) + "g.V().follow(a).all()"
	for _, c := range []struct {
		ask     language
		query   string
		code    fault.Code
		message string
	}{
		{traverse.Gizmo, `g.V().out({}).all()`, fault.SyntaxError, "line 1, column 11: only Gizmo chains"},
		{traverse.Gizmo, "g.V()\n .forEach(function(d) {})", fault.SyntaxError, "line 2, column 3: callbacks"},
		{traverse.Gizmo, `g.V().count()-1`, fault.SyntaxError, "not JavaScript"},
		{traverse.Gizmo, `g.V().toArray()[0]`, fault.SyntaxError, "not JavaScript"},
		{traverse.Gizmo, `while (true) {}`, fault.SyntaxError, "not JavaScript"},
		{traverse.Gizmo, `g.V().out("ships").all()`, fault.SyntaxError, "an IRI is needed"},
		{traverse.Gizmo, `g.V("<a b>").all()`, fault.SyntaxError, "neither an absolute IRI"},
		{traverse.Gizmo, `g.V().out()`, fault.SyntaxError, "ends the chain"},
		{traverse.Gizmo, `g.V().sideways().all()`, fault.SyntaxError, "no such step"},
		{traverse.Gizmo, `g.V().limit().all()`, fault.SyntaxError, "at least 1"},
		{traverse.Gizmo, `g.V().followR(g.M().labels()).all()`, fault.SyntaxError, "cannot be reversed"},
		{traverse.Gizmo, `g.V().filter(regex("(")).all()`, fault.SyntaxError, "regular expression"},
		{traverse.Gizmo, strings.Repeat("[", 1e5), fault.LimitExceeded, "nested"},
		{traverse.Gizmo, doubling, fault.LimitExceeded, "steps"},
		{traverse.Gizmo, "a = [1];" + strings.Repeat("a = [a, a];", 60), fault.LimitExceeded, "values"},
		{traverse.Gizmo, strings.Repeat(" ", traverse.MaxQueryBytes+1), fault.LimitExceeded, "longer"},
		{traverse.GraphQL, `mutation { a }`, fault.SyntaxError, "only queries"},
		{traverse.GraphQL, `{ n { ...parts } }`, fault.SyntaxError, "not supported"},
		{traverse.GraphQL, `{ n(id: $x) { id } }`, fault.SyntaxError, "not supported"},
		{traverse.GraphQL, `{ n { id id } }`, fault.SyntaxError, "twice"},
		{traverse.GraphQL, `{ n { id @skip } }`, fault.SyntaxError, "expected a name"},
		{traverse.GraphQL, `{ n { id`, fault.SyntaxError, "expected '}'"},
		{traverse.GraphQL, `{ n(id: ulsan) { ships @unnest { id } } }`, fault.InvalidArguments, "several"},
		{traverse.GraphQL, `{ n(id: daegu) { id ships @unnest { id } } }`, fault.InvalidArguments, "twice"},
		{traverse.GraphQL, strings.Repeat("{a", 1e5), fault.LimitExceeded, "nested"},
		{traverse.GraphQL, "{n(" + strings.Repeat("a:1 ", 5000) + ")}", fault.LimitExceeded, "fields and arguments"},
	} {
		_, err := c.ask(t.Context(), load(t, depots), c.query, options())
		if !fault.Is(err, c.code) || !strings.Contains(err.Error(), c.message) {
			t.Errorf("%.60s: got %v, want %s with %q", c.query, err, c.code, c.message)
		}
	}
}

func TestEndlessWalksAreStopped(t *testing.T) {
	snapshot := load(t, `<a> <p> <a>, <b> . <b> <p> <a>, <b> .`)
	walk := "g.V()" + strings.Repeat(".out()", 60)
	nested := "{n" + strings.Repeat("{p", 30) + strings.Repeat("}", 31)
	small := options()
	small.Memory.Limit = 1 << 16
	for query, ask := range map[string]language{walk + ".all()": traverse.Gizmo, walk + ".order().count()": traverse.Gizmo, nested: traverse.GraphQL} {
		if _, err := ask(t.Context(), snapshot, query, small); !fault.Is(err, fault.LimitExceeded) {
			t.Errorf("%s: got %v", query, err)
		}
	}
	if _, err := traverse.Gizmo(t.Context(), snapshot, walk+".getLimit(3)", small); err != nil {
		t.Errorf("a limit should end the walk: %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := traverse.Gizmo(ctx, snapshot, walk+".count()", small); !fault.Is(err, fault.Timeout) {
		t.Errorf("past the deadline: got %v", err)
	}
	ctx, cancel = context.WithCancel(t.Context())
	cancel()
	if _, err := traverse.GraphQL(ctx, snapshot, nested, small); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
}

func requireAnswerOrFault(t *testing.T, snapshot *graph.Snapshot, query string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	for _, ask := range []language{traverse.Gizmo, traverse.GraphQL} {
		answer, err := ask(ctx, snapshot, query, options())
		if _, isFault := errors.AsType[*fault.Error](err); !isFault && !json.Valid(answer) {
			t.Fatalf("%q: got %s, %v", query, answer, err)
		}
	}
}

func seeds() []string {
	return slices.Concat(slices.Sorted(maps.Keys(gizmoAnswers)), slices.Sorted(maps.Keys(graphqlAnswers)))
}

func TestDamagedQueriesNeverPanic(t *testing.T) {
	snapshot := load(t, depots)
	for _, query := range seeds() {
		for i := range len(query) {
			requireAnswerOrFault(t, snapshot, query[:i])
			requireAnswerOrFault(t, snapshot, query[:i]+query[i+1:])
		}
	}
}

func FuzzQueries(f *testing.F) {
	for _, query := range seeds() {
		f.Add(query)
	}
	snapshot := load(f, depots)
	f.Fuzz(func(t *testing.T, query string) { requireAnswerOrFault(t, snapshot, query) })
}

func TestATripleInSeveralGraphsIsOneEdge(t *testing.T) {
	snapshot := load(t, `<a> <p> <b> ; <q> <b> . <g> { <a> <p> <b>, <c> } <h> { <a> <p> <c> }`)
	for script, want := range map[string]string{
		`g.V("<a>").out("<p>").count()`:                              `{"result":[2]}`,
		`g.V("<a>").out().count()`:                                   `{"result":[3]}`,
		`g.V("<c>").in(["<p>", "<q>"]).count()`:                      `{"result":[1]}`,
		`g.V("<a>").labelContext(["<g>", "<h>"]).out("<p>").count()`: `{"result":[3]}`,
	} {
		if got, err := traverse.Gizmo(t.Context(), snapshot, script, options()); err != nil || string(got) != want {
			t.Errorf("%s: got %s, %v; want %s", script, got, err, want)
		}
	}
}

func TestAnUnknownPrefixIsRefused(t *testing.T) {
	snapshot := load(t, depots)
	for name, known := range map[string]bool{"e:ships": true, "urn:x:y": true, "https://e/p": true, "file:/p": true, "ex:ships": false} {
		_, err := traverse.Gizmo(t.Context(), snapshot, `g.V().out(iri("`+name+`")).out("<ex:p>").count()`, options())
		if (err == nil) != known {
			t.Errorf("Gizmo with %s: %v", name, err)
		}
	}
}
