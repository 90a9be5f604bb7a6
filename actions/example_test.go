package actions_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"slices"
	"sync"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/examples/commerce"
	"github.com/onticdb/ontic/policy"
)

// A memoryCarrier sells upgrades, and remembers each by its key. A real one must do so across restarts.
type memoryCarrier struct{ sold sync.Map }

func (c *memoryCarrier) Call(ctx context.Context, call actions.Call) (actions.Outcome, error) {
	c.sold.Store(call.Key, true)
	return c.Lookup(ctx, call)
}

func (c *memoryCarrier) Lookup(_ context.Context, call actions.Call) (actions.Outcome, error) {
	if _, known := c.sold.Load(call.Key); !known {
		return actions.Outcome{Status: actions.StatusNotFound}, nil
	}
	return actions.Outcome{Status: actions.StatusSucceeded, Result: []byte(`{"confirmation":"QW-000001"}`)}, nil
}

// A support lead asks for an upgrade that costs more than the lead's limit. The request waits until
// another actor approves it, and only then is the carrier called.
func Example() {
	ctx := context.Background()
	dir := orExit(os.MkdirTemp("", "ontic"))
	defer os.RemoveAll(dir)
	catalog := orExit(dataset.Open(dir, dataset.Config{}))
	defer catalog.Close()
	orExit(catalog.Apply(ctx, "shop", dataset.Apply{Package: orExit(commerce.Package())}))
	orExit(catalog.Load(ctx, "shop", dataset.Load{Documents: slices.Values([]dataset.Document{commerce.Data})}))
	shop := orExit(catalog.Get("shop"))

	service := actions.Start(catalog, actions.Config{Executors: map[string]actions.Executor{"carrier": new(memoryCarrier)}})
	defer service.Close()

	// The program vouches for its actors. The package's policy decides what each may do.
	lead := &policy.Actor{
		ID: "lead", Roles: []string{"support-lead"},
		Attributes: map[string]json.RawMessage{"region": []byte(`"KR"`), "approvalLimit": []byte(`25`)},
	}
	manager := &policy.Actor{
		ID: "manager", Roles: []string{"approver"},
		Attributes: map[string]json.RawMessage{"region": []byte(`"KR"`), "approvalLimit": []byte(`100`)},
	}

	request := orExit(service.As(shop, lead).Propose(ctx, actions.Proposal{
		Action: "expedite_shipment", ObjectID: "ord-4821", IdempotencyKey: "first",
		Params: []byte(`{"orderId": "ord-4821", "orderVersion": 1, "targetService": "next_day", "reason": "The pickup was missed."}`),
	}))
	fmt.Println(request.State)

	request = orExit(service.As(shop, manager).Approve(ctx, request.ID, "A gold customer."))
	fmt.Println(request.State, string(request.Result))
	// Output:
	// needs_approval
	// succeeded {"confirmation":"QW-000001"}
}

func orExit[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
