package contracts

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	// eachKey marks an item of a sequence that is repeated for each member of a list.
	eachKey = "$each"
	// maxRequestBytes bounds a request to a mapped API.
	maxRequestBytes = 1 << 20
)

// A template is a JSON value whose strings may name variables. It is filled in as a tree and encoded
// afterwards, so no value can change the structure.
type template struct {
	// Exactly one of these is set, or none for null.
	constant any // a json.Number or a bool
	text     text
	items    []template
	members  map[string]template

	// each is the list for whose members an item is repeated.
	each string
}

// A text is literals with a variable's name between each two.
type text []string

var textVariable = regexp.MustCompile(`\$(?:\$|([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})`)

func parseText(source string) text {
	parts, from := text{""}, 0
	for _, at := range textVariable.FindAllStringIndex(source, -1) {
		parts[len(parts)-1] += source[from:at[0]]
		if name := strings.Trim(source[at[0]:at[1]], "${}"); name == "" {
			parts[len(parts)-1] += "$"
		} else {
			parts = append(parts, name, "")
		}
		from = at[1]
	}
	parts[len(parts)-1] += source[from:]
	return parts
}

// sole returns the variable that a text consists of, or "".
func (t text) sole() string {
	if len(t) == 3 && t[0] == "" && t[2] == "" {
		return t[1]
	}
	return ""
}

func (t text) variables() (names []string) {
	for i := 1; i < len(t); i += 2 {
		names = append(names, t[i])
	}
	return names
}

func (t *template) isNull() bool {
	return t.constant == nil && t.text == nil && t.items == nil && t.members == nil
}

// UnmarshalYAML keeps the digits of a number, and takes a date as the string that JSON has for it.
func (t *template) UnmarshalYAML(node *yaml.Node) error {
	switch tag := node.ShortTag(); {
	case node.Kind == yaml.AliasNode:
		return fmt.Errorf("line %d: write the value out: an alias cannot stand for part of a request", node.Line)
	case node.Kind == yaml.SequenceNode:
		t.items = make([]template, len(node.Content))
		for i, item := range node.Content {
			if err := t.items[i].UnmarshalYAML(item); err != nil {
				return err
			}
		}
	case node.Kind == yaml.MappingNode:
		return t.readMembers(node)
	case tag == "!!null":
	case tag == "!!bool":
		t.constant = strings.EqualFold(node.Value, "true")
	case tag == "!!int" || tag == "!!float":
		if !json.Valid([]byte(node.Value)) {
			return fmt.Errorf("line %d: %s is not a number in JSON; quote it if it is a string", node.Line, node.Value)
		}
		t.constant = json.Number(node.Value)
	default:
		t.text = parseText(node.Value)
	}
	return nil
}

func (t *template) readMembers(node *yaml.Node) error {
	t.members = map[string]template{}
	for pair := range slices.Chunk(node.Content, 2) {
		var member template
		if err := member.UnmarshalYAML(pair[1]); err != nil {
			return err
		}
		_, repeated := t.members[pair[0].Value]
		switch key := pair[0]; {
		case key.Kind != yaml.ScalarNode || repeated:
			return fmt.Errorf("line %d: each key must be a string of its own", key.Line)
		case key.Value != eachKey:
			t.members[key.Value] = member
		case member.text.sole() == "":
			return fmt.Errorf("line %d: %s takes a list param, such as $beds", key.Line, eachKey)
		default:
			t.each = member.text.sole()
		}
	}
	return nil
}

// A filler puts the values of one request into templates.
type filler struct {
	values Values
	// spent counts the bytes that have been filled in. Repeating an item could otherwise multiply a long param.
	spent int
}

var errRequestSize = fmt.Errorf("the request would take more than %d MiB", maxRequestBytes>>20)

// value returns that of a variable. Only a param can be absent.
func (f *filler) value(name string) (value any, present bool, err error) {
	value, present = f.values[name]
	if !present && strings.HasPrefix(name, resultPrefix) {
		return nil, false, fmt.Errorf("it needs $%s, which the service has not given", name)
	}
	return value, present, f.spend(len(fmt.Sprint(value)))
}

func (f *filler) spend(bytes int) error {
	if f.spent += bytes; f.spent > maxRequestBytes {
		return errRequestSize
	}
	return nil
}

// join fills in a text. If escape is set, each value goes through it.
func (f *filler) join(t text, escape func(string) (string, error)) (string, error) {
	parts := slices.Clone(t)
	for i := 1; i < len(t); i += 2 {
		value, _, err := f.value(t[i])
		if err != nil {
			return "", err
		}
		var isScalar bool
		if parts[i], isScalar = scalarText(value); !isScalar {
			return "", fmt.Errorf("$%s is not a string, a number or a boolean", t[i])
		}
		if escape == nil {
			continue
		}
		if parts[i], err = escape(parts[i]); err != nil {
			return "", fmt.Errorf("$%s %w", t[i], err)
		}
	}
	return strings.Join(parts, ""), nil
}

