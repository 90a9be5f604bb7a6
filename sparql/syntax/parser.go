package syntax

import (
	"errors"
	"sync"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/lex"
	"github.com/onticdb/ontic/sparql/algebra"
)

// A parser is a recursive descent over the grammar that builds the algebra as it goes. Each method
// begins at the first token of its production and ends on the token after it.
type parser struct {
	lex.Lexer
	text     string
	prologue algebra.Prologue
	prefixes nameTable // positions in prologue.Prefixes
	keys     arena
	memory   budget

	vars   algebra.Vars
	scope  nameTable // the variables that names mean at this point
	hiding bool      // whether new names are local to a subquery
	// correlated has the variables to the left of each LATERAL around this point, which SELECT * does not hide.
	correlated algebra.VarSet
	preBound   []string

	// The triples and paths of the block being read, and what it may hold.
	triples      []algebra.TriplePattern
	firstTriples [16]algebra.TriplePattern
	paths        []algebra.Pattern
	context      tripleContext
	blanks       blankNodes

	aggregates *aggregateList // nil where aggregates are not allowed

	nesting int
	chain   int // the longest chain of operators in what has been read since beginChain
}

// parsers saves a short request from allocating more for its parser than for its tree.
var parsers = sync.Pool{New: func() any { return new(parser) }}

func newParser(text string, opts Options) *parser {
	p := parsers.Get().(*parser)
	p.Lexer, p.text, p.keys = *lex.NewSPARQL(text), text, newArena(len(text))
	p.triples, p.memory = p.firstTriples[:0], newBudget(opts)
	p.prologue.Base, p.preBound = opts.Base, opts.PreBound
	for _, prefix := range opts.Prefixes {
		p.declare(prefix)
	}
	p.Next()
	return p
}

func (p *parser) release() {
	*p = parser{}
	parsers.Put(p)
}

func (p *parser) at(kind lex.Kind) bool { return p.Token.Kind == kind }

func (p *parser) atWord(keyword string) bool { return p.Token.IsWord(keyword) }

func (p *parser) accept(kind lex.Kind) bool {
	if !p.at(kind) {
		return false
	}
	p.Next()
	return true
}

func (p *parser) acceptWord(keyword string) bool { return p.atWord(keyword) && p.accept(lex.Word) }

func (p *parser) expect(kind lex.Kind) {
	if !p.accept(kind) {
		panic(p.expected(kind.String()))
	}
}

func (p *parser) expectWord(keyword string) {
	if !p.acceptWord(keyword) {
		panic(p.expected(keyword))
	}
}

func (p *parser) expected(what string) bailout { return bailout{p.Unexpected(p.Token, what)} }

func (p *parser) refuse(t lex.Token, format string, args ...any) bailout {
	return bailout{p.Errorf(t, format, args...)}
}

func (p *parser) overLimit(format string, args ...any) bailout {
	r := p.refuse(p.Token, format, args...)
	if located, ok := errors.AsType[*rdf.SyntaxError](r.err); ok && !p.at(lex.Invalid) {
		located.OverLimit = true
	}
	return r
}

// open consumes a bracket. Every cycle in the grammar passes through here, which bounds the stack.
func (p *parser) open(bracket lex.Kind) {
	if p.nesting++; p.nesting > MaxNesting {
		panic(bailout{p.TooDeep(p.Token, MaxNesting)})
	}
	p.expect(bracket)
}

func (p *parser) close(bracket lex.Kind) {
	p.nesting--
	p.expect(bracket)
}

// beginChain starts counting a left-deep chain, which deepens the tree without any bracket. Pass its
// result to endChain.
func (p *parser) beginChain() (outer int) {
	outer, p.chain = p.chain, 0
	return outer
}

// countOperator counts an operator whose operands have both been read.
func (p *parser) countOperator() {
	if p.chain++; p.chain > MaxChain {
		panic(p.overLimit("more than %d operators (OPTIONAL, MINUS, BIND, AS or arithmetic) in one chain", MaxChain))
	}
}

func (p *parser) endChain(outer int) { p.chain = max(p.chain, outer) }

// declarations reads a Prologue.
func (p *parser) declarations() {
	for {
		switch {
		case p.acceptWord("PREFIX"):
			if !p.at(lex.PrefixedName) || p.Token.Text != "" {
				panic(p.expected("a prefix, such as ex:"))
			}
			name := p.Token.Prefix
			p.Next()
			p.declare(algebra.Prefix{Name: name, IRI: p.iriRef().Value()})
		case p.acceptWord("BASE"):
			p.prologue.Base = p.iriRef().Value()
		case p.acceptWord("VERSION"):
			if !p.at(lex.String) || p.Token.Long {
				panic(p.expected(`a version, such as "1.2"`))
			}
			p.Next()
		default:
			return
		}
	}
}

func (p *parser) declare(prefix algebra.Prefix) {
	if i, found := p.prefixes.find(prefix.Name); found {
		p.prologue.Prefixes[i] = prefix
		return
	}
	p.prefixes.add(prefix.Name, len(p.prologue.Prefixes))
	p.prologue.Prefixes = push(p.prologue.Prefixes, prefix)
}

// push is append that skips the smallest sizes, for lists that seldom stay tiny.
func push[T any](list []T, item T) []T {
	if cap(list) == 0 {
		list = make([]T, 0, 8)
	}
	return append(list, item)
}

// separated reads the rest of a list whose first item has been read.
func separated[T any](p *parser, first T, separator lex.Kind, item func() T) []T {
	items := append(make([]T, 0, 2), first)
	for p.accept(separator) {
		items = append(items, item())
	}
	return items
}
