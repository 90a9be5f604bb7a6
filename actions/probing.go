package actions

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf"
)

// An actor who is denied maxDenials times on one object within probingWindow is cut off from it
// until the first of those denials is that old.
const (
	maxDenials    = 5
	probingWindow = 10 * time.Minute
)

// isProbe reports whether a decided request counts as a denial. So does a refusal that may rest on a
// property which is hidden from the requester, who could otherwise find its value by varying the params.
func (a *assessment) isProbe() bool {
	if a.Error == nil {
		return a.Decision.Outcome == policy.Deny
	}
	if family := a.Error.Code.Family(); family != fault.PreconditionFailed && family != fault.ShapeViolation {
		return false
	}
	return a.cachedReader.view != nil && slices.ContainsFunc(a.Types.Types(), func(t *objects.Type) bool {
		return slices.ContainsFunc(t.Fields(), func(f *objects.Field) bool {
			return a.contract.Reads(f.Predicate) && a.cachedReader.view.HidesProperty(t.Class, f.Predicate)
		})
	})
}

func (t *txn) probeKey(node rdf.Term) string { return probeKeys + shortDigest(t.actor.ID, node.Key()) }

func (t *txn) recentDenials(node rdf.Term) (times []time.Time, err error) {
	if t.Time().Sub(time.Unix(t.ledger.Denied+1, 0)) >= probingWindow {
		return nil, nil
	}
	_, err = t.load(t.probeKey(node), &times)
	return slices.DeleteFunc(times, func(at time.Time) bool { return t.Time().Sub(at) >= probingWindow }), err
}

func (t *txn) countDenial(node rdf.Term) error {
	times, err := t.recentDenials(node)
	if err != nil {
		return err
	}
	t.ledger.Denied = t.Time().Unix()
	return t.store(t.probeKey(node), append(times, t.Time()))
}

func (t *txn) checkProbing(node rdf.Term) error {
	times, err := t.recentDenials(node)
	if err != nil || len(times) < maxDenials {
		return err
	}
	cutOff := fault.New(fault.Forbidden, "%d attempts on this object were denied, so more count as probing and are refused until %s",
		len(times), times[0].Add(probingWindow).Format(time.RFC3339))
	cutOff.Details = json.RawMessage(`{"reason":"PROBING"}`)
	return cutOff
}
