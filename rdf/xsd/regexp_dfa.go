package xsd

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// These bound the time and memory of making a dfa.
const maxDFAInstructions, maxDFACells = 256, 1 << 13

// A dfa tells whether a pattern matches with one look in a table for each character, which is some ten times faster
// than package regexp. It takes small patterns whose only assertions are the two ends of the text.
type dfa struct {
	// Characters that the pattern does not tell apart are one class. Each range of them begins at one of starts.
	starts  []rune
	classes []uint8 // by range
	ascii   [utf8.RuneSelf]uint8
	// next has a row of classes for each state. A state is the place of its row, or one of the two verdicts.
	next       []int32
	matchAtEnd []bool // at the place of each state
	first      int32
	// idle is the state in which no match has begun. If wakes is set, only that byte leaves it.
	idle  int32
	wake  byte
	wakes bool
}

const (
	matchFound int32 = -1 - iota
	matchImpossible
)

// newDFA returns nil for a pattern that it does not take.
func newDFA(pattern string) *dfa {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil || len(program.Inst) > maxDFAInstructions || slices.ContainsFunc(program.Inst, func(inst syntax.Inst) bool {
		return inst.Op == syntax.InstEmptyWidth && syntax.EmptyOp(inst.Arg)&^(syntax.EmptyBeginText|syntax.EmptyEndText) != 0
	}) {
		return nil
	}
	b := dfaBuilder{dfa: &dfa{}, program: program, states: map[string]int32{}}
	if !b.classify() {
		return nil
	}
	start := []uint32{uint32(program.Start)}
	b.first, b.idle = b.stateOf(start, syntax.EmptyBeginText), b.stateOf(start, 0)
	for at := 0; at < len(b.threads); at++ { //nolint:intrange // the loop adds states
		if len(b.threads)*len(b.samples) > maxDFACells {
			return nil
		}
		for _, c := range b.samples {
			moved := slices.Clone(start) // A match may begin at any character.
			for _, pc := range b.threads[at] {
				if inst := &program.Inst[pc]; consumes(inst, c) {
					moved = append(moved, inst.Out)
				}
			}
			b.next = append(b.next, b.stateOf(moved, 0))
		}
	}
	b.findWake()
	return b.dfa
}

type dfaBuilder struct {
	*dfa
	program *syntax.Prog
	samples []rune // one of each class
	states  map[string]int32
	threads [][]uint32 // of each state: the instructions that wait for a character or for the end
}

func consumes(inst *syntax.Inst, c rune) bool {
	switch inst.Op {
	case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
		return inst.MatchRune(c)
	default:
		return false
	}
}

// classify reports whether there are few enough classes.
func (b *dfaBuilder) classify() bool {
	b.starts = []rune{0, utf8.RuneSelf}
	for _, inst := range b.program.Inst {
		if len(inst.Rune) == 1 {
			for c := unicode.SimpleFold(inst.Rune[0]); c != inst.Rune[0]; c = unicode.SimpleFold(c) {
				b.starts = append(b.starts, c, c+1)
			}
			b.starts = append(b.starts, inst.Rune[0], inst.Rune[0]+1)
			continue
		}
		for i, c := range inst.Rune {
			b.starts = append(b.starts, c+rune(i%2))
		}
	}
	slices.Sort(b.starts)
	b.starts = slices.Clone(slices.Compact(b.starts))
	known, signature := map[string]int{}, make([]byte, len(b.program.Inst))
	for _, c := range b.starts {
		for pc := range signature {
			if signature[pc] = 0; consumes(&b.program.Inst[pc], c) {
				signature[pc] = 1
			}
		}
		class, seen := known[string(signature)]
		if !seen {
			class, b.samples = len(b.samples), append(b.samples, c)
			known[string(signature)] = class
		}
		b.classes = append(b.classes, uint8(class))
	}
	for c := range b.ascii {
		b.ascii[c] = b.classOf(rune(c))
	}
	return len(b.samples) <= 1<<8
}

func (d *dfa) classOf(c rune) uint8 {
	at, found := slices.BinarySearch(d.starts, c)
	if !found {
		at--
	}
	return d.classes[at]
}

// follow returns where some instructions lead without a character, and whether that includes a match.
func (b *dfaBuilder) follow(from []uint32, holds syntax.EmptyOp) (waiting []uint32, matches bool) {
	var seen [maxDFAInstructions]bool
	for pending := slices.Clone(from); len(pending) > 0; pending = pending[1:] {
		pc := pending[0]
		if seen[pc] {
			continue
		}
		seen[pc] = true
		switch inst := &b.program.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			matches = true
		case syntax.InstAlt, syntax.InstAltMatch:
			pending = append(pending, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			pending = append(pending, inst.Out)
		case syntax.InstEmptyWidth:
			if unmet := syntax.EmptyOp(inst.Arg) &^ holds; unmet == 0 {
				pending = append(pending, inst.Out)
			} else if unmet == syntax.EmptyEndText {
				waiting = append(waiting, pc)
			}
		case syntax.InstFail:
		default:
			waiting = append(waiting, pc)
		}
	}
	slices.Sort(waiting)
	return waiting, matches
}

func (b *dfaBuilder) stateOf(from []uint32, holds syntax.EmptyOp) int32 {
	waiting, matches := b.follow(from, holds)
	if matches {
		return matchFound
	} else if len(waiting) == 0 {
		return matchImpossible
	}
	_, atEnd := b.follow(waiting, holds|syntax.EmptyEndText)
	key, _ := binary.Append(nil, binary.LittleEndian, waiting)
	if atEnd {
		key = append(key, 1)
	}
	state, known := b.states[string(key)]
	if !known {
		state = int32(len(b.threads) * len(b.samples))
		b.states[string(key)], b.threads = state, append(b.threads, waiting)
		b.matchAtEnd = append(b.matchAtEnd, slices.Repeat([]bool{atEnd}, len(b.samples))...)
	}
	return state
}

func (b *dfaBuilder) findWake() {
	if b.idle < 0 {
		return
	}
	var leaving []int
	for i, class := range b.classes {
		if b.next[b.idle+int32(class)] != b.idle {
			leaving = append(leaving, i)
		}
	}
	if len(leaving) == 1 {
		c := b.starts[leaving[0]]
		b.wake, b.wakes = byte(c), c < utf8.RuneSelf && b.starts[leaving[0]+1] == c+1
	}
}

func (d *dfa) matches(s string) bool {
	state := d.first
	for i := 0; i < len(s) && state >= 0; {
		if d.wakes && state == d.idle {
			skipped := strings.IndexByte(s[i:], d.wake)
			if skipped < 0 {
				break
			}
			i += skipped
		}
		if b := s[i]; b < utf8.RuneSelf {
			state, i = d.next[state+int32(d.ascii[b])], i+1
		} else {
			c, size := utf8.DecodeRuneInString(s[i:])
			state, i = d.next[state+int32(d.classOf(c))], i+size
		}
	}
	return state == matchFound || state >= 0 && d.matchAtEnd[state]
}
