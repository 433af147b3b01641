package translate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
)

const kindStatefulSet = "StatefulSet"

type statefulSet struct {
	workloadSpec
	onDelete, ordered       bool
	firstOrdinal, partition int
	current, update         string
	pods, ready, available  int
	// behind is set when the status describes an earlier spec.
	behind bool
}

func statefulSetKind() *Kind {
	return &Kind{
		Name: kindStatefulSet, APIVersion: "apps/v1", Resource: "statefulsets", Protobuf: appsv1.AddToScheme,
		fields: workloadFields(
			"spec.updateStrategy.type", "spec.updateStrategy.rollingUpdate.partition", "spec.podManagementPolicy",
			"spec.ordinals.start", "status.currentRevision", "status.updateRevision",
			"status.replicas", "status.readyReplicas", "status.availableReplicas"),
		digested: settingFields(),
		reader:   readerOf[appsv1.StatefulSet]{record: readStatefulSet, clean: func(s *appsv1.StatefulSet) { cleanWorkload(&s.ObjectMeta, &s.Spec.Template) }},
		judge:    judgeWorkload,
	}
}

func readStatefulSet(s *appsv1.StatefulSet) record {
	r := &statefulSet{
		workloadSpec: readWorkload(&s.ObjectMeta, &s.Spec.Template, s.Spec.Replicas, s.Spec.MinReadySeconds),
		onDelete:     s.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType,
		ordered:      s.Spec.PodManagementPolicy != appsv1.ParallelPodManagement,
		current:      s.Status.CurrentRevision, update: s.Status.UpdateRevision,
		pods: int(s.Status.Replicas), ready: int(s.Status.ReadyReplicas), available: int(s.Status.AvailableReplicas),
	}
	observed := s.Status.ObservedGeneration >= s.Generation
	r.behind = !observed && s.Status.ObservedGeneration > 0
	if r.noteStatus(observed && r.current == r.update, s.Status.Replicas, s.Status.Replicas, s.Status.ReadyReplicas); observed {
		r.controllerRevision = r.update
	}
	if rolling := s.Spec.UpdateStrategy.RollingUpdate; rolling != nil && rolling.Partition != nil && !r.onDelete {
		r.partition = int(*rolling.Partition)
	}
	if s.Spec.Ordinals != nil {
		r.firstOrdinal = int(s.Spec.Ordinals.Start)
	}
	return r
}

// position is a pod's place among the replicas, from zero.
func (s *statefulSet) position(podName string) int { return ordinalOf(podName) - s.firstOrdinal }

func ordinalOf(podName string) int {
	ordinal, _ := strconv.Atoi(podName[strings.LastIndex(podName, "-")+1:])
	return ordinal
}

// ordinals selects the pods that are among the replicas. The last pod, and those below the partition, get groups of their own.
type ordinals struct{ first, partition, replicas int }

func (o ordinals) group(_ *view, p found[*pod]) (group uint8, chosen bool) {
	position := ordinalOf(p.name) - o.first
	if position == o.replicas-1 {
		group = 1
	} else if position < o.partition {
		group = 2
	}
	return group, position >= 0 && position < o.replicas
}

func (s *statefulSet) isUpdated(p *pod) bool {
	if hash := p.labels().value(revisionHashLabel); hash != "" && s.update != "" {
		return hash == s.update
	}
	return s.template.images.selects(p.images())
}

func (s *statefulSet) shortfall(v *view, at ref) shortfall { return v.shortOfPods(at, s.pods, s.ready) }

