package actions

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf"
)

const (
	maxLabelBytes    = 256
	maxObjectIDBytes = 4096
	dryRunID         = "dry-run"
)

// Propose records a request, decides it, and waits a while for its outcome. A denial by policy is a
// request in the state Denied. A failed check is an error, whose details name the request if the
// proposal was well-formed enough to become one.
func (s Session) Propose(ctx context.Context, p Proposal) (*Request, error) {
	confidence, err := s.matchConfidence(ctx, &p)
	if err != nil {
		return nil, err
	}
	sent := newSubmission(p, confidence, newSecret())
	propose := func(t *txn) (*Request, error) { return t.propose(sent) }
	for reads := 1; ; reads++ {
		sent.read = s.readPast(ctx, sent)
		request, err := s.commitAndWait(ctx, propose)
		if errors.Is(err, errFactsChanged) {
			s.nameChanges(ctx, sent)
			return s.commitAndWait(ctx, propose)
		}
		if !errors.Is(err, errPastOutdated) || reads == maxPastReads {
			return request, err
		}
	}
}

// A submission is a proposal with what could be worked out before the writer's turn.
type submission struct {
	Proposal
	confidence   float64
	secret       string // It stays the same at each evaluation, so that steps can keep their results.
	params       contracts.Values
	normalParams json.RawMessage
	badParams    error
	read         pastRead
	// These are those of a [Replay].
	refusal error
	basis   *Basis
}

func newSubmission(p Proposal, confidence float64, secret string) *submission {
	sent := &submission{Proposal: p, confidence: confidence, secret: secret}
	if sent.params, sent.badParams = contracts.DecodeParams(p.Params); sent.badParams == nil {
		sent.normalParams, sent.badParams = json.Marshal(sent.params)
	}
	return sent
}

// Refuse logs a proposal that its caller has turned away, and returns the cause.
func (s Session) Refuse(ctx context.Context, p Proposal, cause error) error {
	_, err := commit(ctx, s, func(t *txn) (*Request, error) { return nil, t.refuse(t.newRecord(&submission{Proposal: p}), cause) })
	return err
}

// commitAndWait runs a transaction that may start an execution. If another request's reservation or an
// installation is in its way it waits for that, so that the loser of a race gets a final answer.
func (s Session) commitAndWait(ctx context.Context, decide func(*txn) (*Request, error)) (*Request, error) {
	var flow flowKey
	run := func(t *txn) (*Request, error) {
		request, err := decide(t)
		if err == nil && request.State == Executing {
			flow = t.flowOf(request, 0)
		}
		return request, err
	}
	request, err := commit(ctx, s, run)
	if err == nil && request.State != Executing {
		return request, nil
	}
	waiting, cancel := context.WithTimeout(ctx, s.service.config.Wait)
	defer cancel()
	for awaited := ""; err != nil; request, err = commit(ctx, s, run) {
		if held, ok := errors.AsType[heldError](err); ok {
			if !awaitClosed(waiting, held.until) {
				return nil, err
			}
			continue
		}
		reserved, ok := errors.AsType[*dataset.ReservedError](err)
		if !ok || reserved.Holder == awaited || !s.await(waiting, reserved.Holder, flowKey{}) {
			return nil, err
		}
		awaited = reserved.Holder
	}
	if request.State == Executing && s.await(waiting, request.ID, flow) {
		// The request stands even if it cannot be read again just now.
		if later, err := s.Request(ctx, request.ID); err == nil {
			return later, nil
		}
	}
	return request, nil
}

// await reports whether a request's driver stopped before the context ended.
func (s Session) await(ctx context.Context, id string, flow flowKey) bool {
	w := s.service.supervisors.Of(s.dataset)
	schedule.Pause(ctx)
	select {
	case <-w.drive(id, flow, 0):
		return true
	case <-w.ctx.Done():
		return true
	case <-ctx.Done():
		return false
	}
}

func awaitClosed(ctx context.Context, closed <-chan struct{}) bool {
	schedule.Pause(ctx)
	select {
	case <-closed:
		return true
	case <-ctx.Done():
		return false
	}
}

func checkProposal(p *Proposal) error {
	switch {
	case p.IdempotencyKey == "" && !p.DryRun:
		return fault.New(fault.InvalidArguments, "idempotency_key is required: choose a new one for each intent, and repeat it to retry")
	case max(len(p.IdempotencyKey), len(p.AgentVersion)) > maxLabelBytes || len(p.ObjectID) > maxObjectIDBytes:
		return fault.New(fault.InvalidArguments, "idempotency_key and agent_version may each take %d bytes, and object_id %d",
			maxLabelBytes, maxObjectIDBytes)
	default:
		return nil
	}
}

