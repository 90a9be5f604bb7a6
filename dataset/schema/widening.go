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
}

// Widenings compares the successor's policy with the installed one, for the holders of some tokens. An identity provider's users are not
// known beforehand, so it also tries a reader with no role, and one with each role that the Rego names.
func (next *Successor) Widenings(ctx context.Context, tokenHolders []*policy.Actor, anonymous bool) ([]wire.Widening, error) {
	if next.Previous == nil {
		return nil, nil
	}
	earlier, later := next.Previous.Policy, next.compiled.Policy
	var list []wire.Widening
	places := map[string]int{}
	// add lists a reader's gains, unless they are the usual ones.
	add := func(reader namedActor, usual []string) ([]string, error) {
		gains, err := policy.Gains(ctx, earlier, later, reader.actor)
		if err != nil || len(gains) == 0 || slices.Equal(gains, usual) {
			return gains, err
		}
		key := strings.Join(gains, "\n")
		if _, listed := places[key]; !listed {
			places[key], list = len(list), append(list, wire.Widening{Gains: gains})
		}
		w := &list[places[key]]
		w.Readers = append(w.Readers, reader.name)
		return gains, nil
	}
	usual, err := add(namedActor{"any token with no role", later.StandIn(ctx)}, nil)
	if err != nil {
		return nil, fault.Interrupted(err)
	}
	var holders []namedActor
	if anonymous {
		holders = append(holders, namedActor{"anonymous readers", &policy.Actor{}})
	}
	for _, actor := range tokenHolders {
		holders = append(holders, namedActor{"actor " + actor.ID, actor})
	}
	roles := slices.Concat(earlier.PossibleRoles(), later.PossibleRoles())
	slices.Sort(roles)
	for _, role := range slices.Compact(roles) {
		if _, err := add(namedActor{"role " + role, later.StandIn(ctx, role)}, usual); err != nil {
			return nil, fault.Interrupted(err)
		}
	}
	for _, holder := range holders {
		if _, err := add(holder, nil); err != nil {
			return nil, fault.Interrupted(err)
		}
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
