package api

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

var linesOffer = newOffer("lines", "application/x-ndjson")

func auditRoutes() []route {
	return []route{
		giving(routes.ListAudit, (*call).actionLog, listAudit),
		bind(routes.ExportAudit, using((*call).actionLog, exportAudit), options{stream: true, gives: []offer{linesOffer}}),
		giving(routes.AuditHead, (*call).actionLog, func(c *call, log service.ActionLog) (wire.AuditHead, error) {
			return log.AuditHead(c.ctx())
		}).with(options{runs: service.OnLeader}), // The first call commits the signing key.
		giving(routes.VerifyAudit, (*call).actionLog, func(c *call, log service.ActionLog) (wire.AuditVerification, error) {
			return log.VerifyAudit(c.ctx())
		}),
		taking(routes.EraseArguments, (*call).controls, eraseArguments),
	}
}

func auditFilter(c *call) (wire.AuditFilter, error) {
	after, badAfter := strconv.ParseUint(cmp.Or(c.params.get("after"), "0"), 10, 63)
	if badAfter != nil {
		badAfter = fault.New(fault.InvalidArguments, "after must be the number of an event, not %q", c.params.get("after"))
	}
	filter, err := auditSubject(c)
	filter.After = after
	return filter, cmp.Or(badAfter, err)
}

// auditSubject is the part of a filter that says which events are wanted, and not where to start.
func auditSubject(c *call) (wire.AuditFilter, error) {
	get := c.params.get
	since, badSince := c.params.moment("since")
	until, badUntil := c.params.moment("until")
	return wire.AuditFilter{
		Actor: get("actor"), Action: get("action"), Object: get("object"), Request: get("request"),
		Kind: get("kind"), State: get("state"), Since: since, Until: until,
	}, cmp.Or(badSince, badUntil)
}

func listAudit(c *call, log service.ActionLog) (page wire.AuditPage, err error) {
	filter, err := auditFilter(c)
	if err != nil {
		return page, err
	}
	if filter.Limit, err = pageSize(c); err != nil {
		return page, err
	}
	return log.Audit(c.ctx(), filter)
}

func exportAudit(c *call, log service.ActionLog) error {
	filter, err := auditFilter(c)
	if err != nil {
		return err
	}
	return send(c, http.StatusOK, &linesOffer, func(w *reply) error { return log.ExportAudit(c.ctx(), w, filter) })
}

func eraseArguments(c *call, controls service.Controls, erasure wire.Erasure) (wire.Erased, error) {
	if erasure.Before.IsZero() {
		return wire.Erased{}, fault.New(fault.InvalidArguments, `say up to when, as in {"before": "2026-01-31T09:00:00Z"}`)
	}
	events, err := controls.EraseArguments(c.ctx(), erasure.Before)
	return wire.Erased{Events: events}, err
}
