package service

import (
	"cmp"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/onticdb/ontic/cluster"
	"github.com/onticdb/ontic/raftstore"
)

// HasHealthyCopy reports whether an error comes from this member's copy of a dataset being out of
// service, and another member can answer for it.
func (n *Node) HasHealthyCopy(name string, err error) bool {
	if !raftstore.IsFailure(err) {
		return false
	}
	other, _ := n.ReplicaOf(name)
	return other != nil
}

func collectDamage(report cluster.Report, emit emitter) {
	for name, replica := range report.Replicas {
		labels := prometheus.Labels{"dataset": cmp.Or(name, "_catalog")}
		emit(gauge, "replica_damaged", "Whether this replica is out of service.", number(replica.Failure != ""), labels)
	}
	emit(counter, "replica_damage_total", "Times that a replica has gone out of service.", float64(report.Integrity.Failures), nil)
	emit(counter, "replica_repairs_total", "Replicas that were repaired from another member.", float64(report.Integrity.Repairs), nil)
	emit(counter, "scrub_passes_total", "Finished passes of the scrub over all replicas.", float64(report.Integrity.Scrubs), nil)
}
