package api

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

type metrics struct {
	handler          http.Handler
	requests, errors *prometheus.CounterVec
	seconds          *prometheus.HistogramVec
	forwarded        prometheus.Counter
}

func newMetrics(node prometheus.Collector) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), node)
	add := promauto.With(registry)
	return &metrics{
		handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		requests: add.NewCounterVec(prometheus.CounterOpts{
			Name: "ontic_http_requests_total", Help: "Requests from clients, by route and class of status.",
		}, []string{"method", "route", "status"}),
		errors: add.NewCounterVec(prometheus.CounterOpts{
			Name: "ontic_errors_total", Help: "Errors that this member raised, by code.",
		}, []string{"code"}),
		seconds: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "ontic_http_request_duration_seconds", Help: "Time to answer a client.",
			Buckets: prometheus.ExponentialBuckets(0.0001, 4, 10),
		}, []string{"method", "route"}),
		forwarded: add.NewCounter(prometheus.CounterOpts{
			Name: "ontic_forwarded_requests_total", Help: "Requests that another member answered for this one.",
		}),
	}
}

func serveMetrics(c *call) error {
	c.server.metrics.handler.ServeHTTP(c.Response(), c.Request())
	return nil
}
