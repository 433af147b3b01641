package translate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/watcherd/watcherd/model"
)

const (
	kindSecret = "Secret"
	// helmReleaseKind is the resource kind of a release known only from its Secrets.
	helmReleaseKind = model.KindHelmRelease

	helmDeployed        = "deployed"
	helmSuperseded      = "superseded"
	helmFailed          = "failed"
	helmPendingRollback = "pending-rollback"

	// automaticSeconds is too short for a person to react in, so what follows that soon is Helm's own doing.
	automaticSeconds = 20
	// waitSeconds is the longest that an upgrade is taken to have waited, when its end is not known.
	waitSeconds = 15 * 60
)

// helmRevision is one revision of a release, from the labels of its Secret.
type helmRevision struct {
	release, uid string
	number       int
	status       string
	created      instant
	write        write
	// began is the pending status that it was seen in, if it was.
	began string
	// failed stays set if a rollback then marks it superseded. failedAt may be unknown.
	failed   bool
	failedAt instant
}

func helmSecretKind() *Kind {
	return &Kind{
		Name: kindSecret, APIVersion: "v1", Resource: "secrets", MetadataOnly: true, Helm: true,
		FieldSelector: "type=helm.sh/release.v1", LabelSelector: "owner=helm",
		label:  helmReleaseKind,
		fields: configFields(),
		reader: readerOf[metav1.PartialObjectMetadata]{record: readHelmSecret},
	}
}

func readHelmSecret(s *metav1.PartialObjectMetadata) record {
	number, err := strconv.Atoi(s.Labels["version"])
	if s.Labels["owner"] != "helm" || s.Labels["name"] == "" || err != nil {
		return readConfig(s)
	}
	r := &helmRevision{
		release: shared(s.Labels["name"]), uid: string(s.UID), number: number, status: shared(s.Labels["status"]),
		created: cmp.Or(instantOf(s.CreationTimestamp), unixLabel(s.Labels["createdAt"])),
		write:   lastWrite(&s.ObjectMeta, anyFields),
	}
	// Helm 4 copies modifiedAt from the revision before.
	if modified := unixLabel(s.Labels["modifiedAt"]); r.write.at == 0 && modified >= r.created {
		r.write.at = modified
	}
	if r.pending() {
		r.began = r.status
	}
	if r.status == helmFailed {
		r.failed, r.failedAt = true, r.write.at
	}
	return r
}

func unixLabel(value string) instant {
	seconds, _ := strconv.ParseInt(value, 10, 64)
	return instant(seconds)
}

func (r *helmRevision) carryOver(previous record) {
	if before, ok := previous.(*helmRevision); ok && before.uid == r.uid && (before.created == r.created || r.created == 0) {
		r.created = before.created
		r.began = cmp.Or(r.began, before.began)
		if before.failed && r.status != helmDeployed {
			r.failed, r.failedAt = true, before.failedAt
		}
	}
}

func (r *helmRevision) topics(at ref) []topic {
	topics := []topic{{indexMentions, ref{kindHelmRelease, at.namespace, r.release}}}
	if r.pending() || r.failed {
		topics = append(topics, topic{indexTried, ref{namespace: at.namespace}})
	}
	return topics
}

func (r *helmRevision) pending() bool { return strings.HasPrefix(r.status, "pending-") }

func (r *helmRevision) lastTouched() instant { return max(r.created, r.write.at) }

func (r *helmRevision) version(image string) model.Version {
	label := "revision " + strconv.Itoa(r.number)
	if image != "" {
		label += " (" + image + ")"
	}
	return model.Version{ID: strconv.Itoa(r.number), Label: label}
}

func (r *helmRevision) attribution() *model.Attribution {
	a := &model.Attribution{
		Actor: strings.ToLower(cmp.Or(r.write.manager, "helm")), Operation: "upgrade",
		Reported: model.Succeeded, Time: cmp.Or(r.failedAt, r.lastTouched()).time(),
	}
	if r.number == 1 {
		a.Operation = "install"
	}
	if r.failed {
		a.Reported = model.Failed
	} else if r.status == r.began {
		a.Reported = model.Started
	}
	return a
}

// helmHistory returns a release's revisions, the latest first.
func (v *view) helmHistory(release ref) []*helmRevision {
	var history []*helmRevision
	for _, r := range list[*helmRevision](v, topic{indexMentions, release}) {
		history = append(history, r.is)
	}
	slices.SortStableFunc(history, func(a, b *helmRevision) int { return cmp.Compare(b.number, a.number) })
	return history
}

