package validation

import (
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/shapes"
)

// addRules adds the reads of a shape's rules, and where they write.
func (a *automaton) addRules(root state, s *shape) {
	for _, r := range s.rules {
		for _, condition := range r.conditions {
			a.addCheck(root, condition)
		}
		if r.where == nil {
			a.addTripleRule(root, r)
		} else {
			a.addConstruct(root, r.Construct)
		}
	}
}

func (a *automaton) addTripleRule(root state, r *rule) {
	subjects, objects := a.addExpression(root, r.triple[0]), a.addExpression(root, r.triple[2])
	a.addExpression(root, r.triple[1])
	if r.triple[0].Kind == shapes.ConstantExpression {
		a.writes.add(objects, backward, r.triple[1].Term)
	} else {
		a.writes.add(subjects, forward, r.triple[1].Term)
	}
}

// addExpression returns the state that holds the nodes of an expression.
func (a *automaton) addExpression(root state, e *expression) state {
	operands := make([]state, len(e.operands))
	for i, operand := range e.operands {
		operands[i] = a.addExpression(root, operand)
	}
	switch e.Kind {
	case shapes.FocusExpression:
		return root
	case shapes.ConstantExpression:
		return a.step(root, jump, rdf.Term{})
	case shapes.PathExpression:
		return a.addPath(operands[0], e.path.source, forward)
	case shapes.FilterExpression:
		a.addCheck(operands[0], e.shape)
		return operands[0]
	default:
		return a.merge(operands...)
	}
}

func (a *automaton) addConstruct(root state, q *shapes.Query) {
	known := a.addQuery(root, q, map[string]state{shapes.This: root})
	for _, t := range q.Parsed.Template {
		switch {
		case known.has(t.S):
			a.writes.add(known[t.S.Var], forward, t.P.Term)
		case known.has(t.O):
			a.writes.add(known[t.O.Var], backward, t.P.Term)
		case t.S.Term.IsBlank() || t.O.Term.IsBlank():
			// Only the focus node that made the blank node gives this triple, and the rules are
			// applied again to every focus node whose triples were withdrawn.
		default:
			a.writes.add(a.step(root, jump, rdf.Term{}), forward, t.P.Term)
		}
	}
}
