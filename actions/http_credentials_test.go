package actions_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/actions"
)

const testSecret = "s3cret/+value"

func plainCall(operation string) actions.Call { return actions.Call{Key: "k", Operation: operation} }

func TestAnAPIKeyIsSentAndNeverComesBack(t *testing.T) {
	t.Setenv("SHOP_KEY", testSecret)
	for _, key := range []actions.APIKey{{Header: "X-Shop", KeyEnv: "SHOP_KEY"}, {Query: "api_key", KeyEnv: "SHOP_KEY"}} {
		executor := executorFor(t, actions.HTTPService{APIKey: &key}, func(w http.ResponseWriter, r *http.Request) {
			got := r.Header.Get("X-Shop") + r.URL.Query().Get("api_key")
			if got != testSecret {
				t.Errorf("got the key %q", got)
			}
			switch r.URL.Path {
			case "/json":
				fmt.Fprintf(w, `{"status": "succeeded", "result": {"%s": ["%[1]s", "%s"]}}`, strings.ReplaceAll(got, "/", `\/`), r.URL.RawQuery)
			case "/text":
				http.Error(w, "Bad key "+got, http.StatusForbidden)
			case "/garbage":
				conn, _, _ := http.NewResponseController(w).Hijack()
				fmt.Fprint(conn, got+"\r\n\r\n")
				conn.Close()
			default:
				panic(http.ErrAbortHandler)
			}
		})
		for operation, want := range map[string]string{"json": `{"[secret]":["[secret]",`, "text": "Bad key [secret]", "garbage": "[secret]", "drop": "EOF"} {
			outcome, err := executor.Call(t.Context(), plainCall(operation))
			said := fmt.Sprint(jsonOf(outcome), err)
			require.Contains(t, said, want)
			require.NotContains(t, said, "s3cret")
			require.NotErrorIs(t, err, actions.ErrNotSent)
		}
	}
}

func oauthAt(t *testing.T, tokens http.HandlerFunc) actions.HTTPService {
	t.Helper()
	t.Setenv("SHOP_SECRET", testSecret)
	server := httptest.NewServer(tokens)
	t.Cleanup(server.Close)
	return actions.HTTPService{OAuth: &actions.OAuthClient{
		TokenURL: server.URL, ClientID: "ontic", ClientSecretEnv: "SHOP_SECRET", Scopes: []string{"a", "b"}, Params: map[string]string{"audience": "shop"},
	}}
}

func TestAnOAuthTokenIsSharedAndRenewed(t *testing.T) {
	var issued, oldestValid, lifetime atomic.Int32
	lifetime.Store(3600)
	service := oauthAt(t, func(w http.ResponseWriter, r *http.Request) {
		id, secret, _ := r.BasicAuth()
		if got := fmt.Sprint([]string{id, secret, r.FormValue("grant_type"), r.FormValue("scope"), r.FormValue("audience")}); got != "[ontic s3cret%2F%2Bvalue client_credentials a b shop]" {
			t.Errorf("the request for a token has %s", got)
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token": "token-%d", "token_type": "Bearer", "expires_in": %d}`, issued.Add(1), lifetime.Load())
	})
	executor := executorFor(t, service, func(w http.ResponseWriter, r *http.Request) {
		var number int32
		if _, err := fmt.Sscanf(r.Header.Get("Authorization"), "Bearer token-%d", &number); err != nil || number < oldestValid.Load() {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		fmt.Fprintf(w, `{"status": "succeeded", "message": "token-1 token-%d"}`, number)
	})
	call := func(times int, wantIssued int32) {
		var callers sync.WaitGroup
		for range times {
			callers.Go(func() {
				if outcome, err := executor.Call(t.Context(), plainCall("o")); err != nil || outcome.Message != "[secret] [secret]" {
					t.Errorf("got %v, %v", outcome, err)
				}
			})
		}
		callers.Wait()
		require.Equal(t, wantIssued, issued.Load())
	}
	call(20, 1)
	oldestValid.Store(2)
	call(20, 2)
	oldestValid.Store(3)
	lifetime.Store(1) // A token is renewed ten seconds before it expires.
	call(1, 3)
	call(1, 4)

	oldestValid.Store(100)
	outcome, err := executor.Call(t.Context(), plainCall("o"))
	require.NoError(t, err)
	require.Equal(t, actions.StatusFailed, outcome.Status)
	require.EqualValues(t, 6, issued.Load())
}

func TestNothingIsSentWithoutATokenOrAfterARedirect(t *testing.T) {
	unreached := func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was requested", r.URL) }
	other := httptest.NewServer(http.HandlerFunc(unreached))
	defer other.Close()
	redirect := http.RedirectHandler(other.URL, http.StatusTemporaryRedirect).ServeHTTP
	echo := func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "wrong: "+r.FormValue("client_secret"), http.StatusUnauthorized)
	}
	for want, tokens := range map[string]http.HandlerFunc{"status 307": redirect, "status 401": echo} {
		_, err := executorFor(t, oauthAt(t, tokens), unreached).Call(t.Context(), plainCall("o"))
		require.ErrorIs(t, err, actions.ErrNotSent)
		require.ErrorContains(t, err, "there is no OAuth token: "+want)
		require.NotContains(t, err.Error(), "s3cret")
	}
	_, err := executorFor(t, actions.HTTPService{}, redirect).Call(t.Context(), plainCall("o"))
	require.ErrorIs(t, err, actions.ErrAnswered)
}

func TestBadCredentialsAreRefusedAtTheStart(t *testing.T) {
	t.Setenv("SHOP_KEY", testSecret)
	t.Setenv("SHOP_LINES", "s3cret\nvalue")
	type (
		key   = actions.APIKey
		oauth = actions.OAuthClient
	)
	for want, service := range map[string]actions.HTTPService{
		"SHOP_UNSET is not set":     {TokenEnv: "SHOP_UNSET"},
		"tokenEnv must name":        {TokenEnv: testSecret},
		"has a line break":          {TokenEnv: "SHOP_LINES"},
		"not both":                  {TokenEnv: "SHOP_KEY", OAuth: &oauth{}},
		"either header or query":    {APIKey: &key{KeyEnv: "SHOP_KEY"}},
		"the name of a header":      {APIKey: &key{Header: "X: y", KeyEnv: "SHOP_KEY"}},
		"apiKey.keyEnv must name":   {APIKey: &key{Query: "key"}},
		"cannot be Authorization":   {TokenEnv: "SHOP_KEY", APIKey: &key{Header: "authorization", KeyEnv: "SHOP_KEY"}},
		"oauth.tokenUrl":            {OAuth: &oauth{TokenURL: "http://a:s3cret@127.0.0.1"}},
		"oauth.clientId":            {OAuth: &oauth{TokenURL: "http://127.0.0.1"}},
		"clientSecretEnv must name": {OAuth: &oauth{TokenURL: "http://127.0.0.1", ClientID: "a"}},
	} {
		service.URL = "http://127.0.0.1"
		_, err := actions.NewHTTPExecutor(service)
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "s3cret")
	}
}
