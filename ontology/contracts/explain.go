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
	left, right := r.left.describe(shown), r.right.describe(shown)
	if _, known := compareJSON(r.left.value(facts), r.right.value(facts)); !known {
		return fmt.Sprintf("it cannot be told whether %s %s %s, as a value is missing or of another kind", left, r.relation(facts), right)
	}
	return left + " " + r.relation(facts) + " " + right
}

func (r comparison) relation(facts *ApprovalFacts) string {
	if value := string(r.left.value(facts)); strings.HasPrefix(value, `"`) && r.operator != "==" && r.operator != "!=" {
		return map[string]string{"<": "is before", "<=": "is not after", ">": "is after", ">=": "is not before"}[r.operator]
	}
	return map[string]string{"<": "is under", "<=": "is at most", ">": "is over", ">=": "is at least", "==": "is", "!=": "is not"}[r.operator]
}

func (o operand) describe(shown *ApprovalFacts) string {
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
	if value := o.value(shown); value != nil {
		return phrase + " of " + rdf.Excerpt(string(value))
	}
	return phrase
}

var wordBoundary = regexp.MustCompile(`([a-z0-9])([A-Z])|_`)

// inWords turns approvalLimit into approval limit.
func inWords(name string) string {
	return strings.ToLower(wordBoundary.ReplaceAllString(name, "$1 $2"))
}
