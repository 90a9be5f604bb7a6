package client

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
)

// An Option changes how a client connects.
type Option func(*http.Transport) error

// WithCA makes a client trust the certificates in a PEM text, instead of the system's.
func WithCA(pem []byte) Option {
	return func(t *http.Transport) error {
		roots := x509.NewCertPool()
		if !roots.AppendCertsFromPEM(pem) {
			return errors.New("the CA file holds no PEM certificate")
		}
		t.TLSClientConfig = &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: roots}
		return nil
	}
}
