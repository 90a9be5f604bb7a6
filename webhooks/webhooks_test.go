package webhooks_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/dataset/catalog"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/internal/webhooktest"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/syntax"
	"github.com/onticdb/ontic/webhooks"
	"github.com/onticdb/ontic/wire"
)

// A node is a catalog with its actions and webhooks.
type node struct {
	t        testing.TB
	catalog  *dataset.Catalog
	actions  *actions.Service
	webhooks *webhooks.Service
	carrier  carrier
	log      bytes.Buffer // complete after stop
	stop     func()
}

// open leaves the deliveries to be started. An endpoint has the receivers' secret unless it names another.
func open(t testing.TB, dir string, endpoints ...webhooks.Endpoint) (n *node) {
	t.Setenv("SECRET", webhooktest.Secret)
	for i := range endpoints {
		if endpoints[i].SecretEnv == "" {
			endpoints[i].SecretEnv = "SECRET"
		}
	}
	c, err := dataset.Open(dir, dataset.Config{})
	require.NoError(t, err)
	n = &node{t: t, catalog: c}
	n.webhooks, err = webhooks.New(c, endpoints, "", slog.New(slog.NewTextHandler(&n.log, nil)))
	require.NoError(t, err)
	n.actions = actions.Start(c, actions.Config{Subscribe: n.webhooks.Subscribe, Executors: map[string]actions.Executor{"carrier": &n.carrier}, Logger: slog.New(slog.DiscardHandler)})
	n.stop = sync.OnceFunc(func() {
		n.actions.Close()
		n.webhooks.Close()
		require.NoError(t, c.Close())
	})
	t.Cleanup(n.stop)
	return n
}

func start(t testing.TB, dir string, endpoints ...webhooks.Endpoint) *node {
	n := open(t, dir, endpoints...)
	n.webhooks.Start()
	return n
}

// dataset makes one if there is none of the name.
func (n *node) dataset(name string) *dataset.Dataset {
	d, err := n.catalog.Get(name)
	if err != nil {
		d, err = n.catalog.Create(n.t.Context(), name, dataset.Options{})
	}
	require.NoError(n.t, err)
	return d
}

// install applies the shop's package, with pairs of old and new text replaced in its contracts.
func (n *node) install(replacements ...string) {
	dir := n.t.TempDir()
	require.NoError(n.t, os.CopyFS(dir, os.DirFS("../actions/testdata/shop")))
	for _, contract := range []string{dir + "/actions/relabel.yaml", dir + "/actions/upgrade.yaml"} {
		text, err := os.ReadFile(contract)
		require.NoError(n.t, err)
		require.NoError(n.t, os.WriteFile(contract, []byte(strings.NewReplacer(replacements...).Replace(string(text))), 0o600))
	}
	pkg, err := ontology.Read(dir)
	require.NoError(n.t, err)
	_, err = n.actions.Install(n.t.Context(), n.dataset("shop"), dataset.Apply{Package: pkg}, 0)
	require.NoError(n.t, err)
}

// openShop makes the dataset shop, with parcels p0, p1 and so on.
func (n *node) openShop(parcels int, replacements ...string) {
	n.install(replacements...)
	var data strings.Builder
	data.WriteString(`<https://example.org/shop/id/rate> a :Rate; :service "two_day"; :price 0 .`)
	for i := range parcels {
		fmt.Fprintf(&data, `<https://example.org/shop/id/p%d> a :Parcel; :region "KR"; :service "standard"; :held false .`, i)
	}
	update, err := syntax.ParseUpdate("PREFIX : <https://example.org/shop#> INSERT DATA {"+data.String()+"}", syntax.Options{})
	require.NoError(n.t, err)
	_, err = n.dataset("shop").Update(n.t.Context(), dataset.Write{}, update, sparql.Options{})
	require.NoError(n.t, err)
}

func (n *node) as(name, role string) actions.Session {
	return n.asActor(name, role, role)
}

