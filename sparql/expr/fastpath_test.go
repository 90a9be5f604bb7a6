package expr

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
)

// general evaluates with no IDs, folding, memo or reused state: each call gets new nodes, and its
// arguments as bare terms.
func general(t *testing.T, env *Env, x algebra.Expr, solution [2]rdf.Term) rdf.Term {
	switch x := x.(type) {
	case algebra.Var:
		return solution[x]
	case *algebra.Constant:
		return x.Term
	}
	application := x.(*algebra.Call)
	var args []node
	for _, argument := range application.Args {
		args = append(args, bareTerm{env, general(t, env, argument, solution)})
	}
	applied, _, err := env.apply(application, args)
	if err != nil {
		t.Fatal(err)
	}
	if v := applied.eval(&row{}); v != nil {
		return v.asTerm().Clone()
	}
	return rdf.Term{}
}

type bareTerm struct {
	env  *Env
	term rdf.Term
}

func (b bareTerm) eval(*row) *value {
	if b.term.IsZero() {
		return nil
	}
	return &value{env: b.env, term: b.term}
}

func randomExpression(r *rand.Rand, constants []string, depth int) string {
	if depth == 0 || r.IntN(5) == 0 {
		return []string{"?a", "?a", "?b", constants[r.IntN(len(constants))]}[r.IntN(4)]
	}
	forms := []string{
		"(_ = _)", "(_ != _)", "(_ < _)", "(_ <= _)", "(_ > _)", "(_ >= _)", "(_ && _)", "(_ || _)", "(!(_))", "(_ + _)", "(_ - _)",
		"(_ * _)", "(_ / _)", "(?a + _ < ?b)", "(_ IN (_, _))", `(_ NOT IN (:x, "a"))`, "IF(_, _, _)", "COALESCE(_, _)", "sameTerm(_, _)",
		"STR(_)", "DATATYPE(_)", "LANG(_)", "STRLEN(STR(_))", "CONCAT(STR(_), _)", "REGEX(STR(_), STR(_))", "ROUND(_)", "ABS(_)",
		"xsd:float(STR(_))", "xsd:decimal(_)", "xsd:double(_)", "isNumeric(_)", "TZ(_)", "OBJECT(TRIPLE(:x, :y, _))",
		"STRLEN(_)", `STRSTARTS(_, "a")`, `STRENDS(_, "h")`, `CONTAINS(_, "")`, `REGEX(_, "^[a7]")`, `REGEX(_, "c.e", "i")`, "UCASE(_)", "LCASE(_)",
		`STRBEFORE(_, "d")`, `STRAFTER(_, "a")`, "SUBSTR(_, 2)", "SUBSTR(_, 0, 3)", `(_ < "abcdefghi")`, `(_ >= "a")`, `LANGMATCHES(LANG(_), "en")`,
		`STRSTARTS(_, "ab")`, `STRSTARTS(_, "abd")`, `STRSTARTS(_, "a\u0000")`, `STRSTARTS(_, "")`, `STRENDS(_, "fh")`, `STRENDS(_, "\u0000")`, `STRENDS(_, "")`,
		`REGEX(_, "^ab")`, `REGEX(_, "^a$")`, `REGEX(_, "^.a")`, `(_ <= "ab")`, `(_ > "")`, "CONCAT(_, _)", `CONCAT(_, "-", _)`,
		`STRSTARTS(STR(_), "abcd")`, `STRSTARTS(_, "abcdx")`, `(STR(_) > "abcde")`, "FLOOR(_)", "MONTH(_)", "DAY(_)", "CEIL(_)", "(-(_))", "YEAR(_)", "xsd:integer(_)", "isIRI(_)", "isLITERAL(_)",
	}
	parts := strings.Split(forms[r.IntN(len(forms))], "_")
	text := parts[0]
	for _, part := range parts[1:] {
		text += randomExpression(r, constants, depth-1) + part
	}
	return text
}

func TestFastPathsAgreeWithTheGeneralOne(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	all := terms(t, variedTerms)
	constants := slices.DeleteFunc(strings.Split(variedTerms, " , "), func(s string) bool { return s == "ERROR" || s == "_:n" })
	env, ids := storing(all, Options{})
	const rows = 300
	selected := 0
	for range 2500 {
		text := randomExpression(r, constants, 1+r.IntN(3))
		columns := [][]graph.ID{make([]graph.ID, rows), make([]graph.ID, rows)}
		// Neighbours in the list are alike, as the values of a real column are.
		some := ids[r.IntN(len(ids)-3):][:3]
		if r.IntN(2) == 0 {
			some = ids
		}
		for i := range rows {
			columns[0][i], columns[1][i] = some[r.IntN(len(some))], some[r.IntN(len(some))]
		}
		got := evaluate(t, compile(t, env, text), columns, rows)
		kept, err := compile(t, env, text).Filter(columns, rows, nil)
		if err != nil {
			t.Fatal(err)
		}
		selected += len(kept)
		x := compile(t, env, text)
		ranks := x.ranks(x.row.numbers(x.root, x.begin(columns, rows)))
		tree := parse(t, text)
		for i := range rows {
			solution := [2]rdf.Term{env.Term(columns[0][i]), env.Term(columns[1][i])}
			want := general(t, env, tree, solution)
			if key := SortKeyOf(want); ranks != nil && ranks[i] != 0 && ranks[i] != key.rank() {
				t.Fatalf("%s on %q: the rank is %x, and that of %q is %x", text, solution, ranks[i], want, key.rank())
			}
			truth, _ := bareTerm{env, want}.eval(nil).truth()
			if got[i] != env.ID(want) || slices.Contains(kept, int32(i)) != truth {
				t.Fatalf("%s on %q: got %q, want %q; kept %v", text, solution, env.Term(got[i]), want, slices.Contains(kept, int32(i)))
			}
		}
	}
	if selected < 10*rows {
		t.Errorf("the filters kept only %d rows", selected)
	}
}

