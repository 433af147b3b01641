package daemon

import (
	"context"
	"log/slog"
	"time"

	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/internal/providers"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify/slack"
	"github.com/watcherd/watcherd/store"
)

// Probes returns one for the store, each source and each destination, built as
// [Run] builds them. One that cannot be built gets a probe that says why.
func Probes(c config.Config, logger *slog.Logger) []providers.Probe {
	o := Options{Config: c, Logger: logger, Now: time.Now}
	probes := []providers.Probe{func(ctx context.Context) []model.Check { return []model.Check{store.Probe(ctx, string(c.Store))} }}
	probes = append(probes, providers.Probes(o.forSources(nil))...)
	for _, to := range c.Notify.All() {
		probes = append(probes, func(ctx context.Context) []model.Check { return probeDestination(ctx, o, to) })
	}
	return probes
}

func probeDestination(ctx context.Context, o Options, to config.Destination) []model.Check {
	mayCreate := to.NATS != nil && to.NATS.CreateStream
	if mayCreate {
		to.NATS = new(*to.NATS)
		to.NATS.CreateStream = false
	}
	opened := destinations{apps: map[config.Secret]*slack.Sender{}}
	err := opened.open(to, o)
	defer opened.close()
	subject := "destination " + to.Name
	if err != nil {
		return []model.Check{model.Check{Subject: subject, What: "set-up"}.Failed(err.Error(), "")}
	}
	type prober interface {
		Probe(context.Context) []model.Check
	}
	var checks []model.Check
	if to.NATS != nil {
		for _, sender := range opened.nats {
			checks = append(checks, sender.Probe(ctx, mayCreate)...)
		}
	} else if sender, ok := opened.all[0].Transitions.(prober); ok {
		checks = sender.Probe(ctx)
	} else if sender, ok := opened.all[0].Alerts.(prober); ok {
		checks = sender.Probe(ctx)
	}
	for i := range checks {
		checks[i].Subject = subject
	}
	return checks
}
