package eval

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf"
)

// A claim is about an object, one of its fields, or that field's values.
type claim struct {
	object, field located
	hasValues     bool
	values        []string // in canonical JSON
}

func (c claim) String() string {
	if c.field.given() {
		return c.field.text + " of " + c.object.text
	}
	return c.object.text
}

// claims are written as `ID`, `ID: [fields]` or `ID: {field: values}`, alone or in a list.
type claims []claim

// UnmarshalYAML implements yaml.Unmarshaler.
func (list *claims) UnmarshalYAML(node *yaml.Node) error {
	for _, item := range items(node) {
		if item.Kind != yaml.MappingNode {
			var object located
			if err := object.UnmarshalYAML(item); err != nil {
				return err
			}
			*list = append(*list, claim{object: object})
			continue
		}
		for pair := range slices.Chunk(item.Content, 2) {
			if err := list.addFields(located{pair[0].Value, pair[0].Line}, resolved(pair[1])); err != nil {
				return err
			}
		}
	}
	return nil
}

func (list *claims) addFields(object located, fields *yaml.Node) error {
	if fields.ShortTag() == "!!null" || fields.Kind != yaml.ScalarNode && len(fields.Content) == 0 {
		return object.errorf("name some fields after %q, or give the ID alone", object.text+":")
	}
	if fields.Kind != yaml.MappingNode {
		for _, item := range items(fields) {
			c := claim{object: object}
			if err := c.field.UnmarshalYAML(item); err != nil {
				return err
			}
			*list = append(*list, c)
		}
		return nil
	}
	for pair := range slices.Chunk(fields.Content, 2) {
		c := claim{object: object, hasValues: true}
		if err := c.field.UnmarshalYAML(pair[0]); err != nil {
			return err
		}
		for _, item := range items(resolved(pair[1])) {
			var value jsonValue
			if item.Kind != yaml.ScalarNode {
				return c.field.errorf("a value is a text, a number, true, false or the ID of an object")
			} else if err := value.UnmarshalYAML(item); err != nil {
				return err
			}
			if item.ShortTag() != "!!null" {
				c.values = append(c.values, canonical(json.RawMessage(value)))
			}
		}
		slices.Sort(c.values)
		*list = append(*list, c)
	}
	return nil
}

// A view is the dataset at one moment, as one actor sees it. Every interface answers from the same one.
type view struct {
	objects.View
	reader *dataset.Reader
}

// view opens an actor's view, or for nil the whole dataset. Close its reader.
func (s *scratch) view(ctx context.Context, actor *policy.Actor) (view, error) {
	d, err := s.catalog.Get(scratchDataset)
	if err != nil {
		return view{}, err
	}
	reader, err := d.As(cmp.Or(actor, &policy.Actor{ID: scratchAdmin, Roles: []string{policy.RoleAdmin}})).Read(ctx, dataset.At{})
	if err != nil {
		return view{}, err
	}
	v, err := reader.Objects()
	if err != nil {
		reader.Close()
	}
	return view{v, reader}, err
}

// A subject is what a claim names. Its field is nil for a whole object.
type subject struct {
	node  rdf.Term
	field *objects.Field
}

func (v view) has(id string) bool {
	node, err := v.Schema.Node(id)
	return err == nil && v.TypeOf(node) != nil
}

// find returns an error if a claim names an object or a field that there is not.
func (v view) find(c claim) (found subject, err error) {
	if !v.has(c.object.text) {
		return found, c.object.errorf("unknown object %q: the data has none with that ID at this step", c.object.text)
	}
	if found.node, err = v.Schema.Node(c.object.text); err == nil && c.field.given() {
		found.field, err = v.TypeOf(found.node).Field(c.field.text)
	}
	if err != nil {
		return found, c.field.errorf("%v", err)
	}
	return found, nil
}

// values returns all that a field has, sorted. An object's JSON would cut a long list short.
func (v view) values(of subject) (values []string) {
	node, hasNode := v.Data.Lookup(of.node)
	predicate, hasPredicate := v.Data.Lookup(of.field.Predicate)
	if !hasNode || !hasPredicate {
		return nil
	}
	pattern := graph.Quad{S: node, P: predicate, G: graph.UnionGraph}
	if of.field.Inverse {
		pattern = graph.Quad{O: node, P: predicate, G: graph.UnionGraph}
	}
	for q := range v.Data.Match(pattern) {
		value := q.O
		if of.field.Inverse {
			value = q.S
		}
		values = append(values, canonical(v.Schema.AppendValue(nil, v.Data.Term(value))))
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// look judges a step's claims of what its actor sees.
func (p *player) look(ctx context.Context, s *step) error {
	whole, err := p.server.view(ctx, nil)
	if err != nil {
		return err
	}
	defer whole.reader.Close()
	own, err := p.server.view(ctx, dataset.Identity(p.pkg.actors[s.As.text].grant()))
	if err != nil {
		p.fail(s.As, "%s cannot read: %v", s.As.text, err)
		return nil
	}
	defer own.reader.Close()
	for i, c := range slices.Concat(s.Visible, s.Hidden) {
		of, err := whole.find(c)
		if err != nil {
			return err
		}
		judge, expected := whyNotVisible, "visible to"
		if i >= len(s.Visible) {
			judge, expected = whyNotHidden, "hidden from"
		}
		if problem := judge(c, of, whole, own); problem != "" {
			p.fail(cmp.Or(c.field, c.object), "expected %s to be %s %s, but %s", c, expected, s.As.text, problem)
		}
	}
	return nil
}

func whyNotVisible(c claim, of subject, whole, own view) string {
	switch {
	case own.TypeOf(of.node) == nil:
		return c.object.text + " is hidden"
	case of.field == nil:
		return ""
	}
	all, seen := whole.values(of), own.values(of)
	switch {
	case own.HidesField(whole.TypeOf(of.node), of.field), len(seen) == 0 && len(all) > 0 && (!c.hasValues || len(c.values) > 0):
		return "it is hidden"
	case !c.hasValues && len(all) == 0:
		return "it has no value"
	case c.hasValues && !slices.Equal(seen, c.values):
		return "it shows " + listed(seen) + ", not " + listed(c.values)
	default:
		return ""
	}
}

// whyNotHidden also faults a claim that would hold if the policy had no rule for it.
func whyNotHidden(c claim, of subject, whole, own view) string {
	switch shown := own.TypeOf(of.node) != nil; {
	case of.field == nil && shown:
		return "it is visible"
	case of.field == nil:
		return ""
	case !shown:
		return "all of " + c.object.text + " is, which says nothing of the field: give the ID alone, or choose an object that is visible"
	}
	all, seen := whole.values(of), own.values(of)
	switch {
	case len(all) == 0:
		return "it has no value to hide"
	case len(c.values) == 0 && len(seen) > 0:
		return "it shows " + listed(seen)
	}
	for _, value := range c.values {
		if !slices.Contains(all, value) {
			return "it has no value " + value + " to hide, only " + listed(all)
		} else if slices.Contains(seen, value) {
			return "it shows " + value
		}
	}
	return ""
}

func listed(values []string) string {
	if len(values) == 0 {
		return "nothing"
	}
	return strings.Join(values, ", ")
}
