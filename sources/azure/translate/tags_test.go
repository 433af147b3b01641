package translate_test

import (
	"maps"
	"testing"

	"github.com/watcherd/watcherd/sources/azure/translate"
	"github.com/watcherd/watcherd/test/armstub"
)

func TestTagsAreInheritedFromTheParentAndTheGroup(t *testing.T) {
	type tags = map[string]string
	own := tags{"Tier": "gold", "watcherd.io/destination": "own"}
	balancer := armstub.LoadBalancer{Meta: armstub.Meta{Group: "Shop", Name: "front", Tags: own}, Pools: []armstub.Pool{{Name: "web"}}}
	group := func(tags tags) armstub.Resource {
		return armstub.ResourceGroup{Meta: armstub.Meta{Group: "shop", Tags: tags}}
	}
	translator := translate.New(armstub.Subscription, translate.Options{})
	for _, step := range []struct {
		put  armstub.Resource
		want tags
	}{
		{balancer, own},
		{group(tags{"team": "payments", "tier": "tin", "watcherd-destination": "group"}), tags{"Tier": "gold", "watcherd.io/destination": "own", "team": "payments"}},
		{group(tags{"docs": "https://ci:hunter2@example.com/a?sig=hunter2"}), tags{"Tier": "gold", "watcherd.io/destination": "own", "docs": "https://example.com/a?sig=REDACTED"}},
		{group(nil), own},
	} {
		apply(t, translator, step.put)
		if got := find(t, translator.Flush(), balancer.PoolID("web")).Tags; !maps.Equal(got, step.want) {
			t.Errorf("after %s the tags are %v", step.put.JSON(), got)
		}
	}
}
