package swar

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestAgainstTheStandardLibrary(t *testing.T) {
	r, alphabet := rand.New(rand.NewPCG(1, 2)), []rune("ab`\x00\x01AZz@[{é語")
	random := func(length, letters int) string {
		text := make([]rune, length)
		for i := range text {
			text[i] = alphabet[r.IntN(letters)]
		}
		return string(text)
	}
	for range 50_000 {
		letters := 1 + r.IntN(len(alphabet))
		text, part := random(r.IntN(40), letters), random(r.IntN(5), letters)
		if got, want := Index(text, part), strings.Index(text, part); got != want {
			t.Fatalf("Index(%q, %q) = %d, want %d", text, part, got, want)
		}
		if got, want := CountCharacters(text), utf8.RuneCountInString(text); got != want {
			t.Fatalf("CountCharacters(%q) = %d, want %d", text, got, want)
		}
		upper, taken := AppendSwappedCase(nil, text, 'a')
		lower, _ := AppendSwappedCase(nil, text, 'A')
		if string(upper) != strings.ToUpper(text[:taken]) || string(lower) != strings.ToLower(text[:taken]) {
			t.Fatalf("the cases of %q are %q and %q", text, upper, lower)
		}
	}
}
