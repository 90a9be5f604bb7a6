package agent

import (
	"cmp"
	"errors"
	"time"

	"github.com/onticdb/ontic/agent/chat"
)

// The default ceilings.
const (
	DefaultSteps = 8
	DefaultTime  = 25 * time.Second
	DefaultCost  = 0.05
)

// Ceilings bound a run together with its sub-agents. A zero field takes its default.
type Ceilings struct {
	// Steps counts replies of the model.
	Steps int `json:"steps" yaml:"steps"`
	// Time leaves out the time that a run spends paused for a person.
	Time time.Duration `json:"nanoseconds" yaml:"time"`
	// Cost is in dollars.
	Cost float64 `json:"cost" yaml:"cost"`
}

func (c Ceilings) withDefaults() (Ceilings, error) {
	if c.Steps < 0 || c.Time < 0 || !(c.Cost >= 0) {
		return c, errors.New("a ceiling must be a positive number")
	}
	return Ceilings{cmp.Or(c.Steps, DefaultSteps), cmp.Or(c.Time, DefaultTime), cmp.Or(c.Cost, DefaultCost)}, nil
}

// Usage is what a run has spent.
type Usage struct {
	Steps        int     `json:"steps"`
	Seconds      float64 `json:"seconds"`
	Cost         float64 `json:"cost"`
	InputTokens  int     `json:"inputTokens"`
	OutputTokens int     `json:"outputTokens"`
}

func (u *Usage) add(reply chat.Reply) {
	u.Steps++
	u.Cost += reply.Cost
	u.InputTokens += reply.InputTokens
	u.OutputTokens += reply.OutputTokens
}

func (u *Usage) elapsed() time.Duration { return time.Duration(u.Seconds * float64(time.Second)) }
