// Package graph is the quad store: a dictionary from terms to IDs, and the quads in several sorted
// orders.
//
// # Reading
//
// A [Snapshot] is an immutable state. [Snapshot.Lookup] and [Snapshot.Term] translate between terms
// and each [ID]. [Snapshot.Match] and [Snapshot.Count] take a [Quad] as a pattern, and a [Cursor] reads
// matches in a chosen [Order], by row or by column. [Snapshot.Filtered] hides quads from all of these.
//
// A snapshot's quads are the sum of a few layers, each a set of added and a set of removed quads. Most
// layers are memory-mapped files of sorted runs. The newest is the delta, a copy-on-write B-tree. A
// cursor merges them as it reads (merger.go). The dictionary is built alike, from segments in files
// and a tail in memory.
//
// # Writing
//
// A [Txn] derives the next snapshot from a few changes, and a [Load] builds a whole layer at once. A
// [Store] publishes snapshots and keeps their files: a [Checkpoint] writes the delta and the tail out,
// and [Store.Compact] merges files and drops unused terms.
//
// # Damage
//
// A read that meets a block which fails its checksum panics with an error that names the file. See
// [Store.Recheck] for when blocks are verified.
package graph
