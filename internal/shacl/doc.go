// Package shacl evaluates shapes on a snapshot. It is the part that packages validation and reason
// have in common.
//
// A [Program] is a shapes.Model compiled for evaluation, and belongs to no snapshot. An [Evaluation]
// is the work of one Program on one snapshot. It divides focus nodes into a [Job] for each shape,
// and gives each goroutine a [Checker], which reads the graph by ID and evaluates constraints, paths
// and node expressions. A broken constraint becomes a [Finding].
//
// A [RootSet] is the shapes whose targets one pass starts from. Its [ReadAutomaton] describes every
// read that the pass can make from a focus node. Walking back through that automaton from changed
// triples gives the [Affected] focus nodes, which are all that an incremental pass has to visit.
package shacl
