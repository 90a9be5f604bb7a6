package mapping

import (
	"strconv"

	"github.com/onticdb/ontic/internal/sized"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sources/table"
)

// indexChunkBytes is the most that an index allocates at a time for its keys and subjects.
const indexChunkBytes = 256 << 10

// A joinIndex has the subjects of a parent's rows by their keys. Most keys have one subject.
type joinIndex struct {
	first   map[string]rdf.Term
	several map[string][]rdf.Term
	// pairs keeps a parent that repeats its rows from multiplying the work of every child.
	pairs map[[2]string]bool
	chunk []byte
}

func newJoinIndex() *joinIndex {
	return &joinIndex{first: map[string]rdf.Term{}, several: map[string][]rdf.Term{}, pairs: map[[2]string]bool{}}
}

func (x *joinIndex) add(key string, subject rdf.Term) {
	first, known := x.first[key]
	if known && (first == subject || x.pairs[[2]string{key, subject.Key()}]) {
		return
	}
	key, subject = x.copy(key), rdf.FromKey(x.copy(subject.Key()))
	if !known {
		x.first[key] = subject
		return
	}
	subjects := x.several[key]
	if subjects == nil {
		subjects = []rdf.Term{first}
	}
	x.several[key], x.pairs[[2]string{key, subject.Key()}] = append(subjects, subject), true
}

func (x *joinIndex) copy(text string) string {
	if len(text) > cap(x.chunk)-len(x.chunk) {
		x.chunk = make([]byte, 0, max(len(text), min(2*cap(x.chunk), indexChunkBytes)))
	}
	x.chunk = append(x.chunk, text...)
	return rdf.Borrow(x.chunk[len(x.chunk)-len(text):]).Key()
}

// find returns the subjects that an index has for a key.
func (r *row) find(x *joinIndex, key string) []rdf.Term {
	if subjects := x.several[key]; subjects != nil {
		return subjects
	}
	subject, known := x.first[key]
	if !known {
		return nil
	}
	r.terms = append(r.terms, subject)
	return r.terms[len(r.terms)-1:]
}

// addTo puts the row's subjects in an index. A fault that this finds is found again when the row is mapped.
func (r *row) addTo(x *joinIndex, target *joinTarget) {
	earlier := r.fault
	subjects := r.generate(target.parent, target.parent.Subject)
	r.fault = earlier
	for _, key := range r.keys(target.key) {
		for _, subject := range subjects {
			x.add(key.Key(), subject)
		}
	}
}

// keys returns the row's values for one side of a join. They are held as terms only to share their memory.
// A null matches nothing, so it gives no key.
func (r *row) keys(side []Expression) []rdf.Term {
	count := 1
	for _, e := range side {
		count *= r.combinations(e, max(count, 1))
	}
	first := len(r.terms)
	for n := range count {
		var space [4]string
		parts := space[:0]
		for _, e := range side {
			ways := r.combinations(e, 1)
			parts = append(parts, keyText(r.value(e, n%ways, Literal)))
			n /= ways
		}
		start := len(r.text)
		for _, part := range parts {
			r.text = sized.Append(r.text, part)
		}
		r.keep(start)
	}
	return r.terms[first:]
}

// keyText returns a text that equal values share. Integers and decimals already do, as 1.0 is written 1.
func keyText(v table.Value) string {
	if v.Datatype == vocab.XSDDouble {
		if number, err := strconv.ParseFloat(v.Text, 64); err == nil {
			return strconv.FormatFloat(number, 'f', -1, 64)
		}
	}
	return v.Text
}
