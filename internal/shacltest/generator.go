package shacltest

import (
	_ "embed" // for the grammar
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/onticdb/ontic/graph"
)

// Seeds is the number of cases in a property test.
var Seeds = flag.Uint64("seeds", 400, "number of random cases in each property test")

// A Generator expands a grammar at random, over so few terms that triples often meet.
type Generator struct {
	*rand.Rand
	// Protected names a graph from which Change deletes nothing.
	Protected string
	// Advanced adds the productions of advanced.txt. Shapes and rules then need <functions> beside them.
	Advanced bool
}

// ForSeeds runs a subtest for each seed, until one fails.
func ForSeeds(t *testing.T, test func(t *testing.T, g Generator)) {
	for seed := range *Seeds {
		if !t.Run(fmt.Sprint(seed), func(t *testing.T) { test(t, Generator{Rand: rand.New(rand.NewPCG(seed, 0)), Advanced: true}) }) {
			return
		}
	}
}

//go:embed grammar.txt
var grammarText string

//go:embed advanced.txt
var advancedText string

// These have the productions of each symbol.
var (
	basicGrammar    = sync.OnceValue(func() map[string][]string { return readGrammar(grammarText) })
	advancedGrammar = sync.OnceValue(func() map[string][]string { return readGrammar(grammarText + advancedText) })
)

func readGrammar(text string) map[string][]string {
	productions := map[string][]string{}
	for line := range strings.Lines(text) {
		if name, production, found := strings.Cut(strings.TrimSpace(line), " ::= "); found {
			productions[name] = append(productions[name], production)
		}
	}
	return productions
}

var symbol = regexp.MustCompile(`<\w+>`)

// Expand replaces each <symbol> in a text by one of its productions, until none is left.
func (g Generator) Expand(text string) string { return g.expandAt(text, 0) }

func (g Generator) expandAt(text string, depth int) string {
	return symbol.ReplaceAllStringFunc(text, func(match string) string {
		productions := basicGrammar()[match]
		if g.Advanced {
			productions = advancedGrammar()[match]
		}
		production := productions[g.IntN(len(productions))]
		if depth > 5 && symbol.MatchString(production) {
			production = productions[0]
		}
		return g.expandAt(production, depth+1)
	})
}

// Shapes returns shapes that refer to one another.
func (g Generator) Shapes() string {
	var functions string
	if g.Advanced {
		functions = g.Expand("<functions>")
	}
	return functions + g.Expand(`
		:S1 <target> ; <constraint> .
		:S2 <target> ; <target> ; sh:property <property> .
		:P sh:path <path> ; <constraint> .
		:Linked a sh:ConstraintComponent ; sh:parameter [ sh:path :linkedBy ] ;
			sh:validator [ sh:ask "ASK { $value $linkedBy ?x . ?x <p> ?y }" ] .`)
}

// Change returns a transaction that inserts a few quads drawn from a template and deletes a few
// asserted ones.
func (g Generator) Change(t *testing.T, before *graph.Snapshot, template string) *graph.Txn {
	txn := Edit(t, before, "", g.Expand(strings.Repeat(template+" ", g.IntN(3))))
	var asserted []graph.Quad
	for q := range before.All() {
		if g.Protected == "" || before.Term(q.G).Value() != g.Protected {
			asserted = append(asserted, q)
		}
	}
	for n := g.IntN(3); n > 0 && len(asserted) > 0; n-- {
		txn.Delete(asserted[g.IntN(len(asserted))])
	}
	return txn
}

// DescribeChange lists the quads of a transaction and what it has changed, for a failure message.
func DescribeChange(txn *graph.Txn) string {
	var text strings.Builder
	after := txn.Snapshot()
	for q := range after.All() {
		fmt.Fprintln(&text, " ", after.Decode(q))
	}
	for q := range txn.Changes().Added() {
		fmt.Fprintln(&text, "+", after.Decode(q))
	}
	for q := range txn.Changes().Removed() {
		fmt.Fprintln(&text, "-", after.Decode(q))
	}
	return strings.ReplaceAll(text.String(), "http://example.org/", "")
}
