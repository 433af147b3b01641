package translate

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/watcherd/watcherd/model"
)

const (
	indexTemplateLabels = "template labels"
	indexReleased       = "released"

	releaseNameAnnotation      = "meta.helm.sh/release-name"
	releaseNamespaceAnnotation = "meta.helm.sh/release-namespace"
)

// workload is a record of something that runs pods from a template.
type workload interface {
	record
	common() *workloadSpec
	assess(v *view, at ref) assessment
	// shortfall compares what its status counts with what saved files hold.
	shortfall(v *view, at ref) shortfall
}

// workloadSpec is what every kind of workload has.
type workloadSpec struct {
	meta
	uid      string
	template template
	settings settings
	commit   commit
	// history is nil until the template is seen to change.
	history *history
	// controllerRevision names the template's ControllerRevision, if the status does.
	controllerRevision string
	replicas           int
	// release is the Helm release that installed it, if any.
	release ref
	// writes is when each field manager last wrote to the spec. It is kept only if there is a release.
	writes []instant
	// minReadySeconds is how long a ready pod holds up the rollout by design.
	minReadySeconds int32
	// worked is set once the status has shown the template in full service, and anyReady while a pod is ready.
	worked, anyReady bool
}

// assessment is the state of a workload, for its own resource, its Services and its release.
type assessment struct {
	rollout model.Rollout
	diagnosis
	// idle is why the workload is meant to have no pod, and deliberate why it is meant not to be rolled out.
	idle, deliberate intent
	// unknown is the text for [model.Resource.Unknown].
	unknown string
	// awaited is set while its controller has yet to create a pod.
	awaited bool
	// asked is when the wanted version was first asked for, if that is known.
	asked     instant
	instances instances
	// wanted and older are the revisions behind the rollout's versions.
	wanted revision
	older  []revision
	// stuck names a pod that the controller would not replace after a rollback.
	stuck string
}

func workloadFields(more ...string) []string {
	return slices.Concat(templateFields(), originFields(), more,
		[]string{"spec.replicas", "spec.minReadySeconds", "status.observedGeneration"})
}

func readWorkload(m *metav1.ObjectMeta, t *corev1.PodTemplateSpec, replicas *int32, minReadySeconds int32) workloadSpec {
	w := workloadSpec{
		meta: readMeta(m), uid: string(m.UID), template: readTemplate(t.Labels, &t.Spec),
		settings: readSettings(t), commit: cmp.Or(commitOf(t.Annotations), commitOf(m.Annotations)),
		replicas: int(ptr.Deref(replicas, 1)), minReadySeconds: minReadySeconds,
	}
	if w.labels == w.template.labels {
		w.labels = w.template.labels // One copy of the text will do.
	}
	if w.release = releaseOf(m); w.release.name != "" {
		w.writes = specWrites(m)
	}
	return w
}

// releaseOf returns the Helm release that installed an object, if any did.
func releaseOf(m *metav1.ObjectMeta) ref {
	name := m.Annotations[releaseNameAnnotation]
	if name == "" {
		return ref{}
	}
	return ref{kindHelmRelease, cmp.Or(m.Annotations[releaseNamespaceAnnotation], m.Namespace), name}
}

func (w *workloadSpec) common() *workloadSpec { return w }

func (w *workloadSpec) podLabels() labelSet { return w.template.labels }

func (w *workloadSpec) topics(at ref) []topic {
	topics := append(w.template.labels.topics(indexTemplateLabels, at.namespace),
		labelledIn(indexTemplateLabels, at.namespace), topic{indexStems, ref{namespace: at.namespace, name: stem(at.name)}})
	for _, name := range shortenings(at.name) {
		topics = append(topics, topic{indexShortenings, ref{namespace: at.namespace, name: name}})
	}
	if w.release.name != "" {
		topics = append(topics, topic{indexReleased, w.release})
	}
	return append(topics, partOf(w.ancestry().owner)...)
}

