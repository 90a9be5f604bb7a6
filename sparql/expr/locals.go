package expr

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/onticdb/ontic/internal/slab"
	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/memory/spill"
	"github.com/onticdb/ontic/rdf"
)

// localTerms numbers the terms that a query has computed, and that the snapshot lacks. The newest are in memory, and
// move to disk whenever the budget presses. It is safe for concurrent use.
type localTerms struct {
	mu sync.Mutex
	// terms are those from number spilled.count on.
	terms []hashedTerm
	// slots is a hash table with linear probing, at most half full. It has places in terms, plus one.
	slots   []uint32
	text    arena
	bytes   int
	spilled spilledTerms
}

type hashedTerm struct {
	rdf.Term
	hash uint64
}

// slotOf returns the slot where a term is or belongs. The zero Term finds an empty one.
func (l *localTerms) slotOf(t hashedTerm) *uint32 {
	for at := t.hash; ; at++ {
		slot := &l.slots[at&uint64(len(l.slots)-1)]
		if *slot == 0 || !t.IsZero() && l.terms[*slot-1].hash == t.hash && l.terms[*slot-1].Term == t.Term {
			return slot
		}
	}
}

// number returns the number of a term, which it copies if that is new. The number is valid even with an error.
func (l *localTerms) number(account *memory.Account, term rdf.Term) (n int, err error) {
	t := hashedTerm{term, xxhash.Sum64String(term.Key())}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.terms) > 0 {
		if place := *l.slotOf(t); place != 0 {
			return l.spilled.count + int(place) - 1, nil
		}
	}
	if n, ok := l.spilled.find(t); ok {
		return n, nil
	}
	if len(l.terms) > 0 && (len(l.terms) == math.MaxInt32 || !account.Allows(l.bytes, len(t.Key())+l.growth())) {
		if err = l.spilled.add(account, l.terms); err == nil {
			account.Release(l.bytes)
			l.terms, l.slots, l.bytes = nil, nil, 0
		}
	}
	size := len(t.Key()) + l.growth()
	if len(l.terms) == cap(l.terms) {
		l.grow()
	}
	t.Term = rdf.FromKey(l.text.keep(t.Key()))
	l.terms, l.bytes = append(l.terms, t), l.bytes+size
	*l.slotOf(hashedTerm{hash: t.hash}) = uint32(len(l.terms))
	return l.spilled.count + len(l.terms) - 1, cmp.Or(err, account.Reserve(size))
}

const firstLocalTerms = 8

// growth returns the bytes that the tables need for one more term.
func (l *localTerms) growth() int {
	if len(l.terms) < cap(l.terms) {
		return 0
	}
	return max(cap(l.terms), firstLocalTerms) * (sizeOf[hashedTerm]() + 2*sizeOf[uint32]())
}

func (l *localTerms) grow() {
	size := max(2*cap(l.terms), firstLocalTerms)
	l.terms, l.slots = append(make([]hashedTerm, 0, size), l.terms...), slab.NewTable[uint32](2*size)
	for i, t := range l.terms {
		*l.slotOf(hashedTerm{hash: t.hash}) = uint32(i + 1)
	}
}

func (l *localTerms) term(n int) rdf.Term {
	l.mu.Lock()
	defer l.mu.Unlock()
	if n < l.spilled.count {
		return rdf.FromKey(strings.Clone(l.spilled.key(n)))
	}
	return l.terms[n-l.spilled.count].Term
}

func (l *localTerms) appendKey(dst []byte, n int) []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	if n < l.spilled.count {
		return append(dst, l.spilled.key(n)...)
	}
	return append(dst, l.terms[n-l.spilled.count].Key()...)
}

// spilledTerms is a dictionary in files that are only ever written at their ends.
type spilledTerms struct {
	count int
	// keys has one key after another, and ends where each of them ends.
	keysFile, endsFile *spill.File
	keys               []byte
	ends               []uint64
	// indexes have a row of hash and number for each term, in order of hash. Each is several times the size of the next.
	indexes []*spill.Table[uint64]
	// err is why no more can be added. The terms from before can still be read.
	err error
}