// numbered returns two columns of distinct terms: integers, and prices of a custom datatype.
func numbered(rows int, options Options) (*Env, [][]graph.ID) {
	var all []rdf.Term
	for i := range rows {
		all = append(all, rdf.Typed(fmt.Sprint(i, ".25"), rdf.IRI("http://e/usd")))
	}
	env, prices := storing(all, options)
	integers := make([]graph.ID, rows)
	for i := range integers {
		integers[i], _ = graph.IntegerID(int64(i))
	}
	return env, [][]graph.ID{integers, prices}
}

func TestMemoIsRightWhenItOverflows(t *testing.T) {
	const rows = 5000
	env, columns := numbered(rows, Options{Memory: memory.Budget{Limit: 200 << 10}})
	x := compile(t, env, "xsd:double(STR(?b)) = ?a + 0.25")
	for range 2 {
		if kept, err := x.Filter(columns, rows, nil); len(kept) != rows || err != nil || env.spared.Load() == 0 {
			t.Fatalf("kept %d rows with %d bytes of memo: %v", len(kept), env.spared.Load(), err)
		}
	}
}

var typicalFilters = []string{
	"?a > 100 && ?a < ?a * 2 - 120", "?b != :x", "xsd:float(STR(?b)) < ?a", `REGEX(STR(?b), "99")`,
	`CONTAINS(LCASE(STR(?b)), STR(?a))`, "?a / 4 > 1.5",
}

func TestFiltersDoNotAllocate(t *testing.T) {
	const rows = 1000
	env, columns := numbered(rows, Options{})
	selection := make([]int32, rows)
	for _, text := range typicalFilters {
		x := compile(t, env, text)
		if allocations := testing.AllocsPerRun(5, func() { selection, _ = x.Filter(columns, rows, selection) }); allocations > 0 {
			t.Errorf("%s: %v allocations for a batch", text, allocations)
		}
	}
}

func BenchmarkFilter(b *testing.B) {
	const rows = 1024
	env, columns := numbered(rows, Options{})
	var selection []int32
	for _, text := range typicalFilters {
		x := compile(b, env, text)
		b.Run(text, func(b *testing.B) {
			for b.Loop() {
				selection, _ = x.Filter(columns, rows, selection)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}

func TestALongListIsSearchedAsItWouldBeRead(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	env, ids := storing(terms(t, variedTerms), Options{})
	constants := slices.DeleteFunc(strings.Split(variedTerms, " , "), func(s string) bool { return s == "ERROR" || s == "_:n" })
	for range 300 {
		first := r.IntN(len(constants))
		var list, tests []string
		for range minIndexedMembers {
			member := constants[(first+r.IntN(1+first))%len(constants)]
			list, tests = append(list, member), append(tests, "?a = "+member)
		}
		got := evaluate(t, compile(t, env, "?a IN ("+strings.Join(list, ", ")+")"), [][]graph.ID{ids}, len(ids))
		if want := evaluate(t, compile(t, env, strings.Join(tests, " || ")), [][]graph.ID{ids}, len(ids)); !slices.Equal(got, want) {
			t.Fatalf("IN %v: got %x, want %x", list, got, want)
		}
	}
}

func TestAValueIndexMissesNoRow(t *testing.T) {
	env, ids := storing(terms(t, variedTerms), Options{})
	a, b := compile(t, env, "?a"), compile(t, env, "?b")
	for operator, bounds := range map[string][2]*Expr{"=": {b, b}, ">=": {b, nil}, "<=": {nil, b}} {
		index := NewValueIndex(operator == "=")
		if err := index.Add(a, [][]graph.ID{ids}, len(ids), 0); err != nil {
			t.Fatal(err)
		}
		index.Sort(env)
		for _, id := range ids {
			columns := [][]graph.ID{ids, slices.Repeat([]graph.ID{id}, len(ids))}
			found := index.Between(index.Bounds(bounds[0], bounds[1], columns, 0))
			want, _ := compile(t, env, "?a "+operator+" ?b").Filter(columns, len(ids), nil)
			for _, row := range want {
				if !slices.ContainsFunc(found, func(e IndexEntry) bool { return e.Row == row }) {
					t.Errorf("%q %s %q is missed", env.Term(ids[row]), operator, env.Term(id))
				}
			}
		}
	}
}

func TestEachCharacterChangesCaseAsInUnicode(t *testing.T) {
	upper, lower := cases.Upper(language.Und), cases.Lower(language.Und, cases.HandleFinalSigma(false))
	for c := range rune(0x20000) {
		text := "Some " + string(c) + " more"
		if string(appendInCase(nil, text, true)) != upper.String(text) || string(appendInCase(nil, text, false)) != lower.String(text) {
			t.Errorf("U+%04X", c)
		}
	}
}
