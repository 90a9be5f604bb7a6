package policy

import (
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/tester"
)

// allowedBuiltins compute their result from their arguments alone. It is a list of what is allowed,
// so that a new release of OPA admits nothing by itself.
const allowedBuiltins = `
	eq assign equal neq lt lte gt gte plus minus mul div rem and or
	internal.member_2 internal.member_3 internal.template_string
	abs ceil floor round to_number count sum product max min sort intersection union
	array.concat array.reverse array.slice
	object.filter object.get object.keys object.remove object.subset object.union object.union_n
	concat contains endswith format_int indexof indexof_n lower replace split sprintf startswith
	strings.any_prefix_match strings.any_suffix_match strings.count strings.replace_n substring
	trim trim_left trim_prefix trim_right trim_space trim_suffix upper
	regex.find_n regex.is_valid regex.match regex.replace regex.split glob.match
	is_array is_boolean is_null is_number is_object is_set is_string type_name
	json.is_valid json.marshal json.unmarshal base64.decode base64.encode crypto.sha256
	time.parse_duration_ns time.parse_rfc3339_ns semver.compare semver.is_valid
	net.cidr_contains graph.reachable walk`

func allowedCapabilities() *ast.Capabilities {
	allowed := strings.Fields(allowedBuiltins)
	capabilities := ast.CapabilitiesForThisVersion()
	capabilities.AllowNet = []string{} // nil would allow every host
	capabilities.Builtins = slices.DeleteFunc(slices.Clone(capabilities.Builtins), func(b *ast.Builtin) bool {
		return !slices.Contains(allowed, b.Name)
	})
	for _, builtin := range ownBuiltins() {
		capabilities.Builtins = append(capabilities.Builtins, builtin.Decl)
	}
	return capabilities
}

// ownBuiltins are those that the rules are rewritten to call.
func ownBuiltins() []*tester.Builtin { return append(checkedOrderings(), attributeBuiltins()...) }

func newCompiler(capabilities *ast.Capabilities) *ast.Compiler {
	stage := ast.CompilerStageDefinition{Name: "GuardAttributes", MetricName: "guard_attributes", Stage: guardAttributes}
	return ast.NewCompiler().WithCapabilities(capabilities).WithStageAfterID(ast.StageSetRuleTree, stage)
}