func (n *node) asActor(name, id, role string) actions.Session {
	attributes := map[string]json.RawMessage{"region": []byte(`"KR"`), "approvalLimit": []byte("25")}
	return n.actions.As(n.dataset(name), &policy.Actor{ID: id, Roles: []string{role}, Attributes: attributes})
}

func relabel(parcel int, label string, urgency int) actions.Proposal {
	return actions.Proposal{
		Action: "relabel", ObjectID: fmt.Sprint("p", parcel), IdempotencyKey: label, Params: fmt.Appendf(nil, `{"label": %q, "urgency": %d}`, label, urgency),
	}
}

func (n *node) propose(role string, p actions.Proposal) *actions.Request {
	request, err := n.as("shop", role).Propose(n.t.Context(), p)
	require.NoError(n.t, err)
	return request
}

// flip throws a dataset's kill switch and resets it, which makes two events.
func (n *node) flip(name string) {
	_, err := n.as(name, "admin").Suspend(n.t.Context(), "the owner", "the reason")
	require.NoError(n.t, err)
	_, err = n.as(name, "admin").Resume(n.t.Context())
	require.NoError(n.t, err)
}

// await returns the statuses of a dataset's webhooks once they are in some states.
func (n *node) await(name string, states ...wire.WebhookState) (list []wire.WebhookStatus) {
	n.t.Helper()
	rafttest.Eventually(n.t, fmt.Sprint("the webhooks are ", states), func() bool {
		var err error
		list, err = n.webhooks.List(n.t.Context(), n.dataset(name))
		require.NoError(n.t, err)
		var found []wire.WebhookState
		for _, status := range list {
			found = append(found, status.State)
		}
		return fmt.Sprint(found) == fmt.Sprint(states)
	})
	return list
}

func TestRequestsAreToldWithNothingButIdentifiersAndStates(t *testing.T) {
	all, some := webhooktest.Start(t), webhooktest.Start(t)
	t.Setenv("ROTATING", "whsec_dGhlIG5leHQgc2VjcmV0IG9mIHRoZSB0ZXN0cw== "+webhooktest.Secret)
	n := start(t, t.TempDir(), webhooks.Endpoint{URL: all.URL},
		webhooks.Endpoint{URL: some.URL, SecretEnv: "ROTATING", Datasets: []string{"shop"}, Events: []string{"actions.*", "request.denied"}})
	n.openShop(2)
	waiting := n.propose("clerk", relabel(0, "urgent", 9))
	_, err := n.as("shop", "clerk").Approve(t.Context(), waiting.ID, "")
	require.Error(t, err)
	_, err = n.as("shop", "approver").Approve(t.Context(), waiting.ID, "a comment")
	require.NoError(t, err)
	n.propose("stranger", relabel(1, "denied", 0))
	dry := relabel(1, "dry", 0)
	dry.DryRun = true
	n.propose("clerk", dry)
	_, err = n.as("shop", "clerk").Suspend(t.Context(), "nobody", "")
	require.Error(t, err)
	commits, err := n.dataset("shop").Commits(t.Context(), "", 100)
	require.NoError(t, err)
	n.flip("shop")
	n.await("shop", wire.WebhookCurrent, wire.WebhookCurrent)

	posts := all.Taken(5)
	require.Equal(t, []string{"request.needs_approval", "request.succeeded", "request.denied", "actions.suspended", "actions.resumed"}, webhooktest.Types(posts))
	require.JSONEq(t, fmt.Sprintf(`{"type": "request.needs_approval", "timestamp": %q, "data": {"dataset": "shop", "sequence": 1, "authority": "core",
		"request": %q, "action": "relabel", "state": "needs_approval"}}`, waiting.Created.Format(time.RFC3339Nano), waiting.ID), posts[0].Body)
	require.Equal(t, wire.NotificationData{Dataset: "shop", Sequence: 7, Authority: "core"}, posts[3].Data)
	later, err := n.dataset("shop").Commits(t.Context(), "", 100)
	require.NoError(t, err)
	require.Equal(t, commits, later, "a cursor is no commit")

	n.flip("later")
	n.await("later", wire.WebhookCurrent)
	require.Len(t, all.Taken(7), 7)
	require.Equal(t, []string{"request.denied", "actions.suspended", "actions.resumed"}, webhooktest.Types(some.Taken(3)))
}

