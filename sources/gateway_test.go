package sources_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/internal/databasetest"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/sources"
	"github.com/onticdb/ontic/sources/database"
)

const (
	twoOrders = `INSERT INTO customers VALUES (1, 10, 'Ana', 'gold'); INSERT INTO orders VALUES (1, 10, 2), (2, 10, 5)`
	addUnits  = `name: add_units
version: 1
targets: [Order]
input: {type: object, required: [units], properties: {units: {type: integer}}}
output: {type: object, required: [quantity], properties: {quantity: {type: integer, maximum: 100}}}
reads: [":quantity"]
modifies: {Order: [quantity]}
context: SELECT ?old (?old + $units AS ?new) { $this :quantity ?old }
approval: {when: [params.units == 7]}
effects: DELETE { $this :quantity $old } INSERT { $this :quantity $new } WHERE {}
calls:
  - source: erp
    sql:
      - run: UPDATE orders SET quantity = quantity + $units WHERE 'o' || id = $this AND quantity = $old
        rows: 1
        message: The order has changed.
      - {run: SELECT quantity FROM orders WHERE 'o' || id = $this, rows: 1}
    undo:
      - {run: UPDATE orders SET quantity = $old WHERE 'o' || id = $this AND quantity = $result_quantity, rows: 1}
`
)

func withContract(more string) files {
	return files{
		"actions/add_units.yaml": addUnits + more,
		"policies/action.rego":   "package ontic.action\nallow := true", "policies/approval.rego": "package ontic.approval\nallow := true",
	}
}

// writable returns the shop's sources with writes allowed.
func (s *shop) writable() *sources.Gateway {
	erp := s.locations["erp"]
	erp.Write = true
	return sources.NewGateway(map[string]sources.Location{"erp": erp})
}

// A desk takes actions on a shop.
type desk struct {
	*shop
	actions *actions.Service
}

func (s *shop) desk(gateway actions.Sources) desk {
	d := desk{s, actions.Start(s.catalog, actions.Config{Sources: gateway, Wait: time.Minute})}
	s.t.Cleanup(d.actions.Close)
	return d
}

func (d desk) as(actor string) actions.Session {
	return d.actions.As(d.dataset, &policy.Actor{ID: actor, Roles: []string{policy.RoleAdmin}})
}

func (d desk) propose(key, order string, units int) (*actions.Request, error) {
	return d.as("clerk").Propose(d.t.Context(), actions.Proposal{
		Action: "add_units", ObjectID: order, IdempotencyKey: key, Params: fmt.Appendf(nil, `{"units": %d}`, units),
	})
}

func (d desk) add(key, order string, units int, want actions.State) *actions.Request {
	d.t.Helper()
	request, err := d.propose(key, order, units)
	require.NoError(d.t, err)
	require.Equal(d.t, want, request.State, request.Error)
	return request
}

// wantQuantity compares that of the first order in both the source and the dataset.
func (s *shop) wantQuantity(want int) {
	s.t.Helper()
	var quantity int
	require.NoError(s.t, s.db.QueryRow("SELECT quantity FROM orders WHERE id = 1").Scan(&quantity))
	require.Equal(s.t, want, quantity)
	s.want(fmt.Sprintf("o1 customer c1, quantity %d, type Order", want))
}

func TestWriteBack(t *testing.T) {
	databasetest.Each(t, func(t *testing.T, db *databasetest.Database) {
		s := openShop(t, db, twoOrders, withContract(""))
		s.sync("erp")
		d := s.desk(s.writable())
		for range 2 {
			require.JSONEq(t, `{"quantity": 5}`, string(d.add("a", "o1", 3, actions.Succeeded).Result))
			s.wantQuantity(5)
		}
		commits := s.commits()
		status := s.sync("erp")
		require.Zero(t, status.ConflictCount+status.HeldCount)
		require.Equal(t, commits, s.commits(), "the echo changes nothing")

		d.add("b", "o1", 99, actions.Compensated) // The result does not fit the output.
		s.sync("erp")
		s.wantQuantity(5)

		s.service.Close() // so that the dataset falls behind
		s.exec("UPDATE orders SET quantity = 6 WHERE id = 1")
		require.Equal(t, "add_units of erp did not succeed: The order has changed.", d.add("c", "o1", 1, actions.Failed).Error.Message)
		s.want("o1 customer c1, quantity 5, type Order")
	})
}

