package dict

import (
	"encoding/binary"
	"math/bits"
	"runtime"
	"sync"

	"github.com/onticdb/ontic/graph/internal/mapped"
	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/memory/spill"
)

// The sections of a segment's file.
const (
	entriesSection    = iota
	offsetsSection    // 5 bytes for each entry and for the end
	extentsSection    // see extent
	slotsSection      // an open-addressed table of uint32: low bits of the hash above index+1
	prefixesSection   // the prefixes, end to end
	prefixEndsSection // uint32
	tableSection      // the Huffman table, if any
	summariesSection  // a Summary for each entry; a segment of format 1 has none
	homesSection      // uint64: how many of the slots a search can start at; in format 1 all, and searches wrap around
)

const offsetSize = 5

// An extent gives consecutive serial numbers to the entries from index up to the next extent's.
type extent struct{ serial, index uint64 }

// A Segment is an immutable file of keys with ascending serial numbers.
type Segment struct {
	decoder
	file      *mapped.File
	entries   mapped.Section
	offsets   mapped.Section
	table     mapped.Section // of slots
	summaries mapped.Section
	slots     []uint32
	homes     int

	extentTable mapped.Section
	extents     []extent // read through extentAt
	first, end  extent   // the last extent only marks the end

	// Derived holds what readers have worked out from the keys.
	Derived sync.Map
}

// OpenSegment reads a file that a SegmentWriter wrote.
func OpenSegment(file *mapped.File) (*Segment, error) {
	s := &Segment{file: file, entries: file.Section(entriesSection), offsets: file.Section(offsetsSection), table: file.Section(slotsSection)}
	s.slots = spill.Words[uint32](s.table.Data)
	s.homes = len(s.slots)
	return s, damage.Catch(func() error {
		s.prefixes = file.Section(prefixesSection).CopyAll()
		s.prefixEnds = spill.Words[uint32](file.Section(prefixEndsSection).CopyAll())
		extents := file.Section(extentsSection)
		s.extentTable = extents.Table(0, len(extents.Data))
		s.extents = spill.Words[extent](s.extentTable.Data)
		s.first, s.end = s.extentAt(0), s.extentAt(len(s.extents)-1)
		if file.Sections() > homesSection {
			if summaries := file.Section(summariesSection); len(summaries.Data) == summarySize*s.Len() {
				s.summaries = summaries
			}
			s.homes = int(binary.LittleEndian.Uint64(file.Section(homesSection).CopyAll()))
		}
		if table := file.Section(tableSection).CopyAll(); len(table) > 0 {
			return s.setTable(table)
		}
		return nil
	})
}

// File returns the segment's file.
func (s *Segment) File() *mapped.File { return s.file }

// Len returns the number of keys.
func (s *Segment) Len() int { return int(s.end.index) }

func (s *Segment) extentAt(i int) extent {
	const size = 16
	s.extentTable.Check(size*i, size*i+size)
	return s.extents[i]
}

// AppendKey appends the key at an index to dst.
func (s *Segment) AppendKey(dst []byte, index int) []byte { return s.appendKey(dst, s.entryAt(index)) }

// Prefetch brings the entries at some indexes into the processor's cache. Its loads do not depend on
// each other, so their waits overlap, unlike those of decoding the keys one by one.
func (s *Segment) Prefetch(indexes []int) {
	var sum byte
	for _, index := range indexes {
		sum += s.offsets.Data[index*offsetSize]
	}
	for _, index := range indexes {
		sum += s.entryAt(index)[0]
	}
	runtime.KeepAlive(sum) // or the loads would be compiled away
}

func (s *Segment) entryAt(index int) []byte {
	s.offsets.Check(index*offsetSize, (index+2)*offsetSize)
	from, to := s.boundsOf(index)
	s.entries.Check(from, to)
	return s.entries.Data[from:to]
}

// boundsOf returns where an entry lies. The caller checks the offsets.
func (s *Segment) boundsOf(index int) (from, to int) {
	const mask = 1<<(8*offsetSize) - 1
	at := s.offsets.Data[index*offsetSize:][:offsetSize+8]
	return int(binary.LittleEndian.Uint64(at) & mask), int(binary.LittleEndian.Uint64(at[offsetSize:]) & mask)
}

func (s *Segment) slot(i int) uint32 {
	s.table.Check(4*i, 4*i+4)
	return s.slots[i]
}

// Index returns the index of the key with a serial number.
func (s *Segment) Index(serial uint64) (index int, ok bool) {
	first, count := s.extentOf(serial)
	return int(first.index + serial - first.serial), serial-first.serial < count
}

// extentOf returns the extent that would have a serial number, and the number of its entries.
func (s *Segment) extentOf(serial uint64) (_ extent, count uint64) {
	if serial < s.first.serial || serial >= s.end.serial {
		return extent{}, 0
	}
	from, to := s.first, s.end
	for lo, hi := 0, len(s.extents)-1; hi-lo > 1; {
		mid := (lo + hi) / 2
		if e := s.extentAt(mid); e.serial <= serial {
			lo, from = mid, e
		} else {
			hi, to = mid, e
		}
	}
	return from, to.index - from.index
}

// Serial returns the serial number of the key at an index.
func (s *Segment) Serial(index int) uint64 {
	from := s.first
	for lo, hi := 0, len(s.extents)-1; hi-lo > 1; {
		mid := (lo + hi) / 2
		if e := s.extentAt(mid); e.index <= uint64(index) {
			lo, from = mid, e
		} else {
			hi = mid
		}
	}
	return from.serial + uint64(index) - from.index
}

// Find returns the serial number of a key.
func (s *Segment) Find(key string, hash uint64) (serial uint64, ok bool) {
	indexBits := bits.Len(uint(s.Len()))
	for i := firstSlot(hash, s.homes); ; i = nextSlot(i, len(s.slots)) {
		slot := s.slot(i)
		if slot == 0 {
			return 0, false
		}
		if index := int(slot^uint32(hash)<<indexBits) - 1; uint(index) < uint(s.Len()) && s.matches(s.entryAt(index), key) {
			return s.Serial(index), true
		}
	}
}

func firstSlot(hash uint64, slots int) int { return int(hash >> 32 * uint64(slots) >> 32) }

func nextSlot(i, slots int) int {
	if i+1 == slots {
		return 0
	}
	return i + 1
}
