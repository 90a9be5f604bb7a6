package sparql_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sparql"
)

// relations is a graph as plain maps: predicate, then subject, then objects. It is large enough for
// a scan to go through seeks, merges and both kinds of table, and for rows to span many batches.
type relations map[string]map[string][]string

// randomRelations gives :far objects whose IDs are too far apart to index an array. Part of the
// data is left in the snapshot's unmerged changes.
func randomRelations(random *rand.Rand) (relations, *graph.Snapshot) {
	nodes := 300 + random.IntN(2000)
	node := func() rdf.Term { return iri("n" + strconv.Itoa(random.IntN(nodes))) }
	objects := []struct {
		predicate string
		draw      func() rdf.Term
	}{
		{"p", node}, {"q", node},
		{"kind", func() rdf.Term { return iri("k" + strconv.Itoa(random.IntN(3))) }},
		{"far", func() rdf.Term { return rdf.Typed(strconv.Itoa(random.IntN(nodes)*1e6), vocab.XSDInteger) }},
	}
	model, quads := relations{}, []rdf.Quad{}
	for _, o := range objects {
		model[o.predicate] = map[string][]string{}
		for range nodes/2 + random.IntN(2*nodes) {
			quad := rdf.Quad{S: node(), P: iri(o.predicate), O: o.draw()}
			if s, object := brief(quad.S), brief(quad.O); !slices.Contains(model[o.predicate][s], object) {
				model[o.predicate][s], quads = append(model[o.predicate][s], object), append(quads, quad)
			}
		}
	}
	random.Shuffle(len(quads), func(i, j int) { quads[i], quads[j] = quads[j], quads[i] })
	merged := len(quads) - random.IntN(2)*100
	txn := graph.FromQuads(quads[:merged]).Begin()
	for _, quad := range quads[merged:] {
		txn.InsertTerms(quad)
	}
	return model, txn.Snapshot()
}

// rows calls give for each pair of a predicate, and collects what that adds.
func (r relations) rows(predicate string, give func(s, o string, add func(...string))) (rows []string) {
	for s, objects := range r[predicate] {
		for _, o := range objects {
			give(s, o, func(values ...string) { rows = append(rows, strings.Join(values, " ")) })
		}
	}
	return rows
}

func (r relations) has(s, predicate, o string) bool { return slices.Contains(r[predicate][s], o) }

func (r relations) inverse(predicate string) map[string][]string {
	subjects := map[string][]string{}
	r.rows(predicate, func(s, o string, _ func(...string)) { subjects[o] = append(subjects[o], s) })
	return subjects
}

func orUnbound(values []string) []string {
	if len(values) == 0 {
		return []string{"-"}
	}
	return values
}

