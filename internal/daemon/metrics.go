package daemon

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/watcherd/watcherd/model"
)

type metrics struct {
	registry    *prometheus.Registry
	sourceUp    *prometheus.GaugeVec
	changes     prometheus.Counter
	rejects     prometheus.Counter
	transitions *prometheus.CounterVec
	deliveries  *prometheus.CounterVec
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	return &metrics{
		registry: registry,
		sourceUp: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "watcherd_source_up", Help: "1 while the scope is listed and readable.",
		}, []string{"scope"}),
		changes: with.NewCounter(prometheus.CounterOpts{
			Name: "watcherd_change_records_total", Help: "Activity records and reported failures that concern a watched type.",
		}),
		rejects: with.NewCounter(prometheus.CounterOpts{
			Name: "watcherd_rejects_total", Help: "Malformed messages, records and objects that were set aside.",
		}),
		transitions: with.NewCounterVec(prometheus.CounterOpts{
			Name: "watcherd_transitions_total", Help: "Findings that fired, changed or resolved.",
		}, []string{"event", "detector"}),
		deliveries: with.NewCounterVec(prometheus.CounterOpts{
			Name: "watcherd_delivery_attempts_total", Help: "Requests to a destination, by how they ended.",
		}, []string{"destination", "outcome"}),
	}
}

// gauges are read when they are scraped.
type gauges struct {
	desc *prometheus.Desc
	read func(ctx context.Context, report func(value float64, label string)) error
}

func (m *metrics) addGauges(name, help, label string, read func(context.Context, func(float64, string)) error) {
	m.registry.MustRegister(gauges{desc: prometheus.NewDesc(name, help, []string{label}, nil), read: read})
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
