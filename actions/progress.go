package actions

import (
	"fmt"
	"time"

	"github.com/onticdb/ontic/ontology/contracts"
)

// progressOf returns the warnings that tell the readers of a request why it is taking long, and what settling it
// would leave.
func (t *txn) progressOf(r *record) (warnings []string) {
	if r.Execution == nil {
		return nil
	}
	contract, err := t.Contracts.Get(r.Action)
	if err != nil {
		return nil
	}
	if s := r.Execution.currentStep(); r.awaitsService() && r.isAskedAgain(contract, t.service.config.Clock.Now()) {
		warnings = append(warnings, fmt.Sprintf("%s has given no outcome yet (tries: %d); Ontic keeps asking", operationOf(s, contract), s.Attempts))
	}
	if r.State == OutcomeUnknown {
		warnings = append(warnings, r.Execution.otherCalls(contract)...)
	}
	return warnings
}

// isAskedAgain reports whether the current step's first try has given no outcome, and a lookup or a try will follow.
func (r *record) isAskedAgain(contract *contracts.Contract, now time.Time) bool {
	s := r.Execution.currentStep()
	if s.Attempts == 0 || s.Attempts == 1 && s.isUnderWay(now) {
		return false
	}
	recovery := contract.Calls[s.Call].Recovery(s.Undo, s.Pending)
	return !s.inDoubt() || recovery.Lookup || recovery.Idempotent && r.mayTry(contract.Retries, now)
}

// otherCalls says where the calls before and after the current one stand. The request's error is about that one
// alone, but a settlement is for them all.
func (e *execution) otherCalls(contract *contracts.Contract) (notes []string) {
	current := e.currentStep()
	for call := range contract.Calls {
		operation := operationOf(&step{Call: call}, contract)
		if call < current.Call {
			notes = append(notes, operation+" has taken effect, and settling the request does not undo it")
		} else if call > current.Call && !current.Undo {
			notes = append(notes, operation+" has not been called, and settling the request does not call it")
		}
	}
	return notes
}
