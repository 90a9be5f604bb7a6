package federation

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
)

// An allowList is the set of hosts that may be reached.
type allowList map[hostPort]bool

// A hostPort without a port stands for the usual port of either scheme.
type hostPort struct{ host, port string }

func parseAllowList(entries []string) (allowList, error) {
	list := allowList{}
	for _, entry := range entries {
		parsed, err := url.Parse("http://" + entry)
		if err != nil || parsed.Host != entry || parsed.Hostname() == "" || strings.Contains(entry, "*") {
			return nil, fault.New(fault.InvalidArguments,
				"allowed host %q must be a name or an address with an optional port, such as example.org or [::1]:8080", entry)
		}
		list[hostPort{strings.ToLower(parsed.Hostname()), parsed.Port()}] = true
	}
	return list, nil
}

func (list allowList) check(target *url.URL) error {
	var usualPort string
	switch target.Scheme {
	case "http":
		usualPort = "80"
	case "https":
		usualPort = "443"
	default:
		return fault.New(fault.Forbidden, "only http and https addresses can be reached")
	}
	if target.User != nil {
		return fault.New(fault.Forbidden, "an address with a user name or password is not allowed")
	}
	host, port := strings.ToLower(target.Hostname()), cmp.Or(target.Port(), usualPort)
	if list[hostPort{host, port}] || port == usualPort && list[hostPort{host: host}] {
		return nil
	}
	return fault.New(fault.Forbidden, "host %q is not among those that this server may reach", target.Host)
}
