package client

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

// Propose asks for an action and waits briefly for its outcome. A denial is a request, not an error.
func (d *Dataset) Propose(ctx context.Context, proposal wire.Proposal) (*wire.ActionRequest, error) {
	return pointer(exchange(ctx, d.client, routes.Propose, request{}, proposal))
}

// Request reads an action request.
func (d *Dataset) Request(ctx context.Context, id string) (*wire.ActionRequest, error) {
	return fetch(ctx, d.client, routes.GetRequest, request{path: []string{id}})
}

// Requests returns a page of action requests, newest first.
func (d *Dataset) Requests(ctx context.Context, f wire.RequestFilter) (wire.RequestPage, error) {
	return fetch(ctx, d.client, routes.ListRequests, request{params: requestParams(f)})
}

func requestParams(f wire.RequestFilter) params {
	return params{"state": string(f.State), "action": f.Action, "object": f.Object, "actor": f.Actor, "cursor": f.Cursor, "limit": number(f.Limit)}
}

// Approve lets another actor's request go ahead, and waits briefly for its outcome.
func (d *Dataset) Approve(ctx context.Context, id, comment string) (*wire.ActionRequest, error) {
	return exchange(ctx, d.client, routes.Approve, request{path: []string{id}}, wire.Verdict{Comment: comment})
}

// Reject ends a request that needs approval.
func (d *Dataset) Reject(ctx context.Context, id, comment string) (*wire.ActionRequest, error) {
	return exchange(ctx, d.client, routes.Reject, request{path: []string{id}}, wire.Verdict{Comment: comment})
}

// Settle records what became of a request whose outcome is unknown.
func (d *Dataset) Settle(ctx context.Context, id string, settlement wire.Settlement) (*wire.ActionRequest, error) {
	return exchange(ctx, d.client, routes.Settle, request{path: []string{id}}, settlement)
}

// Controls returns the rollout stages, the shadow agreement, the kill switch and the retention.
func (d *Dataset) Controls(ctx context.Context) (wire.Controls, error) {
	return fetch(ctx, d.client, routes.GetControls, request{})
}

// SetStage sets the stage of an action, or with none named of the dataset. [wire.InheritStage] removes the setting.
func (d *Dataset) SetStage(ctx context.Context, action string, stage wire.Stage) (wire.Controls, error) {
	return exchange(ctx, d.client, routes.SetStage, request{}, wire.StageChange{Action: action, Stage: stage})
}

// Suspend stops all execution. The owner is who answers for lifting that.
func (d *Dataset) Suspend(ctx context.Context, owner, reason string) (wire.Controls, error) {
	return exchange(ctx, d.client, routes.Suspend, request{}, wire.SuspendRequest{Owner: owner, Reason: reason})
}

// Resume lifts a suspension.
func (d *Dataset) Resume(ctx context.Context) (wire.Controls, error) {
	return d.ResumeIf(ctx, "")
}

// ResumeIf lifts the suspension with an ID, and no newer one.
func (d *Dataset) ResumeIf(ctx context.Context, id string) (wire.Controls, error) {
	return fetch(ctx, d.client, routes.Resume, request{params: params{"id": id}})
}

// SetRetention sets how long arguments stay in the audit log; 0 is for ever.
func (d *Dataset) SetRetention(ctx context.Context, keep time.Duration) (wire.Controls, error) {
	seconds := math.Ceil(keep.Seconds())
	if keep < 0 || seconds > math.MaxUint32 {
		return wire.Controls{}, fmt.Errorf("arguments cannot be kept for %s; 0 keeps them for ever", keep)
	}
	return exchange(ctx, d.client, routes.SetRetention, request{}, wire.ArgumentRetention{KeepArgumentsSeconds: new(uint32(seconds))})
}
