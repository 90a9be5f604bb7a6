package contracts

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/onticdb/ontic/rdf"
)

// Explain says in words why a comparison of an approval rule asked for approval on some facts. It gives only
// the values that shown has. The rule's text is enough, so a request is explained after its contract is gone.
func Explain(rule string, facts, shown *ApprovalFacts) string {
	r := parseComparison(rule)
	if r.operator == "" {
		return "this action always needs approval"
	}
	a, b, _ := r.firstNotFalse(facts)
	left, right := r.left.describe(a, r.right, facts, shown), r.right.describe(b, r.left, facts, shown)
	if _, known := compareJSON(a.json, b.json); !known {
		return fmt.Sprintf("it cannot be told whether %s %s %s, as a value is missing or of another kind", left, r.relation(a), right)
	}
	return left + " " + r.relation(a) + " " + right
}

func (r comparison) relation(left operandValue) string {
	if strings.HasPrefix(string(left.json), `"`) && r.operator != "==" && r.operator != "!=" {
		return map[string]string{"<": "is before", "<=": "is not after", ">": "is after", ">=": "is not before"}[r.operator]
	}
	return map[string]string{"<": "is under", "<=": "is at most", ">": "is over", ">=": "is at least", "==": "is", "!=": "is not"}[r.operator]
}

// describe does not say which member of a list it was if the other operand is hidden: a list of steps would find that.
func (o operand) describe(value operandValue, other operand, facts, shown *ApprovalFacts) string {
	var phrase string
	switch scope, name, _ := strings.Cut(string(o), "."); {
	case o.isConstant():
		return string(o)
	case o == matchConfidence:
		phrase = "the match's confidence"
	case scope == "actor":
		phrase = shown.Requester + "'s " + inWords(name)
	case scope == "params":
		phrase = "the " + inWords(name)
	default:
		phrase = "the " + inWords(scope)
	}
	if value.place != "" && other.value(shown) == nil && other.value(facts) != nil {
		return "one of " + phrase
	}
	if value.json != nil && o.value(shown) != nil {
		return phrase + value.place + " of " + rdf.Excerpt(string(value.json))
	}
	return phrase
}

var wordBoundary = regexp.MustCompile(`([a-z0-9])([A-Z])|_`)

// inWords turns approvalLimit into approval limit.
func inWords(name string) string {
	return strings.ToLower(wordBoundary.ReplaceAllString(name, "$1 $2"))
}
