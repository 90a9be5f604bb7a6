package service

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/weburl"
	"github.com/onticdb/ontic/wire"
)

const (
	issuerTimeout = 10 * time.Second
	// keyLifetime bounds how long a key that the issuer has withdrawn is still trusted.
	keyLifetime = 15 * time.Minute
	// Every JWT with an unknown key asks for the keys again, so these protect the issuer.
	issuerRequestsPerSecond = 1
	issuerRequestBurst      = 10
	maxJWTBytes             = 64 << 10
)

// OIDC names an OpenID Connect issuer whose JWTs are accepted as bearer tokens. A claim is given by
// its name, or by a path such as realm_access.roles.
type OIDC struct {
	Issuer string `yaml:"issuer"`
	// Audience is accepted on every route, beside the URLs that the OAuth metadata advertises.
	Audience string `yaml:"audience"`
	// Scopes are those that OAuth clients are told to ask for. Nil means openid.
	Scopes []string `yaml:"scopes"`
	// ClientID, if set, lets the console sign in through the issuer. ClientSecretEnv names the environment
	// variable that holds that client's secret, if it has one.
	ClientID        string `yaml:"clientID"`
	ClientSecretEnv string `yaml:"clientSecretEnv"`
	// ActorClaim defaults to sub, and RolesClaim to roles.
	ActorClaim string `yaml:"actorClaim"`
	RolesClaim string `yaml:"rolesClaim"`
	// Roles translates values of the roles claim. Others are kept, except for those that Ontic
	// itself gives rights to, which may mean something else at the issuer.
	Roles map[string][]string `yaml:"roles"`
	// Attributes gives the claim of each attribute.
	Attributes map[string]string `yaml:"attributes"`
	// Datasets limits these callers to some datasets. Empty means all.
	Datasets []string `yaml:"datasets"`
}

// scopeToken is the grammar of RFC 6749, section 3.3.
var scopeToken = regexp.MustCompile(`^[!#-\[\]-~]+$`)

func (o *OIDC) check() error {
	if o == nil {
		return nil
	}
	issuer := weburl.Parse(o.Issuer)
	switch {
	case issuer == nil || issuer.Scheme != "https" && !weburl.IsLoopback(issuer):
		return fmt.Errorf("oidc.issuer %q is not an https URL", o.Issuer)
	case o.Audience == "":
		return errors.New("oidc.audience is required: without it, tokens meant for other services would be accepted")
	case o.ClientSecretEnv != "" && (o.ClientID == "" || os.Getenv(o.ClientSecretEnv) == ""):
		return fmt.Errorf("oidc.clientSecretEnv needs oidc.clientID, and a value in the environment variable %s", o.ClientSecretEnv)
	case o.Datasets != nil && len(o.Datasets) == 0:
		return errors.New("oidc.datasets is empty: name some, or leave it out to cover all")
	}
	if i := slices.IndexFunc(o.Scopes, func(scope string) bool { return !scopeToken.MatchString(scope) }); i >= 0 {
		return fmt.Errorf("oidc.scopes: %q is not one scope: it may have no spaces, quotes or backslashes", o.Scopes[i])
	}
	return nil
}

// An issuer verifies JWTs. It is first contacted when one arrives, so the server starts without it.
type issuer struct {
	config      OIDC
	log         *slog.Logger
	client      *http.Client
	grantClient *http.Client // for the token endpoint
	discovering singleflight.Group
	known       atomic.Pointer[discovery]
}

type discovery struct {
	verifier *oidc.IDTokenVerifier
	endpoint oauth2.Endpoint
	// takesBasic says that a client's secret may go in the Authorization header.
	takesBasic bool
	made       time.Time
}

func newIssuer(config *OIDC, log *slog.Logger) *issuer {
	if config == nil {
		return nil
	}
	paced := func(perSecond rate.Limit, burst int) *http.Client {
		return &http.Client{Transport: pacedTransport{rate.NewLimiter(perSecond, burst)}, Timeout: issuerTimeout}
	}
	return &issuer{config: *config, log: log, client: paced(issuerRequestsPerSecond, issuerRequestBurst), grantClient: paced(grantsPerSecond, grantBurst)}
}

type pacedTransport struct{ limiter *rate.Limiter }

func (t pacedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := t.limiter.Wait(r.Context()); err != nil {
		return nil, err
	}
	return http.DefaultTransport.RoundTrip(r)
}

func (i *issuer) discover() (*discovery, error) {
	if known := i.known.Load(); known != nil && time.Since(known.made) < keyLifetime {
		return known, nil
	}
	_, err, _ := i.discovering.Do("", func() (any, error) {
		provider, err := oidc.NewProvider(oidc.ClientContext(context.Background(), i.client), i.config.Issuer)
		if err != nil {
			return nil, i.unusable(err)
		}
		var metadata struct {
			Methods []string `json:"token_endpoint_auth_methods_supported"`
		}
		if err := provider.Claims(&metadata); err != nil {
			return nil, i.unusable(err)
		}
		i.known.Store(&discovery{
			verifier: provider.Verifier(&oidc.Config{SkipClientIDCheck: true}), endpoint: provider.Endpoint(), made: time.Now(),
			takesBasic: metadata.Methods == nil || slices.Contains(metadata.Methods, "client_secret_basic"),
		})
		return provider, nil
	})
	if err != nil {
		return nil, err
	}
	return i.known.Load(), nil
}

