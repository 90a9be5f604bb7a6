package agent

import (
	"cmp"
	"errors"
	"math"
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
	// MostUnseenTokens is the most thinking of one step that no limit was known to bound. Later steps keep its price back.
	MostUnseenTokens int `json:"mostUnseenTokens,omitempty"`
}

func (u *Usage) add(reply chat.Reply) {
	u.Steps++
	u.Cost += reply.Cost
	u.InputTokens += reply.InputTokens
	u.OutputTokens += reply.OutputTokens
	u.MostUnseenTokens = max(u.MostUnseenTokens, reply.UnseenTokens)
}

func (u *Usage) elapsed() time.Duration { return time.Duration(u.Seconds * float64(time.Second)) }

// outOfMoney ends a run at its cost ceiling.
func (r *runner) outOfMoney(c *conversation) *Ending {
	ceilings := r.config.Ceilings
	if r.Usage.Steps > 0 {
		return escalate(CostCeiling, "The ceiling of $%g was reached before an answer.", ceilings.Cost)
	}
	// A higher ceiling can change which tools are shown, and with them the price of the step.
	for {
		least := r.config.Model.LeastCost(c.Messages, r.chooseTools(c, ceilings))
		if least <= ceilings.Cost {
			break
		}
		ceilings.Cost = (math.Floor(least*1e4) + 1) / 1e4
	}
	return escalate(CostCeiling, "The ceiling of $%g does not cover the first step, so nothing was spent. That step needs a ceiling of at least $%g. "+
		"Every step sends the tools again, so allow about $%.4g for %d steps.",
		r.config.Ceilings.Cost, ceilings.Cost, ceilings.Cost*float64(ceilings.Steps), ceilings.Steps)
}
