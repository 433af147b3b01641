package translate

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/watcherd/watcherd/model"
)

// indexManaged holds the Flux objects that manage a Helm release.
const indexManaged = "managed"

type fluxReleaseObject struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Suspend          bool   `json:"suspend"`
		ReleaseName      string `json:"releaseName"`
		TargetNamespace  string `json:"targetNamespace"`
		StorageNamespace string `json:"storageNamespace"`
	} `json:"spec"`
	Status struct {
		Conditions                []condition    `json:"conditions"`
		History                   []fluxSnapshot `json:"history"`
		LastAppliedRevision       string         `json:"lastAppliedRevision"`
		LastAttemptedGeneration   int64          `json:"lastAttemptedGeneration"`
		LastAttemptedRevision     string         `json:"lastAttemptedRevision"`
		LastAttemptedConfigDigest string         `json:"lastAttemptedConfigDigest"`
	} `json:"status"`
}

type fluxSnapshot struct {
	Name         string `json:"name"`
	Status       string `json:"status"`
	ChartVersion string `json:"chartVersion"`
	ConfigDigest string `json:"configDigest"`
}

type fluxRelease struct {
	meta
	suspended bool
	// stored is the Helm release in the namespace of its Secrets, and target in that of its workloads.
	stored, target      ref
	generation          int64
	attempted, deployed fluxSnapshot
	// untried is set while the present spec has not led to an install or upgrade.
	untried bool
	// serves is set when what was last attempted is what is deployed, whatever the conditions say.
	serves                      bool
	ready, released, remediated condition
}

func fluxReleaseKind() *Kind {
	return &Kind{
		Name: kindHelmRelease, APIVersion: "helm.toolkit.fluxcd.io/v2", Resource: "helmreleases",
		Custom: true, OlderVersions: []string{"v2beta2", "v2beta1"},
		fields: slices.Concat(conditionFields(),
			under("spec", "suspend", "releaseName", "targetNamespace", "storageNamespace"),
			under("status", "lastAppliedRevision", "lastAttemptedGeneration", "lastAttemptedRevision", "lastAttemptedConfigDigest"),
			under("status.history", "name", "status", "chartVersion", "configDigest")),
		reader: readerOf[fluxReleaseObject]{record: readFluxRelease},
		judge:  judgeRelease,
	}
}

func readFluxRelease(o *fluxReleaseObject) record {
	status := o.Status
	r := &fluxRelease{
		meta: readMeta(&o.ObjectMeta), suspended: o.Spec.Suspend, generation: o.Generation,
		attempted:  fluxSnapshot{ChartVersion: status.LastAttemptedRevision, ConfigDigest: status.LastAttemptedConfigDigest},
		untried:    status.LastAttemptedGeneration != 0 && status.LastAttemptedGeneration < o.Generation,
		ready:      findCondition(status.Conditions, "Ready"),
		released:   findCondition(status.Conditions, "Released"),
		remediated: findCondition(status.Conditions, "Remediated"),
	}
	if i := slices.IndexFunc(status.History, func(s fluxSnapshot) bool { return s.Status == helmDeployed }); i >= 0 {
		r.deployed = status.History[i]
	}
	r.serves = r.deployed.ChartVersion != "" && r.deployed.ChartVersion == r.attempted.ChartVersion
	if r.attempted.ConfigDigest != "" {
		r.serves = r.serves && r.deployed.ConfigDigest == r.attempted.ConfigDigest
	} else if slices.ContainsFunc(status.History, func(s fluxSnapshot) bool {
		return s.Status == helmFailed && s.ChartVersion == r.attempted.ChartVersion
	}) {
		r.serves = false
	}
	if len(status.History) == 0 {
		// Before v2beta2 there is no history, and so no telling whether the values that serve are the ones asked for.
		r.deployed.ChartVersion = status.LastAppliedRevision
	}

	name := o.Name
	if o.Spec.TargetNamespace != "" {
		name = o.Spec.TargetNamespace + "-" + name
	}
	name = cmp.Or(o.Spec.ReleaseName, r.deployed.Name, name)
	r.stored = ref{kindHelmRelease, cmp.Or(o.Spec.StorageNamespace, o.Namespace), name}
	r.target = ref{kindHelmRelease, cmp.Or(o.Spec.TargetNamespace, o.Namespace), name}
	return r
}

func (f *fluxRelease) topics(ref) []topic {
	return []topic{{indexManaged, f.stored}, {indexManaged, f.target}}
}

func (f *fluxRelease) failed() bool {
	return !f.suspended && !f.serves && f.ready.Status != corev1.ConditionTrue &&
		(f.released.Status == corev1.ConditionFalse || f.remediated.Status == corev1.ConditionTrue)
}

func (f *fluxRelease) judge(v *view, at ref) *model.Resource {
	r := v.resource(at, f.meta)
	wanted := model.Version{
		ID:    fmt.Sprintf("%d %s %s", f.generation, f.attempted.ChartVersion, f.attempted.ConfigDigest),
		Label: "its latest spec",
	}
	if f.attempted.ChartVersion != "" && !f.untried {
		wanted.Label = "chart " + f.attempted.ChartVersion
	}
	rollout := &model.Rollout{Wanted: wanted, Desired: 1}
	r.Rollout = rollout
	switch {
	case f.suspended:
		r.Deliberate = "suspended"
		return r
	case f.ready.Status == corev1.ConditionTrue, f.serves && !f.lacksChart():
		rollout.Complete, rollout.Ready = true, 1
		return r
	case f.failed():
		rollout.RolledBack = f.remediated.Status == corev1.ConditionTrue &&
			(f.deployed.ChartVersion != "" || f.remediated.Reason == "RollbackSucceeded")
		rollout.Problem = &model.Problem{
			Class: model.Definite, Code: cmp.Or(f.released.Reason, f.ready.Reason, "ReleaseFailed"),
			Message: cmp.Or(f.released.Message, f.ready.Message, "the release failed"),
			Fix:     v.command("flux", "--context", at.namespace, []string{"reconcile", "helmrelease", at.name, "--reset"}),
		}
	case f.ready.Status == corev1.ConditionFalse && f.ready.Reason != "DependencyNotReady":
		rollout.Problem = &model.Problem{Code: f.ready.Reason, Message: cmp.Or(f.ready.Message, f.ready.Reason), Fix: r.Inspect}
	default:
		// Flux has a timeout of its own, and the workloads are judged meanwhile.
		r.Unknown = "Flux is reconciling it"
		return r
	}
	if f.deployed.ChartVersion != "" {
		label := "chart " + f.deployed.ChartVersion
		if label == wanted.Label {
			label += " with its earlier values"
		}
		rollout.Older = []model.Version{{ID: f.deployed.ChartVersion + " " + f.deployed.ConfigDigest, Label: label}}
	}
	return r
}

// lacksChart reports whether a new spec waits for a chart that cannot be had.
func (f *fluxRelease) lacksChart() bool {
	return f.untried && f.ready.Status == corev1.ConditionFalse &&
		(f.ready.Reason == "ArtifactFailed" || f.ready.Reason == "SourceNotReady")
}
