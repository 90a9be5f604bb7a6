package dataset

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/onticdb/ontic/policy"
)

// The bounds of the list of widenings in an answer.
const maxWidenings, maxNamedReaders = 50, 20

type namedActor struct {
	name  string
	actor *policy.Actor
}

// readersOf returns an actor for each token that may read a dataset.
func (c *Catalog) readersOf(dataset string) (readers []namedActor) {
	for _, token := range c.Tokens() {
		if token.Covers(dataset) && (token.Expires.IsZero() || token.Expires.After(now())) {
			readers = append(readers, namedActor{"actor " + token.Actor, Identity(&token.Grant)})
		}
	}
	return readers
}

// widenings compares two policies for the holders of tokens. An identity provider's users are not
// known beforehand, so it also tries a reader with no role, and one with each role that the Rego names.
func widenings(ctx context.Context, earlier, later *policy.Bundle, holders []namedActor, anonymous bool) ([]Widening, error) {
	var list []Widening
	places := map[string]int{}
	// add lists a reader's gains, unless they are the usual ones.
	add := func(reader namedActor, usual []string) ([]string, error) {
		gains, err := policy.Gains(ctx, earlier, later, reader.actor)
		if err != nil || len(gains) == 0 || slices.Equal(gains, usual) {
			return gains, err
		}
		key := strings.Join(gains, "\n")
		if _, listed := places[key]; !listed {
			places[key], list = len(list), append(list, Widening{Gains: gains})
		}
		w := &list[places[key]]
		w.Readers = append(w.Readers, reader.name)
		return gains, nil
	}
	usual, err := add(namedActor{"any token with no role", &policy.Actor{ID: "anyone"}}, nil)
	if anonymous {
		holders = append([]namedActor{{"anonymous readers", &policy.Actor{}}}, holders...)
	}
	roles := slices.Concat(earlier.PossibleRoles(), later.PossibleRoles())
	slices.Sort(roles)
	for _, role := range slices.Compact(roles) {
		if err == nil {
			_, err = add(namedActor{"role " + role, &policy.Actor{ID: "anyone", Roles: []string{role}}}, usual)
		}
	}
	for _, holder := range holders {
		if err == nil {
			_, err = add(holder, nil)
		}
	}
	return abridged(list), err
}

func abridged(list []Widening) []Widening {
	if len(list) > maxWidenings {
		rest := Widening{Gains: []string{"more than before"}}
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
