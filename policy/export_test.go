package policy

import "context"

// DecideAfresh runs the rules, whatever decisions are kept.
func (b *Bundle) DecideAfresh(ctx context.Context, question Question, actor *Actor, facts map[string]any) Decision {
	return b.decide(ctx, question, actor, facts)
}

// SurveyingAfter returns the view with districts so small that a few nodes fill several. With
// judged at 0 it surveys none.
func (v *View) SurveyingAfter(judged int, districtBits uint8) *View {
	var ruleSets []*ruleSet
	for _, rules := range v.rules() {
		changed := *rules
		changed.surveys = surveyPlan{districtBits: districtBits, after: judged}
		ruleSets = append(ruleSets, &changed)
	}
	return newView(ruleSets...)
}
