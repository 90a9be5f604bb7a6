package actions

import (
	"github.com/onticdb/ontic/dataset"
)

// States returns every state.
func States() []State {
	return []State{Proposed, Shadow, NeedsApproval, Executing, Succeeded, Failed, OutcomeUnknown, Rejected, Denied, Expired, Compensated}
}

// A Success is a request at the moment its change is adopted.
type Success struct {
	*Request
	AgentVersion string
	Confidence   float64
	Draft        *dataset.Draft
}
