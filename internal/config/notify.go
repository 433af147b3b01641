package config

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify/pagerduty"
	"github.com/watcherd/watcherd/notify/slack"
)

// The names of the destinations that notify.slack and notify.nats make.
const (
	DefaultSlack = "slack"
	DefaultNATS  = "nats"
)

// Notify is where findings are sent.
type Notify struct {
	Slack        *Slack        `yaml:"slack"`
	NATS         *NATS         `yaml:"nats"`
	Destinations []Destination `yaml:"destinations"`
	Routes       []Route       `yaml:"routes"`
	Maintenance  []Window      `yaml:"maintenance"`

	// Gather and StormThreshold hold for Slack, Teams and PagerDuty, and the rest for Slack.
	Gather         time.Duration     `yaml:"gather" zero:"allowed"`
	StormThreshold int               `yaml:"storm_threshold"`
	Mentions       map[string]string `yaml:"mentions"`
	LookupByEmail  bool              `yaml:"lookup_by_email"`
}

// Destination has a name and exactly one kind.
type Destination struct {
	Name         string        `yaml:"name"`
	Slack        *Slack        `yaml:"slack"`
	NATS         *NATS         `yaml:"nats"`
	Alertmanager *Alertmanager `yaml:"alertmanager"`
	Webhook      *Webhook      `yaml:"webhook"`
	Teams        *Teams        `yaml:"teams"`
	PagerDuty    *PagerDuty    `yaml:"pagerduty"`
}

// Slack is a channel, reached by a bot or an incoming webhook.
type Slack struct {
	Token       Secret        `yaml:"token"`
	AppToken    Secret        `yaml:"app_token"`
	WebhookURL  Secret        `yaml:"webhook_url"`
	Channel     string        `yaml:"channel"`
	APIURL      string        `yaml:"api_url"`
	Digest      Schedule      `yaml:"digest"`
	RemindAfter time.Duration `yaml:"remind_after"`
}

// Alertmanager is one Alertmanager, reached through its v2 API.
type Alertmanager struct {
	// URL is a secret because it may hold a password.
	URL    Secret        `yaml:"url"`
	Token  Secret        `yaml:"token"`
	CAFile string        `yaml:"ca_file"`
	Resend time.Duration `yaml:"resend"`
}

// Webhook is a receiver of CloudEvents.
type Webhook struct {
	URL    Secret `yaml:"url"`
	Secret Secret `yaml:"secret"`
	CAFile string `yaml:"ca_file"`
}

// Teams is a Microsoft Teams channel, reached by a Workflows webhook.
type Teams struct {
	URL         Secret        `yaml:"url"`
	CAFile      string        `yaml:"ca_file"`
	Pace        time.Duration `yaml:"pace"`
	Digest      Schedule      `yaml:"digest"`
	RemindAfter time.Duration `yaml:"remind_after"`
}

// PagerDuty is one service, reached through the Events API v2.
type PagerDuty struct {
	RoutingKey Secret `yaml:"routing_key"`
	URL        string `yaml:"url"`
	CAFile     string `yaml:"ca_file"`
}

// Window is recurring maintenance.
type Window struct {
	Name     string        `yaml:"name"`
	Schedule Schedule      `yaml:"schedule"`
	Duration time.Duration `yaml:"duration"`
	Match    model.Matcher `yaml:"match"`
}

// All returns the default destinations, and then the named ones.
func (n Notify) All() []Destination {
	var all []Destination
	if n.Slack != nil {
		all = append(all, Destination{Name: DefaultSlack, Slack: n.Slack})
	}
	if n.NATS != nil {
		all = append(all, Destination{Name: DefaultNATS, NATS: n.NATS})
	}
	for _, d := range n.Destinations {
		all = append(all, n.complete(d))
	}
	return all
}

// Section returns the key of the section that describes a destination.
func (n Notify) Section(name string) string {
	if i := slices.IndexFunc(n.Destinations, func(d Destination) bool { return d.Name == name }); i >= 0 {
		return fmt.Sprintf("notify.destinations[%d]", i)
	}
	return "notify." + name
}

// complete lets a channel with no credential of its own use the app of notify.slack.
func (n Notify) complete(d Destination) Destination {
	if d.Slack != nil && n.Slack != nil && d.Slack.Token == "" && d.Slack.WebhookURL == "" {
		s := *d.Slack
		s.Token, s.AppToken, s.APIURL = n.Slack.Token, cmp.Or(s.AppToken, n.Slack.AppToken), cmp.Or(s.APIURL, n.Slack.APIURL)
		d.Slack = &s
	}
	return d
}

