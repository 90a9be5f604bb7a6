// Package strictyaml reads the YAML that people write, with errors in their terms rather than Go's.
//
// The YAML library's strict mode decodes, and refuses unknown and repeated keys. A check of the
// document against the Go type runs first, for what that mode lacks: it refuses a fraction where a
// whole number belongs, and its messages give the line, the key and the keys that would be right.
package strictyaml

import (
	"errors"
	"io"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Decode reads one document over value, which an empty text leaves alone. An unknown key is an error.
func Decode[T any](text string, value *T) error {
	var document yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return reworded(err)
	}
	if !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF) {
		return errors.New("the file must hold one YAML document")
	}
	if err := check(document.Content[0], reflect.TypeFor[T](), ""); err != nil {
		return err
	}
	// A node cannot be decoded strictly, and check does not follow aliases.
	decoder = yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(true)
	return reworded(decoder.Decode(value))
}

// DecodeNode is [Decode] for a type that reads itself.
func DecodeNode[T any](node *yaml.Node, value *T) error {
	if err := node.Decode(new(any)); err != nil { // It refuses aliases that would expand without bound.
		return reworded(err)
	}
	if err := check(expanded(node), reflect.TypeFor[T](), ""); err != nil {
		return err
	}
	return reworded(node.Decode(value))
}

// expanded returns a copy without aliases, in which merged keys stand beside the others.
func expanded(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return expanded(node.Alias)
	}
	plain := *node
	plain.Content = nil
	for i, child := range node.Content {
		child = expanded(child)
		if node.Kind != yaml.MappingNode || i%2 == 0 || node.Content[i-1].ShortTag() != "!!merge" {
			plain.Content = append(plain.Content, child)
			continue
		}
		plain.Content = plain.Content[:len(plain.Content)-1]
		merged := []*yaml.Node{child}
		if child.Kind == yaml.SequenceNode {
			merged = child.Content
		}
		for _, mapping := range merged {
			plain.Content = append(plain.Content, mapping.Content...)
		}
	}
	return &plain
}

// reworded adds the usual cause to those of the library's messages that give none.
func reworded(err error) error {
	if err == nil {
		return nil
	}
	if mismatch, ok := errors.AsType[*yaml.TypeError](err); ok {
		return errors.New(strings.Join(mismatch.Errors, "\n"))
	}
	return errors.New(strings.NewReplacer(
		"yaml: ", "",
		"cannot start any token", "cannot start any token: indent with spaces, not tabs, and quote a value that starts with @, ` or %",
		"expected node content", "expected node content: close each [ and {, and quote a value in them that starts with : or ?",
		"not allowed in this context", `not allowed in this context: check the indentation, and quote a value that holds ": "`,
		"UTF-8 octet", "UTF-8 octet: save the file as UTF-8",
	).Replace(err.Error()))
}
