// Package sized writes a field after its length, as a uvarint. Term keys, dictionaries and the Raft
// log are stored in this form.
package sized

import "encoding/binary"

// Append appends a field to dst.
func Append[T string | []byte](dst []byte, field T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(field))), field...)
}

// Cut returns the first field of data and what follows it. It panics unless [Append] wrote the field.
func Cut(data []byte) (field, rest []byte) {
	size, width := binary.Uvarint(data)
	return data[width : width+int(size)], data[width+int(size):]
}

// TryCut is [Cut] for bytes from outside, and reports whether they begin with a whole field.
func TryCut(data []byte) (field, rest []byte, whole bool) {
	size, width := binary.Uvarint(data)
	if width <= 0 || size > uint64(len(data)-width) {
		return nil, nil, false
	}
	return data[width : width+int(size)], data[width+int(size):], true
}
