package syntax_test

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/syntax"
)

const namespace = "http://example.org/"

var options = syntax.Options{Prefixes: []algebra.Prefix{{IRI: namespace}, {Name: "xsd", IRI: vocab.XSD}}}

// dump writes any part of a tree without using the formatter, and leaves out zero fields. Unnamed
// variables are numbered in order of appearance, and a hidden one has a prime.
func dump[T any](tree T, vars algebra.Vars) string {
	d := dumper{vars: vars, prefixes: vocab.Prefixes(), unnamed: map[algebra.Var]int{}}
	d.prefixes.Set("", namespace)
	return d.value(reflect.ValueOf(tree))
}

type dumper struct {
	vars     algebra.Vars
	prefixes *rdf.Prefixes
	unnamed  map[algebra.Var]int
}

func (d dumper) value(v reflect.Value) string {
	switch leaf := v.Interface().(type) {
	case algebra.Var:
		return d.variable(leaf)
	case rdf.Term:
		if leaf.Datatype() == vocab.XSDInteger {
			return leaf.Value()
		}
		return d.prefixes.Format(leaf)
	case algebra.Node:
		return d.node(leaf)
	case *algebra.Constant:
		return d.value(reflect.ValueOf(leaf.Term))
	case algebra.Vars:
		return ""
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return d.value(v.Elem())
	case reflect.Slice:
		var items []string
		for _, item := range v.Seq2() {
			items = append(items, d.value(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case reflect.Struct:
		return d.fields(v)
	default:
		return fmt.Sprint(v.Interface())
	}
}

func (d dumper) fields(v reflect.Value) string {
	var parts []string
	for field, value := range v.Fields() {
		keepZero := field.Name == "Var" || field.Type == reflect.TypeFor[algebra.AggregateFunc]()
		if value.IsZero() && !keepZero || value.Kind() == reflect.Slice && value.Len() == 0 {
			continue
		}
		if value.Kind() == reflect.Bool {
			parts = append(parts, field.Name)
		} else if text := d.value(value); text != "" {
			parts = append(parts, text)
		}
	}
	switch name := v.Type().Name(); name {
	case "TriplePattern", "QuadPattern", "Quad", "OrderKey":
		return strings.Join(parts, " ")
	case "Call", "Aggregate":
		return "(" + strings.Join(parts, " ") + ")"
	default:
		return name + "(" + strings.Join(parts, " ") + ")"
	}
}

func (d dumper) node(n algebra.Node) string {
	switch n.Kind {
	case algebra.KindVar:
		return d.variable(n.Var)
	case algebra.KindTriple:
		return "{" + d.value(reflect.ValueOf(n.Triple)) + "}"
	default:
		return d.value(reflect.ValueOf(n.Term))
	}
}

func (d dumper) variable(v algebra.Var) string {
	switch info := d.vars[v]; {
	case info.Hidden:
		return "?" + info.Name + "'"
	case info.Name != "":
		return "?" + info.Name
	case d.unnamed[v] == 0:
		d.unnamed[v] = len(d.unnamed) + 1
	}
	return fmt.Sprint("_", d.unnamed[v])
}
