package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify/slack"
)

// Route is a notify.Route as it is spelt in the file.
type Route struct {
	Match   model.Matcher `yaml:"match"`
	To      []string      `yaml:"to"`
	Mention oneOrMore     `yaml:"mention"`
	// Rollouts asks for a line when a matching rollout has worked.
	Rollouts bool `yaml:"rollouts"`
}

func (route Route) check(r *report, key string, destinations []string) {
	r.matcher(key+".match", route.Match)
	if len(route.To) == 0 {
		r.add(key+".to", "must list at least one destination")
	}
	for i, name := range route.To {
		if !slices.Contains(destinations, name) {
			r.add(fmt.Sprintf("%s.to[%d]", key, i), fmt.Sprintf("%q is no destination (there are: %s)", name, cmp.Or(strings.Join(destinations, ", "), "none")))
		}
	}
}

func (route Route) checkMention(r *report, key string, destinations []Destination) {
	if r.lines[key] == 0 {
		return
	}
	if len(route.Mention) == 0 {
		r.add(key, "is empty; give the id of a Slack user group or member, or leave it out")
	}
	for _, id := range route.Mention {
		if !slack.IsID(id) {
			r.add(key, fmt.Sprintf("%q is not the id of a Slack user group, such as S0614TZR7, or of a member, such as U024BE7LH", model.Clip(id, 40)))
		}
	}
	if !slices.ContainsFunc(destinations, func(d Destination) bool { return d.Slack != nil && slices.Contains(route.To, d.Name) }) {
		r.add(key, "needs a Slack destination in the route's to")
	}
}

func (route Route) checkRollouts(r *report, key string, destinations []Destination) {
	if !route.Rollouts {
		return
	}
	if !slices.ContainsFunc(destinations, func(d Destination) bool {
		return (d.Slack != nil || d.Teams != nil) && slices.Contains(route.To, d.Name)
	}) {
		r.add(key, "needs a Slack or Teams destination in the route's to; NATS has a rollouts key of its own")
	}
	for _, c := range route.Match.Criteria() {
		if slices.Contains([]string{"incident", "detector", "severity", "cause"}, c.Key) {
			r.add(key, "cannot be in a route that matches on "+c.Key+", which a rollout does not have")
		}
	}
}
