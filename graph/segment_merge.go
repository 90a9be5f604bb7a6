package graph

import (
	"context"

	"github.com/onticdb/ontic/graph/internal/dict"
	"github.com/onticdb/ontic/graph/internal/mapped"
	"github.com/onticdb/ontic/rdf"
)

// A termList is a segment or a tail: keys in ascending order of their serial numbers.
type termList interface {
	Len() int
	Serial(index int) uint64
	AppendKey(dst []byte, index int) []byte
}

func (t *tail) Len() int { return t.keys.Len() }

func (t *tail) Serial(index int) uint64 {
	serial, _, _ := t.keys.GetAt(index)
	return serial
}

func (t *tail) AppendKey(dst []byte, index int) []byte {
	_, key, _ := t.keys.GetAt(index)
	return append(dst, key...)
}

// lists returns all the parts of the dictionary.
func (d *dictionary) lists() []termList {
	lists := append(asTermLists(d.segments), asTermLists(d.frozen)...)
	if d.tail != nil {
		lists = append(lists, d.tail)
	}
	return lists
}

// fitOneSegment reports whether the terms of some segments are few enough to be merged.
func fitOneSegment(segments []*dict.Segment) bool {
	total := 0
	for _, segment := range segments {
		total += segment.Len()
	}
	return total <= dict.MaxKeys
}

// mergeTerms writes the terms of some lists as one segment: all of them, or with keep only those
// that it accepts.
func mergeTerms(ctx context.Context, dir *mapped.Dir, lists []termList, keep func(list, index int) bool) (*dict.Segment, error) {
	return createSegment(dir, func(file *mapped.Writer) error {
		writer, next := dict.NewSegmentWriter(file), make([]int, len(lists))
		var key []byte
		var unwritten uint64 // serials below this are done, for lists may overlap
		for rows := 0; ; rows++ {
			if rows%cancelInterval == 0 && ctx.Err() != nil {
				return ctx.Err()
			}
			least, serial := -1, uint64(0)
			for i, list := range lists {
				if next[i] == list.Len() {
					continue
				}
				if head := list.Serial(next[i]); least < 0 || head < serial {
					least, serial = i, head
				}
			}
			if least < 0 {
				return writer.Close()
			}
			if serial >= unwritten && (keep == nil || keep(least, next[least])) {
				key = lists[least].AppendKey(key[:0], next[least])
				writer.Add(serial, rdf.Borrow(key).Key())
				unwritten = serial + 1
			}
			next[least]++
		}
	})
}

func createSegment(dir *mapped.Dir, fill func(*mapped.Writer) error) (*dict.Segment, error) {
	file, err := mapped.Create(dir, segmentExtension, fill)
	if err != nil {
		return nil, err
	}
	segment, err := dict.OpenSegment(file)
	if err != nil {
		file.Release()
		return nil, err
	}
	return segment, nil
}
