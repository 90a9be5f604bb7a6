package api

import (
	"net/http"
	"strings"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/policy"
)

// The roles that the server itself gives a meaning.
const (
	// RoleAdmin manages datasets, ontologies and tokens, and writes.
	RoleAdmin = policy.RoleAdmin
	// RoleWriter writes data directly: SPARQL Update, the Graph Store Protocol and loads.
	RoleWriter = "writer"
	// RoleMonitor reads metrics and the status of the cluster.
	RoleMonitor = "monitor"
)

// A right is what a route asks of its caller.
type right int

const (
	nothing      right = iota
	anyToken           // a valid token
	queryDataset       // the current data: a token that covers the dataset, unless it is open to all
	readDataset        // its history, ontology and reports too: a token that covers it
	actOnDataset       // through actions, which policy governs: such a token that is not read-only
	writeDataset
	manageDataset
	manageTokens // and the cluster, and backups
	monitor
)

func (c *call) authorize(need right) error {
	if need == nothing {
		return nil
	}
	if err := c.authenticate(); err != nil {
		return err
	}
	return c.require(need)
}

// authenticate leaves the token nil for a request without credentials. Wrong ones are an error even
// where none are needed.
func (c *call) authenticate() (err error) {
	header := c.Request().Header["Authorization"]
	if header == nil {
		return nil
	}
	secret, ok := secretOf(c.Request(), header[0])
	if !ok {
		return fault.New(fault.Unauthenticated, "the Authorization header must be Bearer TOKEN, or Basic with the token as the password")
	}
	c.token, err = c.server.catalog.Tokens.Authenticate(secret)
	if err != nil && c.server.issuer != nil && looksLikeJWT(secret) {
		c.token, err = c.server.issuer.authenticate(c.ctx(), secret)
	}
	return err
}

func secretOf(r *http.Request, authorization string) (string, bool) {
	if scheme, secret, _ := strings.Cut(authorization, " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(secret), true
	}
	if key, ok := sessionKeyOf(r); ok {
		return sessionSecret(r, key), true
	}
	_, password, ok := r.BasicAuth()
	return password, ok
}

// require checks a right on the dataset in the path.
func (c *call) require(need right) error { return c.server.permit(c.token, need, c.name) }

// permit gives a caller without the right the same answer whether or not the dataset exists.
func (s *Server) permit(token *dataset.Token, need right, name string) error {
	err := checkToken(token, need, name)
	if err != nil && need == queryDataset {
		if options, _ := s.catalog.Options(name); options.AnonymousRead {
			return nil
		}
	}
	return err
}

func checkToken(token *dataset.Token, need right, name string) error {
	switch {
	case token == nil:
		return fault.New(fault.Unauthenticated, "a token is required: send Authorization: Bearer TOKEN")
	case need == anyToken:
		return nil
	case need >= manageTokens && len(token.Datasets) > 0:
		return fault.New(fault.Forbidden, "a token that is limited to datasets cannot manage tokens or the server")
	case need == monitor && (token.HasRole(RoleMonitor) || token.HasRole(RoleAdmin)):
		return nil
	case need == monitor:
		return fault.New(fault.Forbidden, "this needs a token with the role %s or %s", RoleMonitor, RoleAdmin)
	case !token.Covers(name):
		return fault.New(fault.Forbidden, "this token does not cover dataset %q", name)
	case need <= readDataset:
		return nil
	case token.ReadOnly:
		return fault.New(fault.Forbidden, "this token is read-only")
	case need == actOnDataset, token.HasRole(RoleAdmin):
		return nil
	case need != writeDataset:
		return fault.New(fault.Forbidden, "this needs a token with the role %s", RoleAdmin)
	case !token.HasRole(RoleWriter):
		return fault.New(fault.Forbidden, "writing directly needs a token with the role %s or %s", RoleWriter, RoleAdmin)
	}
	return nil
}
