package sparql_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/memory/spill"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/algebra"
)

// pairs has the square of the number of events as solutions, and pairTable is those as the table of a join.
const (
	pairs     = ` ?a :number ?x . ?b :name ?y `
	pairTable = ` { SELECT ?a ?b ?x {` + pairs + `} OFFSET 1 } `
	fewPairs  = ` { SELECT ?a ?b { ?a :next ?b } OFFSET 1 } `
)

// spillCases each hold about as many rows as there are pairs. Those that end in an ORDER BY are compared in order.
var spillCases = map[string]string{
	"sort":                `SELECT * {` + pairs + `} ORDER BY DESC(?y) (?x / 7)`,
	"stable sort":         `SELECT * {` + pairs + `} ORDER BY (?x < 9)`,
	"sort with a limit":   `SELECT * {` + pairs + `} ORDER BY ?y (?x > 5) OFFSET 3 LIMIT 30000`,
	"pruned sort":         `SELECT * {` + pairs + `} ORDER BY DESC(CONCAT(?y, STR(?a), STR(?b), STR(?a))) (?x > 5) LIMIT 5000`,
	"distinct":            `SELECT DISTINCT ?a ?b { {` + pairs + `} UNION {` + pairs + `} }`,
	"distinct in order":   `SELECT DISTINCT ?a ?b { {` + pairs + `} UNION {` + pairs + `} } ORDER BY DESC(?y) ?x`,
	"groups":              `SELECT ?a ?b (SUM(?z) AS ?s) (AVG(?z) AS ?v) (MIN(?y) AS ?m) (MAX(?z) AS ?n) (SAMPLE(?z) AS ?o) (GROUP_CONCAT(?z) AS ?t) {` + pairs + ` VALUES ?z { 1 2.5 } } GROUP BY ?a ?b`,
	"groups in order":     `SELECT ?a ?b (COUNT(*) AS ?n) { ?a :to ?t FILTER(?t < 4) ?b :name ?y . ?c :from ?z } GROUP BY ?a ?b ?c`,
	"counted groups":      `SELECT ?a ?b (COUNT(*) AS ?n) { {` + pairs + `. ?a ?p ?o } UNION {} } GROUP BY ?a ?b`,
	"distinct aggregates": `SELECT ?k (COUNT(DISTINCT *) AS ?n) (SUM(DISTINCT ?x * 1000 + ?z) AS ?s) (GROUP_CONCAT(DISTINCT ?x + 1000 * ?z) AS ?t) {` + pairs + `. ?b :to ?z } GROUP BY (STRLEN(?y) + STRLEN(STR(?x)) * ?x AS ?k)`,
	"median and mode":     `SELECT ?a (MEDIAN(?x * ?z) AS ?m) (MODE(?y) AS ?o) {` + pairs + `. ?b :to ?z VALUES ?w { 1 } } GROUP BY ?a`,
	"one group":           `SELECT (COUNT(DISTINCT *) AS ?n) (COUNT(DISTINCT ?x) AS ?m) {` + pairs + `}`,
	"long texts":          `SELECT ?y (MD5(GROUP_CONCAT(?a)) AS ?t) {` + pairs + ` VALUES ?z { 1 2 } } GROUP BY ?y ?z`,
	"join":                `SELECT * {` + pairTable + `{ SELECT ?a ?b ?y {` + pairs + `} OFFSET 2 } }`,
	"optional":            `SELECT * {` + fewPairs + `OPTIONAL {` + pairTable + `} }`,
	"minus":               `SELECT * {` + fewPairs + `MINUS { SELECT ?a ?b {` + pairs + ` FILTER(?x != 7) } OFFSET 1 } }`,
	"exists":              `SELECT * { VALUES ?a { :e3 :absent :e4 } FILTER EXISTS { ?a :next ?c { SELECT ?c ?y { ?c :number ?x . ?b :name ?y } OFFSET 1 } FILTER(?y != ?c) } }`,
	"unbound keys":        `SELECT * { { SELECT * { VALUES (?a ?b) { (:e1 UNDEF) (:e2 :e3) } } OFFSET 0 LIMIT 9 } OPTIONAL { SELECT ?a ?b { {` + pairs + `} UNION { ?b :to 5 } } OFFSET 1 } }`,
	"computed terms":      `SELECT ?t (COUNT(*) AS ?n) { {` + pairs + `} UNION {` + pairs + `} BIND(CONCAT(?y, "/", STR(?x)) AS ?t) } GROUP BY ?t`,
	"construct":           `CONSTRUCT { ?a :with ?b . ?b :with ?a } {` + pairs + `}`,
	"service":             `SELECT * { SERVICE SILENT <urn:self> { SELECT DISTINCT ?a ?b {` + pairs + `} } }`,
}

