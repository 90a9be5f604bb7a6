package xsd

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestRequiredLiteralsRuleOutOnlyWhatCannotMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	join := func(most int, parts ...string) string {
		var text strings.Builder
		for range 1 + random.IntN(most) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		return text.String()
	}
	ruledOut := map[string]int{}
	for range 1500 {
		pattern := join(4, "a", "k", "S", "ab", "é", "@", "[Aa]", "(ab)+", "(k|s)", "b?", "(ks)*", ".", "a{2}", `\[`)
		flags := []string{"", "i"}[random.IntN(2)]
		r, err := CompileRegexp(pattern+"$", flags)
		if err != nil {
			t.Fatal(err)
		}
		for range 40 {
			text := join(6, "a", "A", "b", "B", "k", "K", "\u212a", "s", "S", "\u017f", "é", "É", "@", "`", "[", "{")
			if !r.required.rulesOut(text) {
				continue
			}
			if ruledOut[flags]++; r.linear.MatchString(text) {
				t.Fatalf("%q with flags %q matches %q, which was ruled out", pattern, flags, text)
			}
		}
	}
	if ruledOut[""] < 5000 || ruledOut["i"] < 5000 {
		t.Errorf("too few texts were ruled out: %v", ruledOut)
	}
}
