package policy

import (
	"encoding/binary"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/onticdb/ontic/internal/sized"
)

// maxDecisionKeyBytes keeps large inputs out of the cache of decisions.
const maxDecisionKeyBytes = 1024

// inputPaths are the parts of the input, beside the actor, that some rule of a bundle can read. Rego
// has neither data nor built-ins that vary here, so inputs that agree on them are decided alike.
// The empty path is the whole input.
type inputPaths [][]string

// pathsRead takes compiled rules, in which imports are resolved and every use of the input is a
// reference that starts at it.
func pathsRead(rules reachedRules) (paths inputPaths) {
	for rule := range rules {
		ast.WalkRefs(rule, func(ref ast.Ref) bool {
			if path, fromInput := constantPath(ref); fromInput && (len(path) == 0 || path[0] != actorMember) {
				paths = append(paths, path)
			}
			return false
		})
	}
	slices.SortFunc(paths, slices.Compare)
	return slices.CompactFunc(paths, slices.Equal)
}

// constantPath returns the names with which a reference to the input begins.
func constantPath(ref ast.Ref) (path []string, fromInput bool) {
	if !ref.HasPrefix(ast.InputRootRef) {
		return nil, false
	}
	for _, step := range ref[1:] {
		name, constant := step.Value.(ast.String)
		if !constant {
			break
		}
		path = append(path, string(name))
	}
	return path, true
}

// MayRead reports whether any rule could depend on what lies at a path into the facts.
func (b *Bundle) MayRead(path ...string) bool {
	return b != nil && slices.ContainsFunc(b.reads, func(read []string) bool {
		shared := min(len(read), len(path))
		return slices.Equal(read[:shared], path[:shared])
	})
}

// key returns bytes that differ for any two inputs that the rules can tell apart, or nil if the
// decision is not to be kept.
func (paths inputPaths) key(question Question, actor *Actor, facts map[string]any) []byte {
	key := appendActor(sized.Append(make([]byte, 0, 256), string(question)), actor)
	for _, path := range paths {
		if key = appendValueAt(key, facts, path); key == nil || len(key) > maxDecisionKeyBytes {
			return nil
		}
	}
	return key
}

// appendValueAt follows a path as far as it leads through objects, and appends how far that was and
// what lies there. It returns nil if that is not JSON.
func appendValueAt(key []byte, value any, path []string) []byte {
	for len(path) > 0 {
		object, isObject := value.(map[string]any)
		if !isObject {
			var err error
			if value, err = toJSONValue(value); err != nil {
				return nil
			} else if object, isObject = value.(map[string]any); !isObject {
				break
			}
		}
		var found bool
		if value, found = object[path[0]]; !found {
			return append(key, '-')
		}
		path = path[1:]
	}
	value, err := toJSONValue(value)
	if err != nil {
		return nil
	}
	converted, err := ast.InterfaceToValue(value)
	if err != nil {
		return nil
	}
	return sized.Append(binary.AppendUvarint(append(key, '+'), uint64(len(path))), converted.String())
}
