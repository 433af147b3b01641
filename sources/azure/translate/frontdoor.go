package translate

import (
	"cmp"
	"strings"

	"github.com/watcherd/watcherd/model"
)

func frontDoorKind() *Kind {
	const profile = "Microsoft.Cdn/profiles"
	return &Kind{
		Type:       profile,
		APIVersion: "2024-02-01",
		noun:       "Front Door or CDN profile",
		empty:      func() properties { return &frontDoor{} },
		children: []*Kind{{
			Type:  profile + "/originGroups",
			noun:  "Front Door origin group",
			empty: func() properties { return &originGroup{} },
			children: []*Kind{{
				Type:         profile + "/originGroups/origins",
				empty:        func() properties { return &origin{} },
				partOfParent: true,
			}},
		}, {
			Type:  profile + "/afdEndpoints",
			empty: func() properties { return &frontDoorEndpoint{} },
			children: []*Kind{{
				Type:  profile + "/afdEndpoints/routes",
				empty: func() properties { return &frontDoorRoute{} },
			}},
		}},
	}
}

type frontDoor struct {
	provisioned
	ResourceState string `json:"resourceState,omitempty"`
}

type originGroup struct{ provisioned }

type origin struct {
	provisioned
	Enabled     string `json:"enabledState,omitempty"`
	PrivateLink struct {
		Status string `json:"status,omitempty"`
	} `json:"sharedPrivateLinkResource,omitzero"`
}

type frontDoorEndpoint struct {
	provisioned
	Enabled string `json:"enabledState,omitempty"`
}

type frontDoorRoute struct {
	provisioned
	Enabled string    `json:"enabledState,omitempty"`
	Group   reference `json:"originGroup,omitzero"`
}

// childless is true of classic CDN profiles, which share the type.
func (*frontDoor) childless(o *Object) bool {
	return o.body.SKU.Name != "" && !strings.HasSuffix(strings.ToLower(o.body.SKU.Name), "azurefrontdoor")
}

func (f *frontDoor) stopped() string {
	if is(f.ResourceState, "Disabled") {
		return "disabled"
	}
	return ""
}

func (r *frontDoorRoute) live(n *node) bool {
	endpoint := cmp.Or(parentAs[*frontDoorEndpoint](n), &frontDoorEndpoint{})
	return !is("Disabled", r.Enabled, endpoint.Enabled) && !is("Deleting", r.State, endpoint.State)
}

func (g *originGroup) describe(n *node, r *model.Resource) {
	where := []string{"--profile-name", n.ID.parent().name(), "--origin-group-name", n.ID.name()}
	r.Inspect = n.az("afd origin list", where...)
	create := n.azCommand("afd origin create", where...).With("--origin-name", "NAME", "--host-name", "HOST", "--enabled-state", "Enabled")
	r.Pool = &model.Pool{Refill: create.String()}
	for _, route := range inTree[*frontDoorRoute](n) {
		if is(route.properties.Group.name(), n.ID.name()) && route.properties.live(route.node) {
			r.Pool.Demand = model.Needed
			r.Pool.Routes = append(r.Pool.Routes, "route "+route.ID.name())
		}
	}
	var problem *model.Problem
	for _, o := range below[*origin](n) {
		r.Pool.Members++
		name, link := "origin "+o.ID.name(), o.properties.PrivateLink.Status
		switch {
		case o.Deleting():
		case is(o.properties.Enabled, "Disabled"):
			problem = cmp.Or(problem, &model.Problem{
				Code: "OriginDisabled", Message: name + " is disabled, and no other is enabled",
				Fix: n.azCommand("afd origin update", where...).With("--origin-name", o.ID.name(), "--enabled-state", "Enabled").String(),
			})
		case o.properties.failed():
			problem = &model.Problem{Class: model.Definite, Code: "ProvisioningFailed", Message: "Azure failed to provision " + name, Fix: o.reapply()}
		case is(link, "Rejected", "Disconnected", "Timeout"):
			problem = &model.Problem{Class: model.Definite, Code: link, Message: "the private link of " + name + " is " + link}
		case is(link, "Pending"):
			r.Pool.Starting = true
			problem = &model.Problem{Class: model.Approval, Code: "PendingApproval", Message: "the private link of " + name + " awaits approval"}
		case is(o.properties.State, "Creating"):
			r.Pool.Starting = true
		default:
			r.Pool.Usable++
		}
	}
	if r.Pool.Usable == 0 {
		r.Pool.Problem = problem
	}
}

func (*originGroup) doubt(n *node, r *model.Resource) {
	profile := n.ID.parent().name()
	switch {
	case r.Pool.Members == 0:
		r.Unknown = "the snapshot lacks its origins"
		r.Save = n.azSave("afd origin list", "--profile-name", profile, "--origin-group-name", n.ID.name())
	case r.Pool.Usable == 0 && len(inTree[*frontDoorRoute](n)) == 0:
		r.Unknown = "the snapshot lacks its profile's routes"
		r.Save = n.azSave("afd route list", "--profile-name", profile, "--endpoint-name", "ENDPOINT")
	}
}
