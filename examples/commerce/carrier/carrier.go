// Package carrier is a mock of a parcel carrier that sells shipping upgrades over the HTTP executor
// protocol. It keeps a ledger of what it sold, and misbehaves on request.
//
// It does not protect itself from repeats: every call that reaches it is another purchase, so the
// ledger shows any call that was sent twice.
package carrier

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
)

// Service is the name by which the commerce example's contracts call the carrier.
const Service = "carrier"

const maxCallBytes = 1 << 20

// A Purchase is one line of the ledger.
type Purchase struct {
	Key          string      `json:"key"`
	Confirmation string      `json:"confirmation"`
	Order        string      `json:"order"`
	Service      string      `json:"service"`
	Cost         json.Number `json:"cost,omitempty"`
	Cancelled    bool        `json:"cancelled"`
}

// call is the part of an executor's request that the carrier reads.
type call struct {
	Object struct {
		ID string `json:"id"`
	} `json:"object"`
	Params struct {
		TargetService string `json:"targetService"`
	} `json:"params"`
	Context struct {
		IncrementalCost json.Number `json:"incrementalCost"`
	} `json:"context"`
	Compensates string `json:"compensates"`
}

type outcome struct {
	Status  string            `json:"status"`
	Result  map[string]string `json:"result,omitempty"`
	Message string            `json:"message,omitempty"`
}

// A Carrier is an http.Handler with these routes:
//
//	POST /upgrade           buy an upgrade
//	POST /cancel_upgrade    cancel one
//	GET  /{operation}/{key} the outcome of an earlier call
//	GET  /ledger            every purchase
type Carrier struct {
	*http.ServeMux

	mu       sync.Mutex
	ledger   []Purchase
	outcomes map[string]outcome // by operation and key
	faults   func(Step) Fault
}

// New returns a well-behaved carrier that has sold nothing.
func New() *Carrier {
	c := &Carrier{ServeMux: http.NewServeMux(), outcomes: map[string]outcome{}}
	c.HandleFunc("POST /upgrade", c.operation(Upgrade, c.upgradeLocked))
	c.HandleFunc("POST /cancel_upgrade", c.operation(Cancel, c.cancelLocked))
	c.HandleFunc("GET /{operation}/{key}", func(w http.ResponseWriter, r *http.Request) {
		c.answer(w, r, Lookup, func(Fault) outcome {
			if known, ok := c.outcomes["/"+r.PathValue("operation")+"/"+r.PathValue("key")]; ok {
				return known
			}
			return outcome{Status: "not_found"}
		})
	})
	c.HandleFunc("GET /ledger", func(w http.ResponseWriter, _ *http.Request) { reply(w, c.Ledger()) })
	return c
}

// Ledger returns the purchases in the order they were made, cancelled ones included.
func (c *Carrier) Ledger() []Purchase {
	c.mu.Lock()
	defer c.mu.Unlock()
	return append([]Purchase{}, c.ledger...)
}

func (c *Carrier) operation(step Step, perform func(key string, asked call) outcome) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var asked call
		key := r.Header.Get("Idempotency-Key")
		// Only once the whole body is read does net/http notice a caller that hangs up.
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxCallBytes))
		if err != nil || json.Unmarshal(body, &asked) != nil || key == "" {
			http.Error(w, "a call needs a JSON body and an Idempotency-Key", http.StatusBadRequest)
			return
		}
		c.answer(w, r, step, func(fault Fault) outcome {
			result := outcome{Status: "failed", Message: "The carrier has no capacity."}
			if fault != Decline {
				result = perform(key, asked)
			}
			if fault == Partial {
				result.Status, result.Message = "partial", "The charge went through, but no pickup was booked."
			}
			c.outcomes[r.URL.Path+"/"+key] = result
			return result
		})
	}
}

func (c *Carrier) upgradeLocked(key string, asked call) outcome {
	confirmation := fmt.Sprintf("QW-%06d", len(c.ledger)+1)
	c.ledger = append(c.ledger, Purchase{
		Key: key, Confirmation: confirmation, Order: asked.Object.ID,
		Service: asked.Params.TargetService, Cost: asked.Context.IncrementalCost,
	})
	return outcome{Status: "succeeded", Result: map[string]string{"confirmation": confirmation}}
}

func (c *Carrier) cancelLocked(_ string, asked call) outcome {
	i := slices.IndexFunc(c.ledger, func(p Purchase) bool { return p.Key == asked.Compensates })
	if i < 0 {
		return outcome{Status: "failed", Message: "The carrier has no such purchase."}
	}
	c.ledger[i].Cancelled = true
	return outcome{Status: "succeeded"}
}

func reply[T any](w http.ResponseWriter, value T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // fails only if the caller has gone
}
