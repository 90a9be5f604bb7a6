package api

import (
	"net/http"
	"slices"
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

// conditions says which of the headers If-Match and If-None-Match a route honours.
type conditions int

const (
	noConditions conditions = iota
	onlyIfAbsent            // If-None-Match: *
	allConditions
)

// checkConditions refuses a condition that the route would pass over. If-None-Match on a GET only
// saves a transfer, and browsers add it by themselves.
func checkConditions(c *call, honoured conditions) error {
	r := c.Request()
	match, noneMatch := r.Header["If-Match"], r.Header["If-None-Match"]
	switch {
	case honoured == allConditions:
		return nil
	case match != nil:
		return errNotHonoured("the header If-Match")
	case noneMatch == nil || r.Method == http.MethodGet || r.Method == http.MethodHead:
		return nil
	case honoured == onlyIfAbsent && slices.Equal(noneMatch, []string{"*"}):
		return nil
	default:
		return errNotHonoured("this If-None-Match header")
	}
}

// An entity tag is a commit's ID. On data it has a suffix for the representation, which
// preconditions on writes disregard.
const variantSeparator = "/"

func entityTag(commit, variant string) string {
	if variant != "" {
		commit += variantSeparator + variant
	}
	return `"` + commit + `"`
}

// listsTag reports whether an If-Match or If-None-Match header is "*" or has a tag that matches.
// A weak tag counts: proxies weaken tags when they compress, and the commit is still the same.
func listsTag(header []string, matches func(tag string) bool) bool {
	for tag := range strings.SplitSeq(strings.Join(header, ","), ",") {
		tag = strings.TrimPrefix(strings.TrimSpace(tag), "W/")
		if tag == "*" || matches(tag) {
			return true
		}
	}
	return false
}

func listsCommit(header []string, commit string) bool {
	return listsTag(header, func(tag string) bool {
		id, _, _ := strings.Cut(strings.Trim(tag, `"`), variantSeparator)
		return id == commit
	})
}

func preconditionFailed(format string, args ...any) error {
	return &statusError{http.StatusPreconditionFailed, fault.New(fault.StaleVersion, format, args...)}
}

// unconditionalWrite says whether the write is only a dry run.
func unconditionalWrite(c *call) (service.Write, error) {
	if err := checkLenient(c); err != nil {
		return service.Write{}, err
	}
	dryRun, err := c.params.flag("dry-run")
	return service.Write{DryRun: dryRun}, err
}

// conditionalWrite adds the request's conditions (RFC 9110, 13.1). A precondition is judged on the current
// commit, and the write is then tied to that commit. If exists is nil, the resource does.
func conditionalWrite(c *call, exists func(*graph.Snapshot) bool) (service.Write, error) {
	write, err := unconditionalWrite(c)
	if err != nil {
		return write, err
	}
	match, noneMatch := c.Request().Header["If-Match"], c.Request().Header["If-None-Match"]
	if match == nil && noneMatch == nil {
		return write, nil
	}
	reader, err := openReader(c)
	if err != nil {
		return write, err
	}
	defer reader.Close()
	write.IfCommit = reader.Commit().ID
	present := exists == nil || exists(reader.Snapshot())
	switch {
	case match != nil && !present:
		return write, preconditionFailed("If-Match failed: the graph does not exist")
	case match != nil && !listsCommit(match, write.IfCommit):
		return write, preconditionFailed("If-Match failed: the dataset is at commit %s", write.IfCommit)
	case noneMatch != nil && present && listsCommit(noneMatch, write.IfCommit):
		return write, preconditionFailed("If-None-Match failed: it exists, at commit %s", write.IfCommit)
	}
	return write, nil
}

// sendResult answers a write.
func sendResult(c *call, status int, result wire.Result, err error) error {
	if err != nil {
		return asPrecondition(err)
	}
	tagCommit(c, result.Commit.ID)
	return sendJSON(c, status, result)
}

func tagCommit(c *call, id string) {
	c.nameCommit(id)
	c.Response().Header()["Etag"] = []string{entityTag(id, "")}
}

// asPrecondition reports a write that lost its race as the failed precondition that it is.
func asPrecondition(err error) error {
	if fault.Is(err, fault.StaleVersion) {
		return preconditionFailed("%w", err)
	}
	return err
}

// beginWrite returns the caller's writer, and the request's [conditionalWrite].
func beginWrite(c *call, exists func(*graph.Snapshot) bool) (service.Writer, service.Write, error) {
	writer, err := c.writer()
	if err != nil {
		return writer, service.Write{}, err
	}
	write, err := conditionalWrite(c, exists)
	return writer, write, err
}
