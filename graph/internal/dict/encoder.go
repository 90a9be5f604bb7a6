package dict

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/klauspost/compress/huff0"

	"github.com/onticdb/ontic/rdf"
)

const (
	maxPrefixes     = 1 << 17
	maxPrefixLength = 512
	// Names, labels and titles are shorter, and stay plain so that a query scans them where they lie.
	minCodedLength = 384
	sampleSize     = 32 << 10
)

// An encoder turns keys into entries. It learns prefixes as they come, and its code table from the
// first long texts, which themselves stay plain.
type encoder struct {
	decoder
	prefixNumbers map[string]uint64
	sample        []byte
	table         []byte
	scratch       huff0.Scratch
}

func newEncoder() *encoder {
	return &encoder{decoder: decoder{prefixEnds: []uint32{0, 0}}, prefixNumbers: map[string]uint64{"": 0}}
}

func (e *encoder) appendEntry(dst []byte, key string) []byte {
	number, length := e.prefixFor(key)
	rest := key[length:]
	if coded := e.code(rest); coded != nil {
		dst = binary.AppendUvarint(binary.AppendUvarint(dst, number<<1|1), uint64(len(rest)))
		return append(dst, coded...)
	}
	return append(binary.AppendUvarint(dst, number<<1), rest...)
}

func (e *encoder) prefixFor(key string) (number uint64, length int) {
	term := rdf.FromKey(key)
	length = max(len(key)-len(term.Value()), 1)
	switch {
	case term.IsIRI():
		length = namespaceLength(key)
	case term.IsTriple():
		length = 1
	}
	// Once the table is full, an IRI falls back on the longest known namespace above it.
	for length > 0 && length <= maxPrefixLength {
		if number, ok := e.prefixNumbers[key[:length]]; ok {
			return number, length
		}
		if len(e.prefixNumbers) < maxPrefixes {
			return e.addPrefix(key[:length]), length
		}
		length = namespaceLength(key[:length])
	}
	return 0, 0
}

func namespaceLength(key string) int {
	for i := len(key) - 2; i > 0; i-- {
		if c := key[i]; c == '/' || c == '#' || c == ':' {
			return i + 1
		}
	}
	return 0
}

func (e *encoder) addPrefix(prefix string) uint64 {
	number := uint64(len(e.prefixEnds) - 1)
	e.prefixes = append(e.prefixes, prefix...)
	e.prefixEnds = append(e.prefixEnds, uint32(len(e.prefixes)))
	e.prefixNumbers[strings.Clone(prefix)] = number
	return number
}

// code returns nil for text that stays plain.
func (e *encoder) code(text string) []byte {
	if len(text) < minCodedLength || len(text) > huff0.BlockSizeMax {
		return nil
	}
	if e.table == nil {
		e.sample = append(e.sample, text[:min(len(text), sampleSize)]...)
		if len(e.sample) >= sampleSize {
			e.train()
		}
		return nil
	}
	coded, _, err := huff0.Compress4X(bytesOf(text), &e.scratch)
	if err != nil { // it has a byte that the table lacks, or would not shrink
		return nil
	}
	return coded
}

// train makes the code table. If the sample does not compress, sampling starts again.
func (e *encoder) train() {
	sample := slices.Concat(e.sample, []byte("\t\n\r"))
	e.sample = nil
	last := byte('~')
	if slices.Max(sample) > last {
		last = 0xf4 // the greatest byte of UTF-8
	}
	for c := byte(' '); c <= last; c++ {
		sample = append(sample, c)
	}
	e.scratch.Reuse = huff0.ReusePolicyNone
	if _, _, err := huff0.Compress4X(sample, &e.scratch); err != nil {
		return
	}
	if table := slices.Clone(e.scratch.OutTable); e.setTable(table) == nil {
		e.table, e.scratch.Reuse = table, huff0.ReusePolicyMust
	}
}
