package agent

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/agent/chat"
	"github.com/onticdb/ontic/agent/scripted"
)

const order, otherOrder = "ord-4821", "ord-4835"

func TestCeilings(t *testing.T) {
	s := newShop(t)
	t.Run("steps", func(t *testing.T) {
		r := runScript(t, Config{Tools: s.lead}, forever(getOrder(order)))
		expectCourse(t, r, strings.Repeat("get_object ", DefaultSteps)+"-> escalated step_ceiling")
	})
	t.Run("steps of a sub-agent", func(t *testing.T) {
		r := runScript(t, Config{Tools: s.lead, Ceilings: Ceilings{Steps: 3}}, turn(using(DelegateTool, `{"to":"investigator","task":"Look."}`)), forever(getOrder(order)))
		expectCourse(t, r, "get_object get_object delegate -> escalated step_ceiling")
	})
	t.Run("cost", func(t *testing.T) {
		r := runScript(t, Config{Tools: s.lead, Model: playing(t, &chat.Prices{Input: 3, Output: 15}, forever(getOrder(order)))})
		if r.Reason != CostCeiling || r.Usage.Cost > DefaultCost || r.Usage.Cost < DefaultCost/2 {
			t.Errorf("%s after $%v", course(r), r.Usage.Cost)
		}
	})
	t.Run("time in the model", func(t *testing.T) {
		r := runScript(t, Config{Tools: s.lead, Ceilings: Ceilings{Time: 200 * time.Millisecond}}, scripted.Turn{Say: "Late.", Delay: time.Hour})
		expectCourse(t, r, "-> escalated time_ceiling")
	})
	t.Run("time in a write", func(t *testing.T) {
		hanging := tap{s.lead, func(ctx context.Context, name string, _ json.RawMessage) {
			if name != getObject {
				<-ctx.Done()
			}
		}}
		r := runScript(t, Config{Tools: hanging, Ceilings: Ceilings{Time: 2 * time.Second}}, turn(getOrder(order)), turn(expedite(order, "two_day")))
		expectCourse(t, r, "get_object propose_action:UNAVAILABLE -> escalated time_ceiling")
		if !strings.Contains(r.Text, "not known whether expedite_shipment on ord-4821") {
			t.Errorf("the write in flight is not reported: %s", r.Text)
		}
	})
}

func TestGuards(t *testing.T) {
	read, done := turn(getOrder(order)), answer("So much for ord-4821.")
	dryRun := turn(expedite(order, "next_day", `"dry_run":true,`))
	handOver := func(to string) scripted.Turn {
		return turn(using(DelegateTool, `{"to":"`+to+`","task":"Upgrade.","objects":["ord-4835"]}`))
	}
	readBoth := turn(getOrder(order), getOrder(otherOrder))
	for name, test := range map[string]struct {
		script []scripted.Turn
		want   string
	}{
		"a write in the step of its read": {
			[]scripted.Turn{turn(getOrder(order), expedite(order, "two_day")), done},
			"get_object propose_action:UNREAD_OBJECT respond -> answered",
		},
		"a repeated key": {
			[]scripted.Turn{read, turn(expedite(order, "two_day", `"dry_run":true,"dry_run":false,`)), done},
			"get_object propose_action:INVALID_ARGUMENTS respond -> answered",
		},
		"a call written as text": {
			[]scripted.Turn{read, {Say: `<tool_call>{"name": "get_links", "arguments": {"object_id": "ord-4821"}}</tool_call>`}, done},
			"get_object respond:INVALID_ARGUMENTS respond -> answered",
		},
		"a write after a failed call": {
			[]scripted.Turn{read, turn(getOrder("ord-1"), expedite(order, "two_day")), done},
			"get_object get_object:NOT_FOUND propose_action:SKIPPED respond -> answered",
		},
		"a second bad schema": {
			[]scripted.Turn{read, turn(expedite(order, "fast")), read, turn(expedite(order, "faster"))},
			"get_object propose_action:INVALID_ARGUMENTS get_object propose_action:INVALID_ARGUMENTS -> escalated repair_failed",
		},
		"broken JSON, repaired each time": {
			[]scripted.Turn{turn(using(getObject, `{"a`), using(getObject, `[]`)), read, turn(using(getObject, `null`)), done},
			"get_object:INVALID_ARGUMENTS get_object:INVALID_ARGUMENTS get_object get_object:INVALID_ARGUMENTS respond -> answered",
		},
		"dry runs in search of a limit": {
			[]scripted.Turn{read, dryRun, dryRun, dryRun, dryRun, done},
			"get_object propose_action propose_action propose_action propose_action:PROBING respond -> answered",
		},
		"an answer before its facts": {
			[]scripted.Turn{{Say: "All is well."}, turn(getOrder(order), done.Calls[0]), {Say: "ord-4821 is open."}},
			"respond:UNGROUNDED_ANSWER get_object respond:SKIPPED -> answered",
		},
		"an answer without evidence": {
			[]scripted.Turn{turn(using(describeOntology, "{}"), getOrder(order)), answer("It is open."), done},
			"describe_ontology get_object respond:UNGROUNDED_ANSWER respond -> answered",
		},
		"a sub-agent's wait for approval": {
			[]scripted.Turn{read, turn(using(DelegateTool, `{"to":"operator","task":"Upgrade.","objects":["ord-4821"]}`)), turn(expedite(order, "next_day"))},
			"get_object propose_action delegate -> awaiting_approval",
		},
		"a sub-agent's write to another object": {
			[]scripted.Turn{readBoth, handOver("operator"), turn(expedite(order, "two_day")), done, done},
			"get_object get_object propose_action:OUT_OF_SCOPE respond delegate respond -> answered",
		},
		"handing over an invented object": {
			[]scripted.Turn{read, handOver("operator"), done},
			"get_object delegate:UNREAD_OBJECT respond -> answered",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newShop(t)
			expectCourse(t, runScript(t, Config{Tools: s.lead}, test.script...), test.want)
			if sold := s.carrier.Ledger(); len(sold) > 0 {
				t.Errorf("bought %v", sold)
			}
		})
	}
}

