// Package wire declares the JSON types of Ontic's HTTP API, once, for the server and the client.
// Package wire/routes declares the operations that take and give them.
//
// It holds data, and only such methods as need nothing but that data. The rules about a type stay
// in the package that enforces them, which gives it a short alias: an [ActionRequest] is an
// actions.Request, and [DatasetOptions] are dataset.Options. A program that only calls a server
// therefore links none of the store, the policy engine or Raft.
//
// Many of these types are also stored, in commits, control records and the audit log. A JSON name
// here is part of both the API and the data directory's format.
//
// Validation reports are in package validation/report, which depends on nothing but the RDF packages.
package wire
