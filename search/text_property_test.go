package search

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/cespare/xxhash/v2"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
)

// editDistance counts a swap of neighbours as one edit.
func editDistance(a, b []rune) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			if d[i][j] = i + j; i == 0 || j == 0 {
				continue
			}
			if d[i][j] = min(d[i-1][j], d[i][j-1], d[i-1][j-1]) + 1; a[i-1] == b[j-1] {
				d[i][j] = min(d[i][j], d[i-1][j-1])
			}
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				d[i][j] = min(d[i][j], d[i-2][j-2]+1)
			}
		}
	}
	return d[len(a)][len(b)]
}

func TestTyposEqualTheEditDistance(t *testing.T) {
	r, alphabet, near := rand.New(rand.NewPCG(6, 6)), []rune("abж𐐨"), 0
	for range effort(10_000) {
		word := make([]rune, oneTypoFrom+r.IntN(1+r.IntN(maxTypoLetters-oneTypoFrom+1)))
		for i := range word {
			word[i] = alphabet[r.IntN(len(alphabet))]
		}
		typed := slices.Clone(word)
		for range r.IntN(4) {
			if at := r.IntN(len(typed)); r.IntN(3) == 0 && at > 0 {
				typed[at-1], typed[at] = typed[at], typed[at-1]
			} else {
				typed = slices.Replace(typed, at, at+r.IntN(2), alphabet[r.IntN(len(alphabet)):][:r.IntN(2)]...)
			}
		}
		m, want := &typoMatcher{word, 1 + r.IntN(maxEdits)}, editDistance(word, typed)
		if want > m.edits {
			want = -1
		}
		near += max(0, min(want, 1))
		walk := m.newAutomaton()
		state := walk.Start()
		for _, b := range []byte(string(typed)) {
			state = walk.Accept(state, b)
		}
		if got, walked := m.distance(string(typed)), walk.IsMatch(state); got != want || walked != (want >= 0) {
			t.Fatalf("%s to %s within %d: got %d and %v, want %d", string(word), string(typed), m.edits, got, walked, want)
		}
	}
	if near < effort(2500) {
		t.Errorf("only %d words had a typo", near)
	}
}

func hasDigit(word string) bool { return strings.ContainsFunc(word, unicode.IsNumber) }

func naiveQuality(asked, word string) float64 {
	letters := len([]rune(asked))
	switch {
	case asked == word:
		return 1
	case hasDigit(asked) || letters < 3:
		return 0
	}
	switch edits := editDistance([]rune(asked), []rune(word)); {
	case edits == 1 && letters >= 4:
		return 0.7
	case strings.HasPrefix(word, asked):
		return 0.6
	case edits == 2 && letters >= 8:
		return 0.5
	default:
		return 0
	}
}

// naiveMatches returns each node's best match for a word of a query of some length.
func naiveMatches(quads []rdf.Quad, predicates []rdf.Term, query TextQuery, asked string, length int) map[rdf.Term]float64 {
	matches, qualities := map[rdf.Term]float64{}, map[string]float64{}
	read := func(node, value rdf.Term) {
		repeats := map[string]int{}
		words := eachWord(textOf(value), func(word string, _ bool) { repeats[word]++ })
		for word, n := range repeats {
			quality, known := qualities[word]
			if !known {
				quality = naiveQuality(asked, word)
				qualities[word] = quality
			}
			if quality > 0 {
				matches[node] = max(matches[node], quality*(minFit+(1-minFit)*min(1, float64(n*length)/float64(words))))
			}
		}
	}
	for _, q := range quads {
		if query.Graph == graph.DefaultGraph && !q.G.IsZero() {
			continue
		}
		if query.Names {
			read(q.S, q.S)
		}
		if q.O.IsLiteral() && (predicates == nil || slices.Contains(predicates, q.P)) {
			read(q.S, q.O)
		}
	}
	return matches
}

// naiveText scores every node by reading every quad. It also reports whether a word was common.
func naiveText(quads []rdf.Quad, scope Scope, admits func(rdf.Term) bool, query TextQuery) (hits []Hit, common bool) {
	var asked []string
	length := eachWord(query.Text, func(word string, fragment bool) {
		if !fragment && !slices.Contains(asked, word) {
			asked = append(asked, word)
		}
	})
	points, total := map[rdf.Term]float64{}, 0.0
	var needed []map[rdf.Term]float64
	for _, word := range asked {
		matches := naiveMatches(quads, scope.Predicates, query, word, length)
		weight := math.Round(pointsPerWeight * (1 + math.Log(commonFrom/float64(min(commonFrom, max(1, len(matches)))))))
		for node, match := range matches {
			points[node] += math.Floor(weight * match)
		}
		if query.NeedsCodes && hasDigit(word) {
			needed = append(needed, matches)
		}
		total, common = total+weight, common || len(matches) >= commonFrom
	}
	for node, sum := range points {
		if admits(node) && !slices.ContainsFunc(needed, func(matches map[rdf.Term]float64) bool { return matches[node] == 0 }) {
			hits = append(hits, Hit{Term: node, Score: sum / total})
		}
	}
	slices.SortFunc(hits, compareHits)
	for i, hit := range hits {
		if i == scope.Limit || points[hit.Term] < points[hits[0].Term]/4 {
			return hits[:i], common
		}
	}
	return hits, common
}

type textWorld struct {
	*rand.Rand
	store *graph.Store
}

