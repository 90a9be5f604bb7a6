package sparql

import (
	"sync"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/expr"
)

// A decoder turns rows of IDs into borrowed terms. It decodes a column only when its value changes.
type decoder struct {
	env   *expr.Env
	terms []rdf.Term
	ids   []graph.ID
	keys  [][]byte
}

// maxKeptKey is the largest buffer that a decoder keeps for the next query.
const maxKeptKey = 16 << 10

var decoders = sync.Pool{New: func() any { return new(decoder) }}

func newDecoder(env *expr.Env, width int) *decoder {
	d := decoders.Get().(*decoder)
	d.env = env
	d.terms, d.ids = append(d.terms[:0], make([]rdf.Term, width)...), append(d.ids[:0], make([]graph.ID, width)...)
	d.keys = append(d.keys, make([][]byte, max(0, width-len(d.keys)))...)
	return d
}

func (d *decoder) set(column int, id graph.ID) {
	if id == d.ids[column] {
		return
	}
	d.ids[column], d.terms[column] = id, rdf.Term{}
	if id != graph.None {
		d.keys[column] = d.env.AppendKey(d.keys[column][:0], id)
		d.terms[column] = rdf.Borrow(d.keys[column])
	}
}

func (d *decoder) release() {
	for i, key := range d.keys {
		if cap(key) > maxKeptKey {
			d.keys[i] = nil
		}
	}
	clear(d.terms)
	d.env = nil
	decoders.Put(d)
}