func judgeWorkload(v *view, at ref) *model.Resource {
	w, ok := get[workload](v, at)
	if !ok {
		return nil
	}
	a := w.assess(v, at)
	r := v.resource(at, w.common().meta)
	if a.deliberate == noIntent && a.instances.pods.waitForRoom() {
		a.deliberate = awaitingRoom
	}
	if r.Deliberate == "" {
		why := cmp.Or(a.idle, a.deliberate)
		r.Deliberate, r.UnderWay = why.String(), why.endsByItself()
	}
	r.Unknown = a.unknown
	r.Release = w.common().release.String()
	rollout := a.rollout
	r.Rollout = &rollout
	r.Template = describeTemplate(w.common().meta, templateID(w, rollout.Wanted), w.common().template.images)
	for _, image := range w.common().template.images.all() {
		r.Images = append(r.Images, image)
	}
	r.Instances = v.describeInstances(a.instances)
	var causes []ref
	r.Degradation, causes = v.degradation(a.instances, w.common().replicas)
	if !rollout.Complete {
		rollout.Problem, causes = a.problem, append(causes, a.causes...)
		if v.partial() {
			w.shortfall(v, at).doubtRollout(r)
		}
	}
	r.Origin = v.origin(at, w.common(), &a, !works(r))
	// If the restored version breaks later, the release is not the cause.
	brokeLater := rollout.Finished && (!rollout.Complete || r.Degradation != nil && !r.Degradation.Unsure)
	if release, failed := v.failedReleaseOf(w.common()); failed && !brokeLater {
		causes = append(causes, release)
	}
	r.DependsOn = v.ids(causes)
	return r
}

// waitsForMinReady reports whether a rollout is only waiting out a minReadySeconds long enough to look like a stall.
func (w *workloadSpec) waitsForMinReady(ready, available int) bool {
	const noticeable = 60
	return w.minReadySeconds > noticeable && available < ready
}

// revision is one version of a workload.
type revision struct {
	id string
	// name tells it from a revision with the same images: "revision 4".
	name   string
	images labelSet
	// The rest are zero where they are not known.
	settings settings
	created  instant
	// number is a ReplicaSet's, and controller the name or the hash of a ControllerRevision.
	number     int
	controller string
	// skipped is set if others came between it and the wanted one.
	skipped bool
}

// setVersions fills in the rollout's versions. The older ones come newest first.
func (a *assessment) setVersions(wanted revision, older []revision) {
	a.wanted, a.older = wanted, older
	var previous labelSet
	if len(older) > 0 {
		previous = older[0].images
	}
	image := imageName(wanted.images, previous)
	a.rollout.Wanted = model.Version{ID: wanted.id, Label: cmp.Or(image, wanted.name)}
	for _, old := range older {
		label := cmp.Or(imageName(old.images, wanted.images), old.name)
		if label == image {
			label += " (" + old.name + ")"
			if wanted.name != "" {
				a.rollout.Wanted.Label = image + " (" + wanted.name + ")"
			}
		}
		a.rollout.Older = append(a.rollout.Older, model.Version{ID: old.id, Label: label})
	}
}

const revisionHashLabel = "controller-revision-hash"

// servingRevisions groups the serving pods by revision, where there is no ReplicaSet to do so, newest first.
func servingRevisions(ps pods) []revision {
	serving := ps.where((*pod).serving)
	slices.SortFunc(serving, compareNewest)
	var revisions []revision
	for _, p := range serving {
		hash := cmp.Or(p.is.labels().value(revisionHashLabel), p.is.images().String())
		if !slices.ContainsFunc(revisions, func(r revision) bool { return r.id == hash }) {
			revisions = append(revisions, revision{
				id: hash, name: "revision " + hash, images: p.is.images(), created: p.is.created, controller: p.is.labels().value(revisionHashLabel),
			})
		}
	}
	return revisions
}

// controllerOf returns the owner of a pod's ReplicaSet if that is known, and else the pod's own.
func (v *view) controllerOf(p *pod) ref {
	if set, ok := get[*replicaSet](v, p.owner()); ok {
		return set.owner
	}
	return p.owner()
}
