package translate

import (
	"cmp"
	"fmt"
	"regexp"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/watcherd/watcherd/model"
)

const (
	kindCronJob = "CronJob"
	// indexFailedRuns holds the Events that say that a Job has failed, by namespace and by CronJob. They outlive the Job.
	indexFailedRuns = "failed runs"
)

type cronJob struct {
	meta
	uid       string
	suspended bool
	// fleeting is set if its Jobs are deleted as soon as they have ended.
	fleeting bool
	active   int
	// scheduled is when its last run was due, and succeeded when one last ended well.
	scheduled, succeeded instant
}

func cronJobKind() *Kind {
	return &Kind{
		Name: kindCronJob, APIVersion: "batch/v1", Resource: "cronjobs", Protobuf: batchv1.AddToScheme,
		fields: []string{
			"spec.suspend", "spec.jobTemplate.spec.ttlSecondsAfterFinished", "status.active", "status.lastScheduleTime", "status.lastSuccessfulTime",
		},
		reader: readerOf[batchv1.CronJob]{record: func(c *batchv1.CronJob) record {
			return &cronJob{
				meta: readMeta(&c.ObjectMeta), uid: string(c.UID), suspended: ptr.Deref(c.Spec.Suspend, false),
				fleeting: isFleeting(&c.Spec.JobTemplate.Spec), active: len(c.Status.Active),
				scheduled: instantOf(ptr.Deref(c.Status.LastScheduleTime, metav1.Time{})),
				succeeded: instantOf(ptr.Deref(c.Status.LastSuccessfulTime, metav1.Time{})),
			}
		}},
		judge: judgeCronJob,
	}
}

func (*cronJob) topics(ref) []topic { return nil }

// scheduledRun is the name of a CronJob's Job, which ends in the minutes since 1970.
var scheduledRun = regexp.MustCompile(`^(.+)-\d{8,}$`)

// failedRunsOf returns the topic for the failure of a Job: its CronJob's, or else its namespace's.
func failedRunsOf(job ref) topic {
	at := ref{namespace: job.namespace}
	if name := scheduledRun.FindStringSubmatch(job.name); name != nil {
		at.kind, at.name = kindCronJob, name[1]
	}
	return topic{indexFailedRuns, at}
}

func judgeCronJob(v *view, at ref) *model.Resource {
	c, ok := get[*cronJob](v, at)
	if !ok {
		return nil
	}
	r := v.resource(at, c.meta)
	if c.suspended {
		r.Deliberate = cmp.Or(r.Deliberate, "suspended")
	}
	runs := v.runsIn(topic{indexOwned, at})
	succeeded := c.succeeded
	if run := runs.lastSuccess.is; run != nil {
		succeeded = max(succeeded, run.ended)
	}
	run := v.assessRuns(at, runs, max(succeeded, c.created), r)
	switch refusal := v.latestEvent(at, c.uid, hasReason(reasonFailedCreate)); {
	case run.name != "":
		r.Condition.Problem.Message = withDetail("its Job "+run.name, r.Condition.Problem.Message)
		v.doubt(r, kindJob)
	case refusal != nil && refusal.at > max(c.scheduled+automaticSeconds, succeeded) && c.active == 0:
		r.Condition = conditionFrom(&model.Problem{Code: refusal.reason, Message: withDetail("its Jobs are refused", refusal.message)})
	case c.scheduled > succeeded && c.active == 0 && c.succeeded != 0 && !c.fleeting:
		// The controller may miss the success of a Job that is deleted at once, or record none.
		r.Condition = conditionFrom(&model.Problem{
			Code: "LastRunFailed", Message: "its last run did not succeed, and its Job is not there to say why", Since: c.scheduled.time(),
		})
		r.Condition.OldAfter = oldRun
	}
	r.Condition.Unproven = c.scheduled > succeeded
	return r
}

// assessRuns gives a CronJob the condition of the worst run that no success has outdone, and returns that run.
func (v *view) assessRuns(at ref, runs runs, succeeded instant, r *model.Resource) (worst ref) {
	outdone := func(run found[*job]) bool {
		return run.is == nil || runs.lastSuccess.is != nil && runs.lastSuccess.is.created > run.is.created
	}
	failed := runs.lastFailure
	if !outdone(failed) && failed.is.ended >= succeeded {
		r.Condition, _ = v.assessRun(failed)
		return failed.ref
	}
	// Its history may keep no failed Job, or their time to live may be short.
	if e := v.latestIn(topic{indexFailedRuns, at}, "", anyEvent); e != nil && e.at > succeeded && e.about != failed.ref {
		r.Condition = conditionFrom(v.explainFailedRun(e.about, jobFailure{e.reason, e.message}, e.at))
		r.Condition.Problem.Fix = r.Inspect
		return e.about
	}
	r.Condition = &model.Condition{}
	for _, running := range []found[*job]{runs.firstRunning, runs.lastRunning} {
		if outdone(running) {
			continue
		}
		if condition, causes := v.assessRun(running); condition.State > r.Condition.State {
			worst, r.Condition, r.DependsOn = running.ref, condition, v.ids(causes)
		}
	}
	r.Condition.Progress.Goal += fmt.Sprint(" since ", succeeded)
	r.Condition.Scheduled = true
	return worst
}
