// Command embedded runs the commerce example inside its own process, with no server: it installs the
// package, loads the data, and has an actor buy an upgrade from a carrier that is a Go value.
//
//	go run ./examples/embedded
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"sync"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/examples/commerce"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/policy"
)

func main() {
	dir, err := os.MkdirTemp("", "ontic")
	if err == nil {
		err = errors.Join(run(context.Background(), dir), os.RemoveAll(dir))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, dir string) (err error) {
	catalog, err := dataset.Open(dir, dataset.Config{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, catalog.Close()) }()
	shop, err := install(ctx, catalog)
	if err != nil {
		return err
	}
	service := actions.Start(catalog, actions.Config{Executors: map[string]actions.Executor{"carrier": new(carrier)}})
	defer service.Close()

	// The program vouches for its actors. The package's policy decides what each may see and do.
	lead := &policy.Actor{
		ID: "lead", Roles: []string{"support-lead"},
		Attributes: map[string]json.RawMessage{"region": []byte(`"KR"`), "approvalLimit": []byte(`25`)},
	}
	if err := showOrders(ctx, shop.As(lead), "ord-4821", "ord-7310"); err != nil {
		return err
	}
	request, err := service.As(shop, lead).Propose(ctx, actions.Proposal{
		Action: "expedite_shipment", ObjectID: "ord-4821", IdempotencyKey: "first",
		Params: []byte(`{"orderId": "ord-4821", "orderVersion": 1, "targetService": "two_day", "reason": "The pickup was missed."}`),
	})
	if err != nil {
		return err
	}
	fmt.Println(request.Action, request.State, string(request.Result))
	return showOrders(ctx, shop.As(lead), "ord-4821")
}

func install(ctx context.Context, catalog *dataset.Catalog) (*dataset.Dataset, error) {
	pkg, err := commerce.Package() // ontology.Read takes a folder
	if err != nil {
		return nil, err
	}
	write := dataset.Write{Actor: "installer"}
	if _, err := catalog.Apply(ctx, "shop", dataset.Apply{Write: write, Package: pkg}); err != nil {
		return nil, err
	}
	if _, err := catalog.Load(ctx, "shop", dataset.Load{Write: write, Documents: slices.Values([]dataset.Document{commerce.Data})}); err != nil {
		return nil, err
	}
	return catalog.Get("shop")
}

// showOrders reads one snapshot, as an actor sees it.
func showOrders(ctx context.Context, access dataset.Access, ids ...string) error {
	reader, err := access.Read(ctx, dataset.At{})
	if err != nil {
		return err
	}
	defer reader.Close()
	view, err := reader.Objects()
	if err != nil {
		return err
	}
	for _, id := range ids {
		_, version, err := view.Get(objects.GetRequest{Type: "Order", ID: id})
		if failure, coded := errors.AsType[*dataset.Error](err); coded {
			fmt.Println(id, "is", failure.Code)
		} else if err != nil {
			return err
		} else {
			fmt.Println(id, "is at version", version)
		}
	}
	return nil
}

// A carrier sells upgrades, and remembers each by its key. A real one must do so across restarts.
type carrier struct{ sold sync.Map }

func (c *carrier) Call(ctx context.Context, call actions.Call) (actions.Outcome, error) {
	c.sold.Store(call.Key, true)
	return c.Lookup(ctx, call)
}

func (c *carrier) Lookup(_ context.Context, call actions.Call) (actions.Outcome, error) {
	if _, known := c.sold.Load(call.Key); !known {
		return actions.Outcome{Status: actions.StatusNotFound}, nil
	}
	return actions.Outcome{Status: actions.StatusSucceeded, Result: []byte(`{"confirmation":"QW-000001"}`)}, nil
}
