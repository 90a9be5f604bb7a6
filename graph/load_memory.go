package graph

import "github.com/onticdb/ontic/memory"

// maxPartBytes leaves the rest of a large machine's memory to queries and to the mapped files.
const maxPartBytes = 1280 << 20

// LoadMemory returns the limit of what a load may hold, or for 0 that of a process which does little else.
func LoadMemory(limit int64) int64 {
	if limit > 0 {
		return limit
	}
	return memory.Available() / 3 * 2
}

// PartBytes returns the [LoadOptions.PartBytes] for a limit of [LoadMemory]. The rest is for garbage, and for the
// buffers of the build.
func PartBytes(limit int64) int64 { return max(min(LoadMemory(limit)/3, maxPartBytes), 1) }

// A load's memory peaks twice: while its terms are written, and while its quads are sorted. These
// are the bytes that each thing takes at either time, with room for slices and tables that have
// just grown.
const (
	termBytesWriting, termBytesSorting = 105, 16
	quadBytesWriting, quadBytesSorting = 32, 52
	// A quad of a named graph is in twice as many indexes.
	namedQuadBytes = 72
	// A replaced quad has a key, and an entry in each index.
	replacedQuadBytes = 64
)

// PeakBytes estimates the most memory that building the load will take, if it replaces graphs that
// hold so many quads. It may be called while quads are added, and then lags by a few MiB.
func (l *Load) PeakBytes(replaced int) int64 {
	return l.peak.Load() + int64(min(replaced, l.sortedRemovals()))*replacedQuadBytes
}

func (t *loadTable) peakBytes() int64 {
	terms, quads := int64(t.terms.Len()+len(t.inlines)), int64(t.count)
	return max(
		t.terms.TextBytes()+terms*termBytesWriting+quads*quadBytesWriting,
		terms*termBytesSorting+quads*quadBytesSorting+int64(t.named)*namedQuadBytes,
	) + int64(t.removalCount)*(replacedQuadBytes+quadBytesWriting)
}

// sortedRemovals returns how many of a replaced graph's quads are sorted at once.
func (l *Load) sortedRemovals() int {
	const most = 1 << 19
	if l.options.PartBytes == 0 {
		return most
	}
	return int(min(most, l.options.PartBytes/2/replacedQuadBytes+1))
}
