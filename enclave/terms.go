package enclave

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/policy"
)

// CoreSite names the core where a site's name is expected. No enclave can have it.
const CoreSite = "core"

// Terms are what the core and one enclave have agreed. Each side acts on its own copy, so nothing
// that an enclave changes in its copy widens what the core accepts.
type Terms struct {
	// Dataset is the core's dataset that the enclave works on, under the same name.
	Dataset string `yaml:"dataset"`
	// BundleKeys are the files of the core's public keys, and DeltaKeys those of the enclave's.
	BundleKeys []string `yaml:"bundleKeys"`
	DeltaKeys  []string `yaml:"deltaKeys"`
	// ReadAs is whose view of the core's data a bundle carries. Without it a bundle carries none.
	ReadAs *Identity `yaml:"readAs,omitempty"`
	// Actors and Actions are all that the enclave may speak for.
	Actors  map[string]Identity `yaml:"actors"`
	Actions []string            `yaml:"actions"`
}

// An Identity is what the core's policy is told about an actor. A delta's own claims never count.
type Identity struct {
	Roles      []string       `yaml:"roles"`
	Attributes map[string]any `yaml:"attributes,omitempty"`
}

func (i Identity) actor(id string) (*policy.Actor, error) {
	actor := &policy.Actor{ID: id, Roles: i.Roles, Attributes: map[string]json.RawMessage{}}
	for name, value := range i.Attributes {
		encoded, err := json.Marshal(value)
		if err != nil {
			return nil, fmt.Errorf("the attribute %s of %s is not a JSON value: %w", name, id, err)
		}
		actor.Attributes[name] = encoded
	}
	return actor, nil
}

// Check reports the first term that cannot be right.
func (t *Terms) Check() error {
	switch {
	case t.Dataset == "":
		return errors.New("it needs a dataset")
	case len(t.BundleKeys) == 0 || len(t.DeltaKeys) == 0:
		return errors.New("it needs bundleKeys and deltaKeys, the .pub files of 'ontic bundle keygen'")
	}
	for id, identity := range t.Actors {
		if _, err := identity.actor(id); err != nil {
			return err
		}
	}
	if t.ReadAs != nil {
		_, err := t.ReadAs.actor("readAs")
		return err
	}
	return nil
}

// reader returns the actor whose view an enclave's bundles have, or nil if they have no data.
func (t *Terms) reader(enclave string) (*policy.Actor, error) {
	if t.ReadAs == nil {
		return nil, nil
	}
	return t.ReadAs.actor("enclave:" + enclave)
}

// grantedActor returns an actor as the core knows it.
func (t *Terms) grantedActor(id string) (*policy.Actor, error) {
	identity, granted := t.Actors[id]
	if !granted {
		return nil, fault.New(fault.Forbidden, "the enclave may not speak for the actor %.200q", id)
	}
	return identity.actor(id)
}

func (t *Terms) checkAction(name string) error {
	if !slices.Contains(t.Actions, name) {
		return fault.New(fault.Forbidden, "the enclave was not granted the action %.200q", name)
	}
	return nil
}
