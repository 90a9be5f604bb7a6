package actions

import (
	"cmp"
	"errors"
	"slices"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// A Basis is what gave a request its meaning, in a form that another authority can compare with its own ontology.
type Basis struct {
	// Model is the hash of the ontology version without its policy.
	Model string `json:"model"`
	// Contract identifies the meaning of the action's contract, and Effects what it changed. Format 1 had neither.
	Contract string `json:"contract,omitempty"`
	Effects  string `json:"effects,omitempty"`
}

func (t *txn) basisOf(action string, draft *dataset.Draft) (Basis, error) {
	contract, err := t.Contracts.Get(action)
	if err != nil {
		return Basis{}, err
	}
	return Basis{t.Contracts.ModelHash(), contract.Meaning(), digestEffects(draft)}, nil
}

// digestEffects leaves out what any replay does otherwise: the labels of blank nodes, and times, which may be $now.
func digestEffects(draft *dataset.Draft) string {
	var lines []string
	for side, quads := range map[string][]rdf.Quad{"+": draft.Added, "-": draft.Removed} {
		for _, q := range quads {
			lines = append(lines, shortDigest(side, stableKey(q.S), q.P.Key(), stableKey(q.O)))
		}
	}
	slices.Sort(lines)
	return shortDigest(lines...)
}

func stableKey(term rdf.Term) string {
	if datatype := term.Datatype(); term.IsBlank() || datatype == vocab.XSDDateTime || datatype == vocab.XSDDate {
		return ""
	}
	return term.Key()
}

// Check refuses a request whose contract means something else under the ontology of a transaction.
func (b Basis) Check(tx *dataset.Tx, action string) error {
	installed, err := tx.Governance()
	if err != nil || b.Model == installed.Contracts.ModelHash() {
		return err
	}
	meaning := b.Contract
	if meaning == "" {
		find := func() (string, error) { return findMeaning(tx, installed.Version.Number, b.Model, action) }
		if meaning, err = dataset.Compute(tx, "meaning", func() string { return b.Model + action }, find); err != nil {
			return err
		}
	}
	if contract, err := installed.Contracts.Get(action); err != nil || contract.Meaning() != meaning {
		return errSkew(installed.Version.Number, "changes or removes the contract of "+rdf.Excerpt(action))
	}
	return nil
}

// findMeaning returns that of a contract in the replaced version that has a model hash, or nothing.
func findMeaning(tx *dataset.Tx, installed int, model, action string) (string, error) {
	for number := installed - 1; number > 0; number-- {
		then, err := tx.GovernanceOf(number)
		if err != nil {
			return "", err
		}
		if contract, err := then.Contracts.Get(action); err == nil && then.Contracts.ModelHash() == model {
			return contract.Meaning(), nil
		}
	}
	return "", nil
}

func errSkew(version int, how string) error {
	return fault.New(fault.VersionSkew, "it was made under another ontology, and the core's version %d %s; propose it again under that version", version, how)
}

// checkSameEffects holds a replay under another model to what an approval is held to: it must pass the shapes, and
// do just what it did where it was made. It takes the error of drafting the effects.
func (a *assessment) checkSameEffects(drafting error) error {
	switch {
	case a.basis == nil || a.basis.Model == a.Contracts.ModelHash():
		return drafting
	case fault.Is(drafting, fault.ShapeViolation):
		return errSkew(a.Version.Number, "refuses it ("+refusalOf(drafting).Message+")")
	case drafting == nil && a.basis.Effects != "" && a.basis.Effects != digestEffects(a.draft):
		return errSkew(a.Version.Number, "would make another change of it")
	default:
		return drafting
	}
}

// A Replay is a request that has succeeded at another authority, to be judged here. Its proposal has an Origin.
type Replay struct {
	Proposal
	Confidence float64
	Basis      Basis
	// Refusal, if set, is the caller's own reason to refuse it, which is logged like any other.
	Refusal error

	secret string
}

// NewReplay returns an empty replay. Each run of one transaction should fill in a copy of the same.
func NewReplay() Replay { return Replay{secret: newSecret()} }

// Replay judges a request in the caller's transaction, and must be all that it logs. The answer is not cut to any
// view. A refusal is a rejected request, which has no ID if it came before there was one. An error means that the
// request cannot be judged now, and the transaction must be dropped.
func (s Session) Replay(tx *dataset.Tx, replay Replay) (*Request, error) {
	t, err := s.begin(tx)
	if err != nil {
		return nil, err
	}
	var number uint64
	if found, err := t.load(t.idempotencyKeyOf(replay.IdempotencyKey), &number); err != nil {
		return nil, err
	} else if found {
		earlier, err := t.recordAt(number)
		return t.summary(earlier), err
	}
	sent := newSubmission(replay.Proposal, replay.Confidence, replay.secret)
	sent.refusal, sent.basis = replay.Refusal, &replay.Basis
	r := t.newRecord(sent)
	if _, err := t.assess(sent, r); err != nil {
		if _, logged := errors.AsType[committedError](err); !logged {
			return nil, err
		}
	}
	if e := r.Error; e != nil && (e.Retryable || e.Code == fault.ActionsSuspended) {
		return nil, e
	}
	return t.summary(r), t.storeLedger()
}

// summary returns a request with all its versions, but without its diff and evidence.
func (t *txn) summary(r *record) *Request {
	request := r.Request
	for _, object := range r.Objects {
		if object.After > 0 {
			request.Versions = put(request.Versions, t.Types.ID(rdf.Term(object.Node)), object.After)
		}
	}
	return &request
}

// RequestIn returns a request as a transaction finds it, without its diff and evidence. No policy has judged it.
func RequestIn(tx *dataset.Tx, id string) (*Request, error) {
	t := &txn{Tx: tx}
	governance, noOntology := tx.Governance()
	t.Governance = governance
	r := new(record)
	found, err := t.load(numbered(requestKeys, numberOf(id)), r)
	if err != nil || noOntology != nil || !found || r.ID != id {
		return nil, cmp.Or(err, errNoRequest(id))
	}
	return t.summary(r), nil
}

func withoutResult(origin *Origin) *Origin {
	if origin == nil {
		return nil
	}
	return &Origin{Authority: origin.Authority, Request: origin.Request, Performed: origin.Performed}
}