// intercepted lets a test act between a transaction's commit and its answer, which is lost if after fails.
type intercepted struct {
	*sources.Gateway
	after func() error
}

type interceptedExecutor struct {
	actions.Executor
	after func() error
}

func (i intercepted) Executor(dataset, source string) (actions.Executor, error) {
	executor, err := i.Gateway.Executor(dataset, source)
	return interceptedExecutor{executor, i.after}, err
}

func (e interceptedExecutor) Call(ctx context.Context, call actions.Call) (actions.Outcome, error) {
	outcome, err := e.Executor.Call(ctx, call)
	return outcome, errors.Join(err, e.after())
}

func TestEchoArrivesWhileTheRequestExecutes(t *testing.T) {
	databasetest.Each(t, func(t *testing.T, db *databasetest.Database) {
		s := openShop(t, db, twoOrders, withContract(""))
		s.sync("erp")
		var calls atomic.Int32
		committed, answered := make(chan struct{}), make(chan struct{})
		d := s.desk(intercepted{s.writable(), func() error {
			if calls.Add(1) == 1 {
				close(committed)
			}
			select {
			case <-answered:
			case <-t.Context().Done():
			}
			return errors.New("the answer is lost")
		}})
		ended := make(chan *actions.Request, 1)
		go func() {
			request, _ := d.propose("a", "o1", 3)
			ended <- request
		}()
		<-committed
		status := s.change("UPDATE orders SET quantity = 9 WHERE id = 2")
		require.Equal(t, "o1", heldObjects(status))
		require.Contains(t, status.Held[0].Reason, "reserved")
		s.want("o1 customer c1, quantity 2, type Order", "o2 customer c1, quantity 9, type Order")

		close(answered)
		request := <-ended
		require.Equal(t, actions.Succeeded, request.State)
		require.JSONEq(t, `{"quantity": 5}`, string(request.Result))
		require.EqualValues(t, 1, calls.Load(), "a lookup resolves it")
		status = s.sync("erp")
		require.Zero(t, status.ConflictCount+status.HeldCount)
		s.wantQuantity(5)
		require.Zero(t, s.change("UPDATE orders SET quantity = 2 WHERE id = 1").ConflictCount)
		s.wantQuantity(2)
	})
}

func TestWaitingEchoLeavesItsObjectFresh(t *testing.T) {
	s := newShop(t, twoOrders, withContract("fresh: {erp: 1h}"))
	before := s.sync("erp").SyncedAt
	d := s.desk(intercepted{s.writable(), func() error {
		_, first := s.trySync("erp")
		_, second := s.trySync("erp")
		return errors.Join(first, second)
	}})
	for _, key := range []string{"a", "b"} {
		d.add(key, "o1", 1, actions.Succeeded)
		status, err := s.service.Status(t.Context(), s.dataset, "erp")
		require.NoError(t, err)
		require.Equal(t, "o1", heldObjects(status))
		require.Equal(t, before, status.Held[0].SyncedAt)
	}
	require.Zero(t, s.sync("erp").ConflictCount)
	s.wantQuantity(4)
}

func TestWritesNeedTheOperatorsWord(t *testing.T) {
	s := newShop(t, twoOrders, withContract(""))
	s.sync("erp")
	elsewhere := sources.Location{URL: s.locations["erp"].URL, Write: true, Datasets: []string{"other"}}
	for want, gateway := range map[string]actions.Sources{
		"this server has no sources":                  nil,
		"has not allowed that with sources.erp.write": sources.NewGateway(s.locations),
		"no sources.erp that this dataset may use":    sources.NewGateway(map[string]sources.Location{"erp": elsewhere}),
		"configuration has no sources.erp":            sources.NewGateway(nil),
	} {
		_, err := s.desk(gateway).propose("a", "o1", 3)
		require.ErrorContains(t, err, want)
		require.True(t, fault.Is(err, fault.Unavailable))
	}
	s.wantQuantity(2)
	require.ErrorContains(t, sources.Location{URL: "prices.csv", Write: true}.Check(), "only a database")
}

