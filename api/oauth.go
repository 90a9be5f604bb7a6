package api

import (
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"

	"github.com/onticdb/ontic/internal/weburl"
	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

// describeResource answers alike whether or not the dataset exists.
func describeResource(c *call) (wire.ResourceMetadata, error) {
	return wire.ResourceMetadata{
		Resource: c.origin() + strings.TrimPrefix(c.Request().URL.EscapedPath(), routes.MetadataPath),
		Name:     "Ontic", AuthorizationServers: c.server.node.Issuers(), Scopes: c.server.node.Scopes(), BearerMethods: []string{"header"},
	}, nil
}

// oauthChallenge tells an MCP client how to get a token (RFC 9728, section 5.1).
func oauthChallenge(c *call) string {
	challenge := `Bearer realm="ontic", resource_metadata="` + c.origin() + routes.MetadataPath + c.Request().URL.EscapedPath() + `"`
	if scopes := c.server.node.Scopes(); len(scopes) > 0 {
		challenge += `, scope="` + strings.Join(scopes, " ") + `"`
	}
	return challenge
}

// Resources returns those of the resources that describeResource advertises which cover the request, for
// [service.Credentials]. So a token for one dataset's MCP endpoint opens nothing else.
func (c *call) Resources() []string {
	switch {
	case !c.knowsOrigin():
		return nil
	case c.route.Path == routes.MCP.Path:
		return []string{c.origin(), c.datasetURL("/mcp")}
	default:
		return []string{c.origin()}
	}
}

// knowsOrigin reports whether the call's origin is the server's own by more than the Host header. Otherwise
// another service of the same issuer could replay its users' tokens here under its own name.
func (c *call) knowsOrigin() bool {
	if c.server.publicURL != "" || c.op.Forwarded { // The member that the client reached has admitted the token.
		return true
	}
	named := weburl.Parse(c.origin())
	listener, _ := c.ctx().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if named == nil || listener == nil || named.Port() != strconv.Itoa(listener.Port) {
		return false
	}
	host, _ := netip.ParseAddr(named.Hostname()) // A name gives the zero address, which is no listener's.
	return host == listener.AddrPort().Addr().Unmap() || named.Hostname() == "localhost" && listener.IP.IsLoopback()
}
