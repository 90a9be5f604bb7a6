package strictyaml

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// check lists what keeps a node from being a value of a type, each with its line and key. The
// library names Go types instead, gives no line for a type that reads itself, and cuts 1.5 to 1.
func check(node *yaml.Node, t reflect.Type, key string) error {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	value := reflect.New(t).Interface()
	if _, readsItself := value.(yaml.Unmarshaler); readsItself || t.Kind() == reflect.Interface || node.Kind == yaml.AliasNode {
		return nil
	}
	var problems []error
	switch {
	case node.Kind == yaml.SequenceNode && t.Kind() == reflect.Slice:
		for _, item := range node.Content {
			problems = append(problems, check(item, t.Elem(), key))
		}
	case node.Kind == yaml.MappingNode && (t.Kind() == reflect.Map || t.Kind() == reflect.Struct):
		for pair := range slices.Chunk(node.Content, 2) {
			problems = append(problems, checkEntry(pair[0], pair[1], t))
		}
	default:
		return checkValue(node, t, key)
	}
	return errors.Join(problems...)
}

func checkEntry(key, value *yaml.Node, holder reflect.Type) error {
	switch {
	case key.ShortTag() == "!!merge":
		return nil
	case holder.Kind() == reflect.Map:
		return check(value, holder.Elem(), key.Value)
	}
	fields := fieldsOf(holder)
	if t, known := fields[key.Value]; known {
		return check(value, t, key.Value)
	}
	return fmt.Errorf("line %d: unknown key %q; the keys here are %s", key.Line, key.Value, listKeys(fields))
}

func checkValue(node *yaml.Node, t reflect.Type, key string) error {
	place := fmt.Sprintf("line %d: ", node.Line)
	if key != "" {
		place += key + ": "
	}
	value := reflect.New(t)
	err := node.Decode(value.Interface())
	if _, isText := value.Interface().(encoding.TextUnmarshaler); isText && err != nil && node.Kind == yaml.ScalarNode {
		return fmt.Errorf("%s%w", place, err)
	}
	if err != nil || isWhole(t) && hasFraction(node) {
		return errors.New(place + "expected " + describe(t))
	}
	return nil
}

func isWhole(t reflect.Type) bool { return reflect.Zero(t).CanInt() || reflect.Zero(t).CanUint() }

func hasFraction(node *yaml.Node) bool {
	var number float64
	return node.ShortTag() == "!!float" && node.Decode(&number) == nil && number != math.Trunc(number)
}

func describe(t reflect.Type) string {
	switch {
	case t == reflect.TypeFor[time.Duration]():
		return "a duration in h, m, s or ms, such as 30s"
	case isWhole(t):
		return "a whole number"
	case reflect.Zero(t).CanFloat():
		return "a number"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.Slice:
		return "a list, such as [a, b]"
	case t.Kind() == reflect.Map:
		return "keys with values, such as {a: b}"
	case t.Kind() == reflect.Struct:
		return "keys with values, among " + listKeys(fieldsOf(t))
	default:
		return "a single value"
	}
}

// fieldsOf returns the types of a struct's fields, by their keys.
func fieldsOf(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for field := range t.Fields() {
		switch name, options, _ := strings.Cut(field.Tag.Get("yaml"), ","); {
		case strings.Contains(options, "inline"):
			maps.Copy(fields, fieldsOf(field.Type))
		case field.IsExported() && name != "-":
			fields[cmp.Or(name, strings.ToLower(field.Name))] = field.Type
		}
	}
	return fields
}

func listKeys(fields map[string]reflect.Type) string {
	return strings.Join(slices.Sorted(maps.Keys(fields)), ", ")
}
