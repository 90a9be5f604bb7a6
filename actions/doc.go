// Package actions decides and executes requests for the actions that an ontology's contracts define.
//
// [Start] returns the [Service] of a node, and [Service.As] the [Session] of one actor on one dataset.
// A proposer names an action, an object and parameters; everything else comes from the graph, the
// policy and the proposer's credential. A request then takes these steps:
//
//  1. [Session.Propose] checks the idempotency key, the params and the rollout stage, and finds the
//     target in the proposer's view (propose.go). The facts must be as the proposer read them (read_at.go).
//  2. An assessment checks the preconditions, asks the policy and drafts the effects (assess.go).
//  3. If approval is needed the request waits (waiting.go), and [Session.Approve] assesses it again (review.go).
//  4. An action without outside calls commits at once. For any other, a driver makes the calls through
//     an [Executor] (driver.go), and then commits the effects or compensates (execution.go). Drivers take
//     turns, which bound the calls to each service and share them among actors (dispatch.go).
//  5. A service that gives no outcome is asked again for hours (retry.go). What it cannot tell waits for a person
//     and [Session.Settle].
//
// Requests, approvals and the hash-chained audit log are control records, which commit with the data.
// A request is durable before any outside call, and from then until its outcome is recorded its change
// is reserved, so a call cannot succeed while the commit fails. The leader resumes interrupted
// executions and expires approvals in the background (supervisor.go, sweep.go). [Service.Install] changes the
// ontology with care for the requests that are open (install.go, outdated.go).
//
// An enclave's request is judged again at the core by [Session.Replay] (replay.go), and a bundle brings that
// verdict back through [Service.Reconcile] (reconcile.go).
//
// Checks read all the data. What an actor is shown of a request or an event passes through that
// actor's read policy (visibility.go).
package actions
