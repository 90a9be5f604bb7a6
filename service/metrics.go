package service

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/onticdb/ontic/raftstore"
)

// metrics holds the series that requests add to, which only those that wait or are refused do.
type metrics struct {
	refused    *prometheus.CounterVec
	queryWaits atomic.Uint64
	queryWait  atomic.Int64 // nanoseconds
	spilled    atomic.Int64 // bytes
	quotas     map[string]*quota
}

func newMetrics() *metrics {
	m := &metrics{quotas: map[string]*quota{}, refused: prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "ontic_refusals_total", Help: "Requests refused for want of a resource, by cause.",
	}, []string{"cause"})}
	// A series that begins at its first refusal would hide that one from a rate.
	m.refusals("heap")
	m.refusals("disk")
	return m
}

func (m *metrics) refusals(cause string) prometheus.Counter { return m.refused.WithLabelValues(cause) }

// newQuota returns a quota whose use and refusals are reported under a name.
func (m *metrics) newQuota(name, unit string, limit int64) *quota {
	m.quotas[name] = &quota{
		unit: unit, limit: limit, overShare: m.refusals(name + "_share"), full: m.refusals(name),
		held: map[string]int64{}, waiting: map[string][]*waiter{},
	}
	return m.quotas[name]
}

func (m *metrics) queryWaited(wait time.Duration) {
	if wait > 0 {
		m.queryWaits.Add(1)
		m.queryWait.Add(int64(wait))
	}
}

// Observe counts a request's error, if it is a refusal that was raised below this package.
func (n *Node) Observe(err error) {
	if errors.Is(err, raftstore.ErrDiskFull) {
		n.metrics.refusals("disk").Inc()
	}
}

// Collector returns the metrics of the node's queues, quotas, replicas, peers and disk.
func (n *Node) Collector() prometheus.Collector { return nodeCollector{n} }

const gauge, counter = prometheus.GaugeValue, prometheus.CounterValue

// An emitter reports one series, whose name it prefixes.
type emitter = func(kind prometheus.ValueType, name, help string, value float64, labels prometheus.Labels)

// nodeCollector reads the node's state at each scrape, so no request pays for these series.
type nodeCollector struct{ *Node }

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
	emit(gauge, "ready", "Whether /readyz succeeds.", number(report.Problem == ""), nil)
	emit(gauge, "disk_writable_bytes", "Disk space that writes may take before they are refused.", float64(report.FreeBytes), nil)
	emit(counter, "query_spilled_bytes_total", "Bytes that queries have written to disk for want of memory.", float64(n.metrics.spilled.Load()), nil)
	collectDamage(report, emit)
	n.metrics.refused.Collect(out)
	n.collectQueues(emit)
	n.collectRequests(emit)
	n.collectSources(emit)
	n.collectWebhooks(emit)
	n.collectEnclaves(emit)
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
		if replica.Failure != "" {
			continue
		}
		emit(gauge, "dataset_commit", "The number of this replica's latest commit.", float64(replica.Commit), labels)
		emit(gauge, "dataset_quads", "Quads in this replica.", float64(replica.Quads), labels)
	}
}

func (n nodeCollector) collectQueues(emit emitter) {
	for name, q := range n.metrics.quotas {
		emit(gauge, "quota_used_ratio", "The part of a quota that requests hold.", q.usage(), prometheus.Labels{"quota": name})
	}
	queue := func(labels prometheus.Labels, waits uint64, waited time.Duration) {
		emit(counter, "queue_waits_total", "Times that a request had to wait in a queue.", float64(waits), labels)
		emit(counter, "queue_wait_seconds_total", "Time that requests have waited in a queue.", waited.Seconds(), labels)
	}
	cores := n.scheduler.Stats()
	queue(prometheus.Labels{"queue": "cores"}, cores.Waits, cores.Waited)
	queue(prometheus.Labels{"queue": "queries"}, n.metrics.queryWaits.Load(), time.Duration(n.metrics.queryWait.Load()))
	for _, d := range n.catalog.List() {
		writes := d.WriterStats()
		if writes.Turns+writes.Outside == 0 {
			continue
		}
		queue(prometheus.Labels{"queue": "writer", "dataset": d.Name()}, writes.Turns, writes.Waited)
		emit(gauge, "writes_waiting", "Writes that wait for their turn.", float64(writes.Waiting), prometheus.Labels{"dataset": d.Name()})
		for event, count := range map[string]uint64{"evaluated": writes.Outside, "overtaken": writes.Conflicts, "waited_for": writes.Held} {
			emit(counter, "slow_write_events_total", "Times that a write was evaluated outside the writer, was overtaken there, or was waited for.",
				float64(count), prometheus.Labels{"dataset": d.Name(), "event": event})
		}
	}
	emit(gauge, "core_slots", "How many slow requests may run at once.", float64(cores.Slots), nil)
	emit(gauge, "core_requests", "Slow requests, by whether they have a slot.", float64(cores.Running), prometheus.Labels{"state": "running"})
	emit(gauge, "core_requests", "Slow requests, by whether they have a slot.", float64(cores.Waiting), prometheus.Labels{"state": "waiting"})
}

// collectRequests leaves out a dataset that has never had an action request, or that cannot be read now.
func (n nodeCollector) collectRequests(emit emitter) {
	for _, d := range n.catalog.List() {
		counts, err := n.actions.CountRequests(context.Background(), d)
		if err != nil || slices.Max(slices.Collect(maps.Values(counts))) == 0 {
			continue
		}
		for state, count := range counts {
			emit(gauge, "action_requests", "Action requests, by state.", float64(count), prometheus.Labels{"dataset": d.Name(), "state": string(state)})
		}
	}
}

func number(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}
