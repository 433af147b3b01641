package daemon

import (
	"context"
	"log/slog"
	"time"

	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify/nats"
	"github.com/watcherd/watcherd/store"
)

// Probe tries one thing that the daemon needs, and changes nothing.
type Probe = func(context.Context) []model.Check

// Probes returns one for the store, each source and each destination, built as
// [Run] builds them. One that cannot be built gets a probe that says why.
func Probes(c config.Config, logger *slog.Logger) []Probe {
	o := Options{Config: c, Logger: logger, Now: time.Now}
	probes := []Probe{func(ctx context.Context) []model.Check { return []model.Check{store.Probe(ctx, string(c.Store))} }}
	s := &sources{}
	// A probe keeps no checkpoint, so the hub's store is never called.
	addHub := func(o Options) error { return s.addEventHub(o, (*store.Store)(nil)) }
	for _, add := range []func(Options) error{s.addKubernetes, s.addAzure, addHub, s.addAWS, s.addAtlas} {
		if err := add(o); err != nil {
			s.probes = append(s.probes, func(context.Context) []model.Check { return notSetUp("sources", err) })
		}
	}
	probes = append(probes, s.probes...)
	if s.hub != nil {
		probes = append(probes, func(ctx context.Context) []model.Check {
			assignee, _ := s.azure.Assignee(ctx) // The subscriptions' probe reports a failure to sign in.
			return []model.Check{s.hub.Probe(ctx, assignee)}
		})
	}
	for _, to := range c.Notify.All() {
		probes = append(probes, func(ctx context.Context) []model.Check { return probeDestination(ctx, o, to) })
	}
	return probes
}

func notSetUp(subject string, err error) []model.Check {
	return []model.Check{model.Check{Subject: subject, What: "set-up"}.Failed(err.Error(), "")}
}

func probeDestination(ctx context.Context, o Options, to config.Destination) []model.Check {
	mayCreate := to.NATS != nil && to.NATS.CreateStream
	if mayCreate {
		to.NATS = new(*to.NATS)
		to.NATS.CreateStream = false
	}
	n := &o.Config.Notify
	n.Slack, n.NATS, n.Destinations = nil, nil, []config.Destination{to}
	opened, err := newDestinations(o)
	defer opened.close()
	subject := "destination " + to.Name
	if err != nil {
		return notSetUp(subject, err)
	}
	type prober interface {
		Probe(context.Context) []model.Check
	}
	var checks []model.Check
	if sender, ok := opened.all[0].Transitions.(*nats.Sender); ok {
		checks = sender.Probe(ctx, mayCreate)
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
