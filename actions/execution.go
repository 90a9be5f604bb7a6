package actions

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/contracts"
)

// An execution is the durable progress of a request's calls.
type execution struct {
	Bindings contracts.Bindings `json:"bindings"`
	// Sent are the bindings as calls send them, if that differs. A new ontology version can give objects other
	// IDs, and a lookup by those would not find the first try.
	Sent contracts.Bindings `json:"sent,omitempty"`
	// Steps are the calls and compensations so far. The last is the current one.
	Steps []step `json:"steps"`
	// Cause keeps the request's error while the one that it shows says that the outcome is unknown.
	Cause *fault.Error `json:"cause,omitempty"`
}

// A step is one of the contract's calls, or its compensation.
type step struct {
	Call int  `json:"call"`
	Undo bool `json:"undo,omitempty"`
	// Attempts rises in a commit before each try, so a try is never made without a trace, nor by a
	// node that has ceased to lead. No try starts or is awaited after Deadline.
	Attempts int       `json:"attempts,omitempty"`
	Began    time.Time `json:"began,omitzero"` // the first try
	Deadline time.Time `json:"deadline,omitzero"`
	// Fate is what is known of the last try.
	Fate fate `json:"fate,omitempty"`
	// Doubtful says that a try before the last went unanswered, and so may yet take effect.
	Doubtful bool `json:"doubtful,omitempty"`
	// InDoubtSince is when it was last certain that nothing had been done.
	InDoubtSince time.Time `json:"inDoubtSince,omitzero"`
	// NotBefore is the end of a pause that the service has asked for.
	NotBefore time.Time `json:"notBefore,omitzero"`
	// Pending is the result that came with the status pending, such as the ID by which to look the call up.
	Pending json.RawMessage `json:"pending,omitempty"`
	Status  Status          `json:"status,omitempty"`
}

// A fate is what became of a try that gave no outcome.
type fate string

const (
	fateUnderWay   fate = ""           // Its end is not recorded: it lasts until its deadline at most.
	fateNoEffect   fate = "no effect"  // It was not sent, or was turned away.
	fateAnswered   fate = "answered"   // The service has finished with it, and may have acted.
	fateUnanswered fate = "unanswered" // The service may be at work on it, or may yet get it.
	fateAccepted   fate = "accepted"   // The service has said that it is at work on it.
)

// inDoubt reports whether a try may have taken effect.
func (s *step) inDoubt() bool { return s.Attempts > 0 && (s.Doubtful || s.Fate != fateNoEffect) }

// mayYetArrive reports whether a try could take effect after a lookup has found nothing.
func (s *step) mayYetArrive() bool {
	return s.Doubtful || s.Attempts > 0 && s.Fate != fateNoEffect && s.Fate != fateAnswered
}

func (s *step) isUnderWay(now time.Time) bool {
	return s.Attempts > 0 && s.Fate == fateUnderWay && now.Before(s.Deadline)
}

func (e *execution) currentStep() *step { return &e.Steps[len(e.Steps)-1] }

// awaitsService reports whether a service has yet to tell what became of the request's current step.
func (r *record) awaitsService() bool {
	return r.Execution != nil && !r.Execution.currentStep().Status.final()
}

// operationOf names a step in messages.
func operationOf(s *step, contract *contracts.Contract) string {
	call := contract.Calls[s.Call]
	if s.Undo {
		return call.Compensate + " of " + call.Callee()
	}
	return call.Operation + " of " + call.Callee()
}

func (r *record) call(datasetName string, contract *contracts.Contract) Call {
	s := r.Execution.currentStep()
	call := Call{
		Key: r.ID, Operation: contract.Calls[s.Call].Operation, Request: r.ID, Dataset: datasetName, Action: r.Action,
		Actor: r.Actor, Object: r.Object, Params: r.Params, Context: r.Context, Pending: s.Pending, InDoubt: s.Doubtful,
	}
	if s.Call > 0 {
		call.Key += "." + strconv.Itoa(s.Call+1)
	}
	statements, sent := contract.Calls[s.Call].SQL, r.Execution.Sent
	if sent == nil {
		sent = r.Execution.Bindings
	}
	if s.Undo {
		statements = contract.Calls[s.Call].Undo
		call.Operation, call.Compensates, call.Key = contract.Calls[s.Call].Compensate, call.Key, call.Key+".undo"
	}
	if len(statements) > 0 {
		call.Statements = contract.BindStatements(statements, sent, r.Result)
	}
	call.Mapped = contract.BindHTTP(contract.Calls[s.Call], contracts.CallValues{
		Bindings: sent, Params: r.Params, Result: r.Result, Key: call.Key, Compensates: call.Compensates,
	})
	return call
}