// rolledBack reports whether the latest revision is Helm's automatic rollback of the one before.
func (v *view) rolledBack(release ref, history []*helmRevision) bool {
	if len(history) < 2 {
		return false
	}
	latest, failed := history[0], history[1]
	if !failed.failed || latest.status != helmDeployed && latest.status != helmPendingRollback {
		return false
	}
	timed := failed.failedAt != 0 && latest.created != 0
	if timed && latest.created-failed.failedAt > automaticSeconds {
		return false
	}
	if latest.began != "" {
		return latest.began == helmPendingRollback
	}
	// If it was never seen pending, only the ReplicaSets tell a rollback from a quick second upgrade.
	undone := v.findRollback(release, failed)
	if undone.kept {
		return false
	}
	return timed || undone.set.is != nil && latest.created-failed.created <= waitSeconds
}

// rollbackEvidence is what became of the ReplicaSets made since a failed revision began.
type rollbackEvidence struct {
	// kept is set if one of them is the one wanted now.
	kept bool
	// set is one that was given up for the restored one.
	set, restored found[*replicaSet]
}

func (v *view) findRollback(release ref, failed *helmRevision) rollbackEvidence {
	var u rollbackEvidence
	for _, d := range list[*deployment](v, topic{indexReleased, release}) {
		sets := v.replicaSetsOf(d.ref)
		wanted := d.is.wantedSet(sets)
		if wanted < 0 || failed.created == 0 {
			continue
		}
		u.kept = u.kept || sets[wanted].is.created >= failed.created
		for i, set := range sets {
			if i != wanted && set.is.created >= failed.created && u.set.is == nil {
				u.set, u.restored = set, sets[wanted]
			}
		}
	}
	return u
}

func judgeHelmRelease(v *view, at ref) *model.Resource {
	history := v.helmHistory(at)
	if len(history) == 0 && !v.store.mentioned(at) {
		return nil
	}
	r := v.resource(at, meta{})
	r.Kind, r.ReleaseRecord, r.Inspect = helmReleaseKind, true, v.helm(at.namespace, "history", at.name)
	if len(history) == 0 || v.withheld(kindSecret) {
		r.Unknown = cannotRead(kindSecret)
		return r
	}
	latest := history[0]
	r.LastWrite = latest.attribution()
	r.Rollout = &model.Rollout{Wanted: latest.version(""), Desired: 1}
	switch {
	case v.rolledBack(at, history):
		v.explainRollback(at, history, r)
	case latest.status == helmFailed:
		v.explainFailure(at, history, r)
	case latest.pending():
		v.explainPending(at, history, r)
	case latest.status == helmDeployed || latest.status == helmSuperseded:
		r.Rollout.Complete, r.Rollout.Ready = true, 1
		v.traceRelease(at, history, r)
		return r
	default:
		r.Deliberate = latest.status
	}
	v.traceRelease(at, history, r)
	workloads := v.releasedBy(at)
	r.Ignored = r.Ignored || workloads.allIgnored()
	// The release may have Deployments that were never read.
	v.doubt(r, kindDeployment)
	for _, w := range workloads {
		v.doubt(r, w.kind)
		if w.kind == kindDeployment {
			v.doubt(r, kindReplicaSet)
		}
	}
	if v.partial() && !r.Rollout.Complete && !r.Rollout.RolledBack && !v.hasWorkloads(at.namespace) {
		// Helm also marks a release as failed when it only stopped waiting.
		doubtUnsaved(r, "the snapshot lacks its workloads", "all")
	}
	return r
}

func (o Options) helm(namespace string, args ...string) string {
	return o.command("helm", "--kube-context", namespace, args)
}

// lastGood returns the latest of the revisions that was deployed, or nil.
func lastGood(history []*helmRevision) *helmRevision {
	for _, r := range history {
		if !r.failed && (r.status == helmDeployed || r.status == helmSuperseded) {
			return r
		}
	}
	return nil
}

func (v *view) explainRollback(at ref, history []*helmRevision, r *model.Resource) {
	failed, restored := history[1], cmp.Or(lastGood(history[2:]), history[0])
	var failedImage, restoredImage, why string
	if u := v.findRollback(at, failed); u.set.is != nil {
		failedImage = imageName(u.set.is.images, u.restored.is.images)
		restoredImage = imageName(u.restored.is.images, u.set.is.images)
		why = v.failureFromEvents(u.set.ref, u.set.is.uid)
	}
	why = cmp.Or(v.failedHook(at, failed), why)
	r.LastWrite = failed.attribution()
	r.Rollout.Wanted, r.Rollout.RolledBack = failed.version(failedImage), true
	r.Rollout.Older = []model.Version{restored.version(restoredImage)}
	r.Rollout.Problem = &model.Problem{
		Class: model.Definite, Code: "HelmRolledBack",
		Message: withDetail(fmt.Sprintf("the upgrade to revision %d failed and Helm rolled back to revision %d",
			failed.number, restored.number), why),
		Fix: v.helm(at.namespace, "status", at.name, "--revision", strconv.Itoa(failed.number)),
	}
}

