package traverse

import (
	"strings"

	"github.com/onticdb/ontic/rdf/vocab"
)

// method applies a call to a chain, which gives a longer chain or an output.
func (p *gizmoParser) method(receiver chain, c call) value {
	if o, ends := p.finalCall(c); ends {
		o.chain = receiver
		return value{output: &o}
	}
	if c.name == "labelcontext" {
		arguments := p.arguments(c, 0, 2)
		receiver.labels, receiver.tags = p.resources(arguments[0]), p.tags(arguments[1])
		return value{chain: &receiver}
	}
	within := route{labels: receiver.labels, edge: edge{labelTags: receiver.tags}}
	s := p.edgeStep(c, within)
	if s.forward == nil {
		s = p.chainStep(c, within)
	}
	if s.forward == nil {
		s = p.rowStep(c)
	}
	longer := receiver.then(s)
	return value{chain: &longer}
}

func (p *gizmoParser) finalCall(c call) (o output, ends bool) {
	switch c.name {
	case "all":
		p.arguments(c, 0, 0)
		return output{form: asObjects, limit: noLimit}, true
	case "getlimit", "tagarray":
		return output{form: asObjects, limit: p.count(p.arguments(c, 0, 1)[0])}, true
	case "toarray":
		return output{form: asValues, limit: p.count(p.arguments(c, 0, 1)[0])}, true
	case "tagvalue":
		p.arguments(c, 0, 0)
		return output{form: asObjects, limit: 1}, true
	case "tovalue":
		p.arguments(c, 0, 0)
		return output{form: asValues, limit: 1}, true
	case "count":
		p.arguments(c, 0, 0)
		return output{form: asCount, limit: noLimit}, true
	default:
		return o, false
	}
}

// edgeStep returns the zero step unless the call follows or tests edges.
func (p *gizmoParser) edgeStep(c call, t route) step {
	switch c.name {
	case "out", "in", "both":
		arguments := p.arguments(c, 0, 2)
		t.predicates, t.edge.predicateTags, t.edge.reverse = p.resources(arguments[0]), p.tags(arguments[1]), c.name == "in"
		if c.name == "both" {
			return bothStep(t)
		}
		return moveStep(t)
	case "has", "hasr":
		arguments := p.arguments(c, 1, max(len(c.arguments), 1))
		t.predicates, t.edge.reverse = p.resources(arguments[0]), c.name == "hasr"
		return hasStep(t, p.condition(arguments[1:]))
	case "save", "saver", "saveopt", "saveoptr":
		arguments := p.arguments(c, 1, 2)
		t.predicates, t.edge.reverse = p.resources(arguments[0]), strings.HasSuffix(c.name, "r")
		names := p.tags(arguments[1])
		if names == nil {
			names = []string{formatTerm(p.term(arguments[0]))}
		}
		return saveStep(t, strings.HasPrefix(c.name, "saveopt"), names...)
	case "saveinpredicates", "saveoutpredicates":
		t.edge.predicateTags, t.edge.reverse = p.tags(p.arguments(c, 1, 1)...), c.name == "saveinpredicates"
		return saveStep(t, false)
	case "inpredicates", "outpredicates":
		p.arguments(c, 0, 0)
		t.edge.reverse = c.name == "inpredicates"
		return predicatesStep(t)
	case "labels":
		p.arguments(c, 0, 0)
		return labelsStep()
	default:
		return step{}
	}
}

// chainStep returns the zero step unless the call takes another chain.
func (p *gizmoParser) chainStep(c call, t route) step {
	switch c.name {
	case "and", "intersect":
		return joinStep(p.path(p.arguments(c, 1, 1)[0]), intersect)
	case "except", "difference":
		return joinStep(p.path(p.arguments(c, 1, 1)[0]), except)
	case "or", "union":
		return unionStep(p.path(p.arguments(c, 1, 1)[0]))
	case "follow":
		return followStep(p.path(p.arguments(c, 1, 1)[0]))
	case "followr":
		s := followStep(p.path(p.arguments(c, 1, 1)[0]))
		s.forward, s.backward = s.backward, s.forward
		if s.forward == nil {
			p.refuse(c.at, "a morphism with back, or, limit, skip, labels or a predicates step cannot be reversed")
		}
		return s
	case "followrecursive":
		return p.recursion(p.arguments(c, 1, 3), t)
	default:
		return step{}
	}
}

// recursion reads a predicate or a morphism, then a greatest depth or tags for the depth or both.
func (p *gizmoParser) recursion(arguments []value, t route) step {
	limit, names := noLimit, arguments[1:]
	if arguments[1].term.Datatype() == vocab.XSDInteger {
		limit, names = p.count(arguments[1]), arguments[2:]
	}
	if limit == 0 {
		limit = noLimit // as in Cayley, 0 asks for the default
	}
	if arguments[0].chain != nil {
		return recursiveStep(followStep(*arguments[0].chain), limit, p.tags(names...))
	}
	t.predicates = p.resources(arguments[0])
	return recursiveStep(moveStep(t), limit, p.tags(names...))
}

func (p *gizmoParser) rowStep(c call) step {
	switch c.name {
	case "is":
		return conditionStep(condition{terms: p.terms(c.arguments)})
	case "filter":
		return conditionStep(condition{tests: p.tests(c.arguments...)})
	case "tag", "as":
		return tagStep(p.tags(c.arguments...))
	case "back":
		return backStep(p.stringValue(p.arguments(c, 1, 1)[0]))
	case "limit":
		return pageStep(0, p.count(p.arguments(c, 1, 1)[0]))
	case "skip":
		return pageStep(max(p.count(p.arguments(c, 1, 1)[0]), 0), noLimit)
	case "unique":
		p.arguments(c, 0, 0)
		return symmetric((*traversal).unique)
	case "order":
		p.arguments(c, 0, 0)
		return symmetric(order)
	default:
		p.refuse(c.at, "Gizmo has no such step")
		return step{}
	}
}
