package translate

import "testing"

func TestSpelledAs(t *testing.T) {
	const group, canonical = "/subscriptions/0a1b/resourcegroups/Shop", "/subscriptions/0a1b/resourceGroups/Shop"
	for given, want := range map[string]string{
		"": "",
		"/providers/Microsoft.App/containerapps/Api":                                "/providers/Microsoft.App/containerApps/Api",
		"/PROVIDERS/microsoft.containerservice/managedclusters/Prod/agentpools/gpu": "/providers/Microsoft.ContainerService/managedClusters/Prod/agentPools/gpu",
		"/providers/Microsoft.Cdn/profiles/edge/origingroups/web":                   "/providers/Microsoft.Cdn/profiles/edge/originGroups/web",
	} {
		id, _ := ParseID(group + given)
		if got := id.spelledAs(NewCatalog().Kind(id).Type); got != canonical+want {
			t.Errorf("got %s, want %s", got, canonical+want)
		}
	}
}
