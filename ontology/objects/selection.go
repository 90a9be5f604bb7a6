package objects

import (
	"slices"
	"strings"
)

// A selection is the fields that a request asks for.
type selection struct {
	fields []*Field
	// across has, for each link that a path goes through, the fields that are wanted of the linked objects.
	across map[*Field]*selection
}

// choose resolves a request's fields, which may be paths. It returns nil if there is no choice.
func (v View) choose(t *Type, names Names) (chosen *selection, _ error) {
	if len(names) == 0 {
		return chosen, nil
	}
	chosen = new(selection)
	for _, name := range names {
		path, err := v.path(t, name)
		if err == nil {
			chosen.add(path)
			continue
		}
		dot := strings.LastIndexByte(name, '.')
		if last := name[dot+1:]; last != idField && last != "type" && last != "version" { // those come with every object
			return nil, err
		}
		if dot < 0 {
			continue
		}
		links, badLinks := v.path(t, name[:dot])
		if badLinks != nil || links[len(links)-1].literal {
			return nil, err
		}
		chosen.add(append(links, nil))
	}
	return chosen, nil
}

// add takes a path, whose last field is nil if it wants an object with none of its fields.
func (s *selection) add(path []*Field) {
	f := path[0]
	if f != nil && !slices.Contains(s.fields, f) {
		s.fields = append(s.fields, f)
	}
	if len(path) == 1 {
		return
	}
	if s.across == nil {
		s.across = map[*Field]*selection{}
	}
	if s.across[f] == nil {
		s.across[f] = new(selection)
	}
	s.across[f].add(path[1:])
}
