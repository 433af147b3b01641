package detectors

import (
	"slices"

	"github.com/watcherd/watcherd/model"
)

func holds(parts []model.Part, part model.Part) bool {
	return slices.ContainsFunc(parts, func(other model.Part) bool { return other.Bare() == part.Bare() })
}

// tookEffect reports whether the provider applied the change, or may yet.
func tookEffect(change model.Change) bool {
	return change.Run == nil && change.Verb != model.Action && change.Reported != model.Failed && change.Reported != model.Canceled
}

// changesTo returns what could have set or removed a part, in the order that it began.
func changesTo(in Input, part model.Part) []model.Change {
	changes := in.Changes
	for _, change := range in.PartChanges {
		if aimedAt(change, part) || carries(change, part) {
			at, _ := slices.BinarySearchFunc(changes, change, func(a, b model.Change) int { return a.Began.Compare(b.Began) })
			changes = slices.Insert(slices.Clone(changes), at, change)
		}
	}
	return changes
}

// aimedAt reports whether the change names the part. One with no name is aimed at all of a kind.
func aimedAt(change model.Change, part model.Part) bool {
	return change.Part.Kind == part.Kind && (change.Part.Name == "" || change.Part.Name == part.Name)
}

// carries reports whether the change is to the part that this one hangs on.
func carries(change model.Change, part model.Part) bool {
	return part.Of == change.Part.Kind+" "+change.Part.Name
}

// setterOf returns the write that a part appeared with. Its caller
// is remembered, because the part may outlive the record by months.
func setterOf(in Input, history PartHistory) model.Change {
	changes, seen := changesTo(in, history.Part), history.Appeared
	// One write does not both set and remove a part, however close two of them ran.
	remover := removerOf(in, changes, history)
	for i, change := range slices.Backward(changes) {
		if !tookEffect(change) || change.Verb != model.Write || i == remover || began(in, change).After(seen.Time.Add(clockSkew)) {
			continue
		}
		asked, stated := change.Asked[in.Resource.ID]
		if stated && !holds(asked, history.Part) {
			continue
		}
		if seen.AfterGap && (stated || change.Whole == in.Resource.ID && change.Part == history.Bare()) {
			return change
		}
		watched := !seen.AfterGap || in.Memory.FirstSeen.Before(seen.Time)
		if watched && couldExplain(in, change, seen.Time, in.readLag()) && (stated || !finishedBefore(in, change, seen.Time)) {
			return change
		}
	}
	return model.Change{}
}

// removerOf returns the index of the change that a part vanished with, or -1.
func removerOf(in Input, changes []model.Change, history PartHistory) int {
	gone, lookback := history.Vanished, in.readLag()
	if gone.Time.IsZero() {
		return -1
	}
	if gone.AfterGap {
		lookback = gone.Time.Sub(history.Appeared.Time)
	}
	for i, change := range slices.Backward(changes) {
		if tookEffect(change) && couldExplain(in, change, gone.Time, lookback) && !finishedBefore(in, change, gone.Time) {
			return i
		}
	}
	return -1
}

// seenToSucceed reports whether a write worked. Azure does not always send the last record,
// so a read that showed the effect while the write was under way counts too.
func seenToSucceed(in Input, write model.Change, effect Sighting) bool {
	return write.Reported == model.Succeeded ||
		tookEffect(write) && !effect.AfterGap && effect.Time.Sub(write.Time) <= in.readLag() && couldExplain(in, write, effect.Time, in.readLag())
}
