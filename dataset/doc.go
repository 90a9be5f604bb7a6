// Package dataset is the one way to read and write Ontic's data, for the server and for programs
// that embed it.
//
// [Open] gives the [Catalog] of a data directory, which holds datasets and access tokens. A [Dataset]
// takes writes. Each is evaluated in turn, validated against the installed ontology, and committed
// through Raft before it is acknowledged. Every read goes through a [Reader], which sees one commit.
// [Dataset.As] gives an [Access], whose readers show only what the policy lets one actor see.
//
// The package does not check rights: whoever holds a Catalog may do everything.
//
// The types here are handles. The work is done by the packages below: commit is the path of a write,
// history reads the past, schema compiles ontology versions, and catalog keeps names, options and tokens.
package dataset
