package translate_test

import (
	"fmt"
	"slices"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
)

type jobEdit = func(*batchv1.Job)

func job(name string, created int, edits ...jobEdit) *batchv1.Job {
	j := &batchv1.Job{ObjectMeta: named(name), Spec: batchv1.JobSpec{Template: podTemplate(name, 1)}}
	j.CreationTimestamp = at(created)
	return with(j, edits...)
}

func ended(how batchv1.JobConditionType, reason string, second int) jobEdit {
	return func(j *batchv1.Job) {
		j.Status.Conditions = []batchv1.JobCondition{{Type: how, Status: corev1.ConditionTrue, Reason: reason, LastTransitionTime: at(second)}}
	}
}

func gaveUp(second int) jobEdit    { return ended(batchv1.JobFailed, "BackoffLimitExceeded", second) }
func completed(second int) jobEdit { return ended(batchv1.JobComplete, "", second) }
func hook(j *batchv1.Job)          { j.Annotations["helm.sh/hook"] = "pre-upgrade" }

func jobPod(name string, index int, edits ...podEdit) *corev1.Pod {
	p := pod("task", 1, 0, edits...)
	p.Name, p.OwnerReferences, p.Spec.RestartPolicy = fmt.Sprint(name, "-p", index), ownedBy("Job", name), corev1.RestartPolicyNever
	return p
}

func exited(code int32) podEdit {
	return func(p *corev1.Pod) {
		starting(p)
		if p.Status.Phase = corev1.PodSucceeded; code != 0 {
			p.Status.Phase = corev1.PodFailed
		}
		p.Status.ContainerStatuses[0].State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code, Message: confidential}}
	}
}

func cronJob(scheduled, succeeded int, edits ...func(*batchv1.CronJob)) *batchv1.CronJob {
	return with(&batchv1.CronJob{
		ObjectMeta: named("backup"),
		Status:     batchv1.CronJobStatus{LastScheduleTime: new(at(scheduled)), LastSuccessfulTime: new(at(succeeded))},
	}, edits...)
}

func active(c *batchv1.CronJob) { c.Status.Active = []corev1.ObjectReference{{Kind: "Job"}} }

// cronRun is the Job that the CronJob makes at a second.
func cronRun(second int, edits ...jobEdit) *batchv1.Job {
	j := job(fmt.Sprint("backup-", 29000000+second/60), second, edits...)
	j.OwnerReferences = ownedBy("CronJob", "backup")
	return j
}

