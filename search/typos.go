package search

import "unicode/utf8"

const (
	maxEdits = 2
	// maxTypoLetters leaves a bit of a uint64 for each place in a word, both ends included.
	maxTypoLetters = 63
)

// A typoMatcher accepts the words within some edits of one, where a swap of neighbours is one edit.
// It simulates Levenshtein's automaton on bits (Wu and Manber, 1992). The automaton that comes with
// vellum is no substitute: it misses matches in non-ASCII words of more than 32 bytes.
type typoMatcher struct {
	letters []rune
	edits   int
}

// In a typoState, bit i of reached[k] says that k edits make the word's first i letters of the input.
// In swapping[k] it says that they will, if the next letter completes a swap.
type typoState struct{ reached, swapping [maxEdits + 1]uint64 }

func startTypos() typoState { return typoState{reached: [...]uint64{0b1, 0b11, 0b111}} }

func (m *typoMatcher) step(from *typoState, letter rune) (to typoState) {
	var after uint64 // the places just after that letter
	for i, own := range m.letters {
		if own == letter {
			after |= 2 << i
		}
	}
	places := uint64(2)<<len(m.letters) - 1
	to.reached[0] = from.reached[0] << 1 & after
	for k := 1; k <= m.edits; k++ {
		kept, swapped := from.reached[k]<<1&after, from.swapping[k]&(after<<1)
		inserted, replaced, deleted := from.reached[k-1], from.reached[k-1]<<1, to.reached[k-1]<<1
		to.reached[k] = (kept | swapped | inserted | replaced | deleted) & places
		to.swapping[k] = from.reached[k-1] << 2 & after
	}
	return to
}

func (m *typoMatcher) isDead(state *typoState) bool { return state.reached[m.edits] == 0 }

func (m *typoMatcher) accepts(state *typoState, edits int) bool {
	return state.reached[edits]>>len(m.letters)&1 == 1
}

// distance returns the number of edits that lead to a word, or -1 if that is too many.
func (m *typoMatcher) distance(word string) int {
	state := startTypos()
	for _, letter := range word {
		if state = m.step(&state, letter); m.isDead(&state) {
			return -1
		}
	}
	for edits := range m.edits + 1 {
		if m.accepts(&state, edits) {
			return edits
		}
	}
	return -1
}

// A typoAutomaton is a matcher as a vellum.Automaton, which reads bytes and numbers its states.
type typoAutomaton struct {
	matcher *typoMatcher
	states  []automatonState
	numbers map[automatonState]int
}

type automatonState struct {
	typoState
	// partial holds the first bytes of a letter.
	partial [utf8.UTFMax]byte
	size    int
}

const deadState = -1

func (m *typoMatcher) newAutomaton() *typoAutomaton {
	return &typoAutomaton{matcher: m, states: []automatonState{{typoState: startTypos()}}, numbers: map[automatonState]int{}}
}

func (w *typoAutomaton) Start() int { return 0 }

func (w *typoAutomaton) CanMatch(state int) bool { return state != deadState }

func (w *typoAutomaton) WillAlwaysMatch(int) bool { return false }

func (w *typoAutomaton) IsMatch(state int) bool {
	return state != deadState && w.states[state].size == 0 && w.matcher.accepts(&w.states[state].typoState, w.matcher.edits)
}

func (w *typoAutomaton) Accept(state int, b byte) int {
	if state == deadState {
		return deadState
	}
	next := w.states[state]
	next.partial[next.size] = b
	if next.size++; utf8.FullRune(next.partial[:next.size]) {
		letter, _ := utf8.DecodeRune(next.partial[:next.size])
		if next = (automatonState{typoState: w.matcher.step(&next.typoState, letter)}); w.matcher.isDead(&next.typoState) {
			return deadState
		}
	}
	number, known := w.numbers[next]
	if !known {
		number, w.numbers[next], w.states = len(w.states), len(w.states), append(w.states, next)
	}
	return number
}
