package xsd

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestATableMatchesAsTheEngineDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	draw := func(most int, parts ...string) string {
		var text strings.Builder
		for range random.IntN(most + 1) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		return text.String()
	}
	tables, matches := 0, 0
	for range 3000 {
		pattern := draw(6, "a", "b", "k", "é", "ab", ".", "^", "$", "*", "+", "?", "|", "(", ")", "(a|bé)", "[a-c]", "[^a]", `\d`, `\s`, "{2}", "{1,3}")
		r, err := CompileRegexp(pattern, draw(1, "i", "s", "m"))
		if err != nil || r.linear == nil {
			continue
		}
		table := newDFA(r.linear.String())
		if table == nil {
			continue
		}
		tables++
		for range 40 {
			text := draw(6, "a", "a", "b", "B", "é", "É", "K", "\u212a", "1", "٣", " ", "\n", "\r", "😀")
			want := r.linear.MatchString(text)
			if table.matches(text) != want {
				t.Fatalf("%s on %q: want %v", r.linear, text, want)
			} else if want {
				matches++
			}
		}
	}
	if tables < 500 || matches < 2000 {
		t.Errorf("only %d tables and %d matches were compared", tables, matches)
	}
}