func (w textWorld) text(most int) string {
	var words []string
	for range 1 + w.IntN(most) {
		switch kind := w.IntN(10); {
		case kind < 5:
			words = append(words, []string{"order", "Orders", "n", "border", "7"}[w.IntN(5)])
		case kind < 6:
			words = append(words, fmt.Sprint(w.IntN(300)))
		default:
			alphabet, word := []rune([]string{"abÉ", "жук", "東京都"}[w.IntN(3)]), ""
			for range 1 + w.IntN(9) {
				word += string(alphabet[w.IntN(len(alphabet))])
			}
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}

func (w textWorld) quad() rdf.Quad {
	q := rdf.Quad{S: node(w.IntN(3000)), P: []rdf.Term{name, note, secret}[w.IntN(3)], O: rdf.String(w.text(4))}
	switch w.IntN(12) {
	case 0:
		q.G = node(0)
	case 1:
		q.O = node(w.IntN(4000))
	case 2:
		q.O = rdf.LangString(q.O.Value(), "en", rdf.NoDirection)
	}
	return q
}

func (w textWorld) load(t *testing.T, size int) {
	load := graph.NewLoad(nil)
	for range size {
		check(t, load.Add(w.quad()))
	}
	check(t, load.Close())
	prepared, err := w.store.Prepare(t.Context(), load)
	check(t, err)
	defer prepared.Close()
	w.store.Forget(prepared.Commit())
}

// change returns a transaction on the store's state.
func (w textWorld) change(t *testing.T) *graph.Txn {
	data := w.store.Snapshot()
	t.Cleanup(data.Release)
	txn := data.Begin()
	for q := range data.All() {
		if w.IntN(60) == 0 {
			txn.Delete(q)
		}
	}
	for range w.IntN(1 << w.IntN(8)) {
		txn.InsertTerms(w.quad())
	}
	return txn
}

// step returns a new snapshot, which may be that of a transaction that never commits.
func (w textWorld) step(t *testing.T) *graph.Snapshot {
	switch w.IntN(10) {
	case 0:
		w.load(t, 200)
	case 1:
		checkpoint := w.store.Checkpoint()
		_, err := checkpoint.Write()
		check(t, err)
		checkpoint.Done()
		_, err = w.store.Compact(t.Context())
		check(t, err)
	case 2, 3, 4:
		return w.change(t).Snapshot()
	default:
		w.store.Commit(w.change(t))
	}
	data := w.store.Snapshot()
	t.Cleanup(data.Release)
	return data
}

// TestTextEqualsANaiveSearch compares hits and scores on old, new and abandoned snapshots of a store.
// The naive search reads only the quads that a view shows, as it would a filtered copy.
func TestTextEqualsANaiveSearch(t *testing.T) {
	steps := effort(60)
	store, err := graph.Open(t.TempDir(), nil)
	check(t, err)
	t.Cleanup(store.Close)
	w := textWorld{rand.New(rand.NewPCG(1, 9)), store}
	w.load(t, 5000)
	var snapshots []*graph.Snapshot
	withHits, withCommon := 0, 0
	for range steps {
		snapshots = append(snapshots, w.step(t))
		for _, data := range []*graph.Snapshot{snapshots[len(snapshots)-1], snapshots[max(0, len(snapshots)-1-w.IntN(5))]} {
			if hidden, _ := data.Lookup(secret); w.IntN(3) == 0 {
				data = data.Filtered(graph.FilterFunc(func(q graph.Quad) bool { return q.P != hidden && q.S%5 != 0 }))
			}
			oneIn := []uint64{1, 1, 2, 300}[w.IntN(4)]
			admits := func(node rdf.Term) bool { return xxhash.Sum64String(node.Key())%oneIn == 0 }
			scope := Scope{
				Data: data, Filter: &termFilter{data: data, admits: admits}, Limit: []int{1, 5, 50, math.MaxInt}[w.IntN(4)],
				Predicates: [][]rdf.Term{nil, nil, {name, secret}, {rdf.IRI("urn:x:absent")}}[w.IntN(4)],
			}
			query := TextQuery{Text: w.text(3), Graph: []graph.ID{graph.UnionGraph, graph.DefaultGraph}[w.IntN(2)], Names: w.IntN(2) == 0, NeedsCodes: w.IntN(3) == 0}
			got, err := Text(t.Context(), scope, query)
			check(t, err)
			want, common := naiveText(quadsOf(data), scope, admits, query)
			wantSameHits(t, fmt.Sprintf("%+v", query), got, want)
			if withHits += min(len(want), 1); common {
				withCommon++
			}
		}
	}
	if withHits < steps || withCommon < steps/4 {
		t.Errorf("only %d searches had hits, and %d a common word", withHits, withCommon)
	}
}

// TestAbandonedTermsAreNotFound gives one serial number to two texts, in two transactions.
func TestAbandonedTermsAreNotFound(t *testing.T) {
	txn := graph.Empty().Begin()
	txn.InsertTerms(rdf.Quad{S: node(0), P: name, O: rdf.String("base")})
	base, texts := txn.Snapshot(), []string{"abandoned", "committed"}
	for _, text := range texts {
		txn := base.Begin()
		txn.InsertTerms(rdf.Quad{S: node(0), P: name, O: rdf.String(text)})
		for _, asked := range texts {
			hits, err := Text(t.Context(), Scope{Data: txn.Snapshot(), Limit: 1}, TextQuery{Text: asked})
			if err != nil || (len(hits) == 1) != (asked == text) {
				t.Errorf("with %q inserted, %q finds %v, %v", text, asked, hits, err)
			}
		}
	}
}
