package raftstore

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/internal/sized"
)

// Position names the last batch in the view. Replicas at one position hold the same state.
func (v *View) Position() uint64 { return v.batch }

// Hash digests the view's quads, history and records. It reads them all.
func (v *View) Hash(ctx context.Context) (_ string, err error) {
	defer damage.Guard(&err)()
	v.Graph.Recheck()
	// IDs, and so the order of quads, differ between replicas. A sum of digests has no order.
	var sum [sha256.Size / 8]uint64
	var key, buffer []byte
	count := 0
	for q := range v.Graph.All() {
		buffer = buffer[:0]
		for _, id := range [...]graph.ID{q.S, q.P, q.O, q.G} {
			key = v.Graph.AppendKey(key[:0], id)
			buffer = sized.Append(buffer, key)
		}
		digest := sha256.Sum256(buffer)
		for i := range sum {
			sum[i] += binary.LittleEndian.Uint64(digest[8*i:])
		}
		if count++; count%4096 == 0 && ctx.Err() != nil {
			return "", ctx.Err()
		}
	}
	hash := sha256.New()
	hash.Write(v.Head.append(appendNumbers(nil, sum[:]...)))
	err = v.Records.Scan("", func(record Record) error {
		buffer = record.append(buffer[:0])
		hash.Write(buffer)
		return ctx.Err()
	})
	return hex.EncodeToString(hash.Sum(nil)), err
}
