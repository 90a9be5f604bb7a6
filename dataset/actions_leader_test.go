package dataset_test

import (
	"context"
	"encoding/json"
	"sync/atomic"
	"testing"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/syntax"
)

// A member is one node's replica, and its way to a service that remembers no call.
type member struct {
	replica *dataset.Dataset
	calls   atomic.Int32
	answer  func() (actions.Outcome, error)
}

func (m *member) List() []*dataset.Dataset { return []*dataset.Dataset{m.replica} }

func (*member) Changed() <-chan struct{} { return nil }

func (m *member) Call(context.Context, actions.Call) (actions.Outcome, error) {
	m.calls.Add(1)
	return m.answer()
}

func (*member) Lookup(context.Context, actions.Call) (actions.Outcome, error) {
	return actions.Outcome{Status: actions.StatusNotFound}, nil
}

func (m *member) session(t *testing.T) actions.Session {
	service := actions.Start(m, actions.Config{Executors: map[string]actions.Executor{"carrier": m}})
	t.Cleanup(service.Close)
	return service.As(m.replica, &policy.Actor{ID: "clerk", Roles: []string{"clerk"}, Attributes: map[string]json.RawMessage{
		"region": json.RawMessage(`"KR"`), "approvalLimit": json.RawMessage("25"),
	}})
}

func TestNewLeaderResumesAnActionAndTheDeposedOneMakesNoCall(t *testing.T) {
	t.Parallel()
	first, second := dataset.Replicated(t)
	pkg, err := ontology.Read("../actions/testdata/shop")
	rafttest.Must(t, err)
	_, err = first.Apply(t.Context(), dataset.Apply{Package: pkg})
	rafttest.Must(t, err)
	update, err := syntax.ParseUpdate(`PREFIX : <https://example.org/shop#> PREFIX id: <https://example.org/shop/id/> INSERT DATA {
		id:p a :Parcel; :region "KR"; :service "standard"; :held false . id:two a :Rate; :service "two_day"; :price 18 }`, syntax.Options{})
	rafttest.Must(t, err)
	_, err = first.Update(t.Context(), dataset.Write{}, update, sparql.Options{})
	rafttest.Must(t, err)

	deposed := &member{replica: first, answer: func() (actions.Outcome, error) {
		dataset.HandOver(t, first, second, 2)
		return actions.Outcome{}, actions.ErrAnswered
	}}
	elected := &member{replica: second, answer: func() (actions.Outcome, error) {
		return actions.Outcome{Status: actions.StatusSucceeded, Result: json.RawMessage(`{"confirmation":"c"}`)}, nil
	}}
	reader := elected.session(t)
	request, err := deposed.session(t).Propose(t.Context(), actions.Proposal{
		Action: "upgrade", ObjectID: "p", IdempotencyKey: "k", Params: json.RawMessage(`{"version":1,"targetService":"two_day"}`),
	})
	rafttest.Must(t, err)
	rafttest.Eventually(t, "the request succeeds", func() bool {
		later, err := reader.Request(t.Context(), request.ID)
		return err == nil && later.State == actions.Succeeded
	})
	if deposed.calls.Load() != 1 || elected.calls.Load() != 1 {
		t.Fatalf("the deposed leader made %d calls and the new one %d; want one each", deposed.calls.Load(), elected.calls.Load())
	}
}
