package webhooks

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const (
	secretPrefix = "whsec_"
	// minKeyBytes is the shortest key that is not warned of. One post is enough to try guesses at a key against.
	minKeyBytes = 24
)

var (
	namePattern     = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)
	variablePattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
)

// An Endpoint is the operator's description of a receiver. Nothing else can name one. Its URL may hold a
// secret, so no error, log line, metric or status repeats any part of it.
type Endpoint struct {
	// Name is what its places in the audit logs are kept under: by default, a hash of the URL.
	Name string `yaml:"name"`
	// URL is where events are posted. URLEnv names the environment variable that has it instead.
	URL    string `yaml:"url"`
	URLEnv string `yaml:"urlEnv"`
	// SecretEnv names the variable with the signing secret, or with several while one replaces another.
	SecretEnv string `yaml:"secretEnv"`
	// Datasets and Events, unless they are left out, list the only ones that it is told of. An event is a
	// type, or a family such as request.*.
	Datasets []string `yaml:"datasets"`
	Events   []string `yaml:"events"`
	// Enclave names the site whose events it is told of, if that is not the core. The sites share a fleet file,
	// and none may post across the gap or need another's secret.
	Enclave string `yaml:"enclave"`
}

// Check reports what is wrong with the description, without reading the environment.
func (e Endpoint) Check() error {
	switch {
	case e.Name != "" && !namePattern.MatchString(e.Name):
		return errors.New("a name has up to 64 letters, digits, '.', '-' and '_', and starts with a letter or digit")
	case (e.URL == "") == (e.URLEnv == ""):
		return errors.New("give either url or urlEnv")
	case e.URLEnv != "" && !variablePattern.MatchString(e.URLEnv):
		return errors.New("urlEnv must be the name of an environment variable")
	case !variablePattern.MatchString(e.SecretEnv) || strings.HasPrefix(e.SecretEnv, secretPrefix):
		return errors.New("secretEnv must be the name of the environment variable that holds the secret")
	case e.Datasets != nil && len(e.Datasets) == 0, e.Events != nil && len(e.Events) == 0:
		return errors.New("datasets or events is empty: list some, or leave it out to be told of all")
	}
	for _, pattern := range e.Events {
		if !slices.ContainsFunc(types(), func(eventType string) bool { return covers(pattern, eventType) }) {
			return fmt.Errorf("%q is not a type of event: use a family such as request.*, or one of %v", pattern, types())
		}
	}
	if e.URL == "" {
		return nil
	}
	_, err := e.address()
	return err
}

func covers(pattern, eventType string) bool {
	family, _, _ := strings.Cut(eventType, ".")
	return pattern == eventType || pattern == family+".*"
}

func (e Endpoint) follows(dataset string) bool {
	return e.Datasets == nil || slices.Contains(e.Datasets, dataset)
}

func (e Endpoint) wants(eventType string) bool {
	return e.Events == nil || slices.ContainsFunc(e.Events, func(pattern string) bool { return covers(pattern, eventType) })
}

func (e Endpoint) address() (*url.URL, error) {
	text := cmp.Or(e.URL, strings.TrimSpace(os.Getenv(e.URLEnv)))
	if text == "" {
		return nil, fmt.Errorf("the environment variable %s, which should hold the URL, is not set", e.URLEnv)
	}
	address, err := url.Parse(text)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" {
		return nil, errors.New("the URL must be one such as https://hooks.example/ontic")
	}
	return address, nil
}

func defaultName(address *url.URL) string {
	sum := sha256.Sum256([]byte(address.String()))
	return fmt.Sprintf("webhook-%x", sum[:4])
}

func (e Endpoint) signers(log *slog.Logger) (signers []*standardwebhooks.Webhook, _ error) {
	for secret := range strings.FieldsSeq(os.Getenv(e.SecretEnv)) {
		signer, err := standardwebhooks.NewWebhook(secret)
		if err != nil || !strings.HasPrefix(secret, secretPrefix) {
			return nil, fmt.Errorf("the secret in %s must be %s and then a key in base64", e.SecretEnv, secretPrefix)
		}
		if len(secret) < len(secretPrefix)+base64.StdEncoding.EncodedLen(minKeyBytes) {
			log.Warn(fmt.Sprintf("a webhook's key has under %d bytes, and may be guessed", minKeyBytes), "variable", e.SecretEnv)
		}
		signers = append(signers, signer)
	}
	if signers == nil {
		return nil, fmt.Errorf("the environment variable %s, which should hold the secret, is not set", e.SecretEnv)
	}
	return signers, nil
}
