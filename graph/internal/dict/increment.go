package dict

import (
	"encoding/binary"

	"github.com/onticdb/ontic/graph/internal/mapped"
	"github.com/onticdb/ontic/internal/sized"
)

// maxIncrementEntries keeps an increment small, however much its builder has gained.
const maxIncrementEntries = 1 << 16

// sentCounts is how much of a builder AppendIncrement has already given out.
type sentCounts struct {
	table    bool
	prefixes int
	entries  int
}

// AppendIncrement appends to dst what the builder has gained since the last call: the code table if it
// is new, then the new prefixes and the new entries, each list after its count. If the entries are very
// many, some stay for the next call.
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
	end := min(b.Len(), b.sent.entries+maxIncrementEntries)
	dst = binary.AppendUvarint(dst, uint64(end-b.sent.entries))
	for i := b.sent.entries; i < end; i++ {
		dst = sized.Append(dst, b.entryAt(i))
	}
	b.sent = sentCounts{table: b.table != nil, prefixes: len(b.prefixEnds), entries: end}
	return dst
}

// HasIncrement reports whether AppendIncrement has entries to give.
func (b *Builder) HasIncrement() bool { return b.sent.entries < b.Len() }

// An IncrementReader reads what [Builder.AppendIncrement] has recorded, in order.
type IncrementReader struct {
	encoder *encoder
	key     []byte
}

// An Entry is a key, together with the form in which its builder stored it. It is valid only during a visit.
type Entry struct {
	Key   string
	coded []byte
}

// NewIncrementReader returns a reader that is before the first increment.
func NewIncrementReader() *IncrementReader { return &IncrementReader{encoder: newEncoder()} }

// Builder returns an empty builder that takes the reader's entries, and no other keys.
func (r *IncrementReader) Builder() *Builder { return r.encoder.builder() }

// SegmentWriter returns a writer that takes the reader's entries, and no other keys.
func (r *IncrementReader) SegmentWriter(file *mapped.Writer) *SegmentWriter {
	return r.encoder.segmentWriter(file)
}

// Read visits the entries of the increment that data starts with, and returns the bytes that follow it.
func (r *IncrementReader) Read(data []byte, visit func(Entry)) ([]byte, error) {
	e := r.encoder
	table, data := sized.Cut(data)
	if len(table) > 0 {
		e.table = append([]byte(nil), table...)
		if err := e.setTable(e.table); err != nil {
			return nil, err
		}
	}
	data = readList(data, func(prefix []byte) { e.addPrefix(string(prefix)) })
	return readList(data, func(coded []byte) {
		r.key = e.appendKey(r.key[:0], coded)
		visit(Entry{stringOf(r.key), coded})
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