func TestAWebhookBeginsAtItsFirstEventAndRepeatsNoneAfterAStop(t *testing.T) {
	dir, receiver := t.TempDir(), webhooktest.Start(t)
	n := start(t, dir)
	n.flip("d")
	n.stop()

	n = open(t, dir, webhooks.Endpoint{URL: receiver.URL}) // It ends before its first delivery.
	n.flip("d")
	n.stop()
	for round := 1; round <= 2; round++ {
		n = start(t, dir, webhooks.Endpoint{URL: receiver.URL})
		n.flip("d")
		n.await("d", wire.WebhookCurrent)
		n.stop()
	}
	var sequences []uint64
	for _, post := range receiver.Taken(6) {
		sequences = append(sequences, post.Data.Sequence)
	}
	require.Equal(t, []uint64{3, 4, 5, 6, 7, 8}, sequences)
}

func TestARefusedEventOutlivesARestartAndABackup(t *testing.T) {
	dir, flaky, sound := t.TempDir(), webhooktest.Start(t), webhooktest.Start(t)
	endpoints := []webhooks.Endpoint{{URL: flaky.URL}, {URL: sound.URL}}
	n := start(t, dir, endpoints...)
	n.openShop(1)
	flaky.Status.Store(http.StatusInternalServerError)
	refused := n.propose("clerk", relabel(0, "first", 0))
	status := n.await("shop", wire.WebhookFailing, wire.WebhookCurrent)[0]
	require.Equal(t, flaky.Tried(1)[0].ID, status.Failures[0].ID)
	require.Equal(t, 1, status.Pending)
	require.Positive(t, n.webhooks.Tries()[status.Name].Failed)
	var backup bytes.Buffer
	require.NoError(t, n.catalog.Backup(t.Context(), &backup, nil))
	n.stop()

	flaky.Status.Store(http.StatusOK)
	restored := t.TempDir()
	_, err := catalog.Restore(t.Context(), restored, bytes.NewReader(backup.Bytes()), int64(backup.Len()))
	require.NoError(t, err)
	for _, dir := range []string{dir, restored} { // Each makes an event 2 of its own.
		n = start(t, dir, endpoints...)
		n.await("shop", wire.WebhookCurrent, wire.WebhookCurrent)
		n.propose("clerk", relabel(0, "second", 0))
		n.await("shop", wire.WebhookCurrent, wire.WebhookCurrent)
		n.stop()
	}
	posts := flaky.Taken(4)
	require.Equal(t, refused.ID, posts[0].Data.Request)
	require.Equal(t, posts[0], posts[2])
	require.NotEqual(t, posts[1].ID, posts[3].ID)
}

func TestACursorKeepsWhatLaterEventsHavePassed(t *testing.T) {
	dir, receiver := t.TempDir(), webhooktest.Start(t)
	picky := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var n wire.Notification
		if json.NewDecoder(r.Body).Decode(&n) != nil || n.Data.Sequence == 2 {
			w.WriteHeader(http.StatusUnprocessableEntity)
		}
	}))
	defer picky.Close()
	n := start(t, dir, webhooks.Endpoint{Name: "ops", URL: picky.URL})
	n.openShop(1)
	for _, label := range []string{"one", "two", "three"} {
		n.propose("clerk", relabel(0, label, 0))
	}
	rafttest.Eventually(t, "two are taken", func() bool { return n.webhooks.Tries()["ops"].Delivered == 2 })
	n.stop()

	n = start(t, dir, webhooks.Endpoint{Name: "ops", URL: receiver.URL})
	n.await("shop", wire.WebhookCurrent)
	require.Len(t, receiver.Taken(1), 1)
	require.EqualValues(t, 2, receiver.Taken(1)[0].Data.Sequence)
}

