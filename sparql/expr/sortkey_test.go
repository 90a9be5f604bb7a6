package expr

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
)

func keysOf(t *testing.T, env *Env, ids []graph.ID) []SortKey {
	t.Helper()
	keys := make([]SortKey, len(ids))
	if err := compile(t, env, "?a").SortKeys([][]graph.ID{ids}, len(ids), keys); err != nil {
		t.Fatal(err)
	}
	return keys
}

func TestSortOrder(t *testing.T) {
	huge := "1" + strings.Repeat("0", 400)
	ascending := terms(t, `ERROR , _:b , :a , :b , "NaN"^^xsd:float , "-INF"^^xsd:double , -`+huge+` , -1 , 0 , 0.1 , 0.10000000000000000001 , `+
		`9 , 1e1 , 9007199254740992e0 , 9007199254740993 , `+huge+` , "INF"^^xsd:double , false , true , "1969-01-01"^^xsd:date , `+
		`"2020-01-01T05:00:00+06:00"^^xsd:dateTime , "2020-01-01"^^xsd:date , "" , "B" , "a" , "a"@en , "abcdefgh1"@fr , "abcdefgh2" , "é" , `+
		`"z"^^:t , "a"^^:u , <<( :a :p 9 )>> , <<( :a :p 10 )>> , <<( :b :a 1 )>>`)
	env, ids := storing(ascending, Options{})
	keys := keysOf(t, env, ids)
	for i := range keys {
		for j := range keys {
			if got := keys[i].Compare(&keys[j]); got != cmp.Compare(i, j) {
				t.Errorf("%.60q against %.60q: got %d", ascending[i], ascending[j], got)
			}
		}
	}
}

func TestSortOrderIsTotalAndExtendsLessThan(t *testing.T) {
	all := terms(t, variedTerms)
	env, ids := storing(all, Options{})
	keys, less := keysOf(t, env, ids), compile(t, env, "?a < ?b")
	for i := range keys {
		for j := range keys {
			order := keys[i].Compare(&keys[j])
			isLess := evaluate(t, less, [][]graph.ID{ids[i:], ids[j:]}, 1)[0] == graph.BooleanID(true)
			if order != -keys[j].Compare(&keys[i]) || isLess && order >= 0 {
				t.Fatalf("%q against %q: got %d", all[i], all[j], order)
			}
			for k := range keys {
				if order <= 0 && keys[j].Compare(&keys[k]) <= 0 && keys[i].Compare(&keys[k]) > 0 {
					t.Fatalf("not transitive: %q, %q, %q", all[i], all[j], all[k])
				}
			}
		}
	}
}

func TestSortBytesCompareAsTheKeysDo(t *testing.T) {
	const xsd = "http://www.w3.org/2001/XMLSchema#"
	huge, tiny := "1"+strings.Repeat("0", 400), "0."+strings.Repeat("0", 400)
	all := terms(t, variedTerms+` , _:b , <<( :a :p 9 )>> , <<( :a :p 9.0 )>> , <<( :a :p "9" )>> , "a"@en--ltr , "a"@en--rtl , "a"@en-gb , "a"@en`)
	for _, sign := range []string{"", "-", "+"} {
		for _, digits := range []string{
			huge, huge + ".5", huge + "0", "0" + huge, tiny, tiny + "1", tiny + "10", tiny + "02", "0.1", "0.10000000000000000001", "0.100000000000000000000",
			"0.09999999999999999999", "9007199254740992", "9007199254740993", "9007199254740992.5", "09007199254740992.50", "9007199254740991.9",
			"9999999999999999.5", "10000000000000000", "10000000000000000.5", "9999999999999999.25", ".10000000000000000002",
		} {
			all = append(all, rdf.Typed(sign+digits, rdf.IRI(xsd+"decimal")), rdf.Typed(sign+digits, rdf.IRI(xsd+"double")))
		}
	}
	for _, text := range []string{"\x00", "a\x00", "a\x00\x00", "a\x01", "abcdefg\x00", "abcdefg"} {
		all = append(all, rdf.String(text), rdf.LangString(text, "en", rdf.NoDirection), rdf.Typed(text, rdf.IRI("urn:t")))
	}
	for _, moment := range []string{"00", "00.000000001", "00.0000000001", "00.00000000011", "00.0000000002"} {
		all = append(all, rdf.Typed("1960-01-01T00:00:"+moment, rdf.IRI(xsd+"dateTime")), rdf.Typed("-PT"+moment+"S", rdf.IRI(xsd+"duration")))
	}
	all = append(all, rdf.Term{})
	for _, a := range all {
		for _, b := range all {
			x, y := SortKeyOf(a), SortKeyOf(b)
			// What follows a key must matter only if the keys tie.
			up := bytes.Compare(append(x.AppendBytes(nil, false), 0xff), append(y.AppendBytes(nil, false), 0))
			down := bytes.Compare(append(x.AppendBytes(nil, true), 0xff), append(y.AppendBytes(nil, true), 0))
			if want := x.Compare(&y); up != cmp.Or(want, 1) || down != cmp.Or(-want, 1) {
				t.Errorf("%.60q against %.60q: the bytes give %d and %d, and the keys %d", a, b, up, down, want)
			}
		}
	}
}

func TestNoRowThatMaySortPastAKeyIsRuledOut(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	env, ids := storing(terms(t, variedTerms), Options{})
	x, ruledOut := compile(t, env, "?a"), 0
	for range 5000 {
		some := ids[r.IntN(len(ids)-3):][:1+r.IntN(3)]
		column := make([]graph.ID, 20)
		for i := range column {
			column[i] = some[r.IntN(len(some))]
		}
		bound, greatest := SortKeyOf(env.Term(some[r.IntN(len(some))])), r.IntN(2) == 0
		if r.IntN(2) == 0 {
			bound = SortKeyOf(env.Term(ids[r.IntN(len(ids))]))
		}
		contenders := x.Contenders([][]graph.ID{column}, len(column), &bound, greatest)
		for i, id := range column {
			if slices.Contains(contenders, int32(i)) {
				continue
			}
			ruledOut++
			if key := SortKeyOf(env.Term(id)); key.Compare(&bound) == 0 || key.Compare(&bound) > 0 == greatest {
				t.Fatalf("%q is ruled out by %+v; greatest is %v", env.Term(id), bound, greatest)
			}
		}
	}
	if ruledOut < 10_000 {
		t.Errorf("only %d rows were ruled out", ruledOut)
	}
}
