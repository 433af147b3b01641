package translate

import (
	"cmp"
	"slices"
	"unique"

	corev1 "k8s.io/api/core/v1"

	"github.com/watcherd/watcherd/model"
)

const (
	// indexCrashing holds an owner's pods that have a container which may have failed three times within the window.
	indexCrashing = "crashing"
	// crashWindow is in seconds.
	crashWindow = 3600
)

// crashLog is the recent failures of one container. A pod's status holds only the
// last, so the rest is carried from one record to the next.
type crashLog struct {
	why   unique.Handle[trouble]
	count int32
	// served is set once the pod has been ready during a run that then failed.
	served bool
	// clean is set if the last exit code was 0, which is a failure only if a probe stopped the container.
	clean bool
	// failures are the times of the last three, the latest first. An earlier time stands in for one that is not known.
	failures [3]instant
	// runs are the lengths of the last two, the latest first.
	runs [2]instant
	// upSince is zero while the container is not running.
	upSince instant
}

// readCrashes leaves out a container that has failed only once, as every one has after its node reboots.
func readCrashes(p *corev1.Pod) []crashLog {
	var logs []crashLog
	for c := range containersOf(p) {
		state, count := c.status.State, c.status.RestartCount
		last := cmp.Or(state.Terminated, c.status.LastTerminationState.Terminated)
		if state.Running == nil {
			count++
		}
		if last == nil || count < 2 || last.StartedAt.Unix() <= 0 || c.role == roleInit && !c.sidecar() {
			continue
		}
		began, ended := instantOf(last.StartedAt), instantOf(last.FinishedAt)
		log := crashLog{
			why: unique.Make(*c.exit(last)), count: count, served: turnedUnready(p) || ranWell(last), clean: last.ExitCode == 0,
			failures: [3]instant{ended, began, instantOf(p.CreationTimestamp)}, runs: [2]instant{ended - began},
		}
		if state.Running != nil {
			log.upSince = instantOf(state.Running.StartedAt)
		}
		logs = append(logs, log)
	}
	return logs
}

// carryOver adds what was known of the same container in the pod's record before.
func (l *crashLog) carryOver(before *pod) {
	logs := before.more().crashes
	i := slices.IndexFunc(logs, func(b crashLog) bool { return b.why.Value().container == l.why.Value().container })
	if i < 0 {
		l.served = l.served || before.ready
		return
	}
	b := logs[i]
	l.served = l.served || b.served || before.ready && l.failures[0] != b.failures[0]
	switch {
	case l.failures[0] == b.failures[0]:
		l.count, l.failures, l.runs = b.count, b.failures, b.runs
	case l.count <= b.count+1:
		l.count, l.failures[1], l.failures[2], l.runs[1] = b.count+1, b.failures[0], b.failures[1], b.runs[0]
	case l.count == b.count+2:
		l.failures[2] = b.failures[0]
	}
}

// mayRepeat goes by the two failures that a status shows.
func (l crashLog) mayRepeat() bool {
	return l.count >= crashLoopRestarts && l.failures[0]-l.failures[1] <= crashWindow
}

func (l crashLog) repeats() bool { return l.served && l.failures[0]-l.failures[2] <= crashWindow }

// until is when the container has recovered: it has then stayed up twice as long as between its failures.
func (l crashLog) until() instant {
	limit := l.failures[0] + crashWindow
	if l.upSince == 0 {
		return limit
	}
	return min(l.upSince+2*max(l.runs[0], l.runs[1]), limit)
}

// crashing is a container that keeps failing.
type crashing struct {
	found[*pod]
	log crashLog
}

// lastToRecover finds the container that keeps failing for longest, among those that surely do and among the rest.
type lastToRecover struct{}

func (lastToRecover) Classify(v *view, p found[*pod]) (sure bool, worst crashing, ok bool) {
	for _, log := range p.is.more().crashes {
		if log.mayRepeat() && (!log.clean || v.failedProbe(p, "Liveness") != nil) && log.until() > worst.log.until() {
			worst, ok = crashing{p, log}, true
		}
	}
	return worst.log.repeats(), worst, ok
}

func (lastToRecover) Combine(a, b crashing) crashing {
	if cmp.Or(cmp.Compare(b.log.until(), a.log.until()), compareRefs(a.ref, b.ref)) > 0 {
		return b
	}
	return a
}

// addCrashes describes an owner's container that has failed three times within the window.
func (v *view) addCrashes(owner ref, d *model.Degradation) {
	bySureness := summarize(v, topic{indexCrashing, owner}, lastToRecover{})
	c := cmp.Or(bySureness[true], bySureness[false])
	if c.is == nil {
		return
	}
	d.Crashes, d.CrashesUntil, d.Unsure = &model.Problem{Since: c.log.failures[0].time()}, c.log.until().time(), !c.log.repeats()
	why := c.log.why.Value()
	v.explainTrouble(c.found, &why, d.Crashes)
	d.Crashes.Message += "; it has failed three times within an hour"
}
