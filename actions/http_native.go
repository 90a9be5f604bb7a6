package actions

import (
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/onticdb/ontic/ontology/contracts"
)

// A nativeCall is the mapping of a call that has none of its own: POST {url}/{operation} performs it, and
// GET {url}/{operation}/{key} looks it up.
type nativeCall struct{ call Call }

func (nativeCall) Idempotent() bool               { return true }
func (nativeCall) CanLookUp(json.RawMessage) bool { return true }

func (n nativeCall) Call(json.RawMessage) (*contracts.HTTPRequest, error) {
	body, err := json.Marshal(n.call)
	return &contracts.HTTPRequest{
		Method: http.MethodPost, Path: "/" + url.PathEscape(n.call.Operation), Body: body, Read: readNativeCall,
		Header: http.Header{"Idempotency-Key": {n.call.Key}, "Content-Type": {"application/json"}},
	}, err
}

func (n nativeCall) Lookup(json.RawMessage) (*contracts.HTTPRequest, error) {
	return &contracts.HTTPRequest{
		Method: http.MethodGet, Path: "/" + url.PathEscape(n.call.Operation) + "/" + url.PathEscape(n.call.Key),
		Header: http.Header{}, Read: readNativeLookup,
	}, nil
}

// readNative takes the status that an answer states, whatever its HTTP status.
func readNative(response contracts.HTTPResponse) contracts.Reading {
	var stated Outcome
	text, err := json.Marshal(response.Body)
	if err == nil && json.Unmarshal(text, &stated) == nil && stated.Status.known() {
		return contracts.Reading{Means: contracts.Meaning(stated.Status), Result: stated.Result, Message: stated.Message}
	}
	if response.Code/100 == 2 {
		return contracts.Reading{Means: contracts.Unknown, Doubt: "the answer is not JSON with a known status"}
	}
	return contracts.Reading{Message: contracts.MessageOf(response.Body)}
}

// readNativeCall distrusts a status under a 5xx or the like, since error handlers and gateways use such words too.
func readNativeCall(response contracts.HTTPResponse) contracts.Reading {
	reading := readNative(response)
	switch isDeliberate := response.Code/100 == 2 || isClientError(response.Code); {
	case reading.Means == contracts.Failed:
		reading.Unconfirmed = !isDeliberate
	case reading.Means == contracts.NotFound, !isDeliberate:
		reading.Means = ""
	}
	return reading
}

func readNativeLookup(response contracts.HTTPResponse) contracts.Reading {
	reading := readNative(response)
	if response.Code/100 == 2 || response.Code == http.StatusConflict || response.Code == http.StatusNotFound && reading.Means == contracts.NotFound {
		return reading
	}
	return contracts.Reading{}
}
