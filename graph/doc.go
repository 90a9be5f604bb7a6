// Package graph is the quad store: a dictionary from terms to IDs, and the quads in several sorted
// orders.
//
// A [Snapshot] is an immutable state. Its quads are the sum of a few layers, each a set of added
// and a set of removed quads: memory-mapped runs, and on top the delta, a copy-on-write B-tree. A
// [Txn] derives the next snapshot, a [Load] builds a whole layer at once, and a [Store] publishes
// snapshots and keeps their files.
package graph
