package objects_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/objects"
)

// wantMatches holds a search and a row filter to the same objects, of those that have a letter as their ID.
func wantMatches(t *testing.T, v objects.View, typeName, filter, want string) {
	t.Helper()
	wantIDs(t, filter, searchAll(t, v, objects.SearchRequest{Type: typeName, Filter: []byte(filter)}), want)
	matcher := must(must(v.Schema.Type(typeName))(t).ParseFilter([]byte(filter)))(t).Matcher(v.Data)
	var matched []string
	for letter := 'a'; letter <= 'p'; letter++ {
		if id, known := v.Data.Lookup(must(v.Schema.Node(string(letter)))(t)); known && matcher.Matches(id) {
			matched = append(matched, string(letter))
		}
	}
	wantIDs(t, "the matcher of "+filter, matched, want)
}

func TestAValueThatAFieldCannotHaveIsRefused(t *testing.T) {
	v := newView(t, `:Bed a rdfs:Class, sh:NodeShape ; sh:property [ sh:path :state ; sh:in ("free" "taken") ], [ sh:path :size ; sh:in (1 2) ],
			[ sh:path :kind ; sh:in (:cot :bunk) ], [ sh:path :hue ; sh:in ("red"@en) ], [ sh:path :code ; sh:datatype xsd:string ],
			[ sh:path :clean ; sh:datatype xsd:boolean ], [ sh:path :next ; sh:class :Bed ] .
		:Door a rdfs:Class, sh:NodeShape ; sh:property [ sh:path :state ] .`,
		`id:a a :Bed ; :state "free" ; :size 1 ; :kind :cot ; :clean false . id:b a :Bed ; :state "broken" ; :size 7 ; :code 5 . id:z a :Door ; :state "open" .`)
	for filter, want := range map[string]string{
		`{"state": "Free"}`:                   `"Free" is not a value of state; choose from "free", "taken"`,
		`{"state": "open"}`:                   `"open" is not a value of state`,
		`{"state": {"ne": "busy"}}`:           `"busy" is not a value of state`,
		`{"state": {"in": ["free", "busy"]}}`: `"busy" is not a value of state`,
		`{"next.state": "busy"}`:              `"busy" is not a value of state`,
		`{"next": {"state": "open"}}`:         `"open" is not a value of state`,
		`{"size": 3}`:                         `3 is not a value of size; choose from 1, 2`,
		`{"kind": "cot"}`:                     `"cot" is not a value of kind; choose from ":cot", ":bunk"`,
		`{"hue": "blue"}`:                     `choose from "red"`,

		`{"code": {"value": "6", "datatype": "integer"}}`:         "code takes a value of type string",
		`{"code": {"gt": {"value": "6", "datatype": "integer"}}}`: "code takes a value of type string",
		`{"code": {"value": "x", "language": "en"}}`:              "code takes a value of type string",
		`{"clean": {"value": "yes", "datatype": "boolean"}}`:      "clean takes a value of type boolean",
	} {
		_, err := v.Search(t.Context(), objects.SearchRequest{Type: "Bed", Filter: []byte(filter)})
		wantError(t, err, fault.InvalidArguments, want)
		_, err = must(v.Schema.Type("Bed"))(t).ParseFilter([]byte(filter))
		require.NoError(t, err, "a row filter takes %s", filter)
	}
	for filter, want := range map[string]string{
		`{"state": "taken"}`: "", `{"state": ["free", "broken"]}`: "a b", `{"size": 2.0}`: "", `{"size": 7}`: "b", `{"kind": ":cot"}`: "a",
		`{"hue": "red"}`: "", `{"state": {"startsWith": "x"}}`: "", `{"code": {"value": "5", "datatype": "integer"}}`: "b",
	} {
		wantMatches(t, v, "Bed", filter, want)
	}
}

