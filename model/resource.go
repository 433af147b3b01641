package model

import (
	"cmp"
	"strings"
	"time"
)

// Labels that sources put on resources, beside the provider's own labels or tags.
const (
	LabelCluster       = "cluster"
	LabelNamespace     = "namespace"
	LabelSubscription  = "subscription"
	LabelResourceGroup = "resource_group"
)

// Resource is one watched thing as it is now. It has no memory: what it used
// to be is the engine's to remember. Once handed over it is never modified.
type Resource struct {
	// ID is the finding's resource: a lower-case ARM id, a k8s:// id, an ARN.
	ID string
	// NativeID is the id as the provider spells it, where that differs.
	NativeID string
	// Kind and Name are for people: "Deployment" and "shop/api". Code tells resources apart by their facets.
	Kind, Name string
	// JudgedBy is empty for DepthTranslator.
	JudgedBy Depth
	// Labels place the resource. The keys are the Label constants.
	Labels map[string]string
	// Tags are the provider's labels or tags, with those inherited from a namespace or resource group.
	Tags map[string]string
	// ObjectLabels are a Kubernetes object's own, which is all that a label selector sees.
	ObjectLabels map[string]string
	// Link opens the resource in the provider's console.
	Link string
	// Inspect is a command that shows more. It is the fix when no better one is known.
	Inspect string

	// Parent is the resource whose writes also rewrite this one, as a
	// balancer's do its pools.
	Parent string
	// Release names what deploys this resource together with others, as a Helm release does.
	Release string
	// ReleaseRecord is set on a deploy tool's own record of a release, such as Helm's.
	// Its state is only the tool's word. What it installed is judged separately.
	ReleaseRecord bool
	// Aliases are other keys that a [Change.Owner] may use for this resource,
	// because tools seldom print a whole id.
	Aliases []string
	// DependsOn lists the resources whose fault would explain this one's
	// present state. A workload that crashes by itself does not depend on its
	// cluster; one whose pods have no node does. It is followed through
	// resources that have no fault of their own.
	DependsOn []string
	// Consults lists the resources of any source that this one's verdict rests on. A scope
	// that is listed makes the verdict wait while it cannot be read.
	Consults []string
	// Keys are other names that DependsOn and Consults may use for this resource,
	// for those that cannot know its id. Several resources may have the same one.
	Keys []string
	// Explains is the reverse of DependsOn, for a resource of another source that cannot know of this one.
	Explains []string
	// Owners lists what owns or manages this resource, the nearest first. Its fault would explain theirs.
	// A source may leave them out while nothing is wrong with a resource that has no Template.
	Owners []Owner
	// OwnFault is set while nothing that this resource owns or manages can explain its state.
	OwnFault bool
	// Hosts is the scope that runs on this resource, as k8s://prod does on its
	// managed cluster. While this resource is deliberate, so is that scope.
	Hosts string

	// Deliberate says why the state is meant: "scaled to zero", "being deleted".
	// Such a resource has no fault. Like Unknown, it is for people: test only whether it is empty.
	Deliberate string
	// UnderWay is set when that state ends by itself, and the rollout is not done until it has.
	UnderWay bool
	// Ignored is set when the owner has opted out.
	Ignored bool
	// Unknown says what is missing to judge the resource. Its findings stay as they are.
	Unknown string
	// Save is a command that prints what is missing, when the source is saved files.
	Save string

	// Sampled is set if it is read only while something points at it, so it may be far older than its first read.
	Sampled bool
	// Created is when the provider made the resource, if it says.
	Created time.Time
	// LastWrite is what the resource itself says about the last write to it.
	// An activity record for the same write replaces it.
	LastWrite *Attribution
	// Applied is how the provider says that its last write stands, if it says:
	// Accepted while it is being applied, and then a final status.
	Applied Status
	// Source is set on what applies a repository, and Template on a workload.
	Source   *Source
	Template *Template
	// Origin may be set beside a Rollout.
	Origin *Origin
	// Images are those that a workload or an app is asked to run, in full.
	Images []string
	// Instances is nil where the provider does not count restarts.
	Instances *Instances

	Rollout  *Rollout
	Pool     *Pool
	Endpoint *Endpoint
	Nodes    *Nodes
	Parts    *Parts
	Resolver *Resolver

	Condition   *Condition
	Degradation *Degradation
}

// Title names the resource as a person would: "Canary shop/api". A kind
// keeps its API group only if it would pass for Kubernetes' own Service.
func (r *Resource) Title() string {
	kind := r.Kind
	if name, _, _ := strings.Cut(kind, "."); strings.HasPrefix(r.ID, "k8s://") && name != "Service" {
		kind = name
	}
	return strings.TrimSpace(kind + " " + cmp.Or(r.Name, r.ID))
}

// The kinds of the resources that stand for watcherd's own connections.
const (
	KindSource      = "source"
	KindDestination = "destination"
)

// KindHelmRelease is the kind of Helm's releases. Their workloads can be judged without them.
const KindHelmRelease = "Helm release"

// Class says how sure evidence is, and so how long a fault may last before it is told.
type Class int

const (
	// Stalled is anything that waiting might heal.
	Stalled Class = iota
	// Definite is the provider's own verdict, or as good as one.
	Definite
	// Approval is a wait for a person.
	Approval
	// Outage is watcherd's own failure to read or send.
	Outage
	// Slow is work that its provider says is under way, and that often takes long.
	Slow
)

// Problem is the provider's reason for a state, with what to do about it.
// Keep its text steady while the fault is: no counters, ages or random names.
type Problem struct {
	Class Class
	// Code is short and stable, such as "CrashLoopBackOff".
	Code string
	// Failing is what is at fault, if other resources may use it too: an image,
	// a node, a subnet. Faults that name the same one and begin together are one alert.
	Failing Evidence
	// Message is one plain sentence that quotes the provider.
	Message string
	// Fix is a command to paste, or else one sentence: the String of a [Fix].
	Fix string
	// Container is one whose output may say more: "NAMESPACE/POD/NAME", with no NAME for the first that is not ready.
	Container string
	// Since is when the state began, if the provider says. It tells which of the faults found at a start began together.
	Since time.Time
	// Through, if set, is the id in a consulted resource at or below which a change has caused it.
	Through string
	// OldAfter, if set, makes it only a note when Since is longer than that before the resource was first seen.
	OldAfter time.Duration
	// Unexplained is set if the status has no reason, which the failed write's record may then give.
	Unexplained bool
}

// Progress measures the way to a goal. A stall ends only when the goal changes
// or the step passes its highest value so far, so going in circles is no progress.
type Progress struct {
	Goal string `json:"goal,omitempty"`
	Step int64  `json:"step,omitempty"`
}
