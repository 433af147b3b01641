package translate

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
)

const (
	kindDaemonSet = "DaemonSet"

	generationAnnotation = appsv1.DeprecatedTemplateGeneration
	generationLabel      = "pod-template-generation"
)

// daemonSet is a workload whose replicas field is the number of nodes that it should run on.
type daemonSet struct {
	workloadSpec
	onDelete bool
	// generation counts changes to the template. Pods carry the one they were made from.
	generation                           string
	observed                             bool
	scheduled, updated, ready, available int
}

func daemonSetKind() *Kind {
	return &Kind{
		Name: kindDaemonSet, APIVersion: "apps/v1", Resource: "daemonsets", Protobuf: appsv1.AddToScheme,
		fields: append(workloadFields("spec.updateStrategy.type", "metadata.annotations."+generationAnnotation),
			under("status", "desiredNumberScheduled", "currentNumberScheduled", "updatedNumberScheduled",
				"numberReady", "numberAvailable")...),
		digested: settingFields(),
		reader:   readerOf[appsv1.DaemonSet]{record: readDaemonSet, clean: func(d *appsv1.DaemonSet) { cleanWorkload(&d.ObjectMeta, &d.Spec.Template) }},
		judge:    judgeWorkload,
	}
}

func readDaemonSet(d *appsv1.DaemonSet) record {
	r := &daemonSet{
		workloadSpec: readWorkload(&d.ObjectMeta, &d.Spec.Template, &d.Status.DesiredNumberScheduled, d.Spec.MinReadySeconds),
		onDelete:     d.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType,
		generation:   d.Annotations[generationAnnotation],
		observed:     d.Status.ObservedGeneration >= d.Generation,
		scheduled:    int(d.Status.CurrentNumberScheduled), updated: int(d.Status.UpdatedNumberScheduled),
		ready: int(d.Status.NumberReady), available: int(d.Status.NumberAvailable),
	}
	r.noteStatus(r.observed, d.Status.CurrentNumberScheduled, d.Status.UpdatedNumberScheduled, d.Status.NumberReady)
	return r
}

// updatedTest returns a test of whether a pod has the present template. After an undo such a
// pod may have an old generation, and only its hash or the status shows that it is current.
func (d *daemonSet) updatedTest(all pods) func(*pod) bool {
	if d.observed && d.updated >= max(d.scheduled, all.size(), 1) {
		return func(*pod) bool { return true }
	}
	hashes := map[string]bool{}
	for _, p := range all {
		if labels := p.is.labels(); labels.value(generationLabel) == d.generation {
			hashes[labels.value(revisionHashLabel)] = true
		}
	}
	delete(hashes, "")
	return func(p *pod) bool {
		generation := p.labels().value(generationLabel)
		if generation == "" || d.generation == "" {
			return d.template.images.selects(p.images())
		}
		return generation == d.generation || hashes[p.labels().value(revisionHashLabel)]
	}
}

// onUnsettledNode reports whether a pod is out of service because its node is coming, going or down.
func (v *view) onUnsettledNode(p *pod) bool {
	if p.serving() {
		return false
	}
	n := v.nodeOf(p)
	return n != nil && (!n.ready || n.leaving)
}

// newNodes keeps apart the pods that were made for a node that came after the last rollout.
type newNodes struct{ after instant }

func (g newNodes) cameWithNode(v *view, p *pod) bool {
	n := v.nodeOf(p)
	return p.stage == stageCreated && p.trouble == nil || n != nil && n.created > g.after
}

func (g newNodes) group(v *view, p found[*pod]) (group uint8, chosen bool) {
	if p.is.starting() && g.cameWithNode(v, p.is) {
		group = 1
	}
	return group, true
}

func (d *daemonSet) shortfall(v *view, at ref) shortfall {
	return v.shortOfPods(at, d.scheduled, d.ready)
}

func (d *daemonSet) assess(v *view, at ref) assessment {
	nodes := newNodes{after: max(d.write.at, d.created)}
	all := groupedPodsOf(v, at, nodes)
	settled := all.where(func(p *pod) bool { return !v.onUnsettledNode(p) })
	isUpdated := d.updatedTest(all)
	updated := settled.where(isUpdated)
	outdated := settled.where(func(p *pod) bool { return p.active() && !isUpdated(p) })

	var a assessment
	r := &a.rollout
	r.Desired = max(cmp.Or(d.replicas, all.count((*pod).active))-(all.size()-settled.size()), 0)
	if d.onDelete {
		r.Desired, outdated = max(r.Desired-outdated.size(), 0), nil
	}
	r.Ready = updated.count((*pod).serving)
	r.Complete = r.Ready >= r.Desired && len(outdated) == 0
	r.Step = updated.step(r.Ready)
	a.awaited = all.count((*pod).active) < d.replicas
	a.instances = instances{owner: at, pods: settled}
	if a.diagnosis = v.diagnose(updated); !r.Complete {
		a.diagnosis = v.diagnoseOwned(at, updated)
	}
	if all.size() < d.replicas {
		a.instances.refused = v.refusalEvent(at, d.uid, all)
		a.diagnosis = a.instances.refused.or(a.diagnosis)
	}
	refused := all.size() < d.replicas && a.definite()
	r.Finished = r.Ready > 0 && len(outdated) == 0 && !refused && updated.count(func(p *pod) bool {
		return p.starting() && !nodes.cameWithNode(v, p)
	}) == 0 && all.count(func(p *pod) bool { return !isUpdated(p) }) == 0
	a.setVersions(revision{
		id: cmp.Or(d.generation, d.template.images.String()), name: "generation " + d.generation, images: d.template.images,
	}, servingRevisions(outdated))
	if a.problem == nil && len(settled) < len(all) {
		a.diagnosis = v.diagnose(all.where(v.onUnsettledNode))
	}

	switch {
	case d.replicas == 0 && len(all) == 0:
		// With nothing to run, the version has not been shown to work.
		r.Complete, a.idle = false, noNodeToRunOn
	case len(all) == 0 && (d.ready > 0 || v.withheld(kindPod)):
		r.Complete = d.observed && min(d.ready, d.updated) >= d.replicas
		if !r.Complete {
			a.unknown = cannotRead(kindPod)
		}
	case r.Desired == 0 && d.onDelete:
		r.Complete, a.deliberate = false, updatedOnDelete
	case r.Desired == 0 && len(settled) == 0:
		r.Complete, a.deliberate = false, noNodeToRunOn
	case a.problem == nil && !r.Complete && d.waitsForMinReady(d.ready, d.available):
		a.deliberate = awaitingMinReady
	}
	return a
}
