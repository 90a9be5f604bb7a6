package graph

import (
	"slices"
	"sync"

	"github.com/onticdb/ontic/graph/internal/dict"
	"github.com/onticdb/ontic/rdf"
)

// MaxTextBytes bounds the keys that [Snapshot.Texts] gives, and so the time and memory of a batch.
const MaxTextBytes = dict.MaxTextBytes

// A Text is a term's key in two parts: Value is its [rdf.Term.Value], and Head is what precedes that.
type Text = dict.Text

// TextOf returns the text of a term, with which it shares memory.
func TextOf(t rdf.Term) Text { return dict.TextOf(t) }

// Texts sets dst[row] to the text of ids[row] for some rows, all of whose IDs are in the dictionary. It gives
// the zero Text for a long key. A literal is mostly read where it is stored, and the rest are appended to
// buffer, so a text is valid only as long as both the snapshot and the returned buffer are.
func (s *Snapshot) Texts(dst []Text, ids []ID, rows []int32, buffer []byte) []byte {
	s.terms.bySegment(ids, rows, func(segment *dict.Segment, serials []uint64, rows []int32) (read int) {
		if segment == nil {
			dst[rows[0]], buffer = dict.CutText(s.AppendKey(buffer, ids[rows[0]]), len(buffer))
			return 1
		}
		read, buffer = segment.Texts(dst, serials, rows, buffer)
		return read
	})
	return buffer
}

// A Summary is the value of a number, or a few bytes of a string that settle most tests of it.
type Summary = dict.Summary

// The layout of a string's [Summary].
const (
	FirstByte    = dict.FirstByte
	LanguageByte = dict.LanguageByte
	LastByte     = dict.LastByte
	LengthByte   = dict.LengthByte
	StartBytes   = dict.StartBytes
	LongText     = dict.LongText
)

// SummaryOf returns the summary of a string.
func SummaryOf(text string) Summary { return dict.SummaryOf(text) }

// Summaries is [Snapshot.Texts] for the summary of each literal, and gives zero where that is not at hand.
func (s *Snapshot) Summaries(dst []Summary, ids []ID, rows []int32) {
	s.terms.bySegment(ids, rows, func(segment *dict.Segment, serials []uint64, rows []int32) int {
		if segment == nil {
			dst[rows[0]] = Summary{}
			return 1
		}
		return segment.Summaries(dst, serials, rows)
	})
}

// bySegment has read take as many of the next rows as it can. It is given the segment that has the first, or nil.
func (d *dictionary) bySegment(ids []ID, rows []int32, read func(_ *dict.Segment, serials []uint64, rows []int32) int) {
	serials, _ := serialBuffers.Get().(*[dict.MaxTexts]uint64)
	defer serialBuffers.Put(serials)
	for chunk := range slices.Chunk(rows, len(serials)) {
		for i, row := range chunk {
			serials[i] = ids[row].payload()
		}
		for done := 0; done < len(chunk); {
			done += read(d.segmentOf(serials[done]), serials[done:len(chunk)], chunk[done:])
		}
	}
}

var serialBuffers = sync.Pool{New: func() any { return new([dict.MaxTexts]uint64) }}

func (d *dictionary) segmentOf(serial uint64) *dict.Segment {
	for _, segment := range d.segments {
		if _, ok := segment.Index(serial); ok {
			return segment
		}
	}
	return nil
}
