package graph

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/onticdb/ontic/graph/internal/dict"
	"github.com/onticdb/ontic/graph/internal/mapped"
	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/memory/scratch"
	"github.com/onticdb/ontic/rdf"
)

// A load in parts is built in three readings of its stream, and then its runs are merged:
//
//  1. The terms of all parts are partitioned by hash, to find where each new one first occurs.
//  2. Those are written as one segment, and numbered in that order without gaps.
//  3. The quads of each part are given IDs, sorted, and kept as runs on disk.
//
// Beside one part, that holds a bit for each term of each part.

// A LoadPhase is a step in building a load that has parts.
type LoadPhase string

// The phases, in order.
const (
	FindingTerms LoadPhase = "finding terms"
	WritingTerms LoadPhase = "writing terms"
	SortingQuads LoadPhase = "sorting quads"
	MergingQuads LoadPhase = "merging quads"
)

// partTotals counts the finished parts of a load. A term counts once for each part that has it.
type partTotals struct{ count, quads, terms, termBytes int64 }

func (p *partTotals) add(other partTotals) {
	*p = partTotals{p.count + other.count, p.quads + other.quads, p.terms + other.terms, p.termBytes + other.termBytes}
}

// HasParts reports whether a closed load has outgrown its memory.
func (l *Load) HasParts() bool { return l.parts.count > 0 }

// endPart leaves the current part to the stream, and starts the next.
func (l *Load) endPart() {
	if l.stream == nil {
		l.startOwnStream()
	}
	l.noteGraphs()
	t := &l.table
	part := partTotals{1, int64(t.count + t.removalCount), int64(t.terms.Len()), t.terms.TextBytes()}
	l.stream.writePartEnd(part)
	l.parts.add(part)
	l.table = newLoadTable(t.terms.Next())
}

func (l *Load) startOwnStream() {
	file, err := l.options.Space.Create()
	l.stream, l.ownStream = &streamWriter{out: file, err: err}, file
	l.stream.writeTable(&l.table)
	l.options.Reread = func(read func(io.Reader) error) error {
		return read(bufio.NewReader(io.NewSectionReader(file, 0, file.Size())))
	}
}

// useUp lets go of the quads of a load that has been built.
func (l *Load) useUp() {
	l.table = loadTable{count: l.table.count, removalCount: l.table.removalCount}
	if l.ownStream != nil {
		_ = l.ownStream.Close() // Nothing in it is needed any more.
	}
}

func (l *Load) report(phase LoadPhase, done, total int64) {
	if l.options.Progress != nil && l.parts.count > 0 && phase != "" {
		l.options.Progress(phase, done, total)
	}
}

// readParts visits each term of each part. Unless endPart is nil, it then gives that the part's rows, in a
// table without terms.
func (l *Load) readParts(ctx context.Context, phase LoadPhase, reader *dict.IncrementReader, visit func(dict.Entry), endPart func(*loadTable) error) error {
	var done int64
	part := newLoadTable(nil)
	l.report(phase, 0, l.parts.quads)
	return readFrames(l.options.Reread, func(kind byte, body []byte) (err error) {
		switch kind {
		case quadsFrame, removalsFrame:
			if body, err = reader.Read(body, visit); err == nil && endPart != nil {
				part.readRows(body, kind == removalsFrame)
			}
		case partFrame:
			if endPart != nil {
				err = endPart(&part)
			}
			done, part = done+int64(takeUvarint(&body)), newLoadTable(nil)
			l.report(phase, done, l.parts.quads)
		}
		return cmp.Or(err, ctx.Err())
	})
}

// A bitSet can have bits set by several goroutines at once.
type bitSet []atomic.Uint64

func newBitSet(size int) bitSet { return make(bitSet, size/64+1) }

func (b bitSet) set(i uint64) {
	if !b.has(i) {
		b[i/64].Or(1 << (i % 64))
	}
}

func (b bitSet) has(i uint64) bool { return b[i/64].Load()>>(i%64)&1 == 1 }

// findNewTerms marks, among the terms of all parts, the first occurrence of each that the base lacks.
func (l *Load) findNewTerms(ctx context.Context, dir *mapped.Dir, base *Snapshot) (bitSet, error) {
	pool, reader := scratch.NewPool(dir.Space()), dict.NewIncrementReader()
	defer pool.Close()
	const builderBytesPerTerm = 32
	partition := reader.Partition(pool, l.parts.termBytes+l.parts.terms*builderBytesPerTerm)
	err := l.readParts(ctx, FindingTerms, reader, partition.Add, nil)
	if err = cmp.Or(err, pool.Err()); err != nil {
		return nil, err
	}
	firsts := newBitSet(int(l.parts.terms))
	mark := func(position uint64, key string, hash uint64) {
		if _, known := base.terms.find(key, hash); !known {
			firsts.set(position)
		}
	}
	var group sync.WaitGroup
	var failures [2]error
	for worker := range failures {
		group.Go(func() {
			defer damage.Guard(&failures[worker])()
			for bucket := worker; bucket < partition.Buckets() && ctx.Err() == nil; bucket += len(failures) {
				partition.EachDistinct(bucket, mark)
			}
		})
	}
	group.Wait()
	return firsts, cmp.Or(failures[0], failures[1], pool.Err(), ctx.Err())
}

