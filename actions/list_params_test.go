package actions_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/internal/fault"
)

// holdParcels takes the place of relabel in the shop.
const holdParcels = `name: hold
version: 1
targets: [Rate]
input: {type: object, required: [parcels], properties: {parcels: {type: array, items: {type: string}}}}
references: {parcels: Parcel}
reads: [":held"]
modifies: {Parcel: [held]}
preconditions: [{name: released, message: A parcel is already held., ask: 'ASK { $parcels :held false }'}]
context: SELECT (COUNT(*) AS ?count) { $parcels :held ?held }
evidence: [count]
approval: {when: count > actor.approvalLimit}
effects: DELETE { $parcels :held false } INSERT { $parcels :held true } WHERE {}
verify: [{name: held, ask: 'ASK { $parcels :held true }'}]
`

func shopThatHolds(t *testing.T, moreKeys string, replacements ...string) *shop {
	t.Helper()
	relabel, err := os.ReadFile("testdata/shop/actions/relabel.yaml")
	require.NoError(t, err)
	return newShop(t, append(replacements, string(relabel), holdParcels+moreKeys)...)
}

func hold(parcels ...string) actions.Proposal {
	params := jsonOf(map[string][]string{"parcels": append([]string{}, parcels...)})
	return actions.Proposal{Action: "hold", ObjectID: "two", IdempotencyKey: fmt.Sprintf("%.200s", params), Params: json.RawMessage(params)}
}

func (s *shop) wantHeld(count int) {
	s.t.Helper()
	s.wantData(fmt.Sprintf(`{ SELECT (COUNT(*) AS ?n) { ?parcel :held true } } FILTER(?n = %d)`, count))
}

func TestAListChangesAllItsMembersOrNone(t *testing.T) {
	t.Parallel()
	s := shopThatHolds(t, "", `deny contains "WRONG_REGION"`, `deny contains "UNLUCKY" if "p9" in input.params.parcels`+"\n\n"+`deny contains "WRONG_REGION"`)
	propose := func(parcels ...string) error {
		_, err := s.as(clerk()).Propose(t.Context(), hold(parcels...))
		return err
	}
	r := s.propose(hold("p1", "p2"), actions.Succeeded)
	require.Len(t, r.Diff, 2)
	require.Equal(t, []uint64{2, 2}, []uint64{r.Versions["p1"], r.Versions["p2"]})
	wantJSON(t, r.Evidence, `{"count":2}`)

	err := propose("p3", "p2", "p4")
	wantCode(t, err, fault.Precondition("released"))
	require.ErrorContains(t, err, "A parcel is already held. (parcels[1])")

	hidden, missing := propose("p3", "far"), propose("p3", "gone")
	wantCode(t, hidden, fault.NotFound)
	require.Equal(t, missing.Error(), strings.ReplaceAll(hidden.Error(), "far", "gone"))
	wantCode(t, propose("p3", "next"), fault.TypeMismatch)

	require.ErrorContains(t, propose("p3", "p4", "id:p3"), "parcels[0] and parcels[2] are the same object")
	require.ErrorContains(t, propose(), "at least one member")
	require.ErrorContains(t, propose(strings.Fields(strings.Repeat("p3 ", 1001))...), "parcels has 1001 members, and a list may have 1000")
	_, err = s.as(clerk()).Propose(t.Context(), with(hold("p5"), `{"parcels": "p5"}`))
	require.ErrorContains(t, err, "got string, want array")
	s.propose(hold("p3", "p9"), actions.Denied)
	s.wantHeld(2)
}

func TestTheLongestListIsApprovedAsAWhole(t *testing.T) {
	t.Parallel()
	s := shopThatHolds(t, "")
	s.stock(1000)
	var parcels []string
	for n := range 1000 {
		parcels = append(parcels, fmt.Sprint("p", n))
	}
	stale, waiting := s.propose(hold(parcels[:26]...), actions.NeedsApproval), s.propose(hold(parcels...), actions.NeedsApproval)
	require.Contains(t, waiting.Explanations[0], "the count of 1000 is over")

	s.in(actions.Succeeded)(s.as(approver()).Approve(t.Context(), waiting.ID, ""))
	s.wantHeld(1000)
	_, err := s.as(approver()).Approve(t.Context(), stale.ID, "")
	require.Error(t, err)
}

func TestRivalListsNeverShareAMember(t *testing.T) {
	t.Parallel()
	s := shopThatHolds(t, "")
	var rivals sync.WaitGroup
	var won atomic.Int32
	for n := range 9 {
		rivals.Go(func() {
			if _, err := s.as(clerk()).Propose(t.Context(), hold(fmt.Sprint("p", n), fmt.Sprint("p", n+1))); err == nil {
				won.Add(1)
			} else if !fault.Is(err, fault.Precondition("released")) {
				t.Error(err)
			}
		})
	}
	rivals.Wait()
	require.GreaterOrEqual(t, won.Load(), int32(3))
	s.wantHeld(2 * int(won.Load()))
}

func TestAListIsReservedAndSentToAService(t *testing.T) {
	t.Parallel()
	s := shopThatHolds(t, `calls: [{service: carrier, http: {method: POST, path: /holds, body: {ids: $parcels, lines: [{$each: $parcels, ref: Parcel/$parcels}]}}}]`)
	s.callAPI(actions.HTTPService{}, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if want := `{"ids":["p1","p2"],"lines":[{"ref":"Parcel/p1"},{"ref":"Parcel/p2"}]}`; string(body) != want {
			t.Errorf("got the body %s, want %s", body, want)
		}
		if err := s.update(`INSERT DATA { id:p2 :label "mine" }`); !fault.Is(err, fault.Unavailable) {
			t.Errorf("a member is not reserved during the call: %v", err)
		}
	})
	s.propose(hold("p1", "https://example.org/shop/id/p2"), actions.Succeeded)
	s.wantHeld(2)
	require.NoError(t, s.update(`INSERT DATA { id:p2 :label "mine" }`))
}

func TestReadAtCoversEachMemberOfAList(t *testing.T) {
	t.Parallel()
	s := shopThatHolds(t, "")
	stale, current := hold("p1", "p2"), hold("p1", "p3")
	stale.ReadAt = s.propose(hold("p2"), actions.Succeeded).Commit
	current.ReadAt = stale.ReadAt
	require.NoError(t, s.update(`DELETE DATA { id:p2 :held true } ; INSERT DATA { id:p2 :held false }`))
	s.refused(fault.StaleVersion)(s.as(clerk()).Propose(t.Context(), stale))
	s.propose(current, actions.Succeeded)
}