func scalarText(value any) (_ string, isScalar bool) {
	switch value := value.(type) {
	case string:
		return value, true
	case json.Number:
		return string(value), true
	case bool:
		return strconv.FormatBool(value), true
	default:
		return "", false
	}
}

// fill returns the value of a template, which is not present if the template is an absent param.
func (f *filler) fill(t template) (value any, present bool, err error) {
	switch {
	case t.text.sole() != "":
		return f.value(t.text.sole())
	case t.text != nil:
		joined, err := f.join(t.text, nil)
		return joined, true, cmp.Or(err, f.spend(len(t.text[0])))
	case t.items != nil:
		items := []any{}
		for _, item := range t.items {
			if items, err = f.appendItem(items, item); err != nil {
				return nil, false, err
			}
		}
		return items, true, nil
	case t.members != nil:
		members := Values{}
		for _, name := range slices.Sorted(maps.Keys(t.members)) {
			if value, present, err = f.fill(t.members[name]); err != nil {
				return nil, false, err
			} else if present {
				members[name] = value
			}
		}
		return members, true, nil
	default:
		return t.constant, true, nil
	}
}

func (f *filler) appendItem(items []any, item template) (_ []any, err error) {
	if item.each == "" {
		value, present, err := f.fill(item)
		if present {
			items = append(items, value)
		}
		return items, err
	}
	name, outer := item.each, f.values
	defer func() { f.values = outer }()
	members, _ := outer[name].([]any)
	f.values, item.each = maps.Clone(outer), ""
	for _, f.values[name] = range members {
		if items, err = f.appendItem(items, item); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// A templateScope checks the variables that templates name.
type templateScope struct {
	*compiler
	// others are the variables that the contract's bindings do not hold: keys and results.
	others []string
	// each is the list that stands for one member here.
	each string
	// named collects the variables.
	named map[string]bool
}

// A need is what a place in a request requires of a variable.
type need struct{ present, scalar, scalarOrList bool }

func (s templateScope) checkVariable(name string, wanted need) error {
	s.named[name] = true
	known := slices.Concat(s.namesBeforeCalls(), s.others)
	m := s.param(name)
	switch {
	case !slices.Contains(known, name) && strings.HasPrefix(name, resultPrefix):
		return fmt.Errorf("$%s has no value here: it must be in the result of an earlier call, or for poll and undo in that of this one", name)
	case !slices.Contains(known, name):
		return fmt.Errorf("%w (a dollar sign itself is written $$)", errNoVariable(name, known))
	case m == nil || name == s.each:
		return nil
	case wanted.scalar && m.list != nil:
		return fmt.Errorf("$%s is a list, and one value is needed here; in a body, [{%s: $%[1]s, ...}] gives an item for each member", name, eachKey)
	case (wanted.scalar || wanted.scalarOrList && m.list == nil) && !isScalarOrNull(m.schema):
		return fmt.Errorf("$%s cannot be used here unless its schema gives it the type string, integer, number or boolean", name)
	case wanted.present && !m.alwaysBound:
		return fmt.Errorf("$%s must have a value here: make it required or give it a default, and do not allow null", name)
	default:
		return nil
	}
}

func (s templateScope) checkText(t text) (err error) {
	for _, name := range t.variables() {
		err = cmp.Or(err, s.checkVariable(name, need{present: true, scalar: true}))
	}
	return err
}

// check takes what is needed of a variable that is a whole value.
func (s templateScope) check(t template, wanted need) (err error) {
	switch {
	case t.each != "":
		return fmt.Errorf("%s repeats an item of a sequence: write [{%[1]s: $%s, ...}]", eachKey, t.each)
	case t.text.sole() != "":
		return s.checkVariable(t.text.sole(), wanted)
	case wanted.scalar && t.items != nil, (wanted.scalar || wanted.scalarOrList) && t.members != nil:
		return errors.New("give a single value")
	}
	for _, name := range slices.Sorted(maps.Keys(t.members)) {
		if err := s.check(t.members[name], wanted); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	wanted.scalar = wanted.scalarOrList
	for _, item := range t.items {
		err = cmp.Or(err, s.checkItem(item, wanted))
	}
	return cmp.Or(err, s.checkText(t.text))
}

func (s templateScope) checkItem(item template, wanted need) error {
	switch m := s.param(item.each); {
	case item.each == "":
	case m == nil || m.list == nil:
		return fmt.Errorf("%s: $%s is not a list param: an array whose items are strings, numbers or booleans", eachKey, item.each)
	case s.each != "":
		return fmt.Errorf("one %s cannot be inside another", eachKey)
	default:
		m.list.used, s.each, item.each = true, item.each, ""
	}
	return s.check(item, wanted)
}
