package schedule

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheSpareProcessorIsThereOnlyForSlowTasks(t *testing.T) {
	s, processors := simulate(1), 2
	s.spare.later = func() {}
	s.spare.add = func(more int) int {
		processors += more
		return processors - 1
	}
	for range 10 {
		short := s.add("quick", 1)[0]
		s.run(allowance + timeSlice)
		short.End()
	}
	require.Equal(t, 2, processors)

	slow := s.add("slow", 3)
	s.run(10 * timeSlice)
	require.Equal(t, 3, processors)
	require.Equal(t, 2, s.Stats().Running)

	slow[0].End()
	slow[1].End()
	s.clock += 2 * spareLinger
	s.dropSpare()
	require.Equal(t, 3, processors, "one is still running")
	slow[2].End()
	s.dropSpare()
	require.Equal(t, 3, processors, "it has only just ended")
	s.clock += spareLinger
	s.dropSpare()
	require.Equal(t, 2, processors)
	require.Equal(t, 1, s.Stats().Slots)
}

func TestOnlyATaskThatIsAloneIsOfferedMoreSlots(t *testing.T) {
	s := simulate(1)
	s.spare.later, s.spare.add = func() {}, func(more int) int { return s.slots + more }
	lone := s.add("lone", 1)[0]
	s.run(allowance + timeSlice/2)
	require.Equal(t, 1, IdleSlots(lone))
	s.add("other", 1)
	s.run(allowance + timeSlice)
	require.Zero(t, IdleSlots(lone))
}
