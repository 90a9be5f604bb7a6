package contracts

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"go.yaml.in/yaml/v3"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/rdf/xsd"
)

type approvalDocument struct {
	When    oneOrMore     `yaml:"when"`
	Expires time.Duration `yaml:"expires"`
}

// oneOrMore is a list of strings that may be written as one string.
type oneOrMore []string

func (l *oneOrMore) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*l = oneOrMore{node.Value}
		return nil
	}
	return node.Decode((*[]string)(l))
}

// ApprovalFacts are what the approval rule compares.
type ApprovalFacts struct {
	Context    Context
	Params     Values
	Attributes map[string]json.RawMessage
	// Confidence is that of the match that chose the target: 1 if it was named outright.
	Confidence float64
}

// A comparison is one reason to ask for approval. Without an operator it always holds.
type comparison struct {
	text, operator string
	left, right    operand
}

// An operand returns a JSON value, or nil if it has none.
type operand func(*ApprovalFacts) json.RawMessage

const (
	always          = "always"
	matchConfidence = "match.confidence"
)

var comparisonPattern = regexp.MustCompile(`^\s*([\w.+-]+|"[^"]*")\s*(<=|>=|==|!=|<|>)\s*([\w.+-]+|"[^"]*")\s*$`)

func (c *compiler) approvalRule() error {
	if c.ApprovalExpires = cmp.Or(c.doc.Approval.Expires, 24*time.Hour); c.ApprovalExpires < time.Millisecond {
		return errors.New("approval: expires must be a time such as 24h")
	}
	for _, text := range c.doc.Approval.When {
		rule := comparison{text: text}
		if parts := comparisonPattern.FindStringSubmatch(text); parts != nil {
			left, badLeft := c.operand(parts[1])
			right, badRight := c.operand(parts[3])
			if err := cmp.Or(badLeft, badRight); err != nil {
				return fmt.Errorf("approval: %w", err)
			}
			rule.left, rule.operator, rule.right = left, parts[2], right
		} else if text != always {
			return fmt.Errorf(`approval: %q must be "always" or one comparison, such as cost > actor.approvalLimit`, text)
		}
		c.approval = append(c.approval, rule)
	}
	return nil
}

func (c *compiler) operand(text string) (operand, error) {
	switch scope, name, _ := strings.Cut(text, "."); {
	case json.Valid([]byte(text)):
		return func(*ApprovalFacts) json.RawMessage { return json.RawMessage(text) }, nil
	case text == matchConfidence:
		return func(f *ApprovalFacts) json.RawMessage { return encodeOrNil(f.Confidence) }, nil
	case scope == "actor" && name != "":
		return func(f *ApprovalFacts) json.RawMessage { return f.Attributes[name] }, nil
	case scope == "params" && c.param(name) != nil:
		return func(f *ApprovalFacts) json.RawMessage { return encodeOrNil(f.Params[name]) }, nil
	case c.context != nil && slices.Contains(c.context.columns, text):
		return func(f *ApprovalFacts) json.RawMessage { return f.Context[text] }, nil
	default:
		return nil, fmt.Errorf("%s is not a context column, params.NAME, actor.ATTRIBUTE, %s or a JSON value", text, matchConfidence)
	}
}

func encodeOrNil(value any) json.RawMessage {
	text, err := json.Marshal(value)
	if err != nil {
		return nil
	}
	return text
}

// NeedsApproval returns the comparisons of the approval rule that hold or cannot be decided. For an
// autonomous action only doubt about the target counts.
func (c *Contract) NeedsApproval(facts *ApprovalFacts, autonomous bool) (reasons []string) {
	for _, rule := range c.approval {
		if (!autonomous || strings.Contains(rule.text, matchConfidence)) && !rule.isFalse(facts) {
			reasons = append(reasons, rule.text)
		}
	}
	return reasons
}

func (r comparison) isFalse(facts *ApprovalFacts) bool {
	if r.operator == "" {
		return false
	}
	order, known := compareJSON(r.left(facts), r.right(facts))
	switch {
	case !known:
		return false
	case r.operator == "!=":
		return order == 0
	default:
		return !strings.Contains(r.operator, []string{"<", "=", ">"}[order+1])
	}
}

// compareJSON orders two numbers, two strings or two booleans.
func compareJSON(a, b json.RawMessage) (order int, known bool) {
	if len(a) == 0 || len(b) == 0 {
		return 0, false
	}
	isBoolean := func(value json.RawMessage) bool { return string(value) == "true" || string(value) == "false" }
	if isBoolean(a) && isBoolean(b) {
		return cmp.Compare(a[0], b[0]), true
	}
	if a[0] == '"' && b[0] == '"' {
		var x, y string
		err := cmp.Or(json.Unmarshal(a, &x), json.Unmarshal(b, &y))
		order, known = compareStrings(x, y)
		return order, known && err == nil
	}
	x, _, badX := apd.NewFromString(string(a))
	y, _, badY := apd.NewFromString(string(b))
	if badX != nil || badY != nil {
		return 0, false
	}
	return x.Cmp(y), true
}

// compareStrings orders dates and date-times by value, as their text would ignore the time zones. One
// cannot be ordered against anything but its own kind.
func compareStrings(x, y string) (order int, known bool) {
	a, b := parseMoment(x), parseMoment(y)
	if a.Kind() == xsd.None && b.Kind() == xsd.None {
		return strings.Compare(x, y), true
	}
	result := xsd.Compare(a, b)
	return int(result), result == xsd.Less || result == xsd.Equal || result == xsd.Greater
}

func parseMoment(text string) xsd.Value {
	if text = strings.ToUpper(text); strings.Contains(text, "T") {
		return xsd.Parse(rdf.Typed(text, vocab.XSDDateTime))
	}
	return xsd.Parse(rdf.Typed(text, vocab.XSDDate))
}
