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
	"strings"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

// A browser's session has two halves: an HttpOnly cookie that holds the token, encrypted, and the
// key, which the page keeps and sends as `Authorization: Session KEY`. A script cannot learn the
// token. A forged request, or a server on another port of the host, has the cookie but not the key.
// The server keeps nothing, so a session outlives a restart and works on every member of a cluster.
const (
	sessionScheme   = "Session"
	sessionLifetime = 12 * time.Hour
	// maxCookieSize is the least that browsers must store (RFC 6265 section 6.1).
	maxCookieSize = 4096
)

// A cookieKind is the beginning of a cookie's name.
type cookieKind string

const (
	tokenCookie   cookieKind = "ontic-"
	refreshCookie cookieKind = "ontic-refresh-"
)

func sessionRoutes() []route {
	return []route{
		answering(routes.GetSession, describeSession).with(options{runs: service.OnMemberAlone}),
		answering(routes.SignIn, signIn).with(options{runs: service.OnMemberAlone}),
		bind(routes.SignOut, signOut, options{runs: service.OnMemberAlone}),
	}
}

func describeSession(c *call) (wire.Session, error) {
	grant, _ := c.caller.Grant()
	return wire.Session{Grant: grant, Demo: c.caller.DemoActors()}, nil
}

func signIn(c *call) (wire.SessionKey, error) {
	if _, renewal := sessionKeyOf(c.Request()); renewal {
		return wire.SessionKey{}, fault.New(fault.Forbidden, "signing in takes the token itself, not a session")
	}
	secret, _, _ := c.Secret() // It has been accepted.
	return startSession(c, secret)
}

func signOut(c *call) error {
	endSession(c)
	return c.NoContent(http.StatusNoContent)
}

func signInDemo(c *call) (wire.SessionKey, error) {
	wanted := c.actor()
	if c.params.has("actor") {
		wanted = c.params.get("actor")
	}
	secret, err := c.caller.DemoSecret(wanted)
	if err != nil {
		return wire.SessionKey{}, err
	}
	endSession(c)
	return startSession(c, secret)
}

func startSession(c *call, secret string) (wire.SessionKey, error) {
	key := rand.Text()
	if err := setSealed(c, tokenCookie, key, secret, time.Now().Add(sessionLifetime)); err != nil {
		return wire.SessionKey{}, err
	}
	return wire.SessionKey{Key: key}, nil
}

// setSealed gives the browser a cookie that holds a secret, encrypted, until a time.
func setSealed(c *call, kind cookieKind, key, secret string, expires time.Time) error {
	cookie := sessionCookie(c, cookieName(kind, key), sealSession(key, secret, expires), int(time.Until(expires).Seconds())+1)
	if len(cookie.String()) > maxCookieSize {
		return fault.New(fault.LimitExceeded, "this token is too long for a browser's cookie")
	}
	c.SetCookie(cookie)
	c.Response().Header().Set("Cache-Control", "no-store")
	return nil
}

func endSession(c *call) {
	key, ok := sessionKeyOf(c.Request())
	if !ok {
		return
	}
	c.SetCookie(sessionCookie(c, cookieName(tokenCookie, key), "", -1))
	if cookie, err := c.Cookie(cookieName(refreshCookie, key)); err == nil {
		c.SetCookie(sessionCookie(c, cookie.Name, "", -1))
	}
}

func sessionCookie(c *call, name, value string, maxAge int) *http.Cookie {
	return &http.Cookie{
		Name: name, Value: value, Path: "/", MaxAge: maxAge,
		HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: strings.HasPrefix(c.origin(), "https:"),
	}
}

// cookieName differs between sessions, because servers on one host share their cookies.
func cookieName(kind cookieKind, key string) string {
	hash := sha256.Sum256([]byte("name:" + key))
	return string(kind) + hex.EncodeToString(hash[:6])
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

// openSealed returns the secret in one of the request's cookies, and its end. If the cookie is missing, altered or
// too old it returns "", which is no token's secret.
func openSealed(r *http.Request, kind cookieKind, key string) (secret string, expires time.Time) {
	cookie, err := r.Cookie(cookieName(kind, key))
	if err != nil {
		return "", expires
	}
	sealed, err := base64.RawURLEncoding.DecodeString(cookie.Value)
	if err != nil {
		return "", expires
	}
	plain, err := sessionCipher(key).Open(nil, nil, sealed, nil)
	if err != nil || len(plain) < 8 {
		return "", expires
	}
	expires = time.Unix(int64(binary.BigEndian.Uint64(plain)), 0)
	if time.Now().After(expires) {
		return "", expires
	}
	return string(plain[8:]), expires
}
