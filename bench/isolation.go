package main

// timeIsolation measures what one caller's work, or one member's trouble, costs the others. Each
// scenario starts servers of its own.
func (r *benchmark) timeIsolation() error {
	return inOrder(
		r.timeSlowWrites,
		r.timeRewrite,
		r.timeManyRecords,
		r.timeFullDisk,
		r.timeFairness,
		r.timeDamage,
		r.timeExecuting,
		r.timeLargeCatalog,
		r.timePast,
	)
}
