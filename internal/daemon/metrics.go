package daemon

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/watcherd/watcherd/internal/api"
	"github.com/watcherd/watcherd/model"
)

type metrics struct {
	registry      *prometheus.Registry
	leader        prometheus.Gauge
	timeToDetect  prometheus.Histogram
	changes       prometheus.Counter
	rejects       prometheus.Counter
	transitions   *prometheus.CounterVec
	deliveries    *prometheus.CounterVec
	rollouts      *prometheus.CounterVec
	timeToVerdict *prometheus.HistogramVec
	setAside      *prometheus.CounterVec
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	return &metrics{
		registry: registry,
		leader: with.NewGauge(prometheus.GaugeOpts{
			Name: "watcherd_leader", Help: "1 while this replica runs the sources and sends the messages.",
		}),
		timeToDetect: with.NewHistogram(prometheus.HistogramOpts{
			Name: "watcherd_time_to_detect_seconds", Help: "From the first evidence of a fault until its finding fires.",
			Buckets: []float64{15, 30, 45, 60, 120, 300, 600, 900, 1800, 3600},
		}),
		changes: with.NewCounter(prometheus.CounterOpts{
			Name: "watcherd_change_records_total", Help: "Activity records and reported failures that concern a watched type.",
		}),
		rejects: with.NewCounter(prometheus.CounterOpts{
			Name: "watcherd_rejects_total", Help: "Malformed messages, records and objects that were set aside.",
		}),
		transitions: with.NewCounterVec(prometheus.CounterOpts{
			Name: "watcherd_transitions_total", Help: "Findings that fired, changed or resolved.",
		}, []string{"event", "detector"}),
		rollouts: with.NewCounterVec(prometheus.CounterOpts{
			Name: "watcherd_rollouts_total", Help: "Rollouts that reached this outcome. One that works and later fails counts under both.",
		}, []string{"outcome"}),
		timeToVerdict: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "watcherd_rollout_time_to_verdict_seconds", Help: "From the start of a rollout until its outcome.",
			Buckets: []float64{15, 30, 60, 120, 300, 600, 900, 1800, 3600},
		}, []string{"outcome"}),
		deliveries: with.NewCounterVec(prometheus.CounterOpts{
			Name: "watcherd_delivery_attempts_total", Help: "Requests to a destination, by how they ended.",
		}, []string{"destination", "outcome"}),
		setAside: with.NewCounterVec(prometheus.CounterOpts{
			Name: "watcherd_deliveries_set_aside_total", Help: "Messages that a destination will never get: it refused them, or its outbox was full.",
		}, []string{"destination", "reason"}),
	}
}

// gauges are read when they are scraped.
type gauges struct {
	desc *prometheus.Desc
	read func(ctx context.Context, report func(value float64, label string)) error
}

// addGauges returns the function that takes them away again.
func (m *metrics) addGauges(name, help, label string, read func(context.Context, func(float64, string)) error) (remove func()) {
	g := gauges{desc: prometheus.NewDesc(name, help, []string{label}, nil), read: read}
	m.registry.MustRegister(g)
	return func() { m.registry.Unregister(g) }
}

func (g gauges) Describe(descs chan<- *prometheus.Desc) { descs <- g.desc }

func (g gauges) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	err := g.read(ctx, func(value float64, label string) {
		out <- prometheus.MustNewConstMetric(g.desc, prometheus.GaugeValue, value, label)
	})
	if err != nil {
		out <- prometheus.NewInvalidMetric(g.desc, err)
	}
}

func (m *metrics) watchOutbox(backlogs func(context.Context) ([]model.Backlog, error)) {
	each := func(value func(model.Backlog) float64) func(context.Context, func(float64, string)) error {
		return func(ctx context.Context, report func(float64, string)) error {
			all, err := backlogs(ctx)
			for _, backlog := range all {
				report(value(backlog), backlog.Destination)
			}
			return err
		}
	}
	m.addGauges("watcherd_outbox_depth", "Deliveries that wait for a destination.", "destination",
		each(func(b model.Backlog) float64 { return float64(b.Depth) }))
	m.addGauges("watcherd_outbox_age_seconds", "How long the oldest delivery has waited.", "destination",
		each(func(b model.Backlog) float64 { return b.Age.Seconds() }))
}

