package carrier

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// status returns the status in the carrier's reply, or "" if none came.
func status(t *testing.T, method, url, key, body string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Idempotency-Key", key)
	request.Close = true // on a reused connection net/http would send a dropped call again
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	var result outcome
	if json.NewDecoder(response.Body).Decode(&result) != nil {
		return ""
	}
	return result.Status
}

func TestLookupTellsWhatEachFaultDid(t *testing.T) {
	for fault, want := range map[Fault]struct {
		reply, lookup string
		purchases     int
	}{
		None:        {"succeeded", "succeeded", 1},
		Unavailable: {"", "not_found", 0},
		DropRequest: {"", "not_found", 0},
		DropReply:   {"", "succeeded", 1},
		Decline:     {"failed", "failed", 0},
		Partial:     {"partial", "partial", 1},
	} {
		c := New()
		c.SetFaults(once(Upgrade, fault))
		server := httptest.NewServer(c)
		reply := status(t, "POST", server.URL+"/upgrade", "k", `{}`)
		lookup := status(t, "GET", server.URL+"/upgrade/k", "", "")
		server.Close()
		if reply != want.reply || lookup != want.lookup || len(c.Ledger()) != want.purchases {
			t.Errorf("fault %d: reply %q, lookup %q, ledger %v; want %+v", fault, reply, lookup, c.Ledger(), want)
		}
	}
}

func TestLedgerShowsRepeatsAndCancellations(t *testing.T) {
	c := New()
	server := httptest.NewServer(c)
	defer server.Close()
	status(t, "POST", server.URL+"/upgrade", "k", `{}`)
	status(t, "POST", server.URL+"/upgrade", "k", `{}`)
	status(t, "POST", server.URL+"/cancel_upgrade", "k.undo", `{"compensates": "k"}`)
	if ledger := c.Ledger(); len(ledger) != 2 || !ledger[0].Cancelled || ledger[1].Cancelled {
		t.Errorf("ledger: %+v", ledger)
	}
}

// once gives the next request of a step this fault.
func once(step Step, fault Fault) func(Step) Fault {
	return func(asked Step) (next Fault) {
		if asked == step {
			next, fault = fault, next
		}
		return next
	}
}