func (t *txn) propose(p *submission) (*Request, error) {
	return t.assess(p, t.newRecord(p))
}

// assess takes a proposal as far as it can go, and leaves what became of it in its new record.
func (t *txn) assess(p *submission, r *record) (*Request, error) {
	a := &assessment{txn: t, record: r, basis: p.basis}
	earlier, err := a.admit(p)
	switch {
	case err != nil:
		return nil, t.refuse(a.record, err)
	case earlier != nil:
		return t.answer(earlier)
	}
	if err := a.keepNumber(); err != nil {
		return nil, err
	}
	err = a.decide()
	if a.Error = refusalOf(err); a.Error != nil {
		a.State, a.Refused = Rejected, true
	} else if err != nil {
		return nil, err
	} else if identical, err := a.proceed(); err != nil {
		return nil, err
	} else if identical != nil {
		return t.answerWithIdentical(identical, p)
	}
	if a.isProbe() {
		if err := t.countDenial(a.target()); err != nil {
			return nil, err
		}
	}
	if err := a.storeNew(p.IdempotencyKey); err != nil {
		return nil, err
	}
	return t.answer(a.record)
}

// keepNumber tells the writer that a contract which uses the request's ID depends on every other proposal,
// as that would take its number. A slow one is otherwise overtaken for as long as others come.
func (a *assessment) keepNumber() error {
	if a.DryRun || !a.contract.UsesRequest() {
		return nil
	}
	// A scan counts as a read of its whole family, wherever it stops.
	_, err := dataset.Compute(a.Tx, "number", nil, func() (struct{}, error) {
		return struct{}{}, a.Scan(idempotencyKeys, func(string, []byte) error { return errStopScan })
	})
	if errors.Is(err, errStopScan) {
		return nil
	}
	return err
}

func (t *txn) newRecord(p *submission) *record {
	r := &record{
		Request: Request{
			ID: dryRunID, State: Proposed, Action: p.Action, Actor: t.actor.ID, Object: ObjectRef{ID: p.ObjectID},
			OntologyVersion: t.Version.Number, Authority: t.service.config.Authority, Origin: p.Origin, DryRun: p.DryRun,
			Created: t.Began(), Updated: t.Time(),
		},
		Requester: *t.actor, AgentVersion: p.AgentVersion, Confidence: p.confidence,
	}
	if !p.DryRun {
		r.Number = t.ledger.Requests + 1
		r.ID = newID(r.Number, p.secret)
	}
	return r
}

// admit makes the checks that come before there is a request, and whose failure leaves the key free.
// It returns the earlier request if the proposal repeats one.
func (a *assessment) admit(p *submission) (earlier *record, err error) {
	if err := checkProposal(&p.Proposal); err != nil {
		return nil, err
	}
	if _, err := a.Tx.Governance(); err != nil {
		return nil, err
	}
	node, err := a.Types.Node(p.ObjectID)
	if err != nil {
		return nil, err
	}
	a.Params = p.normalParams
	if p.badParams != nil {
		return nil, p.badParams
	}
	if earlier, err = a.findEarlier(p, node); earlier != nil || err != nil {
		return earlier, err
	}
	a.Fingerprint = fingerprint(a.ID, p.Action, node, a.Params)
	if p.refusal != nil {
		return nil, p.refusal
	}
	if err := a.checkOntology(p.OntologyVersion); err != nil {
		return nil, err
	}
	if err := a.checkContract(p.params); err != nil {
		return nil, err
	}
	if err := a.checkStage(); err != nil {
		return nil, err
	}
	if err := a.findTarget(node); err != nil {
		return nil, err
	}
	a.digest = fingerprint("", p.Action, node, a.Params) // They have their defaults now.
	if err := a.checkFresh(); err != nil {
		return nil, err
	}
	return nil, a.checkReadAt(p)
}

func (a *assessment) findEarlier(p *submission, node rdf.Term) (*record, error) {
	var number uint64
	if found, err := a.load(a.idempotencyKeyOf(p.IdempotencyKey), &number); err != nil || !found || p.DryRun {
		return nil, err
	}
	earlier, err := a.recordAt(number)
	if err == nil && earlier.Actor != a.Actor { // The key was answered with another actor's identical request.
		_, err = a.visibleRecord(earlier.ID)
	}
	if err == nil && earlier.Fingerprint != fingerprint(earlier.ID, p.Action, node, a.Params) && !a.differsOnlyInDefaults(earlier, p, node) {
		err = withRequest(fault.New(fault.IdempotencyConflict,
			"the idempotency key belongs to request %s, which has other arguments; use a new key", earlier.ID), earlier.ID)
	}
	return earlier, err
}

