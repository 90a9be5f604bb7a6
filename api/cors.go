package api

import (
	"net/http"
	"slices"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/wire"
)

// corsPolicy decides which web pages may call the server. Echo's middleware and rs/cors would run on
// every request, and answer a preflight from an origin that is not allowed with 204; this runs only on
// requests with an Origin, and leaves such a preflight to the router's error.
type corsPolicy struct {
	origins    []string
	protection *http.CrossOriginProtection
}

func newCORSPolicy(config CORS) *corsPolicy {
	return &corsPolicy{config.Origins, http.NewCrossOriginProtection()}
}

func (p *corsPolicy) lists(origin string) bool {
	return slices.ContainsFunc(p.origins, func(listed string) bool { return strings.EqualFold(listed, origin) })
}

func (p *corsPolicy) allows(origin string) bool { return p.lists(origin) || p.lists("*") }

// answer adds the CORS headers, and reports whether that has answered a preflight request.
func (p *corsPolicy) answer(w http.ResponseWriter, r *http.Request) bool {
	origin := r.Header.Get("Origin")
	if !p.allows(origin) {
		return false
	}
	header := w.Header()
	header["Vary"] = varyHeader
	header.Set("Access-Control-Allow-Origin", origin)
	if r.Method != http.MethodOptions || r.Header.Get("Access-Control-Request-Method") == "" {
		header.Set("Access-Control-Expose-Headers", "ETag, Location, Retry-After, WWW-Authenticate, "+wire.RequestIDHeader+", "+wire.AuthorityHeader+", "+wire.CommitHeader+", "+wire.CountHeader)
		return false
	}
	header.Set("Access-Control-Allow-Methods", "GET, HEAD, POST, PUT, PATCH, DELETE")
	header.Set("Access-Control-Allow-Headers", "Accept, Authorization, Content-Type, Content-Encoding, If-Match, If-None-Match, Last-Event-ID, X-Request-Id, Ontic-Consistency, Ontic-Min-Commit, "+
		"Mcp-Protocol-Version, Mcp-Method, Mcp-Name")
	header.Set("Access-Control-Max-Age", "600")
	w.WriteHeader(http.StatusNoContent)
	return true
}

// check refuses a forged form. A browser attaches a remembered Basic password to a POST from any
// page, so such a request counts only from this server's pages or from an origin listed by name.
func (p *corsPolicy) check(r *http.Request) error {
	if r.Header["Origin"] == nil || p.lists(r.Header.Get("Origin")) {
		return nil
	}
	if _, _, basic := r.BasicAuth(); basic && p.protection.Check(r) != nil {
		return fault.New(fault.Forbidden, "a page of another origin must send its token as a Bearer token")
	}
	return nil
}
