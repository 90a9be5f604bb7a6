package actions

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/perdataset"
	"github.com/onticdb/ontic/policy"
)

const (
	defaultWait      = 10 * time.Second
	defaultAuthority = "core"
	// systemActor is recorded for what no actor asks for, such as an expiry.
	systemActor = "ontic"
)

// Config holds the settings of a Service. The zero value runs graph-only actions.
type Config struct {
	// Executors are the outside services, by the names that contracts give them.
	Executors map[string]Executor
	// Sources serve the contracts that write back or that need a fresh source. Without them those are refused.
	Sources Sources
	// Logger receives failures of calls, of policies and of background work. Nil discards them.
	Logger *slog.Logger
	// Wait is how long a proposal or an approval waits for the outcome: by default 10 seconds.
	Wait time.Duration
	// Clock times requests: their approvals, and the retries of their calls. Nil is the system's.
	Clock Clock
	// Authority is recorded in every request and audit event: by default "core".
	Authority string
	// AuditKey signs the heads of audit logs. If it is nil each dataset makes and keeps its own.
	AuditKey ed25519.PrivateKey
	// Admit, if set, can keep any request but a dry run from being decided.
	Admit func(*dataset.Tx) error
	// Journal, if set, runs in the transaction that makes a request succeed, and can fail it.
	Journal func(*dataset.Tx, Success) error
	// Subscribe, if set, runs in the transaction of each audit event, with the number of the event before it.
	Subscribe func(tx *dataset.Tx, dataset string, after uint64) error
}

// A Success is a request as [Config.Journal] gets it, in the transaction that commits its change.
type Success struct {
	*Request
	AgentVersion string
	Confidence   float64
	Draft        *dataset.Draft
	Basis        Basis
}

// A Service runs the actions of a catalog's datasets. It is safe for concurrent use.
type Service struct {
	config      Config
	supervisors *perdataset.Group[*supervisor]
	workers     sync.WaitGroup
	dispatcher  dispatcher

	lastLedger atomic.Pointer[storedLedger]
}

// A Catalog lists the datasets of this node, as [dataset.Catalog] does.
type Catalog = perdataset.Catalog

// Start returns a service, which resumes the executing requests of the datasets that this node leads.
func Start(catalog Catalog, cfg Config) *Service {
	cfg.Logger = cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler))
	cfg.Wait, cfg.Authority = cmp.Or(cfg.Wait, defaultWait), cmp.Or(cfg.Authority, defaultAuthority)
	if cfg.Sources == nil {
		cfg.Sources = noSources{}
	}
	if cfg.Clock == nil {
		cfg.Clock = systemClock{}
	}
	s := &Service{config: cfg}
	s.dispatcher.workers, s.dispatcher.clock, s.dispatcher.services = &s.workers, cfg.Clock, map[string]*serviceQueue{}
	s.supervisors = perdataset.New(catalog, s.newSupervisor)
	s.supervisors.Start()
	return s
}

// Close abandons the calls that are under way. The next start looks up their outcomes.
func (s *Service) Close() {
	s.supervisors.Close()
	s.dispatcher.close()
	s.workers.Wait()
}

// A Session is one actor's use of one dataset's actions. Its methods check the actor's rights.
type Session struct {
	service *Service
	dataset *dataset.Dataset
	actor   *policy.Actor
	// urgent is set while the kill switch is thrown.
	urgent bool
}

// As returns an actor's session. A nil actor is anonymous.
func (s *Service) As(d *dataset.Dataset, actor *policy.Actor) Session {
	return Session{service: s, dataset: d, actor: cmp.Or(actor, &policy.Actor{})}
}

func (s *Service) asSystem(d *dataset.Dataset) Session {
	return s.As(d, &policy.Actor{ID: systemActor, Roles: []string{policy.RoleAdmin}})
}

func (s Session) isAdmin() bool { return s.actor.HasRole(policy.RoleAdmin) }

func (s Session) begin(tx *dataset.Tx) (*txn, error) {
	if s.actor.ID == "" {
		return nil, fault.New(fault.Unauthenticated, "actions, requests and the audit log need a credential")
	}
	t := &txn{Tx: tx, Session: s}
	t.Governance, _ = tx.Governance() // Without an ontology there are no contracts and no requests.
	return t, t.loadLedger()
}

// A committedError is a refusal whose transaction still commits, so that the audit log records it.
type committedError struct{ error }

// commit runs a function in the dataset's commit path. The function may be run again after a change
// of leader, and only its last run counts.
func commit[T any](ctx context.Context, s Session, run func(*txn) (T, error)) (T, error) {
	var value, none T
	var refusal error
	control := s.dataset.Control
	if s.urgent {
		control = s.dataset.ControlUrgently
	}
	err := control(ctx, s.actor.ID, func(tx *dataset.Tx) error {
		t, err := s.begin(tx)
		if err != nil {
			return err
		}
		before := t.ledger
		value, refusal = run(t)
		if committed, ok := errors.AsType[committedError](refusal); ok {
			refusal = committed.error
		} else if refusal != nil {
			return refusal
		}
		if t.ledger == before {
			return nil
		}
		return t.storeLedger()
	})
	if err != nil {
		return none, err
	} else if refusal != nil {
		return none, refusal
	}
	return value, nil
}

// inspect runs a function on the latest state, and changes nothing.
func inspect[T any](ctx context.Context, s Session, run func(*txn) (T, error)) (value T, err error) {
	err = s.dataset.Inspect(ctx, func(tx *dataset.Tx) error {
		t, err := s.begin(tx)
		if err == nil {
			value, err = run(t)
		}
		return err
	})
	return value, err
}

// refusalOf returns an error if it refuses a request on its merits. It returns nil for one that only
// kept the request from being judged, such as a timeout.
func refusalOf(err error) *fault.Error {
	known, ok := errors.AsType[*fault.Error](err)
	if !ok || known.Code.Inconclusive() {
		return nil
	}
	return known
}
