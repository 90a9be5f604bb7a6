package dict

import (
	"encoding/binary"

	"github.com/onticdb/ontic/internal/sized"
)

// sentCounts is how much of a builder AppendIncrement has already given out.
type sentCounts struct {
	table    bool
	prefixes int
	entries  int
}

// AppendIncrement appends to dst what the builder has gained since the last call: the code table if it
// is new, then the new prefixes and the new entries, each list after its count.
func (b *Builder) AppendIncrement(dst []byte) []byte {
	if b.sent.table {
		dst = sized.Append(dst, "")
	} else {
		dst = sized.Append(dst, b.table)
	}
	dst = binary.AppendUvarint(dst, uint64(len(b.prefixEnds)-b.sent.prefixes))
	for i := b.sent.prefixes; i < len(b.prefixEnds); i++ {
		dst = sized.Append(dst, b.prefixes[b.prefixEnds[i-1]:b.prefixEnds[i]])
	}
	dst = binary.AppendUvarint(dst, uint64(b.Len()-b.sent.entries))
	for i := b.sent.entries; i < b.Len(); i++ {
		dst = sized.Append(dst, b.entryAt(i))
	}
	b.sent = sentCounts{table: b.table != nil, prefixes: len(b.prefixEnds), entries: b.Len()}
	return dst
}

// ReadIncrement repeats on this builder what AppendIncrement recorded of another. It shows each new
// key to visit, and returns the bytes that follow. A builder that reads increments takes no other
// keys.
func (b *Builder) ReadIncrement(data []byte, visit func(key string)) ([]byte, error) {
	table, data := sized.Cut(data)
	if len(table) > 0 {
		b.table = append([]byte(nil), table...)
		if err := b.setTable(b.table); err != nil {
			return nil, err
		}
	}
	data = readList(data, func(prefix []byte) { b.addPrefix(string(prefix)) })
	var key []byte
	return readList(data, func(entry []byte) {
		key = b.appendKey(key[:0], entry)
		b.add(entry, Hash(stringOf(key)))
		visit(stringOf(key))
	}), nil
}

func readList(data []byte, visit func([]byte)) []byte {
	count, width := binary.Uvarint(data)
	data = data[width:]
	for range count {
		var field []byte
		field, data = sized.Cut(data)
		visit(field)
	}
	return data
}
