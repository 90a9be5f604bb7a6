// Package routes declares each operation of the HTTP API once: its method, path, parameters and right,
// and the JSON types that it takes and gives. The server binds a handler to a declaration and writes
// its OpenAPI document from it, and the client calls it.
package routes

import (
	"net/url"
	"strings"

	"github.com/onticdb/ontic/wire"
)

// A Route is an operation whose JSON body is an In, and whose JSON answer is an Out.
type Route[In, Out any] struct{ Operation }

// None is the In or Out of a route whose body or answer is absent, or is not JSON.
type None struct{}

// An Operation is the part of a [Route] that does not depend on its types.
type Operation struct {
	// In the Path, :name stands for one segment, and * for all the rest.
	Method, Path string
	Right        wire.Right
	Summary      string
	Params       []Param
}

// A Param is a parameter of the query string.
type Param struct{ Name, Meaning string }

// The paths under which the datasets are.
const (
	DatasetsPath = "/v1/datasets"
	DatasetPath  = DatasetsPath + "/:dataset"
)

// Consistency lists the parameters that every route under a dataset also takes, if it needs less than
// [wire.ToWrite].
var Consistency = []Param{
	{"consistency", "linearizable (the default), or local: what the replica has, with no need of a quorum"},
	{"min-commit", "Read locally, but no older than this commit ID"},
}

func declare[In, Out any](method, path string, right wire.Right, summary string, params ...Param) Route[In, Out] {
	return Route[In, Out]{Operation{method, path, right, summary, params}}
}

// get declares a GET under a dataset.
func get[Out any](path string, right wire.Right, summary string, params ...Param) Route[None, Out] {
	return declare[None, Out]("GET", DatasetPath+path, right, summary, params...)
}

// send declares another method under a dataset.
func send[In, Out any](method, path string, right wire.Right, summary string, params ...Param) Route[In, Out] {
	return declare[In, Out](method, DatasetPath+path, right, summary, params...)
}

// Expand returns the path for a dataset, with one of the values in place of each other :name.
func (o Operation) Expand(dataset string, values ...string) string {
	segments := strings.Split(o.Path, "/")
	for i, segment := range segments {
		if segment == ":dataset" {
			segments[i] = url.PathEscape(dataset)
		} else if strings.HasPrefix(segment, ":") {
			segments[i], values = url.PathEscape(values[0]), values[1:]
		}
	}
	return strings.Join(segments, "/")
}