func jobStories() []story {
	cluster, run := objects{node("a", true)}, cronRun(60).Name
	scheduled := objects{node("a", true), cronJob(-600, -500)}
	// Each run is replaced by the next before it has waited long.
	replaced := []objects{scheduled}
	for second := 60; second <= 900; second += 60 {
		last, next := cronRun(second-60), cronRun(second)
		replaced = append(replaced, objects{
			cronJob(second, -500, active), gone{last}, gone{jobPod(last.Name, 0)}, next, jobPod(next.Name, 0, unschedulable("Insufficient memory")),
		})
	}
	return []story{
		{
			name: "a Job gives up", steps: []objects{cluster, {job("load", 0, gaveUp(60)), jobPod("load", 0, exited(3))}},
			want: []string{"failed-resource job/load BackoffLimitExceeded soon"}, says: []string{"exits with code 3", "logs load-p0 -c main\n"},
		},
		{
			name: "a deadline takes a Job's pods away",
			steps: []objects{cluster, {
				job("load", 0, ended(batchv1.JobFailureTarget, "DeadlineExceeded", 60)), warning("Pod", "load-p0", "FailedMount", `secret "db" not found`),
			}},
			want: []string{"failed-resource job/load DeadlineExceeded soon"}, says: []string{`secret "db" not found`},
		},
		{
			name: "a Job's image is missing", steps: []objects{cluster, {job("load", 60), jobPod("load", 0, cannotPull)}},
			want: []string{"failed-resource job/load ImagePullBackOff soon"},
		},
		{
			name: "a Job's pods are refused", steps: []objects{cluster, {job("load", 60), warning("Job", "load", "FailedCreate", `serviceaccount "ci" not found`)}},
			want: []string{"failed-resource job/load FailedCreate soon"},
		},
		{name: "a Job retries", steps: []objects{cluster, {job("load", 60), jobPod("load", 0, exited(1)), jobPod("load", 1, crashed(4, 1, "Error"))}}},
		{name: "a Job's pods queue behind one that works", steps: []objects{cluster, {job("load", 60), jobPod("load", 0), jobPod("load", 1, unschedulable(""))}}},
		{name: "a Job's init container takes its time", steps: []objects{cluster, {job("load", 60), jobPod("load", 0, starting, inInit(nil))}}},
		{name: "a Job failed two days ago", steps: []objects{{job("load", 3*longAgo, gaveUp(2*longAgo))}}},
		{name: "a later run has outdone a Job", steps: []objects{{job("load-v1-4", -900, gaveUp(-800)), job("load-8f3a2c1", -700, completed(-600))}}},
		{
			name: "another shard outdoes no Job", steps: []objects{{job("load-1", -900, gaveUp(-800)), job("load-2", -899, completed(-600))}},
			want: []string{"failed-resource job/load-1 BackoffLimitExceeded soon"},
		},
		{
			name: "a Job's next run fails too", steps: []objects{cluster, {job("load-1", 0, gaveUp(60))}, nil, nil, nil, {job("load-2", 240, gaveUp(300))}},
			want: []string{"failed-resource job/load-1 BackoffLimitExceeded soon symptom", "failed-resource job/load-2 BackoffLimitExceeded soon"},
		},
		{
			name: "a CronJob's run fails", steps: []objects{scheduled, {cronJob(60, -500), cronRun(60, gaveUp(60))}},
			want: []string{"failed-resource cronjob/backup BackoffLimitExceeded soon"}, says: []string{run},
		},
		{
			name: "a CronJob keeps no failed run", steps: []objects{scheduled, {cronJob(60, -500), warning("Job", run, "DeadlineExceeded", "Job was active too long")}},
			want: []string{"failed-resource cronjob/backup DeadlineExceeded soon"},
		},
		{name: "a CronJob's runs never start", steps: replaced, want: []string{"failed-resource cronjob/backup Unschedulable late"}},
		{
			name: "only a CronJob's status tells of its failed run", steps: []objects{{cronJob(-7200, longAgo)}},
			want: []string{"failed-resource cronjob/backup LastRunFailed late"},
		},
		{
			name: "a CronJob's Jobs are refused", steps: []objects{scheduled, {warning("CronJob", "backup", "FailedCreate", "exceeded quota: jobs")}},
			want: []string{"failed-resource cronjob/backup FailedCreate late"},
		},
		{name: "a CronJob has since succeeded", steps: []objects{append(scheduled, cronRun(-1200, gaveUp(-1100)))}},
		{name: "a CronJob has outdone a stuck run", steps: []objects{append(scheduled, cronRun(-600, completed(-500)), cronRun(-1200), jobPod(cronRun(-1200).Name, 0, cannotPull))}},
		{
			name:  "a suspended CronJob's last run failed",
			steps: []objects{{cronJob(-60, -500, func(c *batchv1.CronJob) { c.Spec.Suspend = new(true) }), cronRun(-60, gaveUp(-30))}},
		},
	}
}

