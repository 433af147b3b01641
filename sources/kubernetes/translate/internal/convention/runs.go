package convention

import (
	"slices"
	"time"

	"github.com/watcherd/watcherd/sources/internal/rules"
)

// asRun corrects the verdict on work that ends, such as a backup. It may take long, and is not tried again once it has ended.
func asRun(object rules.Value, phases phases, v Verdict) Verdict {
	named := split(object.Get("kind").Text()).endsIn(" run job backup restore request ")
	underWay := slices.ContainsFunc(phases, func(p phase) bool { return p.words.says(" progress processing finalizing ") })
	if v.Outcome == rules.InProgress && named && underWay {
		v.Outcome = rules.Slow
	}
	if v.Outcome != rules.Failed && !phases.are(errs) {
		return v
	}
	for _, key := range []string{"completionTime", "completionTimestamp", "completedAt", "finishedAt", "stoppedAt", "endTime"} {
		if ended, err := time.Parse(time.RFC3339, object.Get("status", key).Text()); err == nil {
			v.Outcome, v.Finished, v.Since = rules.Failed, true, ended
			return v
		}
	}
	if created, err := time.Parse(time.RFC3339, object.Get("metadata", "creationTimestamp").Text()); named && err == nil {
		v.Finished, v.Since = true, created
	}
	return v
}
