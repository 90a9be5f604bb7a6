package webhooks_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/internal/webhooktest"
	"github.com/onticdb/ontic/webhooks"
	"github.com/onticdb/ontic/wire"
)

// A carrier gives no answer until it is back.
type carrier struct {
	back  atomic.Bool
	asked atomic.Int32
}

func (c *carrier) Call(context.Context, actions.Call) (actions.Outcome, error) {
	if c.asked.Add(1); !c.back.Load() {
		return actions.Outcome{}, errors.New("no answer")
	}
	return actions.Outcome{Status: actions.StatusSucceeded, Result: []byte(`{"confirmation": "c-1"}`)}, nil
}

func (c *carrier) Lookup(ctx context.Context, call actions.Call) (actions.Outcome, error) {
	return c.Call(ctx, call)
}

// told returns the types that a receiver has taken, once there are so many and no more are on their way.
func (n *node) told(receiver *webhooktest.Receiver, count int) []string {
	receiver.Taken(count)
	n.await("shop", wire.WebhookCurrent)
	return webhooktest.Types(receiver.Taken(count))
}

func TestEachStepOfAWaitIsToldOnce(t *testing.T) {
	const rule, stricter = "{when: params.urgency > 5}", "{when: params.urgency > 5, approvers: 2, escalate: {after: 1ms, to: manager}}"
	receiver := webhooktest.Start(t)
	n := start(t, t.TempDir(), webhooks.Endpoint{URL: receiver.URL})
	n.openShop(1, rule, stricter)
	proposal := relabel(0, "urgent", 9)
	request := n.propose("clerk", proposal)
	receiver.Taken(2)
	proposal.IdempotencyKey = "another"
	require.True(t, n.propose("clerk", proposal).Duplicate)
	for _, approver := range []string{"first", "second"} {
		_, err := n.asActor("shop", approver, "approver").Approve(t.Context(), request.ID, "")
		require.NoError(t, err)
	}
	n.propose("clerk", relabel(0, "outdated", 9))
	receiver.Taken(6)
	n.install(rule, stricter, "version: 1", "version: 2", ":held false }", ":held true }")
	require.Equal(t, []string{
		"request.needs_approval", "request.escalated", "request.approval_added", "request.succeeded",
		"request.needs_approval", "request.escalated", "request.rejected",
	}, n.told(receiver, 7))

	page, err := n.as("shop", "approver").RequestEvents(t.Context(), "", actions.RequestFilter{})
	require.NoError(t, err)
	require.Len(t, page.Events, 7, "nor is the duplicate a change in the feed")
}

func TestAnUnknownOutcomeIsToldOnceAndThenItsEnd(t *testing.T) {
	receiver := webhooktest.Start(t)
	n := start(t, t.TempDir(), webhooks.Endpoint{URL: receiver.URL})
	n.openShop(1, "backoff: 2ms", "backoff: 2ms, unknownAfter: 1ms")
	n.propose("clerk", actions.Proposal{Action: "upgrade", ObjectID: "p0", IdempotencyKey: "key", Params: []byte(`{"version": 1, "targetService": "two_day"}`)})
	receiver.Taken(1)
	asked := n.carrier.asked.Load()
	rafttest.Eventually(t, "the carrier is asked again", func() bool { return n.carrier.asked.Load() >= asked+2 })
	n.carrier.back.Store(true)
	require.Equal(t, []string{"request.outcome_unknown", "request.succeeded"}, n.told(receiver, 2))
}

func TestAKillSwitchThatIsThrownAgainIsToldOnce(t *testing.T) {
	receiver := webhooktest.Start(t)
	n := start(t, t.TempDir(), webhooks.Endpoint{URL: receiver.URL})
	_, err := n.as("shop", "operator").Suspend(t.Context(), "another owner", "")
	require.NoError(t, err)
	n.flip("shop")
	require.Equal(t, []string{"actions.suspended", "actions.resumed"}, n.told(receiver, 2))
}
