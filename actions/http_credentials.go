package actions

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/onticdb/ontic/internal/weburl"
)

// An APIKey is a secret that goes in a header or in the query.
type APIKey struct {
	Header string `json:"header,omitempty" yaml:"header"`
	Query  string `json:"query,omitempty" yaml:"query"`
	KeyEnv string `json:"keyEnv" yaml:"keyEnv"`
}

// An OAuthClient gets bearer tokens with the client credentials grant (RFC 6749, section 4.4).
type OAuthClient struct {
	TokenURL        string   `json:"tokenUrl" yaml:"tokenUrl"`
	ClientID        string   `json:"clientId" yaml:"clientId"`
	ClientSecretEnv string   `json:"clientSecretEnv" yaml:"clientSecretEnv"`
	Scopes          []string `json:"scopes,omitempty" yaml:"scopes"`
	// Params are further fields of the request for a token, such as audience.
	Params map[string]string `json:"params,omitempty" yaml:"params"`
}

// credentials are those of one service.
type credentials struct {
	token  string       // a fixed bearer token
	oauth  *tokenSource // or nil
	apiKey APIKey
	key    string
	// secrets are all that came from the environment, in each form in which they are sent.
	secrets []string
}

func newCredentials(service HTTPService, transport http.RoundTripper) (_ *credentials, err error) {
	c := &credentials{}
	switch {
	case service.TokenEnv != "" && service.OAuth != nil:
		err = errors.New("give tokenEnv or oauth, not both")
	case service.TokenEnv != "":
		c.token, err = c.readSecret("tokenEnv", service.TokenEnv)
	case service.OAuth != nil:
		err = c.useOAuth(*service.OAuth, transport)
	}
	if err == nil && service.APIKey != nil {
		err = c.useAPIKey(*service.APIKey)
	}
	return c, err
}

var (
	variableName = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)
	headerName   = regexp.MustCompile(`^[\w.-]+$`)
)

// readSecret quotes the variable's name only if it looks like one: the secret may have been written in its place.
func (c *credentials) readSecret(setting, variable string) (string, error) {
	secret := strings.TrimSpace(os.Getenv(variable))
	switch {
	case secret == "" && !variableName.MatchString(variable):
		return "", fmt.Errorf("%s must name an environment variable that is set, and holds the secret", setting)
	case secret == "":
		return "", fmt.Errorf("%s: the environment variable %s is not set", setting, variable)
	case strings.ContainsFunc(secret, unicode.IsControl):
		return "", fmt.Errorf("%s: the environment variable %s has a line break or another control character", setting, variable)
	}
	c.secrets = append(c.secrets, secret, url.QueryEscape(secret))
	return secret, nil
}

func (c *credentials) useAPIKey(key APIKey) (err error) {
	isAuthorization := strings.EqualFold(key.Header, "Authorization")
	switch {
	case (key.Header == "") == (key.Query == ""):
		return errors.New("apiKey: give either header or query: the name under which the key is sent")
	case key.Header != "" && !headerName.MatchString(key.Header):
		return errors.New("apiKey.header must be the name of a header, such as X-Api-Key")
	case isAuthorization && (c.token != "" || c.oauth != nil):
		return errors.New("apiKey.header cannot be Authorization beside tokenEnv or oauth, which use that header")
	}
	c.apiKey = key
	c.key, err = c.readSecret("apiKey.keyEnv", key.KeyEnv)
	if _, afterScheme, found := strings.Cut(c.key, " "); found && isAuthorization {
		c.secrets = append(c.secrets, strings.TrimSpace(afterScheme))
	}
	return err
}

func (c *credentials) useOAuth(client OAuthClient, transport http.RoundTripper) error {
	switch {
	case weburl.Parse(client.TokenURL) == nil:
		return errors.New("oauth.tokenUrl must be http or https, without a password or a query")
	case client.ClientID == "":
		return errors.New("oauth.clientId is missing")
	case client.Params["scope"] != "":
		return errors.New("oauth.params: give scope as oauth.scopes")
	}
	secret, err := c.readSecret("oauth.clientSecretEnv", client.ClientSecretEnv)
	c.secrets = append(c.secrets, base64.StdEncoding.EncodeToString([]byte(url.QueryEscape(client.ClientID)+":"+url.QueryEscape(secret))))
	params := url.Values{}
	for name, value := range client.Params {
		params.Set(name, value)
	}
	c.oauth = &tokenSource{
		config: &clientcredentials.Config{ClientID: client.ClientID, ClientSecret: secret, TokenURL: client.TokenURL, Scopes: client.Scopes, EndpointParams: params},
		client: &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		fetch:  make(chan struct{}, 1),
	}
	return err
}