func hookStories() []story {
	installed := append(app("api", inRelease), helmSecret(1, "deployed", longAgo, longAgo))
	hooked := objects{helmSecret(2, "pending-upgrade", 60, 60), job("migrate", 61, hook), jobPod("migrate", 0, born(61))}
	applied := objects{deployment("api", 2, 1, inRelease), replicaSet("api", 2, 1), pod("api", 2, 0), replicaSet("api", 1, 0), gone{pod("api", 1, 0)}}
	failed := objects{job("migrate", 61, hook, gaveUp(119)), jobPod("migrate", 0, exited(1)), helmSecret(2, "failed", 60, 120)}
	const jobFailed = "failed-resource job/migrate BackoffLimitExceeded soon"
	return []story{
		{name: "a hook runs for long", steps: []objects{installed, hooked}},
		{name: "a hook runs for long after the workloads", steps: []objects{installed, slices.Concat(hooked, applied)}},
		{
			name: "a hook fails", steps: []objects{installed, hooked, failed},
			want: []string{jobFailed, "silent-rollback helmrelease/store HelmReleaseFailed soon symptom"}, says: []string{"hook of the Helm release store"},
		},
		{
			name:  "a hook cannot start, and Helm gives up much later",
			steps: []objects{installed, append(hooked[:2:2], jobPod("migrate", 0, cannotPull)), nil, nil, nil, nil, {helmSecret(2, "failed", 60, 360)}},
			want:  []string{"failed-resource job/migrate ImagePullBackOff soon", "silent-rollback helmrelease/store HelmReleaseFailed soon symptom"},
		},
		{
			name: "Helm stops waiting for a hook", steps: []objects{installed, hooked, failed[2:]},
			want: []string{"silent-rollback helmrelease/store HelmReleaseFailed soon"}, says: []string{"Job migrate, had not finished"},
		},
		{
			name: "Helm deletes the hook that failed",
			steps: []objects{installed, hooked, {
				gone{job("migrate", 0)}, gone{jobPod("migrate", 0)}, failed[2],
				with(warning("Job", "migrate", "BackoffLimitExceeded", ""), func(e *corev1.Event) { e.LastTimestamp = at(119) }),
			}},
			want: []string{"silent-rollback helmrelease/store HelmReleaseFailed soon"}, says: []string{"Job migrate failed"},
		},
		{name: "a later release has outdone a hook", steps: []objects{slices.Concat(installed, failed, objects{helmSecret(3, "deployed", 400, 410)})}},
		{
			name: "Helm is killed while it waits", steps: []objects{installed, append(hooked[:1:1], applied...)},
			want: []string{"failed-resource helmrelease/store HelmReleasePending late"}, says: []string{"helm -n shop rollback store 2"},
		},
		{
			name: "Helm is killed, and Jobs cannot be read", withheld: []string{"Job"}, steps: []objects{installed, append(hooked[:1:1], applied...)},
			want: []string{"failed-resource helmrelease/store HelmReleasePending late"},
		},
		{
			name:  "Helm is killed in a rollback",
			steps: []objects{append(installed, helmSecret(2, "deployed", -900, -900)), {helmSecret(3, "pending-rollback", 60, 60)}},
			want:  []string{"failed-resource helmrelease/store HelmReleasePending late"},
		},
	}
}

func TestACronJobFailsUntilItSucceeds(t *testing.T) {
	w := newWatcher(t)
	w.see(0, node("a", true), cronJob(0, -500), cronRun(0, gaveUp(0)))
	w.see(600, gone{cronRun(0)})
	w.see(1200, cronJob(1200, -500, active), cronRun(1200), jobPod(cronRun(1200).Name, 0))
	if got := fmt.Sprint(w.alertsBy(2400)); got != "[firing k8s://prod/shop/cronjob/backup]" {
		t.Errorf("before a success: %s", got)
	}
	w.see(2400, cronRun(1200, completed(2400)))
	if got := fmt.Sprint(w.alertsBy(2520)); got != "[resolved k8s://prod/shop/cronjob/backup]" {
		t.Errorf("after a success: %s", got)
	}
}

func TestAJobThatIsDeletedAsItFailsIsTold(t *testing.T) {
	w := newWatcher(t)
	w.see(0, job("load", -60, gaveUp(0), func(j *batchv1.Job) { j.Spec.TTLSecondsAfterFinished = new(int32(0)) }))
	w.see(1, gone{job("load", 0)})
	if told := w.alertsBy(60); len(told) != 2 {
		t.Errorf("told %v, want it to fire and resolve", told)
	}
}

func TestAJobMayRunForHoursButNotForEver(t *testing.T) {
	w := newWatcher(t)
	w.see(0, node("a", true), job("load", 0), jobPod("load", 0))
	for i := range 3 {
		w.see(3600*(i+1), jobPod("load", i, exited(1)), jobPod("load", i+1, waiting("ContainerCreating", "")))
		w.see(3600*(i+1)+120, jobPod("load", i+1))
	}
	if early, late := w.alertsBy(5*3600), w.alertsBy(7*3600); len(early) != 0 || len(late) != 1 {
		t.Errorf("told %v, and then %v", early, late)
	}
}