// watchFindings counts this installation's firing findings.
func (m *metrics) watchFindings(firing func(context.Context) (map[model.Severity]int, error)) {
	m.addGauges("watcherd_open_findings", "Findings that are firing.", "severity", func(ctx context.Context, report func(float64, string)) error {
		counts, err := firing(ctx)
		for severity, count := range counts {
			report(float64(count), string(severity))
		}
		return err
	})
}

func (m *metrics) watchRestores(stats func(context.Context, time.Time) (model.RolloutStats, error), now func() time.Time) {
	const help = "The median time from the start of a failed rollout to the end of its incident. Absent if there was none."
	m.addGauges("watcherd_rollout_time_to_restore_seconds", help, "period", func(ctx context.Context, report func(float64, string)) error {
		week, err := stats(ctx, now().AddDate(0, 0, -7))
		if week.Restored > 0 {
			report(week.TimeToRestore.Seconds(), "7d")
		}
		return err
	})
}

// countRollouts leaves out a tool's own record of a release, so that its workloads count once.
func (m *metrics) countRollouts(outcomes []model.RolloutRecord) {
	for _, r := range outcomes {
		if !r.Release && !r.FinishedAt.IsZero() {
			m.rollouts.WithLabelValues(string(r.Outcome)).Inc()
			m.timeToVerdict.WithLabelValues(string(r.Outcome)).Observe(r.FinishedAt.Sub(r.StartedAt).Seconds())
		}
	}
}

func (m *metrics) watchSources(h *health) {
	m.addGauges("watcherd_source_up", "1 while the scope is listed and readable. Only the leader has it.", "scope",
		func(_ context.Context, report func(float64, string)) error {
			for _, source := range h.report() {
				report(one(source.State == api.OK), source.Scope)
			}
			// A partial scope has a series only while it fails, so that an alert on 0 covers it.
			for _, scope := range h.failingPartialScopes() {
				report(0, scope)
			}
			return nil
		})
	// A quiet source has no news for hours, but says so when it cannot tell that it is merely quiet.
	m.addGauges("watcherd_source_last_seen_timestamp_seconds", "When the scope was last known to be readable, or this term began.", "scope",
		func(_ context.Context, report func(float64, string)) error {
			for _, source := range h.report() {
				if source.State == api.OK {
					source.Since = h.now()
				}
				report(float64(source.Since.Unix()), source.Scope)
			}
			return nil
		})
}

func (m *metrics) watchSelf(store *storeHealth, engine *progress) {
	with := promauto.With(m.registry)
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "watcherd_store_up", Help: "0 while the store refuses writes, is damaged or has lost a file."},
		func() float64 { return one(store.up()) })
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "watcherd_engine_up", Help: "0 while this replica should be judging, and its engine has stopped."},
		func() float64 { return one(engine.stalled() == "") })
}

func (m *metrics) watchSkipped(outputs map[string]func() int) {
	for name, skipped := range outputs {
		promauto.With(m.registry).NewCounterFunc(prometheus.CounterOpts{
			Name: "watcherd_output_skipped_total", Help: "Transitions and log lines that were not written, because the output was unread or closed.",
			ConstLabels: prometheus.Labels{"output": name},
		}, func() float64 { return float64(skipped()) })
	}
}

func (m *metrics) watchLag(lag func() map[string]int64) (remove func()) {
	return m.addGauges("watcherd_event_hub_lag", "Events in the partition that have not been handled.", "partition",
		func(_ context.Context, report func(float64, string)) error {
			for partition, events := range lag() {
				report(float64(events), partition)
			}
			return nil
		})
}

func one(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
