package actions_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/examples/commerce"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/objects"
)

func TestCommerceExample(t *testing.T) {
	t.Parallel()
	pkg, err := commerce.Package()
	must(t, err)
	s, ctx := openShop(t, t.TempDir(), pkg), t.Context()
	s.serve()
	_, err = s.dataset.Load(ctx, dataset.Load{Documents: func(yield func(dataset.Document) bool) { yield(commerce.Data) }})
	must(t, err)
	lead := s.as(person("lead", "support-lead", "KR", 25))
	expedite := func(version int, service string) actions.Proposal {
		return actions.Proposal{Action: "expedite_shipment", ObjectID: "ord-4821", IdempotencyKey: service, Params: fmt.Appendf(nil,
			`{"orderId":"ord-4821","orderVersion":%d,"targetService":%q,"reason":"The order is late."}`, version, service)}
	}
	cheap := s.in(actions.Succeeded)(lead.Propose(ctx, expedite(1, "two_day")))
	wantJSON(t, []any{cheap.Evidence, cheap.Versions["ord-4821"], cheap.Versions["att-"+cheap.ID], cheap.Warnings}, `[{"incrementalCost":18.0},2,1,null]`)
	dear := s.in(actions.NeedsApproval)(lead.Propose(ctx, expedite(2, "next_day")))
	wantJSON(t, dear.Evidence, `{"incrementalCost":42.0}`)
	s.refused(fault.Forbidden)(s.as(person("junior", "approver", "KR", 30)).Approve(ctx, dear.ID, ""))
	s.refused(fault.NotFound)(s.as(person("abroad", "approver", "US", 100)).Approve(ctx, dear.ID, ""))
	wantJSON(t, s.in(actions.Succeeded)(s.as(approver()).Approve(ctx, dear.ID, "")).Versions["ord-4821"], "3")
	wantJSON(t, len(s.carrier.Ledger()), "2")
}

func TestGraphOnlyActionIsOneCommitAndBindsText(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	before, err := s.dataset.Describe(t.Context())
	must(t, err)
	const text = `" } ; DROP ALL # $this`
	r := s.propose(relabel("p1", text), actions.Succeeded)
	wantJSON(t, []any{r.Diff, r.Versions}, fmt.Sprintf(`[[{"object":"p1","field":"label","added":[%q]}],{"p1":2}]`, text))
	after, err := s.dataset.Describe(t.Context())
	must(t, err)
	if after.Commit.Number != before.Commit.Number+1 || after.Commit.ID != r.Commit || after.Quads != before.Quads+1 {
		t.Fatalf("from %+v to %+v by %s", before, after, r.Commit)
	}
}

func TestChecksRefuseAndChangeNothing(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	must(t, s.update(`DELETE DATA { id:p2 :held false . id:p3 :held false }; INSERT DATA { id:p3 :held true }`))
	skewed := relabel("p1", "a")
	skewed.OntologyVersion = "7"
	for i, c := range []struct {
		proposal actions.Proposal
		want     fault.Code
	}{
		{actions.Proposal{Action: "unknown", ObjectID: "p1"}, fault.InvalidArguments},
		{with(relabel("p1", ""), `{"label": 3}`), fault.InvalidArguments},
		{with(relabel("p1", ""), `{"label": "a", "urgency": 1e999999999}`), fault.InvalidArguments},
		{with(relabel("p1", ""), `{"label": "a", "x": `+strings.Repeat("[", 99)+strings.Repeat("]", 99)+`}`), fault.InvalidArguments},
		{relabel("far", "a"), fault.NotFound},
		{relabel("nowhere", "a"), fault.NotFound},
		{relabel("two", "a"), fault.TypeMismatch},
		{skewed, fault.VersionSkew},
		{upgrade("p2", "two_day"), fault.StaleVersion},
		{with(upgrade("p2", ""), `{"version": 2, "targetService": "two_day"}`), fault.Precondition("released")},
		{with(upgrade("p3", ""), `{"version": 2, "targetService": "two_day"}`), fault.Precondition("released")},
		{upgrade("p1", "unpriced"), fault.Precondition("context")},
		{upgrade("p1", "rocket"), fault.ShapeViolation},
	} {
		c.proposal.IdempotencyKey = fmt.Sprint(i)
		for range 2 {
			s.refused(c.want)(s.as(clerk()).Propose(t.Context(), c.proposal))
		}
	}
	s.wantData(`FILTER NOT EXISTS { ?p :label|:rate ?any }`)
	wantJSON(t, s.carrier.Ledger(), "[]")
}

func TestModifySetIsEnforcedByType(t *testing.T) {
	t.Parallel()
	s := newShop(t, "INSERT { $this :label $label }", "INSERT { id:two :label $label }")
	s.refused(fault.Forbidden)(s.as(clerk()).Propose(t.Context(), relabel("p1", "a")))
}

func TestOneKeyOneRequest(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	first := s.propose(upgrade("p1", "two_day"), actions.Succeeded)
	s.restart()
	again := s.propose(with(upgrade("p1", "two_day"), `{"targetService":"two_day", "version":1.0}`), actions.Succeeded)
	wantJSON(t, again, jsonOf(first))
	s.refused(fault.IdempotencyConflict)(s.as(clerk()).Propose(t.Context(), with(upgrade("p1", "two_day"), `{"version":2}`)))
	s.refused(fault.StaleVersion)(s.as(person("other", "clerk", "KR", 25)).Propose(t.Context(), upgrade("p1", "two_day")))
	wantJSON(t, []any{len(s.carrier.Ledger()), s.carrier.Ledger()[0].Key}, fmt.Sprintf("[1,%q]", first.ID))
	s.wantData(`id:p1 :service "two_day"; :confirmation "QW-000001"`)
}

