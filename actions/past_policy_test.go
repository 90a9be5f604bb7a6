package actions_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/policy"
)

const (
	hideSecret = `hide contains {"type": "Parcel", "property": "secret"} if not "clerk" in input.actor.roles`
	hideLabel  = `hide contains {"type": "Parcel", "property": "label"} if not "clerk" in input.actor.roles`
	ownEvents  = "allow if input.event.actor == input.actor.id"
	allEvents  = "allow := true"
)

func (s *shop) install(replacements ...string) {
	s.t.Helper()
	_, err := s.catalog.Apply(s.t.Context(), "shop", dataset.Apply{Package: shopPackage(s.t, replacements...)})
	must(s.t, err)
}

// pastOf returns all that an actor is told of the requests and events.
func (s *shop) pastOf(actor *policy.Actor) string {
	s.t.Helper()
	requests, err := s.as(actor).Requests(s.t.Context(), actions.RequestFilter{})
	must(s.t, err)
	events, err := s.as(actor).Audit(s.t.Context(), actions.AuditFilter{})
	must(s.t, err)
	require.NotEmpty(s.t, requests.Requests)
	require.NotEmpty(s.t, events.Entries)
	return jsonOf(requests) + jsonOf(events)
}

func TestThePastIsShownOnlyWhereBothPoliciesAllow(t *testing.T) {
	t.Parallel()
	const everything = `allow contains {"type": "*"}` + "\ngraphs contains \"*\""
	const regional = `allow contains {"type": "Parcel", "filter": {"region": input.actor.attributes.region}}`
	for name, c := range map[string]struct {
		before string
		after  []string
		shown  bool
	}{
		"never hidden": {"", []string{hideSecret, "# changed"}, true},
		"hidden later": {"", []string{hideSecret, hideLabel}, false},
		"shown later":  {hideLabel, []string{hideSecret, ""}, false},
		"renamed": {hideLabel, []string{
			hideSecret, strings.Replace(hideLabel, "label", "tag", 1), ":label", ":tag", "{Parcel: [label]}", "{Parcel: [tag]}",
		}, false},
		"retired under a grant of everything": {hideLabel, []string{
			hideSecret, "", regional, everything, ":label", ":tag", "{Parcel: [label]}", "{Parcel: [tag]}",
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, reader := newShop(t, hideSecret, c.before, ownEvents, allEvents), person("reader", "reader", "KR", 0)
			s.propose(relabel("p1", "contraband"), actions.Succeeded)
			rejected := s.propose(with(relabel("p2", "a"), `{"label": "contraband", "urgency": 9}`), actions.NeedsApproval)
			s.install(append(c.after, ownEvents, allEvents)...)
			s.in(actions.Rejected)(s.as(admin()).Reject(t.Context(), rejected.ID, "no contraband"))

			past := s.pastOf(reader)
			require.Equal(t, c.shown, strings.Contains(past, "contraband"), past)
			require.Contains(t, s.pastOf(admin()), `"added":["contraband"]`)
		})
	}
}

func TestAWaitingRequestFollowsAChangeOfPolicy(t *testing.T) {
	t.Parallel()
	s := newShop(t, hideSecret, hideLabel)
	waiting := s.propose(with(relabel("p1", "a"), `{"label": "fragile", "urgency": 9}`), actions.NeedsApproval)
	s.install()
	r := s.in(actions.NeedsApproval)(s.as(approver()).Request(t.Context(), waiting.ID))
	wantJSON(t, r.Diff, `[{"object":"p1","field":"label","added":["fragile"]}]`)
}

func TestEvidenceIsShownWhileTheContractNamesIt(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	id := s.propose(upgrade("p1", "two_day"), actions.Succeeded).ID
	wantJSON(t, s.in(actions.Succeeded)(s.as(approver()).Request(t.Context(), id)).Evidence, `{"incrementalCost":18}`)
	s.install("evidence: [incrementalCost]", "")
	require.Empty(t, s.in(actions.Succeeded)(s.as(approver()).Request(t.Context(), id)).Evidence)
	wantJSON(t, s.in(actions.Succeeded)(s.as(admin()).Request(t.Context(), id)).Evidence, `{"incrementalCost":18}`)
}

func TestANewObjectInheritsNoRequests(t *testing.T) {
	t.Parallel()
	s, reader := newShop(t, ownEvents, allEvents), person("reader", "reader", "KR", 0)
	old := s.propose(relabel("p1", "contraband"), actions.Succeeded)
	require.Contains(t, s.pastOf(reader), old.ID)

	must(t, s.update("DELETE WHERE { id:p1 ?p ?o }"))
	s.stock(2)
	again := relabel("p1", "books")
	again.IdempotencyKey = "again"
	current := s.propose(again, actions.Succeeded)
	require.NotContains(t, s.pastOf(reader), old.ID)
	require.Contains(t, s.pastOf(reader), current.ID)
	require.Contains(t, s.pastOf(admin()), old.ID)
}

func TestAnEffectWritesBesideTheValueThatItReplaces(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	must(t, s.update(`DELETE WHERE { id:p1 :label ?old } ; INSERT DATA { GRAPH :labels { id:p1 :label "old" } }`))
	s.propose(relabel("p1", "new"), actions.Succeeded)
	s.wantData(`GRAPH :labels { id:p1 :label "new" } FILTER NOT EXISTS { GRAPH ?g { id:p1 :label "old" } }`)
}