// failureFromEvents reads from Events why an owner's pods, gone by now, did not come up.
func (v *view) failureFromEvents(owner ref, uid string) string {
	if d := v.refusalEvent(owner, uid, nil); d.problem != nil {
		return d.problem.Message
	}
	ofPods := siblingEvents(ref{kindPod, owner.namespace, owner.name + "-"})
	if e := v.latestIn(ofPods, "", hasReason(reasonFailed)); e != nil {
		return withDetail("its image could not be pulled", pullFailure(e.message))
	}
	if v.latestIn(ofPods, "", hasReason(reasonBackOff)) != nil {
		return "its containers kept crashing"
	}
	if e := v.latestIn(ofPods, "", anyEvent); e != nil {
		return e.message
	}
	return ""
}

func (v *view) explainFailure(at ref, history []*helmRevision, r *model.Resource) {
	latest, workloads := history[0], v.releasedBy(at)
	unsettled, hook := workloads.unsettled(), v.failedHook(at, latest)
	if unsettled == nil && workloads.changedBy(latest) && (hook == "" || len(v.jobsOf(at, latest)) > 0) {
		// Helm only stopped waiting: what it applied runs, and a Job that is still there is judged by itself.
		r.Rollout.Complete, r.Rollout.Ready = true, 1
		return
	}
	problem := &model.Problem{
		Class: model.Definite, Code: "HelmReleaseFailed",
		Message: withDetail(fmt.Sprintf("Helm marked revision %d as failed", latest.number), hook),
		Fix:     v.helm(at.namespace, "status", at.name),
	}
	r.Rollout.Problem = problem
	if good := lastGood(history); good != nil && (unsettled == nil || len(unsettled.rollout.Older) > 0) {
		r.Rollout.Older = []model.Version{good.version("")}
	}
	if unsettled == nil {
		return
	}
	r.Rollout.Wanted = latest.version(unsettled.rollout.Wanted.Label)
	r.DependsOn = v.ids(unsettled.causes)
	if cause := unsettled.problem; cause != nil {
		problem.Message += fmt.Sprintf("; in %s %s, %s", unsettled.kind, unsettled.name, cause.Message)
		problem.Fix, problem.Container = cause.Fix, cause.Container
	}
}

// explainPending waits for the release's hooks and workloads, which are judged by themselves. Once they
// have settled, only an interrupted Helm leaves it pending, and nothing but a rollback ends that.
func (v *view) explainPending(at ref, history []*helmRevision, r *model.Resource) {
	latest, workloads := history[0], v.releasedBy(at)
	var awaited string
	if slices.ContainsFunc(v.jobsOf(at, latest), func(j found[*job]) bool { return j.is.running() }) {
		awaited = "waiting for its hooks and Jobs"
	} else if workloads.unsettled() != nil {
		awaited = "waiting for its workloads"
	}
	retried := latest.status != helmPendingRollback && (len(history) > 1 && history[1].failed || v.rolledBack(at, history[1:]))
	if awaited != "" && retried {
		r.Unknown = "a new revision is being tried"
		return
	} else if awaited != "" {
		r.Deliberate, r.UnderWay = awaited, true
		return
	}

	problem := &model.Problem{Code: "HelmReleasePending"}
	good, applied := lastGood(history), workloads.changedBy(latest) || latest.status == helmPendingRollback
	state, back := "has changed no workload", cmp.Or(good, latest)
	if applied {
		// A rollback to the pending revision itself keeps what runs.
		state, back = "its workloads are ready", latest
	}
	problem.Message = fmt.Sprintf("revision %d is still %s and %s; if Helm was interrupted, it refuses every upgrade until a rollback",
		latest.number, latest.status, state)
	problem.Fix = v.helm(at.namespace, "rollback", at.name, strconv.Itoa(back.number))
	if v.withheld(kindJob) && v.runsJobSince(at.namespace, latest.created) {
		problem.Class = model.Slow
	}
	if !applied {
		r.Rollout.Problem = problem
		if good != nil {
			r.Rollout.Older = []model.Version{good.version("")}
		}
		return
	}
	r.Rollout.Complete, r.Rollout.Ready = true, 1
	r.Condition = &model.Condition{State: model.ConditionInProgress, Problem: problem, Progress: model.Progress{Goal: r.Rollout.Wanted.ID}}
}