func TestABacklogLongerThanTheQueueArrives(t *testing.T) {
	const count = 1100
	receiver := webhooktest.Start(t)
	n := open(t, t.TempDir(), webhooks.Endpoint{URL: receiver.URL})
	n.openShop(count)
	var serial atomic.Int64
	var clients sync.WaitGroup
	for range 32 {
		clients.Go(func() {
			for i := serial.Add(1); i <= count; i = serial.Add(1) {
				n.propose("clerk", relabel(int(i-1), fmt.Sprint(i), 0))
			}
		})
	}
	clients.Wait()
	n.webhooks.Start()
	n.await("shop", wire.WebhookCurrent)
	ids := map[string]bool{}
	for _, post := range receiver.Taken(count) {
		ids[post.ID] = true
	}
	require.Len(t, ids, count)
	require.Len(t, receiver.Tried(count), count)
}

func TestAReceiverThatNeverAnswersHoldsUpNothingElse(t *testing.T) {
	var answered atomic.Int32
	posted, sound := make(chan struct{}, 1), webhooktest.Start(t)
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		defer answered.Add(1)
		_, _ = io.Copy(io.Discard, r.Body)
		select {
		case posted <- struct{}{}:
		default:
		}
		<-r.Context().Done()
	}))
	t.Cleanup(silent.Close)
	n := start(t, t.TempDir(), webhooks.Endpoint{URL: silent.URL}, webhooks.Endpoint{URL: sound.URL})
	n.flip("d")
	<-posted
	for range 5 {
		n.flip("d")
	}
	require.Len(t, sound.Taken(12), 12)
	status := n.await("d", wire.WebhookSending, wire.WebhookCurrent)[0]
	require.Equal(t, 12, status.Pending+int(status.Unread))
	require.Zero(t, answered.Load(), "all that happened during the first post")
}

func TestASiteHasOnlyItsOwnWebhooks(t *testing.T) {
	t.Setenv("NORTH", webhooktest.Secret)
	endpoints := []webhooks.Endpoint{
		{Name: "core", URL: "https://127.0.0.1/", SecretEnv: "UNSET"}, {Name: "local", URL: "https://127.0.0.1/", SecretEnv: "NORTH", Enclave: "north"},
	}
	s, err := webhooks.New(nil, endpoints, "north", slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	require.Equal(t, map[string]webhooks.Tries{"local": {}}, s.Tries())
}

func TestDiscardingGivesUpOnlyWhatWaits(t *testing.T) {
	dir, receiver := t.TempDir(), webhooktest.Start(t)
	n := open(t, dir, webhooks.Endpoint{Name: "old", URL: receiver.URL})
	n.flip("d")
	n.stop()

	receiver.Status.Store(http.StatusGone)
	n = start(t, dir, webhooks.Endpoint{Name: "new", URL: receiver.URL})
	n.flip("d")
	require.EqualValues(t, 4, n.await("d", wire.WebhookFailing, wire.WebhookUnconfigured)[1].Unread)
	for _, name := range []string{"old", "new"} {
		_, err := n.webhooks.Discard(t.Context(), n.dataset("d"), "root", name)
		require.NoError(t, err)
	}
	_, err := n.webhooks.Discard(t.Context(), n.dataset("d"), "root", "old")
	require.True(t, fault.Is(err, fault.NotFound), err)
	n.stop()
	require.Contains(t, n.log.String(), "discarded")

	receiver.Status.Store(http.StatusOK)
	n = start(t, dir, webhooks.Endpoint{Name: "new", URL: receiver.URL})
	n.flip("d")
	n.await("d", wire.WebhookCurrent)
	require.Len(t, receiver.Taken(2), 2)
	require.EqualValues(t, 5, receiver.Taken(2)[0].Data.Sequence)
}

func TestFailuresFollowNoRedirectAndRepeatNoURL(t *testing.T) {
	elsewhere := webhooktest.Start(t)
	redirecting := httptest.NewServer(http.RedirectHandler(elsewhere.URL+"/hush", http.StatusTemporaryRedirect))
	defer redirecting.Close()
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelInfo)
	untrusted.StartTLS()
	defer untrusted.Close()
	n := start(t, t.TempDir(), webhooks.Endpoint{URL: redirecting.URL + "/hush"}, webhooks.Endpoint{URL: untrusted.URL + "/?key=hush"},
		webhooks.Endpoint{URL: "http://user:hush@" + rafttest.FreeAddress(t) + "/hush"})
	n.flip("d")
	list := n.await("d", wire.WebhookFailing, wire.WebhookFailing, wire.WebhookFailing)
	n.stop()
	for i, want := range []string{"answered 307", "certificate", "refused"} {
		require.Contains(t, list[i].Failures[0].Problem, want)
		require.Contains(t, n.log.String(), want)
	}
	require.NotRegexp(t, `hush|127\.0\.0\.1|whsec`, fmt.Sprint(list, n.log.String()))
	require.Empty(t, elsewhere.Tried(0))
}

