package syntax

import (
	"strconv"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/lex"
	"github.com/onticdb/ontic/sparql/algebra"
)

// A nameTable maps names to numbers. Most hold a few, which a scan finds faster than a map could be
// built; the rest overflow into one.
type nameTable struct {
	count   int
	names   [24]string
	numbers [24]int32
	more    map[string]int
}

func (t *nameTable) find(name string) (number int, found bool) {
	for i, known := range t.names[:t.count] {
		if known == name {
			return int(t.numbers[i]), true
		}
	}
	number, found = t.more[name]
	return number, found
}

func (t *nameTable) add(name string, number int) {
	if t.count < len(t.names) {
		t.names[t.count], t.numbers[t.count] = name, int32(number)
		t.count++
		return
	}
	if t.more == nil {
		t.more = map[string]int{}
	}
	t.more[name] = number
}

func (p *parser) variable() algebra.Var {
	if !p.at(lex.Variable) {
		panic(p.expected("a variable"))
	}
	if p.context.ground() {
		panic(p.refuse(p.Token, "INSERT DATA and DELETE DATA cannot have variables"))
	}
	v := p.named(p.Token.Text)
	p.Next()
	return v
}

// named returns the variable that a name means here.
func (p *parser) named(name string) algebra.Var {
	if number, found := p.scope.find(name); found {
		return algebra.Var(number)
	}
	v := p.newVar(algebra.VarInfo{Name: name, Hidden: p.hiding})
	p.scope.add(name, int(v))
	return v
}

func (p *parser) unnamed() algebra.Var { return p.newVar(algebra.VarInfo{}) }

func (p *parser) newVar(info algebra.VarInfo) algebra.Var {
	if len(p.vars) == MaxVariables {
		panic(p.overLimit("more than %d variables and blank nodes in patterns", MaxVariables))
	}
	p.vars = push(p.vars, info)
	return algebra.Var(len(p.vars) - 1)
}

// namedIn returns the variables of a set that have names, in order of first appearance.
func (p *parser) namedIn(set algebra.VarSet) []algebra.Var {
	vars := make([]algebra.Var, 0, set.Len())
	for v := range set.All() {
		if p.vars[v].Name != "" {
			vars = append(vars, v)
		}
	}
	return vars
}

// blankNodes enforces that a label belongs to one block: a basic graph pattern, or an INSERT DATA.
type blankNodes struct {
	block     int // the block being read
	blocks    int
	generated int
	labels    map[blankLabel]blankUse
}

type blankLabel struct {
	label   string
	context tripleContext
}

type blankUse struct {
	node  algebra.Node
	block int
}

func (b *blankNodes) newBlock() int {
	b.blocks++
	return b.blocks
}

// labelledBlank reads a BLANK_NODE_LABEL.
func (p *parser) labelledBlank() algebra.Node {
	key := blankLabel{p.Token.Text, p.context}
	use, seen := p.blanks.labels[key]
	switch {
	case !seen:
		use = blankUse{p.freshBlank(p.Token), p.blanks.block}
		if p.blanks.labels == nil {
			p.blanks.labels = map[blankLabel]blankUse{}
		}
		p.blanks.labels[key] = use
	case use.block == p.blanks.block || p.context == inTemplate:
	case p.context == inInsertData:
		panic(p.refuse(p.Token, "a blank node label cannot be used in two INSERT DATA operations"))
	default:
		panic(p.refuse(p.Token, "a blank node label cannot be used in two basic graph patterns"))
	}
	p.Next()
	return use.node
}

// freshBlank returns a new blank node for the syntax that begins at t.
func (p *parser) freshBlank(t lex.Token) algebra.Node {
	switch p.context {
	case inPattern:
		return algebra.VarNode(p.unnamed())
	case inDeleteTemplate, inDeleteData:
		panic(p.refuse(t, "DELETE cannot have blank nodes, nor syntax that stands for one"))
	default:
		p.blanks.generated++
		key := append(p.keyBuffer(24), byte(rdf.KindBlank), 'b')
		return algebra.TermNode(p.keys.keep(strconv.AppendInt(key, int64(p.blanks.generated), 10)))
	}
}
