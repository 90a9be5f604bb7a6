package eval

import (
	"errors"
	"fmt"
	"slices"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/spelling"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/policy"
)

// CheckEscalations finds the contracts that escalate to a role which neither the Rego nor an actor of the cases has. Roles
// are declared nowhere, so that is a warning, unless a known role is spelt nearly the same.
func (c *Checks) CheckEscalations(pkg *ontology.Package) (warnings []string, _ error) {
	bundle, err := policy.CompileStored(pkg)
	if bundle == nil { // Without a policy no action is allowed.
		return nil, err
	}
	set, err := contracts.Compile(pkg)
	if err != nil {
		return nil, err
	}
	var problems []error
	known := slices.Concat(bundle.PossibleRoles(), []string{policy.RoleAdmin, actions.RoleOperator})
	for _, actor := range c.pkg.actors {
		known = append(known, actor.Roles...)
	}
	slices.Sort(known)
	for _, contract := range set.All() {
		escalation := contract.Approval.Escalate
		if escalation == nil || slices.Contains(known, escalation.To) {
			continue
		}
		text := fmt.Sprintf("the action %s escalates to the role %q, which no policy names and no actor of the cases has", contract.Name, escalation.To)
		if meant := spelling.Nearest(escalation.To, known); meant != "" {
			problems = append(problems, fault.New(fault.InvalidArguments, "%s; did you mean %q?", text, meant))
		} else {
			warnings = append(warnings, text)
		}
	}
	return warnings, errors.Join(problems...)
}
