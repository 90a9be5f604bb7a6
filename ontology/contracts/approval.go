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

const maxApprovers = 10

// Approval says how a request that waits is decided.
type Approval struct {
	// Approvers is how many different actors must approve.
	Approvers int           `yaml:"approvers"`
	Expires   time.Duration `yaml:"expires"`
	Escalate  *Escalation   `yaml:"escalate"`
}

// An Escalation calls on a role when a request has waited for some time.
type Escalation struct {
	After time.Duration `yaml:"after"`
	To    string        `yaml:"to"`
}

type approvalDocument struct {
	Approval `yaml:",inline"`

	When oneOrMore `yaml:"when"`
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
	Requester  string
	Attributes map[string]json.RawMessage
	// Confidence is that of the match that chose the target: 1 if it was named outright.
	Confidence float64
}

// A comparison is one reason to ask for approval. Without an operator it always holds.
type comparison struct {
	text, operator string
	left, right    operand
}

// An operand is a context column, params.NAME, actor.ATTRIBUTE, match.confidence or a JSON value.
type operand string

const (
	always          = "always"
	matchConfidence = "match.confidence"
)

var comparisonPattern = regexp.MustCompile(`^\s*([\w.+-]+|"[^"]*")\s*(<=|>=|==|!=|<|>)\s*([\w.+-]+|"[^"]*")\s*$`)

func (c *compiler) approvalRule() error {
	when, a := c.doc.Approval.When, c.doc.Approval.Approval
	if when == nil && a.Approvers != 0 { // Whoever asks for approvers must not get none.
		when = oneOrMore{always}
	}
	a.Approvers, a.Expires = cmp.Or(a.Approvers, 1), cmp.Or(a.Expires, 24*time.Hour)
	switch e := a.Escalate; {
	case a.Expires < time.Millisecond:
		return errors.New("approval: expires must be a time such as 24h")
	case a.Approvers < 1 || a.Approvers > maxApprovers:
		return fmt.Errorf("approval: approvers must be from 1 to %d", maxApprovers)
	case e != nil && (e.To == "" || e.After < time.Millisecond || e.After >= a.Expires):
		return fmt.Errorf("approval: escalate needs the role to go to, and a time after which, that is less than expires (%s)", a.Expires)
	}
	c.Approval = a
	for _, text := range when {
		rule := parseComparison(text)
		if rule.operator == "" && text != always {
			return fmt.Errorf(`approval: %q must be "always" or one comparison, such as cost > actor.approvalLimit`, text)
		}
		if rule.operator != "" {
			if err := cmp.Or(c.checkOperand(rule.left), c.checkOperand(rule.right)); err != nil {
				return fmt.Errorf("approval: %w", err)
			}
		}
		c.approval = append(c.approval, rule)
	}
	return nil
}

func parseComparison(text string) comparison {
	if parts := comparisonPattern.FindStringSubmatch(text); parts != nil {
		return comparison{text, parts[2], operand(parts[1]), operand(parts[3])}
	}
	return comparison{text: text}
}

func (c *compiler) checkOperand(o operand) error {
	scope, name, _ := strings.Cut(string(o), ".")
	if o.isConstant() || o == matchConfidence || scope == "actor" && name != "" || scope == "params" && c.param(name) != nil ||
		slices.Contains(c.ContextColumns(), string(o)) {
		return nil
	}
	return fmt.Errorf("%s is not a context column, params.NAME, actor.ATTRIBUTE, %s or a JSON value", o, matchConfidence)
}

func (o operand) isConstant() bool { return json.Valid([]byte(o)) }

// value returns JSON, or nil if the operand has no value.
func (o operand) value(f *ApprovalFacts) json.RawMessage {
	switch scope, name, _ := strings.Cut(string(o), "."); {
	case o == matchConfidence:
		return encodeOrNil(f.Confidence)
	case scope == "actor":
		return f.Attributes[name]
	case scope == "params" && f.Params[name] != nil:
		return encodeOrNil(f.Params[name])
	case o.isConstant():
		return json.RawMessage(o)
	default:
		return f.Context[string(o)]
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
	_, _, found := r.firstNotFalse(facts)
	return !found
}

// An operandValue is that of an operand, or of one member if the operand is a list param.
type operandValue struct {
	json  json.RawMessage
	place string // such as [2], for a member
}

// values takes an empty list for a missing value.
func (o operand) values(f *ApprovalFacts) (values []operandValue) {
	if name, isParam := strings.CutPrefix(string(o), "params."); isParam {
		members, _ := f.Params[name].([]any)
		for i, member := range members {
			values = append(values, operandValue{encodeOrNil(member), fmt.Sprintf("[%d]", i)})
		}
	}
	if values == nil {
		return []operandValue{{json: o.value(f)}}
	}
	return values
}

// firstNotFalse returns the first values for which the comparison holds or cannot be decided.
func (r comparison) firstNotFalse(facts *ApprovalFacts) (left, right operandValue, found bool) {
	lefts, rights := r.left.values(facts), r.right.values(facts)
	if len(lefts)*len(rights) > maxCombinations {
		return left, right, true
	}
	for _, left := range lefts {
		for _, right := range rights {
			if !r.isFalseOf(left.json, right.json) {
				return left, right, true
			}
		}
	}
	return lefts[0], rights[0], false
}

func (r comparison) isFalseOf(left, right json.RawMessage) bool {
	if r.operator == "" {
		return false
	}
	order, known := compareJSON(left, right)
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
