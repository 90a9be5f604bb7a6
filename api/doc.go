// Package api translates between HTTP and package service, which holds the rules: who may do what,
// within which limits, and on which member of a cluster.
//
// Package wire/routes declares the operations. Each file about a resource, such as tokens.go, binds
// those declarations to its handlers, and routes.go gathers the bindings for the router and the OpenAPI
// document. Every request passes through answer in server.go, and then reaches its handler as a call.
//
// A handler gets at data only through the handles of the call's [service.Caller], which are bound to
// the request's actor. This package and api/tools therefore import none of the packages below service
// that could open a dataset, and a test holds them to that.
package api