func readLines(ctx context.Context, t *testing.T, data *graph.Snapshot, text string, options sparql.Options) (lines []string, _ error) {
	t.Helper()
	options.Datasets = func(context.Context, string) (*sparql.Local, error) { return &sparql.Local{Snapshot: data}, nil }
	query := parse(t, text)
	a := sparql.Query(ctx, data, query, options)
	if query.Form == algebra.Select {
		lines, err := readRows(a)
		if !strings.Contains(text, "ORDER BY") {
			slices.Sort(lines)
		}
		return lines, err
	}
	for q, err := range a.Triples() {
		if err != nil {
			return nil, err
		}
		lines = append(lines, brief(q.S, q.P, q.O))
	}
	slices.Sort(lines)
	return lines, nil
}

func TestWhatDoesNotFitIsSpilled(t *testing.T) {
	const limit = 1 << 20
	data := events(t, 200)
	hidden, _ := data.Lookup(iri("e11"))
	data = data.Filtered(graph.FilterFunc(func(q graph.Quad) bool { return q.S != hidden }))
	for name, query := range spillCases {
		t.Run(name, func(t *testing.T) {
			want, err := readLines(t.Context(), t, data, query, sparql.Options{})
			if err != nil || len(want) == 0 {
				t.Fatalf("with ample memory: %d rows, and %v", len(want), err)
			}
			space := &spill.Space{Dir: t.TempDir()}
			got, err := readLines(t.Context(), t, data, query, sparql.Options{Memory: memory.Budget{Limit: limit, Spill: space}})
			if err != nil || !slices.Equal(got, want) {
				t.Errorf("got %d rows for %d, or other ones: %v", len(got), len(want), err)
			}
			if space.Written() == 0 || space.Used() != 0 {
				t.Errorf("%d bytes were spilled, and %d are left", space.Written(), space.Used())
			}
		})
	}
}

// A step that groups by the order of a scan relies on each step before it to keep that order, also when it spills.
func TestGroupsStayWholeAfterASpill(t *testing.T) {
	const owners, few, many = 200, 3, 3000
	data := readTriG(t, repeat(owners, `:o%[1]d :has :p%[1]d . :p%[1]d :value 0, 1, 2 .`)+repeat(many, `:p7 :value %[1]d .`))
	const pattern = `{ ?o :has ?p . ?p :value ?v }`
	const distinct = `{ SELECT DISTINCT ?o ?v ` + pattern + ` }`
	totals := func(groups string) string {
		return `SELECT (COUNT(*) AS ?groups) (SUM(?n) AS ?all) { { ` + groups + ` } }`
	}
	want := fmt.Sprint(owners, " ", (owners-1)*few+many)
	for _, parallelism := range []sparql.Parallelism{sparql.Serial, sparql.Always} {
		space := &spill.Space{Dir: t.TempDir()}
		checkRows(t, data, sparql.Options{Parallelism: parallelism, Memory: memory.Budget{Spill: space, SpillAbove: 8 << 10}}, []rowsCase{
			{"distinct values", totals(`SELECT ?o (COUNT(DISTINCT ?v) AS ?n) ` + pattern + ` GROUP BY ?o`), want},
			{"distinct rows", totals(`SELECT ?o (COUNT(*) AS ?n) { ` + distinct + ` } GROUP BY ?o`), want},
			{"distinct twice", `SELECT (COUNT(*) AS ?n) { { SELECT DISTINCT ?o { ` + distinct + ` FILTER(?v > 0) } } }`, strconv.Itoa(owners)},
		})
		if space.Written() == 0 {
			t.Error("nothing has spilled")
		}
	}
}

// Whichever write fails or sees the query cancelled, the query says so and leaves nothing.
func TestASpillThatFailsLeavesNothing(t *testing.T) {
	data, full := events(t, 50), errors.New("the disk is nearly full")
	for name, query := range spillCases {
		t.Run(name, func(t *testing.T) {
			for allowed := int64(0); ; allowed = 4*allowed + 1000 {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				cancels, space := allowed%3 == 1, &spill.Space{Dir: t.TempDir()}
				space.Reserve = func(int64) error {
					if space.Written() < allowed {
						return nil
					} else if cancel(); cancels {
						return nil
					}
					return full
				}
				runs := t.Context()
				if cancels {
					runs = ctx
				}
				_, err := readLines(runs, t, data, query, sparql.Options{Parallelism: sparql.Always, Memory: memory.Budget{Spill: space, SpillAbove: 8 << 10}})
				if space.Used() != 0 {
					t.Fatalf("after %d bytes, %d are left", allowed, space.Used())
				}
				switch {
				case allowed > 0 && err == nil && (cancels || ctx.Err() == nil):
					return
				case cancels && !errors.Is(err, context.Canceled), !cancels && (!errors.Is(err, full) || !fault.Is(err, fault.Unavailable)):
					t.Fatalf("after %d bytes: %v", allowed, err)
				}
			}
		})
	}
}

