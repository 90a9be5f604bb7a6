package service

import (
	"context"
	"io"
	"time"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/wire"
)

// These interfaces divide an [actions.Session] by the right that its methods need. The dataset's policy
// then decides what the actor may see and do.
type (
	// An ActionLog reads a dataset's requests, controls and audit events.
	ActionLog interface {
		Request(ctx context.Context, id string) (*wire.ActionRequest, error)
		Verbs(ctx context.Context, id string) (wire.RequestVerbs, error)
		Requests(ctx context.Context, filter wire.RequestFilter) (wire.RequestPage, error)
		Controls(ctx context.Context) (wire.Controls, error)
		Audit(ctx context.Context, filter wire.AuditFilter) (wire.AuditPage, error)
		ExportAudit(ctx context.Context, w io.Writer, filter wire.AuditFilter) error
		AuditEvents(ctx context.Context, after string, filter wire.AuditFilter) (wire.EventPage[wire.AuditEntry], error)
		RequestEvents(ctx context.Context, after string, filter wire.RequestFilter) (wire.EventPage[wire.RequestEvent], error)
		AwaitEvent(ctx context.Context, after string) error
		AuditHead(ctx context.Context) (wire.AuditHead, error)
		VerifyAudit(ctx context.Context) (wire.AuditVerification, error)
	}
	// Actions proposes actions and decides on them.
	Actions interface {
		Propose(ctx context.Context, p wire.Proposal) (*wire.ActionRequest, error)
		Refuse(ctx context.Context, p wire.Proposal, cause error) error
		Approve(ctx context.Context, id, comment string) (*wire.ActionRequest, error)
		Reject(ctx context.Context, id, comment string) (*wire.ActionRequest, error)
		Settle(ctx context.Context, id string, settlement wire.Settlement) (*wire.ActionRequest, error)
		Suspend(ctx context.Context, owner, reason string) (wire.Controls, error)
	}
	// Controls changes how a dataset's actions run, and how long their arguments are kept.
	Controls interface {
		SetStage(ctx context.Context, action string, stage wire.Stage) (wire.Controls, error)
		ResumeIf(ctx context.Context, suspension string) (wire.Controls, error)
		SetRetention(ctx context.Context, age time.Duration) (wire.Controls, error)
		EraseArguments(ctx context.Context, before time.Time) (events int, err error)
	}
)

// ActionLog needs [wire.ToRead].
func (c *Caller) ActionLog(name string) (ActionLog, error) { return c.session(wire.ToRead, name) }

// Actions needs [wire.ToAct].
func (c *Caller) Actions(name string) (Actions, error) { return c.session(wire.ToAct, name) }

// Controls needs [wire.ToManageDataset].
func (c *Caller) Controls(name string) (Controls, error) {
	session, err := c.session(wire.ToManageDataset, name)
	if name == c.node.catalog.Bundled() {
		return bundledControls{session, name}, err
	}
	return session, err
}

func (c *Caller) session(right wire.Right, name string) (actions.Session, error) {
	d, err := c.open(right, name)
	if err != nil {
		return actions.Session{}, err
	}
	return c.node.actions.As(d, c.actor()), nil
}

// bundledControls are those of the dataset that an enclave's signed bundles govern.
type bundledControls struct {
	Controls
	name string
}

func (b bundledControls) SetStage(ctx context.Context, action string, stage wire.Stage) (wire.Controls, error) {
	if stage == wire.StageAutonomous {
		return wire.Controls{}, fault.New(fault.Forbidden, "dataset %q follows signed bundles, whose approval rules %s would waive", b.name, stage)
	}
	return b.Controls.SetStage(ctx, action, stage)
}
