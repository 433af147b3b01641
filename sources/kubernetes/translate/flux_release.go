package translate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/watcherd/watcherd/model"
)

// indexManaged holds the Flux objects that manage a Helm release.
const indexManaged = "managed"

type fluxReleaseObject struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		fluxSpec
		ReleaseName      string        `json:"releaseName"`
		TargetNamespace  string        `json:"targetNamespace"`
		StorageNamespace string        `json:"storageNamespace"`
		ChartRef         fluxReference `json:"chartRef"`
		Install          fluxAction    `json:"install"`
		Upgrade          fluxAction    `json:"upgrade"`
	} `json:"spec"`
	Status struct {
		fluxStatus
		History                     []fluxSnapshot `json:"history"`
		HelmChart                   string         `json:"helmChart"`
		LastAppliedRevision         string         `json:"lastAppliedRevision"`
		LastAttemptedGeneration     int64          `json:"lastAttemptedGeneration"`
		LastAttemptedRevision       string         `json:"lastAttemptedRevision"`
		LastAttemptedRevisionDigest string         `json:"lastAttemptedRevisionDigest"`
		LastAttemptedConfigDigest   string         `json:"lastAttemptedConfigDigest"`
	} `json:"status"`
}

type fluxAction struct {
	Timeout string `json:"timeout"`
}

type fluxSnapshot struct {
	Name         string `json:"name"`
	Status       string `json:"status"`
	ChartVersion string `json:"chartVersion"`
	ConfigDigest string `json:"configDigest"`
}

type fluxRelease struct {
	fluxState
	// stored is the Helm release in the namespace of its Secrets, and target in that of its workloads.
	stored, target ref
	// chart is the source of its chart, and chartDigest the last attempted, if that is an OCI repository.
	chart               ref
	chartDigest         string
	attempted, deployed fluxSnapshot
	// untried is set while the present spec has not got as far as Helm.
	untried bool
	// serves is set when what was last attempted is what is deployed, whatever the conditions say.
	serves               bool
	released, remediated condition
}

func fluxReleaseKind() *Kind {
	return &Kind{
		Name: kindHelmRelease, APIVersion: "helm.toolkit.fluxcd.io/v2", Resource: "helmreleases",
		Custom: true, OlderVersions: []string{"v2beta2", "v2beta1"},
		fields: fluxFields(
			under("spec", "releaseName", "targetNamespace", "storageNamespace", "install.timeout", "upgrade.timeout"),
			under("spec.chartRef", "kind", "namespace", "name"),
			under("status", "helmChart", "lastAppliedRevision", "lastAttemptedGeneration", "lastAttemptedRevision",
				"lastAttemptedRevisionDigest", "lastAttemptedConfigDigest"),
			under("status.history", "name", "status", "chartVersion", "configDigest")),
		reader: readerOf[fluxReleaseObject]{record: readFluxRelease, clean: func(o *fluxReleaseObject) { o.Status.clean() }},
		judge:  judgeRelease,
	}
}