// bearer returns the token for a request, or "" if the service takes none.
func (c *credentials) bearer(ctx context.Context) (string, error) {
	if c.oauth == nil {
		return c.token, nil
	}
	token, err := c.oauth.get(ctx)
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok { // Its own text may hold the whole body.
		err = fmt.Errorf("status %d %.64q", refusal.Response.StatusCode, c.redactor("").Replace(refusal.ErrorCode))
	}
	if err != nil {
		return "", errors.New("there is no OAuth token: " + c.redactor("").Replace(err.Error()))
	}
	return token, nil
}

// discard forgets a token that the service has refused, and reports whether another can be had.
func (c *credentials) discard(token string) bool {
	if c.oauth != nil {
		c.oauth.discard(token)
	}
	return c.oauth != nil
}

// authorize overwrites whatever a contract has put under the same names.
func (c *credentials) authorize(request *http.Request, token string) {
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	if c.apiKey.Header != "" {
		request.Header.Set(c.apiKey.Header, c.key)
	}
	if c.apiKey.Query != "" {
		query := request.URL.Query()
		query.Set(c.apiKey.Query, c.key)
		request.URL.RawQuery = query.Encode()
	}
}

// A tokenSource keeps an OAuth token. That of package oauth2 can neither give up a token that was revoked, nor
// heed the deadline of each caller.
type tokenSource struct {
	config *clientcredentials.Config
	client *http.Client
	fetch  chan struct{} // held by the one caller that asks for a token

	mu      sync.Mutex
	current *oauth2.Token
	// recent are the last tokens, which a lookup may quote from the call that it finds.
	recent []string
}

const recentTokens = 8

func (s *tokenSource) get(ctx context.Context) (string, error) {
	select {
	case s.fetch <- struct{}{}:
		defer func() { <-s.fetch }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	s.mu.Lock()
	token := s.current
	s.mu.Unlock()
	if token.Valid() {
		return token.AccessToken, nil
	}
	token, err := s.config.Token(context.WithValue(ctx, oauth2.HTTPClient, s.client))
	if err != nil {
		return "", err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current, s.recent = token, append(s.recent[max(len(s.recent)+1-recentTokens, 0):], token.AccessToken)
	return token.AccessToken, nil
}

func (s *tokenSource) discard(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != nil && s.current.AccessToken == token {
		s.current = nil
	}
}

// A redactor replaces secrets by a mark.
type redactor struct{ *strings.Replacer }

// redactor returns one for the service's secrets, and for the token of one request.
func (c *credentials) redactor(token string) redactor {
	secrets := append(slices.Clone(c.secrets), token)
	if c.oauth != nil {
		c.oauth.mu.Lock()
		secrets = append(secrets, c.oauth.recent...)
		c.oauth.mu.Unlock()
	}
	// One secret may begin with another, and the first that fits is taken.
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, secret := range secrets {
		if secret != "" {
			pairs = append(pairs, secret, "[secret]")
		}
	}
	return redactor{strings.NewReplacer(pairs...)}
}

func (r redactor) header(header http.Header) http.Header {
	header = header.Clone()
	for _, values := range header {
		for i, value := range values {
			values[i] = r.Replace(value)
		}
	}
	return header
}

// json takes a decoded value, since JSON has many ways to spell a string.
func (r redactor) json(value any) any {
	switch value := value.(type) {
	case string:
		return r.Replace(value)
	case json.Number:
		if text := r.Replace(string(value)); text != string(value) {
			return text
		}
	case []any:
		for i, item := range value {
			value[i] = r.json(item)
		}
	case map[string]any:
		members := make(map[string]any, len(value))
		for name, member := range value {
			members[r.Replace(name)] = r.json(member)
		}
		return members
	}
	return value
}
