package policy

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
)

// A surveyPlan says when a sight stops judging IRIs alone, which takes a few seeks for each, and
// judges a whole district of consecutive IDs by reading through the indexes.
type surveyPlan struct {
	districtBits uint8 // at most 14, so that a district's verdicts can be numbered in 16 bits
	after        int   // IRIs of a district that are judged alone
}

// usualSurveys surveys a district once its IRIs have cost about half as much as that will. So a
// request pays for the districts that it reads much of, and never for the rest of the graph.
func usualSurveys() surveyPlan { return surveyPlan{districtBits: 14, after: 48} }

// A survey holds the verdicts on whole districts.
type survey struct {
	first     graph.ID // of all IRIs
	bits      uint8
	districts []district
	judged    map[graph.ID]int // by district, how many IRIs were judged alone
	cursor    *graph.Cursor
	typed     typedNodes // scratch
}

// A district without codes has not been surveyed.
type district struct {
	codes    []uint16 // for each ID, its place in verdicts
	verdicts []node
}

// The first verdicts of every district.
const (
	untypedCode = iota
	undecidedCode
)

// verdict returns the zero node for one that has to be judged alone.
func (v *survey) verdict(id graph.ID) node {
	// Any ID but an IRI's lies beyond the districts. The masks spare each shift a check of its size.
	offset := id - v.first
	if number := offset >> (v.bits & 63); number < graph.ID(len(v.districts)) {
		d := &v.districts[number]
		if at := offset - number<<(v.bits&63); at < graph.ID(len(d.codes)) {
			return d.verdicts[d.codes[at]]
		}
	}
	return node{}
}

// considerSurvey is told of each IRI that has been judged alone.
func (s *sight) considerSurvey(id graph.ID) {
	v, plan := &s.survey, s.view.surveys
	if len(s.nodes) < plan.after || id == absent || id.Kind() != rdf.KindIRI {
		return
	}
	if v.judged == nil {
		v.first, _ = graph.KindRange(rdf.KindIRI)
		v.bits, v.judged, v.cursor = plan.districtBits, map[graph.ID]int{}, s.data.Cursor(graph.PSO)
	}
	number := (id - v.first) >> v.bits
	if v.judged[number]++; v.judged[number] != plan.after {
		return
	}
	if missing := int(number) + 1 - len(v.districts); missing > 0 {
		v.districts = append(v.districts, make([]district, missing)...)
	}
	v.districts[number] = s.surveyDistrict(v.first+number<<v.bits, 1<<v.bits)
}

// surveyDistrict gives the verdicts that judgeIRI would.
func (s *sight) surveyDistrict(first graph.ID, size int) district {
	last, typed := first+graph.ID(size-1), &s.survey.typed
	d := district{codes: make([]uint16, size), verdicts: []node{untypedCode: s.untypedIRI(), undecidedCode: {}}}
	s.readTypes(first, last)
	for _, g := range typed.groups {
		hidden := uint16(len(d.verdicts))
		d.verdicts = append(d.verdicts, node{kind: g.kind}, node{kind: g.kind, described: true, named: true})
		for _, id := range g.nodes {
			d.codes[id-first] = hidden
		}
		for _, id := range s.admitted(g.kind, g.nodes) {
			d.codes[id-first] = hidden + 1
		}
	}
	// What the ontology declares may be named even though it is hidden.
	s.survey.cursor.SeekRange(graph.Quad{P: s.rdfType, G: s.ontologyGraph}, first, last)
	for q, ok := s.survey.cursor.Next(); ok; q, ok = s.survey.cursor.Next() {
		d.codes[q.S-first] = undecidedCode
	}
	return d
}

// typedNodes are the nodes of a district that have a type, by kind.
type typedNodes struct {
	groups            []kindGroup
	subjects, classes []graph.ID // the rdf:type triples
}

type kindGroup struct {
	kind  *kind
	nodes []graph.ID // ascending
}

func (s *sight) readTypes(first, last graph.ID) {
	t := &s.survey.typed
	s.survey.cursor.SeekRange(graph.Quad{P: s.rdfType, G: graph.UnionGraph}, first, last)
	n := s.survey.cursor.Bound()
	t.subjects, t.classes = slices.Grow(t.subjects[:0], n)[:n], slices.Grow(t.classes[:0], n)[:n]
	n = s.survey.cursor.Read(graph.Columns{S: t.subjects, O: t.classes}, n)

	t.groups = t.groups[:0]
	places, place := map[*kind]int{}, 0
	var previous []graph.ID
	for start, end := 0, 0; start < n; start = end {
		for end < n && t.subjects[end] == t.subjects[start] {
			end++
		}
		// Neighbours are mostly of the same classes.
		if classes := t.classes[start:end]; !slices.Equal(classes, previous) {
			place, previous = t.placeOf(s.kindOfAll(classes), places), classes
		}
		t.groups[place].nodes = append(t.groups[place].nodes, t.subjects[start])
	}
}

// placeOf returns the number of a kind's group, which it may add in the memory of an earlier one.
func (t *typedNodes) placeOf(k *kind, places map[*kind]int) int {
	place, known := places[k]
	if !known {
		place = len(t.groups)
		places[k], t.groups = place, slices.Grow(t.groups, 1)[:place+1]
		t.groups[place] = kindGroup{k, t.groups[place].nodes[:0]}
	}
	return place
}

// admitted returns those that classify would admit of some nodes of one kind, which it overwrites.
func (s *sight) admitted(k *kind, nodes []graph.ID) []graph.ID {
	if !k.isGranted(s.view) {
		return nil
	}
	for _, rule := range k.rules {
		if rule.filter != nil {
			nodes = s.matcher(rule.filter).Keep(nodes)
		}
	}
	return nodes
}
