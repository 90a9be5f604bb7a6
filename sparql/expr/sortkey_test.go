package expr

import (
	"cmp"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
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
