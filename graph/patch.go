package graph

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/onticdb/ontic/internal/sized"
	"github.com/onticdb/ontic/rdf"
)

// A patch is a change written by term, so that it means the same on every replica. Each quad is a
// flag byte and then, for each of S, P, O and G that differs from the quad before, the uvarint
// length of its key and the key. Bits 0 to 3 of the flags mark the positions that follow.
const patchRemoves = 1 << 4

// ErrBadPatch is returned for bytes that AppendPatch did not write.
var ErrBadPatch = errors.New("malformed patch")

// AppendPatch appends the transaction's net effect to dst. No effect is no bytes.
func (t *Txn) AppendPatch(dst []byte) []byte {
	changes := t.Changes()
	var last [4]ID
	for _, side := range [...]int{removed, added} {
		for q := range changes.side(side) {
			flagsAt := len(dst)
			dst = append(dst, byte(side*patchRemoves))
			for i, id := range [...]ID{q.S, q.P, q.O, q.G} {
				if id != last[i] {
					dst[flagsAt] |= 1 << i
					dst, last[i] = t.view.appendSizedKey(dst, id), id
				}
			}
		}
	}
	return dst
}

func (s *Snapshot) appendSizedKey(dst []byte, id ID) []byte {
	start := len(dst)
	dst = s.AppendKey(dst, id)
	var size [binary.MaxVarintLen64]byte
	return slices.Insert(dst, start, binary.AppendUvarint(size[:0], uint64(len(dst)-start))...)
}

// ReadPatch calls visit for each quad of a patch, removals first. The terms borrow from patch.
func ReadPatch(patch []byte, visit func(added bool, q rdf.Quad) error) error {
	var terms [4]rdf.Term
	for len(patch) > 0 {
		flags := patch[0]
		patch = patch[1:]
		for i := range terms {
			if flags&(1<<i) == 0 {
				continue
			}
			key, rest, whole := sized.TryCut(patch)
			terms[i], patch = rdf.Borrow(key), rest
			if !whole || !terms[i].HasSoundKey() {
				return ErrBadPatch
			}
		}
		if terms[0].IsZero() || terms[1].IsZero() || terms[2].IsZero() {
			return ErrBadPatch
		}
		if err := visit(flags&patchRemoves == 0, rdf.Quad{S: terms[0], P: terms[1], O: terms[2], G: terms[3]}); err != nil {
			return err
		}
	}
	return nil
}

// ApplyPatch makes a patch's changes.
func (t *Txn) ApplyPatch(patch []byte) error {
	return ReadPatch(patch, func(added bool, q rdf.Quad) error {
		if added {
			t.InsertTerms(q)
		} else {
			t.DeleteTerms(q)
		}
		return nil
	})
}
