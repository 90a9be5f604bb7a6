package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/wire"
)

// demoLinkLifetime ends the actors' tokens even if the demo is never started again to replace them.
const demoLinkLifetime = 7 * 24 * time.Hour

// demoActors are those among whom the demo's console can switch, with their grants. The link
// signs in as the first.
type demoActors struct {
	actors []wire.DemoActor
	grants []dataset.Grant
}

func newDemoActors() *demoActors {
	demo := new(demoActors)
	add := func(actor, role, limit, purpose string) {
		grant := dataset.Grant{Actor: actor, Roles: []string{role}, Expires: time.Now().Add(demoLinkLifetime)}
		if limit != "" {
			grant.Attributes = map[string]json.RawMessage{"region": []byte(`"KR"`), "approvalLimit": []byte(limit)}
		}
		demo.grants = append(demo.grants, grant)
		demo.actors = append(demo.actors, wire.DemoActor{Actor: actor, Purpose: purpose, Secret: rand.Text()})
	}
	add("engineer", wire.RoleAdmin, "", "Sees and manages it all")
	add("support-lead", "support-lead", "25", "Acts on KR orders, up to 25")
	add("approver", "approver", "100", "Approves in KR, up to 100")
	return demo
}

// createTokens stores the actors' tokens, in place of those of the last run.
func (d *demoActors) createTokens(ctx context.Context, catalog *dataset.Catalog) error {
	for i, actor := range d.actors {
		if _, err := catalog.Tokens.Put(ctx, "demo-"+actor.Actor, actor.Secret, d.grants[i]); err != nil {
			return err
		}
	}
	return nil
}

// link has its secret in the fragment, which a browser does not send.
func (d *demoActors) link(url string) string { return url + "/#demo=" + d.actors[0].Secret }
