package policy

import "context"

// DecideAfresh runs the rules, whatever decisions are kept.
func (b *Bundle) DecideAfresh(ctx context.Context, question Question, actor *Actor, facts map[string]any) Decision {
	return b.decide(ctx, question, actor, facts)
}

// WithBlockPlan returns the view with another block plan, so that a few nodes can fill several blocks.
// With a threshold of 0 it evaluates every node singly.
func (v *View) WithBlockPlan(threshold int, bits uint8) *View {
	var ruleSets []*ruleSet
	for _, rules := range v.rules() {
		changed := *rules
		changed.blockPlan = blockPlan{bits: bits, threshold: threshold}
		ruleSets = append(ruleSets, &changed)
	}
	return newView(ruleSets...)
}
