package api

import (
	"context"
	"net/url"

	"github.com/labstack/echo/v4"

	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

// A call is one request.
type call struct {
	echo.Context
	server *Server
	route  *route
	op     service.Operation
	caller service.Caller
	params form
	body   body
	status int // of the answer that a handler returns
}

func (c *call) ctx() context.Context { return c.Request().Context() }

// These obtain the caller's handles on the dataset in the path, and on the server.

func (c *call) dataset() (service.Dataset, error)         { return c.caller.Dataset(c.op.Dataset) }
func (c *call) history() (service.History, error)         { return c.caller.History(c.op.Dataset) }
func (c *call) actionLog() (service.ActionLog, error)     { return c.caller.ActionLog(c.op.Dataset) }
func (c *call) actions() (service.Actions, error)         { return c.caller.Actions(c.op.Dataset) }
func (c *call) writer() (service.Writer, error)           { return c.caller.Writer(c.op.Dataset) }
func (c *call) admin() (service.DatasetAdmin, error)      { return c.caller.DatasetAdmin(c.op.Dataset) }
func (c *call) installer() (service.Installer, error)     { return c.caller.Installer(c.op.Dataset) }
func (c *call) controls() (service.Controls, error)       { return c.caller.Controls(c.op.Dataset) }
func (c *call) enclave() (service.Enclave, error)         { return c.caller.Enclave(c.op.Dataset) }
func (c *call) core() (service.Core, error)               { return c.caller.Core(c.op.Dataset) }
func (c *call) serverAdmin() (service.ServerAdmin, error) { return c.caller.ServerAdmin() }

// actor is the ID of the caller, or empty for an anonymous one.
func (c *call) actor() string {
	grant, _ := c.caller.Grant()
	return grant.Actor
}

func (c *call) negotiate(offers []offer) (*offer, error) {
	return negotiate(c.Request().Header, offers)
}

// origin is the server's address as this client knows it.
func (c *call) origin() string {
	if c.server.publicURL != "" {
		return c.server.publicURL
	}
	return c.scheme() + "://" + c.Request().Host
}

// datasetURL returns the address of a route under the call's dataset.
func (c *call) datasetURL(route string) string {
	return c.origin() + routes.DatasetsPath + "/" + c.op.Dataset + route
}

func (c *call) nameCommit(id string) { c.Response().Header()[wire.CommitHeader] = []string{id} }

// base returns the IRI against which the request's relative IRIs resolve.
func (c *call) base(fallback string) (string, error) {
	if !c.params.has("base") {
		return fallback, nil
	}
	return c.params.get("base"), checkIRI("base", c.params.get("base"))
}

// segment returns a parameter of the path. The router decodes it only if no escape in the path
// could have been written plainly or hides a slash.
func (c *call) segment(name string) string {
	if c.Request().URL.RawPath == "" {
		return c.Param(name)
	}
	decoded, _ := url.PathUnescape(c.Param(name)) // net/http has refused bad escapes
	return decoded
}
