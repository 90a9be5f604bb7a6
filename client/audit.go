package client

import (
	"context"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/onticdb/ontic/api"
	"github.com/onticdb/ontic/wire"
)

func moment(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.RFC3339Nano)
}

func auditParams(f wire.AuditFilter) params {
	return params{
		"actor": f.Actor, "action": f.Action, "object": f.Object, "request": f.Request, "kind": f.Kind, "state": f.State,
		"since": moment(f.Since), "until": moment(f.Until), "after": strconv.FormatUint(f.After, 10), "limit": number(f.Limit),
	}
}

// Audit returns a page of the audit events that policy lets the actor read, oldest first.
func (d *Dataset) Audit(ctx context.Context, filter wire.AuditFilter) (wire.AuditPage, error) {
	return fetch[wire.AuditPage](ctx, d.client, request{method: http.MethodGet, path: d.path + "/audit", params: auditParams(filter)})
}

// ExportAudit returns all such events as JSON lines, whatever the filter's limit. The caller must close it.
func (d *Dataset) ExportAudit(ctx context.Context, filter wire.AuditFilter) (io.ReadCloser, error) {
	filter.Limit = 0
	return d.client.stream(ctx, request{method: http.MethodGet, path: d.path + "/audit/export", params: auditParams(filter)})
}

// AuditHead returns the signed head of the audit chain, for actions.VerifyExport.
func (d *Dataset) AuditHead(ctx context.Context) (wire.AuditHead, error) {
	return fetch[wire.AuditHead](ctx, d.client, request{method: http.MethodGet, path: d.path + "/audit/head"})
}

// VerifyAudit has the server check the whole chain.
func (d *Dataset) VerifyAudit(ctx context.Context) (wire.AuditVerification, error) {
	return fetch[wire.AuditVerification](ctx, d.client, request{method: http.MethodGet, path: d.path + "/audit/verify"})
}

// EraseArguments erases the arguments of the events before a time, and returns how many had any.
func (d *Dataset) EraseArguments(ctx context.Context, before time.Time) (int, error) {
	erased, err := exchange[api.Erased](ctx, d.client, request{method: http.MethodPost, path: d.path + "/audit/erase"}, api.Erasure{Before: before})
	return erased.Events, err
}
