package api

import (
	"net/http"
	"net/netip"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/wire/routes"
)

// Secret reads the Authorization header, for [service.Credentials].
func (c *call) Secret() (secret string, given bool, _ error) {
	r := c.Request()
	header := r.Header["Authorization"]
	if header == nil {
		return "", false, nil
	}
	if scheme, secret, _ := strings.Cut(header[0], " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(secret), true, nil
	}
	if key, ok := sessionKeyOf(r); ok {
		token, _ := openSealed(r, tokenCookie, key)
		return token, true, nil
	}
	if _, password, ok := r.BasicAuth(); ok {
		return password, true, nil
	}
	return "", true, fault.New(fault.Unauthenticated, "the Authorization header must be Bearer TOKEN, or Basic with the token as the password")
}

// Address names the client, for [service.Credentials].
func (c *call) Address() string { return hostOf(c.Request().RemoteAddr) }

// hostOf names the host of a TCP address. One host has a whole /64 of IPv6 addresses.
func hostOf(tcpAddress string) string {
	remote, _ := netip.ParseAddrPort(tcpAddress) // The listener wrote it.
	address := remote.Addr().Unmap()
	if address.Is6() {
		return netip.PrefixFrom(address, 64).Masked().String()
	}
	return address.String()
}

// challenges returns the WWW-Authenticate of a request that lacks a valid token.
func challenges(c *call) []string {
	if c.Path() == routes.MCP.Path {
		return []string{oauthChallenge(c)}
	}
	if !offersBasic(c.Request()) {
		return []string{`Bearer realm="ontic"`}
	}
	// Jena sends no password if a header begins with Bearer, and from version 5 cannot read one with two challenges.
	// It mostly goes by the name of Java's own client.
	if agent := c.Request().UserAgent(); strings.HasPrefix(agent, "ApacheJena") || strings.HasPrefix(agent, "Java-http-client") {
		return []string{`Basic realm="ontic", charset="UTF-8"`}
	}
	return []string{`Basic realm="ontic", charset="UTF-8", Bearer realm="ontic"`}
}

// offersBasic is false for a client that has chosen another scheme, since a browser answers the offer
// by opening a password dialog over the console.
func offersBasic(r *http.Request) bool {
	_, _, chosen := r.BasicAuth()
	return chosen || r.Header["Authorization"] == nil
}