func TestDryRun(t *testing.T) {
	t.Parallel()
	s, p := newShop(t), upgrade("p1", "next_day")
	p.DryRun = true
	r := s.propose(p, actions.Proposed)
	wantJSON(t, []any{r.Decision.Outcome, r.Diff}, `["needs_approval",[{"object":"p1","field":"rate","added":["next"]},`+
		`{"object":"p1","field":"service","removed":["standard"],"added":["next_day"]}]]`)
	s.propose(with(upgrade("p1", "next_day"), `{"version": 1, "targetService": "two_day"}`), actions.Succeeded)
}

func TestProbingIsCutOff(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	visitor := s.as(person("visitor", "guest", "KR", 0))
	for n := range 5 {
		s.in(actions.Denied)(visitor.Propose(t.Context(), relabel("p1", fmt.Sprint(n))))
		s.refused(fault.NotFound)(visitor.Propose(t.Context(), relabel("far", fmt.Sprint(n))))
	}
	s.refused(fault.Forbidden)(visitor.Propose(t.Context(), relabel("id:p1", "more")))
	s.refused(fault.Forbidden)(visitor.Propose(t.Context(), relabel("far", "more")))
	s.in(actions.Denied)(visitor.Propose(t.Context(), relabel("p2", "more")))
	s.propose(relabel("p1", "more"), actions.Succeeded)
}

func TestRefusalsThatMayRestOnAHiddenPropertyAreProbing(t *testing.T) {
	t.Parallel()
	s := newShop(t, `":label", ":held"]`, `":label", ":held", ":secret"]`, "ASK { $this :held false }", "ASK { $this :secret $label }")
	guess := relabel("p1", "guess")
	guess.DryRun = true
	outsider := s.as(approver()) // The secret is shown to clerks alone.
	for range 5 {
		s.refused(fault.Precondition("released"))(outsider.Propose(t.Context(), guess))
		s.refused(fault.Precondition("released"))(s.as(clerk()).Propose(t.Context(), guess))
	}
	s.refused(fault.Forbidden)(outsider.Propose(t.Context(), guess))
	s.refused(fault.Precondition("released"))(s.as(clerk()).Propose(t.Context(), guess))
}

func TestReplayMakesNoCall(t *testing.T) {
	t.Parallel()
	s, p := newShop(t), upgrade("p1", "next_day")
	p.Origin = &actions.Origin{Authority: "ship", Request: "r", Performed: true, Result: json.RawMessage(`{"confirmation":"X"}`)}
	s.in(actions.Succeeded)(s.as(approver()).Approve(t.Context(), s.propose(p, actions.NeedsApproval).ID, ""))
	s.wantData(`id:p1 :service "next_day"; :confirmation "X"`)
	wantJSON(t, s.carrier.Ledger(), "[]")
}

func TestRequestsAreReadThroughTheView(t *testing.T) {
	t.Parallel()
	s, ctx := newShop(t, "$this :label", "$this :secret", `":label"`, `":secret"`, "[label]}", "[secret]}"), t.Context()
	hidden, bought := s.propose(relabel("p1", "classified"), actions.Succeeded), s.propose(upgrade("p2", "two_day"), actions.Succeeded)
	if seen := jsonOf(s.in(actions.Succeeded)(s.as(approver()).Request(ctx, hidden.ID))); strings.Contains(seen, "classified") {
		t.Fatalf("a hidden value shows: %s", seen)
	}
	s.refused(fault.Forbidden)(s.as(person("guest", "guest", "KR", 0)).Reject(ctx, hidden.ID, ""))
	events, err := s.as(person("guest", "guest", "KR", 0)).Audit(ctx, actions.AuditFilter{})
	must(t, err)
	if len(events.Entries) != 1 || strings.Contains(jsonOf(events), "classified") {
		t.Fatalf("want one event without the hidden value: %s", jsonOf(events))
	}
	abroad := s.as(person("abroad", "clerk", "US", 0))
	s.refused(fault.NotFound)(abroad.Request(ctx, bought.ID))
	none, err := abroad.Requests(ctx, actions.RequestFilter{})
	must(t, err)
	wantJSON(t, none, `{"requests":[]}`)
	page, err := s.as(approver()).Requests(ctx, actions.RequestFilter{Limit: 1})
	must(t, err)
	rest, err := s.as(approver()).Requests(ctx, actions.RequestFilter{Cursor: page.NextCursor, Object: "id:p1"})
	must(t, err)
	wantJSON(t, []string{page.Requests[0].ID, rest.Requests[0].ID}, jsonOf([]string{bought.ID, hidden.ID}))

	view, err := s.as(approver()).RequestObjects(ctx, "", nil)
	must(t, err)
	found, err := view.Search(ctx, objects.SearchRequest{
		Type: actions.RequestType, Filter: json.RawMessage(`{"target":"p2"}`), Fields: objects.Names{"state", "policy"},
	})
	must(t, err)
	wantJSON(t, found, fmt.Sprintf(`{"objects":[{"id":%q,"type":"ActionRequest","version":2,"properties":{"state":"succeeded"},`+
		`"links":{"policy":{"id":"two","type":"Rate"}}}]}`, bought.ID))
}

func TestAMisspeltBoundIsNotInstalled(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	_, err := s.dataset.Apply(t.Context(), dataset.Apply{Package: shopPackage(t, "default: 0", "default: 0, maximun: 9")})
	wantCode(t, err, fault.InvalidArguments)
}
