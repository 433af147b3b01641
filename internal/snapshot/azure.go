package snapshot

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-faster/jx"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/azure/translate"
)

// armIndex holds the state of each Azure object, by its id in lower case.
type armIndex map[string]armObject

type armObject struct {
	id translate.ID
	// state is the members of "properties", or the object's own where az has lifted them.
	state map[string]value
}

const (
	inApp      = "/providers/microsoft.app/containerapps/"
	inProfile  = "/providers/microsoft.cdn/profiles/"
	inClusters = "/providers/microsoft.containerservice/managedclusters/"
)

func (t *trial) addAzure(objects []object) error {
	catalog, index := translate.NewCatalog(), armIndex{}
	subscriptions := map[string][]object{}
	summaries := map[string]translate.ID{}
	for _, o := range objects {
		members := value{text: o.body}.members()
		id, ok := translate.ParseID(members["id"].str())
		if !ok || catalog.Kind(id) == nil {
			continue
		}
		state := members
		if members["properties"].is(jx.Object) {
			state = members["properties"].members()
		} else if summary(members) && !catalog.Kind(id).Inherited() {
			summaries[id.Key()] = id
			continue
		}
		index[id.Key()] = armObject{id, state}
		subscriptions[id.Subscription()] = append(subscriptions[id.Subscription()], o)
	}
	for _, subscription := range slices.Sorted(maps.Keys(subscriptions)) {
		seen, err := t.translate(azure, subscription, subscriptions[subscription])
		if err != nil {
			return err
		}
		for i := range seen.Resources {
			if r := &seen.Resources[i]; !t.Complete {
				t.withhold(r, t.azureLack(index, r))
			}
		}
		t.seen = append(t.seen, seen)
	}

	for _, key := range slices.Sorted(maps.Keys(summaries)) {
		if _, whole := index[key]; !whole {
			t.addGap(summaries[key].String(), lack{"only the name is given, as `az resource list` prints it", "az resource show --ids ID -o json"})
		}
	}
	told := map[string]bool{}
	for _, key := range slices.Sorted(maps.Keys(index)) {
		app := index[key].id.Root()
		if _, known := index[app.Key()]; !known && strings.Contains(key, inApp) && !told[app.Key()] {
			told[app.Key()] = true
			t.addGap(app.String(), lack{"the snapshot has revisions without their app", model.Command("az", "containerapp", "show", "--ids", app.String(), "-o", "json")})
		}
	}
	return nil
}

// summary reports whether an object has only what every resource has.
func summary(members map[string]value) bool {
	common := strings.Fields(`id name type kind location extendedlocation tags sku plan identity zones etag systemdata
		managedby resourcegroup subscriptionid tenantid createdtime changedtime provisioningstate`)
	for key := range members {
		if !slices.Contains(common, key) {
			return false
		}
	}
	return true
}

// holds reports whether some object's id begins with prefix, and has part after it.
func (x armIndex) holds(prefix, part string) bool {
	for key := range x {
		if rest, below := strings.CutPrefix(key, prefix); below && strings.Contains(rest, part) {
			return true
		}
	}
	return false
}

func (t *trial) azureLack(index armIndex, r *model.Resource) lack {
	id, _ := translate.ParseID(r.NativeID)
	group := r.Labels[model.LabelResourceGroup]
	az := func(command string, arguments ...string) string {
		return model.Command(slices.Concat(strings.Fields(command), []string{"--subscription", id.Subscription(), "-g", group}, arguments, []string{"-o", "json"})...)
	}
	empty := r.Pool != nil && r.Pool.Usable == 0
	switch {
	case strings.Contains(r.ID, inApp):
		return t.appLack(index, r, az("az containerapp revision list --all", "-n", r.Name))
	case empty && strings.Contains(r.ID, inProfile):
		profile, name, _ := strings.Cut(r.Name, "/")
		if r.Pool.Members == 0 {
			return lack{"the snapshot lacks its origins", az("az afd origin list", "--profile-name", profile, "--origin-group-name", name)}
		}
		if !index.holds(id.Root().Key()+"/", "/routes/") {
			return lack{"the snapshot lacks its profile's routes", az("az afd route list", "--profile-name", profile, "--endpoint-name", "ENDPOINT")}
		}
	case empty && r.Pool.Demand == model.Needed && strings.HasPrefix(group, "mc_") && strings.HasPrefix(r.Name, "kubernetes") && !index.manages(group):
		return lack{"AKS fills it, and the snapshot lacks the cluster, which may be stopped", model.Command("az", "aks", "list", "--subscription", id.Subscription(), "-o", "json")}
	}
	return lack{}
}

func (t *trial) appLack(index armIndex, r *model.Resource, save string) lack {
	state := index[r.ID].state
	missing := func(name value) bool {
		_, known := index[r.ID+"/revisions/"+strings.ToLower(name.str())]
		return !known && name.str() != ""
	}
	if latest := state["latestrevisionname"]; missing(latest) {
		return lack{"the snapshot lacks its latest revision, " + latest.str(), save}
	}
	if r.Rollout == nil || r.Rollout.Complete {
		return lack{}
	}
	var l lack
	_ = state["configuration"].members()["ingress"].members()["traffic"].eachElement(func(share value) error {
		if m := share.members(); missing(m["revisionname"]) && string(m["weight"].text) != "0" {
			l = lack{"the snapshot lacks revision " + m["revisionname"].str() + ", which gets traffic", save}
		}
		return nil
	})
	if ready := state["latestreadyrevisionname"]; l.why == "" && missing(ready) {
		t.note("the snapshot lacks revision " + ready.str() + ", which may still serve; save it with: " + save)
	}
	return l
}

// manages reports whether an AKS cluster in the snapshot keeps its machines in a group.
func (x armIndex) manages(group string) bool {
	for key, o := range x {
		if strings.Contains(key, inClusters) && strings.EqualFold(o.state["noderesourcegroup"].str(), group) {
			return true
		}
	}
	return false
}