func (n Notify) check(r *report) {
	var names []string
	if n.Slack != nil {
		n.Slack.check(r, "notify.slack")
		names = append(names, DefaultSlack)
	}
	if n.NATS != nil {
		n.NATS.check(r, "notify.nats")
		names = append(names, DefaultNATS)
	}
	for i, d := range n.Destinations {
		key := fmt.Sprintf("notify.destinations[%d]", i)
		if d.Name == DefaultSlack || d.Name == DefaultNATS {
			r.add(key+".name", fmt.Sprintf("%q is kept for notify.%s", d.Name, d.Name))
		} else if slices.Contains(names, d.Name) {
			r.add(key+".name", fmt.Sprintf("%q names an earlier destination too", d.Name))
		}
		names = append(names, d.Name)
		n.complete(d).check(r, key)
	}
	for i, route := range n.Routes {
		key := fmt.Sprintf("notify.routes[%d]", i)
		route.check(r, key, names)
		route.checkMention(r, key+".mention", n.All())
		route.checkRollouts(r, key+".rollouts", n.All())
	}
	for i, w := range n.Maintenance {
		key := fmt.Sprintf("notify.maintenance[%d]", i)
		if slices.ContainsFunc(n.Maintenance[:i], func(other Window) bool { return other.Name == w.Name }) {
			r.add(key+".name", fmt.Sprintf("%q names an earlier window too", w.Name))
		}
		w.check(r, key)
	}
	if n.Gather > time.Minute {
		r.add("notify.gather", "must be at most 1m, since every alert waits this long")
	}
	for _, name := range slices.Sorted(maps.Keys(n.Mentions)) {
		if name == "" || !slack.IsMention(n.Mentions[name]) {
			r.add("notify.mentions."+name, "must be the id of a Slack member or user group, such as U024BE7LH, or an e-mail address")
		}
	}
}

func (d Destination) check(r *report, key string) {
	r.match(key+".name", d.Name, namePattern, nameDescription)
	kinds := 0
	if d.Slack != nil {
		kinds++
		d.Slack.check(r, key+".slack")
	}
	if d.NATS != nil {
		kinds++
		d.NATS.check(r, key+".nats")
	}
	if a := d.Alertmanager; a != nil {
		kinds++
		r.endpoint(key+".alertmanager", a.URL, a.CAFile)
		if a.Resend != 0 && (a.Resend < time.Second || a.Resend > time.Hour) {
			r.add(key+".alertmanager.resend", "must be from 1s to 1h")
		}
	}
	if w := d.Webhook; w != nil {
		kinds++
		r.endpoint(key+".webhook", w.URL, w.CAFile)
		if encoded, ok := strings.CutPrefix(string(w.Secret), "whsec_"); ok {
			if decoded, err := base64.StdEncoding.DecodeString(encoded); err != nil || len(decoded) == 0 {
				r.add(key+".webhook.secret", "begins with whsec_, but the rest is not base64")
			}
		}
	}
	if t := d.Teams; t != nil {
		kinds++
		r.endpoint(key+".teams", t.URL, t.CAFile)
		if t.Digest != "" {
			r.schedule(key+".teams.digest", t.Digest)
		}
	}
	if p := d.PagerDuty; p != nil {
		kinds++
		r.httpURL(key+".pagerduty.url", p.URL)
		r.caFile(key+".pagerduty.ca_file", p.CAFile)
		if !pagerduty.IsRoutingKey(string(p.RoutingKey)) {
			r.add(key+".pagerduty.routing_key", "must be the 32 characters of an Events API v2 integration key")
		}
	}
	if kinds != 1 {
		r.add(key, "needs exactly one of slack, nats, alertmanager, webhook, teams and pagerduty")
	}
}

func (r *report) endpoint(key string, url Secret, caFile string) {
	if url == "" {
		r.add(key+".url", "is required")
	}
	r.httpURL(key+".url", string(url))
	r.caFile(key+".ca_file", caFile)
}

func (s Slack) check(r *report, key string) {
	switch {
	case (s.Token == "") == (s.WebhookURL == ""):
		r.add(key, "needs either token or webhook_url")
	case s.Token != "" && s.Channel == "":
		r.add(key+".channel", `is required with a token; quote a name that starts with #, as in "#deploys"`)
	case s.Token == "" && s.AppToken != "":
		r.add(key+".app_token", "needs token, since a webhook's messages cannot be edited")
	}
	r.httpURL(key+".webhook_url", string(s.WebhookURL))
	r.httpURL(key+".api_url", s.APIURL)
	if s.Digest != "" {
		r.schedule(key+".digest", s.Digest)
	}
}

func (w Window) check(r *report, key string) {
	r.match(key+".name", w.Name, namePattern, nameDescription)
	r.matcher(key+".match", w.Match)
	if w.Duration == 0 || w.Duration > model.LongestSilence {
		r.add(key+".duration", "is required, and at most a year")
	}
	schedule, err := w.Schedule.Parse()
	if err != nil {
		r.add(key+".schedule", err.Error())
		return
	}
	if strings.Contains(string(w.Schedule), "@every") {
		r.add(key+".schedule", "must name times; @every would move with each restart")
		return
	}
	first := schedule.Next(time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC))
	if schedule.Next(first).Sub(first) < w.Duration {
		r.add(key+".duration", `is longer than the time between two starts; the schedule gives only the start, as in "0 2 * * 6"`)
	}
}
