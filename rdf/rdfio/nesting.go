package rdfio

import (
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// maxWrittenDepth is how deep blank nodes are nested before one gets a label and a statement.
const maxWrittenDepth = 24

// A blankUse is how a document uses one blank node.
type blankUse struct {
	description []rdf.Quad // the quads that it is the subject of
	graph       rdf.Term
	references  int  // as an object
	labelled    bool // it cannot be written as [] or ()
	placed      bool
	notList     bool
}

// blankUses decides which blank nodes of a sorted document can be nested in their one reference.
type blankUses map[rdf.Term]*blankUse

func findBlankUses(quads []rdf.Quad) blankUses {
	uses := blankUses{}
	for graph := range runs(quads, graphOf) {
		uses.label(graph[0].G)
		for description := range runs(graph, subjectOf) {
			if q := description[0]; q.S.IsBlank() {
				uses.use(q.S, q.G).description = description
			}
		}
	}
	for _, q := range quads {
		if !q.O.IsBlank() {
			uses.label(q.O)
			continue
		}
		use := uses.use(q.O, q.G)
		use.references++
		use.labelled = use.labelled || use.references > 1
	}
	uses.breakCyclesAndChains(quads)
	return uses
}

func (uses blankUses) use(node, graph rdf.Term) *blankUse {
	use := uses[node]
	if use == nil {
		use = &blankUse{graph: graph}
		uses[node] = use
	}
	use.labelled = use.labelled || use.graph != graph
	return use
}

// label gives a label to a blank node, or to those inside a triple term.
func (uses blankUses) label(term rdf.Term) {
	if term.IsBlank() {
		uses.use(term, rdf.Term{}).labelled = true
	} else if term.IsTriple() {
		subject, _, object := term.Triple()
		uses.label(subject)
		uses.label(object)
	}
}

// nested returns the use of a term that is written inside its one reference, and otherwise nil.
func (uses blankUses) nested(term rdf.Term) *blankUse {
	if !term.IsBlank() {
		return nil
	}
	if use := uses[term]; !use.labelled && use.references == 1 {
		return use
	}
	return nil
}

// breakCyclesAndChains labels the nodes that would lie too deep, and then those that no statement
// reaches, which lie on or under a cycle.
func (uses blankUses) breakCyclesAndChains(quads []rdf.Quad) {
	var roots []rdf.Term // objects of statements at the top level
	drain := func() {
		for len(roots) > 0 {
			last := len(roots) - 1
			roots = uses.place(roots[last], 1, roots[:last])
		}
	}
	for _, q := range quads {
		if uses.nested(q.S) == nil && q.O.IsBlank() {
			roots = append(roots, q.O)
		}
	}
	drain()
	for _, q := range quads {
		if use := uses.nested(q.S); use != nil && !use.placed {
			roots = use.promote(roots)
			drain()
		}
	}
}

func (uses blankUses) place(node rdf.Term, depth int, roots []rdf.Term) []rdf.Term {
	use := uses.nested(node)
	if use == nil || use.placed {
		return roots
	}
	if depth > maxWrittenDepth {
		return use.promote(roots)
	}
	if cells := uses.list(node); cells != nil {
		for _, cell := range cells {
			cell.placed = true
		}
		for _, cell := range cells {
			roots = uses.place(cell.description[0].O, depth+1, roots)
		}
		return roots
	}
	use.placed = true
	for _, q := range use.description {
		roots = uses.place(q.O, depth+1, roots)
	}
	return roots
}

// promote gives the node a statement of its own, whose objects join roots.
func (use *blankUse) promote(roots []rdf.Term) []rdf.Term {
	use.labelled = true
	for _, q := range use.description {
		roots = append(roots, q.O)
	}
	return roots
}

// list returns the cells of the well-formed list that begins at node, or nil. A failure is
// remembered in every cell on the way, so that a long broken list is walked once.
func (uses blankUses) list(node rdf.Term) []*blankUse {
	var cells []*blankUse
	for node != vocab.RDFNil {
		cell := uses.nested(node)
		if cell == nil || cell.notList || !isListCell(cell.description) || len(cells) > 0 && cell == cells[0] {
			for _, cell := range cells {
				cell.notList = true
			}
			return nil
		}
		cells, node = append(cells, cell), cell.description[1].O
	}
	return cells
}

func isListCell(description []rdf.Quad) bool {
	return len(description) == 2 && description[0].P == vocab.RDFFirst && description[1].P == vocab.RDFRest
}