func readFluxRelease(o *fluxReleaseObject) record {
	status := o.Status
	r := &fluxRelease{
		fluxState: readFlux(kindHelmRelease, &o.ObjectMeta, o.Spec.fluxSpec, status.fluxStatus),
		chart:     o.Spec.ChartRef.source(o.Namespace), chartDigest: status.LastAttemptedRevisionDigest,
		attempted:  fluxSnapshot{ChartVersion: status.LastAttemptedRevision, ConfigDigest: status.LastAttemptedConfigDigest},
		released:   status.current("Released", o.Generation),
		remediated: status.current("Remediated", o.Generation),
	}
	// Before v2beta2 no attempted generation is kept, and a failure moves the observed one too.
	tried := max(status.LastAttemptedGeneration, status.ObservedGeneration)
	if status.LastAttemptedGeneration != 0 && r.ready.Status != corev1.ConditionTrue {
		tried = status.LastAttemptedGeneration
	}
	r.untried = tried != 0 && tried < o.Generation
	r.patient = r.patient || isLong(o.Spec.Install.Timeout) || isLong(o.Spec.Upgrade.Timeout)
	if namespace, name, found := strings.Cut(status.HelmChart, "/"); found && r.chart.name == "" {
		r.chart = ref{kindHelmChart, namespace, name}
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
	if r.serves && !r.untried && reportsHelmAction(r.failure.Reason) {
		// After a revert there is nothing to upgrade, and the failure of the abandoned version stays.
		r.ready, r.failure = condition{}, condition{}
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

// reportsHelmAction tells the outcome of an install, upgrade or remedy from a failure that came before Helm ran.
func reportsHelmAction(reason string) bool {
	return slices.ContainsFunc([]string{"Install", "Upgrade", "Rollback", "Uninstall"}, func(action string) bool {
		return strings.HasPrefix(reason, action)
	})
}

func (f *fluxRelease) topics(ref) []topic {
	return []topic{{indexManaged, f.stored}, {indexManaged, f.target}}
}

// failed reports whether Helm ran for the present spec, and failed.
func (f *fluxRelease) failed() bool {
	return !f.suspended && !f.serves && !f.untried && f.ready.Status != corev1.ConditionTrue &&
		(f.released.Status == corev1.ConditionFalse || f.remediated.Status == corev1.ConditionTrue)
}

// overlooks reports whether its source offers a chart that has not been attempted. That changes no generation.
func (f *fluxRelease) overlooks(offered string) bool {
	if f.chart.kind == kindOCIRepository {
		return offered != "" && !strings.HasSuffix(offered, f.chartDigest)
	}
	return offered != "" && f.attempted.ChartVersion != "" && offered != f.attempted.ChartVersion
}

func (f *fluxRelease) judge(v *view, at ref) *model.Resource {
	r := f.resource(v, at)
	s := syncState{applied: !f.untried && (f.serves || f.ready.Status == corev1.ConditionTrue)}
	s.wanted = model.Version{
		ID: fmt.Sprintf("%d %s %s", f.generation, f.attempted.ChartVersion, f.attempted.ConfigDigest), Label: "its latest spec",
	}
	if offered := f.follow(v, r, f.chart, f.deployed.ChartVersion); f.overlooks(offered) && !f.failed() {
		s.wanted, s.applied = model.Version{ID: s.wanted.ID + " " + offered, Label: "chart " + sourceVersion(offered).Label}, false
	} else if f.attempted.ChartVersion != "" && !f.untried {
		s.wanted.Label = "chart " + f.attempted.ChartVersion
	}
	if f.deployed.ChartVersion != "" {
		s.serving = model.Version{ID: f.deployed.ChartVersion + " " + f.deployed.ConfigDigest, Label: "chart " + f.deployed.ChartVersion}
		if s.serving.Label == s.wanted.Label {
			s.serving.Label += " with its earlier values"
		}
	}

	r.Source.Attempted = f.attempted.ChartVersion
	f.assess(v, r, &s, f.chart)
	switch {
	case f.failed():
		s.fail(model.Definite, cmp.Or(f.released.Reason, f.ready.Reason, "ReleaseFailed"), cmp.Or(f.released.Message, f.ready.Message))
		s.problem.Fix = v.command("flux", "--context", at.namespace, []string{"reconcile", "helmrelease", at.name, "--reset"})
	case s.problem == nil && !s.applied:
		s.neverAttempted("helm-controller", s.wanted.Label)
		r.OwnFault = true
		if !f.untried {
			v.doubt(r, f.chart.kind)
		}
	case s.failing && f.failure.Reason != "TestFailed" && !reportsHelmAction(f.failure.Reason):
		r.OwnFault = true
	}
	s.describe(r)
	r.Rollout.RolledBack = f.failed() && f.remediated.Status == corev1.ConditionTrue &&
		(f.deployed.ChartVersion != "" || f.remediated.Reason == "RollbackSucceeded")
	r.Rollout.Stuck = r.Rollout.RolledBack && f.stalled
	return r
}
