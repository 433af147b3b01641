package bench

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/test/binary"
	"github.com/watcherd/watcherd/test/natstest"
	"github.com/watcherd/watcherd/test/slackstub"
)

// fired returns the findings that have fired so far. Each crashed app has two: its Deployment and its Service.
func fired(d *binary.Daemon) (findings []model.Finding) {
	for _, t := range d.Told() {
		if t.Event == model.EventFiring {
			findings = append(findings, t.Finding)
		}
	}
	return findings
}

// BenchmarkStorm crashes 5,000 pods at once, with the default graces. Each app has its
// own image, so no evidence joins them, and they are folded only on the way to Slack.
func BenchmarkStorm(b *testing.B) {
	program, apps := binary.Build(b), sized(500, 20)
	g, slack := startGenerator(b, apps*podsPerApp), slackstub.Start(b)
	d := binary.Run(b, program, watching(g.kubeconfig)+sized("", "graces: {definite: 1s}\n")+
		fmt.Sprintf("notify: {slack: {token: %s, channel: %q, api_url: %q}}", slackstub.Token, slackstub.Channel, slack.APIURL()))
	var events []event
	for a := range app(apps) {
		events = append(events, g.crash(a)...)
	}
	began, window := time.Now(), time.After(sized(2*time.Minute, 0))
	g.send(events)
	d.Wait("every Deployment and Service to fire", func() bool { return len(fired(d)) == 2*apps })
	found := time.Since(began)
	slack.WaitPost()
	<-window
	// A post that is still waiting would escape the count.
	d.Wait("Slack to be up to date", func() bool { return d.Metric(`watcherd_outbox_depth{destination="slack"}`) == "0" })
	incidents := map[string]bool{}
	for _, f := range fired(d) {
		incidents[f.Incident] = true
	}
	posts := len(slack.Messages())
	if len(incidents) != apps || posts > 3 {
		b.Fatalf("%d apps made %d incidents and %d posts", apps, len(incidents), posts)
	}
	report(b, map[string]float64{
		"s-to-find-all": found.Seconds(), "incidents": float64(len(incidents)), "slack-posts": float64(posts), "peak-MiB": usageOf(b, d.PID()).peakMiB,
	})
}

// BenchmarkDueToNATS crashes ten Deployments a second, and times each finding
// from the end of its grace until JetStream has stored it.
func BenchmarkDueToNATS(b *testing.B) {
	program, apps := binary.Build(b), sized(500, 5)
	g, nats := startGenerator(b, apps*podsPerApp), natstest.Start(b)
	d := binary.Run(b, program, watching(g.kubeconfig)+fmt.Sprintf("graces: {definite: 1s}\nnotify: {nats: {url: %q, create_stream: true}}", nats.URL()))
	pace := time.Tick(100 * time.Millisecond)
	for a := range app(apps) {
		<-pace
		g.send(g.crash(a))
	}
	d.Wait("every finding to be sent", func() bool {
		return len(fired(d)) == 2*apps && d.Metric(`watcherd_outbox_depth{destination="nats"}`) == "0"
	})

	stream, err := nats.JetStream().Stream(b.Context(), "WATCHERD")
	check(b, err)
	due := map[string]time.Time{}
	for _, t := range d.Told() {
		due[t.ID] = t.Time
	}
	var delays []time.Duration
	for i := range stream.CachedInfo().State.LastSeq {
		message, err := stream.GetMsg(b.Context(), i+1)
		check(b, err)
		var event struct{ ID string }
		check(b, json.Unmarshal(message.Data, &event))
		if due[event.ID].IsZero() {
			b.Fatalf("NATS has %s, which the daemon did not print", event.ID)
		}
		delays = append(delays, message.Time.Sub(due[event.ID]))
	}
	report(b, map[string]float64{"transitions": float64(len(delays)), "p50-ms": milliseconds(percentile(delays, 50)), "p99-ms": milliseconds(percentile(delays, 99))})
}