// differsOnlyInDefaults is needed for the key of a proposal that was answered with an identical request.
func (t *txn) differsOnlyInDefaults(earlier *record, p *submission, node rdf.Term) bool {
	contract, err := t.Contracts.Get(p.Action)
	if err != nil || earlier.Action != p.Action || earlier.target() != node {
		return false
	}
	params, err := contract.CheckParams(p.params)
	if err != nil {
		return false
	}
	text, err := json.Marshal(params)
	return err == nil && sameJSON(text, earlier.Params)
}

func (t *txn) idempotencyKeyOf(idempotencyKey string) string {
	return idempotencyKeys + shortDigest(t.actor.ID, idempotencyKey)
}

func fingerprint(id, action string, node rdf.Term, params json.RawMessage) string {
	return shortDigest(id, action, node.Key(), string(params))
}

// shortDigest returns 128 bits of a hash of some strings.
func shortDigest(parts ...string) string {
	content := make([]byte, 0, 256)
	for _, part := range parts {
		content = append(append(strconv.AppendInt(content, int64(len(part)), 10), ':'), part...)
	}
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:16])
}

func (a *assessment) checkOntology(wanted string) error {
	v := a.Version
	a.ModelHash = a.Contracts.ModelHash()
	if wanted == "" || slices.Contains([]string{strconv.Itoa(v.Number), v.Version, v.Hash, a.ModelHash}, wanted) {
		return nil
	}
	return fault.New(fault.VersionSkew, "the request is for ontology version %q and version %d is installed; describe the ontology again",
		rdf.Excerpt(wanted), v.Number)
}

// proceed takes a decided request as far as it may go by itself, unless it returns an identical one that waits.
func (a *assessment) proceed() (identical *record, err error) {
	switch outcome := a.Decision.Outcome; {
	case a.Stage == StageShadow && !a.DryRun:
		a.State = Shadow
	case outcome == policy.Deny:
		a.State = Denied
	case a.DryRun:
	case outcome == policy.NeedsApproval:
		if identical, err = a.findIdentical(); identical == nil && err == nil {
			a.beginWait()
		}
	default:
		err = a.execute()
	}
	return identical, err
}

// storeNew stores a new request. A dry run is only logged.
func (a *assessment) storeNew(idempotencyKey string) error {
	if a.DryRun {
		return a.log(a.eventOf(a.record, KindDryRun), argumentsOf(a.record))
	}
	a.ledger.Requests = a.Number
	a.index(a.idempotencyKeyOf(idempotencyKey), a.record)
	for _, object := range a.Objects {
		a.index(numbered(objectPrefix(rdf.Term(object.Node)), a.Number), a.record)
	}
	return a.save(a.record, KindProposal)
}

// answer returns what the proposer is told, which is the same when the proposal is repeated.
func (t *txn) answer(r *record) (*Request, error) {
	switch {
	case r.Refused && r.DryRun:
		return nil, committedError{r.Error}
	case r.Refused:
		return nil, committedError{withRequest(r.Error, r.ID)}
	default:
		return t.present(r)
	}
}

// refuse logs the refusal of a proposal that did not become a request.
func (t *txn) refuse(r *record, cause error) error {
	if r.Error = refusalOf(cause); r.Error == nil {
		return cause
	}
	r.ID, r.State = "", Rejected
	r.Action, r.Object.ID, r.AgentVersion = clip(r.Action, maxLabelBytes), clip(r.Object.ID, maxObjectIDBytes), clip(r.AgentVersion, maxLabelBytes)
	if err := t.log(t.eventOf(r, KindRefusal), argumentsOf(r)); err != nil {
		return err
	}
	return committedError{cause}
}

func clip(text string, limit int) string { return text[:min(len(text), limit)] }

// withRequest adds a request's ID to the details of an error.
func withRequest(cause *fault.Error, id string) *fault.Error {
	named := *cause
	named.Details = fmt.Appendf(nil, `{"request":%q}`, id)
	if len(cause.Details) > len("{}") && cause.Details[0] == '{' {
		named.Details = fmt.Appendf(nil, `{"request":%q,%s`, id, cause.Details[1:])
	}
	return &named
}
