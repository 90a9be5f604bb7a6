// Package strictjson reads the JSON that people and their programs write, with errors in JSON's terms
// rather than Go's.
package strictjson

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"unicode/utf8"
)

// Decode reads one JSON value over value. An unknown field is an error, and a byte order mark is not
// (RFC 8259, section 8.1).
func Decode[T any](text []byte, value *T) error {
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	if err := CheckUTF8(text); err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(value); err != nil {
		return reword(Explain(err), text)
	}
	if len(bytes.TrimSpace(text[decoder.InputOffset():])) > 0 {
		return errors.New("there is text after the JSON value")
	}
	return nil
}

// CheckUTF8 refuses text in another encoding, whose letters encoding/json would replace with U+FFFD.
func CheckUTF8(text []byte) error {
	number := 0
	for line := range bytes.Lines(text) {
		if number++; !utf8.Valid(line) {
			return fmt.Errorf("line %d: the text is not UTF-8", number)
		}
	}
	return nil
}

func reword(err error, text []byte) error {
	if malformed, ok := errors.AsType[*json.SyntaxError](err); ok {
		before := text[:min(max(int(malformed.Offset)-1, 0), len(text))]
		return fmt.Errorf("line %d: %w", 1+bytes.Count(before, []byte("\n")), err)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the JSON ends too early")
	}
	if problem, isDecoders := strings.CutPrefix(err.Error(), "json: "); isDecoders {
		return errors.New(problem)
	}
	return err
}

// Explain rewords the error of package json for a value of the wrong kind, and returns any other as it is.
func Explain(err error) error {
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err
	}
	// The path also holds the names of embedded Go types, which the writer never saw.
	name := mismatch.Field[strings.LastIndexByte(mismatch.Field, '.')+1:]
	return fmt.Errorf("%s must be %s", cmp.Or(name, "the value"), describe(mismatch.Type))
}

func describe(t reflect.Type) string {
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Bool:
		return "true or false"
	case zero.CanInt():
		return "a whole number in its range"
	case zero.CanUint():
		return "a whole number that is not negative"
	case zero.CanFloat():
		return "a number in its range"
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Array:
		return "an array"
	case t.Kind() == reflect.Map || t.Kind() == reflect.Struct:
		return "a JSON object"
	default:
		return "a string"
	}
}
