// Package strictjson reads the JSON that people and their programs write, with errors in JSON's terms
// rather than Go's. Unlike encoding/json, it lets no key stand in for another or overrule it.
package strictjson

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"time"
	"unicode/utf8"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// Decode reads one JSON value over value. A key that is unknown, in the wrong case or repeated is an
// error, and a byte order mark is not (RFC 8259, section 8.1).
func Decode[T any](text []byte, value *T) error {
	text = trimMark(text)
	// The older merging keeps a null from resetting a setting that value already has.
	err := jsonv2.Unmarshal(text, value, jsonv2.RejectUnknownMembers(true), jsonv1.MergeWithLegacySemantics(true))
	if malformed, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return explainSyntax(malformed, text)
	}
	if unfit, ok := errors.AsType[*jsonv2.SemanticError](err); ok {
		return explainValue(unfit)
	}
	return err
}

// CheckUnambiguous refuses what encoding/json would read by dropping or replacing a part: a repeated
// key at any depth, or text that is not Unicode. It leaves other syntax errors to the decoder.
func CheckUnambiguous(text []byte) error {
	text = trimMark(text)
	if jsontext.Value(text).IsValid() || utf8.Valid(text) && !json.Valid(text) {
		return nil
	}
	return Decode(text, new(jsontext.Value))
}

func trimMark(text []byte) []byte { return bytes.TrimPrefix(text, []byte("\uFEFF")) }

func explainSyntax(err *jsontext.SyntacticError, text []byte) error {
	offset := min(int(err.ByteOffset), len(text))
	line := 1 + bytes.Count(text[:offset], []byte("\n"))
	switch letter, size := utf8.DecodeRune(text[offset:]); {
	case letter == utf8.RuneError && size == 1:
		return fmt.Errorf("line %d: the text is not UTF-8", line)
	case errors.Is(err, jsontext.ErrDuplicateName):
		return fmt.Errorf("line %d: the key %.200q is repeated", line, err.JSONPointer.LastToken())
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the JSON ends too early")
	case json.Valid(text[:offset]):
		return errors.New("there is text after the JSON value")
	}
	// The older package places a trailing comma where the missing member is, and says what it wanted.
	if older, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		return fmt.Errorf("line %d: %w", 1+bytes.Count(text[:max(older.Offset-1, 0)], []byte("\n")), older)
	}
	return fmt.Errorf("line %d: %w", line, err.Err)
}

func explainValue(err *jsonv2.SemanticError) error {
	switch {
	case errors.Is(err, jsonv2.ErrUnknownName):
		return fmt.Errorf("unknown field %.200q", err.JSONPointer.LastToken())
	case err.Err != nil && decodesItself(err.GoType):
		return err.Err
	default:
		return errKind(innermostKey(err.JSONPointer), err.GoType)
	}
}

func decodesItself(t reflect.Type) bool {
	return t == nil || t != reflect.TypeFor[time.Time]() && reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]())
}

// innermostKey passes over the indexes of arrays, which mean less to a reader than the array's name.
func innermostKey(place jsontext.Pointer) (key string) {
	for token := range place.Tokens() {
		if _, err := strconv.Atoi(token); err != nil {
			key = token
		}
	}
	return key
}

func errKind(key string, t reflect.Type) error {
	return fmt.Errorf("%.200s must be %s", cmp.Or(key, "the value"), describe(t))
}

func describe(t reflect.Type) string {
	if t == nil {
		return "of another kind"
	}
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[time.Time]():
		return "a time such as 2026-01-31T09:00:00Z"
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
