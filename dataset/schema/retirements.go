package schema

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/raftstore/records"
)

// A retirement is the record of a [policy.Retirement]: an ontology version, and those of its terms
// that the next version dropped and that none has declared since.
type retirement struct {
	Version int          `json:"version"`
	Terms   policy.Terms `json:"terms"`

	policy *policy.Bundle
}

// retire makes s the successor of another schema, which may be nil. Where s has no policy there are
// no restrictions to keep.
func (s *Schema) retire(previous *Schema) {
	s.retirements = []retirement{}
	if previous == nil || previous.Policy == nil || s.Policy == nil {
		return
	}
	for _, r := range previous.retirements {
		r.Terms = s.Policy.Undeclared(r.Terms)
		s.retirements = append(s.retirements, r)
	}
	s.retirements = append(s.retirements, retirement{previous.Version.Number, s.Policy.Retires(previous.Policy), previous.Policy})
	s.retirements = slices.DeleteFunc(s.retirements, func(r retirement) bool { return r.Terms.IsEmpty() })
	s.enforceRetirements()
}

func (s *Schema) enforceRetirements() {
	retirements := make([]policy.Retirement, len(s.retirements))
	for i, r := range s.retirements {
		retirements[i] = policy.Retirement{Policy: r.policy, Terms: r.Terms}
	}
	s.Policy.SetRetirements(retirements)
}

// loadRetirements completes the installed schema.
func (s *Schema) loadRetirements(stored raftstore.Records) error {
	if s.Policy == nil {
		return nil
	}
	found, err := records.Get(stored, retirementsKey, &s.retirements)
	if err != nil {
		return err
	} else if !found {
		return s.replayRetirements(stored)
	}
	// Only a release that checks the IRIs in hide rules writes that record.
	s.Policy.RequireKnownProperties()
	for i, r := range s.retirements {
		earlier, err := compileStored(stored, r.Version)
		if err != nil {
			return err
		}
		s.retirements[i].policy = earlier.Policy
	}
	s.enforceRetirements()
	return nil
}

// replayRetirements works them out from all the versions, for a dataset that has no record of them.
func (s *Schema) replayRetirements(stored raftstore.Records) error {
	var previous *Schema
	for number := 1; number < s.Version.Number; number++ {
		next, err := compileStored(stored, number)
		if err != nil {
			return err
		}
		next.retire(previous)
		previous = next
	}
	s.retire(previous)
	return nil
}

// Warnings returns those about the package itself, and about the retired terms that some data still uses.
func (s *Schema) Warnings(data *graph.Snapshot) []string {
	const maxNamed = 5
	warnings := slices.Concat(s.Model.Warnings, s.idleAxioms)
	for _, r := range s.retirements {
		used := r.Terms.UsedIn(data)
		iris := slices.DeleteFunc(slices.Concat(used.Classes, slices.Sorted(maps.Keys(used.Fields))), func(iri string) bool { return strings.HasPrefix(iri, "http://www.w3.org/") })
		if len(iris) == 0 {
			continue
		}
		names := "<" + strings.Join(iris[:min(len(iris), maxNamed)], ">, <") + ">"
		if len(iris) > maxNamed {
			names += fmt.Sprintf(" and %d more terms", len(iris)-maxNamed)
		}
		warnings = append(warnings, fmt.Sprintf("the data still uses %s, which the ontology no longer declares there: "+
			"what the policy of version %d hid by that stays hidden until the data is migrated", names, r.Version))
	}
	return warnings
}
