package actions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/dataset/history"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/wire"
)

// A proposal's read_at is checked in three steps, so that no past state is read in the writer's turn. The facts
// at that commit are digested first. The transaction digests the present ones. Only if they differ are the
// changes named, from the proposer's own view of both states, and a second transaction logs the refusal.

// maxChangedFacts bounds those that an error lists.
const maxChangedFacts = 20

// maxPastReads bounds how often a proposal's facts are digested again because a new ontology version has come.
const maxPastReads = 4

var (
	errFactsChanged = errors.New("the facts have changed since they were read")
	errPastOutdated = errors.New("the ontology or the objects changed while read_at was being checked")
)

// A pastRead is what a contract would have read at a proposal's read_at.
type pastRead struct {
	// version is that of the ontology whose contract was asked, or 0 if the proposal did not get that far.
	version  int
	contract *contracts.Contract
	bindings contracts.Bindings
	digest   uint64
	// refusal waits until the transaction knows that the proposal repeats no earlier one.
	refusal error
	// hidden says that the refusal rests only on what the proposer cannot see.
	hidden bool
}

func (s Session) readPast(ctx context.Context, p *submission) (read pastRead) {
	if p.ReadAt == "" || p.badParams != nil {
		return read
	}
	_, read.refusal = inspect(ctx, s, func(t *txn) (struct{}, error) {
		a := &assessment{txn: t, record: t.newRecord(p)}
		if _, err := t.Tx.Governance(); err == nil && a.checkContract(p.params) == nil {
			read.bindings = a.bindUnchecked()
		}
		if read.bindings == nil { // The transaction will say what is wrong.
			return struct{}{}, nil
		}
		read.version, read.contract = t.Version.Number, a.contract
		past, err := s.readAt(ctx, t, p.ReadAt)
		if err != nil {
			return struct{}{}, err
		}
		defer past.Close()
		read.digest, err = a.contract.Digest(ctx, past.Snapshot().Unfiltered(), read.bindings)
		return struct{}{}, err
	})
	return read
}

// bindUnchecked binds a proposal in its requester's view, or returns nil.
func (a *assessment) bindUnchecked() contracts.Bindings {
	v, err := a.reader()
	if err != nil {
		return nil
	}
	if _, err := a.locate(v.data); err != nil {
		return nil
	}
	bindings, _ := a.bind()
	return bindings
}

// readAt opens the actor's view of a commit that is no later than a transaction.
func (s Session) readAt(ctx context.Context, t *txn, commit string) (*dataset.Reader, error) {
	ctx = dataset.WithFreshness(ctx, dataset.Freshness{AtLeast: t.Parent()})
	past, err := s.dataset.As(s.actor).Read(ctx, dataset.At{Commit: commit})
	switch {
	case fault.Is(err, fault.NotFound):
		return nil, fault.New(fault.InvalidArguments, "read_at must be as a read of this dataset gave it, and %q is not", rdf.Excerpt(commit))
	case fault.Is(err, fault.HistoryExpired), fault.Is(err, fault.LimitExceeded):
		return nil, withDetails(fault.New(fault.StaleVersion, "commit %s is too far back to tell what has changed since; read the facts again", rdf.Excerpt(commit)),
			wire.StaleRead{ReadAt: t.Parent(), Changed: []wire.ChangedFact{}, More: true})
	default:
		return past, err
	}
}

func (a *assessment) checkReadAt(p *submission) error {
	read := &p.read
	if p.ReadAt == "" && a.contract.RequireReadAt && !p.DryRun && p.Origin == nil {
		return withDetails(fault.New(fault.InvalidArguments, "%s needs read_at: give that of the first read which the proposal rests on", a.Action),
			wire.MissingArgument{Name: wire.ReadAt})
	} else if p.ReadAt == "" {
		return nil
	}
	switch _, unbound := a.bind(); {
	case unbound != nil: // The request will be refused for that.
		return nil
	case read.hidden: // Trying one commit after another would tell when a hidden fact changed.
		return cmp.Or(a.countDenial(a.target()), read.refusal)
	case read.refusal != nil:
		return read.refusal
	case read.version != a.Version.Number:
		return fault.New(fault.Unavailable, "%w; try again", errPastOutdated)
	case p.ReadAt == a.Parent():
		return nil
	}
	digest, err := dataset.Compute(a.Tx, "facts", func() string { return p.ReadAt }, func() (uint64, error) {
		return read.contract.Digest(a.Tx.Context(), a.Snapshot(), read.bindings)
	})
	if err == nil && digest != read.digest {
		return errFactsChanged
	}
	return err
}

// nameChanges gives a proposal the refusal that says which of its facts have changed.
func (s Session) nameChanges(ctx context.Context, p *submission) {
	read := &p.read
	_, read.refusal = inspect(ctx, s, func(t *txn) (struct{}, error) {
		v, err := t.reader()
		if err != nil {
			return struct{}{}, err
		}
		past, err := s.readAt(ctx, t, p.ReadAt)
		if err != nil {
			return struct{}{}, err
		}
		defer past.Close()
		facts, err := read.contract.ChangedFacts(ctx, past.Snapshot(), v.data, read.bindings)
		if err != nil {
			return struct{}{}, err
		}
		read.hidden = len(facts) == 0 && v.view != nil
		return struct{}{}, v.errStaleRead(p, facts, past.Snapshot())
	})
}

func (v *requestReader) errStaleRead(p *submission, facts []contracts.Fact, then *graph.Snapshot) error {
	stale := wire.StaleRead{ReadAt: v.Parent(), Changed: []wire.ChangedFact{}, More: len(facts) == 0}
	since, _ := history.NumberOf(p.ReadAt) // It has been read at.
	var names []string
	for _, fact := range facts {
		changed := v.describeChange(fact, then, since)
		if slices.Contains(stale.Changed, changed) {
			continue
		}
		if stale.More = len(stale.Changed) == maxChangedFacts; stale.More {
			names = append(names, "more")
			break
		}
		stale.Changed = append(stale.Changed, changed)
		names = append(names, strings.TrimPrefix(fmt.Sprintf("%s of %s", changed.Field, changed.Object), " of "))
	}
	what := cmp.Or(strings.Join(names, ", "), "none that can be named to you")
	return withDetails(fault.New(fault.StaleVersion, "facts that %s reads have changed since commit %s: %s; read them again, and propose with the new read_at",
		p.Action, p.ReadAt, what), stale)
}

// describeChange gives no field for an object that has come or gone, and a version only if that has changed too.
func (v *requestReader) describeChange(fact contracts.Fact, then *graph.Snapshot, since uint64) wire.ChangedFact {
	changed := wire.ChangedFact{Object: v.Types.ID(fact.Node)}
	if !describes(v.data, fact.Node) {
		return changed
	}
	if describes(then, fact.Node) {
		changed.Field = fieldName(objects.View{Schema: v.Types, Data: v.data}, fact)
	}
	version, unread := v.ObjectVersion(fact.Node)
	if earlier, err := v.ObjectVersionAt(fact.Node, since); unread == nil && err == nil && (earlier != version || changed.Field == "") && !fact.Inverse {
		changed.Version = version
	}
	return changed
}