func requireStale(t *testing.T, err error, want string) {
	t.Helper()
	require.ErrorContains(t, err, want)
	stale, _ := errors.AsType[*fault.Error](err)
	require.Equal(t, fault.StaleSource, stale.Code)
	require.True(t, stale.Retryable)
	var details struct {
		Source     string
		LagSeconds *float64
	}
	require.NoError(t, json.Unmarshal(stale.Details, &details))
	require.Equal(t, "erp", details.Source)
	require.Equal(t, strings.Contains(stale.Message, "its lag is"), details.LagSeconds != nil)
}

func TestContractNeedsAFreshSource(t *testing.T) {
	s := openShop(t, databasetest.New(t, database.SQLite), twoOrders, withContract("fresh: {erp: 1h}"))
	s.sync("erp")
	d := s.desk(s.writable())
	_, err := s.desk(nil).propose("a", "o1", 1)
	requireStale(t, err, "add_units needs the source erp to lag by at most 1h0m0s: it has not been synced, and this server has no sources")
	waiting := d.add("b", "o1", 7, actions.NeedsApproval)

	s.change("UPDATE orders SET quantity = 0 WHERE id = 1")
	_, err = d.propose("a", "o1", 1)
	requireStale(t, err, "a row of o1 is held back")
	_, err = d.as("boss").Approve(t.Context(), waiting.ID, "")
	requireStale(t, err, "a row of o1 is held back")
	d.add("c", "o2", 1, actions.Succeeded)

	s.change("UPDATE orders SET quantity = 2 WHERE id = 1")
	approved, err := d.as("boss").Approve(t.Context(), waiting.ID, "")
	require.NoError(t, err)
	require.Equal(t, actions.Succeeded, approved.State)
	d.add("a", "o1", 1, actions.Succeeded) // The refusals have left the key free.

	s.service.Close()
	s.apply(withContract("fresh: {erp: 1ns}"))
	_, err = d.propose("d", "o1", 1)
	requireStale(t, err, "its lag is")

	remapped := withContract("fresh: {erp: 1h}")
	remapped["sources/erp.ttl"] = `:Orders rr:logicalTable [ rr:tableName "orders" ] ; rr:subjectMap [ rr:template "https://example.org/shop/id/o{id}" ] .`
	s.apply(remapped)
	_, err = d.propose("d", "o1", 1)
	requireStale(t, err, "it has not been synced")
}

func TestOnlyTheCallsOfRequestsThatEndedLongAgoArePruned(t *testing.T) {
	t.Parallel()
	databasetest.Each(t, func(t *testing.T, db *databasetest.Database) {
		s := openShop(t, db, twoOrders, withContract("retries: {timeout: 1m}"))
		s.sync("erp")
		prune := func(before time.Time) int {
			require.NoError(t, s.service.PruneCalls(t.Context(), s.dataset, "erp", before))
			return s.count("ontic_calls")
		}
		require.NoError(t, s.service.PruneCalls(t.Context(), s.dataset, "erp", time.Now()), "before there is a table")

		var stalls atomic.Bool
		committed := make(chan struct{}, 1)
		d := s.desk(intercepted{s.writable(), func() error {
			if stalls.Load() {
				committed <- struct{}{}
				<-t.Context().Done()
			}
			return nil
		}})
		first := d.add("a", "o1", 1, actions.Succeeded)
		d.add("b", "o1", 99, actions.Compensated)
		between := time.Now()
		d.add("c", "o1", 1, actions.Succeeded)
		stalls.Store(true)
		go func() { _, _ = d.propose("d", "o2", 1) }()
		<-committed
		otherDatasets := first.ID[:len(first.ID)-13] + "aaaaaaaaaaaaa"
		s.exec(`INSERT INTO ontic_calls (call_key, outcome) VALUES ('` + otherDatasets + `', '{}'), ('unknown', '{}');
			UPDATE ontic_calls SET recorded_at = '2020-01-01 00:00:00'`)

		require.Equal(t, 7, prune(first.Created))
		require.Equal(t, 4, prune(between), "those of a, and of b and its undoing, go")
		require.Equal(t, 3, prune(time.Now()), "that of the request which is executing stays")
	})
}
