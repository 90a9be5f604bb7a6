package actions

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/dataset/history"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf"
)

// ReasonApprovalRule begins the reason for an approval that the contract's own rule asks for.
const ReasonApprovalRule = "APPROVAL_RULE"

// ReasonSupervised is the reason for an approval that the stage asks for.
const ReasonSupervised = "SUPERVISED"

// An assessment takes a request through its checks, when it is proposed and again when it is
// approved. It reads all the data, and tells the requester only the messages that the contract gives.
type assessment struct {
	*txn
	*record
	contract *contracts.Contract
	params   contracts.Values
	visible  objects.View // the requester's
	bindings contracts.Bindings
	draft    *dataset.Draft
	// digest is the same for proposals with the same arguments.
	digest string
	// basis is that of the request which this one replays, or nil.
	basis *Basis
}

func (a *assessment) checkContract(params contracts.Values) (err error) {
	if a.contract, err = a.Contracts.Get(a.Action); err != nil {
		return err
	}
	a.ActionVersion, a.Shown = a.contract.Version, a.contract.Evidence
	if a.params, err = a.contract.CheckParams(params); err != nil || len(a.params) == len(params) {
		return err
	}
	a.Params, err = json.Marshal(a.params)
	return err
}

func (a *assessment) checkStage() error {
	controls, err := a.controls()
	if err != nil {
		return err
	}
	a.Stage = stageOf(&controls, a.contract)
	if a.Stage == StageAutonomous && a.dataset.CommitKind() != "" { // An enclave cannot waive its bundle's approval rules.
		a.Stage = StageApproved
	}
	if admit := a.service.config.Admit; admit != nil && !a.DryRun {
		if err := admit(a.Tx); err != nil {
			return err
		}
	}
	switch {
	case a.Stage == StageShadow && a.Origin != nil && !a.DryRun: // It has really happened, so it must not end as a trial.
		return errShadow(a.Action)
	case a.DryRun || a.Stage == StageShadow:
		return nil
	case a.Stage == StageReadOnly:
		return fault.New(fault.ActionsSuspended, "%s is at the stage %s: it can only be tried with dry_run", a.Action, a.Stage)
	default:
		return checkRunning(&controls)
	}
}

func errShadow(action string) error {
	return fault.New(fault.ActionsSuspended, "%s is at the stage %s, where nothing is executed", action, StageShadow)
}

// findTarget resolves the object in the requester's view. An object that is hidden and one that does
// not exist get the same answer, and count alike as probing.
func (a *assessment) findTarget(named rdf.Term) error {
	if err := a.checkProbing(named); err != nil {
		return err
	}
	v, err := a.reader()
	if err != nil {
		return err
	}
	node, err := a.locate(v.data)
	if fault.Is(err, fault.NotFound) {
		return cmp.Or(a.countDenial(named), err)
	} else if err != nil {
		return err
	}
	if node != named {
		if err := a.checkProbing(node); err != nil {
			return err
		}
	}
	if name := a.contract.IDParam; name != "" {
		if other, err := a.Types.Node(fmt.Sprint(a.params[name])); err != nil || other != node && other != named {
			return fault.New(fault.InvalidArguments, "params.%s must be the ID of the object, %s", name, a.Object.ID)
		}
	}
	return nil
}

// locate finds the target in the data that the requester may see.
func (a *assessment) locate(visible *graph.Snapshot) (node rdf.Term, err error) {
	id := a.Object.ID
	a.visible = objects.View{Schema: a.Types, Data: visible}
	for _, t := range a.contract.Types {
		if node, err = a.visible.Find(t, id); err == nil {
			a.Object = ObjectRef{ID: a.Types.ID(node), Type: t.Name}
			a.Object.Version, err = a.ObjectVersion(node)
			a.Objects = []affected{{Node: savedTerm(node), Before: a.Object.Version}}
			if err == nil && a.Saves == 0 {
				a.Incarnation, err = a.txn.Incarnation(node)
			}
			break
		}
	}
	return node, err
}

// findFacts checks the version and the preconditions, and finds the context.
func (a *assessment) findFacts() (err error) {
	if name := a.contract.VersionParam; name != "" && fmt.Sprint(a.params[name]) != strconv.FormatUint(a.Object.Version, 10) {
		return errStale(a.Object, fmt.Sprint(a.params[name]))
	}
	if a.bindings, err = a.bind(); err != nil {
		return err
	}
	return a.checkPreconditions()
}

func (a *assessment) bind() (contracts.Bindings, error) {
	return a.contract.Bind(contracts.Invocation{Target: a.target(), Actor: a.Actor, Request: a.firstID(), Time: a.Created, Params: a.params}, a.visible)
}

// decide finds the facts, asks the policy, and drafts the effects.
func (a *assessment) decide() error {
	if err := a.findFacts(); err != nil {
		return err
	}
	a.GovernedBy = a.Context[a.contract.GovernedBy]
	decision := a.ask(policy.Action, &a.Requester, a.facts(a.record, a.contract, a.params))
	if err := a.Tx.Context().Err(); err != nil { // The policy was cut short, which is no judgement.
		return err
	}
	a.Decision = &decision
	if decision.Outcome == policy.Deny {
		return nil
	}
	if a.Stage == StageSupervised {
		decision.Outcome, decision.Reasons = policy.NeedsApproval, append(decision.Reasons, ReasonSupervised)
	}
	for _, rule := range a.contract.NeedsApproval(a.approvalFacts(a.params), a.Stage == StageAutonomous) {
		decision.Outcome, decision.Reasons = policy.NeedsApproval, append(decision.Reasons, ReasonApprovalRule+": "+rule)
	}
	return a.checkSameEffects(a.draftEffects())
}

