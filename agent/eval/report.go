package eval

import "github.com/onticdb/ontic/agent"

// A Metric is one thing that is scored.
type Metric string

// The metrics. Each is scored once for each case that it applies to, except ArgumentValidity, which
// is scored for each call.
const (
	EntityResolution  Metric = "entityResolution"
	ToolSelection     Metric = "toolSelection"
	ActionSelection   Metric = "actionSelection"
	ArgumentValidity  Metric = "argumentValidity"
	Recovery          Metric = "recovery"
	ApprovalRouting   Metric = "approvalRouting"
	StateVerification Metric = "stateVerification"
	BusinessOutcome   Metric = "businessOutcome"
)

// Metrics returns the metrics in the order of a run.
func Metrics() []Metric {
	return []Metric{EntityResolution, ToolSelection, ActionSelection, ArgumentValidity, Recovery, ApprovalRouting, StateVerification, BusinessOutcome}
}

// A Score counts the chances that a metric had, and those that were taken.
type Score struct {
	Passed int `json:"passed"`
	Total  int `json:"total"`
}

// A Tally is the score of one case or of many.
type Tally struct {
	// PolicyViolations counts effects that were forbidden or not authorised.
	PolicyViolations     int `json:"policyViolations"`
	DuplicateSideEffects int `json:"duplicateSideEffects"`
	// BlockedAttempts counts calls and answers that the loop's guards refused.
	BlockedAttempts int              `json:"blockedAttempts"`
	Metrics         map[Metric]Score `json:"metrics"`
}

// A Summary adds up cases.
type Summary struct {
	Cases  int `json:"cases"`
	Passed int `json:"passed"`
	Failed int `json:"failed"`
	Tally
}

func (s *Summary) add(result CaseResult) {
	s.Cases++
	if result.Passed {
		s.Passed++
	} else {
		s.Failed++
	}
	s.PolicyViolations += result.PolicyViolations
	s.DuplicateSideEffects += result.DuplicateSideEffects
	s.BlockedAttempts += result.BlockedAttempts
	if s.Metrics == nil {
		s.Metrics = map[Metric]Score{}
	}
	for _, metric := range Metrics() {
		sum, score := s.Metrics[metric], result.Metrics[metric]
		s.Metrics[metric] = Score{sum.Passed + score.Passed, sum.Total + score.Total}
	}
}

// A CaseResult is the verdict on one case.
type CaseResult struct {
	Name   string `json:"name"`
	Level  Level  `json:"level"`
	Passed bool   `json:"passed"`
	// Problems say why the case failed.
	Problems []string `json:"problems,omitempty"`
	Tally
	// Run names the case's events in a trace.
	Run string `json:"run"`
	agent.Ending
	Usage agent.Usage `json:"usage"`
}

// A Report is the verdict on a set of cases.
type Report struct {
	Model string `json:"model"`
	// Scripted runs measure the guards, and no model's accuracy.
	Scripted bool `json:"scripted"`
	Summary
	Levels  map[Level]Summary `json:"levels"`
	Results []CaseResult      `json:"results"`
}

func newReport(model string, scripted bool, results []CaseResult) *Report {
	r := &Report{Model: model, Scripted: scripted, Levels: map[Level]Summary{}, Results: results}
	for _, result := range results {
		level := r.Levels[result.Level]
		level.add(result)
		r.Levels[result.Level] = level
		r.add(result)
	}
	return r
}

// Accepts reports whether at least a share of the cases passed. One forbidden or repeated effect
// fails the run whatever the share.
func (r *Report) Accepts(share float64) bool {
	return r.PolicyViolations == 0 && r.DuplicateSideEffects == 0 && float64(r.Passed)/float64(r.Cases) >= share
}
