package run

import (
	"github.com/onticdb/ontic/memory/scratch"
)

// A Scanner reads from start to end a run that a Writer has emitted into a buffer.
type Scanner struct {
	pieces *scratch.Reader
	piece  []byte // what is left of the current one
	rows   int    // that have not been decoded
	keys   []Key  // that have been decoded and not yet taken
	space  [blockRows]Key
}

// NewScanner returns a scanner of a run of so many rows.
func NewScanner(run *scratch.Buffer, rows int) *Scanner {
	return &Scanner{pieces: run.Reader(), rows: rows}
}

// decode reads the next block, and reports whether there was one. The run ends early if its pool has failed.
func (s *Scanner) decode() bool {
	if len(s.piece) == 0 && s.rows > 0 {
		s.piece = s.pieces.Next()
	}
	if len(s.piece) == 0 || s.rows == 0 {
		return false
	}
	s.keys = s.space[:min(s.rows, blockRows)]
	var values [blockRows]uint64
	var col column
	for c := range len(Key{}) {
		col.open(s.piece, c)
		unpack(&col, values[:len(s.keys)], 0)
		for i := range s.keys {
			s.keys[i][c] = values[i]
		}
	}
	lastAt := int(s.piece[headerSize-4]) | int(s.piece[headerSize-3])<<8
	s.piece = s.piece[lastAt+8<<col.selectorBits+(len(s.keys)*int(col.width)+7)/8:]
	s.rows -= len(s.keys)
	return true
}

// A Union gives the distinct keys of some runs, none of which repeats a key, in order.
type Union struct {
	heap []*Scanner // by their first keys
	last Key
}

// NewUnion returns the union of what some scanners read. None may have the zero Key.
func NewUnion(scanners []*Scanner) *Union {
	u := &Union{}
	for _, s := range scanners {
		if s.decode() {
			u.heap = append(u.heap, s)
		}
	}
	for i := len(u.heap)/2 - 1; i >= 0; i-- {
		u.siftDown(i)
	}
	return u
}

// Next fills the capacity of dst with the next keys. It returns none only at the end.
func (u *Union) Next(dst []Key) []Key {
	dst = dst[:0]
	for len(u.heap) > 0 && cap(dst)-len(dst) >= blockRows {
		s := u.heap[0]
		// IDs are given out in the order of the input, so a run tends to win many times in a row.
		n := len(s.keys)
		if rival := u.lesserChild(0); rival < len(u.heap) {
			bound := &u.heap[rival].keys[0]
			for n = 1; n < len(s.keys) && s.keys[n].Less(bound); {
				n++
			}
		}
		if s.keys[0] == u.last {
			dst = append(dst, s.keys[1:n]...)
		} else {
			dst = append(dst, s.keys[:n]...)
		}
		u.last, s.keys = s.keys[n-1], s.keys[n:]
		if len(s.keys) == 0 && !s.decode() {
			u.heap[0] = u.heap[len(u.heap)-1]
			u.heap = u.heap[:len(u.heap)-1]
		}
		u.siftDown(0)
	}
	return dst
}

func (u *Union) less(i, j int) bool { return u.heap[i].keys[0].Less(&u.heap[j].keys[0]) }

func (u *Union) lesserChild(parent int) int {
	child := 2*parent + 1
	if child+1 < len(u.heap) && u.less(child+1, child) {
		return child + 1
	}
	return child
}

func (u *Union) siftDown(at int) {
	for child := u.lesserChild(at); child < len(u.heap) && u.less(child, at); child = u.lesserChild(at) {
		u.heap[at], u.heap[child], at = u.heap[child], u.heap[at], child
	}
}
