package api

import (
	"net/http"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/fleet"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/jsonshape"
)

const backupType = "application/octet-stream"

func (s *Server) clusterRoutes() []route {
	return []route{
		{
			method: http.MethodGet, path: "/metrics", need: monitor, runs: onMemberAlone, handle: s.serveMetrics, lenient: true,
			summary: "This member's metrics, for Prometheus", gives: []offer{textOffer},
		},
		{
			method: http.MethodGet, path: "/v1/cluster", need: monitor, runs: onMemberAlone, handle: s.clusterStatus,
			summary: "The members, and where each dataset's replicas are", gives: givesJSON, output: jsonshape.Refer[dataset.Status],
			params: []parameter{{"hashes", "Add each replica's state hash, which reads all its data; needs the role admin"}},
		},
		{
			method: http.MethodPost, path: "/v1/cluster/members", need: manageTokens, handle: s.addMember,
			summary: "Let a new member join", takes: takesJSON, gives: givesJSON, output: jsonshape.Refer[dataset.Member], input: inline(jsonshape.OfInput[dataset.Member]),
		},
		{
			method: http.MethodDelete, path: "/v1/cluster/members/:name", need: manageTokens, handle: s.removeMember,
			summary: "Begin to move a member's replicas away",
		},
		{
			method: http.MethodGet, path: "/v1/backup", need: manageTokens, handle: s.streams.bound(s.backup),
			summary: "A backup of all datasets, annotations and tokens", gives: []offer{{mediaType: backupType}},
		},
	}
}

func (s *Server) clusterStatus(c *call) error {
	hashes, err := c.params.flag("hashes")
	if err == nil && hashes {
		err = c.require(manageTokens)
	}
	if err != nil {
		return err
	}
	return sendJSON(c, http.StatusOK, s.catalog.Cluster.Status(c.ctx(), hashes))
}

func (s *Server) addMember(c *call) error {
	var member dataset.Member
	if err := decodeJSON(c, &member); err != nil {
		return err
	}
	if err := fleet.Member(member).Check(); err != nil {
		return fault.New(fault.InvalidArguments, "%w", err)
	}
	if err := s.catalog.Cluster.AddMember(c.ctx(), member); err != nil {
		return err
	}
	s.log.Info("a member was added", "member", member.Name, "actor", c.token.Actor, "request", requestID(c))
	return sendJSON(c, http.StatusAccepted, member)
}

func (s *Server) removeMember(c *call) error {
	if err := s.enclave.HandOver(c.ctx(), c.segment("name")); err != nil {
		return err
	}
	if err := s.catalog.Cluster.RemoveMember(c.ctx(), c.segment("name")); err != nil {
		return err
	}
	s.log.Info("a member is being removed", "member", c.segment("name"), "actor", c.token.Actor, "request", requestID(c))
	return c.NoContent(http.StatusAccepted)
}

func (s *Server) backup(c *call) error {
	c.Response().Header().Set("Cache-Control", "no-store")
	s.log.Info("a backup was asked for", "actor", c.token.Actor, "request", requestID(c))
	return send(c, http.StatusOK, &offer{contentType: []string{backupType}}, func(w *reply) error { return s.enclave.Backup(c.ctx(), w) })
}
