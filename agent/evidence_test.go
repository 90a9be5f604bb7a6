package agent

import (
	"encoding/json"
	"fmt"
	"testing"
)

func TestCitations(t *testing.T) {
	e := newEvidence()
	e.noteUserText("Compare ord-1 with ord-8 and ord-9.")
	e.noteAsked(`{"object_id":"ord-8"}`)
	e.Bare = true
	e.noteAnswer(json.RawMessage(`{"id":"ord-1","type":"Order","version":3,"links":{"facility":{"id":"fac-icn","type":"Facility"}},
		"properties":{"sku":"SRV-220","note":{"id":"ref-5","type":"Refund","version":1}},"params":{"reason":"see ord-77"}}`), 1)
	for _, test := range []struct {
		text   string
		listed []string
		want   string
	}{
		{"ord-1 holds SRV-220, on two-day service since 2026-03-02.", nil, "[{ord-1 Order 3}]"},
		{"See **ord-1**/fac-icn.", []string{"ord-1"}, "[{ord-1 Order 3} {fac-icn Facility 0}]"},
		{"There is no ord-8.", nil, "[]"},
		{"It is fine.", []string{"ord-8"}, "refused"},
		{"It is fine.", []string{"SRV-220"}, "refused"},
		{"It is fine.", []string{"ref-5"}, "refused"},
		{"ord-9 is on time.", nil, "refused"},
		{"ord-77 is on time.", nil, "refused"},
		{"ord-1/ord-2 are late.", nil, "refused"},
		{"주문 ord-2는 지연되었습니다.", nil, "refused"},
		{"It ships from fac-sel.", nil, "refused"},
		{"It is https://example.org/id/other.", nil, "refused"},
	} {
		cited, refusal := e.cite(test.text, test.listed, true)
		got := fmt.Sprint(cited)
		if refusal != nil {
			got = "refused"
		}
		if got != test.want {
			t.Errorf("%q citing %v: %s, want %s", test.text, test.listed, got, test.want)
		}
	}
	if _, refusal := e.cite("Do you mean ord-9?", nil, false); refusal != nil {
		t.Errorf("a question may repeat the user's words: %v", refusal)
	}
}

func TestDoubtOutlivesASecondLookup(t *testing.T) {
	e := newEvidence()
	resolve := func(text, answer string) {
		e.noteAnswer(json.RawMessage(answer), 1)
		e.noteResolution(text, json.RawMessage(answer))
	}
	const sure = `{"object":{"id":"cus-1","type":"Customer","version":1,"confidence":1}}`
	resolve("Acme Tools", sure)
	if got := e.mentionOf("cus-1") + "," + e.mentionOf("ord-1"); got != "Acme Tools," {
		t.Errorf("after a sure match: %q", got)
	}
	resolve("Acme", `{"candidates":[{"id":"cus-1","type":"Customer","confidence":0.5},{"id":"cus-2","type":"Customer","confidence":0.5}]}`)
	resolve("cus-1", sure)
	e.noteUserText("I mean cus-2.")
	if got := e.mentionOf("cus-1") + "," + e.mentionOf("ord-1") + "," + e.mentionOf("cus-2"); got != "Acme,Acme," {
		t.Errorf("after a doubtful match: %q", got)
	}
	if e.resolveDoubt([]Reference{{ID: "ord-1"}}); e.mentionOf("ord-1") != "Acme" {
		t.Error("a question on something else settled the doubt")
	}
	if e.resolveDoubt([]Reference{{ID: "cus-2"}}); e.mentionOf("ord-1") != "" {
		t.Error("the doubt outlived the user's choice")
	}
}
