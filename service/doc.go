// Package service is a running node. It decides who may do what, how much of the machine a request
// may take and which member of a cluster runs it. An interface, such as package api, only translates
// its protocol into calls to this package.
//
// An interface makes a [Caller] for each request, has the [Node] admit it, and then asks the caller
// for a handle. The right is checked when the handle is obtained, and the handle stays bound to the
// caller's actor:
//
//	Caller.Dataset       wire.ToQuery          a Reader: the data as the policy shows it to the actor
//	Caller.History       wire.ToRead           commits, differences, ontology versions, violations
//	Caller.ActionLog     wire.ToRead           action requests, controls and the audit log
//	Caller.Actions       wire.ToAct            proposing, approving and suspending
//	Caller.Writer        wire.ToWrite          updates, loads and edits of objects
//	Caller.DatasetAdmin  wire.ToManageDataset  options, and the handles Installer, Controls, Enclave and Core
//	Caller.ServerAdmin   wire.ToManageServer   tokens, members and backups
//
// At an enclave, Installer and Controls refuse what only a signed bundle may change.
//
// No handle leads to the catalog, to a dataset without an actor, or to a write in another's name.
package service
