// Package conformance has only tests. They hold the SPARQL packages to the W3C's suites, to the
// regression cases, and to a naive evaluator of the algebra on generated graphs and queries.
package conformance
