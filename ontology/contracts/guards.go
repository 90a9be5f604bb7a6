package contracts

// Guards are what stands between a proposal and its effects, in the contract's own words.
type Guards struct {
	// Preconditions are the names of the conditions, in order.
	Preconditions []string `json:"preconditions,omitempty"`
	// ApprovalWhen are the comparisons, any of which sends a request to an approver.
	ApprovalWhen []string `json:"approvalWhen,omitempty"`
}

// Guards returns the contract's guards.
func (c *Contract) Guards() (g Guards) {
	for _, condition := range c.preconditions {
		g.Preconditions = append(g.Preconditions, condition.name)
	}
	for _, comparison := range c.approval {
		g.ApprovalWhen = append(g.ApprovalWhen, comparison.text)
	}
	return g
}

// Refusals returns the message of each precondition, in order.
func (c *Contract) Refusals() (messages []string) {
	for _, condition := range c.preconditions {
		messages = append(messages, condition.message)
	}
	return messages
}
