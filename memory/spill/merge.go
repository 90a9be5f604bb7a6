package spill

import "math/bits"

// A merger reads several runs as one. It is a tree of losers with offset-value codes (Conner, 1977), so that
// nearly every comparison is one of two integers, however long the keys' common prefixes are.
type merger struct {
	readers []runReader
	// losers[i] lost the match at node i, whose children are 2i and 2i+1. Reader r is the leaf len(readers)+r.
	losers  []contender
	winner  contender
	started bool
}

// A contender is a reader in a match, with a code for how its key differs from a lesser one:
// that which beat it, or for one on its way up, the last that was given. Of two codes that refer to the same key,
// the greater belongs to the key that comes first. Zero is the end of the run.
type contender struct {
	code   uint64
	reader int
}

const (
	// A code is the length of the shared prefix, and then these many bits for the byte after it.
	byteBits = 9
	keyEnds  = 1<<byteBits - 1
)

func codeOf(key []byte, shared int) uint64 {
	switch shared {
	case -1:
		return 0
	case len(key):
		return uint64(shared)<<byteBits | keyEnds
	default:
		return uint64(shared)<<byteBits | (keyEnds - 1 - uint64(key[shared]))
	}
}

// next moves to the next record, and reports whether there is one.
func (m *merger) next() (found bool, err error) {
	if !m.started {
		m.started, m.losers = true, make([]contender, len(m.readers))
		m.winner, err = m.build(1)
		return m.winner.code != 0 && err == nil, err
	}
	if m.winner.code == 0 {
		return false, nil
	}
	rising, err := m.advance(m.winner.reader)
	for node := (len(m.readers) + rising.reader) / 2; node > 0; node /= 2 {
		loser := &m.losers[node]
		if loser.code == rising.code {
			rising, *loser = m.settle(rising, *loser)
			continue
		}
		// This swaps the two if the loser now wins. A branch would be mispredicted half of the time.
		_, wins := bits.Sub64(rising.code, loser.code, 0)
		code, reader := (rising.code^loser.code)&-wins, (rising.reader^loser.reader)&-int(wins)
		rising.code, loser.code = rising.code^code, loser.code^code
		rising.reader, loser.reader = rising.reader^reader, loser.reader^reader
	}
	m.winner = rising
	return rising.code != 0 && err == nil, err
}

func (m *merger) current() *runReader { return &m.readers[m.winner.reader] }

// shared returns how much of the current key is as in the one before.
func (m *merger) shared() int { return int(m.winner.code >> byteBits) }

func (m *merger) advance(reader int) (contender, error) {
	r := &m.readers[reader]
	shared, err := r.next()
	return contender{codeOf(r.key, shared), reader}, err
}

// build plays the first matches below a node, and returns their winner.
func (m *merger) build(node int) (winner contender, err error) {
	if node >= len(m.readers) {
		return m.advance(node - len(m.readers))
	}
	if winner, err = m.build(2 * node); err != nil {
		return winner, err
	}
	loser, err := m.build(2*node + 1)
	if winner.code == loser.code {
		winner, loser = m.settle(winner, loser)
	} else if winner.code < loser.code {
		winner, loser = loser, winner
	}
	m.losers[node] = loser
	return winner, err
}

// settle decides between equal codes by the keys, and between equal keys for the earlier run.
func (m *merger) settle(a, b contender) (winner, loser contender) {
	if a.reader > b.reader {
		a, b = b, a
	}
	if a.code == 0 || a.code&keyEnds == keyEnds {
		return a, b
	}
	first, second := m.readers[a.reader].key, m.readers[b.reader].key
	shared := int(a.code>>byteBits) + 1
	shared += sharedBytes(first[shared:], second[shared:])
	if shared < len(first) && (shared == len(second) || first[shared] > second[shared]) {
		return b, contender{codeOf(first, shared), a.reader}
	}
	return a, contender{codeOf(second, shared), b.reader}
}
