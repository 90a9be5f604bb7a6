package eval

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/onticdb/ontic/internal/strictyaml"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/wire"
)

// A suite is a file in the cases folder that has keys, where one for an agent is a list. Its actors and
// services are declared for the whole package.
type suite struct {
	Actors   map[string]Actor `yaml:"actors"`
	Services Services         `yaml:"services"`
	Cases    []*checkCase     `yaml:"cases"`
}

// Checks are the cases of a package that have steps.
type Checks struct{ pkg *casePackage }

// LoadChecks reads those in the cases folders of the paths that a package was read from.
func LoadChecks(pkg *ontology.Package, paths []string) (*Checks, error) {
	if len(subfolders(paths, ontology.CasesFolder)) == 0 {
		return &Checks{&casePackage{}}, nil
	}
	e, err := newCasePackage(pkg, paths)
	if err != nil {
		return nil, err
	}
	var problems []error
	for _, c := range e.checks {
		if err := c.check(e); err != nil {
			problems = append(problems, inFile(c.file, err))
		}
	}
	return &Checks{e}, errors.Join(problems...)
}

// Len returns the number of cases.
func (c *Checks) Len() int { return len(c.pkg.checks) }

// Warnings name the actors' roles and attributes that no policy or contract mentions. An actor with a
// misspelt one is refused everything, as a case may well expect. It is no error, since Rego can compute names.
func (c *Checks) Warnings() (warnings []string) {
	mentioned := map[string]bool{wire.RoleAdmin: true, wire.RoleWriter: true, wire.RoleMonitor: true}
	for _, id := range slices.Sorted(maps.Keys(c.pkg.actors)) {
		actor := c.pkg.actors[id]
		for _, name := range slices.Concat(actor.Roles, slices.Sorted(maps.Keys(actor.Attributes))) {
			if !mentioned[name] && !c.pkg.mentions(name) {
				warnings = append(warnings, fmt.Sprintf("the actor %s of the cases has the role or attribute %q, which no policy or contract mentions", id, name))
			}
		}
	}
	return warnings
}

func (e *casePackage) mentions(name string) bool {
	word := regexp.MustCompile(`(^|[^\w-])` + regexp.QuoteMeta(name) + `($|[^\w-])`)
	for _, text := range e.Files() {
		if word.MatchString(text) {
			return true
		}
	}
	return false
}

func isSuite(text []byte) bool {
	var document yaml.Node
	return yaml.Unmarshal(text, &document) == nil && len(document.Content) > 0 && document.Content[0].Kind == yaml.MappingNode
}

// addSuite reads a file, unless it is a list for an agent.
func (e *casePackage) addSuite(file string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	} else if !isSuite(text) {
		return checkIsForAgent(string(text))
	}
	var s suite
	if err := strictyaml.Decode(string(text), &s); err != nil {
		return err
	}
	if err := checkNoEmptyKeys(text); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(s.Actors)) {
		if _, known := e.actors[name]; known {
			return fmt.Errorf("the actor %s is declared in another file too", name)
		}
		actor := s.Actors[name]
		actor.ID = cmp.Or(actor.ID, name)
		e.actors[name] = actor
	}
	for _, name := range slices.Sorted(maps.Keys(s.Services)) {
		if _, known := e.services[name]; known {
			return fmt.Errorf("the service %s is declared in another file too", name)
		}
		e.services[name] = s.Services[name]
	}
	for i, c := range s.Cases {
		if c == nil || !c.Name.given() {
			return fmt.Errorf("case %d needs a name", i+1)
		} else if slices.ContainsFunc(e.checks, func(other *checkCase) bool { return other.Name.text == c.Name.text }) {
			return c.Name.errorf("there is already a case named %q", c.Name.text)
		}
		c.file, e.checks = file, append(e.checks, c)
	}
	return s.Services.check(e.contracts)
}

// checkNoEmptyKeys refuses a key of a step or of its expectation that has no value. It would be read as
// absent, and so check nothing.
func checkNoEmptyKeys(text []byte) error {
	var s struct {
		Cases []struct{ Steps []map[string]yaml.Node }
	}
	if err := yaml.Unmarshal(text, &s); err != nil {
		return err
	}
	for _, c := range s.Cases {
		for _, step := range c.Steps {
			var expected map[string]yaml.Node
			if node, ok := step["expect"]; ok {
				_ = node.Decode(&expected) // It has been decoded as an expectedEnding.
			}
			for _, keys := range []map[string]yaml.Node{step, expected} {
				for _, key := range slices.Sorted(maps.Keys(keys)) {
					if value := keys[key]; value.ShortTag() == "!!null" {
						return located{line: value.Line}.errorf("%s has no value", key)
					}
				}
			}
		}
	}
	return nil
}

// checkIsForAgent refuses a list with a case that neither command would run.
func checkIsForAgent(text string) error {
	var list []yaml.Node
	if err := strictyaml.Decode(text, new(any)); err != nil {
		return err
	} else if yaml.Unmarshal([]byte(text), &list) != nil {
		return errors.New("expected the keys actors, services and cases, or a list of cases for an agent")
	}
	for _, item := range list {
		var keys map[string]any
		if item.Decode(&keys) == nil && keys != nil && keys["goal"] == nil {
			return located{line: item.Line}.errorf("a case in a bare list is for an agent and needs a goal; put one with steps under the key cases")
		}
	}
	return nil
}
