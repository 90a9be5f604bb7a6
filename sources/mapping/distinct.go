package mapping

import (
	"context"
	"hash/maphash"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/onticdb/ontic/internal/sized"
	"github.com/onticdb/ontic/internal/slab"
	"github.com/onticdb/ontic/rdf"
)

const (
	batchBytes      = 128 << 10
	batchesInFlight = 32
)

// A batch holds copies of quads, each as the sized keys of its four terms.
type batch struct {
	keys []byte
	ends []int
}

// RunDistinct is Run without repeated quads. It remembers each by a 16-byte hash. The visitor has a
// goroutine of its own, so that writing goes on beside mapping.
func (m *Mapping) RunDistinct(ctx context.Context, from Source, visit func(rdf.Quad) error, options ...Option) error {
	full, free := make(chan *batch, batchesInFlight), make(chan *batch, batchesInFlight)
	for range batchesInFlight {
		free <- new(batch)
	}
	r := m.newRun(from, options)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		seen := fingerprintSet{pool: r.pool, seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}}
		for b := range full {
			if err := b.visitNew(&seen, visit); err != nil {
				return err
			}
			b.keys, b.ends = b.keys[:0], b.ends[:0]
			free <- b
		}
		return nil
	})
	group.Go(func() error {
		defer close(full)
		b := <-free
		err := r.mapAll(ctx, func(_ Origin, q rdf.Quad) error {
			if b.add(q); len(b.keys) < batchBytes {
				return nil
			}
			full <- b
			select {
			case b = <-free:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
		if err == nil {
			full <- b
		}
		return err
	})
	return group.Wait()
}

func (b *batch) add(q rdf.Quad) {
	b.keys = sized.Append(sized.Append(sized.Append(sized.Append(b.keys, q.S.Key()), q.P.Key()), q.O.Key()), q.G.Key())
	b.ends = append(b.ends, len(b.keys))
}

func (b *batch) visitNew(seen *fingerprintSet, visit func(rdf.Quad) error) error {
	if err := seen.makeRoom(len(b.ends)); err != nil {
		return err
	}
	rest := b.keys
	next := func() rdf.Term {
		var key []byte
		key, rest = sized.Cut(rest)
		return rdf.Borrow(key)
	}
	for _, isNew := range seen.addAll(b) {
		q := rdf.Quad{S: next(), P: next(), O: next(), G: next()}
		if !isNew {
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
// growing the table moves them in order.
type fingerprintSet struct {
	pool        *slab.Pool
	slots       []fingerprint
	count, bits int
	seeds       [2]maphash.Seed

	prints []fingerprint // of the last batch
	added  []bool
}

// addAll reports which quads of a batch, for which there is room, are new. It first brings their slots into the cache, as [row.flush] does.
func (s *fingerprintSet) addAll(b *batch) []bool {
	prints, start := s.prints[:0], 0
	for _, end := range b.ends {
		prints = append(prints, fingerprint{maphash.Bytes(s.seeds[0], b.keys[start:end]), maphash.Bytes(s.seeds[1], b.keys[start:end]) | 1})
		start = end
	}
	s.prints = prints
	var sum uint64
	for _, p := range prints {
		sum += s.slots[s.place(p)][0]
	}
	runtime.KeepAlive(sum)
	s.added = s.added[:0]
	for _, p := range prints {
		s.added = append(s.added, s.add(p))
	}
	return s.added
}

func (s *fingerprintSet) place(p fingerprint) int { return int(p[0] >> (64 - s.bits)) }

// add reports whether a fingerprint, for which there is room, is new.
func (s *fingerprintSet) add(p fingerprint) bool {
	for i := s.place(p); ; i = (i + 1) & (len(s.slots) - 1) {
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

func (s *fingerprintSet) makeRoom(more int) (err error) {
	for err == nil && s.count+more >= len(s.slots)/4*3 {
		err = s.grow()
	}
	return err
}

func (s *fingerprintSet) grow() (err error) {
	// Fresh memory is slow to touch, so the table skips every other size until it takes 256 MiB.
	const leastBits, largeBits = 8, 24
	old := s.slots
	if s.bits = max(s.bits+1, leastBits); s.bits < largeBits {
		s.bits += s.bits % 2
	}
	if s.slots, err = slab.Make[fingerprint](s.pool, 1<<s.bits); err != nil {
		return err
	}
	s.count = 0
	for _, p := range old {
		if p != (fingerprint{}) {
			s.add(p)
		}
	}
	slab.Free(s.pool, old)
	return nil
}
