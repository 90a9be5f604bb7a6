package actions_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/rafttest"
)

// crossProduct is a pattern that has no solution, and takes eleven times as long with each factor.
func crossProduct(factors int) string {
	var pattern, values strings.Builder
	for n := range factors {
		fmt.Fprintf(&pattern, "?s%d :region ?r%[1]d . ", n)
		fmt.Fprintf(&values, "STR(?s%d), ", n)
	}
	return fmt.Sprintf(`%s FILTER(CONCAT(%s "") = "")`, &pattern, &values)
}

// slowRelabels returns the replacements that make each part of the action relabel slow.
func slowRelabels(factors int) map[string][]string {
	const ask, where = `'ASK { $this :held false }'`, `WHERE { OPTIONAL { $this :label ?old } }`
	const deny = `deny contains "WRONG_REGION"`
	return map[string][]string{
		"precondition": {"{name: released, ask: " + ask, "{name: released, known: [], ask: 'ASK { $this :held false FILTER NOT EXISTS { " + crossProduct(factors) + " } }'"},
		"effects":      {where, "WHERE { OPTIONAL { $this :label ?old } FILTER NOT EXISTS { " + crossProduct(factors) + " } }"},
		"policy": {deny, `digits := [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]

deny contains "NEVER" if {
	input.action.name == "relabel"
	digits[_] + digits[_] + digits[_] + digits[_] < 0
}

` + deny},
	}
}

// slowFactors make an action outlast its turn. Under the race detector, fewer take as long.
func slowFactors() int {
	if testing.Short() {
		return 5
	}
	return 6
}

// proposeSlowly returns once the proposal has left the writer, or has been answered.
func (s *shop) proposeSlowly(ctx context.Context, p actions.Proposal) <-chan error {
	before, result := s.dataset.WriterStats().Outside, make(chan error, 1)
	go func() {
		_, err := s.as(clerk()).Propose(ctx, p)
		result <- err
	}()
	rafttest.Eventually(s.t, "the proposal leaves the writer", func() bool { return s.dataset.WriterStats().Outside > before || len(result) > 0 })
	return result
}

func TestAnEndlessActionHoldsUpNoApprovalAndNoKillSwitch(t *testing.T) {
	t.Parallel()
	for _, part := range []string{"precondition", "effects"} {
		t.Run(part, func(t *testing.T) {
			s := newShop(t, slowRelabels(12)[part]...)
			ctx, giveUp := context.WithCancel(t.Context())
			endless := s.proposeSlowly(ctx, relabel("p1", "a"))
			waiting := s.propose(upgrade("p2", "next_day"), actions.NeedsApproval)
			s.in(actions.Succeeded)(s.as(approver()).Approve(ctx, waiting.ID, ""))
			must(t, s.update(`INSERT DATA { id:p1 :label "by hand" }`))
			_, err := s.as(admin()).Suspend(ctx, "operations", "")
			must(t, err)
			giveUp()
			wantCode(t, <-endless, fault.Timeout)
			s.wantData(`FILTER NOT EXISTS { id:p1 :label "a" }`)
		})
	}
}

func TestASlowActionIsJudgedOnTheStateAtItsCommit(t *testing.T) {
	t.Parallel()
	for part, replacements := range slowRelabels(slowFactors()) {
		t.Run(part, func(t *testing.T) {
			s, ctx := newShop(t, replacements...), t.Context()
			// It is not starved by other requests, and replaces a label that came while it was evaluated.
			slow := s.proposeSlowly(ctx, relabel("p1", "a"))
			must(t, s.update(`INSERT { id:p1 :label "by hand" } WHERE { FILTER NOT EXISTS { id:p1 :label [] } }`))
			for n := 0; len(slow) == 0; n++ {
				other := upgrade("p2", "next_day")
				other.IdempotencyKey = fmt.Sprint(n)
				s.in(actions.NeedsApproval)(s.as(person("other", "clerk", "KR", 25)).Propose(ctx, other))
			}
			must(t, <-slow)
			s.wantData(`id:p1 :label "a" FILTER NOT EXISTS { id:p1 :label "by hand" }`)

			// Nothing changes once the kill switch has answered.
			slow = s.proposeSlowly(ctx, relabel("p3", "b"))
			_, err := s.as(admin()).Suspend(ctx, "operations", "")
			must(t, err)
			must(t, s.update(`INSERT { id:p4 :label "too late" } WHERE { id:p3 :label "b" }`))
			if err := <-slow; err == nil {
				s.wantData(`id:p4 :label "too late"`)
			} else {
				wantCode(t, err, fault.ActionsSuspended)
				s.wantData(`FILTER NOT EXISTS { id:p3 :label "b" }`)
			}
		})
	}
}

// What a step works out from the request's ID is of no use to an evaluation with another.
func TestASlowActionKeepsItsIDUntilAnotherTakesItsNumber(t *testing.T) {
	t.Parallel()
	slowEffects := slowRelabels(slowFactors())["effects"]
	s, ctx := newShop(t, slowEffects[0], strings.Replace(slowEffects[1], "WHERE {", "WHERE { BIND($request AS ?id)", 1), "{ $this :label $label }", "{ $this :label ?id }"), t.Context()
	const fewEvaluations = 4 // After more it would claim all the quads.
	for _, id := range []string{"p1", "p3"} {
		before := s.dataset.WriterStats().Outside
		slow := s.proposeSlowly(ctx, relabel(id, id))
		for n := 0; id == "p3" && len(slow) == 0; n++ {
			other := upgrade("p2", "next_day")
			other.IdempotencyKey = fmt.Sprint(n)
			s.in(actions.NeedsApproval)(s.as(person("other", "clerk", "KR", 25)).Propose(ctx, other))
		}
		must(t, <-slow)
		if evaluations := s.dataset.WriterStats().Outside - before; evaluations > fewEvaluations {
			t.Errorf("the proposal on %s was evaluated %d times", id, evaluations)
		}
		request := s.propose(relabel(id, id), actions.Succeeded)
		s.wantData(fmt.Sprintf(`id:%s :label %q`, id, request.ID))
	}
}
