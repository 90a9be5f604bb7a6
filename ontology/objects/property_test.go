package objects_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/wire"
)

const animals = 40

type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// data breaks the shapes here and there, as data in report mode does.
func (g generator) data() string {
	var text strings.Builder
	for i := range animals {
		fmt.Fprintf(&text, "id:a%d a %s .\n", i, g.pick(":Animal", ":Bird", ":Animal, :Bird"))
		for range g.IntN(9) {
			fmt.Fprintf(&text, "%s { id:a%d %s }\n", g.pick("", "", ":g"), i, g.pick(
				":name "+g.pick(`"ab"`, `"İb"`, `"B"`), ":weight "+g.pick("1", "1.0", "2.5", `"x"`), ":score "+g.pick("1", "02", "3"),
				":legs "+g.pick("2", "2.00", "0.0", "2.50", `"2"^^xsd:decimal`), ":tame "+g.pick("true", `"0"^^xsd:boolean`), ":note "+g.pick(`"ab"@en`, "2", "id:a1", "[]", `"NaN"^^xsd:double`),
				`:born "2020-01-0`+g.pick("1T00:00:00Z", "2T00:00:00", "3T00:00:00+09:00")+`"^^xsd:dateTime`,
				fmt.Sprint(":friend id:a", g.IntN(animals)), fmt.Sprint(":friend id:a", g.IntN(animals))))
		}
	}
	return text.String()
}

func (g generator) filter(depth int) string {
	order := g.pick("gt", "gte", "lt", "lte", "eq", "ne")
	if depth == 0 || g.IntN(4) == 0 {
		return g.pick(
			`{"name": "ab"}`, `{"name": {"`+g.pick("contains", "startsWith", "endsWith", "regex", order)+`": "`+g.pick("b", "i", "İ")+`"}}`,
			`{"weight": {"`+order+`": 1}}`, `{"score": {"`+order+`": 2, "$lt": 9}}`, `{"score": [2, 3, null]}`, `{"tame": false}`,
			`{"note": {"`+order+`": `+g.pick(`"ab"`, `2`, `"a1"`)+`}}`, `{"born": {"`+order+`": "2020-01-02"}}`,
			`{"legs": `+g.pick("2", "2.000", "[0, 2.5, 7]", "9")+`}`, `{"id": ["a1", "a2", "zz"]}`, `{"friend": "a3"}`, `{"friendOf": {"exists": false}}`, `{"keeper": "k"}`, `{}`, `{"or": []}`)
	}
	a, b, c := g.filter(depth-1), g.filter(depth-1), g.filter(depth-1)
	return g.pick(`{"and": [`+a+`,`+b+`,`+c+`]}`, `{"or": [`+a+`,`+b+`]}`, `{"not": `+a+`}`, `{"friend": {"and": [`+a+`]}}`, `{"friendOf": {"or": [`+a+`,`+b+`]}}`)
}

// The engine and the matcher evaluate a filter in different ways, so each is a model for the other.
func TestSearchAgreesWithMatcher(t *testing.T) {
	matched := 0
	for seed := range uint64(10) {
		g := generator{rand.New(rand.NewPCG(seed, 0))}
		v := newView(t, zooShapes, g.data())
		for range 100 {
			text := json.RawMessage(g.filter(3))
			matcher := must(must(v.Schema.Type("Animal"))(t).ParseFilter(text))(t).Matcher(v.Data)
			var want []string
			var nodes, matches []graph.ID
			for i := range animals {
				id, _ := v.Data.Lookup(must(v.Schema.Node(fmt.Sprint("a", i)))(t))
				if nodes = append(nodes, id); matcher.Matches(id) {
					want, matches = append(want, fmt.Sprint("a", i)), append(matches, id)
				}
			}
			slices.Sort(nodes)
			if slices.Sort(matches); !slices.Equal(matcher.Keep(nodes), matches) {
				t.Error("Keep disagrees with Matches")
			}
			order := wire.SplitNames(g.pick("", "-weight", "note,born", "-friend.score"))
			whole := searchAll(t, v, objects.SearchRequest{Type: "Animal", Filter: text, OrderBy: order, Limit: animals})
			paged := searchAll(t, v, objects.SearchRequest{Type: "Animal", Filter: text, OrderBy: order, Limit: 7})
			wantIDs(t, fmt.Sprintf("pages of %s by %s", text, order), paged, strings.Join(whole, " "))
			wantIDs(t, string(text), slices.Sorted(slices.Values(whole)), strings.Join(slices.Sorted(slices.Values(want)), " "))
			counted := must(v.Aggregate(t.Context(), objects.AggregateRequest{Type: "Animal", Filter: text}))(t)
			wantText(t, string(counted), fmt.Sprintf(`{"groups":[{"key":{},"values":{"count":%d}}]}`, len(want)))
			if matched += len(want); t.Failed() {
				t.Fatalf("seed %d, filter %s", seed, text)
			}
		}
	}
	if matched < 5000 {
		t.Errorf("the filters matched only %d objects", matched)
	}
}

func TestPuttingWhatWasReadChangesNothing(t *testing.T) {
	for seed := range uint64(10) {
		v := newView(t, zooShapes, generator{rand.New(rand.NewPCG(seed, 1))}.data())
		for i := range animals {
			wantChange(t, v, get(t, v, "Animal", fmt.Sprint("a", i)), "", "")
		}
	}
}

func TestARegexThatRunsOutOfTimeAdmitsNothing(t *testing.T) {
	t.Parallel()
	v := newView(t, zooShapes, `id:a a :Animal ; :name "`+strings.Repeat("a", 50)+`!" .`)
	node, _ := v.Data.Lookup(must(v.Schema.Node("a"))(t))
	const slow = `{"name": {"regex": "^(a+)+\\1$"}}`
	filter := must(must(v.Schema.Type("Animal"))(t).ParseFilter(json.RawMessage(`{"or": [` + slow + `, {"not": ` + slow + `}]}`)))(t)
	if filter.Matcher(v.Data).Matches(node) {
		t.Error("the object is admitted")
	}
}
