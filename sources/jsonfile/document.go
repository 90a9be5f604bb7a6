package jsonfile

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"

	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/sources/table"
)

// MaxLineBytes bounds a line of JSON Lines.
const MaxLineBytes = 64 << 20

// A node is a JSON value in the form that the JSONPath library takes. Numbers keep their text.
type node = any

// errStopped ends a walk whose rows are no longer wanted.
var errStopped = errors.New("stopped")

// A walk gives each node that the iterator selects to visit, or an error in place of an unreadable one.
type walk struct {
	name     string
	iterator *jsonpath.Path
	visit    func(node, error) bool
	line     int // of JSON Lines
}

// lines applies the iterator to each line, so that a broken one spoils no other.
func (w *walk) lines(text io.Reader) error {
	// $[*] is how a mapping that was written for an array of the same records names them.
	segments := w.iterator.Query().Segments()
	wholeRecords := len(segments) == 1 && isWildcard(segments[0])
	scanner := bufio.NewScanner(text)
	scanner.Buffer(nil, MaxLineBytes)
	decoder := new(jsontext.Decoder)
	for scanner.Scan() {
		w.line++
		line := bytes.TrimSpace(scanner.Bytes())
		if len(line) == 0 {
			continue
		}
		decoder.Reset(bytes.NewBuffer(line))
		record, err := decode(decoder)
		if err == nil && decoder.InputOffset() < int64(len(line)) {
			err = errors.New("there is more after the first value")
		}
		switch _, isObject := record.(map[string]node); {
		case err != nil:
			err = w.give(nil, &table.RowError{Position: fmt.Sprintf("%s, line %d", w.name, w.line), Reason: "it is not JSON: " + explain(err)})
		case isObject && wholeRecords:
			err = w.give(record, nil)
		default:
			err = w.selectFrom(record, w.iterator)
		}
		if err != nil {
			return err
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is longer than %d MiB", w.line+1, MaxLineBytes>>20)
	}
	return scanner.Err()
}

// document reads one JSON value. An iterator such as $.orders[*].lines[*] needs only one order in memory
// at a time. One with a filter needs the whole document, which the filter may refer to.
func (w *walk) document(text io.Reader) error {
	decoder := jsontext.NewDecoder(text)
	names, rest := leadingNames(w.iterator)
	var err error
	if len(rest) > 0 && isWildcard(rest[0]) && !strings.Contains(w.iterator.String(), "?") {
		err = w.stream(decoder, names, jsonpath.New(spec.Query(true, rest[1:]...)))
	} else {
		err = w.selectFromNext(decoder, w.iterator)
	}
	if errors.Is(err, io.EOF) {
		return errors.New("the file is empty")
	}
	if err != nil {
		return err
	}
	if _, err = decoder.ReadToken(); err == nil {
		return errors.New("there is more after the first value; if each line is a record, end the file's name in .jsonl")
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// stream descends through the named members of the next value, and applies a path to each child there.
func (w *walk) stream(decoder *jsontext.Decoder, names []string, path *jsonpath.Path) error {
	kind := decoder.PeekKind()
	if kind != '{' && (kind != '[' || len(names) > 0) {
		return decoder.SkipValue()
	}
	return eachChild(decoder, func(name string) error {
		switch {
		case len(names) == 0:
			return w.selectFromNext(decoder, path)
		case name == names[0]:
			return w.stream(decoder, names[1:], path)
		default:
			return decoder.SkipValue()
		}
	})
}

func (w *walk) selectFromNext(decoder *jsontext.Decoder, path *jsonpath.Path) error {
	value, err := decode(decoder)
	if err != nil {
		return err
	}
	return w.selectFrom(value, path)
}

func (w *walk) selectFrom(value node, path *jsonpath.Path) error {
	for _, selected := range path.Select(value) {
		if err := w.give(selected, nil); err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) give(selected node, unreadable error) error {
	if !w.visit(selected, unreadable) {
		return errStopped
	}
	return nil
}

// eachChild reads an object or an array. It calls read before each value, with its name if it has one.
func eachChild(decoder *jsontext.Decoder, read func(name string) error) error {
	opening, err := decoder.ReadToken()
	if err != nil {
		return err
	}
	if decoder.StackDepth() > rdfio.MaxDepth {
		return fmt.Errorf("values are nested more than %d deep", rdfio.MaxDepth)
	}
	named := opening.Kind() == '{'
	for kind := decoder.PeekKind(); kind != '}' && kind != ']'; kind = decoder.PeekKind() {
		name := ""
		if named {
			token, err := decoder.ReadToken()
			if err != nil {
				return err
			}
			name = token.String()
		}
		if err := read(name); err != nil {
			return err
		}
	}
	_, err = decoder.ReadToken()
	return err
}

func decode(decoder *jsontext.Decoder) (node, error) {
	switch decoder.PeekKind() {
	case '{':
		object := map[string]node{}
		return object, eachChild(decoder, func(name string) (err error) {
			object[name], err = decode(decoder)
			return err
		})
	case '[':
		array := []node{}
		err := eachChild(decoder, func(string) error {
			item, err := decode(decoder)
			array = append(array, item)
			return err
		})
		return array, err
	}
	switch token, err := decoder.ReadToken(); {
	case err != nil || token.Kind() == 'n':
		return nil, err
	case token.Kind() == '"':
		return token.String(), nil
	case token.Kind() == '0':
		return json.Number(token.String()), nil
	default:
		return token.Bool(), nil
	}
}

func explain(err error) string { return strings.TrimPrefix(err.Error(), "jsontext: ") }
