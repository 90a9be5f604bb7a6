package conformance

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/w3c"
	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/memory/spill"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/syntax"
)

var (
	firstSeed = flag.Int("seed", 1, "the first seed of the differential test")
	seedCount = flag.Int("seeds", 40, "how many seeds the differential test tries")
)

const requestsPerSeed = 100

var declarations = syntax.Options{Prefixes: []algebra.Prefix{{IRI: namespace}, {Name: "xsd", IRI: vocab.XSD}}}

func prefixes() *rdf.Prefixes {
	prefixes := vocab.Prefixes()
	prefixes.Set("", namespace)
	return prefixes
}

func TestAgainstNaiveEvaluator(t *testing.T) {
	outcomes, space := map[string]int{}, &spill.Space{Dir: t.TempDir()}
	for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
		g := generator{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), nodes: 6}
		if seed%20 == 0 {
			g.nodes = 1500 // most predicates then fill more than one of the executor's batches
		} else if seed%5 == 0 {
			g.nodes = 60
		}
		trial := newTrial(g)
		for range requestsPerSeed {
			text := g.request()
			trial.options.Parallelism = pick(g, sparql.Serial, sparql.Always)
			outcome, err := trial.judge(t.Context(), text)
			if err == nil && outcome == "solutions" && g.chance(50) {
				err = trial.judgeSpilling(t.Context(), text, space, pick(g, 1, int64(20*g.nodes)))
			}
			if err != nil {
				t.Errorf("-seed %d -seeds 1: %s\n%v", seed, text, err)
			}
			outcomes[outcome]++
		}
	}
	t.Log(outcomes, space.Written(), "bytes spilled")
	if *seedCount >= 20 && space.Written() == 0 {
		t.Error("nothing has spilled")
	}
	if total := *seedCount * requestsPerSeed; *seedCount >= 20 && outcomes["solutions"] < total/3 {
		t.Errorf("too few of %d requests were compared on any solutions: %v", total, outcomes)
	}
}

// judgeSpilling is judge with whatever can spill made to, once it holds so many bytes.
func (t *trial) judgeSpilling(ctx context.Context, text string, space *spill.Space, above int64) error {
	t.options.Memory = memory.Budget{Spill: space, SpillAbove: above}
	defer func() { t.options.Memory = memory.Budget{} }()
	if _, err := t.judge(ctx, text); err != nil {
		return fmt.Errorf("spilling above %d bytes: %w", above, err)
	} else if space.Used() > 0 {
		return fmt.Errorf("%d spilled bytes are left", space.Used())
	}
	return nil
}

// judge returns how far the request could be compared, and any difference.
func (t *trial) judge(ctx context.Context, text string) (outcome string, err error) {
	defer func() {
		switch caught := recover().(type) {
		case nil:
		case noVerdict:
			outcome = string(caught)
		default:
			panic(fmt.Sprintf("%v in %s", caught, text))
		}
	}()
	solutions, err := t.compare(ctx, text)
	if err != nil && strings.Contains(err.Error(), "inside LATERAL, a SERVICE") { // The generator does not keep that rule.
		return "ill-formed", nil
	}
	if solutions == 0 {
		return "no solutions", err
	}
	return "solutions", err
}

// excused gives up on a rule of scope that the generator does not keep.
func excused(err error) error {
	if strings.Contains(err.Error(), "already in scope") {
		panic(noVerdict("ill-formed"))
	}
	return err
}

func (t *trial) compare(ctx context.Context, text string) (solutions int, err error) {
	if strings.HasPrefix(text, "DELETE") {
		return t.compareUpdate(ctx, text)
	}
	q, err := syntax.ParseQuery(text, declarations)
	if err != nil {
		return 0, excused(err)
	}
	// The naive evaluator reads the formatted text, so that the formatter is on trial too.
	formatted, err := syntax.ParseQuery(syntax.FormatQuery(q), syntax.Options{})
	if err != nil {
		return 0, fmt.Errorf("formatting: %w", err)
	}
	n, answer := t.naive(formatted.Vars, q.Dataset), sparql.Query(ctx, t.snapshot, q, t.options)
	switch q.Form {
	case algebra.Ask:
		rows := n.eval(formatted.Pattern)
		got, err := answer.Boolean()
		if err == nil && got != (len(rows) > 0) {
			err = fmt.Errorf("got %v for %d solutions", got, len(rows))
		}
		return len(rows), err
	case algebra.Construct:
		return compareConstruct(answer, formatted.Template, n.eval(formatted.Pattern))
	default:
		return compareSelect(answer, n, formatted)
	}
}