// advance takes the final outcome of the current step, and chooses the next step or ends the request.
func (t *txn) advance(r *record, contract *contracts.Contract, outcome Outcome) error {
	if r.State == OutcomeUnknown {
		r.State, r.Error, r.Execution.Cause = Executing, r.Execution.Cause, nil
	}
	s := r.Execution.currentStep()
	s.Status = outcome.Status
	message := clip(cmp.Or(outcome.Message, "it gave no reason"), maxCommentBytes)
	switch {
	case s.Undo && s.Status == StatusSucceeded:
		return t.compensateOrEnd(r, contract)
	case s.Undo:
		r.markOutcomeUnknown("and " + operationOf(s, contract) + " did not undo it: " + message)
		return nil
	case s.Status != StatusSucceeded:
		if s.Status == StatusPartial {
			_ = r.addResult(outcome.Result) // A compensation that needs it says so if it is missing.
		}
		r.Error = fault.New(fault.ExecutionFailed, "%s did not succeed: %s", operationOf(s, contract), message)
		return t.compensateOrEnd(r, contract)
	}
	err := r.addResult(outcome.Result)
	if err == nil && s.Call+1 < len(contract.Calls) {
		r.Execution.Steps = append(r.Execution.Steps, step{Call: s.Call + 1})
		return nil
	} else if err == nil {
		err = t.complete(r, contract)
	}
	if r.Error = refusalOf(err); r.Error != nil {
		return t.compensateOrEnd(r, contract)
	}
	return err
}

// addResult merges the members of one call's result into the request's.
func (r *record) addResult(result json.RawMessage) error {
	merged, badEarlier := contracts.DecodeResult(r.Result)
	members, badLater := contracts.DecodeResult(result)
	if badEarlier != nil || badLater != nil {
		return fault.New(fault.ExecutionFailed, "the result is not a JSON object of up to %d KiB", contracts.MaxValueBytes>>10)
	}
	maps.Copy(merged, members)
	var err error
	r.Result, err = json.Marshal(merged)
	return err
}

func (r *record) markOutcomeUnknown(problem string) {
	if r.Execution.Cause = r.Error; r.Error != nil {
		problem = r.Error.Message + "; " + problem
	}
	r.State, r.Error = OutcomeUnknown, fault.New(fault.OutcomeUnknown, "%s", problem)
}

// compensateOrEnd compensates the latest call that did something and is not yet undone, or ends the request.
func (t *txn) compensateOrEnd(r *record, contract *contracts.Contract) error {
	steps, end := r.Execution.Steps, Failed
	for _, s := range slices.Backward(steps) {
		switch {
		case s.Undo:
			end = Compensated
		case s.Status == StatusFailed || slices.ContainsFunc(steps, func(other step) bool { return other.Undo && other.Call == s.Call }):
		case contract.Calls[s.Call].Compensate == "":
			r.markOutcomeUnknown("and the contract has no way to undo " + contract.Calls[s.Call].Operation)
			return nil
		default:
			r.Execution.Steps = append(r.Execution.Steps, step{Call: s.Call, Undo: true})
			return nil
		}
	}
	return t.release(r, end)
}

// complete commits the reserved change, once the result and the state that it leaves are verified.
func (t *txn) complete(r *record, contract *contracts.Contract) error {
	if err := contract.BindResult(r.Execution.Bindings, r.Result); err != nil {
		return err
	}
	draft, err := t.draftReserved(r, contract, true)
	if err != nil {
		return err
	}
	if err := t.verify(contract, draft, r.Execution.Bindings, true); err != nil {
		return err
	}
	return t.finish(r, contract, draft)
}

// draftReserved drafts the reserved change, with what records the result if that is acceptable. No
// reservation could cover a result that was not yet known, so such a result must not be able to
// block the change that was reserved.
func (t *txn) draftReserved(r *record, contract *contracts.Contract, hasResult bool) (*dataset.Draft, error) {
	promised := dataset.Intent{Target: r.target(), Holder: r.ID}
	if hasResult && contract.RecordsResult() {
		withResult := promised
		withResult.Input = func() string { return contract.InputOfChanges(r.Execution.Bindings) }
		withResult.Make = func(txn *graph.Txn) error {
			return contract.ApplyResult(t.Context(), txn, r.Execution.Bindings, dataset.Protected)
		}
		draft, err := t.Draft(withResult)
		if err == nil || t.Abandoned() {
			return draft, err
		}
		r.Warnings = append(r.Warnings, "the result is not recorded in the graph, because onResult was refused")
		t.service.config.Logger.Warn("onResult was refused", "dataset", t.dataset.Name(), "request", r.ID, "error", err)
	}
	// A reservation cannot foresee what is inferred only from several promised changes together, nor
	// that enforcement is switched on. The report is left out, as it was made in nobody's view.
	draft, err := t.Draft(promised)
	if fault.Is(err, fault.ShapeViolation) {
		return nil, fault.New(fault.ShapeViolation, "the effects of request %s would now break a shape", r.ID)
	}
	return draft, err
}

func (t *txn) finish(r *record, contract *contracts.Contract, draft *dataset.Draft) error {
	r.Error = nil
	for _, call := range contract.Calls {
		if call.Source != "" {
			t.service.config.Sources.Wrote(t.Tx, call.Source, draft)
		}
	}
	if err := t.recordChange(r, draft); err != nil {
		return err
	}
	return cmp.Or(t.succeed(r, draft), t.release(r, Succeeded))
}

func (t *txn) release(r *record, state State) error {
	r.State, r.Execution, t.ledger.Released = state, nil, t.Time().Unix()
	return t.Release(r.ID)
}