func (s *statefulSet) assess(v *view, at ref) assessment {
	// Held pods are meant to stay on an old revision; outdated ones are due to be replaced.
	var updated, held, outdated pods
	all := groupedPodsOf(v, at, ordinals{s.firstOrdinal, s.partition, s.replicas})
	for _, p := range all {
		switch {
		case s.position(p.name) < s.partition, s.onDelete && !s.isUpdated(p.is):
			held = append(held, p)
		case s.isUpdated(p.is):
			updated = append(updated, p)
		default:
			outdated = append(outdated, p)
		}
	}

	var a assessment
	r := &a.rollout
	r.Desired = max(s.replicas-s.partition, 0)
	if s.onDelete {
		r.Desired -= held.size()
	}
	r.Ready = updated.count((*pod).serving)
	r.Complete = r.Ready >= r.Desired
	r.Step = append(updated, held...).step(r.Ready + held.count((*pod).serving))
	r.Finished = s.current == s.update && len(outdated) == 0 && s.wasFullyReady(all)
	var older []revision
	if !r.Complete {
		older = servingRevisions(all.where(func(p *pod) bool { return !s.isUpdated(p) }))
	}
	a.setVersions(s.wanted(outdated), older)
	a.awaited = all.count((*pod).active) < s.replicas && (!s.ordered || all.count((*pod).unready) == 0)
	a.instances = instances{owner: at, pods: all}
	if !r.Complete {
		a.diagnosis = v.diagnoseOwned(at, updated)
		if unready := updated.where((*pod).unready); len(unready) > 0 && (s.ordered || s.onDelete) {
			a.stuck = slices.MinFunc(unready, compareNewest).name
		}
	}
	a.diagnosis = a.or(s.blocked(v, outdated))
	if a.problem == nil {
		a.diagnosis = v.diagnose(held)
	}
	if a.awaited && all.size() < s.replicas {
		a.instances.refused = v.refusalEvent(at, s.uid, all)
		a.diagnosis = a.instances.refused.or(a.diagnosis)
	}

	if s.behind && s.history != nil {
		// The status still names the revision before, which would be taken for that of the new template.
		a.unknown = "its controller has not yet seen the last write"
	}
	switch {
	case s.replicas == 0:
		a.idle = scaledToZero
	case r.Desired == 0 && s.onDelete:
		a.deliberate = updatedOnDelete
	case r.Desired == 0:
		a.deliberate = heldByPartition
	case len(all) == 0 && (s.ready > 0 || v.withheld(kindPod)):
		r.Complete = s.ready >= s.replicas && s.current == s.update
		if !r.Complete {
			a.unknown = cannotRead(kindPod)
		}
	case a.problem == nil && !r.Complete && s.waitsForMinReady(s.ready, s.available):
		a.deliberate = awaitingMinReady
	}
	return a
}

// wanted returns the revision asked for. Its id changes when the partition is lowered,
// and on a return to the current revision while pods of the abandoned one remain.
func (s *statefulSet) wanted(outdated pods) revision {
	id := cmp.Or(s.update, s.template.images.String())
	if s.partition > 0 {
		id += " from " + strconv.Itoa(s.partition)
	}
	if s.current == s.update && len(outdated) > 0 {
		id += " again"
	}
	return revision{id: id, name: "revision " + s.update, images: s.template.images}
}

// wasFullyReady reports whether the pods show that every replica has been ready.
// Under OrderedReady, the last pod is made only after the others are ready.
func (s *statefulSet) wasFullyReady(all pods) bool {
	proven := all.where(func(p *pod) bool { return p.ready || p.wasReady })
	return proven.size() >= s.replicas || s.ordered && slices.ContainsFunc(proven, func(p cohort) bool {
		return s.position(p.name) == s.replicas-1
	})
}

// blocked explains a rollout that waits for an outdated pod. Under OrderedReady,
// the controller replaces no pod while one is unready, not even that one.
func (s *statefulSet) blocked(v *view, outdated pods) diagnosis {
	stuck := outdated.where((*pod).unready)
	if len(stuck) == 0 {
		return diagnosis{}
	}
	p := slices.MinFunc(stuck, compareByEvidence).found
	d := v.diagnosePod(p)
	if s.ordered && len(d.causes) == 0 {
		which := "abandoned"
		if p.is.labels().value(revisionHashLabel) == s.current {
			which = "earlier"
		}
		d.problem.Message = fmt.Sprintf("pod %s is left from an %s revision and is not replaced while it is unready: %s",
			p.name, which, d.problem.Message)
		d.problem.Fix = v.kubectl(p.namespace, "delete", "pod", p.name)
	}
	return d
}