func TestBadEndpointsAreRefusedWithoutTheirSecrets(t *testing.T) {
	const url = "https://127.0.0.1/hush"
	t.Setenv("GOOD", webhooktest.Secret)
	t.Setenv("BARE", "aHVzaA==")
	t.Setenv("BROKEN", "whsec_hush!")
	for want, endpoints := range map[string][]webhooks.Endpoint{
		"either url or urlEnv":     {{SecretEnv: "GOOD"}},
		"URL must be":              {{URL: "ftp://127.0.0.1/hush", SecretEnv: "GOOD"}},
		"URL must be one":          {{URLEnv: "BROKEN", SecretEnv: "GOOD"}},
		"urlEnv must be":           {{URLEnv: url, SecretEnv: "GOOD"}},
		"secretEnv must be":        {{URL: url}},
		"secretEnv must be the":    {{URL: url, SecretEnv: "whsec_hush"}},
		"UNSET, which should hold": {{URL: url, SecretEnv: "UNSET"}},
		"secret in BARE":           {{URL: url, SecretEnv: "BARE"}},
		"secret in BROKEN":         {{URL: url, SecretEnv: "BROKEN"}},
		"not a type of event":      {{URL: url, SecretEnv: "GOOD", Events: []string{"request.executing"}}},
		"is empty":                 {{URL: url, SecretEnv: "GOOD", Datasets: []string{}}},
		"a name has":               {{Name: "a/b", URL: url, SecretEnv: "GOOD"}},
		"different names":          {{URL: url, SecretEnv: "GOOD"}, {URL: url, SecretEnv: "GOOD"}},
	} {
		_, err := webhooks.New(nil, endpoints, "", slog.New(slog.DiscardHandler))
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hush")
	}
}

func TestAShortKeyIsWarnedOf(t *testing.T) {
	for secret, isShort := range map[string]bool{"whsec_aHVzaA==": true, webhooktest.Secret: false} {
		t.Setenv("KEY", secret)
		var log bytes.Buffer
		_, err := webhooks.New(nil, []webhooks.Endpoint{{URL: "https://127.0.0.1/", SecretEnv: "KEY"}}, "", slog.New(slog.NewTextHandler(&log, nil)))
		require.NoError(t, err)
		require.Equal(t, isShort, strings.Contains(log.String(), "may be guessed"))
	}
}

// BenchmarkProposals times graph-only actions without a webhook, and with one whose receiver shares the process.
func BenchmarkProposals(b *testing.B) {
	const parcels = 5000
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	for count, endpoints := range [][]webhooks.Endpoint{nil, {{URL: receiver.URL}}} {
		n := start(b, b.TempDir(), endpoints...)
		n.openShop(parcels)
		session := n.as("shop", "clerk")
		var serial atomic.Int64
		for _, clients := range []int{1, 16} {
			b.Run(fmt.Sprintf("webhooks=%d/clients=%d", count, clients), func(b *testing.B) {
				rafttest.CommitConcurrently(b, clients, &serial, func(i int64) error {
					_, err := session.Propose(b.Context(), relabel(int(i%parcels), fmt.Sprint(i), 0))
					return err
				})
				if count > 0 {
					n.await("shop", wire.WebhookCurrent)
				}
			})
		}
		n.stop()
	}
}
