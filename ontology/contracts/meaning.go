package contracts

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
)

// annotationKeywords are those of JSON Schema that admit and refuse nothing.
const annotationKeywords = "title description examples $comment deprecated"

// Changed reports whether an action's contract is missing from a later set, or would decide or do anything
// else there. Its wording, its toolsets and its retries do not count.
func (s *Set) Changed(later *Set, action string) bool {
	was, missed := s.Get(action)
	is, misses := later.Get(action)
	return missed != nil || misses != nil || was.meaning != is.meaning
}

// Meaning identifies what [Set.Changed] compares, for a comparison with a set that is elsewhere.
func (c *Contract) Meaning() string { return fmt.Sprintf("sha256:%x", c.meaning) }

// UsesActor reports whether the contract's queries or calls may name the requester.
func (c *Contract) UsesActor() bool { return c.usesActor }

var (
	prefixedName  = regexp.MustCompile(`([\pL\pN_.-]*):`)
	actorVariable = regexp.MustCompile(`[$?{]actor\b`)
)

// digestMeaning hashes a contract's document, and what the names in it stand for.
func (c *compiler) digestMeaning(text string) error {
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(text), &root); err != nil {
		return err
	}
	keepDigits(&root)
	var document map[string]any
	if err := root.Decode(&document); err != nil {
		return err
	}
	for _, key := range []string{"description", "toolsets", "retries"} {
		delete(document, key)
	}
	for _, key := range []string{"preconditions", "verify"} {
		conditions, _ := document[key].([]any)
		for _, condition := range conditions {
			keys, _ := condition.(Values)
			delete(keys, "message")
		}
	}
	dropAnnotations(document["input"])
	dropAnnotations(document["output"])
	// fmt sorts the keys of maps and, unlike JSON, takes those that are not strings.
	described := fmt.Sprintf("%#v", document)
	c.usesActor = actorVariable.MatchString(text)
	namespaces := map[string]string{}
	for _, match := range prefixedName.FindAllStringSubmatch(text, -1) {
		for start := range len(match[1]) + 1 { // An operator such as a minus may stand right before the prefix.
			if namespace, bound := c.prefixes.Namespace(match[1][start:]); bound {
				namespaces[match[1][start:]] = namespace
			}
		}
	}
	var classes []string
	for _, t := range c.Types {
		classes = append(classes, t.Class.Value())
	}
	for _, p := range c.modifies {
		classes = append(classes, p.owner.Class.Value()+" "+p.predicate.Value())
	}
	slices.Sort(classes)
	content, err := json.Marshal([]any{described, namespaces, classes})
	digest := sha256.Sum256(content)
	c.meaning = string(digest[:])
	return err
}

// keepDigits turns numbers that a float64 might round into marked strings, as a mapped call sends all their digits.
func keepDigits(node *yaml.Node) {
	if node.Kind == yaml.ScalarNode && node.ShortTag() == "!!float" {
		node.SetString("\x00" + node.Value)
	}
	for _, child := range node.Content {
		keepDigits(child)
	}
}

// dropAnnotations takes a decoded schema, or a list of them.
func dropAnnotations(schema any) {
	list, _ := schema.([]any)
	keywords, _ := schema.(Values)
	for keyword, value := range keywords {
		switch {
		case isListed(annotationKeywords, keyword):
			delete(keywords, keyword)
		case isListed(schemaKeywords, keyword):
			list = append(list, value)
		case isListed(schemaMapKeywords, keyword):
			named, _ := value.(Values)
			list = slices.AppendSeq(list, maps.Values(named))
		}
	}
	for _, member := range list {
		dropAnnotations(member)
	}
}
