package spill

import (
	"bytes"
	"strings"
)

// AppendText appends a text to the key of a record, so that more can follow it and keys still sort as their texts
// do. It ends the text with the bytes 0 and 0, and writes a 0 in it as 0 and 1.
func AppendText(key []byte, text string) []byte {
	for {
		at := strings.IndexByte(text, 0)
		if at < 0 {
			return append(append(key, text...), 0, 0)
		}
		key, text = append(append(key, text[:at]...), 0, 1), text[at+1:]
	}
}

// CutText appends to dst the text with which a key begins, and returns the rest of the key too.
func CutText(dst, key []byte) (text, rest []byte) {
	for {
		at := bytes.IndexByte(key, 0)
		if key[at+1] == 0 {
			return append(dst, key[:at]...), key[at+2:]
		}
		dst, key = append(dst, key[:at+1]...), key[at+2:]
	}
}
