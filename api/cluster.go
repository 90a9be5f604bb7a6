package api

import (
	"net/http"

	"github.com/onticdb/ontic/internal/jsonshape"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

const backupType = "application/octet-stream"

func serverRoutes() []route {
	healthy := wire.Health{Status: "ok"}
	return []route{
		answering(routes.Health, func(*call) (wire.Health, error) { return healthy, nil }),
		answering(routes.Readiness, func(c *call) (wire.Health, error) { return healthy, c.server.node.Ready() }),
		bind(routes.OpenAPI, serveOpenAPI, options{output: jsonshape.Refer[openAPIDocument]}),
		bind(routes.Metrics, serveMetrics, options{runs: service.OnMemberAlone, lenient: true, gives: []offer{textOffer}}),
		answering(routes.ClusterStatus, clusterStatus).with(options{runs: service.OnMemberAlone}),
		taking(routes.AddMember, (*call).serverAdmin, addMember),
		bind(routes.RemoveMember, using((*call).serverAdmin, removeMember), options{}),
		bind(routes.Backup, using((*call).serverAdmin, backup), options{stream: true, gives: []offer{{mediaType: backupType}}}),
	}
}

func clusterStatus(c *call) (wire.ClusterStatus, error) {
	hashes, err := c.params.flag("hashes")
	if err != nil {
		return wire.ClusterStatus{}, err
	}
	return c.caller.ClusterStatus(c.ctx(), hashes)
}

func addMember(c *call, admin service.ServerAdmin, member wire.Member) (wire.Member, error) {
	if err := admin.AddMember(c.ctx(), member); err != nil {
		return member, err
	}
	c.server.log.Info("a member was added", "member", member.Name, "actor", c.actor(), "request", requestID(c))
	c.status = http.StatusAccepted
	return member, nil
}

func removeMember(c *call, admin service.ServerAdmin) error {
	if err := admin.RemoveMember(c.ctx(), c.segment("name")); err != nil {
		return err
	}
	c.server.log.Info("a member is being removed", "member", c.segment("name"), "actor", c.actor(), "request", requestID(c))
	return c.NoContent(http.StatusAccepted)
}

func backup(c *call, admin service.ServerAdmin) error {
	c.Response().Header().Set("Cache-Control", "no-store")
	c.server.log.Info("a backup was asked for", "actor", c.actor(), "request", requestID(c))
	return send(c, http.StatusOK, &offer{contentType: []string{backupType}}, func(w *reply) error { return admin.Backup(c.ctx(), w) })
}