// joinCases maps queries over the pairs of :p to what each pair gives.
func (r relations) joinCases() map[string]func(a, b string, add func(...string)) {
	qSubjects, farSubjects := r.inverse("q"), r.inverse("far")
	each := func(values func(a, b string) []string) func(a, b string, add func(...string)) {
		return func(a, b string, add func(...string)) {
			for _, c := range values(a, b) {
				add(a, b, c)
			}
		}
	}
	where := func(test func(a, b string) bool) func(a, b string, add func(...string)) {
		return func(a, b string, add func(...string)) {
			if test(a, b) {
				add(a, b, "-")
			}
		}
	}
	return map[string]func(a, b string, add func(...string)){
		`?a :q ?c`:                        each(func(a, _ string) []string { return r["q"][a] }),
		`?b :q ?c`:                        each(func(_, b string) []string { return r["q"][b] }),
		`?c :q ?b`:                        each(func(_, b string) []string { return qSubjects[b] }),
		`?c :q ?a`:                        each(func(a, _ string) []string { return qSubjects[a] }),
		`OPTIONAL { ?a :q ?c }`:           each(func(a, _ string) []string { return orUnbound(r["q"][a]) }),
		`OPTIONAL { ?b :q ?c }`:           each(func(_, b string) []string { return orUnbound(r["q"][b]) }),
		`{ ?b :q ?c } UNION { ?c :q ?b }`: each(func(_, b string) []string { return slices.Concat(r["q"][b], qSubjects[b]) }),
		`?b :kind :k1`:                    where(func(_, b string) bool { return r.has(b, "kind", "k1") }),
		`?a :kind ?k . ?b :kind ?k`: each(func(a, b string) (shared []string) {
			for _, k := range r["kind"][a] {
				if r.has(b, "kind", k) {
					shared = append(shared, "-")
				}
			}
			return shared
		}),
		`OPTIONAL { ?b :far ?n . ?c :far ?n }`: each(func(_, b string) (all []string) {
			for _, n := range r["far"][b] {
				all = append(all, farSubjects[n]...)
			}
			return orUnbound(all)
		}),
		`FILTER EXISTS { ?a :q ?x }`:     where(func(a, _ string) bool { return len(r["q"][a]) > 0 }),
		`FILTER NOT EXISTS { ?b :p ?a }`: where(func(a, b string) bool { return !r.has(b, "p", a) }),
		`MINUS { ?b :q ?x . ?x :kind :k0 }`: where(func(_, b string) bool {
			return !slices.ContainsFunc(r["q"][b], func(x string) bool { return r.has(x, "kind", "k0") })
		}),
		`{ SELECT ?b (COUNT(*) AS ?c) { ?b :q ?x } GROUP BY ?b }`: each(func(_, b string) []string {
			return []string{strconv.Itoa(len(r["q"][b]))}[:min(1, len(r["q"][b]))]
		}),
	}
}

func TestJoinsAgainstMaps(t *testing.T) {
	for seed := range uint64(8) {
		model, data := randomRelations(rand.New(rand.NewPCG(seed, 1)))
		few := slices.Sorted(maps.Keys(model["p"]))[:3]
		for pattern, give := range model.joinCases() {
			all := model.rows("p", give)
			some := slices.DeleteFunc(slices.Clone(all), func(row string) bool { return !slices.Contains(few, strings.Fields(row)[0]) })
			checkRows(t, data, sparql.Options{UnionDefaultGraph: seed%4 == 3}, []rowsCase{
				{fmt.Sprint(seed), `SELECT ?a ?b ?c { ?a :p ?b . ` + pattern + ` }`, sorted(all)},
				{fmt.Sprint(seed), `SELECT ?a ?b ?c { VALUES ?a { :` + strings.Join(few, " :") + ` } ?a :p ?b . ` + pattern + ` }`, sorted(some)},
			})
		}
	}
}

func TestGroupsAgainstMaps(t *testing.T) {
	for seed := range uint64(4) {
		model, data := randomRelations(rand.New(rand.NewPCG(seed, 2)))
		for _, predicate := range []string{"kind", "far"} {
			var counts, values []string
			for o, subjects := range model.inverse(predicate) {
				counts, values = append(counts, fmt.Sprint(o, " ", len(subjects))), append(values, o)
			}
			checkRows(t, data, sparql.Options{}, []rowsCase{
				{predicate, `SELECT ?o (COUNT(?s) AS ?n) { ?s :` + predicate + ` ?o } GROUP BY ?o`, sorted(counts)},
				{predicate, `SELECT DISTINCT ?o { ?s :` + predicate + ` ?o }`, sorted(values)},
			})
		}
	}
}

func TestSortAgainstSlices(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 3))
	model, data := randomRelations(random)
	want := model.rows("kind", func(s, o string, add func(...string)) { add(o, s) })
	slices.SortFunc(want, func(a, b string) int { return cmp.Or(cmp.Compare(b[:2], a[:2]), cmp.Compare(a, b)) })
	for range 30 {
		offset, limit := random.IntN(40), 1+random.IntN(1<<random.IntN(12))
		query := fmt.Sprintf(`SELECT ?o ?s { ?s :kind ?o } ORDER BY DESC(?o) ?s OFFSET %d LIMIT %d`, offset, limit)
		if got := rowsOf(t, answer(t, data, query, sparql.Options{})); !slices.Equal(got, want[offset:min(offset+limit, len(want))]) {
			t.Errorf("%s gave %v", query, got)
		}
	}
}
