// Package enclave lets a site work with no link to the core, and reconnect without overwriting
// anything. Every server runs a [Service], since annotations (tags, notes and counters that merge
// without conflict) exist at the core too. [Terms] say what the core lets one enclave see and do.
//
// One exchange has four steps, with signed archives (package bundle) carried between them:
//
//  1. At the core, [Service.Brief] writes the parts of a bundle: the data that the enclave may read,
//     and the [Fate] of each of its earlier actions, which is the core's judgement of that action.
//  2. At the enclave, [Service.Install] verifies the bundle and rebases on it: refused actions are
//     undone, those still undecided are applied again to the new data, and each request gets its fate (rebase.go).
//  3. [Journal] logs each action that succeeds there. [Service.Export] writes the log and the
//     annotations as a delta.
//  4. At the core, [Service.Import] merges the annotations, and replays each action as a proposal
//     under the core's own policy (replay.go). It keeps those that it cannot judge yet (waiting.go).
//
// Either side may be restored from a backup. So an enclave never forgets an action (verdicts.go), and the core
// checks that it still has the commit which an enclave's data came from (lineage.go).
//
// Annotations (package crdt) are not in Raft, so the members of a cluster pull them from each other
// (sync.go).
package enclave
