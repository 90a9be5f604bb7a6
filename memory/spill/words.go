package spill

import "unsafe"

// Words reads aligned bytes, such as a mapping, as values of a type without pointers. It copies nothing.
func Words[W any](data []byte) []W {
	var word W
	return unsafe.Slice((*W)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(word)))
}

// Bytes is the inverse of [Words].
func Bytes[W any](words []W) []byte {
	var word W
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), len(words)*int(unsafe.Sizeof(word)))
}
