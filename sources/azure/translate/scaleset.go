package translate

import (
	"cmp"
	"strings"

	"github.com/watcherd/watcherd/model"
)

const scaleSetType = "Microsoft.Compute/virtualMachineScaleSets"

// aksPoolTag names the node pool that a scale set is the machines of.
const aksPoolTag = "aks-managed-poolName"

func scaleSetKind() *Kind {
	return &Kind{
		Type:       scaleSetType,
		APIVersion: "2024-11-01",
		noun:       "scale set",
		empty:      func() properties { return &scaleSet{} },
		actions:    []string{"osrollingupgrade", "extensionrollingupgrade", "manualupgrade", "delete", "deallocate"},
		children: []*Kind{{
			Type:   scaleSetType + "/rollingUpgrades",
			empty:  func() properties { return &rollingUpgrade{} },
			at:     "rollingUpgrades/latest",
			single: true,
			wanted: func(o *Object) bool { return o.body.Properties.(*scaleSet).rolls() },
		}},
	}
}

type scaleSet struct {
	provisioned
	Policy struct {
		Mode string `json:"mode,omitempty"`
		OS   struct {
			Automatic bool `json:"enableAutomaticOSUpgrade,omitempty"`
		} `json:"automaticOSUpgradePolicy,omitzero"`
	} `json:"upgradePolicy,omitzero"`
	Profile struct {
		Storage struct {
			Image struct {
				ID      string `json:"id,omitempty"`
				Version string `json:"version,omitempty"`
			} `json:"imageReference,omitzero"`
		} `json:"storageProfile,omitzero"`
		Network scaleSetNetwork `json:"networkProfile,omitzero"`
	} `json:"virtualMachineProfile,omitzero"`
}

type rollingUpgrade struct {
	provisioned
	Status struct {
		Code  string `json:"code,omitempty"`
		Start string `json:"startTime,omitempty"`
	} `json:"runningStatus,omitzero"`
	Progress struct {
		Successful int `json:"successfulInstanceCount,omitempty"`
		Failed     int `json:"failedInstanceCount,omitempty"`
		InProgress int `json:"inProgressInstanceCount,omitempty"`
		Pending    int `json:"pendingInstanceCount,omitempty"`
	} `json:"progress,omitzero"`
	Policy struct {
		RollsBack bool `json:"rollbackFailedInstancesOnPolicyBreach,omitempty"`
	} `json:"policy,omitzero"`
	Error model.Cause `json:"error,omitzero"`
}

// rolls is false for the scale sets of AKS, which upgrades their machines itself.
func (s *scaleSet) rolls() bool { return is(s.Policy.Mode, "Rolling") || s.Policy.OS.Automatic }

func (s *scaleSet) describe(n *node, r *model.Resource) {
	r.Aliases = append(r.Aliases, machineOwner(n.ID))
	for _, cluster := range ofType[*managedCluster](n.inheritsFrom()) {
		if pool := n.body.Tags[aksPoolTag]; pool != "" {
			r.DependsOn = append(r.DependsOn, cluster.ID.child("agentPools", pool).Key())
		}
	}
	if capacity := n.body.SKU.Capacity; capacity != nil && *capacity == 0 && !s.failed() {
		r.Deliberate = "scaled to zero"
	}
	for _, upgrade := range below[*rollingUpgrade](n) {
		r.Inspect = n.az("vmss rolling-upgrade get-latest", "-n", n.ID.name())
		r.Rollout = upgrade.properties.rollout(s.label())
	}
}

// label names the model by its image: "web/versions/1.4.0".
func (s *scaleSet) label() string {
	image := s.Profile.Storage.Image
	_, name, _ := strings.Cut(image.ID, "/images/")
	if name = cmp.Or(name, image.Version); is(name, "", "latest") {
		return "its latest model"
	}
	return "the model with image " + quote(name)
}

// rollout is nil for an upgrade that was cancelled by hand, or whose state is not known.
func (u *rollingUpgrade) rollout(label string) *model.Rollout {
	count := u.Progress
	rollout := &model.Rollout{
		Wanted:  model.Version{ID: u.Status.Start, Label: label},
		Desired: count.Successful + count.Failed + count.InProgress + count.Pending,
		Ready:   count.Successful, Step: int64(count.Successful),
	}
	switch {
	case is(u.Status.Code, "Completed"):
		rollout.Complete = true
		return rollout
	case is(u.Status.Code, "RollingForward"):
		rollout.Problem = &model.Problem{Class: model.Slow, Code: "RollingForward", Message: "the rolling upgrade has stopped making progress"}
	case is(u.Status.Code, "Faulted"):
		rollout.Problem = &model.Problem{
			Class: model.Definite, Code: cmp.Or(quote(u.Error.Code), "Faulted"), Since: parseTime(u.Status.Start), OldAfter: oldFailure,
			Message: because("the rolling upgrade is Faulted", u.Error.Message),
		}
	default:
		return nil
	}
	if count.Pending > 0 || u.Policy.RollsBack {
		rollout.Older = []model.Version{{ID: "earlier", Label: "an earlier model"}}
	}
	return rollout
}
