package shacl

import (
	"github.com/onticdb/ontic/internal/nfa"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/shapes"
)

// AddTripleRule adds what a triple rule reads from a focus node in root, and where it writes.
func (a *ReadAutomaton) AddTripleRule(root nfa.State, triple [3]*Expression) {
	subjects, objects := a.addExpression(root, triple[0]), a.addExpression(root, triple[2])
	a.addExpression(root, triple[1])
	if triple[0].Kind == shapes.ConstantExpression {
		a.writes.add(objects, nfa.Backward, triple[1].Term)
	} else {
		a.writes.add(subjects, nfa.Forward, triple[1].Term)
	}
}

// addExpression returns the state that holds the nodes of an expression.
func (a *ReadAutomaton) addExpression(root nfa.State, e *Expression) nfa.State {
	operands := make([]nfa.State, len(e.operands))
	for i, operand := range e.operands {
		operands[i] = a.addExpression(root, operand)
	}
	switch e.Kind {
	case shapes.FocusExpression:
		return root
	case shapes.ConstantExpression:
		return a.Step(root, nfa.Jump, rdf.Term{})
	case shapes.PathExpression:
		return a.AddPath(operands[0], e.path.source, nfa.Forward)
	case shapes.FilterExpression:
		a.AddCheck(operands[0], e.shape)
		return operands[0]
	default:
		return a.Merge(operands...)
	}
}

// AddConstruct adds what a SPARQL rule reads from a focus node in root, and where it writes.
func (a *ReadAutomaton) AddConstruct(root nfa.State, q *shapes.Query) {
	known := a.addQuery(root, q, map[string]nfa.State{shapes.This: root})
	for _, t := range q.Parsed.Template {
		switch {
		case known.has(t.S):
			a.writes.add(known[t.S.Var], nfa.Forward, t.P.Term)
		case known.has(t.O):
			a.writes.add(known[t.O.Var], nfa.Backward, t.P.Term)
		case t.S.Term.IsBlank() || t.O.Term.IsBlank():
			// Only the focus node that made the blank node gives this triple, and the rules are
			// applied again to every focus node whose triples were withdrawn.
		default:
			a.writes.add(a.Step(root, nfa.Jump, rdf.Term{}), nfa.Forward, t.P.Term)
		}
	}
}
