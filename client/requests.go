package client

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"time"

	"github.com/onticdb/ontic/api"
	"github.com/onticdb/ontic/wire"
)

// Propose asks for an action and waits briefly for its outcome. A denial is a request, not an error.
func (d *Dataset) Propose(ctx context.Context, proposal wire.Proposal) (*wire.ActionRequest, error) {
	return exchange[*wire.ActionRequest](ctx, d.client, request{method: http.MethodPost, path: d.path + "/requests"}, proposal)
}

func (d *Dataset) onRequest(method, id, verb string) request {
	return request{method: method, path: d.path + "/requests/" + url.PathEscape(id) + verb}
}

// Request reads an action request.
func (d *Dataset) Request(ctx context.Context, id string) (*wire.ActionRequest, error) {
	return fetch[*wire.ActionRequest](ctx, d.client, d.onRequest(http.MethodGet, id, ""))
}

// Requests returns a page of action requests, newest first.
func (d *Dataset) Requests(ctx context.Context, f wire.RequestFilter) (wire.RequestPage, error) {
	return fetch[wire.RequestPage](ctx, d.client, request{method: http.MethodGet, path: d.path + "/requests", params: params{
		"state": string(f.State), "action": f.Action, "object": f.Object, "actor": f.Actor, "cursor": f.Cursor, "limit": number(f.Limit),
	}})
}

// Approve lets another actor's request go ahead, and waits briefly for its outcome.
func (d *Dataset) Approve(ctx context.Context, id, comment string) (*wire.ActionRequest, error) {
	return exchange[*wire.ActionRequest](ctx, d.client, d.onRequest(http.MethodPost, id, "/approve"), api.Verdict{Comment: comment})
}

// Reject ends a request that needs approval.
func (d *Dataset) Reject(ctx context.Context, id, comment string) (*wire.ActionRequest, error) {
	return exchange[*wire.ActionRequest](ctx, d.client, d.onRequest(http.MethodPost, id, "/reject"), api.Verdict{Comment: comment})
}

// Settle records what became of a request whose outcome is unknown.
func (d *Dataset) Settle(ctx context.Context, id string, settlement wire.Settlement) (*wire.ActionRequest, error) {
	return exchange[*wire.ActionRequest](ctx, d.client, d.onRequest(http.MethodPost, id, "/settle"), settlement)
}

func (d *Dataset) onControls(method, name string) request {
	return request{method: method, path: d.path + "/controls" + name}
}

// Controls returns the rollout stages, the shadow agreement, the kill switch and the retention.
func (d *Dataset) Controls(ctx context.Context) (wire.Controls, error) {
	return fetch[wire.Controls](ctx, d.client, d.onControls(http.MethodGet, ""))
}

// SetStage sets the stage of an action, or with none named of the dataset. [api.InheritStage] removes the setting.
func (d *Dataset) SetStage(ctx context.Context, action string, stage wire.Stage) (wire.Controls, error) {
	return exchange[wire.Controls](ctx, d.client, d.onControls(http.MethodPut, "/stage"), api.StageChange{Action: action, Stage: stage})
}

// Suspend stops all execution. The owner is who answers for lifting that.
func (d *Dataset) Suspend(ctx context.Context, owner, reason string) (wire.Controls, error) {
	return exchange[wire.Controls](ctx, d.client, d.onControls(http.MethodPut, "/suspension"), api.Suspension{Owner: owner, Reason: reason})
}

// Resume lifts a suspension.
func (d *Dataset) Resume(ctx context.Context) (wire.Controls, error) {
	return fetch[wire.Controls](ctx, d.client, d.onControls(http.MethodDelete, "/suspension"))
}

// SetRetention sets how long arguments stay in the audit log; 0 is for ever.
func (d *Dataset) SetRetention(ctx context.Context, keep time.Duration) (wire.Controls, error) {
	seconds := math.Ceil(keep.Seconds())
	if keep < 0 || seconds > math.MaxUint32 {
		return wire.Controls{}, fmt.Errorf("arguments cannot be kept for %s; 0 keeps them for ever", keep)
	}
	return exchange[wire.Controls](ctx, d.client, d.onControls(http.MethodPut, "/retention"), api.Retention{KeepArgumentsSeconds: new(uint32(seconds))})
}
