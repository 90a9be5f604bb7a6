// Package contracts compiles the action contracts of an ontology package, and evaluates their parts.
// It keeps no state and calls nothing outside; package actions does that.
//
// [Compile] checks each YAML file under actions/ against the package's shapes, and returns a [Set].
// For one request, a [Contract] is then used in this order: CheckParams, Bind, CheckPreconditions,
// BindContext, NeedsApproval, CheckCalls and ApplyEffects; after any outside calls BindResult and ApplyResult; and
// last Verify. The [Bindings] carry the request's values from each step to the SPARQL of the next.
package contracts

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/onticdb/ontic/internal/toolschema"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
)

// A Contract says what an action takes, requires and does. It is immutable.
type Contract struct {
	// incomplete is why a shape or a reference that the contract names cannot be checked in full, or nil.
	incomplete error

	Name        string   `yaml:"name"`
	Version     int      `yaml:"version"`
	Description string   `yaml:"description"`
	Targets     []string `yaml:"targets"`
	Toolsets    []string `yaml:"toolsets"`
	Reversible  bool     `yaml:"reversible"`
	// IDParam and VersionParam name parameters that must hold the target's ID and its version.
	IDParam      string `yaml:"idParam"`
	VersionParam string `yaml:"versionParam"`
	// Evidence names the context columns that whoever may read a request may read too.
	Evidence []string `yaml:"evidence"`
	// GovernedBy names the context column that holds the governing policy object.
	GovernedBy string  `yaml:"governedBy"`
	Calls      []Call  `yaml:"calls"`
	Retries    Retries `yaml:"retries"`
	// RequireReadAt refuses a proposal that does not say at which commit its facts were read.
	RequireReadAt bool `yaml:"requireReadAt"`
	// Fresh has the longest lag that a request may be decided on, by the name of the source.
	Fresh map[string]time.Duration `yaml:"fresh"`

	// Input and Output are JSON Schemas. Input spells out that undeclared params are refused. Output may be nil.
	Input  json.RawMessage `yaml:"-"`
	Output json.RawMessage `yaml:"-"`
	// ParamsSchema and ResultSchema are the same for models and generated clients. ResultSchema may be nil.
	ParamsSchema, ResultSchema *toolschema.Schema `yaml:"-"`
	// Types are the Targets, resolved.
	Types    []*objects.Type `yaml:"-"`
	Approval Approval        `yaml:"-"`

	schema        *objects.Schema
	input, output *jsonschema.Schema
	// These say that the conditions or the context, and that the changes, depend on the ID of the request.
	checksUseRequest, changesUseRequest bool

	names           []string // of the pre-bound variables; Bindings are in this order
	params, results []variable
	reads           map[rdf.Term]bool
	modifies        []permission
	preconditions   []condition
	postconditions  []condition
	context         *contextQuery
	approval        []comparison
	meaning         string // See [Set.Changed].
	usesActor       bool
	effects         []operation
	onResult        []operation
}

// A Call is one request to an outside service, or one transaction on a source.
type Call struct {
	Service   string `yaml:"service"`
	Operation string `yaml:"operation"`
	// Compensate, if set, is the service's operation that undoes this one.
	Compensate string `yaml:"compensate"`
	// HTTP, if set, maps the call to an API of its own shape. Operation is then only a name.
	HTTP *httpCall `yaml:"http"`

	// Source takes the place of Service. SQL is then the transaction, and Undo the one that compensates it.
	Source string      `yaml:"source"`
	SQL    []Statement `yaml:"sql"`
	Undo   []Statement `yaml:"undo"`
}

// Callee returns the name of the service or the source.
func (c Call) Callee() string { return cmp.Or(c.Source, c.Service) }

// A Recovery is what can be done about a try whose outcome is not known.
type Recovery struct {
	// Lookup says that the service can be asked for the outcome.
	Lookup bool
	// Idempotent says that the service acts at most once on a key, so the try can be repeated.
	Idempotent bool
}

// Recovery returns that of the call, or of its compensation. Pending is as for [MappedCall.CanLookUp].
func (c Call) Recovery(undo bool, pending json.RawMessage) Recovery {
	h := c.HTTP
	if h != nil && undo {
		h = h.Undo
	}
	if h == nil {
		return Recovery{Lookup: true, Idempotent: true}
	}
	return Recovery{Lookup: h.canLookUp(pending), Idempotent: h.Idempotent}
}

// A document is a contract file.
type document struct {
	Contract `yaml:",inline"`

	InputSchema   map[string]any      `yaml:"input"`
	OutputSchema  map[string]any      `yaml:"output"`
	References    map[string]string   `yaml:"references"`
	Reads         []string            `yaml:"reads"`
	Modifies      map[string][]string `yaml:"modifies"`
	Preconditions []conditionDocument `yaml:"preconditions"`
	ContextQuery  string              `yaml:"context"`
	Approval      approvalDocument    `yaml:"approval"`
	Effects       string              `yaml:"effects"`
	OnResult      string              `yaml:"onResult"`
	Verify        []conditionDocument `yaml:"verify"`
}

const maxCalls = 16

var (
	namePattern      = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]{0,63}$`)
	operationPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)
)

func (c *compiler) identity() error {
	switch {
	case !namePattern.MatchString(c.Name):
		return fmt.Errorf("name: %q must be up to 64 letters, digits and underscores", c.Name)
	case c.Version < 1:
		return errors.New("version: give a whole number from 1")
	case len(c.Targets) == 0:
		return errors.New("targets: name at least one object type")
	case c.doc.Effects == "" && len(c.Calls) == 0:
		return errors.New("the action does nothing: give it effects or calls")
	case len(c.Calls) == 0 && (c.doc.OnResult != "" || c.doc.OutputSchema != nil):
		return errors.New("output and onResult are about the result of calls, and there are none")
	}
	for _, name := range c.Targets {
		t, err := c.schema.Type(name)
		if err != nil {
			return fmt.Errorf("targets: %w", err)
		}
		c.Types = append(c.Types, t)
	}
	return nil
}

func (c *compiler) calls() error {
	if len(c.Calls) > maxCalls {
		return fmt.Errorf("calls: there may be at most %d", maxCalls)
	}
	for place := range c.Calls {
		call := &c.Calls[place]
		if err := cmp.Or(c.mappedCall(call), c.writeBack(call)); err != nil {
			return fmt.Errorf("calls[%d]: %w", place, err)
		}
		names := []string{call.Callee(), call.Operation, cmp.Or(call.Compensate, call.Operation)}
		if i := slices.IndexFunc(names, func(name string) bool { return !operationPattern.MatchString(name) }); i >= 0 {
			return fmt.Errorf("calls: a service or an operation is up to 64 letters, digits, '_' and '-', not %q", names[i])
		}
	}
	return nil
}
