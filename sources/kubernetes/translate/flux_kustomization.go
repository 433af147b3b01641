package translate

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/watcherd/watcherd/model"
)

const kindKustomization = "Kustomization.kustomize.toolkit.fluxcd.io"

type kustomizationObject struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		fluxSpec
		SourceRef fluxReference `json:"sourceRef"`
	} `json:"spec"`
	Status struct {
		fluxStatus
		LastAppliedRevision   string `json:"lastAppliedRevision"`
		LastAttemptedRevision string `json:"lastAttemptedRevision"`
	} `json:"status"`
}

type kustomization struct {
	fluxState
	source             ref
	applied, attempted string
}

func kustomizationKind() *Kind {
	return &Kind{
		Name: "Kustomization", APIVersion: "kustomize.toolkit.fluxcd.io/v1", Resource: "kustomizations",
		Custom: true, OlderVersions: []string{"v1beta2"},
		fields: fluxFields(under("spec.sourceRef", "kind", "namespace", "name"), under("status", "lastAppliedRevision", "lastAttemptedRevision")),
		reader: readerOf[kustomizationObject]{record: readKustomization, clean: func(o *kustomizationObject) { o.Status.clean() }},
		judge:  judgeKustomization,
	}
}

func readKustomization(o *kustomizationObject) record {
	return &kustomization{
		fluxState: readFlux(kindKustomization, &o.ObjectMeta, o.Spec.fluxSpec, o.Status.fluxStatus),
		source:    o.Spec.SourceRef.source(o.Namespace),
		applied:   shared(o.Status.LastAppliedRevision), attempted: shared(o.Status.LastAttemptedRevision),
	}
}

func (*kustomization) topics(ref) []topic { return nil }

func (k *kustomization) carryOver(previous record) {
	if before := previous.(*kustomization); before.attempted == k.attempted {
		k.keepFailure(before.flux())
	}
}

func judgeKustomization(v *view, at ref) *model.Resource {
	k, ok := get[*kustomization](v, at)
	if !ok {
		return nil
	}
	r := k.resource(v, at)
	// A commit changes no generation, so only the source tells of one that has not been attempted.
	wanted := cmp.Or(k.follow(v, r, k.source, k.applied), k.attempted, k.applied)
	r.Source.Commit = commitIn(wanted)
	s := syncState{wanted: sourceVersion(wanted), serving: sourceVersion(k.applied), applied: !k.behind && wanted == k.applied}
	s.wanted = model.Version{ID: fmt.Sprint(k.generation, " ", wanted), Label: cmp.Or(s.wanted.Label, "its latest spec")}
	r.Source.Attempted = k.attempted
	k.assess(v, r, &s, k.source)
	if s.problem == nil && !s.applied {
		change := "its latest spec"
		if !k.behind {
			change = s.wanted.Label
			v.doubt(r, k.source.kind)
		}
		s.neverAttempted("kustomize-controller", change)
	}
	// Only its health checks look at what it manages.
	checking := k.ready.Status == corev1.ConditionUnknown && !s.failing
	r.OwnFault = !checking && k.failure.Reason != "HealthCheckFailed"
	s.describe(r)
	return r
}
