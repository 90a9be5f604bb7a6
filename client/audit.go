package client

import (
	"context"
	"io"
	"strconv"
	"time"

	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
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
	return fetch(ctx, d.client, routes.ListAudit, request{params: auditParams(filter)})
}

// ExportAudit returns all such events as JSON lines, whatever the filter's limit. The caller must close it.
func (d *Dataset) ExportAudit(ctx context.Context, filter wire.AuditFilter) (io.ReadCloser, error) {
	filter.Limit = 0
	return d.client.stream(ctx, routes.ExportAudit.Operation, request{params: auditParams(filter)})
}

// AuditHead returns the signed head of the audit chain, for actions.VerifyExport.
func (d *Dataset) AuditHead(ctx context.Context) (wire.AuditHead, error) {
	return fetch(ctx, d.client, routes.AuditHead, request{})
}

// VerifyAudit has the server check the whole chain.
func (d *Dataset) VerifyAudit(ctx context.Context) (wire.AuditVerification, error) {
	return fetch(ctx, d.client, routes.VerifyAudit, request{})
}

// EraseArguments erases the arguments of the events before a time, and returns how many had any.
func (d *Dataset) EraseArguments(ctx context.Context, before time.Time) (int, error) {
	erased, err := exchange(ctx, d.client, routes.EraseArguments, request{}, wire.Erasure{Before: before})
	return erased.Events, err
}
