package terminal

import "testing"

func TestEscape(t *testing.T) {
	for _, c := range []struct{ text, kept, want string }{
		{"서울 é", "", "서울 é"},
		{"a\x1b[2J\u009b\n\t", "", `a\u001B[2J\u009B\u000A\u0009`},
		{"a\r\n\tb", "\n\t", "a\\u000D\n\tb"},
		{"pay \u202e01\u2028", "\n\t", `pay \u202E01\u2028`},
		{"a\x9b", "", "a\uFFFD"},
	} {
		if got := Escape(c.text, c.kept); got != c.want {
			t.Errorf("Escape(%q, %q) = %q, want %q", c.text, c.kept, got, c.want)
		}
	}
}
