// Package clustertest holds the tests that run a cluster as real processes on loopback, with the
// network between the members in the test's hands.
package clustertest
