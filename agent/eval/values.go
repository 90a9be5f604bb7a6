package eval

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"go.yaml.in/yaml/v3"
)

// A jsonValue is JSON that is written as YAML.
type jsonValue json.RawMessage

// UnmarshalYAML implements yaml.Unmarshaler.
func (v *jsonValue) UnmarshalYAML(node *yaml.Node) error {
	var value any
	err := node.Decode(&value) // This also refuses aliases that expand without bound.
	if err != nil {
		return err
	}
	if *v, err = json.Marshal(asWritten(node, value)); err != nil {
		return fmt.Errorf("line %d: this is not JSON: a key must be text, and a number finite", node.Line)
	}
	return nil
}

// asWritten mends the value that was decoded from a node: 2026-03-02 does not become 2026-03-02T00:00:00Z, and
// a number keeps all its digits.
func asWritten(node *yaml.Node, value any) any {
	node = resolved(node)
	switch value := value.(type) {
	case time.Time:
		return node.Value
	case float64:
		if json.Valid([]byte(node.Value)) {
			return json.Number(node.Value)
		}
	case []any:
		for i, item := range node.Content {
			value[i] = asWritten(item, value[i])
		}
	case map[string]any:
		var members map[string]yaml.Node
		_ = node.Decode(&members) // It has been decoded as a map.
		for name, member := range members {
			value[name] = asWritten(&member, value[name])
		}
	}
	return value
}

// Values are named JSON values.
type Values map[string]json.RawMessage

// UnmarshalYAML implements yaml.Unmarshaler.
func (v *Values) UnmarshalYAML(node *yaml.Node) error {
	var text jsonValue
	if node.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: expected keys with values, such as {a: b}", node.Line)
	} else if err := text.UnmarshalYAML(node); err != nil {
		return err
	}
	return json.Unmarshal(text, v)
}

// resolved returns what an alias stands for, and any other node as it is.
func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// items returns those of a list. Anything else is a list of one.
func items(node *yaml.Node) (list []*yaml.Node) {
	if node.Kind != yaml.SequenceNode {
		return []*yaml.Node{node}
	}
	for _, item := range node.Content {
		list = append(list, resolved(item))
	}
	return list
}

// decoded returns nil for what is not JSON. Equal numbers come out alike, such as 340 and 340.00.
func decoded(text json.RawMessage) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&value)
	return withPlainNumbers(value)
}

func withPlainNumbers(value any) any {
	switch value := value.(type) {
	case json.Number:
		if number, _, err := apd.NewFromString(value.String()); err == nil {
			number.Reduce(number)
			return json.Number(number.Text('f'))
		}
	case []any:
		for i, item := range value {
			value[i] = withPlainNumbers(item)
		}
	case map[string]any:
		for name, member := range value {
			value[name] = withPlainNumbers(member)
		}
	}
	return value
}

// canonical writes equal values alike.
func canonical(text json.RawMessage) string {
	var normal strings.Builder
	encoder := json.NewEncoder(&normal)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(decoded(text)) // It was JSON.
	return strings.TrimSpace(normal.String())
}

// includes reports whether a decoded value is the wanted one, but for further members of its objects.
func includes(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		members, ok := got.(map[string]any)
		for name, member := range want {
			value, present := members[name]
			ok = ok && present && includes(value, member)
		}
		return ok
	case []any:
		list, ok := got.([]any)
		return ok && slices.EqualFunc(list, want, includes)
	default:
		return got == want
	}
}
