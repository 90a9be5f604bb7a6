package api

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/internal/fault"
)

type (
	// An Erasure asks for the arguments of earlier audit events to be erased.
	Erasure struct {
		Before time.Time `json:"before"`
	}
	// Erased is the answer to an [Erasure].
	Erased struct {
		Events int `json:"events"`
	}
)

const auditPath = datasetPath + "/audit"

var linesOffer = newOffer("lines", "application/x-ndjson")

func (s *Server) auditRoutes() []route {
	filters := []parameter{
		actorParam, actionParam, objectParam,
		{"request", "Only the request with this ID"},
		{"kind", "Only this kind of event"},
		{"state", "Only events that left a request in this state"},
		{"since", "Only from this RFC 3339 time on"},
		{"until", "Only before this RFC 3339 time"},
		{"after", "Start after the event with this number, such as the previous page's next"},
	}
	head := giving(http.MethodGet, auditPath+"/head", readDataset, "The signed head of the audit chain",
		func(c *call, a actions.Session) (actions.Head, error) { return a.AuditHead(c.ctx()) })
	head.runs = onLeader // the first call commits the signing key
	return []route{
		giving(http.MethodGet, auditPath, readDataset, "List the audit events that policy lets the caller read, oldest first",
			listAudit, append(filters, pageSizeParam)...),
		{
			method: http.MethodGet, path: auditPath + "/export", need: readDataset, handle: s.streams.bound(exportAudit),
			summary: "The same events as JSON lines, without a limit", params: filters, gives: []offer{linesOffer},
		},
		head,
		giving(http.MethodGet, auditPath+"/verify", readDataset, "Check the whole audit chain",
			func(c *call, a actions.Session) (actions.Verification, error) { return a.VerifyAudit(c.ctx()) }),
		taking(http.MethodPost, auditPath+"/erase", manageDataset, "Erase the arguments of earlier events, keeping the chain whole", eraseArguments),
	}
}

func (c *call) auditFilter() (actions.AuditFilter, error) {
	get := c.params.get
	after, badAfter := strconv.ParseUint(cmp.Or(get("after"), "0"), 10, 63)
	if badAfter != nil {
		badAfter = fault.New(fault.InvalidArguments, "after must be the number of an event, not %q", get("after"))
	}
	since, badSince := c.moment("since")
	until, badUntil := c.moment("until")
	return actions.AuditFilter{
		Actor: get("actor"), Action: get("action"), Object: get("object"), Request: get("request"),
		Kind: get("kind"), State: get("state"), Since: since, Until: until, After: after,
	}, cmp.Or(badAfter, badSince, badUntil)
}

// moment reads a time, which is zero if the parameter is absent.
func (c *call) moment(name string) (time.Time, error) {
	if !c.params.has(name) {
		return time.Time{}, nil
	}
	moment, err := time.Parse(time.RFC3339, c.params.get(name))
	if err != nil {
		return moment, fault.New(fault.InvalidArguments, "%s must be a time such as 2026-01-31T09:00:00Z, not %q", name, c.params.get(name))
	}
	return moment, nil
}

func listAudit(c *call, session actions.Session) (page actions.AuditPage, err error) {
	filter, err := c.auditFilter()
	if err != nil {
		return page, err
	}
	if filter.Limit, err = c.pageSize(); err != nil {
		return page, err
	}
	return session.Audit(c.ctx(), filter)
}

func exportAudit(c *call) error {
	session, err := c.session()
	if err != nil {
		return err
	}
	filter, err := c.auditFilter()
	if err != nil {
		return err
	}
	return send(c, http.StatusOK, &linesOffer, func(w *reply) error { return session.ExportAudit(c.ctx(), w, filter) })
}

func eraseArguments(c *call, session actions.Session, erasure Erasure) (Erased, error) {
	if erasure.Before.IsZero() {
		return Erased{}, fault.New(fault.InvalidArguments, `say up to when, as in {"before": "2026-01-31T09:00:00Z"}`)
	}
	events, err := session.EraseArguments(c.ctx(), erasure.Before)
	return Erased{events}, err
}
