package contracts

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
)

// A list is a param that is an array of scalars. Its variable is bound to each member in turn, and whatever
// names it must hold for every member. A join with the members would be simpler, but one member could then
// satisfy a condition for all, and a member without a match would drop out of an effect or a sum unnoticed.

const (
	maxMembers      = 1000
	maxCombinations = 10_000
)

// A list is what a variable has besides if it is one.
type list struct {
	items *jsonschema.Schema
	// used says that the members are in the bindings. An array that is only passed on to a service has no limits.
	used bool
	// matched says that the variable selects data, so that it would select everything if it were left unbound.
	matched bool
}

func mayBeArray(s *jsonschema.Schema) bool {
	return s.Types != nil && slices.Contains(s.Types.ToStrings(), "array")
}

// listOf returns nil unless a schema describes a list, or a list or null.
func listOf(s *jsonschema.Schema) *list {
	isOther := func(name string) bool { return name != "array" && name != "null" }
	if !mayBeArray(s) || slices.ContainsFunc(s.Types.ToStrings(), isOther) || s.Items2020 == nil || len(s.PrefixItems) > 0 {
		return nil
	}
	for _, items := range []*jsonschema.Schema{s.Items2020, s.Items2020.Ref} {
		if items != nil && isScalar(items) {
			return &list{items: items}
		}
	}
	return nil
}

func (m *variable) isUsedList() bool { return m.list != nil && m.list.used }

func (m *variable) checkLength(params Values) error {
	members, isArray := params[m.name].([]any)
	switch {
	case !m.isUsedList() || !isArray: // The schema judges what is not an array.
		return nil
	case len(members) > maxMembers:
		return fmt.Errorf("%s has %d members, and a list may have %d", m.name, len(members), maxMembers)
	case len(members) == 0 && m.list.matched && m.schema.MinItems == nil:
		return fmt.Errorf("%s must have at least one member", m.name)
	default:
		return nil
	}
}

// publishListLimits puts what [variable.checkLength] requires into the schema that agents are shown.
func (c *compiler) publishListLimits() (err error) {
	properties, _ := c.doc.InputSchema["properties"].(Values)
	for _, m := range c.params {
		keywords, _ := properties[m.name].(Values)
		if !m.isUsedList() || keywords == nil {
			continue
		}
		if m.schema.MaxItems == nil || *m.schema.MaxItems > maxMembers {
			keywords["maxItems"] = maxMembers
		}
		if m.schema.MinItems == nil && m.list.matched {
			keywords["minItems"] = 1
		}
		if c.Input, err = json.Marshal(c.doc.InputSchema); err != nil {
			return err
		}
	}
	return nil
}

// appendMembers appends the terms of a list, and the zero Term that ends them.
func (m *variable) appendMembers(b Bindings, params Values, visible objects.View) (_ Bindings, err error) {
	members, _ := params[m.name].([]any)
	places := map[rdf.Term]int{}
	for i, member := range members {
		term := literal(member, m.list.items)
		if m.refers != nil {
			if term, err = visible.Find(m.refers, term.Value()); err != nil {
				return nil, err
			}
			if first, repeated := places[term]; repeated {
				return nil, fault.New(fault.InvalidArguments, "%s and %s are the same object; name it once", m.place(first), m.place(i))
			}
			places[term] = i
		}
		b = append(b, term)
	}
	return append(b, rdf.Term{}), nil
}

// place names a member without its value, which another reader of the request may not be allowed to see.
func (m *variable) place(i int) string { return fmt.Sprintf("%s[%d]", m.name, i) }

// members returns the terms of a list. Bindings that were stored before there were lists have none.
func (c *Contract) members(b Bindings, of *variable) []rdf.Term {
	rest := b[len(c.names):]
	for _, m := range c.params {
		end := slices.Index(rest, rdf.Term{})
		if !m.isUsedList() || end < 0 {
			continue
		}
		if m.slot == of.slot {
			return rest[:end]
		}
		rest = rest[end+1:]
	}
	return nil
}

// A noMatch is the error of a query that has no solution where it needs one.
type noMatch struct {
	// places are those of the members that it has none for, if it names a list.
	places []string
}

func (e *noMatch) Error() string {
	return "no match for " + cmp.Or(strings.Join(e.places, ", "), "the query")
}

// asPrecondition words a noMatch as the failure of a precondition, and leaves any other error as it is.
func asPrecondition(err error, name, message string) error {
	missed, ok := errors.AsType[*noMatch](err)
	if !ok {
		return err
	}
	if len(missed.places) > 0 {
		message += " (" + strings.Join(missed.places, ", ") + ")"
	}
	return fault.New(fault.Precondition(name), "%s", message)
}

// A memberTest is given bindings in which each list's variable is one member. It must not keep them.
type memberTest func(Bindings) (matched bool, _ error)

// forMembers runs a test for each member of a list, or for each combination if there are several lists. An empty
// list is left unbound like any absent param, unless it is matched: then there is nothing to test.
func (c *Contract) forMembers(lists []*variable, b Bindings, test memberTest) error {
	isUnbound := func(m *variable) bool { return !m.list.matched && len(c.members(b, m)) == 0 }
	return c.forCombinations(slices.DeleteFunc(slices.Clone(lists), isUnbound), b, test)
}

func (c *Contract) forCombinations(lists []*variable, b Bindings, test memberTest) error {
	members, combinations := make([][]rdf.Term, len(lists)), 1
	for i, m := range lists {
		members[i] = c.members(b, m)
		combinations = min(combinations*len(members[i]), maxCombinations+1)
	}
	if combinations > maxCombinations {
		return fault.New(fault.LimitExceeded, "the lists that one query names may have up to %d combinations of members", maxCombinations)
	}
	if i := slices.IndexFunc(members, func(terms []rdf.Term) bool { return len(terms) > 0 }); i >= 0 && combinations == 0 {
		return &noMatch{[]string{lists[i].place(0)}} // It would be skipped for the sake of an empty list.
	}
	if len(lists) > 0 {
		b = slices.Clone(b)
	}
	chosen := make([]int, len(lists))
	for n := range combinations {
		for i, m := range lists {
			chosen[i], n = n%len(members[i]), n/len(members[i])
			b[m.slot] = members[i][chosen[i]]
		}
		if matched, err := test(b); err != nil {
			return err
		} else if !matched {
			missed := &noMatch{}
			for i, m := range lists {
				missed.places = append(missed.places, m.place(chosen[i]))
			}
			return missed
		}
	}
	return nil
}
