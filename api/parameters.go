package api

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

// readParameters refuses whatever the route would pass over although the caller may rely on it: a
// misspelt dry-run must not commit.
func readParameters(c *call) (err error) {
	r := c.route
	if c.params, err = c.params.decode([]byte(c.Request().URL.RawQuery)); err != nil {
		return err
	}
	if r.Right == wire.NoToken && r.Method == http.MethodGet {
		return nil // Probes add parameters of their own, and these routes neither change nor show data.
	}
	if err := cmp.Or(checkConditions(c, r.conditions), checkDryRunHeaders(c)); err != nil {
		return err
	}
	if r.lenient {
		return checkLenient(c)
	}
	for _, field := range c.params {
		if !r.hasParam(field.name) {
			return fault.New(fault.InvalidArguments, "unknown parameter %q; /openapi.json lists this route's parameters", field.name)
		}
		if !isNameList(field.name) && c.params.count(field.name) > 1 {
			return errRepeated(field.name)
		}
	}
	return nil
}

func (r *route) hasParam(name string) bool {
	return slices.ContainsFunc(r.Params, func(p routes.Param) bool { return p.Name == name })
}

func errRepeated(name string) error {
	return fault.New(fault.InvalidArguments, "the parameter %s is given more than once", name)
}

func errNotHonoured(what string) error {
	return fault.New(fault.InvalidArguments, "%s has no effect on this request, so nothing was done", what)
}

func checkDryRunHeaders(c *call) error {
	if c.op.Safe {
		return nil
	}
	for name := range c.Request().Header {
		if strings.HasSuffix(lettersOf(name), "dryrun") {
			return errNotHonoured("the header " + name)
		}
	}
	return nil
}

// checkLenient is for a route that admits the parameters which SPARQL clients add. A form in the body
// brings more parameters than the URL had, so opening a read or a write checks them again.
func checkLenient(c *call) error {
	if !c.route.lenient {
		return nil
	}
	isQuery, isUpdate := c.params.has("query"), c.params.has("update")
	for _, field := range c.params {
		switch name := field.name; {
		case name == "query" || name == "update":
		case isUpdate && (name == "default-graph-uri" || name == "named-graph-uri"):
			return fault.New(fault.InvalidArguments, "%s applies to queries; an update takes using-graph-uri and using-named-graph-uri", name)
		case isQuery && (name == "using-graph-uri" || name == "using-named-graph-uri"):
			return fault.New(fault.InvalidArguments, "%s applies to updates; a query takes default-graph-uri and named-graph-uri", name)
		case !c.route.hasParam(name):
			if err := c.route.checkUnknown(field); err != nil {
				return err
			}
		case isProtective(name) && c.params.count(name) > 1:
			return errRepeated(name)
		}
	}
	if isQuery {
		return checkConditions(c, noConditions)
	}
	return nil
}

// checkUnknown refuses a parameter that is one of the route's in another spelling, or that protects
// on another route.
func (r *route) checkUnknown(f field) error {
	letters := lettersOf(f.name)
	for _, p := range r.Params {
		if lettersOf(p.Name) == letters {
			return fault.New(fault.InvalidArguments, "unknown parameter %.200q; did you mean %s?", f.name, p.Name)
		}
	}
	// The SPARQL 1.2 Protocol names the language's version so, and elsewhere it is an object's.
	isVersion := letters == "version" && !slices.Contains([]string{"1.0", "1.1", "1.2", "1.2-basic"}, f.value)
	if isVersion || letters == "graph" || isProtective(f.name) {
		return errNotHonoured("the parameter " + f.name)
	}
	return nil
}

// isProtective reports whether a name is within a slip of one that, on some route or command, keeps a
// request from doing harm or from giving the wrong answer.
func isProtective(name string) bool {
	const longest = 32
	if len(name) > longest {
		return false
	}
	letters := lettersOf(name)
	return slices.ContainsFunc(
		[]string{"dryrun", "asof", "mincommit", "ifmatch", "ifnonematch", "ifcommit", "ifversion", "readonly", "readat", "idempotencykey"},
		func(protective string) bool { return levenshtein.ComputeDistance(letters, protective) <= 1 })
}

// lettersOf returns what the spellings dry-run, dry_run and DryRun have in common.
func lettersOf(name string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("-_. ", r) {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

// withoutBody refuses a body such as {"dry_run": true} on a route that reads none.
func withoutBody(handle func(*call) error) func(*call) error {
	return func(c *call) error {
		if err := decodeJSON(c, new(struct{})); fault.Is(err, fault.InvalidArguments) {
			return errNotHonoured("a body")
		} else if err != nil {
			return err
		}
		return handle(c)
	}
}
