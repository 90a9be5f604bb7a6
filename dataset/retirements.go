package dataset

import (
	"fmt"
	"slices"
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/raftstore"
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
func (s *schema) retire(previous *schema) {
	s.retirements = []retirement{}
	if previous == nil || previous.policy == nil || s.policy == nil {
		return
	}
	for _, r := range previous.retirements {
		r.Terms = s.policy.Undeclared(r.Terms)
		s.retirements = append(s.retirements, r)
	}
	s.retirements = append(s.retirements, retirement{previous.version.Number, s.policy.Retires(previous.policy), previous.policy})
	s.retirements = slices.DeleteFunc(s.retirements, func(r retirement) bool { return r.Terms.IsEmpty() })
	s.enforceRetirements()
}

func (s *schema) enforceRetirements() {
	retirements := make([]policy.Retirement, len(s.retirements))
	for i, r := range s.retirements {
		retirements[i] = policy.Retirement{Policy: r.policy, Terms: r.Terms}
	}
	s.policy.SetRetirements(retirements)
}

// loadRetirements completes the installed schema.
func (s *schema) loadRetirements(records raftstore.Records) error {
	if s.policy == nil {
		return nil
	}
	found, err := getJSON(records, retirementsKey, &s.retirements)
	if err != nil {
		return err
	} else if !found {
		return s.replayRetirements(records)
	}
	for i, r := range s.retirements {
		earlier, err := compileNumbered(records, r.Version)
		if err != nil {
			return err
		}
		s.retirements[i].policy = earlier.policy
	}
	s.enforceRetirements()
	return nil
}

// replayRetirements works them out from all the versions, for a dataset that has no record of them.
func (s *schema) replayRetirements(records raftstore.Records) error {
	var previous *schema
	for number := 1; number < s.version.Number; number++ {
		next, err := compileNumbered(records, number)
		if err != nil {
			return err
		}
		next.retire(previous)
		previous = next
	}
	s.retire(previous)
	return nil
}

// retiredInUse warns of the retired terms that some data still uses.
func (s *schema) retiredInUse(data *graph.Snapshot) (warnings []string) {
	const maxNamed = 5
	for _, r := range s.retirements {
		used := r.Terms.UsedIn(data)
		iris := slices.DeleteFunc(slices.Concat(used.Classes, used.Properties), func(iri string) bool { return strings.HasPrefix(iri, "http://www.w3.org/") })
		if len(iris) == 0 {
			continue
		}
		names := "<" + strings.Join(iris[:min(len(iris), maxNamed)], ">, <") + ">"
		if len(iris) > maxNamed {
			names += fmt.Sprintf(" and %d more terms", len(iris)-maxNamed)
		}
		warnings = append(warnings, fmt.Sprintf("the data still uses %s, which the ontology no longer declares: "+
			"what the policy of version %d hid by that stays hidden until the data is migrated", names, r.Version))
	}
	return warnings
}
