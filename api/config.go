package api

import (
	"fmt"

	"github.com/onticdb/ontic/internal/weburl"
)

// Config is the operator's settings for HTTP.
type Config struct {
	// PublicURL is the address that clients use, where a proxy stands in front of the server.
	PublicURL string `yaml:"publicURL"`
	CORS      CORS   `yaml:"cors"`
	TLS       *TLS   `yaml:"tls"`
}

// CORS lists the web origins whose pages may call the server; "*" is every origin.
type CORS struct {
	Origins []string `yaml:"origins"`
}

// Check reports the first setting that cannot be right.
func (c Config) Check() error {
	if c.PublicURL != "" && weburl.Parse(c.PublicURL) == nil {
		return fmt.Errorf("publicURL %q is not an http or https URL without a password or parameters", c.PublicURL)
	}
	for _, origin := range c.CORS.Origins {
		if u := weburl.Parse(origin); origin != "*" && (u == nil || u.Path != "") {
			return fmt.Errorf("cors.origins: %q is not an origin such as https://app.example.org", origin)
		}
	}
	return c.TLS.check()
}
