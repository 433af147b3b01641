package translate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
)

const (
	hookAnnotation = "helm.sh/hook"
	// indexReleaseJobs holds a namespace's Jobs that Helm made, and that have not succeeded.
	indexReleaseJobs = "release jobs"
	// indexTried holds a namespace's Helm revisions that are pending or have failed.
	indexTried = "tried"
)

// releaseOfJob returns the Helm release that made a Job, if any did. A hook does not name its release,
// so that is found by the labels that charts set by custom, by when it was made, or by its name.
func (v *view) releaseOfJob(at ref, j *job) ref {
	if !j.hook || j.release.name != "" {
		return j.release
	}
	release := func(name string) ref { return ref{kindHelmRelease, at.namespace, name} }
	exists := func(name string) bool {
		return v.populated(topic{indexMentions, release(name)}) || v.populated(topic{indexManaged, release(name)})
	}
	if name := cmp.Or(j.labels.value("app.kubernetes.io/instance"), j.labels.value("release")); exists(name) {
		return release(name)
	}
	var underWay []string
	for _, r := range list[*helmRevision](v, topic{indexTried, ref{namespace: at.namespace}}) {
		if r.is.covers(j.created) && !slices.Contains(underWay, r.is.release) {
			underWay = append(underWay, r.is.release)
		}
	}
	for name := at.name; strings.Contains(name, "-"); {
		name = name[:strings.LastIndex(name, "-")]
		if slices.Contains(underWay, name) || len(underWay) != 1 && exists(name) {
			return release(name)
		}
	}
	if len(underWay) == 1 {
		return release(underWay[0])
	}
	return ref{}
}

// covers reports whether Helm was at work on the revision at a time.
func (r *helmRevision) covers(t instant) bool {
	return t >= r.created && (r.pending() || t <= cmp.Or(r.failedAt, r.created+waitSeconds))
}

// releasedSince reports whether a revision was deployed after a failure, and not as Helm's own answer to it.
func (v *view) releasedSince(release ref, failure instant) bool {
	history := v.helmHistory(release)
	return len(history) > 0 && history[0].status == helmDeployed && history[0].created > failure && !v.rolledBack(release, history)
}

// joinRelease makes a Job that fails the cause of its release's failure. One that only runs
// is not: the release's finding would wait for hours.
func (v *view) joinRelease(r *model.Resource, j *job, release ref) {
	if release.name == "" {
		return
	}
	r.Release = release.String()
	if r.Condition.State != model.ConditionFailing {
		return
	}
	if managers := list[*fluxRelease](v, topic{indexManaged, release}); len(managers) > 0 {
		release = managers[0].ref
	}
	r.Explains = []string{v.id(release)}
	if j.hook {
		r.Condition.Problem.Message += "; it is a hook of the Helm release " + release.name
	}
}

// jobsOf returns the Jobs that a revision has made and that have not succeeded.
func (v *view) jobsOf(release ref, revision *helmRevision) []found[*job] {
	if v.withheld(kindJob) {
		return nil
	}
	return slices.DeleteFunc(list[*job](v, topic{indexReleaseJobs, ref{namespace: release.namespace}}), func(j found[*job]) bool {
		return !revision.covers(j.is.created) || v.releaseOfJob(j.ref, j.is) != release
	})
}

// runsJobSince reports whether a pod that may be a hook's is running. It is for when Jobs cannot be read.
func (v *view) runsJobSince(namespace string, t instant) bool {
	all := podsIn(askSummary(v, labelledIn(indexPodLabels, namespace), cohorts[ungrouped]{}))
	return all.where(func(p *pod) bool { return p.ofJob() && p.active() && p.began }).anyCreatedAfter(t - 1)
}

// failedHook says which Job a revision failed on, or nothing. Helm may have deleted the Job, and left only its Event.
func (v *view) failedHook(release ref, revision *helmRevision) string {
	for _, j := range v.jobsOf(release, revision) {
		if j.is.failed() {
			return "its Job " + j.name + " failed: " + j.is.failure.reason
		} else if j.is.hook && j.is.running() {
			return "its hook, Job " + j.name + ", had not finished"
		}
	}
	for _, e := range list[*event](v, topic{indexFailedRuns, ref{namespace: release.namespace}}) {
		_, kept := get[*job](v, e.is.about)
		if sameTime := revision.failedAt >= e.is.at && revision.failedAt <= e.is.at+automaticSeconds; !kept && sameTime && e.is.at >= revision.created {
			return "Job " + e.is.about.name + " failed just before: " + e.is.reason
		}
	}
	return ""
}
