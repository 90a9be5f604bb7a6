package expr

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/memory/spill"
	"github.com/onticdb/ontic/rdf"
)

// localTermOverhead is the cost of a computed term's slice and map entries.
const localTermOverhead = 96

// localTerms numbers the terms that a query has computed, and that the snapshot lacks. The newest are in memory, and
// move to disk whenever the budget presses. It is safe for concurrent use.
type localTerms struct {
	mu sync.Mutex
	// terms are those from number spilled.count on.
	terms   []rdf.Term
	numbers map[rdf.Term]int
	text    arena
	bytes   int
	spilled spilledTerms
}

// number returns the number of a term, which it copies if that is new. The number is valid even with an error.
func (l *localTerms) number(account *memory.Account, t rdf.Term) (n int, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if n, ok := l.numbers[t]; ok {
		return n, nil
	} else if n, ok := l.spilled.find(t.Key()); ok {
		return n, nil
	}
	size := len(t.Key()) + localTermOverhead
	if len(l.terms) > 0 && !account.Allows(l.bytes, size) {
		if err = l.spilled.add(account, l.terms); err == nil {
			account.Release(l.bytes)
			l.terms, l.numbers, l.bytes = nil, nil, 0
		}
	}
	if l.numbers == nil {
		l.numbers = map[rdf.Term]int{}
	}
	t, n = rdf.FromKey(l.text.keep(t.Key())), l.spilled.count+len(l.terms)
	l.terms, l.numbers[t], l.bytes = append(l.terms, t), n, l.bytes+size
	return n, cmp.Or(err, account.Reserve(size))
}

func (l *localTerms) term(n int) rdf.Term {
	l.mu.Lock()
	defer l.mu.Unlock()
	if n < l.spilled.count {
		return rdf.FromKey(strings.Clone(l.spilled.key(n)))
	}
	return l.terms[n-l.spilled.count]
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

func (s *spilledTerms) find(key string) (n int, ok bool) {
	if s.count == 0 {
		return 0, false
	}
	hash := xxhash.Sum64String(key)
	for _, index := range s.indexes {
		for at := index.SearchHash(hash); at < index.Len() && index.Row(at)[0] == hash; at++ {
			if n := int(index.Row(at)[1]); s.key(n) == key {
				return n, true
			}
		}
	}
	return 0, false
}

// add gives some terms the next numbers.
func (s *spilledTerms) add(account *memory.Account, terms []rdf.Term) error {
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

func (s *spilledTerms) addKeys(account *memory.Account, terms []rdf.Term) (err error) {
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
func (s *spilledTerms) addIndex(account *memory.Account, terms []rdf.Term) error {
	const sizeRatio = 4
	rows := make([][2]uint64, len(terms))
	for i, t := range terms {
		rows[i] = [2]uint64{xxhash.Sum64String(t.Key()), uint64(s.count + i)}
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
