package mapping

import (
	"context"
	"hash/maphash"

	"golang.org/x/sync/errgroup"

	"github.com/onticdb/ontic/internal/sized"
	"github.com/onticdb/ontic/rdf"
)

const (
	batchBytes      = 128 << 10
	batchesInFlight = 8
)

// A batch holds copies of quads, each as the sized keys of its four terms.
type batch struct {
	keys   []byte
	prints []fingerprint
}

// RunDistinct is Run without repeated quads. It needs up to 64 bytes for each quad. The visitor has a
// goroutine of its own, so that writing goes on beside mapping.
func (m *Mapping) RunDistinct(ctx context.Context, from Source, visit func(rdf.Quad) error, options ...Option) error {
	full, free := make(chan *batch, batchesInFlight), make(chan *batch, batchesInFlight)
	for range batchesInFlight {
		free <- new(batch)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		var seen fingerprintSet
		for b := range full {
			if err := b.visitNew(&seen, visit); err != nil {
				return err
			}
			b.keys, b.prints = b.keys[:0], b.prints[:0]
			free <- b
		}
		return nil
	})
	group.Go(func() error {
		defer close(full)
		b, seeds := <-free, [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}
		err := m.Run(ctx, from, func(_ Origin, q rdf.Quad) error {
			if b.add(q, seeds); len(b.keys) < batchBytes {
				return nil
			}
			full <- b
			select {
			case b = <-free:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		}, options...)
		if err == nil {
			full <- b
		}
		return err
	})
	return group.Wait()
}

func (b *batch) add(q rdf.Quad, seeds [2]maphash.Seed) {
	start := len(b.keys)
	b.keys = sized.Append(sized.Append(sized.Append(sized.Append(b.keys, q.S.Key()), q.P.Key()), q.O.Key()), q.G.Key())
	b.prints = append(b.prints, fingerprint{maphash.Bytes(seeds[0], b.keys[start:]), maphash.Bytes(seeds[1], b.keys[start:]) | 1})
}

func (b *batch) visitNew(seen *fingerprintSet, visit func(rdf.Quad) error) error {
	// A loop of its own lets the processor wait for several cache misses at once.
	for i, p := range b.prints {
		if !seen.add(p) {
			b.prints[i] = fingerprint{}
		}
	}
	rest := b.keys
	next := func() rdf.Term {
		var key []byte
		key, rest = sized.Cut(rest)
		return rdf.Borrow(key)
	}
	for _, p := range b.prints {
		q := rdf.Quad{S: next(), P: next(), O: next(), G: next()}
		if p == (fingerprint{}) {
			continue
		}
		if err := visit(q); err != nil {
			return err
		}
	}
	return nil
}

// A fingerprint stands for a quad, and is never zero. Its 127 bits come from random seeds, so the chance
// that any two of a billion quads share one is below one in 10^20.
type fingerprint [2]uint64

// A fingerprintSet is a hash table with linear probing. A fingerprint's place is its leading bits, so
// doubling the table moves them in order.
type fingerprintSet struct {
	slots       []fingerprint
	count, bits int
}

// add reports whether the fingerprint is new.
func (s *fingerprintSet) add(p fingerprint) bool {
	if s.count >= len(s.slots)/4*3 {
		s.grow()
	}
	for i := int(p[0] >> (64 - s.bits)); ; i = (i + 1) & (len(s.slots) - 1) {
		switch s.slots[i] {
		case p:
			return false
		case fingerprint{}:
			s.slots[i] = p
			s.count++
			return true
		}
	}
}

func (s *fingerprintSet) grow() {
	const leastBits = 8
	old := s.slots
	s.bits = max(s.bits+1, leastBits)
	s.slots, s.count = make([]fingerprint, 1<<s.bits), 0
	for _, p := range old {
		if p != (fingerprint{}) {
			s.add(p)
		}
	}
}
