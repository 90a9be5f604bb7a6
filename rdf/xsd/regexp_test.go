package xsd

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"
)

func TestRegexpMatching(t *testing.T) {
	for _, c := range []struct{ pattern, flags, match, mismatch string }{
		{`bc`, "", "abcd", "aBcd"}, {`^AB 12$`, "x", "AB12", "AB 12"}, {`a[ ]b`, "x", "a b", "ab"},
		{`^[A-Z-[B]]$`, "", "A", "B"}, {`^[a-z-[b-y-[m]]]$`, "", "m", "n"}, {`^[^a-[b]]$`, "", "c", "b"},
		{`^\w+$`, "", "Київ", "a_b"}, {`^\d$`, "", "٣", "x"}, {`^\s$`, "", "\t", "\f"}, {`^\i\c*$`, "", "_a-1", "1a"},
		{`^[\W\d]$`, "", "!", "a"}, {`^\p{IsCyrillic}\P{Lu}$`, "", "Ки", "КИ"}, {`^\p{Cn}$`, "", "\u0378", "a"},
		{`a.b`, "", "a-b", "a\rb"}, {`a.b`, "s", "a\nb", "ab"}, {`^b$`, "m", "a\nb\nc", "ab"}, {`a$`, "", "a", "a\n"},
		{`^[^q]$`, "i", "r", "Q"}, {`^\p{Lu}k$`, "i", "AK", "ak"}, {`a.b*`, "q", "a.b*", "axb"}, {`A.`, "qi", "a.", "ax"},
		{`^[-a\]-]+$`, "", "a-]", "b"}, {`^a\/b}$`, "", "a/b}", "ab"}, {`^(?:a|b){2,3}?$`, "", "aba", "a"},
		{`^(a|é)\1$`, "", "éé", "aé"}, {`^(m)u\1$`, "i", "Mum", "Mun"}, {`^(a)?b\1$`, "", "b", "ba"}, {`^(\w)\10$`, "", "😀😀0", "aa"},
		{`^.{1,2000}$`, "", strings.Repeat("a", 2000), strings.Repeat("a", 2001)}, {`^[a-[a]]?$`, "", "", "a"},

		// The rest are from Java, Python and JavaScript.
		{`^[\x41-\x5a]+$`, "", "ABC", "abc"}, {`^\u0041\x{1F600}\u{42}\U00000043$`, "", "A😀BC", "ABC"}, {`^\x41$`, "i", "a", "b"},
		{`^[\uD83D\uDE00-\uD83D\uDE02]$`, "", "😁", "a"}, {`^\uD800?$`, "", "", "\uFFFD"}, {`^\f\v\e\011[\b]$`, "", "\f\v\x1b\t\b", "b"},
		{`\bbrake\b`, "i", "a Brake.", "handbrakes"}, {`\bcaf\b`, "", "é caf", "café"}, {`\bвал\b`, "", "це вал", "підвал"}, {`a\B`, "", "a_", "a-"},
		{`(?i)^ab$`, "", "AB", "AC"}, {`^a(?i:b)c$`, "", "aBc", "aBC"}, {`^(a(?i)b)c$`, "", "aBc", "aBC"}, {`^a(?-i)b$`, "i", "Ab", "AB"},
		{"(?x) ^ a b # note\n c $", "", "abc", "ab"}, {`(?s)a.b(?#note)`, "", "a\nb", "ab"}, {`\Aa\Z`, "m", "a", "b\na"},
		{`^(?!0000)\d{4}$`, "", "0001", "0000"}, {`^(?=.*\d).+$`, "", "a1", "ab"}, {`(?<=a)b`, "", "ab", "cb"}, {`(?<!a)b`, "", "cb", "ab"},
		{`^(?<x>.)(?P<y>.)\k<x>(?P=y)+\1$`, "", "ababba", "abbaa"}, {`^(ab)*+a?b?c$`, "", "ababc", "b"}, {`^a++[ab]$`, "", "aab", "aaa"},
		{`^(?>a|ab)c$`, "", "ac", "abc"}, {`^\Q.*\E+$`, "", ".**", "a"}, {`^{a{b}$`, "", "{a{b}", "ab"}, {`^a\Rb\hc$`, "", "a\r\nb c", "ab c"},
		{`^[a-c[x-z]]$`, "", "y", "["}, {`^[a-z&&[^e]]$`, "", "a", "e"}, {`^[^[\]]$`, "", "a", "["}, {`^[]a[]$`, "", "]", "b"},
		{`^[[:alpha:]_]$`, "", "q", ":"}, {`^\p{Alnum}\pL\p{IsLatin}$`, "", "1жé", "1жж"}, {`^\p{Script=Greek}\p{InCyrillic}\p{Letter}$`, "", "αжa", "aжa"},
	} {
		r, err := CompileRegexp(c.pattern, c.flags)
		if err != nil {
			t.Errorf("%s: %v", c.pattern, err)
			continue
		}
		for text, want := range map[string]bool{c.match: true, c.mismatch: false} {
			if got, err := r.Match(text); got != want || err != nil {
				t.Errorf("/%s/%s on %.20q: %v, %v", c.pattern, c.flags, text, got, err)
			}
		}
	}
}

