package memory

import (
	"math"
	"sync"
	"sync/atomic"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/memory/spill"
)

const (
	// claimBytes is the growth between reports to the budget.
	claimBytes = 256 << 10
	// leastShare is about what a part needs to spill at a useful speed.
	leastShare = 64 << 10
	// unclaimedBytes is what work counts on when its claims are refused from the start.
	unclaimedBytes = 768 << 10
)

// An Account counts what one piece of work holds of its budget, tells its parts when to spill, and keeps their
// files. The parts that can spill may fill most of the budget. The rest is for those that cannot, and for
// the buffers of those that have. It is safe for concurrent use, and must not be copied.
type Account struct {
	// Budget must have a limit.
	Budget Budget
	// Work names the work in errors, as "the query".
	Work string

	used, claimed atomic.Int64
	// refused says that the last try to claim more has failed, so that claimed stands in for the limit.
	refused  atomic.Bool
	claiming sync.Mutex
	files    spill.Files
}

// Reserve counts bytes as held, and fails if that is more than the budget or its claim allows.
func (a *Account) Reserve(bytes int) error {
	used := a.used.Add(int64(bytes))
	if used > a.Budget.Limit {
		return a.Exceeded()
	} else if used <= a.claimed.Load()+claimBytes {
		return nil
	}
	a.claiming.Lock()
	defer a.claiming.Unlock()
	a.claimed.Store(max(used, a.claimed.Load()))
	return a.Budget.Report(a.claimed.Load())
}

// Exceeded returns the error of work that does not fit.
func (a *Account) Exceeded() error {
	return fault.New(fault.LimitExceeded, "%s needs more than its memory budget of %d bytes", a.Work, a.Budget.Limit)
}

// Release gives back reserved bytes.
func (a *Account) Release(bytes int) { a.used.Add(-int64(bytes)) }

// Used returns the bytes that are reserved.
func (a *Account) Used() int64 { return a.used.Load() }

// Fits reports whether some more bytes leave that rest free, and claims it all if so. The rest is a quarter of
// a small budget and an eighth of a large one.
func (a *Account) Fits(bytes int) bool {
	const ampleRest = 32 << 20
	needed := a.used.Load() + int64(bytes)
	needed += max(min(needed/3, ampleRest), needed/7)
	if needed > a.Budget.Limit {
		return false
	} else if needed <= a.claimed.Load()+claimBytes || a.Budget.TryClaim == nil {
		return true
	}
	a.claiming.Lock()
	defer a.claiming.Unlock()
	needed = max(needed, a.claimed.Load())
	granted := a.Budget.TryClaim(needed)
	if a.refused.Store(!granted); granted {
		a.claimed.Store(needed)
	}
	return granted
}

// Allows reports whether a part of the work that holds some bytes may take more, or should spill.
func (a *Account) Allows(held, more int) bool {
	switch above := a.Budget.SpillAbove; {
	case above == NeverSpill:
		return true
	case above > 0 && int64(held+more) > above:
		return false
	default:
		return a.Fits(more) || held+more <= a.Share()
	}
}

// Share returns the bytes that one part may hold however much the others do. It shrinks with what is left,
// so that many parts can each have one.
func (a *Account) Share() int {
	limit := a.Budget.Limit
	if a.refused.Load() {
		limit = min(limit, max(a.claimed.Load(), unclaimedBytes))
	}
	share := min(max((limit-a.used.Load())/8, leastShare), math.MaxInt32)
	if above := a.Budget.SpillAbove; above > 0 {
		share = min(share, above)
	}
	return int(share)
}

// CreateFile returns a temporary file, which lasts until it or the account is closed.
func (a *Account) CreateFile() (*spill.File, error) { return a.files.Create(a.Budget.Spill) }

// HasFiles reports whether any file is open.
func (a *Account) HasFiles() bool { return a.files.Len() > 0 }

// Close deletes the files of work that has ended.
func (a *Account) Close() { a.files.Close() }
