package contracts

import (
	"cmp"
	"fmt"
	"time"
)

const (
	maxAttempts = 20
	maxTimeout  = 10 * time.Minute
	maxWithin   = 30 * 24 * time.Hour
	// longestPause holds until a call is so old that a hundredth of its age is longer.
	longestPause = 30 * time.Second
)

// Retries bounds the tries of each call. Lookups go on for as long as its outcome is not known.
type Retries struct {
	// Within is how long after the first try another may begin. Attempts, unless zero, bounds their number.
	Within   time.Duration `yaml:"within"`
	Attempts int           `yaml:"attempts"`
	Timeout  time.Duration `yaml:"timeout"`
	// Backoff is the first pause.
	Backoff time.Duration `yaml:"backoff"`
	// UnknownAfter is how long a try may be in doubt before its request is shown as outcome_unknown.
	UnknownAfter time.Duration `yaml:"unknownAfter"`
}

func (c *compiler) retries() error {
	r := &c.Retries
	r.Within, r.Timeout, r.Backoff = cmp.Or(r.Within, 6*time.Hour), cmp.Or(r.Timeout, 5*time.Second), cmp.Or(r.Backoff, 100*time.Millisecond)
	r.UnknownAfter = cmp.Or(r.UnknownAfter, time.Duration(r.Attempts)*r.Timeout, max(time.Minute, 2*r.Timeout))
	switch {
	case r.Attempts < 0 || r.Attempts > maxAttempts || min(r.Timeout, r.Backoff) < time.Millisecond || max(r.Timeout, r.Backoff) > maxTimeout:
		return fmt.Errorf("retries: attempts must be from 1 to %d, and timeout and backoff from 1ms to %s", maxAttempts, maxTimeout)
	case min(r.Within, r.UnknownAfter) < time.Millisecond || max(r.Within, r.UnknownAfter) > maxWithin:
		return fmt.Errorf("retries: within and unknownAfter must be from 1ms to %.0fh", maxWithin.Hours())
	default:
		return nil
	}
}

// Pause returns the time to leave before the next try or lookup of a call of some age. Each pause is half
// as long again as the last. As only the age counts, a restart does not begin anew with short ones.
func (r Retries) Pause(age time.Duration) time.Duration {
	return min(r.Backoff+max(age, 0)/2, max(longestPause, r.Backoff, min(age/100, maxTimeout)))
}
