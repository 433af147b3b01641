package config_test

import (
	"strings"
	"testing"
)

func TestMistakesInNotify(t *testing.T) {
	const hook = "webhook: {url: 'https://example.com'}"
	for text, want := range map[string]string{
		"destinations: [{name: a}]":                                          "destinations[0]: needs exactly one of",
		"destinations: [{name: a, nats: {url: n}, " + hook + "}]":            "destinations[0]: needs exactly one of",
		"destinations: [{" + hook + "}]":                                     `destinations[0].name: "" must be`,
		"destinations: [{name: slack, " + hook + "}]":                        `destinations[0].name: "slack" is kept for notify.slack`,
		"destinations: [{name: a, " + hook + "}, {name: a, " + hook + "}]":   `destinations[1].name: "a" names an earlier`,
		"destinations: [{name: a, slack: {channel: c}}]":                     "destinations[0].slack: needs either token or webhook_url",
		"destinations: [{name: a, alertmanager: {url: " + secret + "}}]":     "destinations[0].alertmanager.url: must be an http",
		"destinations: [{name: a, webhook: {secret: " + secret + "}}]":       "destinations[0].webhook.url: is required",
		"slack: {webhook_url: 'https://example.com', app_token: x}":          "slack.app_token: needs token",
		"slack: {token: t, channel: c, digest: CRON_TZ=Mars/Base 0 9 * * *}": "slack.digest: is not a cron schedule",
		"routes: [{to: [slack]}]":                                            `routes[0].to[0]: "slack" is no destination (there are: none)`,
		"routes: [{match: {cluster: a}}]":                                    "routes[0].to: must list",
		"routes: [{match: {severity: high}}]":                                `routes[0].match: the severity "high"`,
		"routes: [{match: {detector: rollback}}]":                            `routes[0].match.detector: "rollback" matches no detector`,
		"routes: [{match: {namspace: a}}]":                                   `routes[0].match.namspace: unknown key; did you mean "namespace"?`,
		"maintenance: [{name: a, schedule: '0 2 * * *'}]":                    "maintenance[0].duration: is required",
		"maintenance: [{name: a, schedule: '* 2 * * *', duration: 1h}]":      "maintenance[0].duration: is longer than the time between two starts",
		"maintenance: [{name: a, schedule: '@every 24h', duration: 1h}]":     "maintenance[0].schedule: must name times",
		"mentions: {helm: '@platform'}":                                      "mentions.helm: must be the id",
		"routes: [{mention: []}]":                                            "routes[0].mention: is empty",
		"routes: [{mention: }]":                                              "routes[0].mention: is empty",
		"routes: [{mention: ''}]":                                            `routes[0].mention: "" is not the id`,
		"routes: [{mention: [S0614TZR7, '@on-call']}]":                       `routes[0].mention: "@on-call" is not the id`,
		"routes: [{mention: S0614TZR7}]":                                     "routes[0].mention: needs a Slack destination",
		"gather: 5m":                                                         "gather: must be at most 1m",
		"storm_threshold: many":                                              `storm_threshold: "many" is not a positive whole number`,
	} {
		t.Run(want, func(t *testing.T) {
			_, err := load(t, "notify:\n  "+text)
			if err == nil || !strings.Contains(err.Error(), "w.yaml:2: notify."+want) || strings.Contains(err.Error(), secret) {
				t.Errorf("%q gives %v", text, err)
			}
		})
	}
}
