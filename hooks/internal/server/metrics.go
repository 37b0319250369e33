package server

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/davit-dev/davit/hooks/internal/version"
)

// The values of the label outcome.
const (
	outcomeReady       = "ready"
	outcomeReconciling = "reconciling"
	outcomeStalled     = "stalled"
	outcomeFinalized   = "finalized"
	outcomeAnswered    = "answered"
	outcomeRefused     = "refused"
	outcomeError       = "error"
)

type metrics struct {
	registry *prometheus.Registry
	requests *prometheus.CounterVec
	duration *prometheus.HistogramVec
}

func newMetrics() *metrics {
	m := &metrics{
		registry: prometheus.NewRegistry(),
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "davit_hook_requests_total", Help: "Hook requests, by what they were answered.",
		}, []string{"kind", "hook", "outcome"}),
		duration: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "davit_hook_duration_seconds", Help: "Time to answer a hook request.",
			Buckets: prometheus.ExponentialBuckets(0.00025, 4, 8),
		}, []string{"kind", "hook"}),
	}
	build := prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "davit_build_info", Help: "Always 1; the label says which release runs.",
		ConstLabels: prometheus.Labels{"version": version.String()},
	})
	build.Set(1)
	m.registry.MustRegister(m.requests, m.duration, build,
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4})
}

// declare starts the series of failures at zero, so that an alert sees the first one.
func (m *metrics) declare(kind, hook string) {
	m.requests.WithLabelValues(kind, hook, outcomeRefused)
	m.requests.WithLabelValues(kind, hook, outcomeError)
}

func (m *metrics) record(kind, hook, outcome string, took time.Duration) {
	m.requests.WithLabelValues(kind, hook, outcome).Inc()
	m.duration.WithLabelValues(kind, hook).Observe(took.Seconds())
}
