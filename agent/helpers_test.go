package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/agent/chat"
	"github.com/onticdb/ontic/agent/scripted"
	"github.com/onticdb/ontic/api"
	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/examples/commerce"
	"github.com/onticdb/ontic/examples/commerce/carrier"
	"github.com/onticdb/ontic/service"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A shop is a real server with the commerce example in it.
type shop struct {
	lead, approver, admin *client.Dataset
	carrier               *carrier.Carrier
}

func newShop(t *testing.T) shop {
	t.Helper()
	const name = "commerce"
	catalog := must(dataset.Open(t.TempDir(), dataset.Config{}))
	t.Cleanup(func() { catalog.Close() })
	must(catalog.Load(t.Context(), name, dataset.Load{Documents: slices.Values([]dataset.Document{commerce.Data})}))
	must(catalog.Apply(t.Context(), name, dataset.Apply{Package: must(commerce.Package())}))
	mock := carrier.New()
	outside := httptest.NewServer(mock)
	t.Cleanup(outside.Close)
	config := service.Config{Services: map[string]actions.HTTPService{carrier.Service: {URL: outside.URL}}}
	log := slog.New(slog.DiscardHandler)
	node := must(service.New(catalog, config, log))
	server := must(api.New(node, api.Config{}, log))
	listener := must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	stopped := make(chan error)
	go func() {
		stopped <- node.Run(t.Context(), func(ctx context.Context) error { return server.Serve(ctx, listener) })
	}()
	t.Cleanup(func() {
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	})
	as := func(role, limit string) *client.Dataset {
		attributes := map[string]json.RawMessage{"region": json.RawMessage(`"KR"`), "approvalLimit": json.RawMessage(limit)}
		secret, _, err := catalog.Tokens.Create(t.Context(), dataset.Grant{Actor: role, Roles: []string{role}, Attributes: attributes})
		c := must(client.New(listener.Addr().String(), must(secret, err)))
		context.AfterFunc(t.Context(), c.Close)
		return c.Dataset(name)
	}
	return shop{as("support-lead", "25"), as("approver", "100"), as("admin", "0"), mock}
}

func playing(t *testing.T, prices *chat.Prices, turns ...scripted.Turn) *chat.Model {
	server := httptest.NewServer(scripted.New(turns))
	t.Cleanup(server.Close)
	return must(chat.New(chat.Config{URL: server.URL, Name: "scripted", Prices: prices}))
}

func runScript(t *testing.T, config Config, turns ...scripted.Turn) *Result {
	if config.Model == nil {
		config.Model = playing(t, nil, turns...)
	}
	return must(must(New(config)).Run(t.Context(), "Look after ord-4821."))
}

func turn(calls ...scripted.Call) scripted.Turn { return scripted.Turn{Calls: calls} }

func forever(calls ...scripted.Call) scripted.Turn { return scripted.Turn{Calls: calls, Repeat: true} }

func using(tool, arguments string) scripted.Call {
	return scripted.Call{Tool: tool, Arguments: arguments}
}

func getOrder(id string) scripted.Call {
	return using(getObject, fmt.Sprintf(`{"object_type":"Order","object_id":%q}`, id))
}

// expedite takes further arguments as JSON members, each with its comma.
func expedite(id, service string, more ...string) scripted.Call {
	return using("propose_action", fmt.Sprintf(`{%s"action_type":"expedite_shipment","object_id":%q,"params":`+
		`{"orderId":%[2]q,"orderVersion":"$version(%[2]s)","targetService":%q,"reason":"It is running late."}}`, strings.Join(more, ""), id, service))
}

func answer(text string) scripted.Turn {
	return turn(using(RespondTool, fmt.Sprintf(`{"kind":"answer","text":%q}`, text)))
}

// course sums a run up: each call of the model's with its error, and then the ending.
func course(r *Result) string {
	var words []string
	for _, e := range r.Trace {
		switch {
		case e.Kind == CallEvent && e.Error != nil:
			words = append(words, e.Tool+":"+string(e.Error.Code))
		case e.Kind == CallEvent:
			words = append(words, e.Tool)
		}
	}
	return strings.TrimSpace(fmt.Sprint(strings.Join(words, " "), " -> ", r.Outcome, " ", r.Reason))
}

func expectCourse(t *testing.T, r *Result, want string) {
	t.Helper()
	if got := course(r); got != want {
		t.Errorf("got  %s (%s)\nwant %s", got, r.Text, want)
	}
}

// A tap runs before each call on its way to the server.
type tap struct {
	*client.Dataset
	before func(ctx context.Context, name string, arguments json.RawMessage)
}

func (t tap) CallTool(ctx context.Context, name string, arguments json.RawMessage) (json.RawMessage, error) {
	t.before(ctx, name, arguments)
	return t.Dataset.CallTool(ctx, name, arguments)
}
