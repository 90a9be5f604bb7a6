package run

import (
	"encoding/binary"
	"unsafe"
)

// A column is one column of one block. Its loads skip bounds checks, which would double the cost
// of a search: the block's checksum has vouched for the headers, and the run ends in padding.
type column struct {
	bases        unsafe.Pointer
	codes        unsafe.Pointer
	width        uint
	selectorBits uint
	mask         uint64
	selectorMask uint64
}

func (c *column) open(block []byte, index int) {
	header := binary.LittleEndian.Uint32(block[4*index:])
	c.width, c.selectorBits = uint(header>>16&0xff), uint(header>>24)&7
	c.bases = unsafe.Pointer(&block[header&0xffff])
	c.codes = unsafe.Add(c.bases, 8<<c.selectorBits)
	c.mask, c.selectorMask = 1<<c.width-1, 1<<c.selectorBits-1
}

func load(at unsafe.Pointer, offset uint) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(at, offset))[:])
}

func (c *column) at(row int) uint64 {
	bit := uint(row) * c.width
	code := load(c.codes, bit>>3) >> (bit & 7) & c.mask
	return load(c.bases, uint(code&c.selectorMask)*8) + code>>(c.selectorBits&7)
}

// between narrows rows [from, to), which are sorted, to those with values from least to most.
func (c *column) between(from, to int, least, most uint64) (int, int) {
	if c.width == 0 {
		switch v := load(c.bases, 0); {
		case v < least:
			return to, to
		case v > most:
			return from, from
		default:
			return from, to
		}
	}
	from = c.firstAtLeast(from, to, least)
	// Most matches are a few rows long, so their end is found by doubling.
	end, step := from, 1
	for end+step <= to && c.at(end+step-1) <= most {
		end += step
		step *= 2
	}
	if end == to {
		return from, to
	}
	return from, c.firstAbove(end, min(end+step-1, to), most)
}

func (c *column) firstAtLeast(from, to int, value uint64) int {
	if value == 0 {
		return from
	}
	return c.firstAbove(from, to, value-1)
}

func (c *column) firstAbove(from, to int, value uint64) int {
	for from < to {
		if mid := int(uint(from+to) >> 1); c.at(mid) <= value {
			from = mid + 1
		} else {
			to = mid
		}
	}
	return from
}

func unpack[T ~uint64](c *column, dst []T, row int) {
	if c.selectorBits > 0 {
		// The fields are copied, or each store to dst would have them read again.
		bases, codes, width, mask, selectorMask, selectorBits := c.bases, c.codes, c.width, c.mask, c.selectorMask, c.selectorBits&7
		bit := uint(row) * width
		for i := range dst {
			code := load(codes, bit>>3) >> (bit & 7) & mask
			dst[i], bit = T(load(bases, uint(code&selectorMask)*8)+code>>selectorBits), bit+width
		}
		return
	}
	base, codes, width, mask := load(c.bases, 0), c.codes, c.width, c.mask
	bit := uint(row) * width
	// One load holds 57 bits, and so several narrow codes.
	switch shift := width & 63; {
	case width == 0:
		for ; len(dst) >= 4; dst = dst[4:] {
			dst[0], dst[1], dst[2], dst[3] = T(base), T(base), T(base), T(base)
		}
	case 4*width <= maxPackedWidth:
		for ; len(dst) >= 4; dst, bit = dst[4:], bit+4*width {
			a := load(codes, bit>>3) >> (bit & 7)
			b := a >> shift
			c := b >> shift
			dst[0], dst[1], dst[2], dst[3] = T(base+a&mask), T(base+b&mask), T(base+c&mask), T(base+c>>shift&mask)
		}
	case 2*width <= maxPackedWidth:
		for ; len(dst) >= 2; dst, bit = dst[2:], bit+2*width {
			a := load(codes, bit>>3) >> (bit & 7)
			dst[0], dst[1] = T(base+a&mask), T(base+a>>shift&mask)
		}
	}
	for i := range dst {
		dst[i] = T(base + load(codes, bit>>3)>>(bit&7)&mask)
		bit += width
	}
}
