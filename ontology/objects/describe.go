package objects

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
)

// The bounds of a description.
const (
	typesPerPage = 50
	// A page gives fields too if it has no more than these, in all its types together.
	maxFieldsInPage     = 120
	maxFieldsOfType     = 200
	maxChoices          = 30
	maxDescriptionBytes = 160
)

// Describe answers with a [Description]. Types that have objects come first, since a large ontology
// is mostly unused. The first page ends with those of the server's own types whose names the ontology leaves free.
func (v View) Describe(request DescribeRequest, builtIn ...TypeDescription) (_ json.RawMessage, err error) {
	defer v.redact(&err)
	if len(request.Search) > maxQuotedBytes {
		return nil, invalid("the search text is longer than %d bytes", maxQuotedBytes)
	}
	words := strings.Fields(strings.ToLower(request.Search))
	r := v.newReader()
	defer r.close()
	used := r.typesInUse()
	if request.Type != "" {
		t, err := v.ShownType(request.Type)
		if err != nil {
			return nil, err
		}
		d := v.summarize(t, used)
		d.IRI = t.Class.Value()
		v.addDetail(t, &d, words)
		return json.Marshal(Description{Types: []TypeDescription{d}, Total: 1})
	}
	types := slices.DeleteFunc(slices.Clone(v.Schema.types), func(t *Type) bool { return !containsWords(t.Name, words) || v.HidesType(t) })
	place := func(t *Type) string { // a cursor is the place of the last type given
		if used[t] {
			return "0" + t.Name
		}
		return "1" + t.Name
	}
	description := Description{Types: []TypeDescription{}, Total: len(types)}
	types = slices.DeleteFunc(types, func(t *Type) bool { return place(t) <= request.Cursor })
	slices.SortStableFunc(types, func(a, b *Type) int { return compareBools(used[b], used[a]) })
	if len(types) > typesPerPage {
		types = types[:typesPerPage]
		description.NextCursor = place(types[typesPerPage-1])
	}
	detailed := haveFewFields(types)
	for _, t := range types {
		d := v.summarize(t, used)
		if detailed {
			v.addDetail(t, &d, nil)
		}
		description.Types = append(description.Types, d)
	}
	for _, d := range builtIn {
		if !containsWords(d.Name, words) || v.Schema.byName[d.Name] != nil {
			continue
		}
		if !detailed {
			d.Properties, d.Links = nil, nil
		}
		if description.Total++; request.Cursor == "" {
			description.Types = append(description.Types, d)
		}
	}
	return json.Marshal(description)
}

// TypesInUse returns the types that have an object.
func (v View) TypesInUse() map[*Type]bool {
	r := v.newReader()
	defer r.close()
	return r.typesInUse()
}

func (r *reader) typesInUse() map[*Type]bool {
	used := map[*Type]bool{}
	for _, t := range r.Schema.types {
		class := lookUp(r.Data, t.Class)
		if class == graph.None || r.rdfType == graph.None {
			continue
		}
		r.pos.Seek(graph.Quad{P: r.rdfType, O: class, G: graph.UnionGraph})
		if _, found := r.pos.Next(); found {
			for _, ancestor := range t.ancestors() {
				used[ancestor] = true
			}
		}
	}
	return used
}

func containsWords(name string, words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(fold(name), fold(word)) })
}

func haveFewFields(types []*Type) bool {
	fields := 0
	for _, t := range types {
		if fields += len(t.Fields()); fields > maxFieldsInPage {
			return false
		}
	}
	return true
}

func (v View) summarize(t *Type, used map[*Type]bool) TypeDescription {
	return TypeDescription{Name: t.Name, Description: brief(t.Description), Parents: typeNames(v.shown(t.Parents)), Empty: !used[t]}
}

func (v View) addDetail(t *Type, d *TypeDescription, words []string) {
	subtypes := v.shown(t.children)
	d.Subtypes, d.Truncated = typeNames(subtypes), len(subtypes) > typesPerPage
	for _, f := range t.Fields() {
		switch {
		case !containsWords(f.Name, words) || v.HidesField(t, f):
		case len(d.Properties)+len(d.Links) == maxFieldsOfType:
			d.Truncated = true
		case f.Link:
			d.Links = append(d.Links, v.describeField(f))
		default:
			d.Properties = append(d.Properties, v.describeField(f))
		}
	}
}

func (v View) describeField(f *Field) FieldDescription {
	d := FieldDescription{Name: f.Name, Type: f.typeName(), Required: f.Required, Many: !f.Single, Description: brief(f.Description)}
	if len(f.Targets) > 0 {
		d.Type = strings.Join(typeNames(v.shown(f.Targets)), " or ")
	}
	if forward := f.schema.anyType.fields().byEdge[edge{predicate: f.Predicate}]; f.Inverse && forward != nil {
		d.InverseOf = forward.Name
	}
	if len(f.Choices) <= maxChoices && !slices.ContainsFunc(f.Choices, func(t rdf.Term) bool { return len(t.Key()) > maxDescriptionBytes }) {
		for _, choice := range f.Choices {
			d.Values = append(d.Values, f.schema.AppendValue(nil, choice))
		}
	}
	return d
}

func typeNames(types []*Type) (names []string) {
	for _, t := range types[:min(len(types), typesPerPage)] {
		names = append(names, t.Name)
	}
	return names
}

func brief(text string) string {
	return abbreviate(strings.Join(strings.Fields(text), " "), maxDescriptionBytes)
}
