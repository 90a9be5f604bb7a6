// Package weburl checks the addresses of services that settings and flags name.
package weburl

import (
	"net"
	"net/url"
	"strings"
)

// Parse reads an http or https URL to which a path can be appended, and which is safe in a log: it
// has no password, query or fragment. For any other text it returns nil.
func Parse(text string) *url.URL {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || strings.ContainsAny(text, "?#") {
		return nil
	}
	return u
}

// IsLoopback reports whether a URL names this machine, without asking a resolver.
func IsLoopback(u *url.URL) bool {
	return u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
}
