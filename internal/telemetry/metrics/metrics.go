// Package metrics holds a process's Prometheus registry, and what its services share in filling it.
// Each service defines its own metrics. Nothing is global, so several nodes can live in one process.
package metrics

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/reel/reel/internal/telemetry"
	"github.com/reel/reel/internal/version"
)

// Buckets, in seconds.
var (
	// Quick suits reel's own work.
	Quick = []float64{.00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10}
	// Slow suits whatever waits for a model or a tool.
	Slow = []float64{.005, .025, .1, .25, .5, 1, 2.5, 5, 10, 20, 30, 60, 120, 300, 600}
)

// NewRegistry returns a registry that describes the build, the process and the Go runtime.
func NewRegistry() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	promauto.With(registry).NewGauge(prometheus.GaugeOpts{
		Name: "reel_build_info", Help: "Always 1.", ConstLabels: prometheus.Labels{"version": version.String()},
	}).Set(1)
	return registry
}

// Serve adds GET /metrics to the mux, and returns a handler that counts the mux's requests.
// A request is known by the pattern that it matched, never by the path or method that a caller chose.
func Serve(registry *prometheus.Registry, mux *http.ServeMux) http.Handler {
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	requests := promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
		Name: "reel_http_requests_total", Help: "HTTP requests that were answered.",
	}, []string{"route", "code"})
	durations := promauto.With(registry).NewHistogramVec(prometheus.HistogramOpts{
		Name: "reel_http_request_duration_seconds", Help: "Time to the end of an HTTP response.", Buckets: Slow,
	}, []string{"route"})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start, response := time.Now(), &telemetry.StatusWriter{ResponseWriter: w}
		mux.ServeHTTP(response, r)
		requests.WithLabelValues(r.Pattern, strconv.Itoa(response.Status())).Inc()
		durations.WithLabelValues(r.Pattern).Observe(time.Since(start).Seconds())
	})
}

// Damaged returns a service's count of the damaged logs that it has met. The registry may be nil.
func Damaged(registry prometheus.Registerer, service string) prometheus.Counter {
	return promauto.With(registry).NewCounter(prometheus.CounterOpts{
		Name: "reel_damaged_sessions_total", Help: "Times that a session's log was found to be damaged.",
		ConstLabels: prometheus.Labels{"service": service},
	})
}
