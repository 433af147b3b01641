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

func TestIDsAreCutAlikeWhereLowerCaseHasAnotherLength(t *testing.T) {
	const root = "/subscriptions/0A/resourceGroups/İzmir/providers/Microsoft.Web/sites/Ⱥpp"
	id, _ := ParseID(root + "/slots/Next")
	want, _ := ParseID(root)
	if id.Root() != want || id.parent() != want || want.child("slots", "a/b").parent() != want || id.group() != "İzmir" || id.displayName() != "Ⱥpp/Next" {
		t.Errorf("got %+v below %+v", id, id.Root())
	}
}