func (i *issuer) unusable(cause error) error {
	i.log.Warn("the OIDC issuer cannot be used", "issuer", i.config.Issuer, "error", cause)
	return fault.New(fault.Unavailable, "the identity provider cannot be used; the server's log has the cause")
}

func looksLikeJWT(secret string) bool {
	return strings.Count(secret, ".") == 2 && len(secret) <= maxJWTBytes
}

// authenticate checks a JWT's signature, issuer, audience and times. The audience is the configured one, or one of resources.
func (i *issuer) authenticate(ctx context.Context, jwt string, resources []string) (*wire.Token, error) {
	known, err := i.discover()
	if err != nil {
		return nil, err
	}
	var payload claims
	var grant wire.Grant
	verified, err := known.verifier.Verify(ctx, jwt)
	if err == nil {
		err = cmp.Or(i.config.checkAudience(verified.Audience, resources), verified.Claims(&payload))
	} else if strings.HasPrefix(err.Error(), "failed to verify signature: fetching keys") { // go-oidc gives it no type
		return nil, i.unusable(err)
	}
	if err == nil {
		grant, err = i.config.grant(payload)
	}
	if err != nil {
		return nil, fault.New(fault.Unauthenticated, "the JWT is not accepted: %s", strings.TrimPrefix(err.Error(), "oidc: "))
	}
	grant.Expires = verified.Expiry
	return &wire.Token{Created: verified.IssuedAt, Grant: grant}, nil
}

func (o *OIDC) checkAudience(audiences, resources []string) error {
	for _, audience := range audiences {
		// Clients that normalise a URL add a slash to a bare origin.
		if audience == o.Audience || slices.Contains(resources, strings.TrimSuffix(audience, "/")) {
			return nil
		}
	}
	err := fmt.Errorf("its audience is %.200q, not one of %q", audiences, append([]string{o.Audience}, resources...))
	if len(resources) == 0 {
		return fmt.Errorf("%w; a URL of this server counts only once its configuration has that publicURL", err)
	}
	return err
}

// Scopes returns those that an OAuth client should ask the issuer for.
func (n *Node) Scopes() []string {
	switch {
	case n.issuer == nil:
		return nil
	case n.issuer.config.Scopes == nil:
		return []string{oidc.ScopeOpenID}
	default:
		return n.issuer.config.Scopes
	}
}

func (o *OIDC) grant(payload claims) (wire.Grant, error) {
	grant := wire.Grant{Datasets: o.Datasets, Attributes: map[string]json.RawMessage{}}
	actorClaim := cmp.Or(o.ActorClaim, "sub")
	if json.Unmarshal(payload.get(actorClaim), &grant.Actor) != nil || strings.TrimSpace(grant.Actor) == "" {
		return grant, fmt.Errorf("its claim %s does not name an actor", actorClaim)
	}
	if actorClaim == "email" && string(payload.get("email_verified")) != "true" {
		return grant, errors.New("its email address is not verified")
	}
	names, err := payload.list(cmp.Or(o.RolesClaim, "roles"))
	for _, name := range names {
		if roles, translated := o.Roles[name]; translated {
			grant.Roles = append(grant.Roles, roles...)
		} else if !slices.Contains([]string{wire.RoleAdmin, wire.RoleWriter, wire.RoleMonitor, actions.RoleOperator}, name) {
			grant.Roles = append(grant.Roles, name)
		}
	}
	slices.Sort(grant.Roles)
	grant.Roles = slices.Compact(grant.Roles)
	for attribute, claim := range o.Attributes {
		if value := payload.get(claim); value != nil {
			grant.Attributes[attribute] = value
		}
	}
	return grant, err
}

type claims map[string]json.RawMessage

// get returns nil for a claim that is missing or null. A whole name comes first, since some issuers
// name their claims with URLs.
func (c claims) get(path string) json.RawMessage {
	if value, ok := c[path]; ok && string(value) != "null" {
		return value
	}
	var inner claims
	if outer, rest, nested := strings.Cut(path, "."); nested && json.Unmarshal(c[outer], &inner) == nil {
		return inner.get(rest)
	}
	return nil
}

// list reads an array of strings, or one string of names with spaces between, as scope is.
func (c claims) list(path string) (names []string, _ error) {
	var spaced string
	switch value := c.get(path); {
	case value == nil || json.Unmarshal(value, &names) == nil:
		return names, nil
	case json.Unmarshal(value, &spaced) == nil:
		return strings.Fields(spaced), nil
	default:
		return nil, fmt.Errorf("its claim %s is not a list of names", path)
	}
}
