package contracts

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
)

// A MappedCall is a call to an API of its own shape, or its compensation, with the values of one request.
type MappedCall struct {
	contract *Contract
	http     *httpCall
	key      string
	values   Values
}

// CallValues are what a request gives to a mapped call.
type CallValues struct {
	Bindings Bindings
	// Result is that of the calls so far.
	Params, Result json.RawMessage
	// Key is the idempotency key. Compensates is set for a compensation, to the key of its call.
	Key, Compensates string
}

// An HTTPRequest is ready to be sent to a service's address.
type HTTPRequest struct {
	Method string
	// Path is escaped, begins with a slash, and has no segment that climbs.
	Path   string
	Query  url.Values
	Header http.Header
	Body   []byte
	// Read interprets the answer.
	Read func(HTTPResponse) Reading
}

// A mappedRequest is an [HTTPRequest] with what it was made from.
type mappedRequest struct {
	HTTPRequest
	call     *MappedCall
	exchange *exchange
	values   Values
	pending  Values
}

// BindHTTP returns nil unless the call is mapped.
func (c *Contract) BindHTTP(call Call, in CallValues) *MappedCall {
	if call.HTTP == nil {
		return nil
	}
	params, _ := decodeValues(in.Params) // They were read when the request was made.
	m := &MappedCall{c, call.HTTP, in.Key, c.valuesOf(in.Bindings, params)}
	m.values[callKey] = cmp.Or(in.Compensates, in.Key)
	if in.Compensates != "" {
		m.http, m.values[undoKey] = call.HTTP.Undo, in.Key
	}
	result, _ := decodeValues(in.Result) // It need not fit the output schema: that may be why a call is undone.
	addResults(m.values, result)
	return m
}

// valuesOf returns the variables but the results as JSON values. An object is its ID, however the proposal spelt it.
func (c *Contract) valuesOf(b Bindings, params Values) Values {
	valueOf := func(term rdf.Term) any {
		value, _ := jsonschema.UnmarshalJSON(bytes.NewReader(c.schema.AppendValue(nil, term))) // AppendValue writes JSON.
		return value
	}
	values := Values{}
	for slot, name := range c.namesBeforeCalls() {
		given, present := params[name]
		switch m := c.param(name); {
		case m != nil && !present:
		case m != nil && m.refers != nil && m.list != nil && given != nil:
			ids := []any{}
			for _, member := range c.members(b, m) {
				ids = append(ids, valueOf(member))
			}
			values[name] = ids
		case m != nil && (m.refers == nil || b[slot].IsZero()):
			values[name] = given
		default:
			values[name] = valueOf(b[slot])
		}
	}
	return values
}

func addResults(values, result Values) {
	for name, value := range result {
		if value != nil {
			values[resultPrefix+name] = value
		}
	}
}

// CheckCalls refuses the values from which a mapped call could not be made, looked up or undone, while nothing
// has been done yet. The bindings must have the context.
func (c *Contract) CheckCalls(b Bindings, params Values) error {
	if !slices.ContainsFunc(c.Calls, func(call Call) bool { return call.HTTP != nil }) {
		return nil
	}
	const unknownYet = "x"
	values := c.valuesOf(b, params)
	for _, call := range c.Calls {
		for h := call.HTTP; h != nil; h = h.Undo {
			for _, name := range h.variables {
				values[name] = unknownYet
			}
			m := &MappedCall{c, h, unknownYet, values}
			for _, e := range h.exchanges() {
				if _, err := m.request(e, nil); err != nil {
					return fault.New(fault.InvalidArguments, "%s cannot call %s with these values: %w", c.Name, call.Service, err)
				}
			}
		}
	}
	return nil
}

// Idempotent reports whether the service acts at most once on the request.
func (m *MappedCall) Idempotent() bool { return m.http.Idempotent }

// CanLookUp reports whether the service can be asked for the outcome. Pending is the result of an answer that
// meant [Pending], if there has been one.
func (m *MappedCall) CanLookUp(pending json.RawMessage) bool {
	return m.http.canLookUp(pending)
}

func (h *httpCall) canLookUp(pending json.RawMessage) bool {
	return h.Lookup != nil || h.canPoll(pending)
}

// canPoll reports whether the service has accepted the call and given all that the poll asks by. A poll cannot
// find a try whose answer was lost.
func (h *httpCall) canPoll(pending json.RawMessage) bool {
	if h.Poll == nil || len(pending) == 0 {
		return false
	}
	given, _ := decodeValues(pending) // It was encoded from values.
	return !slices.ContainsFunc(h.polledBy, func(name string) bool { return given[name] == nil })
}

// Call returns the request that performs the call.
func (m *MappedCall) Call(pending json.RawMessage) (*HTTPRequest, error) {
	request, err := m.request(&m.http.Exchange, pending)
	if err == nil && m.http.Idempotent && request.Header.Get("Idempotency-Key") == "" {
		request.Header.Set("Idempotency-Key", m.key)
	}
	return request, err
}

