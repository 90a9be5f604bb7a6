package actions_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/wire"
)

func (s *shop) head() string {
	s.t.Helper()
	r, err := s.dataset.Read(s.t.Context(), dataset.At{})
	must(s.t, err)
	defer r.Close()
	return r.Commit().ID
}

func staleReadOf(t *testing.T, err error) (stale wire.StaleRead) {
	t.Helper()
	wantCode(t, err, fault.StaleVersion)
	refusal, _ := errors.AsType[*fault.Error](err)
	must(t, json.Unmarshal(refusal.Details, &stale))
	return stale
}

func setValue(node, property, value string) string {
	return fmt.Sprintf("DELETE { %[1]s %[2]s ?old } INSERT { %[1]s %[2]s %[3]s } WHERE { OPTIONAL { %[1]s %[2]s ?old } }", node, property, value)
}

func TestAProposalIsStaleOnlyIfWhatItsContractReadsHasChanged(t *testing.T) {
	t.Parallel()
	const released = `{name: released, ask: 'ASK { $this :held false }'}`
	ask := func(pattern string) string { return `{name: c, known: [], ask: 'ASK { ` + pattern + ` }'}` }
	type change struct{ update, want string } // want is empty if the proposal is still good
	for _, c := range []struct {
		condition string
		changes   []change
	}{
		{ask(`$this :rate/:price ?p FILTER(?p < 100)`), []change{
			{setValue("id:two", ":price", "19"), `[{"object":"two","field":"price","version":2}]`},
			{setValue("id:next", ":price", "43"), ""},
			{setValue("id:p2", ":held", "true"), ""},
			{setValue("id:p1", ":confirmation", `"not read"`), ""},
			{setValue("id:p1", ":held", "true"), `[{"object":"p1","field":"held","version":4}]`},
			{setValue("id:p1", ":rate", "id:next"), `[{"object":"p1","field":"rate","version":5}]`},
		}},
		{ask(`$this :rate ?r FILTER NOT EXISTS { ?other :rate ?r ; :held ?held FILTER(?held && ?other != $this) }`), []change{
			{setValue("id:p2", ":rate", "id:two"), ""},
			{setValue("id:p2", ":held", "true"), `[{"object":"p2","field":"held","version":3}]`},
			{setValue("id:p2", ":held", "false"), `[{"object":"p2","field":"held","version":4}]`},
			{setValue("id:p3", ":held", "true"), ""},
		}},
		{ask(`{ SELECT (COUNT(*) AS ?n) { ?other :rate id:two } } FILTER(?n < 5)`), []change{
			{`INSERT DATA { id:new a :Parcel; :region "KR"; :service "standard"; :rate id:two }`, `[{"object":"new","version":1}]`},
			{setValue("id:p2", ":rate", "id:next"), ""},
			{`DELETE WHERE { id:new ?p ?o }`, `[{"object":"new"}]`},
		}},
		{`{name: c, known: [":rate/:price"], shape: ":Released"}`, []change{
			{setValue("id:two", ":price", "19"), `[{"object":"two","field":"price","version":2}]`},
			{setValue("id:next", ":price", "43"), ""},
		}},
		{ask(`$this :held ?h BIND(NOW() AS ?t) FILTER(?t > "2020-01-01T00:00:00Z"^^xsd:dateTime && $request != "")`), []change{{setValue("id:p2", ":held", "true"), ""}}},
	} {
		s := newShop(t, released, c.condition, `[":region", ":label", ":held"]`, `[":label", ":held", ":rate", ":price"]`)
		must(t, s.update(setValue("id:p1", ":rate", "id:two")))
		for _, change := range c.changes {
			p := relabel("p1", "a")
			p.ReadAt, p.DryRun = s.head(), true
			must(t, s.update(change.update))
			if _, err := s.as(clerk()).Propose(t.Context(), p); change.want == "" {
				require.NoError(t, err, change.update)
			} else {
				require.Equal(t, change.want, jsonOf(staleReadOf(t, err).Changed), change.update)
			}
		}
	}
}

func TestAStaleProposalLeavesItsKeyFreeAndARepeatIsNotStale(t *testing.T) {
	t.Parallel()
	s, ctx := newShop(t, "versionParam: version", "requireReadAt: true"), t.Context()
	p := upgrade("p1", "two_day")
	for _, p.ReadAt = range []string{"", "yesterday", "99-abc", "1-abc"} {
		s.refused(fault.InvalidArguments)(s.as(clerk()).Propose(ctx, p))
	}
	p.ReadAt = s.head()
	must(t, s.update(setValue("id:two", ":price", "19")))
	_, err := s.as(clerk()).Propose(ctx, p)
	require.ErrorContains(t, err, "price of two")
	require.Empty(t, s.carrier.Ledger())

	p.ReadAt = staleReadOf(t, err).ReadAt
	done := s.propose(p, actions.Succeeded)
	require.Equal(t, done.ID, s.propose(p, actions.Succeeded).ID)
}

func TestAHiddenChangeIsNotNamedAndCountsAsProbing(t *testing.T) {
	t.Parallel()
	s, ctx := newShop(t, `allow contains {"type": "Rate"}`, ""), t.Context()
	p := upgrade("p1", "two_day")
	p.ReadAt = s.head()
	must(t, s.update(setValue("id:two", ":price", "19")))
	for range 5 {
		_, err := s.as(clerk()).Propose(ctx, p)
		stale := staleReadOf(t, err)
		require.Equal(t, wire.StaleRead{ReadAt: stale.ReadAt, Changed: []wire.ChangedFact{}, More: true}, stale)
		require.NotContains(t, err.Error(), "price")
	}
	s.refused(fault.Forbidden)(s.as(clerk()).Propose(ctx, p))
}
