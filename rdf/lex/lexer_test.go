package lex_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/rdf/lex"
)

func describe(t lex.Token) string {
	switch {
	case t.Kind >= lex.Dot:
		return strings.Trim(t.Kind.String(), "'")
	case t.Kind == lex.PrefixedName:
		return t.Prefix + ":" + t.Text
	default:
		words := strings.Fields(t.Kind.String())
		return words[len(words)-1] + "(" + t.Text + ")"
	}
}

func TestSPARQLTokens(t *testing.T) {
	for text, want := range map[string]string{
		`?a<$b&&?c<=1`:          `variable(a) < variable(b) && variable(c) <= integer(1)`,
		`?a<?b&&?c>?d`:          `variable(a) IRI(?b&&?c) variable(d)`,
		`^:p?/!a*|e:q+`:         `^ :p ? / ! keyword(a) * | e:q +`,
		`?x-1 - .5 1.e3 1.`:     `variable(x) integer(-1) - decimal(.5) double(1.e3) integer(1) .`,
		`<<(<<<a>)>> ~{||}>>`:   `<<( << IRI(a) )>> ~ {| |} >>`,
		`e:a.b\.%20. _:b.c.`:    `e:a.b.%20 . node(b.c) .`,
		`true-SHA1 # note`:      `keyword(true) - keyword(SHA1)`,
		`'\u00e9\''@en--ltr ""`: `string(é') tag(en--ltr) string()`,
	} {
		var tokens []lex.Token
		l := lex.NewSPARQL(text)
		for l.Next(); l.Token.Kind > lex.Invalid; l.Next() {
			tokens = append(tokens, l.Token)
		}
		var got []string
		for _, token := range tokens {
			got = append(got, describe(token))
		}
		if strings.Join(got, " ") != want || l.Token.Kind != lex.EOF {
			t.Errorf("%s\n got %s\nwant %s", text, strings.Join(got, " "), want)
		}
	}
}

func trace(l *lex.Lexer) []string {
	var tokens []string
	for l.Next(); l.Token.Kind > lex.Invalid; l.Next() {
		tokens = append(tokens, fmt.Sprint(describe(l.Token), l.Unexpected(l.Token, "x")))
	}
	return append(tokens, l.Unexpected(l.Token, "x").Error())
}

// The lexer of a whole string is the model for the lexer of a stream, wherever its buffer ends.
func TestBufferBoundaryChangesNothing(t *testing.T) {
	const firstBuffer = 4 << 10
	sample := "é:a..b\\~%41 <a\\u00e9😀> # c\r\n\r\"\"\"x\"\"\r\n\\U0001F600\"\"\"@en-GB--rtl ^^ 1.5e+3 1. true.a _:b.c <<( )>> '' {| ?v"
	for _, ending := range []string{"", " \"open", " \xff", " 'a\\q'", " #"} {
		for padding := firstBuffer - len(sample) - 8; padding <= firstBuffer; padding++ {
			text := strings.Repeat(" ", padding) + sample + ending
			if got, want := trace(lex.NewTurtle(strings.NewReader(text))), trace(lex.NewSPARQL(text)); !slices.Equal(got, want) {
				t.Fatalf("padding %d:\n got %q\nwant %q", padding, got, want)
			}
		}
	}
}

func TestQueryCostsOneAllocation(t *testing.T) {
	query := strings.Repeat(`SELECT ?s { ?s e:p <urn:o>, "text"@en FILTER(?s < 4) } `, 20)
	allocations := testing.AllocsPerRun(10, func() {
		l := lex.NewSPARQL(query)
		for l.Next(); l.Token.Kind > lex.Invalid; {
			l.Next()
		}
	})
	if allocations > 1 {
		t.Errorf("%v allocations", allocations)
	}
}
