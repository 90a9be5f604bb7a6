package policy

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/ontology/objects"
)

// An inputShape is what a part of the input can hold. Nil is a part that can hold anything.
type inputShape struct {
	// path is how a rule writes the part.
	path string
	// kind is its type in JSON Schema, if it always has the same.
	kind    string
	members map[string]*inputShape
	// items is the shape of an array's elements.
	items *inputShape
	// values, unless empty, are the strings that it can be.
	values []string
	// retired says that it can also be a name that the package once had, as in an old request.
	retired bool
}

// The names that package actions gives to rules. That package imports this one, so its tests check
// that they agree.
const (
	verbs  = "approve reject settle"
	stages = "read_only shadow supervised approved autonomous"
	// The members of an audit event are those of actions.Event.
	eventMembers = "sequence time kind actor requester agentVersion authority request origin state action actionVersion object " +
		"sourceVersions versions ontologyVersion modelHash stage decision review commit commitKind error note erasedThrough " +
		"suspended source sourceState fate argumentsHash previous"
	eventKinds = "proposal dry_run refusal duplicate review escalation invalidation execution expiry settlement control erasure source fate bundle"
	states     = "proposed shadow needs_approval executing succeeded failed outcome_unknown rejected denied expired compensated"
)

type shapesByName = map[string]*inputShape

func scalar(kind string) *inputShape { return &inputShape{kind: kind} }

func record(members shapesByName) *inputShape { return &inputShape{kind: "object", members: members} }

func arrayOf(items *inputShape) *inputShape { return &inputShape{kind: "array", items: items} }

func oneOf(values string) *inputShape {
	return &inputShape{kind: "string", values: strings.Fields(values)}
}

func actorShape() *inputShape {
	return record(shapesByName{"id": scalar("string"), "roles": arrayOf(scalar("string")), "attributes": nil})
}

// shapeOfValue returns the keys and types of an input that was built from zero values.
func shapeOfValue(value any) *inputShape {
	switch value := value.(type) {
	case string:
		return scalar("string")
	case bool:
		return scalar("boolean")
	case int, float64, json.Number:
		return scalar("number")
	case []Actor:
		return arrayOf(actorShape())
	case Actor:
		return actorShape()
	case map[string]any:
		members := shapesByName{}
		for name, member := range value {
			members[name] = shapeOfValue(member)
		}
		return record(members)
	default:
		return nil
	}
}

// narrow replaces the shape of a member with a more exact one. The member must exist.
func (s *inputShape) narrow(name string, exact *inputShape) {
	if _, declared := s.members[name]; !declared {
		panic("policy: the input has no key " + name)
	}
	s.members[name] = exact
}

// shapeOfInput returns the shape of the input of a package under ontic: the keys that input.go
// declares, narrowed by what the ontology and the contracts allow.
func shapeOfInput(name string, types *objects.Schema, actions []*contracts.Contract) *inputShape {
	actionName, typeName := &inputShape{kind: "string", retired: true}, &inputShape{kind: "string", retired: true}
	for _, contract := range actions {
		actionName.values = append(actionName.values, contract.Name)
	}
	for _, t := range types.Types() {
		typeName.values = append(typeName.values, t.Name)
	}
	input := record(shapesByName{})
	switch Question(name) {
	case Action:
		input = shapeOfValue(ActionInput(Facts{}))
	case Approval:
		input = shapeOfValue(ApprovalInput(ActionInput(Facts{}), Review{}))
		input.narrow("verb", oneOf(verbs))
	case Audit:
		input = shapeOfValue(AuditInput(nil))
		input.narrow("event", eventShape(actionName, typeName))
	}
	if object := input.members["object"]; object != nil {
		properties, links := fieldShapes(actions)
		object.narrow("type", typeName)
		object.narrow("properties", properties)
		object.narrow("links", links)
		input.members["action"].narrow("name", actionName)
		input.narrow("params", paramsShape(actions))
		input.narrow("context", contextShape(actions))
		input.narrow("stage", oneOf(stages))
	}
	input.members[actorMember] = actorShape()
	return input.named("input")
}

