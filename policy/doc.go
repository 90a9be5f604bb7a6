// Package policy evaluates the Rego of an ontology package: what an actor may read, and whether an
// action or an approval may go ahead.
//
// [Compile] turns the package's Rego files into a [Bundle]. It allows only deterministic built-ins,
// and it refuses rules that can have no effect, such as one that reads a misspelt input (lint.go).
//
// # Decisions
//
// [Bundle.Decide] runs the rules of ontic.action, ontic.approval or ontic.audit on an [Actor] and
// some facts. Any failure is a denial. Decisions are cached by the parts of the input that the rules
// can read (reads.go).
//
// # Reading
//
// Rego is never run for a quad. The read policy reaches the data in three steps:
//
//  1. The rules of ontic.read run once for an actor. Their allow, hide and graphs sets are compiled
//     into a ruleSet (grants.go), which says for each class whether it is granted, which filter its
//     instances must meet and which properties are hidden. A rule set speaks of RDF terms, so it
//     holds for any snapshot.
//  2. A [View] is a list of rule sets, and shows a quad only if all of them do. There is usually one.
//     Others come from earlier policies that still restrict terms which the ontology has dropped
//     (retired.go), and from [View.And] when the past is read.
//  3. [View.Apply] wraps a snapshot in one quadFilter for each rule set. The filter translates the
//     rules into that snapshot's IDs as reads meet them. It caches a classProfile for each combination
//     of classes, and a visibility for each node. A quad is shown if its graph is granted, its subject
//     and object are visible, and their profiles grant its predicate.
//
// Blank nodes (blank.go) and inferred quads (inferred.go, entailed.go) have rules of their own, and large scans
// evaluate nodes in blocks (blocks.go), and keep their verdicts by kind of quad (sift.go).
//
// [View.Compare] gives the visible difference between two states, for the change feed and for
// checking writes. [Gains] tells what a new policy would reveal that the old one hid.
package policy