// Lookup returns the request that asks for the outcome: the poll if it can be made, and otherwise the lookup.
func (m *MappedCall) Lookup(pending json.RawMessage) (request *HTTPRequest, err error) {
	err = errors.New("the contract has no lookup, and the service has given nothing to poll")
	if m.http.canPoll(pending) {
		request, err = m.request(m.http.Poll, pending)
	}
	if err != nil && m.http.Lookup != nil {
		return m.request(m.http.Lookup, pending)
	}
	return request, err
}

func (m *MappedCall) request(e *exchange, pending json.RawMessage) (_ *HTTPRequest, err error) {
	r := &mappedRequest{call: m, exchange: e, values: maps.Clone(m.values)}
	r.HTTPRequest = HTTPRequest{Method: e.Method, Query: url.Values{}, Header: http.Header{}, Read: r.read}
	if r.pending, err = decodeValues(pending); err != nil {
		return nil, err
	}
	addResults(r.values, r.pending)
	r.Header.Set("Accept", "application/json")
	f := &filler{values: r.values}
	if err := cmp.Or(under("path", r.fillPath(f)), under("body", r.fillBody(f)), r.fillQuery(f), r.fillHeaders(f)); err != nil {
		return nil, err
	}
	return &r.HTTPRequest, nil
}

// fillPath refuses a slash even though it could escape it: many servers and proxies undo that before they route.
func (r *mappedRequest) fillPath(f *filler) error {
	for _, segment := range r.exchange.segments {
		plain, err := f.join(segment, func(value string) (string, error) {
			if value == "" || strings.ContainsAny(value, `/\`) || strings.ContainsFunc(value, unicode.IsControl) {
				return "", errors.New("is empty, or has a slash, a backslash or a control character")
			}
			// PathEscape would leave a colon, after which some APIs read the name of a method.
			return strings.ReplaceAll(url.QueryEscape(value), "+", "%20"), nil
		})
		if err != nil {
			return err
		}
		if unescaped, _ := url.PathUnescape(plain); isDotSegment(unescaped) {
			return fmt.Errorf("$%s would lead to another path", strings.Join(segment.variables(), " and $"))
		}
		r.Path += "/" + plain
	}
	return nil
}

func (r *mappedRequest) fillQuery(f *filler) error {
	for _, name := range slices.Sorted(maps.Keys(r.exchange.Query)) {
		value, _, err := f.fill(r.exchange.Query[name])
		if err != nil {
			return under("query: "+name, err)
		}
		addField(r.Query, name, value)
		members, isList := value.([]any)
		if isList && len(members) == 0 || r.exchange.selects() && slices.Contains(r.Query[name], "") {
			return fmt.Errorf("query: %s is empty, which the service could take to mean everything", name)
		}
	}
	return nil
}

func (r *mappedRequest) fillHeaders(f *filler) error {
	for _, name := range slices.Sorted(maps.Keys(r.exchange.Headers)) {
		value, _, err := f.fill(r.exchange.Headers[name])
		switch text, isScalar := scalarText(value); {
		case err != nil:
			return under("headers: "+name, err)
		case value == nil:
		case !isScalar || strings.ContainsFunc(text, unicode.IsControl):
			return fmt.Errorf("headers: %s must be one value without a control character", name)
		default:
			r.Header.Set(name, text)
		}
	}
	return nil
}

func (r *mappedRequest) fillBody(f *filler) error {
	body, contentType := r.exchange.Body, "application/json"
	isForm := !r.exchange.Form.isNull()
	if isForm {
		body, contentType = r.exchange.Form, "application/x-www-form-urlencoded"
	}
	value, present, err := f.fill(body)
	if err != nil || !present || body.isNull() {
		return err
	}
	r.Header.Set("Content-Type", contentType)
	if isForm {
		fields := url.Values{}
		addField(fields, "", value)
		r.Body = []byte(fields.Encode())
	} else if r.Body, err = json.Marshal(value); err != nil {
		return err
	}
	if len(r.Body) > maxRequestBytes {
		return errRequestSize
	}
	return nil
}

// addField adds a value to a form or a query. Members and the items that have them go in brackets, other items
// repeat the name, and null is left out.
func addField(fields url.Values, name string, value any) {
	switch value := value.(type) {
	case Values:
		for key, member := range value {
			if name != "" {
				key = name + "[" + key + "]"
			}
			addField(fields, key, member)
		}
	case []any:
		for i, item := range value {
			if _, isScalar := scalarText(item); isScalar {
				addField(fields, name, item)
			} else {
				addField(fields, fmt.Sprintf("%s[%d]", name, i), item)
			}
		}
	default:
		if text, isScalar := scalarText(value); isScalar {
			fields.Add(name, text)
		}
	}
}