func TestInvalidRegexps(t *testing.T) {
	for _, pattern := range []string{
		`(`, `)`, `[`, `[]`, `[a`, `[z-a]`, `[a-\d]`, `[a-[b]c]`, `*a`, `a**`, `a{2,1}`, `a{,1}`, `a{1`, `\`, `\y`, `\1`, `(a\1)`,
		`(?z)a`, `(?=a`, `(?<a>.)(?<a>.)`, `\k<a>`, `\x4`, `\u{110000}`, `\p{Nope}`, `\p{L`, `\pQ`, strings.Repeat("(", 1e5), strings.Repeat("[a-", 1e5), strings.Repeat(`\w`, 1e5),
	} {
		if _, err := CompileRegexp(pattern, ""); err == nil {
			t.Errorf("%.20s is accepted", pattern)
		}
	}
	if _, err := CompileRegexp("a", "igs"); err == nil {
		t.Error("flag g is accepted")
	}
}

func TestBacktrackingIsBounded(t *testing.T) {
	r, err := CompileRegexp(`^(a+)+\1$`, "")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := r.Match(strings.Repeat("a", 60) + "b"); !errors.Is(err, ErrRegexpTime) {
		t.Errorf("got %v", err)
	}
}

func TestCaseVariantsCoverEveryFoldingLetter(t *testing.T) {
	for c := range rune(0x20000) {
		if variant := unicode.SimpleFold(c); variant != c && !(runeRange{c, c}).withCaseVariants().contains(variant) {
			t.Errorf("%U lacks %U", c, variant)
		}
	}
}

func replace(text, pattern, flags, replacement string, limit int) (string, error) {
	r, err := CompileRegexp(pattern, flags)
	if err != nil {
		return "", err
	}
	p, err := r.Replacer(replacement)
	if err != nil {
		return "", err
	}
	out, err := p.Append(context.Background(), nil, text, limit)
	return string(out), err
}

func TestReplace(t *testing.T) {
	for _, c := range [][5]string{
		{"abracadabra", "bra", "", "*", "a*cada*"}, {"abracadabra", "a(.)", "", "a$1$1", "abbraccaddabbra"},
		{"abcd", "(ab)|(a)", "", "[1=$1][2=$2][$3]", "[1=ab][2=][]cd"}, {"ab", "(a)", "", `$10\$\\$0`, `a0$\ab`},
		{"a.b", ".", "q", "$1", "a$1b"}, {"éxxéyy", `(.)\1`, "", "<$1>", "é<x>é<y>"}, {"AAAA", "A+?", "", "b", "bbbb"},
		{"a", "a*", "", "b", "error"}, {"a", "", "", "b", "error"}, {"a", "a", "", "$", "error"}, {"a", "a", "", `\n`, "error"},
		{strings.Repeat("a", 500), "a", "", "bbb", "error"},
	} {
		got, err := replace(c[0], c[1], c[2], c[3], 1000)
		if err != nil {
			got = "error"
		}
		if got != c[4] {
			t.Errorf("%.60q: got %q, %v", c, got, err)
		}
	}
}

func TestWatchedSearchFindsTheSameMatches(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	for _, pattern := range []string{`^a`, `a$|é`, `(a)|(é)+`, `^(é|a)\n?`, `a.*?é`, `(?:^|é)a+`} {
		for _, flags := range []string{"", "ms"} {
			r, err := CompileRegexp(pattern, flags)
			if err != nil {
				t.Fatal(err)
			}
			for range 100 {
				text := ""
				for range random.IntN(12) {
					text += []string{"a", "é", "\n"}[random.IntN(3)]
				}
				var got [][]int
				err := r.eachWatchedMatch(t.Context(), text, func(bounds []int) error { got = append(got, bounds); return nil })
				if want := r.linear.FindAllStringSubmatchIndex(text, -1); err != nil || !slices.EqualFunc(got, want, slices.Equal) {
					t.Fatalf("/%s/%s on %q: got %v, want %v: %v", pattern, flags, text, got, want, err)
				}
			}
		}
	}
}

func TestLongSearchesStopWithTheirContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	r, err := CompileRegexp(`(?:a|b){1,900}c`, "")
	if err != nil {
		t.Fatal(err)
	}
	p, _ := r.Replacer("")
	text := "c" + strings.Repeat("a", 1<<20)
	_, matchErr := r.MatchContext(ctx, text)
	if _, replaceErr := p.Append(ctx, nil, text, 1<<30); !errors.Is(matchErr, context.Canceled) || !errors.Is(replaceErr, context.Canceled) {
		t.Errorf("got %v and %v", matchErr, replaceErr)
	}
}