func TestADateMeansThatDay(t *testing.T) {
	var data strings.Builder
	for i, value := range []string{
		"2026-03-01T23:59:59.9Z", "2026-03-02T00:00:00Z", "2026-03-02T23:59:59.9Z", "2026-03-03T00:00:00Z", // a to d
		"2026-03-02T01:00:00+09:00", "2026-03-02T23:00:00-05:00", "2026-03-02T12:00:00", // e to g
		"2026-03-01", "2026-03-02", "2026-03-02+14:00", "2026-03-03-12:00", // h to k
	} {
		literal := `"` + value + `"^^xsd:date`
		if strings.Contains(value, "T") {
			literal += "Time"
		}
		fmt.Fprintf(&data, "id:%c a :Visit ; :at %s ; :open %[2]s ; :either %[2]s ; :on %[2]s .\n", 'a'+i, literal)
	}
	v := newView(t, `:Visit a rdfs:Class, sh:NodeShape ; sh:property [ sh:path :at ; sh:datatype xsd:dateTime ], [ sh:path :open ],
		[ sh:path :on ; sh:datatype xsd:date ], [ sh:path :either ; sh:or ([ sh:datatype xsd:date ] [ sh:datatype xsd:dateTime ]) ],
		[ sh:path :clock ; sh:datatype xsd:time ] .`, data.String())
	ofDates := map[string]string{
		`"2026-03-02"`: "b c e f g i j", `{"ne": "2026-03-02"}`: "a d h k", `{"in": ["2026-03-01", "2026-03-03"]}`: "a d h k",
		`{"gt": "2026-03-02"}`: "d k", `{"gte": "2026-03-02"}`: "b c d e f g i j k", `{"lt": "2026-03-02"}`: "a h",
		`{"lte": "2026-03-02"}`: "a b c e f g h i j", `{"gte": "2026-03-02", "lte": "2026-03-02"}`: "b c e f g i j",
		`"2026-03-02Z"`: "b c g i j", `"2026-03-02+09:00"`: "a b e g i j", `{"value": "2026-03-02", "datatype": "date"}`: "b c e f g i j",
	}
	ofDateTimes := map[string]string{
		`"2026-03-02T12:00:00Z"`: "g i j", `"2026-03-02T00:00:00"`: "b i j", `"2026-03-02T21:00:00+09:00"`: "g i j",
		`{"gt": "2026-03-02T11:00:00Z"}`: "c d f g k", `{"lte": "2026-03-02T11:00:00"}`: "a b e h i j",
	}
	for _, field := range []string{"at", "open", "either", "on"} {
		for condition, want := range ofDates {
			wantMatches(t, v, "Visit", `{"`+field+`": `+condition+`}`, want)
		}
		for condition, want := range ofDateTimes {
			if filter := `{"` + field + `": ` + condition + `}`; field != "on" {
				wantMatches(t, v, "Visit", filter, want)
			} else {
				_, err := v.Search(t.Context(), objects.SearchRequest{Type: "Visit", Filter: []byte(filter)})
				wantError(t, err, fault.InvalidArguments, `on takes a value of type date, such as "2006-01-02"`)
			}
		}
	}
	_, err := v.Search(t.Context(), objects.SearchRequest{Type: "Visit", Filter: []byte(`{"either": "March 2"}`)})
	wantError(t, err, fault.InvalidArguments, "either takes a value of type date or dateTime")

	v = newView(t, `:Visit a rdfs:Class, sh:NodeShape ; sh:property [ sh:path :clock ; sh:datatype xsd:time ] .`,
		`id:a a :Visit ; :clock "09:00:00Z"^^xsd:time . id:b a :Visit ; :clock "11:00:00"^^xsd:time .`)
	wantMatches(t, v, "Visit", `{"clock": {"gt": "08:00:00"}}`, "a b")
	wantMatches(t, v, "Visit", `{"clock": {"gt": "10:00:00Z"}}`, "b")
}

// A search bounds its scan by what kinds of value the data holds, and a matcher never does.
func TestASearchOfMomentsAgreesWithTheMatcher(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(4, 2))}
	moment := func(clocks, zones []string) string {
		return fmt.Sprintf("2026-03-0%d%s%s", 1+g.IntN(9), g.pick(clocks...), g.pick(zones...))
	}
	clocks, zones := []string{"", "T00:00:00", "T23:59:59.5", "T12:00:00.000001"}, []string{"", "Z", "+14:00", "-14:00"}
	for range 60 {
		var data strings.Builder
		firstClock, firstZone := g.IntN(len(clocks)), g.IntN(len(zones))
		someClocks := clocks[firstClock : firstClock+1+g.IntN(len(clocks)-firstClock)]
		for letter := 'a'; letter <= 'p'; letter++ {
			value, datatype := moment(someClocks, zones[firstZone:]), "date"
			if strings.Contains(value, "T") {
				datatype = "dateTime"
			}
			fmt.Fprintf(&data, "id:%c a :Animal ; :born %q^^xsd:%s .\n", letter, value, datatype)
		}
		v := newView(t, zooShapes, data.String())
		for range 20 {
			filter := fmt.Sprintf(`{"born": {%q: %q%s}}`, g.pick("eq", "ne", "gt", "gte", "lt", "lte"), moment(clocks, zones), g.pick("", `, "$lt": "2026-03-07"`))
			wantMatches(t, v, "Animal", filter, strings.Join(searchAll(t, v, objects.SearchRequest{Type: "Animal", Filter: []byte(filter)}), " "))
		}
	}
}
