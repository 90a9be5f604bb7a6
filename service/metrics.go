package service

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/onticdb/ontic/dataset"
)

// Collector returns the metrics of the node's replicas, peers and disk.
func (n *Node) Collector() prometheus.Collector { return nodeCollector{n.catalog} }

// nodeCollector reads the node's report at each scrape, so no request pays for these series.
type nodeCollector struct{ catalog *dataset.Catalog }

func (nodeCollector) Describe(chan<- *prometheus.Desc) {}

func (n nodeCollector) Collect(out chan<- prometheus.Metric) {
	report, err := n.catalog.Cluster.Report(context.Background(), false)
	if err != nil {
		out <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(err), err)
		return
	}
	emit := func(kind prometheus.ValueType, name, help string, value float64, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("ontic_"+name, help, nil, labels), kind, value)
	}
	const gauge, counter = prometheus.GaugeValue, prometheus.CounterValue
	emit(gauge, "ready", "Whether /readyz succeeds.", number(report.Problem == ""), nil)
	emit(gauge, "disk_writable_bytes", "Disk space that writes may take before they are refused.", float64(report.FreeBytes), nil)
	for name, up := range report.Reachable {
		emit(gauge, "member_reachable", "Whether another member answers this one.", number(up), prometheus.Labels{"member": name})
	}
	for name, replica := range report.Replicas {
		if name == "" {
			name = "_catalog" // No dataset's name begins so.
		}
		labels := prometheus.Labels{"dataset": name}
		emit(gauge, "raft_is_leader", "Whether this replica leads.", number(replica.Leads), labels)
		emit(gauge, "raft_has_leader", "Whether this replica knows a leader.", number(replica.HasLeader), labels)
		emit(counter, "raft_leader_changes_total", "Leaders that this replica has seen.", float64(replica.Elections), labels)
		emit(gauge, "raft_applied_index", "The last log entry that this replica has applied.", float64(replica.Applied), labels)
		emit(gauge, "dataset_commit", "The number of this replica's latest commit.", float64(replica.Commit), labels)
		emit(gauge, "dataset_quads", "Quads in this replica.", float64(replica.Quads), labels)
	}
}

func number(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}
