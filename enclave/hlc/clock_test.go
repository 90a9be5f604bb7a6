package hlc

import (
	"errors"
	"testing"
	"time"
)

func TestStampsRiseWhileTheWallClockStandsOrFalls(t *testing.T) {
	now := time.UnixMilli(1_800_000_000_000)
	clock := Clock{Wall: func() time.Time { return now }}
	previous := clock.Tick()
	if !previous.Time().Equal(now) {
		t.Fatalf("the first stamp is at %v, want %v", previous.Time(), now)
	}
	now = now.Add(-time.Hour)
	for range 3 << counterBits {
		next := clock.Tick()
		if next <= previous {
			t.Fatalf("%x follows %x", next, previous)
		}
		previous = next
	}
}

func TestAbsurdTimesAreRefusedAndCannotRatchet(t *testing.T) {
	now := time.UnixMilli(1_800_000_000_000)
	clock := Clock{Wall: func() time.Time { return now }}
	ahead := At(now.Add(23 * time.Hour))
	if err := clock.Observe(ahead); err != nil {
		t.Fatal(err)
	}
	for _, absurd := range []Stamp{At(now.Add(25 * time.Hour)), ^Stamp(0)} {
		if err := clock.Observe(absurd); !errors.Is(err, ErrFuture) {
			t.Errorf("Observe(%x) = %v", absurd, err)
		}
	}
	if got := clock.Tick(); got != ahead+1 {
		t.Errorf("the next stamp is %x, want %x", got, ahead+1)
	}
}
