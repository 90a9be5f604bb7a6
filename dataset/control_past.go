package dataset

import "github.com/onticdb/ontic/internal/fault"

// GovernanceOf returns a version of the ontology that was once installed.
func (t *Tx) GovernanceOf(number int) (Governance, error) {
	var version OntologyVersion
	if found, err := getJSON(t.tx.records, versionKey(number), &version); err != nil {
		return Governance{}, err
	} else if !found {
		return Governance{}, fault.New(fault.NotFound, "dataset %q has no ontology version %d", t.dataset.Name(), number)
	}
	s, err := t.dataset.earlier.get(t.tx.records, version)
	if err != nil {
		return Governance{}, err
	}
	return Governance{Version: version, Prefixes: s.prefixes, Types: s.objects(), Contracts: s.contracts, Policy: s.policy}, nil
}
