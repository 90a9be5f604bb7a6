package actions

import (
	"encoding/json"
	"strings"

	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/policy"
)

// explain says in words why a request needs approval. It quotes only the values of the request as it is shown,
// and the requester's attributes only to the requester and to those who may review it.
func (v *requestReader) explain(r *record, request *Request, restricted bool) (explanations []string) {
	if r.Decision == nil || r.Decision.Outcome != policy.NeedsApproval || r.Erased {
		return nil
	}
	params, _ := contracts.DecodeParams(r.Params) // They were decoded when the request was made.
	facts := r.approvalFacts(params)
	shown := *facts
	if restricted {
		shown.Context = request.Evidence
		if request.Params == nil {
			shown.Params = nil
		}
		if r.Actor != v.actor.ID && !v.isReviewer(r) {
			shown.Attributes = map[string]json.RawMessage{}
		}
	}
	for _, reason := range r.Decision.Reasons {
		switch rule, isRule := strings.CutPrefix(reason, ReasonApprovalRule+": "); {
		case isRule:
			explanations = append(explanations, contracts.Explain(rule, facts, &shown))
		case reason == ReasonSupervised:
			explanations = append(explanations, "every request waits for a person at the stage "+string(StageSupervised))
		default:
			explanations = append(explanations, "the policy asks for approval: "+reason)
		}
	}
	return explanations
}

func (r *record) approvalFacts(params contracts.Values) *contracts.ApprovalFacts {
	return &contracts.ApprovalFacts{Context: r.Context, Params: params, Requester: r.Actor, Attributes: r.Requester.Attributes, Confidence: r.Confidence}
}

// isReviewer reports whether the policy lets the actor approve or reject a request.
func (v *requestReader) isReviewer(r *record) bool {
	return v.askReview(r, v.actor, Approve).Outcome == policy.Allow || v.askReview(r, v.actor, Reject).Outcome == policy.Allow
}
