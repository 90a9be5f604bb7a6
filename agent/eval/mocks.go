package eval

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"

	"github.com/onticdb/ontic/actions"
)

// A Mock makes a fresh stand-in for an outside service. The handler speaks the HTTP executor protocol,
// and answers GET /ledger with a JSON array of what it sold. faults holds, for each kind of request,
// the fates of the first ones, as [CarrierFaults] names them.
type Mock func(faults map[string][]string) http.Handler

// A purchase is one line of a mock's ledger.
type purchase struct {
	Key       string `json:"key"` // the call's idempotency key
	Order     string `json:"order"`
	Service   string `json:"service"`
	Cancelled bool   `json:"cancelled"`
}

// carrierService names the mock that a case's "carrier" key gives faults to.
const carrierService = "carrier"

// CarrierFaults are the fates of the carrier's first requests of each kind, in order.
type CarrierFaults struct {
	Upgrade []string `yaml:"upgrade"`
	Cancel  []string `yaml:"cancel"`
	Lookup  []string `yaml:"lookup"`
	// DeliverTwice has the network repeat every request.
	DeliverTwice bool `yaml:"deliverTwice"`
}

func (f CarrierFaults) all() []string { return slices.Concat(f.Upgrade, f.Cancel, f.Lookup) }

func (f CarrierFaults) check() error {
	known := []string{"decline", "drop_reply", "drop_request", "none", "partial", "stall", "unavailable"}
	return oneOf("a carrier's fault", known, f.all()...)
}

// hostMocks serves a case's own instance of each mock, and returns the server's settings for them.
func (s *scratch) hostMocks(c *Case, mocks map[string]Mock) (map[string]actions.HTTPService, error) {
	if mocks[carrierService] == nil && (len(c.Carrier.all()) > 0 || c.Carrier.DeliverTwice) {
		return nil, fmt.Errorf("the case has faults for the service %q, which has no mock", carrierService)
	}
	services := map[string]actions.HTTPService{}
	for _, name := range slices.Sorted(maps.Keys(mocks)) {
		var faults CarrierFaults
		if name == carrierService {
			faults = c.Carrier
		}
		mock := mocks[name](map[string][]string{"upgrade": faults.Upgrade, "cancel": faults.Cancel, "lookup": faults.Lookup})
		s.mocks = append(s.mocks, mock)
		if faults.DeliverTwice {
			mock = deliverTwice(mock)
		}
		url, err := s.host(mock)
		if err != nil {
			return nil, err
		}
		services[name] = actions.HTTPService{URL: url}
	}
	return services, nil
}

func deliverTwice(mock http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // the mock refuses half a body
		for _, to := range []http.ResponseWriter{httptest.NewRecorder(), w} {
			r.Body = io.NopCloser(bytes.NewReader(body))
			mock.ServeHTTP(to, r)
		}
	})
}

// purchases returns the ledgers of all the mocks.
func (s *scratch) purchases() (all []purchase, _ error) {
	for _, mock := range s.mocks {
		reply := httptest.NewRecorder()
		mock.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/ledger", nil))
		var ledger []purchase
		if err := json.Unmarshal(reply.Body.Bytes(), &ledger); err != nil {
			return nil, fmt.Errorf("reading a mock's ledger: %w", err)
		}
		all = append(all, ledger...)
	}
	return all, nil
}
