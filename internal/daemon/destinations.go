package daemon

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/notify/alertmanager"
	"github.com/watcherd/watcherd/notify/nats"
	"github.com/watcherd/watcherd/notify/pagerduty"
	"github.com/watcherd/watcherd/notify/slack"
	"github.com/watcherd/watcherd/notify/teams"
	"github.com/watcherd/watcherd/notify/webhook"
)

// destinations is the notify section of the configuration, ready for the dispatcher.
type destinations struct {
	all     []notify.Destination
	routes  []notify.Route
	windows []notify.Window
	nats    []*nats.Sender
	// apps holds one sender for each Slack app with buttons.
	apps map[config.Secret]*slack.Sender
}

// newDestinations returns what it has opened even with an error, to be closed.
func newDestinations(o Options) (d destinations, err error) {
	d.apps = map[config.Secret]*slack.Sender{}
	for _, c := range o.Config.Notify.All() {
		if err := d.open(c, o); err != nil {
			return d, err
		}
	}
	for _, route := range o.Config.Notify.Routes {
		d.routes = append(d.routes, notify.Route{Match: route.Match, To: route.To, Mention: route.Mention})
	}
	for _, w := range o.Config.Notify.Maintenance {
		schedule, err := w.Schedule.Parse()
		if err != nil {
			return d, fmt.Errorf("the schedule of maintenance window %s %w", w.Name, err)
		}
		d.windows = append(d.windows, notify.Window{Name: w.Name, Schedule: schedule, Duration: w.Duration, Match: w.Match})
	}
	return d, nil
}

func (d *destinations) open(c config.Destination, o Options) (err error) {
	to := notify.Destination{Name: c.Name, OnlyRouted: c.Name != config.DefaultSlack && c.Name != config.DefaultNATS}
	switch {
	case c.Slack != nil:
		err = d.openSlack(&to, *c.Slack, o)
	case c.NATS != nil:
		to.Kind = "nats"
		to.Transitions, err = d.newNATS(*c.NATS, false, o)
	case c.Alertmanager != nil:
		err = openAlertmanager(&to, *c.Alertmanager, o)
	case c.Teams != nil:
		err = openTeams(&to, *c.Teams, o)
	case c.PagerDuty != nil:
		err = openPagerDuty(&to, *c.PagerDuty, o)
	case c.Webhook != nil:
		to.Kind = "webhook"
		to.Transitions, err = webhook.New(webhook.Options{
			URL: string(c.Webhook.URL), Secret: string(c.Webhook.Secret), CAFile: c.Webhook.CAFile, Installation: o.Config.Installation, Now: o.Now,
		})
	}
	if err != nil {
		return o.Config.Locate(o.Config.Notify.Section(c.Name), fmt.Errorf("destination %s: %w", c.Name, err))
	}
	if to.Summaries != nil {
		to.Gathering = notify.Gathering{Wait: o.Config.Notify.Gather, Threshold: o.Config.Notify.StormThreshold}
	}
	d.all = append(d.all, to)
	return d.openRollouts(c, to, o)
}

// rolloutsSuffix cannot be in a name that the configuration gives.
const rolloutsSuffix = "/rollouts"

// openRollouts adds a destination of its own for what another is told of rollouts, so that they never hold up an alert.
func (d *destinations) openRollouts(c config.Destination, beside notify.Destination, o Options) (err error) {
	rollouts := notify.Rollouts{Batch: 1}
	if c.NATS != nil && c.NATS.Rollouts {
		n := *c.NATS
		n.Stream, n.SubjectPrefix = "", n.RolloutsPrefix
		if rollouts.Sender, err = d.newNATS(n, true, o); err != nil {
			return fmt.Errorf("destination %s: %w", c.Name, err)
		}
	}
	for _, route := range o.Config.Notify.Routes {
		if route.Rollouts && slices.Contains(route.To, c.Name) && (c.Slack != nil || c.Teams != nil) {
			rollouts.Sender, rollouts.WorkedAndMatching = beside.Alerts.(notify.RolloutSender), append(rollouts.WorkedAndMatching, route.Match)
			// This leaves most of the channel's rate to alerts.
			rollouts.Batch, rollouts.Pace = 20, 10*beside.Alerts.Pace()
		}
	}
	if rollouts.Sender != nil {
		d.all = append(d.all, notify.Destination{Name: c.Name + rolloutsSuffix, Kind: "rollouts", OnlyRouted: true, Rollouts: &rollouts})
	}
	return nil
}

