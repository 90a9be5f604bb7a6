package main

import (
	"bufio"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/onticdb/ontic/wire"
)

func TestTheDemosLinkSignsInAndOffersItsActors(t *testing.T) {
	cmd := exec.Command("ontic", "demo", "--listen", "127.0.0.1:0")
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	guide, err := cmd.StdoutPipe()
	succeed(t, err)
	succeed(t, cmd.Start())
	t.Cleanup(func() {
		succeed(t, cmd.Process.Signal(os.Interrupt))
		succeed(t, cmd.Wait())
	})
	var url, secret string
	for lines := bufio.NewScanner(guide); secret == "" && lines.Scan(); {
		url, secret, _ = strings.Cut(strings.TrimSpace(lines.Text()), "/#demo=")
	}
	if secret == "" {
		t.Fatal("the demo printed no link")
	}

	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url+"/v1/session", nil)
	succeed(t, err)
	request.Header.Set("Authorization", "Bearer "+secret)
	response, err := http.DefaultClient.Do(request)
	succeed(t, err)
	defer response.Body.Close()
	var session wire.Session
	succeed(t, json.NewDecoder(response.Body).Decode(&session))
	if !session.HasRole(wire.RoleAdmin) || len(session.Demo) != 3 || session.Expires.IsZero() {
		t.Errorf("the link gives the session %+v", session)
	}
}
