package detectors

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
)

func lostWrite() Detector {
	return Detector{
		Name:    "lost-write",
		Summary: "Something that a successful write set is not there.",
		Doc: `Either the provider ignored it: the request asked for it, and it has not been seen since.
Or another caller erased it with a write of the whole resource: members, routes, or a
released image that a stock one replaced. Both need the activity records that name the
callers, and the first needs the record to carry its request body.

It is a warning. A pool left with no member at all is empty-backend-pool instead.

It stays silent when a caller removes what it set itself, when a part is deleted by name,
and when the setter is unknown. It resolves when the parts are back, when a later
deployment of the resource works, or after a day.`,
		Family: "parts",
		Causes: true,
		Judge:  judgeLostWrite,
	}
}

func judgeLostWrite(in Input) Verdict {
	r := in.Resource
	if r.Parts == nil {
		return Verdict{}
	}
	if r.Parts.Settling {
		return Verdict{Health: Unknown}
	}
	verdict := Verdict{Health: Faulty, Class: model.Definite, Severity: model.Warning}
	write, missing := ignoredWrite(in)
	if write != nil {
		verdict.Summary = fmt.Sprintf("%s lacks %s, which a successful write asked for", title(r), listParts(missing))
		verdict.Cause = ignoredCause(r, write, missing)
	} else {
		var setters []string
		if write, missing, setters = erasingWrite(in); write == nil {
			return Verdict{}
		}
		verdict.Summary = fmt.Sprintf("%s lost %s to another caller's write", title(r), listParts(missing))
		if r.Parts.Placeholder != "" {
			verdict.Summary += ", and now runs " + r.Parts.Placeholder
		}
		verdict.Cause = model.Cause{
			Code:    "Overwritten",
			Message: fmt.Sprintf("%s wrote the whole resource, leaving out what %s had set", write.Actor, list(setters)),
		}
	}
	if in.Troubled {
		return Verdict{Health: Unknown}
	}
	verdict.culprit, verdict.Began, verdict.Expires = write, write.Began, write.Time.Add(in.EventLifetime)
	verdict.Progress.Goal = write.Key()
	verdict.Fix = cmp.Or(restore(r, missing), r.Inspect)
	return verdict
}

// ignoredWrite finds a successful write that asked for parts never seen since.
// A later write of the resource supersedes an earlier one. A later write of its
// parent does not, because that usually echoes what it found.
func ignoredWrite(in Input) (*model.Change, []model.Part) {
	r := in.Resource
	if r.Parts == nil || r.Parts.Settling {
		return nil, nil
	}
	parentSeen := false
	for _, change := range slices.Backward(in.Changes) {
		ofParent := change.Owner == r.Parent
		if !tookEffect(change) || ofParent && parentSeen {
			continue
		}
		if missing := neverSeen(in, change); len(missing) > 0 {
			return &change, missing
		}
		if !ofParent {
			break
		}
		_, stated := change.Asked[r.ID]
		parentSeen = stated
	}
	return nil, nil
}

// tookEffect reports whether the provider applied the change, or may yet.
func tookEffect(change model.Change) bool {
	return change.Run == nil && change.Verb != model.Action && change.Reported != model.Failed && change.Reported != model.Canceled
}

func neverSeen(in Input, write model.Change) []model.Part {
	asked := write.Asked[in.Resource.ID]
	if len(asked) == 0 || write.Reported != model.Succeeded || in.Now.Sub(write.Time) >= in.EventLifetime {
		return nil
	}
	seen := map[model.Part]bool{}
	for _, history := range in.Memory.Parts {
		seen[history.Part] = history.Vanished.Time.IsZero() || history.Vanished.Time.After(write.Began)
	}
	return slices.DeleteFunc(slices.Clone(asked), func(part model.Part) bool { return seen[part] || part.Replaceable })
}

func ignoredCause(r *model.Resource, write *model.Change, missing []model.Part) model.Cause {
	why := "the provider reported success without keeping " + listParts(missing)
	if write.Owner == r.Parent && r.Parts.IgnoredByParent != "" {
		why += ": " + r.Parts.IgnoredByParent
	}
	return model.Cause{Code: "WriteIgnored", Message: why}
}

// erasingWrite finds the latest write that removed parts which other callers had set.
func erasingWrite(in Input) (eraser *model.Change, erased []model.Part, setters []string) {
	for _, history := range in.Memory.Parts {
		write := eraserOf(in, history)
		if write == nil || eraser != nil && write.Began.Before(eraser.Began) {
			continue
		}
		if eraser == nil || write.Key() != eraser.Key() {
			eraser, erased, setters = write, nil, nil
		}
		erased = append(erased, history.Part)
		if !slices.Contains(setters, history.Setter) {
			setters = append(setters, history.Setter)
		}
	}
	return eraser, erased, setters
}

func eraserOf(in Input, history PartHistory) *model.Change {
	r, gone := in.Resource, history.Vanished
	if gone.Time.IsZero() || history.Setter == "" {
		return nil
	}
	if history.Replaceable && (r.Parts.Placeholder == "" || !slices.Contains(vanishedLast(in.Memory), history.Part)) {
		return nil
	}
	lookback := readLag
	if gone.AfterGap {
		lookback = gone.Time.Sub(history.Appeared.Time)
	}
	for i, change := range slices.Backward(in.Changes) {
		if !tookEffect(change) || !underWay(change, gone.Time, lookback) {
			continue
		}
		whole := change.Verb == model.Write && (change.Resource == r.ID || change.Resource == r.Parent)
		byAnother := change.Actor != "" && !strings.EqualFold(change.Actor, history.Setter)
		if !whole || !byAnother || change.Reported != model.Succeeded || in.Now.Sub(change.Time) >= in.EventLifetime ||
			slices.Contains(change.Asked[r.ID], history.Part) {
			return nil
		}
		// The eraser's own next write mends nothing: it is the same template again.
		mended := slices.ContainsFunc(in.Changes[i+1:], func(later model.Change) bool {
			return later.Verb == model.Write && later.Reported == model.Succeeded && later.Actor != change.Actor && !history.Replaceable
		})
		if mended {
			return nil
		}
		return &change
	}
	return nil
}

func restore(r *model.Resource, missing []model.Part) string {
	if r.Parts == nil || r.Parts.Restore == nil {
		return ""
	}
	return r.Parts.Restore(missing)
}
