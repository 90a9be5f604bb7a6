package sources

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/s2"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/sized"
	"github.com/onticdb/ontic/rdf"
)

// The entries that a dataset has taken from a source are in two kinds of records. A large first sync writes
// pages, each with the subjects of some hashes, since a record for each would cost more than the quads do.
// Pages never change once they count. Any other sync writes records of single subjects, which take the place
// of what a page says, so that a small change writes little.

// subject is the key of a subject's own record. With the zero Term it is the prefix of all those keys.
func (k keys) subject(node rdf.Term) string { return string(k) + "subject/" + node.Key() }

func (k keys) pages() string { return string(k) + "page/" }

func (k keys) page(number int) string { return fmt.Sprintf("%s%07x", k.pages(), number) }

// pageOf is stored with the pages, so it can never change.
func pageOf(subject rdf.Term, pages int) int {
	return int(xxhash.Sum64String(subject.Key()) % uint64(pages))
}

// A subject's record has its entries. Those of a large sync would not fit in its commit, so they are staged
// before it: the record then has the old entries and the new, and the value of [state.Commits] from which the
// new ones count. A sync replaces all that an earlier one staged in vain.
type subjectRecord struct {
	from     uint64 // 0 if it is not staged
	old, new []byte
	// paged says that a page has the subject, so that the record is needed even without entries.
	paged bool
}

func decodeSubject(record []byte) (r subjectRecord) {
	head, n := binary.Uvarint(record)
	r.from, r.paged = head>>1, head&1 == 1
	r.old, r.new = sized.Cut(record[n:])
	return r
}

func (r subjectRecord) encode() []byte {
	head := r.from << 1
	if r.paged {
		head++
	} else if len(r.old)+len(r.new) == 0 {
		return nil
	}
	record := make([]byte, 0, len(r.old)+len(r.new)+8)
	return append(sized.Append(binary.AppendUvarint(record, head), r.old), r.new...)
}

// entries returns those that count in a state.
func (r subjectRecord) entries(s *state) []byte {
	if r.from > s.Commits {
		return r.old
	}
	return r.new
}

// isUntidy reports whether the record was staged in vain, or keeps entries that no longer count.
func (r subjectRecord) isUntidy(s *state) bool { return r.from > s.Commits || len(r.old) > 0 }

// A page is the sized key and the sized entries of each of its subjects. It is stored compressed.
type page []byte

func (p page) with(subject rdf.Term, entries []byte) page {
	return sized.Append(sized.Append(p, subject.Key()), entries)
}

// encode drops the spare capacity, which would stay in memory until the next checkpoint.
func (p page) encode() []byte { return bytes.Clone(s2.EncodeSnappy(nil, p)) }

func (k keys) readPage(get getter, number int, space page) (page, error) {
	record, err := get(k.page(number))
	if err != nil {
		return nil, err
	}
	decoded, err := s2.Decode(space[:cap(space)], record)
	if err != nil {
		return nil, fmt.Errorf("the control record %q is damaged: %w", k.page(number), err)
	}
	return decoded, nil
}

// records yields what borrows from the page.
func (p page) records(yield func(rdf.Term, subjectRecord) bool) {
	for rest := []byte(p); len(rest) > 0; {
		var key, entries []byte
		key, rest = sized.Cut(rest)
		entries, rest = sized.Cut(rest)
		if !yield(rdf.Borrow(key), subjectRecord{new: entries, paged: true}) {
			return
		}
	}
}

// A recordReader finds the records of a source's subjects in one state.
type recordReader struct {
	keys  keys
	get   getter
	state *state
	page  page
}

// recordOf returns a record that is valid until the next call.
func (r *recordReader) recordOf(subject rdf.Term) (_ subjectRecord, err error) {
	record, err := r.get(r.keys.subject(subject))
	if record != nil {
		return decodeSubject(record), nil
	}
	if err != nil || r.state.Pages == 0 {
		return subjectRecord{}, err
	}
	r.page, err = r.keys.readPage(r.get, pageOf(subject, r.state.Pages), r.page)
	for other, record := range r.page.records {
		if other == subject {
			return record, nil
		}
	}
	return subjectRecord{}, err
}

// eachRecord visits the subjects that have one. The arguments are valid only during the call.
func (k keys) eachRecord(tx *dataset.Tx, s *state, visit func(rdf.Term, subjectRecord) error) error {
	// The subjects whose pages no longer count can be too many to hold, so a bit only says that one may be among them.
	const wordsPerPage, mostWords = 16, 1 << 19
	prefix, doubtful := k.subject(rdf.Term{}), make([]uint64, min(s.Pages*wordsPerPage+1, mostWords))
	bitOf := func(subject rdf.Term) (word *uint64, bit uint64) {
		hash := xxhash.Sum64String(subject.Key())
		return &doubtful[uint64(uint32(hash>>24))*uint64(len(doubtful))>>32], 1 << (hash >> 58)
	}
	err := tx.Scan(prefix, func(key string, value []byte) error {
		subject, record := rdf.FromKey(strings.TrimPrefix(key, prefix)), decodeSubject(value)
		if record.paged {
			word, bit := bitOf(subject)
			*word |= bit
		}
		return visit(subject, record)
	})
	var current page
	for number := 0; err == nil && number < s.Pages; number++ {
		current, err = k.readPage(tx.Get, number, current)
		for subject, record := range current.records {
			var own []byte
			if word, bit := bitOf(subject); err == nil && *word&bit != 0 {
				own, err = tx.Get(k.subject(subject))
			}
			if err == nil && (own == nil || !decodeSubject(own).paged) {
				err = visit(subject, record)
			}
		}
	}
	return err
}
