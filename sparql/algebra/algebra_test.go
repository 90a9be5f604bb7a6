package algebra_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/syntax"
)

func TestVariableSetsOfPatterns(t *testing.T) {
	for _, c := range []struct{ where, certain, inScope, mentioned string }{
		{`?a ?b <<( ?c a 1 )>>`, "a b c", "a b c", "a b c"},
		{`?a a+ ?b OPTIONAL { ?a a ?c FILTER(?d) }`, "a b", "a b c", "a b c d"},
		{`{ ?a a ?b } UNION { ?a a ?c }`, "a", "a b c", "a b c"},
		{`?a a 1 MINUS { ?a a ?b } FILTER EXISTS { ?c a 1 }`, "a", "a", "a b c"},
		{`?a a 1 BIND(?a AS ?b) BIND(?a + 1 AS ?c) BIND(?c AS ?d)`, "a b", "a b c d", "a b c d"},
		{`VALUES (?a ?b) { (1 UNDEF) (2 3) }`, "a", "a b", "a b"},
		{`GRAPH ?a {} SERVICE SILENT ?c { ?b a 1 }`, "a", "a b", "a c b"},
		{`SELECT ?a ?b { ?a a ?c } ORDER BY ?d`, "a", "a b", "a b c d"},
		{`SELECT ?a (COUNT(*) AS ?b) (SUM(?d) AS ?c) { ?a a ?d } GROUP BY ?a`, "a b", "a b c", "a b c d"},
	} {
		q, err := syntax.ParseQuery("ASK { "+c.where+" }", syntax.Options{})
		if err != nil {
			t.Fatal(err)
		}
		check := func(name string, set algebra.VarSet, want string) {
			if got := strings.Fields(strings.Join(q.Vars.Names(set.Slice()), " ")); !slices.Equal(got, strings.Fields(want)) {
				t.Errorf("%s of %s: got %v, want %s", name, c.where, got, want)
			}
		}
		check("Certain", algebra.Certain(q.Pattern), c.certain)
		check("InScope", algebra.InScope(q.Pattern), c.inScope)
		check("Mentioned", algebra.Mentioned(q.Pattern), c.mentioned)
	}
}

func TestVarSetAgreesWithLists(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	draw := func() (vars []algebra.Var) {
		for range random.IntN(6) {
			vars = append(vars, algebra.Var(random.IntN(8)*31))
		}
		return vars
	}
	for range 2000 {
		a, b := draw(), draw()
		s, u := algebra.SetOf(a...), algebra.SetOf(b...)
		check := func(name string, got algebra.VarSet, member func(inA, inB bool) bool) (size int) {
			var want []algebra.Var
			for v := range algebra.Var(256) {
				if member(slices.Contains(a, v), slices.Contains(b, v)) {
					want = append(want, v)
				}
				if got.Has(v) != slices.Contains(want, v) {
					t.Fatalf("%s of %v and %v is wrong about %d", name, a, b, v)
				}
			}
			if !slices.Equal(got.Slice(), want) || got.Len() != len(want) || got.IsEmpty() != (want == nil) {
				t.Fatalf("%s of %v and %v: got %v, want %v", name, a, b, got.Slice(), want)
			}
			return len(want)
		}
		check("Union", s.Union(u), func(inA, inB bool) bool { return inA || inB })
		shared := check("Intersect", s.Intersect(u), func(inA, inB bool) bool { return inA && inB })
		own := check("Without", s.Without(u), func(inA, inB bool) bool { return inA && !inB })
		check("the operand", s, func(inA, _ bool) bool { return inA })
		if s.Intersects(u) != (shared > 0) || s.SubsetOf(u) != (own == 0) {
			t.Fatalf("Intersects or SubsetOf is wrong for %v and %v", a, b)
		}
	}
}
