// Package retryafter reads the pause that an HTTP server asks for.
package retryafter

import (
	"net/http"
	"time"
)

// Of reads the header Retry-After, which has seconds or a date (RFC 9110, section 10.2.3).
func Of(header http.Header) (pause time.Duration, given bool) {
	text := header.Get("Retry-After")
	if pause, err := time.ParseDuration(text + "s"); err == nil && pause >= 0 {
		return pause, true
	}
	date, err := http.ParseTime(text)
	return max(time.Until(date), 0), err == nil
}
