package agent

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/onticdb/ontic/client"
)

// changingShipment returns the lead's tools, on which the order's shipment changes before the nth call.
func changingShipment(s shop, n int) tap {
	return tap{s.lead, func(ctx context.Context, _ string, _ json.RawMessage) {
		if n--; n == 0 {
			must(s.admin.Update(ctx, client.Update{Text: `PREFIX c: <https://example.org/commerce/ns#> PREFIX id: <https://example.org/commerce/id/>
				DELETE { id:shp-9904 c:status ?old } INSERT { id:shp-9904 c:status "in_transit" } WHERE { id:shp-9904 c:status ?old }`}))
		}
	}}
}

func TestAProposalRestsOnWhatTheModelRead(t *testing.T) {
	const order = "ord-4821"
	read, shipment := turn(getOrder(order)), turn(using(getObject, `{"object_type":"Shipment","object_id":"shp-9904"}`))
	propose, done := turn(expedite(order, "two_day")), answer("It is done for ord-4821.")

	t.Run("the shipment changes after it was read", func(t *testing.T) {
		s := newShop(t)
		r := runScript(t, Config{Tools: changingShipment(s, 3)}, read, shipment, propose, propose, done)
		expectCourse(t, r, "get_object get_object propose_action:STALE_VERSION propose_action respond -> answered")
		if trace := string(mustEncode(r.Trace)); !strings.Contains(trace, "status of shp-9904") || !strings.Contains(trace, "in_transit") {
			t.Errorf("the change is not named, or was not read again: %s", trace)
		}
	})
	t.Run("it changes before it is read", func(t *testing.T) {
		s := newShop(t)
		r := runScript(t, Config{Tools: changingShipment(s, 2)}, read, shipment, propose, done)
		expectCourse(t, r, "get_object get_object propose_action respond -> answered")
	})
}
