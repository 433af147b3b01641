package translate

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/watcherd/watcherd/model"
)

const (
	kindJob = "Job"
	// indexSeries holds the finished Jobs that are runs of the same work, going by their names.
	indexSeries = "series"
)

type job struct {
	meta
	uid string
	// series is its name without what differs from run to run.
	series string
	// release is the Helm release that installed it. A hook does not say.
	release         ref
	hook, suspended bool
	succeeded       bool
	// fleeting is set if it is deleted as soon as it has ended.
	fleeting bool
	// failure has no reason unless it has failed.
	failure jobFailure
	// ended is when it succeeded or failed.
	ended instant
}

// jobFailure is the controller's verdict.
type jobFailure struct{ reason, message string }

func jobFailureReasons() []string {
	return []string{
		batchv1.JobReasonBackoffLimitExceeded, batchv1.JobReasonDeadlineExceeded, batchv1.JobReasonPodFailurePolicy,
		batchv1.JobReasonMaxFailedIndexesExceeded, batchv1.JobReasonFailedIndexes,
	}
}

func jobKind() *Kind {
	return &Kind{
		Name: kindJob, APIVersion: "batch/v1", Resource: "jobs", Protobuf: batchv1.AddToScheme,
		fields: slices.Concat(conditionFields(), under("metadata.annotations", releaseNameAnnotation, releaseNamespaceAnnotation, hookAnnotation),
			[]string{"metadata.generateName", "spec.suspend", "spec.ttlSecondsAfterFinished", "status.conditions.lastTransitionTime"}),
		reader: readerOf[batchv1.Job]{record: readJob},
		judge:  judgeJob,
	}
}

// runSuffix is a number, version, date or hash at the end of a name, or the random ending that Kubernetes gives one.
var runSuffix = regexp.MustCompile(`([-.]([a-z]*\d[a-z\d]*|[bcdfghjklmnpqrstvwxz]{5}))*-?$`)

func readJob(j *batchv1.Job) record {
	r := &job{
		meta: readMeta(&j.ObjectMeta), uid: string(j.UID), release: releaseOf(&j.ObjectMeta),
		series: shared(runSuffix.ReplaceAllString(cmp.Or(j.GenerateName, j.Name), "")),
		hook:   j.Annotations[hookAnnotation] != "", suspended: ptr.Deref(j.Spec.Suspend, false), fleeting: isFleeting(&j.Spec),
	}
	for _, c := range j.Status.Conditions {
		switch {
		case c.Status != corev1.ConditionTrue || r.finished():
		case c.Type == batchv1.JobComplete, c.Type == batchv1.JobSuccessCriteriaMet:
			r.succeeded, r.ended = true, instantOf(c.LastTransitionTime)
		case c.Type == batchv1.JobFailed, c.Type == batchv1.JobFailureTarget:
			r.failure, r.ended = jobFailure{cmp.Or(c.Reason, "JobFailed"), stableText(c.Message)}, instantOf(c.LastTransitionTime)
		}
	}
	return r
}

func isFleeting(spec *batchv1.JobSpec) bool {
	return spec.TTLSecondsAfterFinished != nil && *spec.TTLSecondsAfterFinished < 60
}

func (j *job) failed() bool   { return j.failure.reason != "" }
func (j *job) finished() bool { return j.succeeded || j.failed() }
func (j *job) running() bool  { return !j.finished() && !j.suspended && !j.deleting }

func (j *job) topics(at ref) []topic {
	var topics []topic
	if owner := j.ancestry().owner; owner.kind == kindCronJob {
		topics = append(topics, topic{indexOwned, owner})
	}
	if j.finished() {
		topics = append(topics, j.seriesTopic(at))
	}
	if !j.succeeded && (j.hook || j.release.name != "") {
		topics = append(topics, topic{indexReleaseJobs, ref{namespace: cmp.Or(j.release.namespace, at.namespace)}})
	}
	return topics
}

func (j *job) seriesTopic(at ref) topic {
	return topic{indexSeries, ref{j.ancestry().owner.name, at.namespace, j.series}}
}

// runs sums up some Jobs.
type runs struct {
	lastSuccess, lastFailure, firstRunning, lastRunning found[*job]
}

// tallyRuns is the summary that gives [runs].
type tallyRuns struct{}

func (tallyRuns) Classify(_ *view, j found[*job]) (struct{}, runs, bool) {
	var r runs
	switch {
	case j.is.succeeded:
		r.lastSuccess = j
	case j.is.failed():
		r.lastFailure = j
	case j.is.running():
		r.firstRunning, r.lastRunning = j, j
	}
	return struct{}{}, r, true
}