// compareSelect accepts any answer that the tiers allow: the row at each place must come from the
// tier that covers that place.
func compareSelect(answer *sparql.Answer, n naive, q *algebra.Query) (int, error) {
	slice, ok := q.Pattern.(*algebra.Slice)
	if !ok {
		slice = &algebra.Slice{Input: q.Pattern, Limit: algebra.NoLimit}
	}
	var places []map[string]int // for each place, the rows of its tier that are still free
	for _, tier := range n.ordered(slice.Input) {
		free := map[string]int{}
		for _, row := range tier {
			columns := make(solution, len(q.Projection))
			for i, v := range q.Projection {
				columns[i] = row[v]
			}
			free[columns.key()]++
			places = append(places, free)
		}
	}
	from, to := window(slice, len(places))
	place := from
	for row, err := range answer.Rows() {
		if err != nil {
			return to - from, err
		}
		if place == to || places[place][solution(row).key()] == 0 {
			return to - from, fmt.Errorf("row %d, of %d expected, cannot be %v = %v", place-from+1, to-from, answer.Variables(), row)
		}
		places[place][solution(row).key()]--
		place++
	}
	if place < to {
		return to - from, fmt.Errorf("got %d rows, want %d", place-from, to-from)
	}
	return to - from, nil
}

// instantiate returns the legal quads that a template without blank nodes gives.
func instantiate(template []algebra.QuadPattern, rows []solution) (quads []rdf.Quad) {
	for _, row := range rows {
		for _, t := range template {
			q := rdf.Quad{S: termOf(t.S, row), P: termOf(t.P, row), O: termOf(t.O, row), G: termOf(t.G, row)}
			if t.G.IsVar() && q.G.IsBlank() {
				panic(ambiguous)
			}
			if (q.S.IsIRI() || q.S.IsBlank()) && !q.O.IsZero() && (t.G.Kind == algebra.KindNone || q.G.IsIRI()) {
				quads = append(quads, q)
			}
		}
	}
	return quads
}

func compareConstruct(answer *sparql.Answer, triples []algebra.TriplePattern, rows []solution) (int, error) {
	var template []algebra.QuadPattern
	for _, t := range triples {
		template = append(template, algebra.QuadPattern{TriplePattern: t})
	}
	var got []rdf.Quad
	for q, err := range answer.Triples() {
		if err != nil {
			return len(rows), err
		}
		got = append(got, q.Clone())
	}
	return len(rows), sameQuads(got, instantiate(template, rows))
}

func (t *trial) compareUpdate(ctx context.Context, text string) (int, error) {
	update, err := syntax.ParseUpdate(text, declarations)
	if err != nil {
		return 0, excused(err)
	}
	modify := update.Operations[0].(*algebra.Modify)
	if t.options.UnionDefaultGraph || !t.options.InferredGraph.IsZero() {
		panic(ambiguous) // no specification says from which graphs a triple of the union is deleted
	}
	rows := t.naive(modify.Vars, nil).eval(modify.Where)
	deleted := setOf(instantiate(modify.Delete, rows))
	want := slices.DeleteFunc(slices.Clone(t.quads), func(q rdf.Quad) bool { return deleted[q] })
	want = append(want, instantiate(modify.Insert, rows)...)

	txn := t.snapshot.Begin()
	if err := sparql.Update(ctx, txn, update, t.options); err != nil {
		return len(rows), err
	}
	var got []rdf.Quad
	after := txn.Snapshot()
	for _, graphs := range []graph.ID{graph.DefaultGraph, graph.AnyNamedGraph} {
		for q := range after.Match(graph.Quad{G: graphs}) {
			got = append(got, after.Decode(q))
		}
	}
	return len(rows), sameQuads(got, want)
}

func setOf(quads []rdf.Quad) map[rdf.Quad]bool {
	set := map[rdf.Quad]bool{}
	for _, q := range quads {
		set[q] = true
	}
	return set
}

// sameQuads compares with blank nodes as they are. got must have no repeats.
func sameQuads(got, want []rdf.Quad) error {
	if wanted := setOf(want); len(got) != len(wanted) || !maps.Equal(setOf(got), wanted) {
		return fmt.Errorf("got %d quads, want %d\n%s", len(got), len(wanted), w3c.Diff(got, want))
	}
	return nil
}
