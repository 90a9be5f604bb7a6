package main

import "fmt"

// timeConsole times the requests of the console's screens that no other job makes.
func (s *serverBenchmark) timeConsole() error {
	root := s.server.root()
	screen := func(name, text, path string) step { return s.repeated(s.admin.findJob("console/"+name, text, 1, path)) }
	waiting := min(s.backlog(), 50)
	return s.scenario(
		untimed(func() error { return concurrently(waiting, s.actionJob("", s.buyer, largeRestock()).work) }),
		s.repeated(root.findJob("console/its page", "<title>", 1, "/")),
		s.repeated(root.findJob("console/datasets", datasetName, 1, "/v1/datasets")),
		s.repeated(root.findJob("console/cluster", `"leader"`, 1, "/v1/cluster")),
		screen("prefixes", "catalog/ns#", "/prefixes"),
		screen("outline of the types", `"Supplier"`, "/ontology/types"),
		s.repeated(s.buyer.findJob("console/outline of the types, restricted", `"Supplier"`, 1, "/ontology/types")),
		screen("one type", "restock", "/ontology/types?type=Part"),
		screen("a type's fields", "stock", "/objects?type=Part"),
		screen("a page of objects", "part-", "/objects/Part?limit=50"),
		screen("one object", "supplier-", "/objects/Part/part-0"),
		screen("its node", `"Part"`, "/node?id=part-0"),
		screen("its history", `"commits"`, "/node/history?id=part-0"),
		screen("violations", `"conforms":true`, "/violations"),
		s.repeated(s.admin.findJob("console/waiting approvals", `"state":"needs_approval"`, waiting, "/requests?state=needs_approval&limit=100")),
		screen("controls", `"stage"`, "/controls"),
		screen("head of the audit trail", `"signature"`, "/audit/head"),
		screen("enclave imports", fmt.Sprintf("%q", enclaveName), "/enclave/imports"))
}
