package api

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/results"
	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

// localServicePrefix followed by a dataset's name is a SERVICE endpoint on this server.
const localServicePrefix = "urn:ontic:dataset:"

// localServices are this server's datasets as SERVICE endpoints, under one caller's rights.
type localServices struct {
	call   *call
	prefix string // of the URL of every dataset
}

func localServicesOf(c *call) localServices {
	return localServices{c, strings.TrimSuffix(c.datasetURL(""), c.op.Dataset)}
}

func (l localServices) datasetAt(endpoint string) (name string, local bool) {
	if name, local = strings.CutPrefix(endpoint, localServicePrefix); local {
		return name, true
	}
	path, here := strings.CutPrefix(endpoint, l.prefix)
	name, local = strings.CutSuffix(path, "/sparql")
	return name, here && local
}

// open returns nil for an endpoint that is not on this member.
func (l localServices) open(ctx context.Context, endpoint string) (*sparql.Local, error) {
	name, local := l.datasetAt(endpoint)
	if !local {
		return nil, nil
	}
	return l.call.caller.OpenService(ctx, name)
}

// reading is open for a query, to which its own dataset is the commit that it reads.
func (l localServices) reading(reader service.Reader) func(context.Context, string) (*sparql.Local, error) {
	return func(ctx context.Context, endpoint string) (*sparql.Local, error) {
		if name, local := l.datasetAt(endpoint); local && name == l.call.op.Dataset {
			return &sparql.Local{Snapshot: reader.Snapshot()}, nil
		}
		return l.open(ctx, endpoint)
	}
}

// Select answers a SERVICE: for a dataset that only other members hold, from one of those.
func (l localServices) Select(ctx context.Context, endpoint, query string) (*results.Document, error) {
	s := l.call.server
	name, local := l.datasetAt(endpoint)
	if !local {
		return s.node.Federation().Select(ctx, endpoint, query)
	}
	to, err := s.node.ReplicaOf(name)
	if to == nil {
		return nil, errors.Join(fault.New(fault.Unavailable, "dataset %q is moving between members", name), err)
	}
	header := http.Header{"Content-Type": {wire.QueryType}, "Accept": {results.JSON.MediaType()}}
	if secret, given, _ := l.call.Secret(); given { // It has been accepted.
		header.Set("Authorization", "Bearer "+secret)
	}
	request := memberRequest(ctx, l.call, http.MethodPost, &url.URL{Path: routes.DatasetsPath + "/" + name + "/sparql"}, header)
	request.Body, request.ContentLength = io.NopCloser(strings.NewReader(query)), int64(len(query))
	schedule.Pause(ctx)
	response, err := to.Forward(request)
	if err != nil {
		return nil, fault.New(fault.Unavailable, "member %s, which holds dataset %q, cannot be reached", to.Name, name)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		failure := fault.New(fault.Unavailable, "dataset %q is moving between members", name)
		_ = json.NewDecoder(response.Body).Decode(failure) // A misdirected request has no body.
		return nil, failure
	}
	limited := &io.LimitedReader{R: response.Body, N: int64(s.limits.QueryMemory)}
	answer, err := results.Read(limited, results.JSON)
	if limited.N == 0 {
		return nil, fault.New(fault.LimitExceeded, "the answer from dataset %q is larger than %s", name, s.limits.QueryMemory)
	} else if err != nil {
		return nil, fault.New(fault.Unavailable, "member %s broke off its answer from dataset %q", to.Name, name)
	}
	return answer, nil
}
