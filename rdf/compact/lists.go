package compact

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/onticdb/ontic/internal/blanklabel"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// A cell is what a dataset says of a blank node that may be part of a list.
type cell struct {
	first, rest rdf.Quad
	mentions    int
}

// A list is a collection that JSON-LD can write as @list: nothing else is said of its cells, or refers to them.
type list struct {
	owner rdf.Quad // whose object is the first cell
	cells []*cell
}

// findLists returns the lists among some distinct quads, except members of another, and several values of one property,
// of which a term for lists could hold only one.
func findLists(quads map[rdf.Quad]bool) (lists []list) {
	cells := map[rdf.Term]*cell{}
	for q := range quads {
		for _, term := range [...]rdf.Term{q.S, q.O, q.G} {
			if term.IsBlank() && cells[term] == nil {
				cells[term] = new(cell)
			}
			if term.IsBlank() {
				cells[term].mentions++
			}
		}
		if q.S.IsBlank() && q.P == vocab.RDFFirst {
			cells[q.S].first = q
		} else if q.S.IsBlank() && q.P == vocab.RDFRest {
			cells[q.S].rest = q
		}
	}
	counts := map[rdf.Quad]int{}
	for q := range quads {
		if q.P == vocab.RDFFirst || q.P == vocab.RDFRest || q.P == vocab.RDFType {
			continue
		}
		found, node := list{owner: q}, q.O
		// A cell has one mention beside its own two quads, so the walk meets none twice.
		for c := cells[node]; c != nil && c.mentions == 3 && c.first.S == node && c.rest.S == node && c.first.G == q.G && c.rest.G == q.G; c = cells[node] {
			found.cells, node = append(found.cells, c), c.rest.O
		}
		if node == vocab.RDFNil {
			lists = append(lists, found)
			counts[found.property()]++
		}
	}
	return slices.DeleteFunc(lists, func(l list) bool { return counts[l.property()] > 1 })
}

func (l list) property() rdf.Quad { return rdf.Quad{S: l.owner.S, P: l.owner.P, G: l.owner.G} }

// withListsNamedByContent relabels the cells of lists, whose labels are lost in writing them.
func withListsNamedByContent(quads map[rdf.Quad]bool) map[rdf.Quad]bool {
	labels := map[rdf.Term]string{}
	for _, l := range findLists(quads) {
		digest := sha256.New()
		fmt.Fprint(digest, l.owner.S, l.owner.P, l.owner.G)
		for _, c := range l.cells {
			fmt.Fprint(digest, c.first.O)
		}
		for i, c := range l.cells {
			labels[c.first.S] = fmt.Sprintf("%x-%d", digest.Sum(nil), i)
		}
	}
	named := make(map[rdf.Quad]bool, len(quads))
	for q := range quads {
		named[blanklabel.RenameIn(q, func(blank rdf.Term) string { return cmp.Or(labels[blank], blank.Value()) })] = true
	}
	return named
}

// foldLists writes lists as @list in an expanded document, and returns that without their cells.
func foldLists(expanded any, lists []list) any {
	members := map[string]any{} // by the ID of a cell
	for _, l := range lists {
		for _, c := range l.cells {
			members[c.first.S.String()] = nil
		}
	}
	var withoutCells func(any) []any
	withoutCells = func(items any) []any {
		nodes, _ := items.([]any)
		return slices.DeleteFunc(nodes, func(item any) bool {
			node, _ := item.(map[string]any)
			if node["@graph"] != nil {
				node["@graph"] = withoutCells(node["@graph"])
			}
			id, _ := node["@id"].(string)
			_, isCell := members[id]
			if first, _ := node[vocab.RDFFirst.Value()].([]any); isCell && len(first) > 0 {
				members[id] = first[0]
			}
			return isCell
		})
	}
	expanded = withoutCells(expanded)
	type head struct{ property, id string }
	byHead := map[head][]any{}
	for _, l := range lists {
		items, id := []any{}, l.owner.O.Value()
		for _, c := range l.cells {
			items, id = append(items, members[c.first.S.String()]), l.owner.O.String()
		}
		byHead[head{l.owner.P.Value(), id}] = items
	}
	eachValue(expanded, func(property string, value map[string]any) {
		id, _ := value["@id"].(string)
		if items, isList := byHead[head{property, id}]; isList {
			delete(value, "@id")
			value["@list"] = items
		}
	})
	return expanded
}
