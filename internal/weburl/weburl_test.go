package weburl_test

import (
	"testing"

	"github.com/onticdb/ontic/internal/weburl"
)

func TestParseRefusesWhatCannotTakeAPath(t *testing.T) {
	for _, text := range []string{"", "a.example", "ftp://a.example", "http:///v1", "http://u:p@a.example", "http://a.example?", "http://a.example#x"} {
		if u := weburl.Parse(text); u != nil {
			t.Errorf("Parse(%q) = %s, want nil", text, u)
		}
	}
}

func TestIsLoopback(t *testing.T) {
	for text, want := range map[string]bool{
		"http://localhost:1/v1": true, "https://127.0.0.2": true, "http://[::1]:1": true, "http://localhost.example": false, "http://192.0.2.1": false,
	} {
		if got := weburl.IsLoopback(weburl.Parse(text)); got != want {
			t.Errorf("IsLoopback(%s) = %t, want %t", text, got, want)
		}
	}
}