func eventShape(actionName, typeName *inputShape) *inputShape {
	event := shapesByName{}
	for member := range strings.FieldsSeq(eventMembers) {
		event[member] = nil
	}
	maps.Copy(event, shapesByName{
		"actor": scalar("string"), "requester": scalar("string"), "action": actionName,
		"kind": oneOf(eventKinds), "state": oneOf(states), "stage": oneOf(stages),
		"object": record(shapesByName{"id": scalar("string"), "type": typeName, "version": scalar("number")}),
	})
	return record(event)
}

func (s *inputShape) named(path string) *inputShape {
	if s != nil {
		s.path = path
		s.items.named(path + "[_]")
		for name, member := range s.members {
			member.named(path + "." + name)
		}
	}
	return s
}

// fieldShapes returns the target's fields that some contract reads. Without a contract no action is
// decided, so here and below any name is harmless.
func fieldShapes(actions []*contracts.Contract) (properties, links *inputShape) {
	if len(actions) == 0 {
		return nil, nil
	}
	properties, links = record(shapesByName{}), record(shapesByName{})
	for _, contract := range actions {
		for _, t := range contract.Types {
			for _, f := range t.Fields() {
				switch {
				case !contract.Reads(f.Predicate):
				case f.Link:
					links.members[f.Name] = new(inputShape)
				default:
					properties.members[f.Name] = new(inputShape)
				}
			}
		}
	}
	return properties, links
}

func contextShape(actions []*contracts.Contract) *inputShape {
	if len(actions) == 0 {
		return nil
	}
	columns := shapesByName{}
	for _, contract := range actions {
		for _, name := range contract.ContextColumns() {
			columns[name] = new(inputShape)
		}
	}
	return record(columns)
}

func paramsShape(actions []*contracts.Contract) *inputShape {
	schemas := make([]any, len(actions))
	for i, contract := range actions {
		_ = json.Unmarshal(contract.Input, &schemas[i]) // It has been compiled.
	}
	return shapeOfSchemas(schemas)
}

// shapeOfSchemas returns the shape of a value that fits one of some JSON Schemas.
func shapeOfSchemas(schemas []any) *inputShape {
	if len(schemas) == 0 {
		return nil
	}
	byName := map[string][]any{}
	for _, schema := range schemas {
		keywords, _ := schema.(map[string]any)
		if keywords["additionalProperties"] != false || keywords["patternProperties"] != nil {
			return nil
		}
		properties, _ := keywords["properties"].(map[string]any)
		for name, member := range properties {
			byName[name] = append(byName[name], member)
		}
	}
	members := shapesByName{}
	for name, alternatives := range byName {
		members[name] = shapeOfSchemas(alternatives)
	}
	return &inputShape{members: members}
}

// contents describes what the part holds, for the message about a rule that asks it for something
// else.
func (s *inputShape) contents() string {
	switch {
	case s.kind == "array":
		return "is an array"
	case s.members == nil:
		return "has no members"
	}
	contents := "has " + strings.Join(slices.Sorted(maps.Keys(s.members)), ", ")
	if len(s.members) == 0 {
		contents = "is empty"
	}
	if s.path == "input.object.properties" || s.path == "input.object.links" {
		contents += ", as it holds only the fields that a contract lists under reads"
	}
	return contents
}

// jsonSchema returns the shape as OPA's type checker takes it.
func (s *inputShape) jsonSchema() map[string]any {
	if s == nil || s.kind == "" {
		return map[string]any{}
	}
	schema, properties := map[string]any{"type": s.kind}, map[string]any{}
	for name, member := range s.members {
		properties[name], schema["properties"] = member.jsonSchema(), properties
	}
	if s.items != nil {
		schema["items"] = s.items.jsonSchema()
	}
	return schema
}