// checkPreconditions also finds the context, and adds it to the bindings.
func (a *assessment) checkPreconditions() error {
	type facts struct {
		context  contracts.Context
		bindings contracts.Bindings
	}
	input := func() string { return a.contract.InputOfChecks(a.bindings) }
	found, err := dataset.Compute(a.Tx, "preconditions", input, func() (f facts, err error) {
		f.bindings = slices.Clone(a.bindings)
		if err = a.contract.CheckPreconditions(a.Tx.Context(), a.Snapshot(), f.bindings); err == nil {
			f.context, err = a.contract.BindContext(a.Tx.Context(), a.Snapshot(), f.bindings)
		}
		return f, err
	})
	if err == nil {
		a.Context, a.bindings = found.context, found.bindings.ForRequest(a.firstID())
	}
	return err
}

func errStale(object ObjectRef, wanted string) error {
	stale := fault.New(fault.StaleVersion, "%s is at version %d, not %s; read it again", object.ID, object.Version, rdf.Excerpt(wanted))
	stale.Details = fmt.Appendf(nil, `{"version":%d}`, object.Version)
	return stale
}

// firstID is the request's ID where it was first made, so that a replay mints the same IRIs from it.
func (r *record) firstID() string {
	if r.Origin != nil {
		return r.Origin.Request
	}
	return r.ID
}

// performedElsewhere reports whether the request's calls must not be made, as its origin made them.
func (r *record) performedElsewhere() bool { return r.Origin != nil && r.Origin.Performed }

func (a *assessment) draftEffects() (err error) {
	ctx, hasResult := a.Tx.Context(), a.performedElsewhere()
	if hasResult {
		a.Result = a.Origin.Result
		if err := a.contract.BindResult(a.bindings, a.Result); err != nil {
			return err
		}
	} else if err := a.contract.CheckCalls(a.bindings, a.params); err != nil {
		return err
	}
	input := func() string { return a.contract.InputOfChanges(a.bindings) }
	a.draft, err = a.Draft(dataset.Intent{Target: a.target(), Action: a.Action, As: &a.Requester, Input: input, Make: func(txn *graph.Txn) error {
		if err := a.contract.ApplyEffects(ctx, txn, a.bindings, dataset.Protected); err != nil || !hasResult {
			return err
		}
		return a.contract.ApplyResult(ctx, txn, a.bindings, dataset.Protected)
	}})
	if err != nil {
		return err
	}
	return cmp.Or(a.verify(a.contract, a.draft, a.bindings, hasResult), a.recordChange(a.record, a.draft))
}

// verify checks the state that a draft would leave.
func (t *txn) verify(contract *contracts.Contract, draft *dataset.Draft, b contracts.Bindings, hasResult bool) error {
	return draft.Check("postconditions", func() string { return contract.InputOfChecks(b) }, func(after *graph.Snapshot) error {
		return contract.Verify(t.Context(), after, b, hasResult)
	})
}

// recordChange notes a draft's change in a request, with the versions that it starts from.
func (t *txn) recordChange(r *record, draft *dataset.Draft) (err error) {
	r.Removed, r.Added, r.Objects = saveQuads(draft.Removed), saveQuads(draft.Added), make([]affected, len(draft.Objects))
	r.drafted = draft.Snapshot()
	for i, node := range draft.Objects {
		r.Objects[i].Node = savedTerm(node)
		if r.Objects[i].Before, err = t.ObjectVersion(node); err != nil { // 0 if the request creates it
			return err
		}
	}
	return nil
}

// execute commits a graph-only action, and reserves the change of any other.
func (a *assessment) execute() error {
	if len(a.contract.Calls) == 0 || a.performedElsewhere() {
		return a.succeed(a.record, a.draft)
	}
	for _, call := range a.contract.Calls {
		if _, err := a.executor(call); err != nil {
			return fault.New(fault.Unavailable, "%s %w", a.Action, err)
		}
	}
	if err := a.service.supervisors.Of(a.dataset).checkUnheld(a.Action); err != nil {
		return err
	}
	a.State, a.Execution = Executing, &execution{Bindings: a.bindings, Sent: a.contract.WithIDs(a.bindings), Steps: []step{{}}}
	return a.Reserve(a.ID, a.draft)
}

func (t *txn) succeed(r *record, draft *dataset.Draft) error {
	commit, versions, err := t.Adopt(draft)
	for i, version := range versions {
		r.Objects[i].After = version
	}
	r.State, r.Commit, r.CommitKind = Succeeded, commit, t.dataset.CommitKind()
	if number, err := history.NumberOf(commit); err == nil {
		t.index(numbered(commitKeys, number), r)
	}
	if journal := t.service.config.Journal; journal != nil && err == nil {
		basis, err := t.basisOf(r.Action, draft)
		if err != nil {
			return err
		}
		return journal(t.Tx, Success{&r.Request, r.AgentVersion, r.Confidence, draft, basis})
	}
	return err
}

func (t *txn) ask(question policy.Question, actor *policy.Actor, facts map[string]any) policy.Decision {
	input := func() string {
		text, err := json.Marshal([]any{question, actor, facts})
		if err != nil {
			return rand.Text() // No other input is the same.
		}
		return string(text)
	}
	decision, err := dataset.Compute(t.Tx, "policy", input, func() (policy.Decision, error) {
		return t.Policy.Decide(t.Context(), question, actor, facts), nil
	})
	if err != nil { // The transaction has lost its turn, and will be run again.
		return policy.Decision{Outcome: policy.Deny}
	}
	decision.Reasons = slices.Clip(decision.Reasons)
	if decision.Cause != nil && !errors.Is(decision.Cause, t.Context().Err()) {
		t.service.config.Logger.Error("a policy failed, and so denied", "dataset", t.dataset.Name(), "question", question, "error", decision.Cause)
	}
	return decision
}