func (d *destinations) openSlack(to *notify.Destination, s config.Slack, o Options) error {
	n := o.Config.Notify
	sender, err := slack.New(slack.Options{
		Token: string(s.Token), AppToken: string(s.AppToken), Channel: s.Channel, WebhookURL: string(s.WebhookURL), APIURL: s.APIURL,
		ExternalURL: o.Config.ExternalURL, Mentions: n.Mentions, NoLookup: !n.LookupByEmail, Logger: o.Logger.With("destination", to.Name), Now: o.Now,
	})
	if err != nil {
		return err
	}
	if s.AppToken != "" && d.apps[s.AppToken] == nil {
		d.apps[s.AppToken] = sender
	}
	to.Kind, to.Alerts, to.Summaries, to.RemindAfter = "slack", sender, sender, s.RemindAfter
	if s.Digest != "" {
		to.Digest, err = s.Digest.Parse()
	}
	return err
}

func (d *destinations) newNATS(n config.NATS, rollouts bool, o Options) (*nats.Sender, error) {
	size, err := n.StreamSize()
	if err != nil {
		return nil, err
	}
	sender, err := nats.New(nats.Options{
		URL: string(n.URL), Stream: n.Stream, CreateStream: n.CreateStream, SubjectPrefix: n.SubjectPrefix, Rollouts: rollouts,
		DuplicateWindow: n.DuplicateWindow, MaxBytes: size, Domain: n.Domain, Installation: o.Config.Installation,
		CAFile: n.CAFile, CertFile: n.CertFile, KeyFile: n.KeyFile,
		CredentialsFile: n.CredentialsFile, NKeySeedFile: n.NKeySeedFile, Token: string(n.Token), User: n.User, Password: string(n.Password),
	})
	if err == nil {
		d.nats = append(d.nats, sender)
	}
	return sender, err
}

func openAlertmanager(to *notify.Destination, a config.Alertmanager, o Options) error {
	sender, err := alertmanager.New(alertmanager.Options{
		URL: string(a.URL), Token: string(a.Token), CAFile: a.CAFile, Resend: a.Resend,
		ExternalURL: o.Config.ExternalURL, Installation: o.Config.Installation, Now: o.Now,
	})
	to.Kind, to.Alerts, to.Refresher = "alertmanager", sender, sender
	return err
}

func openTeams(to *notify.Destination, t config.Teams, o Options) error {
	sender, err := teams.New(teams.Options{URL: string(t.URL), CAFile: t.CAFile, Pace: t.Pace, ExternalURL: o.Config.ExternalURL, Now: o.Now})
	to.Kind, to.Alerts, to.Summaries, to.RemindAfter = "teams", sender, sender, t.RemindAfter
	if err == nil && t.Digest != "" {
		to.Digest, err = t.Digest.Parse()
	}
	return err
}

func openPagerDuty(to *notify.Destination, p config.PagerDuty, o Options) error {
	sender, err := pagerduty.New(pagerduty.Options{
		RoutingKey: string(p.RoutingKey), URL: p.URL, CAFile: p.CAFile, ExternalURL: o.Config.ExternalURL, Now: o.Now,
	})
	to.Kind, to.Alerts, to.Summaries = "pagerduty", sender, sender
	return err
}

func (d destinations) close() {
	for _, sender := range d.nats {
		sender.Close()
	}
}

// serveButtons runs on every replica until ctx ends, since Slack may send a press to any of them.
func (d *daemon) serveButtons(ctx context.Context) {
	var listening sync.WaitGroup
	defer listening.Wait()
	for _, app := range d.destinations.apps {
		listening.Go(func() { app.Listen(ctx, d.store.Everywhere(), func() { d.wake(); d.committed.Notify() }) })
	}
}

// forDemo keeps the destinations and routes, but drops mentions, lines for rollouts, gathering, reminders, digests and maintenance windows.
// It drops the app tokens too: a demo that listened would take presses meant for the real daemon.
func forDemo(n config.Notify) config.Notify {
	plain := func(s *config.Slack) *config.Slack {
		if s == nil {
			return nil
		}
		return &config.Slack{Token: s.Token, WebhookURL: s.WebhookURL, Channel: s.Channel, APIURL: s.APIURL}
	}
	n.Gather, n.Maintenance, n.Slack, n.Destinations = 0, nil, plain(n.Slack), slices.Clone(n.Destinations)
	for i := range n.Destinations {
		n.Destinations[i].Slack = plain(n.Destinations[i].Slack)
		if t := n.Destinations[i].Teams; t != nil {
			// The demo has fewer messages than Teams takes in a burst.
			n.Destinations[i].Teams = &config.Teams{URL: t.URL, CAFile: t.CAFile, Pace: time.Second}
		}
	}
	n.Routes = slices.Clone(n.Routes)
	for i := range n.Routes {
		n.Routes[i].Mention, n.Routes[i].Rollouts = nil, false
	}
	return n
}
