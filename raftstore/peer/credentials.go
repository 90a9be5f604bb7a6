package peer

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"time"
)

const (
	validYears = 10
	// clockSlack lets a host whose clock is behind accept a new certificate.
	clockSlack = 24 * time.Hour
)

// A KeyPair is a certificate and its private key, both in PEM.
type KeyPair struct{ Certificate, Key []byte }

// hostOf is the name in a member's certificate. It is no real host's, so a member can move.
func hostOf(member string) string { return member + ".member.ontic.invalid" }

// NewAuthority makes a certificate authority. All that it signs is trusted, so it serves one cluster.
func NewAuthority() (KeyPair, error) {
	return certify(nil, &x509.Certificate{
		Subject:               pkix.Name{CommonName: "Ontic cluster CA"},
		IsCA:                  true,
		BasicConstraintsValid: true,
		MaxPathLenZero:        true,
		KeyUsage:              x509.KeyUsageCertSign,
	})
}

// Issue makes the certificate with which a member both accepts and opens connections.
func Issue(authority KeyPair, member string) (KeyPair, error) {
	signer, err := tls.X509KeyPair(authority.Certificate, authority.Key)
	if err != nil {
		return KeyPair{}, fmt.Errorf("read the certificate authority: %w", err)
	}
	return certify(&signer, &x509.Certificate{
		Subject:     pkix.Name{CommonName: member},
		DNSNames:    []string{hostOf(member)},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	})
}

// certify makes a key and signs its certificate, with that key itself if signer is nil.
func certify(signer *tls.Certificate, template *x509.Certificate) (KeyPair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return KeyPair{}, err
	}
	if signer == nil {
		signer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-clockSlack), time.Now().AddDate(validYears, 0, 0)
	certificate, err := x509.CreateCertificate(rand.Reader, template, signer.Leaf, key.Public(), signer.PrivateKey)
	if err != nil {
		return KeyPair{}, err
	}
	encoded, err := x509.MarshalPKCS8PrivateKey(key)
	return KeyPair{
		Certificate: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		Key:         pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}),
	}, err
}

// Credentials are what a member proves its name with, and checks the others' against.
type Credentials struct {
	name        string
	authorities *x509.CertPool
	certificate tls.Certificate
}

// NewCredentials checks that a key pair is the member's and that one of the authorities, given in
// PEM, has signed it.
func NewCredentials(member string, authorities []byte, own KeyPair) (Credentials, error) {
	c := Credentials{name: member, authorities: x509.NewCertPool()}
	if !c.authorities.AppendCertsFromPEM(authorities) {
		return Credentials{}, errors.New("the CA file holds no PEM certificate")
	}
	var err error
	if c.certificate, err = tls.X509KeyPair(own.Certificate, own.Key); err != nil {
		return Credentials{}, err
	}
	for _, usage := range []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth} {
		options := x509.VerifyOptions{DNSName: hostOf(member), Roots: c.authorities, KeyUsages: []x509.ExtKeyUsage{usage}}
		if _, err := c.certificate.Leaf.Verify(options); err != nil {
			return Credentials{}, fmt.Errorf("the certificate is not good for member %s: %w", member, err)
		}
	}
	return c, nil
}

// Name returns the member's name.
func (c Credentials) Name() string { return c.name }

func (c Credentials) tlsConfig() *tls.Config {
	return &tls.Config{
		MinVersion:   tls.VersionTLS13,
		Certificates: []tls.Certificate{c.certificate},
		RootCAs:      c.authorities,
		ClientCAs:    c.authorities,
		ClientAuth:   tls.RequireAndVerifyClientCert,
	}
}
