package schema

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/wire"
)

// The bounds of the list of widenings in an answer.
const maxWidenings, maxNamedReaders = 50, 20

type namedActor struct {
	name  string
	actor *policy.Actor
	// standsForRole marks one that is made up to try a role.
	standsForRole bool
}

// readers returns the holders of some tokens. An identity provider's users are not known beforehand, so before those
// come a reader with no role, and one with each role that the Rego names.
func (next *Successor) readers(ctx context.Context, tokenHolders []*policy.Actor, anonymous bool) []namedActor {
	earlier, later := next.Previous.Policy, next.compiled.Policy
	readers := []namedActor{{name: "any token with no role", actor: later.StandIn(ctx)}}
	roles := slices.Concat(earlier.PossibleRoles(), later.PossibleRoles())
	slices.Sort(roles)
	for _, role := range slices.Compact(roles) {
		readers = append(readers, namedActor{"role " + role, later.StandIn(ctx, role), true})
	}
	if anonymous {
		readers = append(readers, namedActor{name: "anonymous readers", actor: &policy.Actor{}})
	}
	for _, actor := range tokenHolders {
		readers = append(readers, namedActor{name: "actor " + actor.ID, actor: actor})
	}
	return readers
}

// Widenings compares the successor's policy with the installed one, for the holders of some tokens and for each role.
func (next *Successor) Widenings(ctx context.Context, tokenHolders []*policy.Actor, anonymous bool) ([]wire.Widening, error) {
	if next.Previous == nil {
		return nil, nil
	}
	var list []wire.Widening
	var usual []string // what a reader with no role gains, which is not listed again for each role
	places := map[string]int{}
	for i, reader := range next.readers(ctx, tokenHolders, anonymous) {
		gains, err := policy.Gains(ctx, next.Previous.Policy, next.compiled.Policy, reader.actor)
		if err != nil {
			return nil, fault.Interrupted(err)
		} else if i == 0 {
			usual = gains
		}
		if len(gains) == 0 || reader.standsForRole && slices.Equal(gains, usual) {
			continue
		}
		key := strings.Join(gains, "\n")
		if _, listed := places[key]; !listed {
			places[key], list = len(list), append(list, wire.Widening{Gains: gains})
		}
		w := &list[places[key]]
		w.Readers = append(w.Readers, reader.name)
	}
	return abridged(list), nil
}

func abridged(list []wire.Widening) []wire.Widening {
	if len(list) > maxWidenings {
		rest := wire.Widening{Gains: []string{"more than before"}}
		for _, w := range list[maxWidenings:] {
			rest.Readers = append(rest.Readers, w.Readers...)
		}
		list = append(list[:maxWidenings], rest)
	}
	for i := range list {
		seen := map[string]bool{}
		readers := slices.DeleteFunc(list[i].Readers, func(name string) bool {
			repeated := seen[name]
			seen[name] = true
			return repeated
		})
		if more := len(readers) - maxNamedReaders; more > 0 {
			readers = append(readers[:maxNamedReaders], fmt.Sprintf("%d more", more))
		}
		list[i].Readers = readers
	}
	return list
}
