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
	suspended bool
	// scheduled is when its last run was due, and succeeded when one last ended well.
	scheduled, succeeded instant
}

func cronJobKind() *Kind {
	return &Kind{
		Name: kindCronJob, APIVersion: "batch/v1", Resource: "cronjobs", Protobuf: batchv1.AddToScheme,
		Optional: true,
		fields:   []string{"spec.suspend", "status.lastScheduleTime", "status.lastSuccessfulTime"},
		reader: readerOf[batchv1.CronJob]{record: func(c *batchv1.CronJob) record {
			return &cronJob{
				meta: readMeta(&c.ObjectMeta), suspended: ptr.Deref(c.Spec.Suspend, false),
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
	r.Condition = &model.Condition{}
	if c.suspended {
		r.Deliberate = cmp.Or(r.Deliberate, "suspended")
	}
	runs := v.runsIn(topic{indexOwned, at})
	succeeded := c.succeeded
	if run := runs.lastSuccess.is; run != nil {
		succeeded = max(succeeded, run.ended)
	}
	outdone := func(run found[*job]) bool {
		return run.is == nil || runs.lastSuccess.is != nil && runs.lastSuccess.is.created > run.is.created
	}
	var run ref
	// Its history may keep no failed Job, or their time to live may be short.
	e := v.latestIn(topic{indexFailedRuns, at}, "", anyEvent)
	switch failed := runs.lastFailure; {
	case !outdone(failed) && failed.is.ended >= succeeded:
		run = failed.ref
		r.Condition, _ = v.assessRun(failed)
	case e != nil && e.at > max(succeeded, c.created) && e.about != failed.ref:
		run = e.about
		r.Condition = conditionFrom(v.explainFailedRun(run, jobFailure{e.reason, e.message}, e.at))
		r.Condition.Problem.Fix = r.Inspect
	default:
		for _, running := range []found[*job]{runs.firstRunning, runs.lastRunning} {
			if outdone(running) {
				continue
			}
			if condition, causes := v.assessRun(running); condition.State > r.Condition.State {
				run, r.Condition, r.DependsOn = running.ref, condition, v.ids(causes)
			}
		}
		r.Condition.Progress.Goal += fmt.Sprint(" since ", succeeded)
		r.Condition.Scheduled = true
	}
	if problem := r.Condition.Problem; problem != nil {
		problem.Message = withDetail("its Job "+run.name, problem.Message)
		v.doubt(r, kindJob)
	}
	r.Condition.Unproven = c.scheduled > succeeded
	return r
}
