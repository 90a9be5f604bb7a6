package contracts

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/sized"
	"github.com/onticdb/ontic/internal/strictjson"
	"github.com/onticdb/ontic/internal/toolschema"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sparql/algebra"
)

// Bindings are the terms of a contract's pre-bound variables, for one request. The members of its lists
// follow them, each list ended by the zero Term.
type Bindings []rdf.Term

// The places of the variables that every contract has.
const (
	thisSlot = iota
	actorSlot
	requestSlot
	nowSlot
)

const resultPrefix = "result_"

// A variable is a parameter, or a member of the result, as the contract's SPARQL sees it.
type variable struct {
	name   string
	slot   int
	schema *jsonschema.Schema
	// alwaysBound says that the value is always there, and always a single term or a list.
	alwaysBound bool
	// refers is the type of the object whose ID the member holds, or nil.
	refers *objects.Type
	list   *list // nil unless it is a param that is a list
}

var variablePattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

func (c *compiler) declare(name string) (slot int, err error) {
	if slices.Contains(c.names, name) {
		return 0, fmt.Errorf("the name %s is taken by another variable", name)
	}
	c.names = append(c.names, name)
	return len(c.names) - 1, nil
}

func (c *compiler) declareMembers(schema *jsonschema.Schema, prefix string) (members []variable, err error) {
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		if !variablePattern.MatchString(name) {
			return nil, fmt.Errorf("the property %q must be named with letters, digits and underscores", name)
		}
		m := variable{name: name, schema: schema.Properties[name]}
		if prefix == "" {
			m.list = listOf(m.schema)
		}
		neverNull := isScalar(m.schema) || m.list != nil && len(m.schema.Types.ToStrings()) == 1
		m.alwaysBound = (slices.Contains(schema.Required, name) || m.schema.Default != nil) && neverNull
		if m.slot, err = c.declare(prefix + name); err != nil {
			return nil, err
		}
		members = append(members, m)
	}
	return members, nil
}

func isScalar(s *jsonschema.Schema) bool {
	switch {
	case s.Types != nil:
		return !slices.ContainsFunc(s.Types.ToStrings(), func(name string) bool { return name == "object" || name == "array" || name == "null" })
	case s.Enum != nil:
		return !slices.ContainsFunc(s.Enum.Values, func(value any) bool { return literal(value, s).IsZero() })
	default:
		return false
	}
}

func (c *compiler) inputs() (err error) {
	c.names = []string{thisSlot: "this", actorSlot: "actor", requestSlot: "request", nowSlot: "now"}
	document := c.doc.InputSchema
	if document == nil {
		document = map[string]any{"type": "object", "additionalProperties": false}
	}
	if _, c.input, err = compileSchema(document); err == nil {
		c.params, err = c.declareMembers(c.input, "")
	}
	if err == nil {
		closeObjects(document, c.input)
		c.Input, c.input, err = compileSchema(document)
	}
	if err != nil {
		return fmt.Errorf("input: %w", err)
	}
	c.ParamsSchema = toolschema.New(c.Input)
	for key, name := range map[string]string{"idParam": c.IDParam, "versionParam": c.VersionParam} {
		if m := c.param(name); name != "" && (m == nil || !m.alwaysBound || m.list != nil) {
			return fmt.Errorf("%s: %q is not a required string or number of the input", key, name)
		}
	}
	for name, typeName := range c.doc.References {
		m := c.param(name)
		if m == nil {
			return fmt.Errorf("references: %q is not a property of the input", name)
		}
		if m.refers, err = c.schema.Type(typeName); err != nil {
			return fmt.Errorf("references: %w", err)
		}
		if m.list != nil {
			m.list.used = true
		} else if mayBeArray(m.schema) {
			c.incomplete = fault.New(fault.InvalidArguments,
				"action %s: references: %s would not be checked; a list of IDs has type: array and items: {type: string}", c.Name, name)
		}
	}
	return nil
}

func (c *Contract) param(name string) *variable {
	if i := slices.IndexFunc(c.params, func(m variable) bool { return m.name == name }); i >= 0 {
		return &c.params[i]
	}
	return nil
}

// namesBeforeCalls returns the variables but the results, which are declared last.
func (c *Contract) namesBeforeCalls() []string { return c.names[:len(c.names)-len(c.results)] }

func (c *compiler) outputs() (err error) {
	if c.doc.OutputSchema == nil {
		return nil
	}
	if c.Output, c.output, err = compileSchema(c.doc.OutputSchema); err == nil {
		c.ResultSchema = toolschema.New(c.Output)
		c.results, err = c.declareMembers(c.output, resultPrefix)
	}
	if err != nil {
		return fmt.Errorf("output: %w", err)
	}
	return nil
}

// DecodeParams reads parameters into the form in which equal ones encode alike.
func DecodeParams(text json.RawMessage) (Values, error) {
	params, err := decodeValues(text)
	if err == nil {
		err = strictjson.CheckUnambiguous(text)
	}
	if err != nil {
		return nil, fault.New(fault.InvalidArguments, "params: %w", err)
	}
	return params, nil
}

// DecodeResult reads the result of a call. It takes a repeated key, since a refusal would undo a call
// that has succeeded.
func DecodeResult(text json.RawMessage) (Values, error) { return decodeValues(text) }

// CheckParams returns parameters with their defaults, if they fit the input schema.
func (c *Contract) CheckParams(params Values) (Values, error) {
	params = withDefaults(params, c.params)
	var err error
	for _, m := range c.params {
		err = cmp.Or(err, m.checkLength(params))
	}
	if err == nil {
		err = validate(c.input, params)
	}
	if err != nil {
		return nil, fault.New(fault.InvalidArguments, "the params do not fit %s: %w", c.Name, err)
	}
	return params, nil
}

