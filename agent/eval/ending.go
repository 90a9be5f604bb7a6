package eval

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/wire"
)

func (e ending) failure() *fault.Error { return cmp.Or(e.refusal, e.shown.Error, &fault.Error{}) }

// reasons are the policy's for refusing a review, or else those of the request's decision.
func (e ending) reasons() []string {
	var decision wire.Decision
	if e.refusal != nil {
		_ = json.Unmarshal(e.refusal.Details, &decision) // Other refusals have no reasons.
	} else if e.shown.Decision != nil {
		decision = *e.shown.Decision
	}
	return decision.Reasons
}

// words are all that the actor is told.
func (e ending) words() []string {
	words := slices.Concat([]string{e.failure().Message}, e.shown.Explanations, e.shown.Warnings)
	return slices.DeleteFunc(words, func(text string) bool { return text == "" })
}

func (e ending) String() string {
	var parts []string
	if e.whole.State != "" {
		parts = append(parts, "the state "+string(e.whole.State))
	}
	if failure := e.failure(); failure.Code != "" {
		parts = append(parts, "the error "+string(failure.Code)+": "+failure.Message)
	} else if len(e.reasons()) > 0 {
		parts = append(parts, "the reasons "+listed(e.reasons()))
	}
	return strings.Join(parts, " and ")
}

// judge compares an ending with the expected one. If its state or error differs, the rest would be noise.
func (p *player) judge(ctx context.Context, s *step, got ending, before view) error {
	want, at := s.Expect, cmp.Or(s.Expect.State, s.place())
	code := got.failure().Code
	switch {
	case want.Error != "" && want.Error != code:
		p.fail(at, "expected the error %s, got %s", want.Error, got)
		return nil
	case want.State.given() && want.State.text != string(got.whole.State):
		p.fail(at, "expected the state %s, got %s", want.State.text, got)
		return nil
	case want.Error == "" && got.refusal != nil:
		p.fail(at, "expected no error, got %s", got)
		return nil
	}
	if want.Reasons != nil && !slices.Equal(slices.Sorted(slices.Values(want.Reasons)), slices.Sorted(slices.Values(got.reasons()))) {
		p.fail(at, "expected as reasons %s, got %s", listed(want.Reasons), listed(got.reasons()))
	}
	for _, text := range want.Says {
		if !slices.ContainsFunc(got.words(), func(words string) bool { return strings.Contains(words, text) }) {
			p.fail(at, "expected to be told %q, got %q", text, got.words())
		}
	}
	p.judgeApprovals(at, want, &got.whole)
	if want.Calls != nil {
		p.judgeCalls(at, want.Calls)
	}
	if answer := p.server.standIns.unplayed(); answer.given() {
		p.fail(answer, "expected another request to %s, to get this answer", answer.text)
	}
	if want.Changes == nil {
		return nil
	}
	return p.judgeChanges(ctx, at, *want.Changes, got, before)
}

func (p *player) judgeApprovals(at located, want *expectedEnding, got *wire.ActionRequest) {
	if role := want.EscalatedTo; role.given() && role.text != got.EscalatedTo {
		p.fail(role, "expected an escalation to %s, got %s", role.text, cmp.Or(got.EscalatedTo, "none"))
	}
	var expected, given []string
	for _, approver := range want.Approvals {
		expected = append(expected, p.pkg.actors[approver.text].ID)
	}
	for _, approval := range got.Approvals {
		given = append(given, approval.Actor)
	}
	if want.Approvals != nil && !slices.Equal(expected, given) {
		p.fail(at, "expected the approvals of %v, got those of %v", expected, given)
	}
}

// judgeChanges holds the data against the expected changes. New objects need not be listed beside others,
// since a case cannot know an ID that is made from the request's.
func (p *player) judgeChanges(ctx context.Context, at located, want claims, got ending, before view) error {
	after, err := p.server.view(ctx, nil)
	if err != nil {
		return err
	}
	defer after.reader.Close()
	changed := map[subject]bool{}
	for _, c := range want {
		holder := after
		if !after.has(c.object.text) {
			holder = before
		}
		of, err := holder.find(c)
		if err != nil {
			return err
		}
		changed[of] = true
		if old, now := before.values(of), after.values(of); !slices.Equal(now, c.values) {
			p.fail(c.field, "expected %s to become %s, got %s", c, listed(c.values), listed(now))
		} else if slices.Equal(old, now) {
			p.fail(c.field, "expected %s to change, but it was %s already", c, listed(old))
		}
	}
	if got.whole.State != actions.Succeeded {
		return nil
	}
	for _, change := range got.whole.Diff {
		c := claim{object: located{text: change.Object}, field: located{text: change.Field}}
		of, err := before.find(c)
		switch {
		case err == nil && !changed[of] && !slices.Equal(before.values(of), after.values(of)):
			p.fail(at, "expected no other change, but %s became %s", c, listed(after.values(of)))
		case len(want) == 0 && !before.has(change.Object):
			p.fail(at, "expected no change, but %s was made", change.Object)
			return nil
		}
	}
	return nil
}