func (tallyRuns) Combine(a, b runs) runs {
	const first, last = -1, 1
	pick := func(which int, x, y found[*job]) found[*job] {
		if x.is == nil || y.is != nil && which*cmp.Or(cmp.Compare(y.is.created, x.is.created), compareRefs(y.ref, x.ref)) > 0 {
			return y
		}
		return x
	}
	return runs{
		pick(last, a.lastSuccess, b.lastSuccess), pick(last, a.lastFailure, b.lastFailure),
		pick(first, a.firstRunning, b.firstRunning), pick(last, a.lastRunning, b.lastRunning),
	}
}

func (v *view) runsIn(t topic) runs { return askSummary(v, t, tallyRuns{})[struct{}{}] }

// follows reports whether a Job was made after another had ended. Those that overlap share out the work.
func (j *job) follows(earlier *job) bool {
	return j != nil && earlier != nil && j.created > earlier.created && j.created >= earlier.ended
}

func judgeJob(v *view, at ref) *model.Resource {
	j, ok := get[*job](v, at)
	if !ok {
		return nil
	}
	if _, scheduled := get[*cronJob](v, j.ancestry().owner); scheduled {
		return nil
	}
	r := v.resource(at, j.meta)
	r.Condition = &model.Condition{}
	if j.succeeded {
		return r
	}
	release, series := v.releaseOfJob(at, j), v.runsIn(j.seriesTopic(at))
	switch {
	case j.suspended && !j.failed():
		r.Deliberate = cmp.Or(r.Deliberate, "suspended")
		return r
	case j.failed() && (series.lastSuccess.is.follows(j) || j.hook && v.releasedSince(release, j.ended)):
		r.Deliberate = cmp.Or(r.Deliberate, "a later run has outdone it")
		return r
	}
	var causes []ref
	r.Condition, causes = v.assessRun(found[*job]{at, j})
	// Runs that fail one after another are one fault, and the last to have failed tells it best.
	if last := series.lastFailure; r.Condition.State == model.ConditionFailing && (j.follows(last.is) || last.is.follows(j)) {
		causes = append(causes, last.ref)
	}
	r.DependsOn = v.ids(causes)
	v.joinRelease(r, j, release)
	return r
}

// assessRun judges a Job that has failed or is running.
func (v *view) assessRun(j found[*job]) (*model.Condition, []ref) {
	ps := v.podsOf(j.ref)
	if j.is.failed() {
		c := conditionFrom(v.explainFailedRun(j.ref, j.is.failure, j.is.ended))
		c.OldAfter, c.Fleeting = oldRun, j.is.fleeting
		return c, nil
	}
	// A container that fails is the Job's to retry, and pods that wait while others work are its queue.
	waiting := ps.where(func(p *pod) bool { return p.unready() && !p.crashing() && (!p.began || p.evidence() > 0) })
	working := ps.count((*pod).active) > waiting.size()
	d := v.diagnose(waiting)
	if ps.count((*pod).active) == 0 {
		d = v.refusalEvent(j.ref, j.is.uid, ps)
	}
	if d.problem == nil || working && !d.definite() || waiting.waitForRoom() {
		d = diagnosis{problem: &model.Problem{Class: model.Slow, Code: "StillRunning", Message: "the run has not finished", Fix: v.describe(j.ref)}}
	}
	c := conditionFrom(d.problem)
	if d.problem.Code == codeInitializing {
		c.State = model.ConditionInProgress
	}
	c.Routine = c.State == model.ConditionInProgress
	c.Progress = model.Progress{Goal: fmt.Sprint(ps.count(func(p *pod) bool { return p.began }), " pods have run"), Step: waiting.step(0)}
	return c, d.causes
}

// explainFailedRun adds to the controller's verdict what the Job's pods say, or their Events once they are gone.
func (v *view) explainFailedRun(at ref, failure jobFailure, ended instant) *model.Problem {
	problem := &model.Problem{Fix: v.describe(at)}
	if failed := v.podsOf(at).where(func(p *pod) bool { return p.finished && p.evidence() > 0 }); len(failed) > 0 {
		p := slices.MinFunc(failed, compareNewest).newest
		v.explainTrouble(p, p.is.trouble, problem)
	} else {
		problem.Message = v.failureFromEvents(at, "")
	}
	verdict := cmp.Or(failure.message, failure.reason)
	if problem.Message != "" {
		verdict += "; " + problem.Message
	}
	problem.Class, problem.Code, problem.Message, problem.Since = model.Definite, failure.reason, verdict, ended.time()
	return problem
}