func TestToolsShown(t *testing.T) {
	s := newShop(t)
	r := runScript(t, Config{Tools: s.lead}, turn(using(DelegateTool, `{"to":"investigator","task":"Look."}`)), turn(getOrder(order)), answer("ord-4821 is open."), answer("ord-4821 is open."))
	expectCourse(t, r, "get_object respond delegate respond -> answered")
	main, sub := r.Trace[0].Shown, r.Trace[1].Shown
	if offered := must(s.lead.Tools(t.Context())); len(offered) < MaxTools || len(main) != MaxTools {
		t.Errorf("of %d tools the model saw %v", len(offered), main)
	}
	if slices.Contains(sub, "propose_action") || slices.Contains(sub, DelegateTool) {
		t.Errorf("the investigator saw %v", sub)
	}
}

func TestReadsOverlapAndWritesKeepTheirOrder(t *testing.T) {
	s := newShop(t)
	var reads atomic.Int32
	together := make(chan struct{})
	var keys []string
	watched := tap{s.lead, func(ctx context.Context, name string, arguments json.RawMessage) {
		if name != getObject {
			var proposal struct {
				Key string `json:"idempotency_key"`
			}
			keys = append(keys, must(&proposal, json.Unmarshal(arguments, &proposal)).Key)
			return
		}
		if reads.Add(1) == 2 {
			close(together)
		}
		select { // the first read cannot end before the second starts
		case <-together:
		case <-ctx.Done():
		}
	}}
	const own = `"idempotency_key":"the model's",`
	r := runScript(t, Config{Tools: watched}, turn(getOrder(order), getOrder(otherOrder)),
		turn(expedite(otherOrder, "two_day", own), expedite(order, "two_day", own)), answer("ord-4821 and ord-4835 are upgraded."))
	expectCourse(t, r, "get_object get_object propose_action propose_action respond -> answered")
	if sold := s.carrier.Ledger(); len(sold) != 2 || sold[0].Order != otherOrder || sold[1].Order != order {
		t.Errorf("bought %v", sold)
	}
	if len(keys) != 2 || keys[0] == keys[1] || !strings.HasPrefix(keys[0], r.Run) {
		t.Errorf("keys %q, want two of run %s", keys, r.Run)
	}
}

func restore(saved []byte) *Checkpoint {
	var paused Checkpoint
	return must(&paused, json.Unmarshal(saved, &paused))
}

func TestApprovalPausesAndResumesElsewhere(t *testing.T) {
	s := newShop(t)
	r := runScript(t, Config{Tools: s.lead}, turn(getOrder(order)), turn(expedite(order, "next_day"), expedite(order, "two_day")))
	expectCourse(t, r, "get_object propose_action propose_action:SKIPPED -> awaiting_approval")
	saved := must(json.Marshal(r.Checkpoint))

	last := answer("ord-4821 is upgraded.")
	last.Sees = []string{`"state":"succeeded"`, `"objects_now"`}
	a := must(New(Config{Tools: s.lead, Model: playing(t, nil, last)}))
	if early := must(a.Resume(t.Context(), restore(saved), "")); early.Outcome != AwaitingApproval || early.Usage.Steps != 2 {
		t.Errorf("before the verdict: %s after %d steps", course(early), early.Usage.Steps)
	}
	brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := a.AwaitApproval(brief, r.Checkpoint, time.Millisecond); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("waiting without a verdict: %v", err)
	}
	must(s.approver.Approve(t.Context(), r.Requests[0].ID, ""))
	if err := a.AwaitApproval(t.Context(), r.Checkpoint, time.Millisecond); err != nil {
		t.Fatal(err)
	}
	paused := restore(saved)
	r = must(a.Resume(t.Context(), paused, ""))
	if r.Outcome != Answered || r.Usage.Steps != 3 || r.Requests[0].State != actions.Succeeded || r.Evidence[0] != (Reference{order, "Order", 2}) {
		t.Errorf("after the verdict: %s, %+v, %+v", course(r), r.Ending, r.Usage)
	}
	if _, err := a.Resume(t.Context(), paused, ""); err == nil {
		t.Error("a finished run was resumed")
	}
}

func TestCheckpointResumedTwiceBuysOnce(t *testing.T) {
	s := newShop(t)
	r := runScript(t, Config{Tools: s.lead}, turn(getOrder(order)), turn(using(RespondTool, `{"kind":"clarify","text":"Which service?"}`)))
	saved := must(json.Marshal(r.Checkpoint))
	var requests []string
	for range 2 {
		a := must(New(Config{Tools: s.lead, Model: playing(t, nil, turn(expedite(order, "two_day")), answer("ord-4821 is upgraded."))}))
		r := must(a.Resume(t.Context(), restore(saved), "Two-day."))
		expectCourse(t, r, "get_object respond propose_action respond -> answered")
		requests = append(requests, r.Requests[0].ID)
	}
	if sold := s.carrier.Ledger(); len(sold) != 1 || requests[0] != requests[1] {
		t.Errorf("requests %v bought %v", requests, sold)
	}
}