// key returns a key that is valid until more terms are added.
func (s *spilledTerms) key(n int) string {
	var start uint64
	if n > 0 {
		start = s.ends[n-1]
	}
	return rdf.Borrow(s.keys[start:s.ends[n]]).Key()
}

func (s *spilledTerms) find(t hashedTerm) (n int, ok bool) {
	for _, index := range s.indexes {
		for at := index.SearchHash(t.hash); at < index.Len() && index.Row(at)[0] == t.hash; at++ {
			if n := int(index.Row(at)[1]); s.key(n) == t.Key() {
				return n, true
			}
		}
	}
	return 0, false
}

// add gives some terms the next numbers.
func (s *spilledTerms) add(account *memory.Account, terms []hashedTerm) error {
	if s.err == nil {
		s.err = s.addKeys(account, terms)
	}
	if s.err == nil {
		s.err = s.addIndex(account, terms)
	}
	if s.err == nil {
		s.count += len(terms)
	}
	return s.err
}

func (s *spilledTerms) addKeys(account *memory.Account, terms []hashedTerm) (err error) {
	const bufferBytes = 64 << 10
	for _, file := range [...]**spill.File{&s.keysFile, &s.endsFile} {
		if *file == nil {
			if *file, err = account.CreateFile(); err != nil {
				return err
			}
		}
	}
	ends, buffer := make([]uint64, len(terms)), []byte(nil)
	for i, t := range terms {
		buffer = append(buffer, t.Key()...)
		ends[i] = uint64(s.keysFile.Size()) + uint64(len(buffer))
		if len(buffer) >= bufferBytes || i == len(terms)-1 {
			if _, err := s.keysFile.Write(buffer); err != nil {
				return err
			}
			buffer = buffer[:0]
		}
	}
	if _, err := s.endsFile.Write(spill.Bytes(ends)); err != nil {
		return err
	}
	keys, err := s.keysFile.View()
	if err != nil {
		return err
	}
	s.keys = keys
	mapped, err := s.endsFile.View()
	if err != nil {
		return err
	}
	s.ends = spill.Words[uint64](mapped)
	return nil
}

// addIndex writes one index for some terms and for the last indexes, as far as those are not much larger.
func (s *spilledTerms) addIndex(account *memory.Account, terms []hashedTerm) error {
	const sizeRatio = 4
	rows := make([][2]uint64, len(terms))
	for i, t := range terms {
		rows[i] = [2]uint64{t.hash, uint64(s.count + i)}
	}
	slices.SortFunc(rows, func(a, b [2]uint64) int { return cmp.Compare(a[0], b[0]) })
	kept, total := len(s.indexes), len(rows)
	for kept > 0 && s.indexes[kept-1].Len() <= sizeRatio*total {
		kept--
		total += s.indexes[kept].Len()
	}
	file, err := account.CreateFile()
	if err != nil {
		return err
	}
	index, older := spill.NewTable[uint64](file, 2), s.indexes[kept:]
	if err := mergeIndexes(index, rows, older); err != nil {
		return err
	}
	for _, replaced := range older {
		replaced.Close()
	}
	s.indexes = append(s.indexes[:kept], index)
	return nil
}

func mergeIndexes(dst *spill.Table[uint64], rows [][2]uint64, older []*spill.Table[uint64]) error {
	read := make([]int, len(older))
	for {
		var least []uint64
		from := -1
		if len(rows) > 0 {
			least = rows[0][:]
		}
		for i, index := range older {
			if read[i] < index.Len() && (least == nil || index.Row(read[i])[0] < least[0]) {
				least, from = index.Row(read[i]), i
			}
		}
		switch {
		case least == nil:
			return dst.Finish()
		case from < 0:
			rows = rows[1:]
		default:
			read[from]++
		}
		if err := dst.Append(least); err != nil {
			return err
		}
	}
}
