package config_test

import (
	"testing"
	"time"

	"github.com/watcherd/watcherd/detectors"
)

func TestTheEngineIsToldHowOftenEachResourceIsRead(t *testing.T) {
	const (
		subscription = "/subscriptions/00000000-0000-4000-8000-000000000001"
		network      = subscription + "/resourcegroups/shop/providers/microsoft.network/"
		pool         = network + "loadbalancers/web/backendaddresspools/apps"
		link         = network + "privatednszones/example.com/virtualnetworklinks/main"
		others       = `sources:
  aws: [{account: "111122223333", regions: [eu-west-1], interval: 20m}]
  atlas: {projects: [0123456789abcdef01234567], public_key: a, private_key: b, interval: 30m}`
	)
	every := func(interval, children time.Duration) detectors.Polling {
		return detectors.Polling{Interval: interval * time.Minute, Children: children * time.Minute}
	}
	for _, c := range []struct {
		config, scope, id string
		want              detectors.Polling
	}{
		{others, subscription, pool, every(1, 5)},
		{others, subscription, link, every(5, 5)},
		{others, "aws://111122223333", "aws://vpce-1", every(20, 0)},
		{others, "atlas://0123456789abcdef01234567", "atlas://0123456789abcdef01234567/vpce-1", every(30, 0)},
		{`schedules: {sweep: "0,5,25 * * * *"}`, subscription, pool, every(35, 5)},
		{`schedules: {sweep: "* 9-17 * * *"}`, subscription, link, every(60, 5)},
		{`schedules: {sweep: "@every 10m"}`, "k8s://prod", "k8s://prod/shop/service/api", every(0, 0)},
	} {
		if got := mustLoad(t, c.config).Engine().Polling(c.scope, c.id); got != c.want {
			t.Errorf("%s with %s: got %+v, want %+v", c.id, c.config, got, c.want)
		}
	}
}
