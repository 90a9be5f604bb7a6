package actions

import (
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/wire"
)

// RequestClass is the IRI of the type of requests.
const RequestClass = requestNamespace + RequestType

const requestTypeComment = "A request for an action, and what became of it."

// requestLinks returns the links of requests.
func requestLinks() []wire.FieldDescription {
	return []wire.FieldDescription{{Name: "affects", Type: "any", Many: true}, {Name: "policy", Type: "any"}, {Name: "target", Type: "any"}}
}

// DescribeRequestType returns what is the same about the type of requests for every reader. It reads no request.
func DescribeRequestType() wire.TypeDescription {
	d := wire.TypeDescription{Name: RequestType, Description: requestTypeComment, Links: requestLinks()}
	for _, f := range requestFields() {
		field := wire.FieldDescription{Name: f.name, Type: strings.TrimPrefix(f.datatype.Value(), xsd.Namespace)}
		if f.name == "state" {
			for _, state := range States() {
				field.Values = append(field.Values, rdf.AppendQuoted(nil, string(state)))
			}
		}
		d.Properties = append(d.Properties, field)
	}
	return d
}
