package syntax

import "github.com/onticdb/ontic/memory"

// A few bytes of text can make a triple or an expression that takes hundreds in the tree, and again
// in the plan or the transaction. These estimates cover both.
const (
	tokenBytes  = 256 // outside INSERT DATA and DELETE DATA
	tripleBytes = 384

	defaultBudget = 1 << 30
	claimBytes    = 1 << 20
)

// A budget is the memory that a request may take by its size alone.
type budget struct {
	memory.Budget
	spent, nextCheck int64
}

func newBudget(opts Options) budget {
	return budget{Budget: opts.Memory.OrDefault(defaultBudget), nextCheck: claimBytes}
}

// Next advances to the next token, and counts it.
func (p *parser) Next() {
	if !p.context.ground() {
		p.spend(tokenBytes)
	}
	p.Lexer.Next()
}

func (p *parser) spend(bytes int) {
	if p.memory.spent += int64(bytes); p.memory.spent > p.memory.nextCheck {
		p.checkBudget()
	}
}

func (p *parser) checkBudget() {
	b := &p.memory
	if b.spent > b.Limit {
		panic(p.overLimit("the request is too large for the memory budget of %d bytes; split it, or load its data as a file", b.Limit))
	}
	if err := b.Report(b.spent); err != nil {
		panic(bailout{err})
	}
	b.nextCheck = b.spent + claimBytes
}