func TestAReaderThatStopsLeavesNothing(t *testing.T) {
	space := &spill.Space{Dir: t.TempDir()}
	options := sparql.Options{Memory: memory.Budget{Spill: space, SpillAbove: 1 << 10}}
	prepared := sparql.Prepare(parse(t, spillCases["join"]+" ORDER BY ?y"))
	for _, err := range prepared.Query(t.Context(), events(t, 30), nil, options).Rows() {
		if err != nil || space.Used() == 0 {
			t.Errorf("%d bytes are spilled: %v", space.Used(), err)
		}
		break
	}
	if space.Used() != 0 {
		t.Errorf("%d bytes are left", space.Used())
	}
}

func TestAQuerySpillsWhenOthersHoldTheMemory(t *testing.T) {
	const granted = 2 << 20
	space := &spill.Space{Dir: t.TempDir()}
	budget := memory.Budget{Spill: space, TryClaim: func(bytes int64) bool { return bytes <= granted }, Claim: func(bytes int64) error {
		if bytes > granted {
			return errors.New("refused")
		}
		return nil
	}}
	rows, err := readRows(answer(t, events(t, 250), spillCases["distinct in order"], sparql.Options{Memory: budget}))
	if err != nil || len(rows) != 250*250 || space.Written() == 0 {
		t.Errorf("%d rows, with %d bytes spilled: %v", len(rows), space.Written(), err)
	}
}

func TestALimitGivesTheFirstRowsOfTheWholeSort(t *testing.T) {
	const query = `SELECT * {` + pairs + `} ORDER BY DESC(STRLEN(?y)) (?x > 100)`
	data := events(t, 180)
	all := rowsOf(t, answer(t, data, query, sparql.Options{}))
	for _, limit := range []int{1, 700, 5000, 20_000, 40_000} {
		for _, above := range []int64{0, 32 << 10} {
			got := rowsOf(t, answer(t, data, query+" LIMIT "+strconv.Itoa(limit), sparql.Options{Memory: memory.Budget{SpillAbove: above}}))
			if !slices.Equal(got, all[:min(limit, len(all))]) {
				t.Errorf("a limit of %d gives %d rows, or other ones, spilling above %d bytes", limit, len(got), above)
			}
		}
	}
}

func TestAJoinByValueSpills(t *testing.T) {
	space := &spill.Space{Dir: t.TempDir()}
	checkRows(t, events(t, 3000), sparql.Options{Memory: memory.Budget{Spill: space, SpillAbove: 4 << 10}}, []rowsCase{
		{"equal", `SELECT (COUNT(*) AS ?n) { ?a :number ?x . ?b :price ?y FILTER(?x = ?y) }`, "3000"},
		{"between", `SELECT (COUNT(*) AS ?n) { ?a :number ?x . ?b :from ?from ; :to ?to FILTER(?x >= ?from && ?x <= ?to) }`, "8997"},
		{"incomparable", `SELECT (COUNT(*) AS ?n) { ?a :name ?x . ?b :price ?y FILTER(?x < ?y) }`, "0"},
	})
	if space.Written() == 0 {
		t.Error("nothing has spilled")
	}
}

func TestAnUpdateInsertsTermsThatWereSpilled(t *testing.T) {
	space := &spill.Space{Dir: t.TempDir()}
	after, err := applyUpdate(t, events(t, 500), `INSERT { ?a :label ?t } WHERE { ?a :name ?y BIND(CONCAT(?y, "!") AS ?t) }`,
		sparql.Options{Memory: memory.Budget{Spill: space, SpillAbove: 1 << 10}})
	if err != nil || space.Written() == 0 || space.Used() != 0 {
		t.Fatalf("%d bytes were spilled, and %d are left: %v", space.Written(), space.Used(), err)
	}
	checkRows(t, after, sparql.Options{}, []rowsCase{{"labels", `SELECT (COUNT(*) AS ?n) { ?a :name ?y ; :label ?t FILTER(?t = CONCAT(?y, "!")) }`, "500"}})
	if _, stored := after.Lookup(rdf.String("N0!")); !stored {
		t.Error("the first label is missing")
	}
}
