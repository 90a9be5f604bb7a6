package nfa

import (
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/syntax"
)

// accepts reports whether a walk leads from state 0 to final. The walk has a letter for each
// predicate, in upper case if it is followed backward.
func accepts(a *Automaton, final State, walk string) bool {
	type position struct {
		state State
		rest  string
	}
	reached := []position{{0, walk}}
	for i := 0; i < len(reached); i++ {
		for _, e := range a.Edges {
			next := position{e.To, reached[i].rest}
			if e.From != reached[i].state || e.Move != Stay && (next.rest == "" || !follows(e, next.rest[0])) {
				continue
			}
			if e.Move != Stay {
				next.rest = next.rest[1:]
			}
			if !slices.Contains(reached, next) {
				reached = append(reached, next)
			}
		}
	}
	return slices.Contains(reached, position{final, ""})
}

func follows(e Edge, letter byte) bool {
	move := Forward
	if letter < 'a' {
		move, letter = Backward, letter-'A'+'a'
	}
	predicate := rdf.IRI("urn:" + string(letter))
	return e.Move == move && (e.Predicate == predicate || e.Predicate.IsZero() && !slices.Contains(e.Except, predicate))
}

func TestPathsAcceptTheWalksOfTheirRegularExpressions(t *testing.T) {
	walks := []string{""}
	for i := 0; len(walks[i]) < 4; i++ {
		for _, letter := range "abAB" {
			walks = append(walks, walks[i]+string(letter))
		}
	}
	for _, c := range []struct{ path, forward, backward string }{
		{":a+", "a+", "A+"},
		{":a/^:b/:b", "aBb", "BbA"},
		{":a+|:b", "a+|b", "A+|B"},
		{":a*|:b?", "a*|b?", "A*|B?"},
		{":a+/:b+", "a+b+", "B+A+"},
		{"(:a+/:b)?", "(a+b)?", "(BA+)?"},
		{"(:a/:b+)?", "(ab+)?", "(B+A)?"},
		{"((:a*)+/:b)*", "(a*b)*", "(BA*)*"},
		{"^(:a/(:a|:b)+)", "[AB]+A", "a[ab]+"},
		{"!(:a|^:b)*", "[bA]*", "[Ba]*"},
	} {
		query, err := syntax.ParseQuery("PREFIX : <urn:> ASK { ?s ("+c.path+")? ?o }", syntax.Options{})
		require.NoError(t, err)
		var path algebra.Path
		algebra.Walk(query.Pattern, func(p algebra.Pattern) bool {
			if p, isPath := p.(*algebra.PathPattern); isPath {
				path = p.Path.(*algebra.ZeroOrOne).Path
			}
			return true
		})
		for direction, expression := range map[Move]string{Forward: c.forward, Backward: c.backward} {
			var a Automaton
			final := a.AddPath(a.NewState(), path, direction)
			want := regexp.MustCompile("^(" + expression + ")$")
			for _, walk := range walks {
				require.Equal(t, want.MatchString(walk), accepts(&a, final, walk), "%s as %s on %q", c.path, expression, walk)
			}
			require.False(t, slices.ContainsFunc(a.Edges, func(e Edge) bool { return e.To == 0 }), "%s leads back to its start", c.path)
		}
	}
}