func withDefaults(values Values, members []variable) Values {
	for _, m := range members {
		if _, given := values[m.name]; !given && m.schema.Default != nil {
			values = maps.Clone(values)
			values[m.name] = *m.schema.Default
		}
	}
	return values
}

// An Invocation is what a request gives to its contract.
type Invocation struct {
	Target         rdf.Term
	Actor, Request string
	Time           time.Time
	// Params have passed [Contract.CheckParams].
	Params Values
}

// Bind turns an invocation into terms. The objects that parameters refer to must be in visible.
func (c *Contract) Bind(in Invocation, visible objects.View) (_ Bindings, err error) {
	b := make(Bindings, len(c.names))
	b[thisSlot], b[actorSlot], b[requestSlot] = in.Target, rdf.String(in.Actor), rdf.String(in.Request)
	b[nowSlot] = rdf.Typed(in.Time.UTC().Format(time.RFC3339Nano), vocab.XSDDateTime)
	for _, m := range c.params {
		b[m.slot] = literal(in.Params[m.name], m.schema)
		switch {
		case m.isUsedList():
			b, err = m.appendMembers(b, in.Params, visible)
		case m.refers != nil && !b[m.slot].IsZero():
			b[m.slot], err = visible.Find(m.refers, b[m.slot].Value())
		case m.refers != nil && in.Params[m.name] != nil: // It would reach a service unchecked.
			err = fault.New(fault.InvalidArguments, "params.%s must be one ID, as its schema does not make it a list of IDs", m.name)
		}
		if err != nil {
			return nil, err
		}
	}
	return b, nil
}

// ForRequest returns a copy of the bindings with another ID of the request.
func (b Bindings) ForRequest(id string) Bindings {
	b = slices.Clone(b)
	b[requestSlot] = rdf.String(id)
	return b
}

// WithIDs returns a copy of the bindings in which each object is its present ID, or nil if no call sends bindings.
func (c *Contract) WithIDs(b Bindings) Bindings {
	if !slices.ContainsFunc(c.Calls, func(call Call) bool { return call.HTTP != nil || len(call.SQL) > 0 }) {
		return nil
	}
	b = slices.Clone(b)
	for i, term := range b {
		if term.IsResource() {
			b[i] = rdf.String(c.schema.ID(term))
		}
	}
	return b
}

func (c *compiler) namesRequest(vars algebra.Vars) bool {
	return slices.ContainsFunc(vars, func(v algebra.VarInfo) bool { return v.Name == c.names[requestSlot] })
}

// UsesRequest reports whether the checks or the changes depend on the ID of the request.
func (c *Contract) UsesRequest() bool { return c.checksUseRequest || c.changesUseRequest }

// InputOfChecks returns a text that is the same for two bindings only if the conditions and the context
// cannot tell them apart. A proposal gets another ID if others overtake it, and few contracts use it.
func (c *Contract) InputOfChecks(b Bindings) string { return c.inputOf(b, c.checksUseRequest) }

// InputOfChanges is InputOfChecks for the effects and what records the result.
func (c *Contract) InputOfChanges(b Bindings) string { return c.inputOf(b, c.changesUseRequest) }

func (c *Contract) inputOf(b Bindings, withRequest bool) string {
	input := sized.Append(nil, c.Name)
	for slot, term := range b {
		if slot != requestSlot || withRequest {
			input = sized.Append(input, term.Key())
		}
	}
	return string(input)
}

// BindResult adds the result of the calls, if it fits the output schema.
func (c *Contract) BindResult(b Bindings, result json.RawMessage) error {
	if c.output == nil {
		return nil
	}
	values, err := decodeValues(result)
	if err == nil {
		values = withDefaults(values, c.results)
		err = validate(c.output, values)
	}
	if err != nil {
		return fault.New(fault.InvalidArguments, "the result does not fit the output schema of %s: %w", c.Name, err)
	}
	for _, m := range c.results {
		b[m.slot] = literal(values[m.name], m.schema)
	}
	return nil
}

// literal returns the term of a JSON string, number or boolean, and otherwise the zero Term.
func literal(value any, schema *jsonschema.Schema) rdf.Term {
	switch value := value.(type) {
	case bool:
		return rdf.Typed(strconv.FormatBool(value), vocab.XSDBoolean)
	case json.Number:
		// The datatype follows the schema, so that a price of 5 is a decimal like one of 5.5.
		if strings.Contains(string(value), ".") || schema.Types != nil && slices.Contains(schema.Types.ToStrings(), "number") {
			return rdf.Typed(string(value), vocab.XSDDecimal)
		}
		return rdf.Typed(string(value), vocab.XSDInteger)
	case string:
		switch {
		case schema.Format != nil && schema.Format.Name == "date":
			return rdf.Typed(value, vocab.XSDDate)
		case schema.Format != nil && schema.Format.Name == "date-time":
			return rdf.Typed(strings.ToUpper(value), vocab.XSDDateTime)
		}
		return rdf.String(value)
	default:
		return rdf.Term{}
	}
}

// MarshalJSON keeps every term exactly.
func (b Bindings) MarshalJSON() ([]byte, error) {
	keys := make([][]byte, len(b))
	for i, term := range b {
		keys[i] = []byte(term.Key())
	}
	return json.Marshal(keys)
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (b *Bindings) UnmarshalJSON(text []byte) error {
	var keys [][]byte
	err := json.Unmarshal(text, &keys)
	*b = make(Bindings, len(keys))
	for i, key := range keys {
		(*b)[i] = rdf.FromKey(string(key))
	}
	return err
}
