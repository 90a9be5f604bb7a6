package memory

import "github.com/onticdb/ontic/memory/spill"

// A Budget bounds what one piece of work may hold in memory, such as a query. The zero Budget has the
// default limit of whoever is given it, and answers to nobody.
type Budget struct {
	// Limit is in bytes.
	Limit int64
	// Claim, unless nil, is told what the work holds as that grows, so that one total can bound many
	// budgets. Its error ends the work.
	Claim func(bytes int64) error
	// TryClaim, unless nil, is Claim for memory that the work can do without, by spilling. It reports whether the
	// total has room, and changes nothing if not.
	TryClaim func(bytes int64) bool
	// Spill takes what does not fit in Limit, for work that can go on from disk. Nil is the space of the
	// work's context ([spill.NewContext]), or else the system's temporary folder.
	Spill *spill.Space
	// SpillAbove, if it is positive, makes each sort, group or table spill once it holds so many bytes, even if
	// Limit has room. It can also be NeverSpill.
	SpillAbove int64
}

// NeverSpill as a budget's SpillAbove makes work that does not fit fail.
const NeverSpill = -1

// OrDefault returns the budget, with the given limit if it has none of its own.
func (b Budget) OrDefault(limit int64) Budget {
	if b.Limit <= 0 {
		b.Limit = limit
	}
	return b
}

// Report tells Claim what the work holds.
func (b Budget) Report(bytes int64) error {
	if b.Claim == nil {
		return nil
	}
	return b.Claim(bytes)
}
