package gate

import (
	"fmt"
	"slices"
	"time"

	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/model"
)

// soaked is one version of a workload. Another version has a soak of its own.
type soaked struct{ id, version string }

func soakedOf(r *model.Resource) soaked {
	if r.Rollout == nil {
		return soaked{}
	}
	return soaked{r.ID, r.Rollout.Wanted.ID}
}

// soak follows a workload from the moment when everything first worked.
type soak struct {
	// last is from the look before. The count falls when a pod is replaced, so only a rise from one look to the next tells.
	last   *model.Instances
	broken bool
}

// countRestarts breaks the soak of what has been restarted. A restart that is allowed only makes it begin again.
func (v *verifier) countRestarts(statuses []engine.Status) {
	for _, s := range statuses {
		soak, now := v.soaking[soakedOf(s.Resource)], s.Resource.Instances
		if soak == nil {
			continue
		}
		switch {
		case soak.last == nil || now == nil || now.Restarts <= soak.last.Restarts:
		case v.Demands.Restarts == 0 || now.MostRestarts > v.Demands.Restarts:
			soak.broken = true
		default:
			v.steadySince, v.interruption = time.Time{}, s.Resource.Title()+" was restarted"
		}
		soak.last = now
	}
}

func (v *verifier) demandSoak(result *Result) {
	length := v.Demands.Soak
	if v.inSoak = false; length == 0 {
		return
	}
	for i := range result.Items {
		item := &result.Items[i]
		key := soakedOf(item.Resource)
		switch begun := v.soaking[key] != nil; {
		case !begun && key != soaked{} && item.State == Verified && !v.steadySince.IsZero():
			v.soaking[key] = &soak{last: item.Resource.Instances}
		case begun && item.State == Broken && engine.Unfinished(item.Resource):
			item.Detail += "; it had worked, and did not last the soak"
		case item.State == Waiting && len(v.soaking) > 0:
			v.interruption = item.Resource.Title() + " stopped working for a while"
		}
	}
	works := v.accounted(*result) || slices.ContainsFunc(result.Items, func(item Item) bool { return item.State == Verified })
	if v.steadySince.IsZero() || v.unmet != "" || result.CommandFailed() || !works {
		return
	}
	if lasted := v.Now().Sub(v.steadySince); lasted < length {
		v.inSoak, v.unmet = true, "the soak had not ended"
		result.Items = append(result.Items, flagItem("--soak", length.String(), Waiting, "all must go on working", lasted))
		return
	}
	note := fmt.Sprintf("the soak of %s passed, with no restart seen", length)
	if v.interruption != "" {
		note += "; it began again after " + v.interruption
	}
	result.Notes = append(result.Notes, note)
}
