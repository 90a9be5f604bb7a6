package api

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/jsonshape"
)

// A browser's session has two halves: an HttpOnly cookie that holds the token, encrypted, and the
// key, which the page keeps and sends as `Authorization: Session KEY`. A script cannot learn the
// token. A forged request, or a server on another port of the host, has the cookie but not the key.
// The server keeps nothing, so a session outlives a restart and works on every member of a cluster.
const (
	sessionScheme   = "Session"
	sessionPath     = "/v1/session"
	sessionLifetime = 12 * time.Hour
	// maxCookieSize is the least that browsers must store (RFC 6265 section 6.1).
	maxCookieSize = 4096
)

// A DemoActor is someone whom a visitor to the demo can become.
type DemoActor struct {
	Actor string `json:"actor"`
	// Purpose says what the actor is there to show.
	Purpose string `json:"purpose"`
	Secret  string `json:"-"`
}

// Session is the answer to GET /v1/session: who the caller is.
type Session struct {
	dataset.Grant
	// Demo lists the actors that the caller can become.
	Demo []DemoActor `json:"demo,omitempty"`
}

// SessionKey is the answer to signing in.
type SessionKey struct {
	Key string `json:"key"`
}

func (s *Server) sessionRoutes() []route {
	routes := []route{
		{method: http.MethodGet, path: sessionPath, need: anyToken, runs: onMemberAlone, handle: s.describeSession, summary: "Who the credential names", gives: givesJSON, output: jsonshape.Refer[Session]},
		{method: http.MethodPost, path: sessionPath, need: anyToken, runs: onMemberAlone, handle: s.signIn, summary: "Sign a browser in: trade the token for a cookie and its key", gives: givesJSON, output: jsonshape.Refer[SessionKey]},
		{method: http.MethodDelete, path: sessionPath, runs: onMemberAlone, handle: s.signOut, summary: "Sign a browser out"},
	}
	if len(s.demo) == 0 {
		return routes
	}
	return append(routes, route{
		method: http.MethodPost, path: sessionPath + "/demo", need: anyToken, handle: s.becomeDemoActor,
		summary: "Sign in as one of the demo's actors, from another of them",
		params:  []parameter{{"actor", "The actor; by default the caller"}}, gives: givesJSON, output: jsonshape.Refer[SessionKey],
	})
}

func (s *Server) describeSession(c *call) error {
	session := Session{Grant: c.token.Grant}
	if s.isDemoActor(c) {
		session.Demo = s.demo
	}
	return sendJSON(c, http.StatusOK, session)
}

func (s *Server) signIn(c *call) error {
	if _, renewal := sessionKeyOf(c.Request()); renewal {
		return fault.New(fault.Forbidden, "signing in takes the token itself, not a session")
	}
	return c.startSession(c.secret())
}

func (s *Server) signOut(c *call) error {
	c.endSession()
	return c.NoContent(http.StatusNoContent)
}

func (s *Server) isDemoActor(c *call) bool {
	held := sha256.Sum256([]byte(c.secret())) // comparing hashes takes a time that tells nothing
	return slices.ContainsFunc(s.demo, func(a DemoActor) bool { return sha256.Sum256([]byte(a.Secret)) == held })
}

func (s *Server) becomeDemoActor(c *call) error {
	if !s.isDemoActor(c) {
		return fault.New(fault.Forbidden, "only the link that ontic demo printed can switch actors")
	}
	wanted := c.token.Actor
	if c.params.has("actor") {
		wanted = c.params.get("actor")
	}
	i := slices.IndexFunc(s.demo, func(a DemoActor) bool { return a.Actor == wanted })
	if i < 0 {
		return fault.New(fault.NotFound, "the demo has no actor %q", wanted)
	}
	c.endSession()
	return c.startSession(s.demo[i].Secret)
}

// secret returns the token that authenticated the call.
func (c *call) secret() string {
	secret, _ := secretOf(c.Request(), c.Request().Header.Get("Authorization"))
	return secret
}

func (c *call) startSession(secret string) error {
	key := rand.Text()
	cookie := c.sessionCookie(key, sealSession(key, secret, time.Now().Add(sessionLifetime)), int(sessionLifetime.Seconds()))
	if len(cookie.String()) > maxCookieSize {
		return fault.New(fault.LimitExceeded, "this token is too long for a browser's cookie")
	}
	c.SetCookie(cookie)
	c.Response().Header().Set("Cache-Control", "no-store")
	return sendJSON(c, http.StatusOK, SessionKey{key})
}

func (c *call) endSession() {
	if key, ok := sessionKeyOf(c.Request()); ok {
		c.SetCookie(c.sessionCookie(key, "", -1))
	}
}

func (c *call) sessionCookie(key, value string, maxAge int) *http.Cookie {
	return &http.Cookie{
		Name: cookieName(key), Value: value, Path: "/", MaxAge: maxAge,
		HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: strings.HasPrefix(c.origin(), "https:"),
	}
}

// cookieName differs between sessions, because servers on one host share their cookies.
func cookieName(key string) string {
	hash := sha256.Sum256([]byte("name:" + key))
	return "ontic-" + hex.EncodeToString(hash[:6])
}

func sessionKeyOf(r *http.Request) (key string, ok bool) {
	scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return key, strings.EqualFold(scheme, sessionScheme)
}

func sessionCipher(key string) cipher.AEAD {
	hash := sha256.Sum256([]byte("cipher:" + key))
	block, _ := aes.NewCipher(hash[:])             // fails only for another size of key
	aead, _ := cipher.NewGCMWithRandomNonce(block) // fails only for a cipher other than AES
	return aead
}

func sealSession(key, secret string, expires time.Time) string {
	plain := append(binary.BigEndian.AppendUint64(nil, uint64(expires.Unix())), secret...)
	return base64.RawURLEncoding.EncodeToString(sessionCipher(key).Seal(nil, nil, plain, nil))
}

// sessionSecret returns the token in the request's cookie. If the cookie is missing, altered or too
// old it returns "", which is no token's secret.
func sessionSecret(r *http.Request, key string) string {
	cookie, err := r.Cookie(cookieName(key))
	if err != nil {
		return ""
	}
	sealed, err := base64.RawURLEncoding.DecodeString(cookie.Value)
	if err != nil {
		return ""
	}
	plain, err := sessionCipher(key).Open(nil, nil, sealed, nil)
	if err != nil || len(plain) < 8 || time.Now().Unix() > int64(binary.BigEndian.Uint64(plain)) {
		return ""
	}
	return string(plain[8:])
}

// offersBasic is false for a client that has chosen another scheme, since a browser answers the offer
// by opening a password dialog over the console.
func offersBasic(r *http.Request) bool {
	_, _, chosen := r.BasicAuth()
	return chosen || r.Header["Authorization"] == nil
}