// writeNewTerms numbers the marked terms from firstSerial.
func (l *Load) writeNewTerms(ctx context.Context, dir *mapped.Dir, firsts bitSet, firstSerial uint64) (*dict.Segment, error) {
	return createSegment(dir, func(file *mapped.Writer) error {
		reader := dict.NewIncrementReader()
		writer, position, serial := reader.SegmentWriter(file), uint64(0), firstSerial
		err := l.readParts(ctx, WritingTerms, reader, func(e dict.Entry) {
			if firsts.has(position) {
				writer.AddEntry(serial, e)
				serial++
			}
			position++
		}, nil)
		if err != nil {
			return err
		}
		return writer.Close()
	})
}

// buildParts is [builtLoad.build] for a load in parts.
func (b *builtLoad) buildParts(ctx context.Context, l *Load, target loadTarget) error {
	var base *Snapshot
	base, b.firstSerial = target.reserve(int(l.parts.terms), nil)
	b.endSerial = b.firstSerial + uint64(l.parts.terms)
	firsts, err := l.findNewTerms(ctx, b.dir, base)
	if err != nil {
		return err
	}
	if b.segment, err = l.writeNewTerms(ctx, b.dir, firsts, b.firstSerial); err != nil {
		return err
	}
	// Only from here on can other commits find the numbers of the load's terms.
	base = target.restart(b.segment)
	taken, err := b.yieldTakenTerms(ctx, base, target)
	if err != nil {
		return err
	}
	b.runs.start(b.dir, l, base)
	var ids []ID
	position, next := uint64(0), b.firstSerial
	resolve := func(e dict.Entry) {
		serial := next
		if !firsts.has(position) {
			serial = b.serialOf(e.Key, base)
		} else if next++; len(taken) > 0 {
			serial = cmp.Or(taken[serial], serial)
		}
		position++
		ids = append(ids, tagOf(rdf.FromKey(e.Key).Kind())|ID(serial))
	}
	// One part is sorted while the next is read.
	var sorting errgroup.Group
	defer func() { _ = sorting.Wait() }() // After a panic, nothing may be released under it.
	err = l.readParts(ctx, SortingQuads, dict.NewIncrementReader(), resolve, func(part *loadTable) error {
		if err := sorting.Wait(); err != nil {
			return err
		}
		table, own := *part, ids
		ids = make([]ID, 0, len(own))
		sorting.Go(func() error {
			return damage.Catch(func() error { return b.encodePart(ctx, newSortedPart(&table, own), base) })
		})
		return nil
	})
	if err = cmp.Or(sorting.Wait(), err); err != nil {
		return err
	}
	l.useUp()
	return b.writeLayer(ctx, l, base)
}

func (b *builtLoad) serialOf(key string, base *Snapshot) uint64 {
	hash := dict.Hash(key)
	serial, found := b.segment.Find(key, hash)
	if !found {
		serial, _ = base.terms.find(key, hash)
	}
	return serial
}

// yieldTakenTerms drops from the segment the terms that other commits have numbered while it was written.
// It returns their numbers, by those that they had in the segment.
func (b *builtLoad) yieldTakenTerms(ctx context.Context, base *Snapshot, target loadTarget) (map[uint64]uint64, error) {
	taken := map[uint64]uint64{}
	var key []byte
	for _, list := range base.terms.lists() {
		for i := list.Len() - 1; i >= 0 && list.Serial(i) >= b.endSerial; i-- {
			key = list.AppendKey(key[:0], i)
			text := rdf.Borrow(key).Key()
			if own, found := b.segment.Find(text, dict.Hash(text)); found {
				taken[own] = list.Serial(i)
			}
		}
	}
	if len(taken) == 0 {
		return nil, nil
	}
	whole := b.segment
	rest, err := mergeTerms(ctx, b.dir, []termList{whole}, func(_, index int) bool { return taken[whole.Serial(index)] == 0 })
	if err != nil {
		return nil, err
	}
	b.segment = rest
	target.findIn(rest)
	whole.File().Release()
	return taken, nil
}
