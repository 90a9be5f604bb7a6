package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"time"

	"github.com/onticdb/ontic/api"
	"github.com/onticdb/ontic/dataset"
)

// demoLinkLifetime ends the actors' tokens even if the demo is never started again to replace them.
const demoLinkLifetime = 7 * 24 * time.Hour

// A demoCast is the actors among whom the demo's console can switch, with their grants. The link
// signs in as the first.
type demoCast struct {
	actors []api.DemoActor
	grants []dataset.Grant
}

func newDemoCast() *demoCast {
	cast := new(demoCast)
	add := func(actor, role, limit, purpose string) {
		grant := dataset.Grant{Actor: actor, Roles: []string{role}, Expires: time.Now().Add(demoLinkLifetime)}
		if limit != "" {
			grant.Attributes = map[string]json.RawMessage{"region": []byte(`"KR"`), "approvalLimit": []byte(limit)}
		}
		cast.grants = append(cast.grants, grant)
		cast.actors = append(cast.actors, api.DemoActor{Actor: actor, Purpose: purpose, Secret: rand.Text()})
	}
	add("engineer", api.RoleAdmin, "", "Sees and manages it all")
	add("support-lead", "support-lead", "25", "Acts on KR orders, up to 25")
	add("approver", "approver", "100", "Approves in KR, up to 100")
	return cast
}

// enrol stores the actors' tokens, in place of those of the last run.
func (c *demoCast) enrol(ctx context.Context, catalog *dataset.Catalog) error {
	for i, actor := range c.actors {
		if _, err := catalog.Tokens.Put(ctx, "demo-"+actor.Actor, actor.Secret, c.grants[i]); err != nil {
			return err
		}
	}
	return nil
}

// link has its secret in the fragment, which a browser does not send.
func (c *demoCast) link(url string) string { return url + "/#demo=" + c.actors[0].Secret }
