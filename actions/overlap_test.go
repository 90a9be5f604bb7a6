package actions_test

import (
	"testing"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/examples/commerce/carrier"
	"github.com/onticdb/ontic/internal/fault"
)

// newShopWith adds to the shapes, and leaves every call unanswered so that its reservation stands.
func newShopWith(t *testing.T, shapes string) *shop {
	t.Parallel()
	s := newShop(t, ":Released sh:property", shapes+"\n:Released sh:property", "version: 1.0.0", "version: 1.0.0\nrules: true")
	s.carrier.SetFaults(func(carrier.Step) carrier.Fault { return carrier.DropReply })
	return s
}

func (s *shop) settle(r *actions.Request, state actions.State) (*actions.Request, error) {
	return s.as(admin()).Settle(s.t.Context(), r.ID, actions.Settlement{State: state})
}

func TestRequestsOnOneFocusNodeTakeTurns(t *testing.T) {
	// The three together conform, but not the other two if p1 fails.
	s := newShopWith(t, `:RateShape sh:or (
		[ sh:path [ sh:inversePath :rate ] ; sh:maxCount 1 ] [ sh:path [ sh:inversePath :rate ] ; sh:hasValue id:p1 ] ) .`)
	first := s.propose(upgrade("p1", "two_day"), actions.OutcomeUnknown)
	s.refused(fault.Unavailable)(s.as(clerk()).Propose(t.Context(), upgrade("p2", "two_day")))
	s.in(actions.OutcomeUnknown)(s.as(person("rich", "clerk", "KR", 100)).Propose(t.Context(), upgrade("p4", "next_day")))

	s.in(actions.Failed)(s.settle(first, actions.Failed))
	s.carrier.SetFaults(nil)
	s.propose(upgrade("p2", "two_day"), actions.Succeeded)
	s.refused(fault.ShapeViolation)(s.as(clerk()).Propose(t.Context(), upgrade("p3", "two_day")))
}

func TestAWriteCannotBringTwoRequestsToOneFocusNode(t *testing.T) {
	s := newShopWith(t, `:BoxShape sh:targetClass :Box ; sh:property [ sh:path ( :holds :rate ) ; sh:maxCount 2 ] .`)
	first := s.propose(upgrade("p1", "two_day"), actions.OutcomeUnknown)
	s.propose(upgrade("p2", "two_day"), actions.OutcomeUnknown)
	must(t, s.update(`INSERT DATA { id:box a :Box; :holds id:p1, id:p3 }`))
	wantCode(t, s.update(`INSERT DATA { id:box :holds id:p2 }`), fault.Unavailable)
	s.in(actions.Succeeded)(s.settle(first, actions.Succeeded))
	must(t, s.update(`INSERT DATA { id:box :holds id:p2 }`))
}

func TestAViolationInferredFromSeveralRequestsIsNotCommitted(t *testing.T) {
	s := newShopWith(t, `:RateShape sh:property [ sh:path :crowded ; sh:maxCount 0 ] ; sh:rule [ a sh:SPARQLRule ; sh:construct """
		PREFIX : <https://example.org/shop#> CONSTRUCT { $this :crowded true } WHERE { ?a :rate $this . ?b :rate $this
		FILTER(?a != ?b) FILTER NOT EXISTS { <https://example.org/shop/id/p1> :rate $this } }""" ] .`)
	var requests []*actions.Request
	for _, parcel := range []string{"p1", "p2", "p3"} {
		requests = append(requests, s.propose(upgrade(parcel, "two_day"), actions.OutcomeUnknown))
	}
	s.in(actions.Failed)(s.settle(requests[0], actions.Failed))
	s.in(actions.Succeeded)(s.settle(requests[1], actions.Succeeded))
	s.refused(fault.ShapeViolation)(s.settle(requests[2], actions.Succeeded))
	s.in(actions.Compensated)(s.settle(requests[2], actions.Compensated))
	s.wantData(`id:p3 :service "standard"`)
}
