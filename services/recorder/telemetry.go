package recorder

import (
	"context"
	"math"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// registerMetrics comes after all that can fail in Start, since a name can be registered only once.
func (r *Recorder) registerMetrics() {
	if r.Metrics == nil {
		return
	}
	r.Metrics.MustRegister(r.damaged, prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "reel_recorder_lag_commits", Help: "Commits that the recorder has yet to record, or NaN if the log cannot be reached.",
	}, r.lag))
}

func (r *Recorder) lag() float64 {
	ctx, cancel := context.WithTimeout(r.ctx, time.Second)
	defer cancel()
	end, err := r.Log.End(ctx)
	if err != nil {
		return math.NaN()
	}
	return float64(end - min(end, r.Checkpoint()))
}
