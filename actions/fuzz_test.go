package actions_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/onticdb/ontic/actions"
)

// FuzzExport holds that whatever verifies begins with the events that were signed.
func FuzzExport(f *testing.F) {
	s := newShop(f)
	s.propose(relabel("p1", "fragile"), actions.Succeeded)
	s.propose(relabel("p2", "heavy"), actions.Succeeded)
	export, head := s.export()
	f.Add(export)
	f.Add(strings.Replace(export, `"event":`, `"event":{},"Event":`, 1))
	signed := eventsOf(f, export)
	f.Fuzz(func(t *testing.T, text string) {
		if verdict, err := actions.VerifyExport(strings.NewReader(text), head, head.PublicKey); err != nil || !verdict.Valid {
			return
		}
		if got := eventsOf(t, text); len(got) < len(signed) || !reflect.DeepEqual(got[:len(signed)], signed) {
			t.Fatalf("this verifies, with other events:\n%s", text)
		}
	})
}

// eventsOf reads an export as a program does that minds the case of keys.
func eventsOf(t testing.TB, export string) (events []any) {
	for line := range strings.Lines(export) {
		if line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")); line != "" {
			var entry map[string]any
			must(t, json.Unmarshal([]byte(line), &entry))
			events = append(events, entry["event"])
		}
	}
	return events
}
