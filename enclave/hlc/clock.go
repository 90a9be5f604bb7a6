// Package hlc is a hybrid logical clock (Kulkarni et al., 2014): its stamps stay close to wall
// time, and an event that has seen another always gets the later stamp.
package hlc

import (
	"errors"
	"fmt"
	"strconv"
	"time"
)

// MaxAhead is how far past the local wall clock a stamp from elsewhere may be. Without a bound, one
// broken clock would drag every other along with it for good.
const MaxAhead = 24 * time.Hour

// ErrFuture is the error of a stamp that is more than [MaxAhead] ahead.
var ErrFuture = errors.New("its time is more than 24 hours ahead of this member's clock")

const counterBits = 16

// A Stamp is milliseconds since 1970 above a 16-bit counter, whose overflow carries into them.
// Stamps compare as numbers, and zero precedes all that a clock gives.
type Stamp uint64

// At returns the first stamp of an instant.
func At(t time.Time) Stamp { return Stamp(max(t.UnixMilli(), 0)) << counterBits }

// Time returns the stamp's wall time.
func (s Stamp) Time() time.Time { return time.UnixMilli(int64(s >> counterBits)).UTC() }

// MarshalText gives hexadecimal digits, since many JSON readers would round a number this large.
func (s Stamp) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%016x", uint64(s)), nil }

// UnmarshalText reads what MarshalText writes.
func (s *Stamp) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(string(text), 16, 64)
	*s = Stamp(n)
	return err
}

// A Clock gives rising stamps. To survive a restart, store Last with whatever was stamped.
type Clock struct {
	Wall func() time.Time
	Last Stamp
}

// Tick returns a stamp later than all that the clock has given or observed.
func (c *Clock) Tick() Stamp {
	c.Last = max(c.Last+1, At(c.Wall()))
	return c.Last
}

// Observe makes later stamps follow one from elsewhere, or returns [ErrFuture] and changes nothing.
// The bound rests on the wall clock alone, so a series of stamps cannot ratchet it.
func (c *Clock) Observe(s Stamp) error {
	if s > c.Last && s > At(c.Wall().Add(MaxAhead)) {
		return ErrFuture
	}
	c.Last = max(c.Last, s)
	return nil
}
